import path from 'node:path';
import { unescape } from 'node:querystring';
import { pathToFileURL } from 'node:url';
import { throwAsUnsupported } from '../../support/diagnostic.ts';
import { resolvePath } from '../../support/fs/paths.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { parseS3Source, S3_SHORTHAND, type S3Source } from './s3.ts';
import { archiveParameters, invalidSource, parameters, splitSource, urlOf, type SourceText } from './text.ts';

export interface LocalSource {
  readonly kind: 'local';
  /** Absolute. */
  readonly root: string;
}

/** An archive on disk. */
export interface FileSource {
  readonly kind: 'file';
  /** Absolute. */
  readonly file: string;
  readonly archive: string;
  readonly checksum?: string;
}

export interface GitSource {
  readonly kind: 'git';
  readonly url: string;
  readonly ref?: string;
  /** A private key, in base64. */
  readonly sshKey?: string;
}

export interface RegistrySource {
  readonly kind: 'registry';
  /** Undefined for the engine's default registry. */
  readonly host?: string;
  /** `namespace/name/system`. */
  readonly module: string;
  /** Without one, the highest that the registry has and that meets `constraint`. */
  readonly version?: string;
  readonly constraint?: string;
}

export interface HttpSource {
  readonly kind: 'http';
  readonly url: string;
  /** The archive's format. Without one, the server is asked where the module is. */
  readonly archive?: string;
  readonly checksum?: string;
}

type RemoteSource = GitSource | RegistrySource | HttpSource | S3Source;

export type SourceAddress = (LocalSource | FileSource | RemoteSource) & {
  /** The module's folder below the root, with forward slashes. Empty for the root itself. */
  readonly subdir: string;
};

const GIT_HOSTS = /^(github\.com|gitlab\.com|bitbucket\.org)\//;
const SCP_LIKE = /^([^@/:]+@[^@/:]+):\/?(.+)$/;
/** With no user, as for a host in `~/.ssh/config`. One letter would be a Windows drive. */
const SSH_HOST = /^[a-z][\w.-]+:[^:]/i;

/** Reads a `source` as Terragrunt does. Touches neither the disk nor the network. */
export function parseSource(text: string, unitDir: string): SourceAddress {
  const source = withoutGitShorthand(splitSource(text));
  if (!source.location) throw invalidSource(source, 'It names no folder or address.');
  const subdir = path.posix.join('.', source.subdir).replace(/^\.?\/?$|\/$/, '');
  if (subdir.split('/')[0] === '..') {
    throw invalidSource(source, 'The path after "//" leads out of the source.', 'Move "//" further up.');
  }
  return { ...parseRoot(source, unitDir), subdir };
}

function parseRoot(source: SourceText, unitDir: string): LocalSource | FileSource | RemoteSource {
  const protocol = source.getter ?? protocolOf(source.location);
  switch (protocol) {
    case 'file':
      return parseLocal(source, unitDir);
    case 'git':
    case 'ssh':
      return parseGit(source, unitDir);
    case 'tfr':
      return parseRegistry(source);
    case 'http':
    case 'https':
      return parseHttp(source);
    case 's3':
      return parseS3Source(source);
    case 'oci':
      return throwAsUnsupported(
        invalidSource(
          source,
          'Terrafold does not fetch from OCI registries.',
          'Use git, tfr:// or an archive. Or call the oci:// module from a module block, which OpenTofu fetches itself.',
        ),
      );
    case 'cas':
      return throwAsUnsupported(
        invalidSource(
          source,
          'Terragrunt generated this file, and the source points into its own store.',
          'Generate the stack again: run "terrafold stack generate" beside the outermost terragrunt.stack.hcl.',
        ),
      );
    default:
      return throwAsUnsupported(
        invalidSource(
          source,
          `The protocol "${protocol}" is not supported.`,
          'Use a local path, git, tfr://, or an archive over HTTP or on S3.',
        ),
      );
  }
}

function protocolOf(location: string): string {
  if (/^https?:\/\/.+\/.+\.git\/?$/.test(location) || SCP_LIKE.test(location)) return 'git';
  if (S3_SHORTHAND.test(location)) return 's3';
  if (location.startsWith('www.googleapis.com/')) return 'gcs';
  return /^([a-z][a-z0-9+]+):\/\//i.exec(location)?.[1]?.toLowerCase() ?? 'file';
}

function parseLocal(source: SourceText, unitDir: string): LocalSource | FileSource {
  const written = source.location.replace(/^file:\/\/(.*)/s, (_, encoded: string) => unescape(encoded));
  const place = resolvePath(unitDir, written);
  const { archive, checksum } = archiveParameters(source, place);
  return archive ? { kind: 'file', file: place, archive, checksum } : { kind: 'local', root: place };
}

/** In `github.com/owner/repo/folder`, what follows the repository is a folder inside it. */
function withoutGitShorthand(source: SourceText): SourceText {
  if (!GIT_HOSTS.test(source.location) || (source.getter ?? 'git') !== 'git') return source;
  const segments = source.location.split('/').filter(Boolean);
  if (segments.length < 3) throw invalidSource(source, 'It must name an owner and a repository.');
  // Only a ".git" can tell a GitLab subgroup from a repository.
  const length = Math.max(3, segments.findIndex((segment) => segment.endsWith('.git')) + 1);
  const repository = segments
    .slice(0, length)
    .join('/')
    .replace(/\.git$/, '');
  const subdir = [...segments.slice(length), source.subdir].join('/');
  return { ...source, getter: 'git', location: `https://${repository}.git`, subdir };
}

function parseGit(source: SourceText, unitDir: string): GitSource {
  const { known, others } = parameters(source, ['ref', 'depth', 'sshkey']);
  const unknown = others[0]?.split('=')[0];
  if (unknown !== undefined) {
    const fix = didYouMean(unknown, ['ref', 'depth', 'sshkey']) ?? 'It takes ref, depth and sshkey.';
    throw invalidSource(source, `A git source has no parameter "${unknown}".`, fix);
  }
  // git would read these as an option or a refspec.
  if (known.ref && /^[-+^]|[\s:*\p{Cc}]/u.test(known.ref)) {
    throw invalidSource(source, `${JSON.stringify(known.ref)} is not the name of a tag, branch or commit.`);
  }
  if (known.depth && !/^\d+$/.test(known.depth)) throw invalidSource(source, 'depth must be a whole number.');
  return { kind: 'git', url: gitUrl(source, unitDir), ref: known.ref, sshKey: known.sshkey };
}

function gitUrl(source: SourceText, unitDir: string): string {
  // Terragrunt hands git the ssh:// form, so that is what users' insteadOf rules match.
  const url = source.location
    .replace(SCP_LIKE, 'ssh://$1/$2')
    .replace(/^(ssh:\/\/[^/:]+):(?!\d+\/|[^/]*@)\/?/, '$1/');
  if (/^-|:\/\/([^/]*@)?-|\p{Cc}/u.test(url))
    throw invalidSource(source, 'It is not the address of a repository.');
  return url.includes('://') || SSH_HOST.test(url) ? url : pathToFileURL(path.resolve(unitDir, url)).href;
}

function parseRegistry(source: SourceText): RegistrySource {
  const form = 'Write it as tfr://HOST/NAMESPACE/NAME/SYSTEM?version=1.2.3. HOST may be empty.';
  const [, host, module] = /^tfr:\/\/([^/@\s]*)\/([^/]+\/[^/]+\/[^/]+)\/?$/.exec(source.location) ?? [];
  if (!module) throw invalidSource(source, 'It does not name a module in a registry.', form);
  const { known, others } = parameters(source, ['version']);
  const { version } = known;
  // A misspelled or empty version must not turn into the newest one.
  if (version ? !/^\w[\w.+-]*$/.test(version) : source.query) {
    throw invalidSource(
      source,
      version || others.length === 0 ? 'It needs one exact version.' : 'Its only parameter is version.',
      'Write ?version=1.2.3. For a range, leave that out and set version = "~> 1.2" in the terraform block.',
    );
  }
  return { kind: 'registry', host: host || undefined, module, version };
}

function parseHttp(source: SourceText): HttpSource {
  const { others, archive, checksum } = archiveParameters(source, urlOf(source, source.location).pathname);
  const url = others.length > 0 ? `${source.location}?${others.join('&')}` : source.location;
  return { kind: 'http', url, archive, checksum };
}
