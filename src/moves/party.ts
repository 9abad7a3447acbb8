import { stateIn, type StateStore } from '../backends/common/backend-type.ts';
import { refuseEmptiedState } from '../backends/local/backups.ts';
import { LOCAL } from '../backends/local/local.ts';
import type { State } from '../engine/state/state.ts';
import { formerPlaces, type MovesFile } from '../graph/moves/moves.ts';
import type { Session } from '../run/unit/session.ts';
import { Diagnostic, orElse } from '../support/diagnostic.ts';
import { contentsAt, type End, unitEnd } from './ends.ts';
import { formerEnd } from './former.ts';
import { stateToMove } from './whole-state.ts';

/** A unit whose state a move reads or writes. */
export interface Party {
  readonly end: End;
  readonly store: StateStore;
  /** Its state, after the moves that have been looked at so far. */
  state: State | undefined;
  /** Present while the whole state is still at a former address. */
  readonly former?: { readonly dir: string; readonly store: StateStore };
  /** Otherwise, the former addresses, at which there is nothing to move. */
  readonly vacant?: readonly string[];
}

/** A kill after a move's last write leaves nothing pending, and yet its locks. A run that `writes` frees them. */
async function openStore(end: End, writes: boolean): Promise<StateStore> {
  // It would pass for a state with nothing to move, or with room for anything.
  if (end.address?.type === LOCAL && !end.address.workspace) refuseEmptiedState(end.address.shown);
  const store = await contentsAt(end);
  // Whatever needs a lock that cannot be freed reports that.
  if (writes && store.freeAbandonedLocks) await orElse(undefined, store.freeAbandonedLocks());
  return store;
}

export async function partyOf(
  session: Session,
  file: MovesFile,
  configPath: string,
  writes: boolean,
): Promise<Party> {
  const end = await unitEnd(session, configPath);
  const store = await openStore(end, writes);
  const found: Party[] = [];
  const vacant: string[] = [];
  for (const place of formerPlaces(file.moves, end.parts.unit.dir)) {
    const before = await formerEnd(session, end, place);
    const from = before && (await openStore(before, writes));
    const state = from && (await stateToMove({ from, to: store }));
    if (from && !state) vacant.push(from.shown);
    if (state && !found.some(({ former }) => former?.store.shown === from.shown))
      found.push({ end, store, state, former: { dir: place.dir, store: from } });
  }
  if (found.length > 1)
    throw new Diagnostic({
      summary: 'This unit has a state at several of its old addresses',
      detail: found.map(({ former }) => former?.store.shown).join('\n'),
      fix: 'Remove those that are wrong.',
    });
  const party = found[0] ?? { end, store, state: await stateIn(store), vacant };
  if (party.state && !party.state.content)
    throw new Diagnostic({
      summary: `Cannot read the encrypted state of ${end.parts.unit.dir} for a move`,
      fix: `Move it with terrafold backend migrate or state mv. Then remove the entry from ${file.path}.`,
    });
  return party;
}
