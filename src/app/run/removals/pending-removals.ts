import { mkdirSync } from 'node:fs';
import type { StateStore } from '../../../backends/common/backend-type.ts';
import { UnitConfig } from '../../../config/load/unit.ts';
import type { State } from '../../../engine/state/state.ts';
import { tombstoneReason } from '../../../engine/state/tombstone.ts';
import {
  type MovesFile,
  movesFileFor,
  placeAfter,
  type RecordedMove,
  type Removal,
  resourceMoves,
} from '../../../graph/moves/moves.ts';
import { configsOf, linkUnits, type Tree } from '../../../graph/tree.ts';
import { unitEnd } from '../../../moves/ends.ts';
import { partyOf } from '../../../moves/party.ts';
import { pendingMovesOf } from '../../../moves/pending.ts';
import { isKnownDone, isTombstoneOf } from '../../../moves/removal.ts';
import type { Session } from '../../../run/unit/session.ts';
import { asFailure, Diagnostic, orElse } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import { remember } from '../../../support/memo.ts';
import type { Project } from '../../project.ts';
import { linkLocalState } from '../../select/checkout-states.ts';
import { type Checkout, generateIn, inCheckout, withOriginals } from '../../select/checkout.ts';
import { type LastCommit, lastCommitWith } from '../../select/last-commit.ts';
import { withSession } from '../../session.ts';
import { stateOwners } from './removed-units.ts';

export interface PendingRemoval {
  readonly removal: Removal;
  readonly configPath: string;
  readonly state: State | undefined;
  /** Every address that gets a tombstone. The unit's own is the last, since it proves that the removal is done. */
  readonly stores: readonly StateStore[];
}

/** The pending removals whose units one commit is the last to have. */
export interface RemovalGroup {
  readonly commit: string;
  readonly checkout: Checkout;
  readonly session: Session;
  readonly tree: Tree;
  /** The real folder, as it is called today, of a unit in the checkout. */
  readonly todayOf: (twin: string) => string;
  /** By the units' twins. */
  readonly pending: ReadonlyMap<string, PendingRemoval>;
}

type Found = LastCommit & { readonly removal: Removal };

/** Calls `use` with the removals that are not done, in checkouts of their commits. The oldest comes first. */
export async function withPendingRemovals<T>(
  project: Project,
  present: Tree,
  { removals, writes }: { readonly removals: readonly Removal[]; readonly writes: boolean },
  use: (groups: readonly RemovalGroup[]) => Promise<T>,
): Promise<T> {
  if (removals.length === 0) return use([]);
  const found: Found[] = [];
  for (const removal of await notKnownDone(project, present, removals)) {
    const last = await lastCommitWith(project, removal).catch(asFailure);
    if (!(last instanceof Diagnostic)) found.push({ ...last, removal });
    else if (!(await (await import('../../backend/tombstones.ts')).hasTombstone(project, removal)))
      throw last;
  }
  const byCommit = new Map<string, Found[]>();
  for (const one of found.sort((a, b) => b.age - a.age)) remember(byCommit, one.commit, () => []).push(one);

  const open = ([next, ...rest]: [string, Found[]][], groups: RemovalGroup[]): Promise<T> => {
    if (!next) return use(groups.filter(({ pending }) => pending.size > 0));
    const [commit, own] = next;
    return inCheckout(project, commit, async (plain) => {
      const checkout = withFolderMovesOnly(plain);
      await generateIn(checkout, project.cwd);
      const emit = withOriginals(project.emit, checkout);
      return withSession({ ...checkout.project, emit }, {}, async (session) => {
        const since = await movesSince(checkout, own[0]?.removal.file);
        const todayOf = (twin: string): string => placeAfter(since, checkout.originalOf(twin));
        const looked = await lookAt(project, present, { checkout, session, todayOf }, own, writes);
        return open(rest, [...groups, { commit, checkout, session, todayOf, ...looked }]);
      });
    });
  };
  return open([...byCommit], []);
}

function notKnownDone(project: Project, present: Tree, removals: readonly Removal[]): Promise<Removal[]> {
  const units = configsOf(present, [...present.units.keys()]);
  return withSession(project, {}, async (session) => {
    const left = new Map<string, Removal>();
    for (const removal of removals) {
      // A unit in the folder that it has become would take over its state.
      const here = [removal.dir, placeAfter(removal.later, removal.dir)].find((dir) =>
        project.loader.configAt(dir),
      );
      if (here)
        project.log(
          'warn',
          `${relativePath(project.cwd, here)} is recorded as removed, and yet it is here. Delete the unit, or its entry in ${removal.file.path}.`,
        );
      else if (!(await isKnownDone(session, removal, units))) left.set(removal.dir, removal);
    }
    return [...left.values()];
  });
}

/** The other ends of the old commit's resource moves have gone their own way since. */
function withFolderMovesOnly(checkout: Checkout): Checkout {
  const { project } = checkout;
  mkdirSync(project.cwd, { recursive: true });
  const findPending = async (session: Session, unit: UnitConfig): ReturnType<typeof pendingMovesOf> =>
    pendingMovesOf(session, unit, await movesOf(unit), 'whole state');
  return { ...checkout, project: { ...project, sessionRequest: { ...project.sessionRequest, findPending } } };
}

async function movesOf({ loader, dir }: UnitConfig): Promise<MovesFile> {
  return (await movesFileFor(loader, dir)) ?? { path: dir, moves: [] };
}

/** The moves of folders that the checkout's own file lacks. */
async function movesSince(
  { project, originalOf }: Checkout,
  today: MovesFile | undefined,
): Promise<RecordedMove[]> {
  const made = (await movesFileFor(project.loader, project.cwd))?.moves ?? [];
  return (today?.moves ?? []).filter(
    (move) =>
      move.kind === 'folder' &&
      !made.some(
        (old) =>
          old.kind === 'folder' && originalOf(old.from) === move.from && originalOf(old.to) === move.to,
      ),
  );
}

async function lookAt(
  project: Project,
  present: Tree,
  { checkout, session, todayOf }: Pick<RemovalGroup, 'checkout' | 'session' | 'todayOf'>,
  found: readonly Found[],
  writes: boolean,
): Promise<Pick<RemovalGroup, 'tree' | 'pending'>> {
  const { loader } = checkout.project;
  const pending = new Map<string, PendingRemoval>();
  const units: string[] = [];
  // A unit's generated code may need outputs before it can tell where its state is.
  const twins = found.flatMap(({ dir }) => loader.configAt(checkout.twinOf(dir)) ?? []);
  await withDependencyStates(twins, checkout, todayOf);
  let owners: ReadonlyMap<string, string> | undefined;
  for (const { dir, removal } of found) {
    const refusal = (why: string, fix: string): Diagnostic =>
      new Diagnostic({ summary: `Cannot remove ${relativePath(project.cwd, removal.dir)}: ${why}`, fix });
    const byHand = `Destroy it from a commit that has it, and delete its entry from ${removal.file.path}.`;
    const configPath = loader.configAt(checkout.twinOf(dir));
    if (!configPath) throw refusal('the checkout of its last commit lacks it', byHand);

    const { unit } = (await unitEnd(session, configPath)).parts;
    const file = await movesOf(unit);
    const real = await linkLocalState(checkout, todayOf, unit, file.moves, writes);
    const { end, state, store, former } = await partyOf(session, file, configPath, writes);
    if (isTombstoneOf(removal, state) && (!real || real.shown === store.shown)) continue;
    if (!end.address || (!real && end.address.shown.includes(checkout.scratch)))
      throw refusal('its config does not tell where its state is', byHand);
    const reason = tombstoneReason(state);
    if (reason && !isTombstoneOf(removal, state)) throw refusal(`its state says that it ${reason}`, byHand);
    owners ??= await stateOwners(project, present, new Set());
    const heir = owners.get(end.address.id);
    if (heir)
      throw refusal(
        `${relativePath(project.cwd, heir)} has its state now`,
        `Delete its entry from ${removal.file.path}.`,
      );
    const leaving = resourceMoves(removal.earlier).find(({ from }) => from === removal.dir);
    if (leaving)
      throw refusal(
        `${leaving.address} is recorded as moving out of it`,
        'Apply that move first, and then delete its entry.',
      );

    const isInCheckout = real !== undefined && store.shown.startsWith(checkout.scratch);
    const stores = [former?.store, isInCheckout ? undefined : store, real].flatMap((one) => one ?? []);
    pending.set(unit.dir, { removal, configPath, state, stores });
    units.push(configPath);
  }
  // A dependency that is gone too gives its outputs from this checkout.
  return { tree: await withDependencyStates(units, checkout, todayOf), pending };
}

/** The tree of these units in the checkout, where the other units that they lead to get their local states. */
async function withDependencyStates(
  configPaths: readonly string[],
  checkout: Checkout,
  todayOf: RemovalGroup['todayOf'],
): Promise<Tree> {
  const { loader, context } = checkout.project;
  const tree = await linkUnits(configPaths.map((file) => new UnitConfig(loader, file, context)));
  for (const { config, external } of tree.units.values())
    if (external)
      await orElse(
        undefined,
        linkLocalState(checkout, todayOf, config, (await movesOf(config)).moves, false),
      );
  return tree;
}
