import path from 'node:path';
import type { StateAccess } from '../backends/access.ts';
import { throwWithUnlockCommand } from '../backends/common/lock-errors.ts';
import { addNote, type MoveNote, noteStoreOf } from '../backends/move-notes.ts';
import type { State } from '../engine/state/state.ts';
import { MovesHistory } from '../graph/moves/history.ts';
import { formerPlaces, type MovesFile } from '../graph/moves/moves.ts';
import { endsOf } from '../run/events/unit-plan.ts';
import { forgetLastRun } from '../run/history/unit-history.ts';
import { bootstrapIfAsked } from '../run/setup/bootstrap.ts';
import type { Session } from '../run/unit/session.ts';
import { asFailure } from '../support/diagnostic.ts';
import { relativePath } from '../support/fs/paths.ts';
import type { Log } from '../support/log.ts';
import type { Candidate } from './checks.ts';
import { storeAt } from './ends.ts';
import type { Party } from './party.ts';
import { moveResource } from './resources.ts';
import { moveWholeState } from './whole-state.ts';

/** The moves that bear on one unit, and that the states show to be undone. */
export interface DueMoves {
  /** The unit's state as they will leave it. */
  readonly state: State;
  /** The unit itself, and those at the other ends of `resources`. */
  readonly parties: readonly Party[];
  readonly resources: readonly Candidate[];
  /** The unit's own, whose engine moves the resources. */
  readonly access: StateAccess;
}

/** Whole states go first, so that each resource finds its units at their present addresses. */
export async function makeMoves(
  { options }: Session,
  file: MovesFile,
  { parties, resources, access }: DueMoves,
  log: Log,
): Promise<void> {
  try {
    for (const { end, store, former } of parties) {
      const { unit, setup, events } = end.parts;
      await bootstrapIfAsked(unit, options.bootstrap, events.log);
      await forgetLastRun(unit, setup);
      const reason = `has moved to ${relativePath(path.dirname(file.path), unit.dir)}`;
      const done = former && (await moveWholeState({ from: former.store, to: store }, reason));
      if (done) log('info', done);
    }
    for (const candidate of resources) {
      const { move, from, to } = candidate;
      const note = (): Promise<void> => leaveNotes(candidate, file, log);
      const [source, target] = endsOf(move, (dir) => relativePath(options.cwd, dir));
      const stores = { from: from.store, to: to.store };
      const done = await moveResource(move, stores, access, note, `Moved ${source} to ${target}`);
      if (done) log('info', done);
    }
  } catch (error) {
    throwWithUnlockCommand(error, (shown) => {
      const end = parties.find(({ store }) => store.shown === shown)?.end;
      return end && { unitDir: end.parts.unit.dir, workspace: end.address?.workspace };
    });
  }
}

/** A note counts only once its state shows the move, so it is written first, and a kill leaves no moment without it. */
async function leaveNotes({ move, from, to }: Candidate, file: MovesFile, log: Log): Promise<void> {
  const { address, newAddress } = move;
  const committed = (await MovesHistory.of(from.end.parts.unit.loader, move.from)?.has(move)) === true;
  const leave = async (went: MoveNote['went'], { end }: Party, otherDir: string): Promise<void> => {
    const places = [otherDir, ...formerPlaces(file.moves, otherDir).map(({ dir }) => dir)];
    const other = places.map((dir) => relativePath(end.parts.unit.dir, dir));
    const store = noteStoreOf(await storeAt(end));
    if (store) await addNote(store, { went, address, newAddress, other, committed });
  };
  try {
    await leave('out', from, move.to);
    await leave('in', to, move.from);
  } catch (error) {
    log(
      'warn',
      `A checkout from before the move of ${address} may not be refused. ${asFailure(error).message}.`,
    );
  }
}
