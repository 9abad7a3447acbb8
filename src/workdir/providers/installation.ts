import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../support/environment.ts';
import { ignoreFsError, ignoreFsErrors, realPath } from '../../support/fs/files.ts';
import { dataDirOf } from '../init-record.ts';
import { type Downloads, type Init, PATIENCE_SECONDS, providerSourceOf } from './downloads.ts';
import type { InstallSettings } from './install-settings.ts';
import { completeLockFile, type LockedProvider, lockedProviders } from './lock-file.ts';
import { isLink, link, materializeLinks, packagesIn, removeLinks } from './packages.ts';
import type { LinkedPackage, ProviderStore } from './store.ts';
import { followsLockFile, hasTests, initUnmanaged, type TryInit } from './unmanaged.ts';

export type RunInit<T = number> = (env: Environment) => Promise<T>;

/** The providers of one working folder, through one `init`. */
export class Installation {
  readonly #installed: string;
  readonly #earlier: ReadonlySet<string>;
  /** The engine's own cache, for as long as an `init` runs. */
  readonly #landing: string;
  /** We were killed during the last `init`, so the lock file may lack the checksums of a provider that was lent. */
  readonly #wasCutShort: boolean;

  constructor(
    private readonly init: Init,
    private readonly user: InstallSettings,
    private readonly store: ProviderStore,
  ) {
    this.#installed = path.join(dataDirOf(init.cwd, init.env), 'providers');
    this.#earlier = new Set(packagesIn(this.#installed));
    this.#landing = path.join(path.dirname(this.#installed), 'terrafold-providers');
    this.#wasCutShort = existsSync(this.#landing);
    if (this.#wasCutShort) rmSync(this.#landing, { recursive: true });
  }

  /** Offers the providers that the lock file vouches for. */
  async byLockFile(locked: readonly LockedProvider[], run: RunInit, tryInit?: TryInit): Promise<number> {
    const { store, user } = this;
    const wanted = locked.filter(({ release }) => packagesIn(this.#installed, release).length === 0);
    const missing: string[] = [];
    for (const provider of wanted) {
      const tried = this.#fact('tried', provider);
      if (!store.knows(tried) && (await this.#usable(provider)).length === 0) missing.push(tried);
    }
    const isLocked = (name: string): boolean =>
      locked.some(({ release }) => name.startsWith(`${path.posix.dirname(release)}/`));

    return oneAtATime(store, missing, async () => {
      if (tryInit && (await this.#linkAccepted(locked, tryInit))) return 0;
      const offered: string[] = [];
      for (const provider of wanted) offered.push(...(await this.#usable(provider)));
      if (user.cacheDir && user.trustsCache)
        offered.push(...packagesIn(store.root).filter((name) => !isLocked(name)));
      // A cache in the engine's configuration cannot be turned off, only pointed elsewhere.
      const result = await (user.cacheDir ? this.#asCache(offered, run) : this.#asInstalled(offered, run));
      await this.#share();
      this.#noteAccepted();
      for (const tried of missing) store.learn(tried);
      return result;
    });
  }

  /** Offers what other units have just downloaded. The engine still chooses each provider's version. */
  async byDownloads(downloads: Downloads, run: RunInit): Promise<number> {
    const lent = new Map<string, LockedProvider>();
    for (const [name, provider] of [...downloads.packages])
      if (await this.store.has(name, provider.hashes)) lent.set(name, provider);
    const trusting: RunInit = (env) =>
      run({ ...env, TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: '1' }).finally(() =>
        completeLockFile(this.init.cwd, [...lent.values()]),
      );
    const result = await (lent.size > 0 || this.user.cacheDir
      ? this.#asCache([...lent.keys()], trusting)
      : run(this.init.env));
    for (const [name, provider] of await this.#share()) downloads.packages.set(name, provider);
    return result;
  }

  /** Resolves to false where an ordinary `init` is needed, which then reports whatever is wrong. */
  async #linkAccepted(locked: readonly LockedProvider[], tryInit: TryInit): Promise<boolean> {
    const { init, user, store } = this;
    if (locked.length === 0 || this.#earlier.size > 0 || this.#wasCutShort) return false;
    if (!followsLockFile(init, user) || hasTests(init.cwd)) return false;
    const packages: LinkedPackage[] = [];
    for (const provider of locked) {
      const found = await store.accepted(this.#entryKey(provider), provider.hashes);
      if (!found) return false;
      packages.push(found);
    }
    const run: RunInit<boolean> = (env) => initUnmanaged(init, env, locked, tryInit);
    if (await (user.cacheDir ? this.#asCache([], run) : run(init.env))) {
      for (const { name, folder } of packages)
        ignoreFsErrors(() => link(folder, path.join(this.#installed, name)));
      if (packages.every(({ name }) => existsSync(path.join(this.#installed, name)))) return true;
    }
    ignoreFsErrors(() => removeLinks(this.#installed));
    return false;
  }

  /** After an ordinary `init`: another with the same entry in its lock file would end with the same link. */
  #noteAccepted(): void {
    if (!followsLockFile(this.init, this.user)) return;
    for (const provider of lockedProviders(this.init.cwd)) {
      // Of several platforms' packages, we cannot tell which is the engine's.
      const [name, another] = packagesIn(this.#installed, provider.release);
      if (!name || another || this.#earlier.has(name)) continue;
      const own = path.join(this.#installed, name);
      if (isLink(own)) this.store.noteAccepted(this.#entryKey(provider), { name, folder: realPath(own) });
    }
  }

  #entryKey(provider: LockedProvider): string {
    const source = providerSourceOf(this.init, this.user);
    return JSON.stringify([this.#fact('complete', provider), source, process.platform, process.arch]);
  }

  #asInstalled<T>(names: readonly string[], run: RunInit<T>): Promise<T> {
    this.#link(names, this.#installed);
    return run(this.init.env);
  }

  /** The engine gets a cache of its own, with links to these packages. */
  #asCache<T>(names: readonly string[], run: RunInit<T>): Promise<T> {
    const landing = this.#landing;
    mkdirSync(landing, { recursive: true });
    this.#link(names, landing);
    return run({ ...this.init.env, TF_PLUGIN_CACHE_DIR: landing }).finally(() =>
      materializeLinks(landing, this.#installed),
    );
  }

  /** Replaces the folder's own packages with links to the store. Resolves to those that were just downloaded. */
  async #share(): Promise<Map<string, LockedProvider>> {
    const downloaded = new Map<string, LockedProvider>();
    for (const provider of lockedProviders(this.init.cwd)) {
      for (const name of packagesIn(this.#installed, provider.release)) {
        const own = path.join(this.#installed, name);
        if (isLink(own) || !(await this.store.add(name, own, provider.hashes).catch(ignoreFsError))) continue;
        this.#link([name], this.#installed);
        if (this.#earlier.has(name)) continue;
        this.store.learn(this.#fact('complete', provider));
        downloaded.set(name, provider);
      }
    }
    return downloaded;
  }

  async #usable(provider: LockedProvider): Promise<string[]> {
    // A download may add checksums to the lock file, so it is spared only where one has been seen to add none.
    const needsProof = !this.user.cacheDir || this.#wasCutShort;
    if (needsProof && !this.store.knows(this.#fact('complete', provider))) return [];
    const names = packagesIn(this.store.root, provider.release);
    const found = await Promise.all(names.map((name) => this.store.has(name, provider.hashes)));
    return names.filter((_, index) => found[index]);
  }

  #link(names: readonly string[], folder: string): void {
    for (const name of names)
      ignoreFsErrors(() => link(path.join(this.store.root, name), path.join(folder, name)));
  }

  #fact(verb: 'tried' | 'complete', provider: LockedProvider): string {
    const { engine, command } = this.init;
    // An init that may not write the lock file shows nothing about the checksums that another would add.
    const mode = command.value('lockfile') === 'readonly' ? ['readonly'] : [];
    return JSON.stringify([verb, provider, engine, this.user.text, ...mode]);
  }
}

/** The first to need a download makes it. The others wait for that one, and then all go on together. */
async function oneAtATime<T>(
  store: ProviderStore,
  [first, ...rest]: readonly string[],
  init: () => Promise<T>,
): Promise<T> {
  if (first === undefined) return init();
  const goOn = (): Promise<T> => oneAtATime(store, rest, init);
  let waited = false;
  const onBusy = (_: unknown, seconds: number): boolean => {
    waited = true;
    return seconds > PATIENCE_SECONDS;
  };
  const done = await store.inTurn(first, onBusy, async () => (waited ? undefined : { result: await goOn() }));
  return done ? done.result : goOn();
}
