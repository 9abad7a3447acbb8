import path from 'node:path';
import { inspectModule } from '../../module/module.ts';
import { ignoreFsErrors } from '../../support/fs/files.ts';
import { inUserCache } from '../../support/fs/user-cache.ts';
import { dataDirOf } from '../init-record.ts';
import { type Downloads, type Init, providerSourceOf } from './downloads.ts';
import { installSettingsOf } from './install-settings.ts';
import { Installation, type RunInit } from './installation.ts';
import { lockedProviders } from './lock-file.ts';
import { removeLinks } from './packages.ts';
import { ProviderStore } from './store.ts';
import type { TryInit } from './unmanaged.ts';

export interface ProviderCacheOptions {
  /** The folder that the command works in. */
  readonly cwd: string;
  readonly providerCacheDir?: string;
  readonly noAutoProviderCacheDir?: boolean;
}

interface Sharing extends ProviderCacheOptions {
  readonly stopped: AbortSignal;
  /** Absent where someone reads what `init` prints: a lent provider makes it warn of checksums that we then add. */
  readonly downloadsFrom?: (source: string) => Downloads;
  /** Present where the next command checks the providers by itself, so that `init` need not. */
  readonly tryInit?: TryInit;
}

/**
 * Runs an `init` that writes only inside its own folder. Beforehand it is given links to the shared providers
 * that it can trust. Afterwards, what it has downloaded is shared in turn.
 */
export async function withProviderCache(init: Init, options: Sharing, run: RunInit): Promise<number> {
  const { engine, cwd, env } = init;
  const user = installSettingsOf(engine, cwd, env);
  const named = options.providerCacheDir && path.resolve(options.cwd, options.providerCacheDir);
  const root =
    named ?? user.cacheDir ?? (options.noAutoProviderCacheDir ? undefined : inUserCache(env, 'providers'));
  ignoreFsErrors(() => removeLinks(path.join(dataDirOf(cwd, env), 'providers')));
  if (!root) return run(env);

  const installation = new Installation(
    init,
    user,
    new ProviderStore(root, { command: 'init', stopped: options.stopped }),
  );
  const locked = lockedProviders(cwd);
  if (locked.length > 0 || !options.downloadsFrom || (user.cacheDir && user.trustsCache))
    return installation.byLockFile(locked, run, options.tryInit);
  const downloads = options.downloadsFrom(providerSourceOf(init, user));
  return downloads.inOrder(inspectModule(cwd).providers, () => installation.byDownloads(downloads, run));
}
