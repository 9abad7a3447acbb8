// A checkout from before a move has no entry for it, so it goes by what the move has left behind.
import path from 'node:path';
import { obstacleTo } from '../../backends/access.ts';
import { readStateFile } from '../../backends/local/local.ts';
import { type MoveNote, ownAddressOf } from '../../backends/move-notes.ts';
import { countChanges, type PlanChanges } from '../../engine/plan/changes.ts';
import { holds, type State } from '../../engine/state/state.ts';
import { isLive } from '../../engine/state/tombstone.ts';
import { MovesHistory } from '../../graph/moves/history.ts';
import { movesFileFor, resourceMoves } from '../../graph/moves/moves.ts';
import { type Declared, declaredIn, rootBlockOf } from '../../module/declared.ts';
import { orElse } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { memo } from '../../support/memo.ts';
import { initialisedAddressOf } from '../../workdir/init-record.ts';
import type { UnitState } from '../../workdir/states/address.ts';
import type { EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import type { PlanCheck } from '../plan/plan-step.ts';
import { declaredBy, movesBesideState, movesInGit, type PastMoves } from './past-moves.ts';
import type { Session, UnitParts } from './session.ts';

/**
 * Refuses a plan or an apply that would undo a move. Call it after `init`. `moved` is the state after pending moves.
 * Notes in a bucket cost a cloud's client and a request, so for a plan it resolves to a check that reads them if need be.
 */
export async function refuseOldCheckout(
  session: Session,
  parts: UnitParts,
  call: EngineCall,
  moved: State | undefined,
): Promise<PlanCheck | undefined> {
  if (!call.command.is('hasPlan')) return undefined;
  const address = await orElse(undefined, parts.state.address());
  if (address?.local && !moved) await refuseStateCarriedAway(session, parts, address);
  // Another backend is asked only where the engine has just reached it.
  const isReached = address?.local ?? initialisedAddressOf(call.cwd, call.env)?.shown === address?.shown;
  const access = address && isReached ? await parts.state.access(address, call.env) : undefined;
  const hasNotes = address && access && !obstacleTo('bytes', address, access);
  const check = async (): Promise<void> => {
    const noted = hasNotes ? await movesBesideState(address, access, parts.events.log) : undefined;
    await refuseUndoing(session, parts, call, moved, noted ?? (await movesInGit(session, parts.unit)));
  };
  if (hasNotes && !address.local && call.command.name === 'plan')
    return (changes) => (mayUndoMove(changes) ? check() : Promise.resolve());
  await check();
  return undefined;
}

function mayUndoMove(changes: PlanChanges | undefined): boolean {
  const counts = changes && countChanges(changes);
  return !counts || counts.add + counts.destroy + (counts.import ?? 0) > 0;
}

async function refuseUndoing(
  session: Session,
  parts: UnitParts,
  call: EngineCall,
  moved: State | undefined,
  { notes, wasMade, remedy }: PastMoves,
): Promise<void> {
  const state = memo(async () => moved ?? parts.state.current(call));
  for (const note of notes) {
    if (note.went === 'out' && call.command.destroys) continue;
    if (!(await isFromBefore(session, parts, note, call.cwd))) continue;
    if (holds(await state(), ownAddressOf(note)) !== (note.went === 'in')) continue;
    if (wasMade && !(await wasMade(note, await state()))) continue;
    const other = relativePath(session.options.cwd, path.resolve(parts.unit.dir, note.other[0] ?? ''));
    const [way, fate] = note.went === 'in' ? ['here from', 'destroyed'] : ['to', 'created a second time'];
    throw new Refusal({
      summary: `${ownAddressOf(note)} has moved ${way} ${other}, and this checkout is from before that`,
      detail: `It would be ${fate}.`,
      fix: `Update the checkout. To take the move back, record that with terrafold mv. If it is meant to be ${fate}, ${remedy}.`,
    });
  }
}

const declares = (code: Declared | undefined, address: string): boolean | undefined =>
  code?.blocks.has(rootBlockOf(address));

/** Entries are deleted in time, and a later change may delete the resource or use its name again. */
async function isFromBefore(
  session: Session,
  { unit }: UnitParts,
  note: MoveNote,
  workdir: string,
): Promise<boolean> {
  const { went, address, newAddress } = note;
  const code = declaredIn(workdir);
  const isBlock = rootBlockOf(ownAddressOf(note)) === ownAddressOf(note);
  const agrees = went === 'out' ? !declares(code, address) : isBlock && declares(code, newAddress);
  if (!code || agrees || (went === 'in' && code.former.has(rootBlockOf(newAddress)))) return false;

  const entries = resourceMoves((await movesFileFor(unit.loader, unit.dir))?.moves ?? []);
  const wasRecorded =
    entries.some((entry) => entry.address === address && entry.newAddress === newAddress) ||
    (await MovesHistory.of(unit.loader, unit.dir)?.has(note));
  if (wasRecorded === false && note.committed) return true;

  // Otherwise the code of both units must be as it was. It tells nothing of an instance, or of a part of a module.
  if ([address, newAddress].some((one) => rootBlockOf(one) !== one)) return false;
  const config = note.other.map((dir) => unit.loader.configAt(path.resolve(unit.dir, dir))).find(Boolean);
  const theirs = config ? await declaredBy(session, session.open(config, ['state'])) : undefined;
  if (config && !theirs) return !wasRecorded;
  return went === 'out'
    ? !declares(theirs, newAddress) && !theirs?.former.has(newAddress)
    : declares(theirs, address) === true;
}

/** Git leaves an untracked state in the new folder when an older commit brings the old one back. */
async function refuseStateCarriedAway(
  { options }: Session,
  { unit }: UnitParts,
  { shown }: UnitState,
): Promise<void> {
  if (isFile(shown)) return;
  const history = MovesHistory.of(unit.loader, unit.dir);
  const hasOwner = (file: string): boolean =>
    ancestorsOf(path.dirname(file)).some(
      (folder) => !isWithin(folder, shown) && unit.loader.configAt(folder),
    );
  const carried = (await history?.laterPlacesOf(shown))?.find(
    (file) => !hasOwner(file) && isLive(readStateFile(file)),
  );
  if (!carried) return;
  throw new Refusal({
    summary: 'This unit has moved, and this checkout is from before that',
    detail: `Its state has gone with its folder, and is now ${relativePath(options.cwd, carried)}. Without it, everything would be created again.`,
    fix: `Update the checkout, or move that file back to ${relativePath(options.cwd, shown)}.`,
  });
}
