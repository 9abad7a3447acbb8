import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EngineCommand } from '../../engine/command/command.ts';
import type { Environment } from '../../support/environment.ts';
import { dataDirOf } from '../init-record.ts';
import type { InstallSettings } from './install-settings.ts';
import type { LockedProvider } from './lock-file.ts';

/** Waiting only saves a download, so it must not last for ever. */
export const PATIENCE_SECONDS = 300;

export interface Init {
  readonly engine: string;
  readonly command: EngineCommand;
  readonly cwd: string;
  readonly env: Environment;
}

/**
 * What one invocation's engines have downloaded from one place, for units with no lock file. Another such unit
 * would get the same package and the same checksums, so it can be lent both.
 */
export class Downloads {
  /** By the name of the package, with the lock file's entry that its download led to. */
  readonly packages = new Map<string, LockedProvider>();
  readonly #firstToNeed = new Map<string, Promise<unknown>>();

  constructor(private readonly patienceSeconds = PATIENCE_SECONDS) {}

  /** The first `init` to name a provider is likely to download it, so those after it wait for that. */
  inOrder<T>(providers: Iterable<string>, init: () => Promise<T>): Promise<T> {
    const names = [...providers];
    const earlier = names.flatMap((name) => this.#firstToNeed.get(name) ?? []);
    const patience = sleep(this.patienceSeconds * 1000, undefined, { ref: false });
    const own = Promise.race([Promise.allSettled(earlier), patience]).then(init);
    for (const name of names) if (!this.#firstToNeed.has(name)) this.#firstToNeed.set(name, own);
    return own;
  }
}

/** Equal for inits that get their providers from the same places. */
export function providerSourceOf({ engine, command, cwd, env }: Init, user: InstallSettings): string {
  const hasItsOwn =
    command.value('plugin-dir') !== undefined ||
    user.hasRelativeMirror ||
    // The engine's note of an earlier -plugin-dir, and the mirror that it looks for by itself.
    [path.join(dataDirOf(cwd, env), 'plugin_path'), path.join(cwd, 'terraform.d')].some(existsSync);
  return JSON.stringify([
    engine,
    user.text,
    env.HOME,
    env.XDG_DATA_HOME,
    env.XDG_DATA_DIRS,
    hasItsOwn && cwd,
  ]);
}
