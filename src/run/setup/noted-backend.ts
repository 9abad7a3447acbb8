import { copyFile, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { withBackendAlone } from '../../backends/engine/commands.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { scratchEnvironment } from '../../engine/command/arguments.ts';
import { formerPlaces, movesFileFor } from '../../graph/moves/moves.ts';
import { asFailure, Diagnostic, ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { isFile, readText, realPath } from '../../support/fs/files.ts';
import { suggestedUnitCommand } from '../../support/shell/suggested-command.ts';
import { backendNoteOf, dataDirOf, forgetBackend, initialisedBackendOf } from '../../workdir/init-record.ts';
import { locationOf, type Location, type LocationOptions } from '../../workdir/location.ts';
import { stateAddressOf } from '../../workdir/states/address.ts';
import { OVERRIDE_FILE } from '../../workdir/states/local.ts';
import {
  carriedFolders,
  hasStateFollowed,
  movedProblem,
  type Carried,
} from '../../workdir/states/moved-unit.ts';
import type { Engine } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import type { Workdir } from './workdir.ts';

/** Before an `init`: refuses a unit that has moved without its state, and clears the way for one that has it. */
export async function settleMove(
  unit: UnitConfig,
  locations: LocationOptions,
  cwd: string,
  env: Environment,
  setsBackend: boolean,
): Promise<void> {
  const location = await unit.resolve(() => locationOf(unit, locations));
  const carried = carriedFolders(location, env);
  if (carried.length === 0) return;
  // Where the move is on record, the state is looked for at its old address before every plan.
  const recorded = formerPlaces((await movesFileFor(unit.loader, unit.dir))?.moves ?? [], unit.dir);
  const isRecorded = ({ original }: Carried): boolean =>
    recorded.some(({ dir }) => realPath(dir) === original);
  if (carried.every(isRecorded)) return forgetMove(location, env);
  const now = await unit.resolve(() => ifValid(() => stateAddressOf(unit, locations)));
  if (!now) return;
  // The working folder in use knows better than any earlier one.
  const isSettled = initialisedBackendOf(location.workdir, env) !== undefined;
  const relevant = carried.filter(({ folder }) => !isSettled || folder === location.workdir);
  for (const one of relevant) {
    const problem = movedProblem(one, location, now, cwd);
    if (problem && setsBackend) throw new Refusal(problem);
  }
  for (const one of relevant) if (hasStateFollowed(one, now)) forgetBackend(one.folder, env);
}

/** After an `init` that has given the working folder a backend, so that an earlier one cannot raise the move again. */
export function forgetMove(location: Location, env: Environment): void {
  for (const { folder } of carriedFolders(location, env)) forgetBackend(folder, env);
}

/**
 * A module without a backend needs no `init` for one, until we add ours to keep its state out of the cache. This
 * initialises that block alone, away from the module, so that nothing is downloaded and no hook runs.
 */
export async function initOwnBackend(engine: Engine, prepared: Workdir, env: Environment): Promise<void> {
  const { workdir, module } = prepared;
  const override = path.join(workdir, OVERRIDE_FILE);
  if (module.backend || !isFile(override) || initialisedBackendOf(workdir, env)) return;
  await initBackendAlone(engine, readText(override), workdir, env).catch((error: unknown) => {
    const { summary, detail = summary } = asFailure(error).problem;
    throw new Diagnostic({
      summary: 'Cannot set up the local backend that keeps state out of the cache',
      detail,
      fix: `Run: ${suggestedUnitCommand(['init'], prepared)}`,
    });
  });
}

/** Gives a working folder the note of a local backend, which `code` configures. */
export function initBackendAlone(
  engine: Engine,
  code: string,
  workdir: string,
  env: Environment,
): Promise<void> {
  return withBackendAlone(
    { code, below: realPath(workdir) },
    { run: (...call) => engine.capture(...call), env: scratchEnvironment(env) },
    async ({ cwd }) => {
      await mkdir(dataDirOf(workdir, env), { recursive: true });
      await copyFile(backendNoteOf(cwd, {}), backendNoteOf(workdir, env));
    },
  );
}
