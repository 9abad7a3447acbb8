import type { UnitConfig } from '../config/load/unit.ts';
import { isToolUnit } from '../config/tool.ts';
import { EngineCommand } from '../engine/command/command.ts';
import { holds } from '../engine/state/state.ts';
import {
  formerPlaces,
  linkedTo,
  type MovesFile,
  placeAfter,
  type ResourceMove,
  resourceMoves,
} from '../graph/moves/moves.ts';
import type { PlannedMove } from '../run/events/unit-plan.ts';
import type { PendingMoves } from '../run/state/pending.ts';
import { refuseUnsaved } from '../run/state/unsaved.ts';
import type { Session } from '../run/unit/session.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import { isWithin } from '../support/fs/paths.ts';
import { remember } from '../support/memo.ts';
import { type DueMoves, makeMoves } from './carry-out.ts';
import { type Candidate, checkDueMove, checkIdleMove, hasComeBack } from './checks.ts';
import { refuseUnsavedAt } from './ends.ts';
import { type Party, partyOf } from './party.ts';
import { shortened, statesAfter } from './resources.ts';

/** What the moves file asks for that bears on this unit, and that the states show to be undone. Writes nothing. */
export async function pendingMovesOf(
  session: Session,
  unit: UnitConfig,
  file: MovesFile,
  only?: 'whole state',
): Promise<PendingMoves | undefined> {
  refuseReusedFolder(unit, file);
  const related = only ? [] : linkedTo(unit.dir, shortened(resourceMoves(file.moves)));
  if (related.length === 0 && formerPlaces(file.moves, unit.dir).length === 0) return undefined;
  if (await unit.resolve(isToolUnit)) return undefined;

  // Two units of one run may share a move, so each looks in its turn, and again before it takes any lock. Outputs are
  // read in the middle of another unit's turn, and cannot wait for one.
  const look = (): Promise<DueMoves | undefined> => dueMoves(session, unit, file, related);
  const found = await (only ? look() : session.locks.inTurn(file.path, look));
  const carryOut = (): Promise<void> =>
    session.locks.inTurn(file.path, async () => {
      const due = await look();
      if (due) await makeMoves(session, file, due, session.partsOf(unit, 'events').events.log);
    });
  return found && { moves: plannedMovesOf(found), state: found.state, carryOut };
}

function plannedMovesOf({ parties, resources }: DueMoves): PlannedMove[] {
  return [
    ...parties.flatMap(({ former, end }) => (former ? { from: former.dir, to: end.parts.unit.dir } : [])),
    ...resources.map(({ move: { from, to, address, newAddress } }) => ({ from, to, address, newAddress })),
  ];
}

async function dueMoves(
  session: Session,
  unit: UnitConfig,
  file: MovesFile,
  related: readonly ResourceMove[],
): Promise<DueMoves | undefined> {
  const { log } = session.partsOf(unit, 'events').events;
  const command = EngineCommand.of(unit.context.args);
  const writes = command.is('writesState');
  const known = new Map<string, Promise<Party>>();
  const partyAt = (dir: string): Promise<Party> =>
    remember(known, dir, () =>
      partyOf(session, file, dir === unit.dir ? unit.file.path : configIn(session, file, dir), writes),
    );
  const own = await partyAt(unit.dir);
  const compares = command.is('comparesState');
  // Git moves no unsaved state along with its unit.
  for (const { dir } of compares ? formerPlaces(file.moves, unit.dir) : [])
    if (!session.loader.configAt(dir)) refuseUnsaved(dir);
  if (!own.state && own.vacant?.length && command.is('hasPlan'))
    log(
      'warn',
      `${file.path} says that this unit has moved, but there is no state at ${own.vacant.join(' or ')}. Unless the unit is new, correct "from".`,
    );
  const access = await own.end.parts.state.access(own.end.address);
  const due: Candidate[] = [];
  for (const move of related) {
    const [from, to] = [await partyAt(move.from), await partyAt(move.to)];
    const candidate = { move, from, to, all: related };
    const isDone = holds(to.state, move.newAddress) && !holds(from.state, move.address);
    // An unsaved state may be alone in having the resource, and pushing it later would undo half of the move.
    if (compares && !isDone) for (const { end } of [from, to]) await refuseUnsavedAt(end);
    if (await hasComeBack(candidate)) {
      log('warn', `Both units have their own ${move.address} now. Remove its entry from ${file.path}.`);
      continue;
    }
    const after = await statesAfter(move, { from: from.state, to: to.state }, access.run, access.env);
    if (!after) {
      if ([move.from, move.to].includes(unit.dir)) await checkIdleMove(candidate, log);
      continue;
    }
    refuseSharedState(candidate);
    await checkDueMove(candidate);
    [from.state, to.state] = [after.from, after.to];
    due.push(candidate);
  }

  const needed = linkedTo(
    unit.dir,
    due.map(({ move }) => move),
  );
  const resources = due.filter(({ move }) => needed.includes(move));
  const parties = [...new Set([own, ...resources.flatMap(({ from, to }) => [from, to])])];
  if (!own.state || (resources.length === 0 && !own.former)) return undefined;
  return { state: own.state, parties, resources, access };
}

function configIn({ loader }: Session, file: MovesFile, dir: string): string {
  const configPath = loader.configAt(dir);
  if (configPath) return configPath;
  throw new Diagnostic({
    summary: `${file.path} moves a resource into or out of ${dir}, where there is no unit`,
    fix: 'If that move has been applied, remove its entry. Otherwise restore the unit.',
  });
}

function refuseSharedState({ move, from, to }: Candidate): void {
  if (!from.end.address || from.end.address.tidiedId !== to.end.address?.tidiedId) return;
  throw new Diagnostic({
    summary: `Cannot move ${move.address}: ${move.from} and ${move.to} share one state`,
    fix: 'Use a moved block.',
  });
}

/** A state at the old address could be either unit's. */
function refuseReusedFolder(unit: UnitConfig, file: MovesFile): void {
  for (const [index, move] of file.moves.entries()) {
    if (move.kind !== 'folder' || !isWithin(move.from, unit.dir) || isWithin(move.to, unit.dir)) continue;
    const twin = placeAfter(file.moves.slice(index), unit.dir);
    if (twin === unit.dir || !unit.loader.configAt(twin)) continue;
    throw new Diagnostic({
      summary: `${file.path} says that this unit has moved to ${twin}, and yet it is here`,
      fix: 'If a merge has brought it back, delete it. If it is a new unit, apply the move first, and then remove its entry.',
    });
  }
}
