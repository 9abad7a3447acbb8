import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseSource, type RegistrySource, type SourceAddress } from '../../config/sources/address.ts';
import type { EngineVersion } from '../../engine/version.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { statOf } from '../../support/fs/files.ts';
import { makeScratchFolder, type ScratchFolder } from '../../support/fs/scratch-folder.ts';
import type { Log } from '../../support/log.ts';
import { remember } from '../../support/memo.ts';
import { download } from '../../support/net/download.ts';
import type { Processes } from '../../support/process/processes.ts';
import { redactUrl } from '../../support/secrets/secrets.ts';
import { describeSource, expandSubdir, requireSourceFolder } from './folder.ts';
import { commitIn, fetchGit } from './git.ts';
import { locateOverHttp, netrcHeaders } from './http.ts';
import { chooseVersion, locateInRegistry, registryHost } from './registry.ts';
import { fetchS3 } from './s3.ts';
import { unpack } from './unpack.ts';

export interface FetchOptions {
  readonly env: Environment;
  /** Decides the default registry. Only a `tfr:///` source reads it. */
  readonly engine?: EngineVersion['kind'];
  readonly log?: Log;
}

const MAX_REDIRECTS = 10;

/** Downloads the sources of one invocation, each once. */
export class SourceFetcher {
  readonly #fetches = new Map<string, { readonly env: Environment; readonly folder: Promise<string> }>();
  readonly #commits = new Map<string, Promise<string>>();
  readonly #versions = new Map<string, Promise<string>>();
  readonly #abort = new AbortController();
  readonly #cancelled: AbortSignal;
  #scratch: Promise<ScratchFolder> | undefined;

  constructor(private readonly processes: Processes) {
    this.#cancelled = AbortSignal.any([this.#abort.signal, processes.stopped]);
  }

  /** The folder that holds the source's root. It is shared, so callers must not write to it. */
  fetch(address: SourceAddress, options: FetchOptions): Promise<string> {
    return this.#unlessStopped(this.#fetch(address, options, 0));
  }

  /** The version that a registry source means. It is one for the whole invocation, whatever is published meanwhile. */
  async versionOf(address: SourceAddress & RegistrySource, options: FetchOptions): Promise<string> {
    if (address.version) return address.version;
    const key = sourceKey(address, options);
    const attempt = (): Promise<string> => chooseVersion(address, options, this.#cancelled);
    // A unit with other credentials may succeed where the first one failed.
    const version = this.#versions.get(key)?.catch(attempt) ?? attempt();
    this.#versions.set(key, version);
    return this.#unlessStopped(version);
  }

  /** An address that gives later invocations what this one has fetched: a commit for a ref, a version for none. */
  async pin(address: SourceAddress, options: FetchOptions): Promise<SourceAddress> {
    if (address.kind === 'registry') return { ...address, version: await this.versionOf(address, options) };
    if (address.kind !== 'git') return address;
    const root = await this.fetch(address, options);
    const ref = await remember(this.#commits, root, () =>
      commitIn(address, root, options.env, this.processes),
    );
    const pinned = { ...address, ref };
    remember(this.#fetches, sourceKey(pinned, options), () => ({
      env: options.env,
      folder: Promise.resolve(root),
    }));
    return pinned;
  }

  /** Cancels transfers, and removes everything that was downloaded. */
  async dispose(): Promise<void> {
    this.#abort.abort();
    await Promise.allSettled(Array.from(this.#fetches.values(), ({ folder }) => folder));
    const scratch = await this.#scratch?.catch(() => undefined);
    await scratch?.remove();
  }

  /** A transfer that we cut short is no fault of the source's. */
  #unlessStopped(transfer: Promise<string>): Promise<string> {
    return transfer.catch((error: unknown) => {
      this.processes.stopped.throwIfAborted();
      throw error;
    });
  }

  async #fetch(address: SourceAddress, options: FetchOptions, redirects: number): Promise<string> {
    const key = sourceKey(address, options);
    const earlier = this.#fetches.get(key);
    if (earlier && isDeepStrictEqual(earlier.env, options.env)) return earlier.folder;
    const attempt = (): Promise<string> => this.#download(address, options, redirects);
    // A hook may make or remove a local folder at any time.
    if (address.kind === 'local') return attempt();
    // A unit with other credentials may succeed where the first one failed.
    const folder = earlier ? earlier.folder.catch(attempt) : attempt();
    this.#fetches.set(key, { env: options.env, folder });
    return folder;
  }

  async #download(address: SourceAddress, options: FetchOptions, redirects: number): Promise<string> {
    if (address.kind === 'local') {
      requireSourceFolder(address.root);
      return address.root;
    }
    const { env, log } = options;
    const signal = this.#cancelled;
    const announce = (source: SourceAddress): void =>
      log?.(redirects === 0 ? 'info' : 'debug', `Fetching ${describeSource(source)}`);
    if (address.kind === 'registry') {
      const exact = { ...address, version: await this.versionOf(address, options) };
      announce(exact);
      const location = await locateInRegistry(exact, exact.version, options, signal);
      return this.#follow(exact, location, options, redirects);
    }
    announce(address);
    if (address.kind === 'http' && !address.archive) {
      return this.#follow(address, await locateOverHttp(address.url, env, signal), options, redirects);
    }

    this.#scratch ??= makeScratchFolder('terrafold-sources-');
    // Beside the root there is room for an archive or a key.
    const root = path.join(await mkdtemp(path.join((await this.#scratch).path, 'source-')), 'root');
    const archive = address.kind === 'file' ? address.file : `${root}.archive`;
    if (address.kind === 'git') await fetchGit(address, root, env, this.processes);
    else if (address.kind === 's3') await fetchS3(address, address.archive ? archive : root, env, signal);
    else if (address.kind === 'http')
      await download(address.url, archive, { headers: netrcHeaders(address.url, env), signal });
    if (address.kind !== 'git' && address.archive) await unpack(archive, root, address, signal);
    return root;
  }

  /** Fetches the source that a server named in place of its own address. */
  async #follow(
    from: SourceAddress,
    location: string,
    options: FetchOptions,
    redirects: number,
  ): Promise<string> {
    const next = parseSource(location, tmpdir());
    const isOnDisk = next.kind === 'local' || next.kind === 'file';
    if (isOnDisk || redirects === MAX_REDIRECTS) {
      throw new Diagnostic({
        summary: `Cannot fetch ${describeSource(from)}`,
        detail: isOnDisk
          ? `The server points to "${redactUrl(location)}", which is not a remote address.`
          : `It was redirected more than ${MAX_REDIRECTS} times.`,
      });
    }
    // Only a download is shared: in a loop, waiting for another redirect would never end.
    const redirectsAgain = next.kind === 'registry' || (next.kind === 'http' && !next.archive);
    const root = await (redirectsAgain
      ? this.#download(next, options, redirects + 1)
      : this.#fetch(next, options, redirects + 1));
    return expandSubdir(root, next.subdir, describeSource(next));
  }
}

/** The same for two addresses exactly when they have the same root. It may hold credentials. */
export function sourceKey(address: SourceAddress, options: FetchOptions): string {
  const host = address.kind === 'registry' ? registryHost(address, options) : undefined;
  // An archive on disk may be built again under the same name.
  const stats = address.kind === 'file' ? statOf(address.file) : undefined;
  return JSON.stringify({ ...address, subdir: undefined, host, stamp: stats && [stats.size, stats.mtimeMs] });
}
