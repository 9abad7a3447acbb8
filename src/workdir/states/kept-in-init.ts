import path from 'node:path';
import { LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import type { Environment } from '../../support/environment.ts';
import { isFile, readBytes, realPath, statOf } from '../../support/fs/files.ts';
import { writeWhole } from '../../support/fs/record.ts';
import { initialisedAddressOf } from '../init-record.ts';

/**
 * A first `init` moves the working folder's own state file to the backend, and then empties it. It does so even where
 * the backend's path is another spelling of that very file, such as an absolute one. This puts the state back.
 */
export async function keepingOwnState<T>(
  workdir: string,
  env: Environment,
  init: () => Promise<T>,
): Promise<T> {
  const file = path.join(workdir, LOCAL_DEFAULTS.path);
  if (!isFile(file)) return init();
  const before = readBytes(file);
  try {
    return await init();
  } finally {
    const isEmptied = before.length > 0 && statOf(file)?.size === 0;
    if (isEmptied && initialisedAddressOf(workdir, env)?.shown === realPath(file)) writeWhole(file, before);
  }
}
