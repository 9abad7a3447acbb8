import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { backendCode } from '../../backends/backend.ts';
import { pushState } from '../../backends/engine/commands.ts';
import { LOCAL, LOCAL_DEFAULTS, withLocalPaths } from '../../backends/local/local.ts';
import type { State } from '../../engine/state/state.ts';
import { inScratchFolder } from '../../support/fs/scratch-folder.ts';
import { backendNoteOf } from '../../workdir/init-record.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import type { PlannedMove } from '../events/unit-plan.ts';
import { initBackendAlone } from '../setup/noted-backend.ts';

/** Recorded moves that bear on a unit's state, and that no apply has made yet. */
export interface PendingMoves {
  readonly moves: readonly PlannedMove[];
  /** The unit's state as they will leave it. */
  readonly state: State;
  carryOut(): Promise<void>;
}

/** Engines read override files in the order of their names, and the last backend wins. */
const OVERRIDE = 'zzz_terrafold_override.tf';

/** Points the engine in a preview copy at a throwaway local state, for as long as `use` runs. */
export function withStateInCopy<T>(
  engine: Engine,
  { cwd, env }: Pick<EngineCall, 'cwd' | 'env'>,
  state: State,
  use: () => Promise<T>,
): Promise<T> {
  return inScratchFolder(async (scratch) => {
    const settings = withLocalPaths(new Map(), (name) => path.join(scratch, name));
    const code = backendCode({ type: LOCAL, settings });
    await writeFile(path.join(cwd, OVERRIDE), code, { flag: 'wx' });
    // It is a link to the real folder's note.
    await rm(backendNoteOf(cwd, env), { force: true });
    await initBackendAlone(engine, code, cwd, env);
    // Through the engine, which encrypts it if the code says so. It takes none that is encrypted already.
    if (!state.content) await writeFile(path.join(scratch, LOCAL_DEFAULTS.path), state.text);
    else await pushState({ run: (...call) => engine.capture(...call), cwd, env }, state.text);
    return use();
  });
}
