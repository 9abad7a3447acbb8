import { rmSync } from 'node:fs';
import path from 'node:path';
import { mockUsesIn } from '../../config/dependencies/mocks.ts';
import type { PlannedOutputs, UnitConfig } from '../../config/load/unit.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { foreseenCommand } from '../../engine/command/extra-arguments.ts';
import type { Value } from '../../hcl/values/value.ts';
import { asFailure, Diagnostic, orElse } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import { TooEarly } from '../calls/failures.ts';
import type { Outcome } from '../events/events.ts';
import { type Cause, EMPTY_PLAN, type PlanAccuracy } from '../events/unit-plan.ts';
import { causesIn, exposureOf, obstacleIn } from '../outputs/exposure.ts';
import { accuracyOf, type InexactReason } from '../plan/accuracy.ts';
import { planFileOf } from '../plan/plan-file.ts';
import { type Executed, publishPlan } from '../plan/made-plan.ts';
import { recordNoPlan } from '../saved-plans/record.ts';
import { evaluateUnit, reasonToSkip } from '../unit/evaluate.ts';
import type { UnitOptions } from '../unit/execution.ts';
import { executeUnit } from '../unit/run-unit.ts';
import type { Session, UnitParts } from '../unit/session.ts';
import { Fallback } from './fallback.ts';
import { plannedOutputsIn } from './output-changes.ts';
import type { OutputsView, PlannedUnits } from './planned-outputs.ts';
import { SpeculativePlan } from './speculative-plan.ts';

/**
 * Plans one unit of a run with the best view of its dependencies that works. The last view is Terragrunt's,
 * so what passes there passes here.
 */
export async function planInRun(
  session: Session,
  configPath: string,
  typed: EngineCommand,
  planned: PlannedUnits,
  given: UnitOptions,
): Promise<Outcome> {
  const dir = path.dirname(configPath);
  const { cwd, locations } = session.options;
  const fallback = new Fallback(cwd);
  const options = { ...given, wantsOutputs: planned.isWanted(dir), unfinished: fallback.unfinished };
  const open = (view: OutputsView): UnitParts => {
    const { blocked } = fallback;
    const plannedOutputs = (other: string): PlannedOutputs | undefined =>
      planned.outputsOf(other, view, blocked.reverted);
    const revisedInputs =
      view === 'filled' ? { dir, revise: (inputs: Value) => blocked.withUnknowns(inputs) } : undefined;
    return session.partsOf(session.open(configPath, typed.args, { plannedOutputs, revisedInputs }), 'events');
  };
  let first: UnitParts | undefined;
  let causes: readonly Cause[] = [];
  let waitsFor: readonly string[] = [];
  const reasonsOf = (unit: UnitConfig): InexactReason[] => [
    ...(fallback.reason ? [{ reason: fallback.reason, waitsFor }] : []),
    ...planned.inheritedReasons(unit, cwd),
  ];

  /** Resolves to the problem of a unit that is due to run, if it has one. */
  const problemOf = async (unit: UnitConfig): Promise<Diagnostic | undefined> => {
    // An unknown source fails here. Evaluating the rest tells that from a real fault.
    if (await orElse(undefined, reasonToSkip(unit, typed, locations, true))) return undefined;
    return evaluateUnit(unit, session.outputs, typed).then(() => undefined, asFailure);
  };

  /** A mock would let the plan pass, and the apply then fail or write a made-up value. */
  const checkWithoutMocks = async (unit: UnitConfig): Promise<void> => {
    const mocks = (await unit.resolveIfValid(mockUsesIn)) ?? [];
    const mocked = mocks.flatMap(({ mock }) => mock.unit ?? []);
    const failure = mocked.length > 0 && (await problemOf(open('unmocked').unit));
    if (!failure) return;
    fallback.noteFault(failure);
    waitsFor = planned.awaitedBy(unit, []);
  };

  // Skipped as unchanged, a unit with an inexact plan would pass for one that the apply leaves alone.
  const execute = (parts: UnitParts, speculative = false): Promise<Executed> =>
    executeUnit(session, parts, { ...options, speculative, isInexact: reasonsOf(parts.unit).length > 0 });

  const finish = async (parts: UnitParts, { outcome, made }: Executed): Promise<Outcome> => {
    const { unit, events } = parts;
    const reasons = reasonsOf(unit);
    if (outcome.result === 'skipped') {
      planned.set({ unit: dir, exact: reasons.length === 0 });
      if (reasons[0]) announce(events.log, cwd, { ...reasons[0], accuracy: 'approximate', causes });
    }
    if (!made) return outcome;
    const { changes, readsOtherState, takesInput, outputsInState, outputsInPlan } = made;
    if (outputsInState) session.outputs.offer(configPath, outputsInState);
    const traced = first?.unit;
    if (traced && causes.length > 0) causes = await traced.resolve(() => causesIn(traced, takesInput));
    if (readsOtherState) reasons.push(...planned.remoteStateReasons(dir, changes !== undefined));
    const unknowns = causes.filter(({ known }) => !known);
    const { fault } = fallback;
    const accuracy = {
      ...accuracyOf(made, reasons, causes, planned.awaitedBy(unit, unknowns)),
      broken: fault?.broken,
      unseen: await fallback.unseenIn(made, parts),
    };
    const mayChange = changes?.outputs.length !== 0;
    const outputs = !mayChange ? undefined : outputsInPlan ? plannedOutputsIn(outputsInPlan, dir) : 'unsure';
    planned.set({ unit: dir, outputs, exact: accuracy.accuracy === 'exact' });
    if (fault) warnOfFailure(events.log, fault.failure);
    else if (reasons.length > 0) announce(events.log, cwd, accuracy);
    await publishPlan(parts, made, accuracy, options.gates);
    return outcome;
  };

  planned.set({ unit: dir, outputs: 'unsure', exact: false });
  let view: OutputsView = planned.usesState ? 'state' : 'planned';
  while (view !== 'state') {
    const parts = open(view);
    const { unit } = parts;
    first ??= parts;
    const problem = await problemOf(unit);
    const { differs, unknown } = exposureOf(unit);
    if (view === 'planned' && !problem) await checkWithoutMocks(unit);
    if (!differs && view === 'planned') return finish(parts, await execute(parts));
    if (!differs && view === 'known') break;
    const attempt = new SpeculativePlan(session.emit);
    const speculate = async (): Promise<Executed> => {
      if (view === 'planned') causes = await unit.resolve(() => causesIn(unit));
      const obstacle = await unit.resolve(obstacleIn);
      if (obstacle) throw new TooEarly(obstacle);
      return execute(session.partsOf(unit, 'events', attempt.emit), true);
    };
    const result = problem ?? (await speculate().catch(asFailure));
    if (!(result instanceof Diagnostic)) {
      attempt.release();
      return finish(parts, result);
    }
    session.processes.stopped.throwIfAborted();
    if (view === 'planned') waitsFor = planned.awaitedBy(unit, causes);
    view = await fallback.after(view, parts, attempt, result, unknown);
  }

  const parts = open('state');
  const { reason, fault } = fallback;
  if (!reason || !first || !(await problemOf(parts.unit))) return finish(parts, await execute(parts));
  if (fault) {
    fault.attempt?.release();
    throw fault.failure;
  }
  const resources = fallback.unfinished.destroys;
  const unseen = resources.length > 0 ? { resources, inputs: [] } : undefined;
  const deferred = { accuracy: 'deferred', reason, waitsFor, causes, unseen } as const;
  announce(first.events.log, cwd, deferred);
  return defer(first, deferred, options.jsonPlan);
}

function announce(log: Log, cwd: string, { accuracy, reason, waitsFor }: PlanAccuracy): void {
  const names = waitsFor.map((unit) => relativePath(cwd, unit)).join(', ');
  log('warn', `The plan is ${accuracy}: ${reason}.${names && ` It waits for ${names}.`}`);
}

function warnOfFailure(log: Log, { problem: { summary, detail } }: Diagnostic): void {
  const lead =
    'This unit is broken. With the outputs that its dependencies will have, this plan fails, and so may the apply';
  log('warn', `${lead}: ${summary}${detail ? `\n${detail}` : ''}`);
}

/** Ends a unit that cannot be planned until others are applied. No plan from an earlier run is left to pass for it. */
async function defer(
  { unit, typed, events, setup }: Pick<UnitParts, 'unit' | 'typed' | 'events' | 'setup'>,
  accuracy: PlanAccuracy,
  jsonPlan: string | undefined,
): Promise<Outcome> {
  // The source or the extra arguments may be what the unit waits for.
  const command = await foreseenCommand(unit, typed);
  const cwd = (await unit.resolveIfValid(() => setup.location().workdir)) ?? '';
  const saved = planFileOf({ command, cwd });
  if (saved) recordNoPlan(unit.dir, saved, accuracy.waitsFor);
  if (jsonPlan) rmSync(jsonPlan, { force: true });
  events.planned({ ...EMPTY_PLAN, ...accuracy, resources: accuracy.unseen?.resources ?? [] });
  return { result: 'succeeded', exitCode: command.isSet('detailed-exitcode') ? 2 : 0 };
}
