import path from 'node:path';
import { countChanges } from '../../../engine/plan/changes.ts';
import { isLive } from '../../../engine/state/tombstone.ts';
import { levels, reverseGraph } from '../../../graph/order.ts';
import type { Entries } from '../../../hcl/values/value.ts';
import { leaveTombstones, submitForgetting } from '../../../moves/removal.ts';
import { outcomeOf } from '../../../run/all/run-all.ts';
import { type Emit, exitCodeOf, isSuccess, type Outcome } from '../../../run/events/events.ts';
import type { Session } from '../../../run/unit/session.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { settle } from '../../../support/suspend.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { withSession } from '../../session.ts';
import { planOptionsOf } from '../gates/plan-options.ts';
import { runMany } from '../selected/run-many.ts';
import type { PendingRemoval, RemovalGroup } from './pending-removals.ts';

/** What the run of the remaining units hands on. */
export interface RemovalRun {
  /** The checkout's project. Its events go to the run. */
  readonly old: Project;
  /** With a command that destroys. */
  readonly request: RunRequest;
  /** By unit, the outputs that its plan deletes. */
  readonly deletedOutputs: ReadonlyMap<string, ReadonlySet<string>>;
}

/** Plans or carries out one commit's recorded removals, dependents first. */
export function runRemovals(project: Project, group: RemovalGroup, run: RemovalRun): Promise<number> {
  return withSession(project, {}, async (today) => {
    const outputsElsewhere = (configPath: string): Promise<Entries> | undefined =>
      outputsToday(today, group, run, configPath);
    const old = { ...run.old, sessionRequest: { ...run.old.sessionRequest, outputsElsewhere } };
    let exitCode = 0;
    for (const level of levels(reverseGraph(group.tree.graph), [...group.pending.keys()])) {
      const code = await runLevel(project.cwd, group, level, { ...run, old });
      if (!isSuccess(code)) return code;
      exitCode = Math.max(exitCode, code);
    }
    return exitCode;
  });
}

/** A dependency that remains may have moved, and has been applied by the time that the removed unit reads it. */
function outputsToday(
  { loader, outputs }: Session,
  { todayOf }: RemovalGroup,
  { deletedOutputs }: RemovalRun,
  configPath: string,
): Promise<Entries> | undefined {
  const dir = todayOf(path.dirname(configPath));
  const found = loader.configAt(path.join(dir, path.basename(configPath)));
  if (!found) return undefined;
  const deleted = deletedOutputs.get(dir);
  return settle(() => new Map([...outputs.read(found)].filter(([name]) => !deleted?.has(name))));
}

async function runLevel(
  home: string,
  { session, tree, pending }: RemovalGroup,
  level: readonly string[],
  { old, request }: RemovalRun,
): Promise<number> {
  const applies = request.command.is('appliesPlan');
  const outcomes: Outcome[] = [];
  const end = async (unit: string, step: () => Promise<Outcome>): Promise<void> => {
    const outcome = await step().catch((error: unknown) => outcomeOf(error, old.processes.stoppedBy));
    outcomes.push(outcome);
    old.emit({ type: 'unit-ended', unit, outcome });
  };
  const finish = async ({ removal, stores, state }: PendingRemoval): Promise<void> => {
    if (applies) await leaveTombstones(stores, removal, removal.resources === 'forget' ? state : undefined);
  };
  const units = [...pending].filter(([unit]) => level.includes(unit));
  const doomed = new Map(
    units.filter(([, { removal, state }]) => removal.resources === 'destroy' && isLive(state)),
  );

  // A unit has not ended until its tombstone is written.
  const destroyed = new Map<string, Outcome>();
  const emit: Emit = (event) => {
    if (event.type !== 'unit-ended') return old.emit(event);
    destroyed.set(event.unit, event.outcome);
  };
  const selection = { tree, selected: [...doomed.keys()] };
  const exitCode = doomed.size > 0 ? await runMany({ ...old, emit }, request, selection, home) : 0;
  for (const [unit, one] of doomed) {
    const outcome = destroyed.get(unit);
    if (!outcome) continue;
    await end(unit, async () => {
      if (outcome.result === 'skipped' && outcome.reason.kind === 'excluded')
        throw new Diagnostic({
          summary: `Its removal is recorded, and its last config keeps it from being destroyed (${outcome.reason.setting})`,
          fix: 'Restore the unit, and commit it without that before you remove it. Or record that its resources are to be forgotten.',
        });
      if (outcome.result === 'succeeded') await finish(one);
      return outcome;
    });
  }
  if (!isSuccess(exitCode)) return exitCode;

  const { gates } = await planOptionsOf(old, request, home);
  for (const [unit, one] of units.filter(([dir]) => !doomed.has(dir))) {
    old.emit({ type: 'unit-started', unit });
    await end(unit, async () => {
      old.processes.stopped.throwIfAborted();
      const parts = session.partsOf(session.open(one.configPath, request.command.args), 'events');
      if (!isLive(one.state)) parts.events.log('info', `${one.stores.at(-1)?.shown} holds no resources`);
      const changes = countChanges(await submitForgetting(parts, one.state, gates));
      await finish(one);
      const isDetailed = request.command.completed(old.env).isSet('detailed-exitcode');
      return { result: 'succeeded', exitCode: isDetailed ? 2 : 0, changes };
    });
  }
  return exitCodeOf(outcomes) || exitCode;
}
