// Where a unit learns of moves of its resources that its own checkout may have no entry for.
import { directStore, type StateAccess } from '../../backends/access.ts';
import type { StateAddress } from '../../backends/common/backend-type.ts';
import { type MoveNote, notesIn, type NoteStore, noteStoreOf } from '../../backends/move-notes.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { holds, type State, wasApplied } from '../../engine/state/state.ts';
import { MovesHistory } from '../../graph/moves/history.ts';
import { MOVES_FILE, type ResourceMove } from '../../graph/moves/moves.ts';
import { asFailure, orElse } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import type { Session } from './session.ts';

export interface PastMoves {
  readonly notes: readonly MoveNote[];
  /** For notes that do not prove an apply. It is asked once the unit's own state looks as the move would leave it. */
  readonly wasMade?: (note: MoveNote, own: State | undefined) => Promise<boolean>;
  /** How to be rid of the notes, as a command in words. */
  readonly remedy: string;
}

/** Undefined if the notes cannot be fetched: credentials that reach only the state itself must still do for a plan. */
export async function movesBesideState(
  address: StateAddress,
  access: StateAccess,
  log: Log,
): Promise<PastMoves | undefined> {
  const read = async (): Promise<{ store: NoteStore; text?: string } | undefined> => {
    const store = noteStoreOf(await directStore('bytes', address, access));
    return store && { store, text: await store.read() };
  };
  const found = await read().catch((error: unknown) => {
    access.loader.options.processes.stopped.throwIfAborted();
    log('debug', `Going on without the notes of moves. ${asFailure(error).message}`);
    return undefined;
  });
  return found && { notes: notesIn(found.text, found.store), remedy: `delete ${found.store.shown}` };
}

/** An engine keeps nothing but the state, so for its backends the clone's other branches stand in for the notes. */
export async function movesInGit(session: Session, unit: UnitConfig): Promise<PastMoves> {
  const moves = (await MovesHistory.of(unit.loader, unit.dir)?.laterResourceMoves()) ?? [];
  const own = realPath(unit.dir);
  const byNote = new Map<MoveNote, ResourceMove>();
  for (const move of moves) {
    const { from, to, address, newAddress } = move;
    if (from !== own && to !== own) continue;
    const [went, other] = from === own ? (['out', to] as const) : (['in', from] as const);
    byNote.set({ went, address, newAddress, other: [relativePath(own, other)], committed: true }, move);
  }
  return {
    notes: [...byNote.keys()],
    // The branch may never have been applied, and the resource be missing for another reason, as after a destroy.
    wasMade: async (note, state) =>
      note.went === 'in' || (wasApplied(state) && mayHaveArrived(session, byNote.get(note), moves)),
    remedy: `delete the branches that record the move. "git log --all --source -- '*${MOVES_FILE}'" names them`,
  };
}

/** False only if the states show that it is neither where the move leads, nor where a later one does. */
async function mayHaveArrived(
  session: Session,
  move: ResourceMove | undefined,
  moves: readonly ResourceMove[],
): Promise<boolean> {
  if (!move) return false;
  const configPath = session.loader.configAt(move.to);
  if (!configPath) return true;
  const { state } = session.partsOf(session.open(configPath, ['state']), 'silent');
  const found = await orElse(undefined, state.withoutWorkdir());
  if (!found || holds(found.state, move.newAddress)) return true;
  const later = moves.slice(moves.indexOf(move) + 1);
  const next = later.find(({ from, address }) => from === move.to && address === move.newAddress);
  return mayHaveArrived(session, next, later);
}
