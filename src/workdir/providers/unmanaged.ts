import path from 'node:path';
import type { EngineCommand } from '../../engine/command/command.ts';
import type { Environment } from '../../support/environment.ts';
import { namesIn } from '../../support/fs/files.ts';
import { dataDirOf } from '../init-record.ts';
import type { Init } from './downloads.ts';
import type { InstallSettings } from './install-settings.ts';
import type { LockedProvider } from './lock-file.ts';

/** Runs an `init` once and shows nothing of it. Resolves to whether it succeeded. */
export type TryInit = (command: EngineCommand, env: Environment) => Promise<boolean>;

/** These neither choose providers nor write a state. */
const HARMLESS_FLAGS = [
  ...['backend', 'backend-config', 'get', 'input', 'lock', 'lock-timeout', 'lockfile'],
  ...['no-color', 'reconfigure', 'var', 'var-file'],
];

/** Whether the lock file alone decides which providers this `init` installs. */
export function followsLockFile({ command, env }: Init, user: InstallSettings): boolean {
  return (
    command.flags.every(({ flag = '' }) => HARMLESS_FLAGS.includes(flag)) &&
    !env.TF_REATTACH_PROVIDERS &&
    !user.overridesProviders
  );
}

/** An `init` holds the lock file against the constraints of the modules that tests use. A plan never reads those. */
export const hasTests = (workdir: string): boolean =>
  [workdir, path.join(workdir, 'tests')]
    .flatMap((folder) => namesIn(folder))
    .some((name) => /\.(tf|tofu)test\.(hcl|json)$/.test(name));

/**
 * Sets up the backend and the modules, and spares the engine hashing these providers: it is told that someone else
 * runs them. With its lock file read-only, it fails if the unit needs any other provider, or no longer needs one.
 */
export function initUnmanaged(
  { command, cwd }: Init,
  env: Environment,
  providers: readonly LockedProvider[],
  tryInit: TryInit,
): Promise<boolean> {
  // Nothing listens here, since init starts no provider. We name no process, as an engine may kill one that is silent.
  const Addr = { Network: 'unix', String: path.join(dataDirOf(cwd, env), 'terrafold-unused.sock') };
  const unmanaged = providers.map(({ release }) => [path.posix.dirname(release), { Protocol: 'grpc', Addr }]);
  return tryInit(command.followedBy('-lockfile=readonly'), {
    ...env,
    TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(unmanaged)),
  });
}
