import { chmod, mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { Diagnostic } from '../support/diagnostic.ts';
import { sha256 } from '../support/digest.ts';
import type { Environment } from '../support/environment.ts';
import { extractArchive } from '../support/fs/archive.ts';
import { errorCode, isFile } from '../support/fs/files.ts';
import type { Log } from '../support/log.ts';
import { download } from '../support/net/download.ts';
import { redactUrl } from '../support/secrets/secrets.ts';
import { systemFailure } from '../support/system-errors.ts';
import { ENGINES, installedEnginePath, PINNED, type Release } from './locate.ts';

const OFFICIAL_RELEASES = {
  opentofu: { url: 'https://github.com/opentofu/opentofu/releases/download', prefix: 'v', format: 'tar.gz' },
  terraform: { url: 'https://releases.hashicorp.com/terraform', prefix: '', format: 'zip' },
};

/** The release's name for each of Node's platforms that it covers. */
const PLATFORMS = new Map([
  ['linux x64', 'linux_amd64'],
  ['linux arm64', 'linux_arm64'],
  ['darwin x64', 'darwin_amd64'],
  ['darwin arm64', 'darwin_arm64'],
  ['win32 x64', 'windows_amd64'],
  ['freebsd x64', 'freebsd_amd64'],
  ['openbsd x64', 'openbsd_amd64'],
]);

export interface InstallOptions {
  readonly env: Environment;
  readonly log: Log;
  /** A mirror that is laid out as the official releases are. */
  readonly baseUrl?: string;
  readonly signal?: AbortSignal;
}

/** Installs a release for this user, unless it is there already. Resolves to the program's path. */
export async function installEngine(options: InstallOptions, release = PINNED): Promise<string> {
  const { name } = ENGINES[release.kind];
  const program = installedEnginePath(options.env, release);
  if (isFile(program)) {
    options.log('info', `${name} ${release.version} is already installed`);
    return program;
  }
  const folder = path.dirname(program);
  let staging: string | undefined;
  try {
    await mkdir(folder, { recursive: true });
    // On the same file system as the program, so that it appears whole or not at all.
    staging = await mkdtemp(path.join(folder, '.install-'));
    const archive = await fetchRelease(staging, release, options);
    await extractArchive(archive, OFFICIAL_RELEASES[release.kind].format, path.join(staging, 'unpacked'));
    const unpacked = path.join(staging, 'unpacked', path.basename(program));
    if (!isFile(unpacked)) throw badRelease(`${path.basename(archive)} holds no ${path.basename(program)}`);
    await chmod(unpacked, 0o755);
    await rename(unpacked, program);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    const fix = 'Check that the folder is writable and that its disk has room.';
    throw systemFailure(`Cannot install ${name} in ${folder}`, error, fix);
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
  options.log('info', `Installed ${name} ${release.version}`);
  return program;
}

/** Downloads this platform's archive into `folder`, and holds it against the release's checksums. */
async function fetchRelease(
  folder: string,
  { kind, version }: Release,
  { baseUrl, log, signal }: InstallOptions,
): Promise<string> {
  const { url, prefix, format } = OFFICIAL_RELEASES[kind];
  const { name: engine, program } = ENGINES[kind];
  const release = `${(baseUrl || url).replace(/\/+$/, '')}/${prefix}${version}`;
  const fetchFile = async (name: string): Promise<Buffer> => {
    await download(`${release}/${name}`, path.join(folder, name), { signal });
    return readFile(path.join(folder, name));
  };
  const archive = `${program}_${version}_${platformName(engine)}.${format}`;
  const checksums = `${program}_${version}_SHA256SUMS`;

  log('info', `Downloading ${redactUrl(`${release}/${archive}`)}`);
  const lines = (await fetchFile(checksums)).toString().split('\n');
  const expected = lines.map((line) => line.trim().split(/\s+\*?/)).find(([, name]) => name === archive)?.[0];
  if (!expected) throw badRelease(`${checksums} has no checksum for ${archive}`);

  const actual = sha256(await fetchFile(archive));
  if (actual !== expected.toLowerCase()) {
    throw badRelease(
      `${archive} does not match its checksum`,
      `Its SHA-256 is ${actual}, and the release lists ${expected}.`,
    );
  }
  return path.join(folder, archive);
}

function platformName(engine: string): string {
  const platform = `${process.platform} ${process.arch}`;
  const name = PLATFORMS.get(platform);
  if (name) return name;
  throw new Diagnostic({
    summary: `Terrafold has no ${engine} to install on ${platform}`,
    fix: 'Install OpenTofu or Terraform yourself, and put it on PATH.',
  });
}

function badRelease(summary: string, detail?: string): Diagnostic {
  return new Diagnostic({
    summary,
    detail,
    fix: 'Nothing was installed. Try again, and if you use a mirror or a proxy, check what it serves.',
  });
}
