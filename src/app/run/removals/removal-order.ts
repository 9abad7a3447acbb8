import { UnitConfig } from '../../../config/load/unit.ts';
import { isLive } from '../../../engine/state/tombstone.ts';
import { removalsIn } from '../../../graph/moves/moves.ts';
import { reachableFrom, reverseGraph } from '../../../graph/order.ts';
import { findUnits, linkUnits } from '../../../graph/tree.ts';
import { Diagnostic, orElse } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { inCheckout } from '../../select/checkout.ts';
import { lastCommitWith } from '../../select/last-commit.ts';
import type { Selection } from '../../select/selection.ts';
import { type RemovalGroup, withPendingRemovals } from './pending-removals.ts';

/** A filter must not take a removed unit ahead of another that needs its outputs to be destroyed. */
export async function refuseIfStillNeeded(
  project: Project,
  { tree, removals = [] }: Selection,
  groups: readonly RemovalGroup[],
): Promise<void> {
  const going = groups.flatMap(({ checkout, pending }) => [...pending.keys()].map(checkout.originalOf));
  const others = removalsIn(removals[0]?.file).filter(
    ({ dir, resources }) => resources === 'destroy' && !removals.some((taken) => taken.dir === dir),
  );
  for (const other of others) {
    const last = await orElse(undefined, lastCommitWith(project, other));
    // Only then is its state read, which may need other credentials.
    const needed =
      last &&
      (await inCheckout(project, last.commit, async ({ project: { loader, context }, twinOf }) => {
        const configPath = loader.configAt(twinOf(last.dir));
        const { units } = await linkUnits(configPath ? [new UnitConfig(loader, configPath, context)] : []);
        return going.find((dir) => units.has(twinOf(dir)));
      }));
    if (!needed) continue;
    const isStanding = await withPendingRemovals(
      project,
      tree,
      { removals: [other], writes: false },
      (found) =>
        Promise.resolve(
          found.some(({ pending }) => [...pending.values()].some(({ state }) => isLive(state))),
        ),
    );
    if (isStanding)
      throw new Diagnostic({
        summary: `Cannot remove ${relativePath(project.cwd, needed)} before ${relativePath(project.cwd, other.dir)}, which depends on it`,
        fix: 'Widen the folder or the filters, so that the run takes both removals. If they are in two stages of a pipeline, remove the dependent in an earlier pull request.',
      });
  }
}

async function formerDependents(groups: readonly RemovalGroup[]): Promise<Set<string>> {
  const dependents = new Set<string>();
  for (const { checkout, pending, todayOf } of groups) {
    const { loader, context, cwd: twin } = checkout.project;
    const { graph } = await linkUnits(await findUnits(loader, context, twin));
    const known = [...pending.keys()].filter((dir) => graph.has(dir));
    for (const dir of reachableFrom(reverseGraph(graph), known)) dependents.add(todayOf(dir));
  }
  return dependents;
}

/** A unit uses what a removal destroys until it has been applied without it. */
export async function refuseIfUsedLater(
  { cwd }: Project,
  { appliedLater = [] }: Selection,
  groups: readonly RemovalGroup[],
): Promise<void> {
  if (appliedLater.length === 0) return;
  for (const group of groups) {
    const pending = new Map([...group.pending].filter(([, { removal }]) => removal.resources === 'destroy'));
    const dependents = await formerDependents([{ ...group, pending }]);
    const users = appliedLater.filter((dir) => dependents.has(dir)).map((dir) => relativePath(cwd, dir));
    if (users.length === 0) continue;
    const names = [...pending.values()].map(({ removal }) => relativePath(cwd, removal.dir));
    throw new Diagnostic({
      summary: `The merge would destroy ${names.join(', ')} while a later stage still depends on that: ${users.join(', ')}`,
      fix: 'Drop the dependency in one pull request, and remove the unit in the next.',
    });
  }
}

/** Removals wait for the units that used to depend on them, so they go to the shard of those, or else to the first. */
export async function isTurnOfShard(
  { cwd }: Project,
  { command, selection: { shard } = {} }: RunRequest,
  { selected, unsharded = selected }: Selection,
  groups: readonly RemovalGroup[],
): Promise<boolean> {
  if (!shard) return true;
  const dependents = await formerDependents(groups);
  const awaited = unsharded.filter((dir) => dependents.has(dir));
  const isTurn = awaited[0] ? selected.includes(awaited[0]) : shard.index === 1;
  const elsewhere = awaited.filter((dir) => !selected.includes(dir));
  if (isTurn && elsewhere.length > 0 && command.is('appliesPlan'))
    throw new Diagnostic({
      summary: `A removal has to wait for units of another shard: ${elsewhere.map((dir) => relativePath(cwd, dir)).join(', ')}`,
      fix: 'Apply once without --shard.',
    });
  return isTurn;
}
