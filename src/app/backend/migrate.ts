import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { LockLeft, throwWithUnlockCommand } from '../../backends/common/lock-errors.ts';
import { holdsState, movableState, type Move, moveState } from '../../backends/move.ts';
import { backendType } from '../../backends/registry.ts';
import { backendEnvironment } from '../../engine/command/extra-arguments.ts';
import { byWorkspace, type End, moveBetween, refuseUnsavedAt, storeAt, unitEnd } from '../../moves/ends.ts';
import { sourceEnd } from '../../moves/former.ts';
import { forgetLastRun } from '../../run/history/unit-history.ts';
import { bootstrapIfAsked } from '../../run/setup/bootstrap.ts';
import type { UnitParts } from '../../run/unit/session.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isFile, readBytes, realPath } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { suggestedStateCommand, type UnitPlace } from '../../support/shell/suggested-command.ts';
import { backendNoteOf, forgetBackend, readInitRecord, writeInitRecord } from '../../workdir/init-record.ts';
import { carriedFolders } from '../../workdir/states/moved-unit.ts';
import { AlreadyReported, type FrontEnd } from '../front-end.ts';
import { openProject, refuseCyclesFrom } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { withSession } from '../session.ts';

interface MoveRequest {
  /** A unit's folder, present or gone, or the address of a state. */
  readonly from: string;
  /** A unit's folder. */
  readonly to: string;
  /** Even where retiring the original cannot be undone. */
  readonly force: boolean;
}

/** Moves the state of each workspace to the address of another unit. */
export async function migrateState(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  { from, to, force }: MoveRequest,
): Promise<void> {
  const project = openProject(frontEnd, request, ['state'], false);
  const { cwd, loader, log } = project;
  const folder = path.resolve(cwd, to);
  const configPath = loader.configAt(folder);
  if (!configPath) {
    throw new Diagnostic({
      summary: `There is no unit in ${folder}`,
      fix: 'Move or create the unit first. The second argument is where it is now.',
    });
  }
  await refuseCyclesFrom(project, configPath);

  await withSession(project, {}, async (session) => {
    const target = await unitEnd(session, configPath);
    const source = await sourceEnd(session, from, target);
    const pairs = await byWorkspace(source, target);
    if (source.address && pairs.every(([old, next]) => old.address?.id === next.address?.id))
      return log('info', `Both keep their state at ${source.address.shown}, so there is nothing to move.`);

    for (const end of [source, target]) await refuseUnsavedAt(end);
    // With several workspaces, that command might delete another state than the one in the way.
    const canDelete = pairs.length === 1 && backendType(target.address?.type ?? '').direct?.delete;
    const clearing = canDelete ? suggestedStateCommand(['backend', 'delete'], folder) : undefined;
    const moves: Move[] = [];
    for (const pair of pairs) moves.push({ ...(await moveBetween(...pair)), clearing });
    if (!force) await moves[0]?.from.requireVersions?.();
    await bootstrapIfAsked(target.parts.unit, session.options.bootstrap, target.parts.events.log);
    for (const { parts } of [source, target]) await forgetLastRun(parts.unit, parts.setup);
    const locksLeft: LockLeft[] = [];
    await withBackendForgotten(target.parts, async () => {
      // One workspace that cannot move keeps all where they are.
      if (moves.length > 1) for (const move of moves) await movableState(move);
      const unitOf = (shown: string): UnitPlace | undefined => {
        const end = pairs.flat().find(({ kind, address }) => kind === 'unit' && address?.shown === shown);
        // Of several, the folder may have selected another than the default one.
        const workspace = end?.address?.workspace ?? (pairs.length > 1 ? 'default' : undefined);
        return end && { unitDir: end.parts.unit.dir, workspace };
      };
      let movedAny = false;
      for (const move of moves) {
        const done = await moveState(move).catch((error: unknown) => {
          if (!(error instanceof LockLeft) || error.done === undefined)
            return throwWithUnlockCommand(error, unitOf);
          // The state has moved, so the other workspaces and the working folder must follow.
          locksLeft.push(error);
          return undefined;
        });
        if (done) log('info', done);
        movedAny ||= done !== undefined;
      }
      if (!movedAny && locksLeft.length === 0) log('info', await whyNothingMoved(source, target));
    });
    await project.report(locksLeft.map(({ problem }) => ({ problem })));
    if (locksLeft.length > 0) throw new AlreadyReported();
  });
}

/** Throws, unless there was no need. */
async function whyNothingMoved(source: End, target: End): Promise<string> {
  const own = await storeAt(target);
  const isThere = await holdsState(own);
  const isInFolder = target.local && isWithin(realPath(target.parts.unit.dir), own.shown);
  if (isThere && source.kind === 'gone' && isInFolder)
    return `The state has moved with its folder, and is at ${own.shown}.`;
  throw new Diagnostic({
    summary: `There is no state to move at ${source.address?.shown ?? `the backend of ${source.parts.unit.dir}`}`,
    detail: isThere ? `${own.shown} has one already.` : undefined,
    fix: `To list the states that no unit owns, run: ${suggestedStateCommand(['backend', 'orphans'])}`,
  });
}

/** A working folder that moved with its unit still points at the old address, where `init` would stop. */
async function withBackendForgotten<T>({ unit, setup }: UnitParts, move: () => Promise<T>): Promise<T> {
  const { location, env } = await unit.resolve(() => ({
    location: setup.location(),
    env: backendEnvironment(unit),
  }));
  const folders = [location.workdir, ...carriedFolders(location, env).map(({ folder }) => folder)];
  const before = folders.map((folder) => {
    const note = backendNoteOf(folder, env);
    return { folder, note, bytes: isFile(note) && readBytes(note), record: readInitRecord(folder, env) };
  });
  for (const folder of folders) forgetBackend(folder, env);
  try {
    return await move();
  } catch (error) {
    // Until the state has moved, that stop is what keeps the unit from starting afresh.
    for (const { folder, note, bytes, record } of before) {
      forgetBackend(folder, env);
      if (bytes) writeFileSync(note, bytes, { mode: 0o600 });
      writeInitRecord(folder, env, record);
    }
    throw error;
  }
}
