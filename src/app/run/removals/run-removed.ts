import type { GitTest } from '../../../graph/filter/parse.ts';
import type { Emit, Fate } from '../../../run/events/events.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { inCheckout } from '../../select/checkout.ts';
import type { Selection } from '../../select/selection.ts';
import { runMany } from '../selected/run-many.ts';
import { type RemovalGroup, withPendingRemovals } from './pending-removals.ts';
import { isTurnOfShard, refuseIfStillNeeded, refuseIfUsedLater } from './removal-order.ts';
import { selectRemoved, trulyRemoved } from './removed-units.ts';
import { type Batch, runInCheckouts } from './run-in-checkouts.ts';
import { runRemovals } from './run-removals.ts';

/** With any of these, a run is for something else than bringing whole units up to date. */
const NARROWING_FLAGS = [
  'refresh-only',
  'target',
  'target-file',
  'exclude',
  'exclude-file',
  'replace',
  'invoke',
];

/**
 * Runs the selected units and then, from checkouts of old commits, the pending removals. Units that only git shows
 * as removed are destroyed too if `destroysRemoved`, and are otherwise named as orphaned.
 */
export async function runWithRemoved(
  given: Project,
  request: RunRequest,
  selection: Selection,
  destroysRemoved = false,
): Promise<number> {
  const { removed = [], removals = [] } = selection;
  const project = destroysRemoved
    ? given
    : namingOrphans(
        given,
        removed.map(({ dir }) => dir),
      );
  const command = request.command.completed(project.env);
  const isWhole = command.is('hasPlan') && !NARROWING_FLAGS.some((flag) => command.isSet(flag));
  const writes = command.is('appliesPlan');
  const run = (batches: readonly Batch[]): Promise<number> =>
    batches.length > 0
      ? runInCheckouts(project, request, selection, batches)
      : runMany(project, request, selection);

  return withPendingRemovals(
    project,
    selection.tree,
    { removals: isWhole ? removals : [], writes },
    async (groups) => {
      if (groups.length > 0) {
        refuseNamedPlan(project, request, groups);
        await refuseIfStillNeeded(project, selection, groups);
        await refuseIfUsedLater(project, selection, groups);
      }
      const isTurn = await isTurnOfShard(project, request, selection, groups);
      const batches = isTurn ? groups.map((group) => batchOf(project, group)) : [];
      const [first] = destroysRemoved ? removed : [];
      if (!first) return run(batches);
      return withUnrecorded(project, request, selection, first.range, (more) => run([...batches, ...more]));
    },
  );
}

function namingOrphans(project: Project, orphans: readonly string[]): Project {
  const fates = orphans.map((dir): [string, Fate] => [dir, 'orphaned']);
  const emit: Emit = (event) =>
    project.emit(
      event.type === 'run-started'
        ? { ...event, removed: new Map([...fates, ...(event.removed ?? [])]) }
        : event,
    );
  return { ...project, emit };
}

function batchOf(project: Project, group: RemovalGroup): Batch {
  const fates = new Map([...group.pending].map(([twin, { removal }]) => [twin, removal.resources]));
  return {
    checkout: group.checkout,
    ref: group.commit,
    fates,
    run: (run) => runRemovals(project, group, run),
  };
}

function refuseNamedPlan({ cwd, env }: Project, request: RunRequest, groups: readonly RemovalGroup[]): void {
  if (!request.command.completed(env).savedPlan) return;
  const names = groups.flatMap(({ pending }) =>
    [...pending.values()].map(({ removal }) => relativePath(cwd, removal.dir)),
  );
  throw new Diagnostic({
    summary: `The removal of ${names.join(', ')} is pending, and cannot be part of a run with a named plan file`,
    fix: 'Save and apply the plans with --out-dir, or apply without a saved plan.',
  });
}

async function withUnrecorded(
  project: Project,
  request: RunRequest,
  selection: Selection,
  range: GitTest,
  use: (batches: readonly Batch[]) => Promise<number>,
): Promise<number> {
  const { command } = request;
  const { removed: all = [] } = selection;
  const conflicts = {
    '--shard': request.selection?.shard,
    '--review': request.gates?.review,
    'a named plan file (use --out-dir)': command.completed(project.env).savedPlan,
    'several ranges of commits': all.some(
      (other) => other.range.from !== range.from || other.range.to !== range.to,
    ),
  };
  const [conflict] = Object.entries(conflicts).find(([, given]) => given) ?? [];
  if (conflict)
    throw new Diagnostic({
      summary: `--filter-allow-destroy cannot destroy removed units in a run with ${conflict}`,
      fix: 'Leave out one of the two.',
    });
  const dirs = all.map(({ dir }) => dir);
  const removed = await trulyRemoved(project, dirs, range);
  return inCheckout(project, range.from, async (checkout) => {
    const doomed = await selectRemoved(project, checkout, removed, selection);
    const fates = new Map(doomed.selected.map((twin) => [twin, 'destroy' as const]));
    const run: Batch['run'] = ({ old, request: removal }) => runMany(old, removal, doomed, project.cwd);
    return use(fates.size > 0 ? [{ checkout, ref: range.from, fates, run }] : []);
  });
}
