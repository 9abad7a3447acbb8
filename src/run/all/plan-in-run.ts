import path from 'node:path';
import { mockUsesIn } from '../../config/dependencies/mocks.ts';
import type { PlannedOutputs } from '../../config/load/context.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import type { Value } from '../../hcl/values/value.ts';
import { asFailure, Diagnostic, orElse } from '../../support/diagnostic.ts';
import { TooEarly } from '../calls/failures.ts';
import type { Outcome } from '../events/events.ts';
import type { Cause } from '../events/unit-plan.ts';
import { causesIn, exposureOf, obstacleIn } from '../outputs/exposure.ts';
import { accuracyOf, type InexactReason } from '../plan/accuracy.ts';
import { type Executed, publishPlan } from '../plan/made-plan.ts';
import { evaluateUnit, reasonToSkip } from '../unit/evaluate.ts';
import type { UnitOptions } from '../unit/execution.ts';
import { executeUnit } from '../unit/run-unit.ts';
import type { Session, UnitParts } from '../unit/session.ts';
import { Fallback } from './fallback.ts';
import { announce, defer, warnOfFailure } from './inexact-plan.ts';
import { plannedOutputsIn } from './output-changes.ts';
import type { OutputsView, PlannedUnits } from './planned-outputs.ts';
import { SpeculativePlan } from './speculative-plan.ts';

/**
 * Plans one unit of a run with the best view of its dependencies that works. The last view is Terragrunt's,
 * so what passes there passes here.
 */
export function planInRun(
  session: Session,
  configPath: string,
  typed: EngineCommand,
  planned: PlannedUnits,
  options: UnitOptions,
): Promise<Outcome> {
  return new UnitPlanner(session, configPath, typed, planned, options).plan();
}

/** One unit's attempts at a plan, and what they have shown so far. */
class UnitPlanner {
  readonly #dir: string;
  readonly #fallback: Fallback;
  readonly #options: UnitOptions;
  /** The attempt with every planned output. */
  #first: UnitParts | undefined;
  #causes: readonly Cause[] = [];
  #waitsFor: readonly string[] = [];

  constructor(
    private readonly session: Session,
    private readonly configPath: string,
    private readonly typed: EngineCommand,
    private readonly planned: PlannedUnits,
    options: UnitOptions,
  ) {
    this.#dir = path.dirname(configPath);
    this.#fallback = new Fallback(session.options.cwd);
    this.#options = {
      ...options,
      wantsOutputs: planned.isWanted(this.#dir),
      unfinished: this.#fallback.unfinished,
    };
  }

  async plan(): Promise<Outcome> {
    this.planned.set({ unit: this.#dir, outputs: 'unsure', exact: false });
    let next: Outcome | OutputsView = this.planned.usesState ? 'state' : 'planned';
    while (typeof next === 'string')
      next = await (next === 'state' ? this.#planFromState() : this.#attempt(next));
    return next;
  }

  /** Resolves to the view to try next, if this one fails. */
  async #attempt(view: OutputsView): Promise<Outcome | OutputsView> {
    const parts = this.#open(view);
    const { unit } = parts;
    this.#first ??= parts;
    const problem = await this.#problemOf(unit);
    const { differs, unknown } = exposureOf(unit);
    if (view === 'planned' && !problem) await this.#checkWithoutMocks(unit);
    if (!differs && view === 'planned') return this.#finish(parts, await this.#execute(parts));
    if (!differs && view === 'known') return 'state';
    const attempt = new SpeculativePlan(this.session.emit);
    const result = problem ?? (await this.#speculate(unit, view, attempt).catch(asFailure));
    if (!(result instanceof Diagnostic)) {
      attempt.release();
      return this.#finish(parts, result);
    }
    this.session.processes.stopped.throwIfAborted();
    if (view === 'planned') this.#waitsFor = this.planned.awaitedBy(unit, this.#causes);
    return this.#fallback.after(view, parts, attempt, result, unknown);
  }

  async #speculate(unit: UnitConfig, view: OutputsView, attempt: SpeculativePlan): Promise<Executed> {
    if (view === 'planned') this.#causes = await unit.resolve(() => causesIn(unit));
    const obstacle = await unit.resolve(obstacleIn);
    if (obstacle) throw new TooEarly(obstacle);
    return this.#execute(this.session.partsOf(unit, 'events', attempt.emit), true);
  }

  async #planFromState(): Promise<Outcome> {
    const parts = this.#open('state');
    const { reason, fault, unfinished } = this.#fallback;
    if (!reason || !this.#first || !(await this.#problemOf(parts.unit)))
      return this.#finish(parts, await this.#execute(parts));
    if (fault) {
      fault.attempt?.release();
      throw fault.failure;
    }
    const unseen =
      unfinished.destroys.length > 0 ? { resources: unfinished.destroys, inputs: [] } : undefined;
    const deferred = {
      accuracy: 'deferred',
      reason,
      waitsFor: this.#waitsFor,
      causes: this.#causes,
      unseen,
    } as const;
    announce(this.#first.events.log, this.session.options.cwd, deferred);
    return defer(this.#first, deferred, this.#options.jsonPlan);
  }

  #open(view: OutputsView): UnitParts {
    const { session, configPath, typed, planned } = this;
    const { blocked } = this.#fallback;
    const plannedOutputs = (other: string): PlannedOutputs | undefined =>
      planned.outputsOf(other, view, blocked.reverted);
    const revise = (inputs: Value): Value => blocked.withUnknowns(inputs);
    const revisedInputs = view === 'filled' ? { dir: this.#dir, revise } : undefined;
    return session.partsOf(session.open(configPath, typed.args, { plannedOutputs, revisedInputs }), 'events');
  }

  #reasonsOf(unit: UnitConfig): InexactReason[] {
    const { reason } = this.#fallback;
    const inherited = this.planned.inheritedReasons(unit, this.session.options.cwd);
    return reason ? [{ reason, waitsFor: this.#waitsFor }, ...inherited] : [...inherited];
  }

  /** Resolves to the problem of a unit that is due to run, if it has one. */
  async #problemOf(unit: UnitConfig): Promise<Diagnostic | undefined> {
    const { session, typed } = this;
    // An unknown source fails here. Evaluating the rest tells that from a real fault.
    if (await orElse(undefined, reasonToSkip(unit, typed, session.options.locations, true))) return undefined;
    return evaluateUnit(unit, session.outputs, typed).then(() => undefined, asFailure);
  }

  /** A mock would let the plan pass, and the apply then fail or write a made-up value. */
  async #checkWithoutMocks(unit: UnitConfig): Promise<void> {
    const mocks = (await unit.resolveIfValid(mockUsesIn)) ?? [];
    const mocked = mocks.flatMap(({ mock }) => mock.unit ?? []);
    const failure = mocked.length > 0 && (await this.#problemOf(this.#open('unmocked').unit));
    if (!failure) return;
    this.#fallback.noteFault(failure);
    this.#waitsFor = this.planned.awaitedBy(unit, []);
  }

  #execute(parts: UnitParts, speculative = false): Promise<Executed> {
    // Skipped as unchanged, a unit with an inexact plan would pass for one that the apply leaves alone.
    const isInexact = this.#reasonsOf(parts.unit).length > 0;
    return executeUnit(this.session, parts, { ...this.#options, speculative, isInexact });
  }

  async #finish(parts: UnitParts, { outcome, made }: Executed): Promise<Outcome> {
    const { session, planned } = this;
    const { unit, events } = parts;
    const { cwd } = session.options;
    const dir = this.#dir;
    const reasons = this.#reasonsOf(unit);
    if (outcome.result === 'skipped') {
      planned.set({ unit: dir, exact: reasons.length === 0 });
      if (reasons[0])
        announce(events.log, cwd, { ...reasons[0], accuracy: 'approximate', causes: this.#causes });
    }
    if (!made) return outcome;
    const { changes, readsOtherState, takesInput, outputsInState, outputsInPlan } = made;
    if (outputsInState) session.outputs.offer(this.configPath, outputsInState);
    const traced = this.#causes.length > 0 && this.#first?.unit;
    const causes = traced ? await traced.resolve(() => causesIn(traced, takesInput)) : this.#causes;
    if (readsOtherState) reasons.push(...planned.remoteStateReasons(dir, changes !== undefined));
    const unknowns = causes.filter(({ known }) => !known);
    const { fault } = this.#fallback;
    const accuracy = {
      ...accuracyOf(made, reasons, causes, planned.awaitedBy(unit, unknowns)),
      broken: fault?.broken,
      unseen: await this.#fallback.unseenIn(made, parts),
    };
    const mayChange = changes?.outputs.length !== 0;
    const outputs = !mayChange ? undefined : outputsInPlan ? plannedOutputsIn(outputsInPlan, dir) : 'unsure';
    planned.set({ unit: dir, outputs, exact: accuracy.accuracy === 'exact' });
    if (fault) warnOfFailure(events.log, fault.failure);
    else if (reasons.length > 0) announce(events.log, cwd, accuracy);
    await publishPlan(parts, made, accuracy, this.#options.gates);
    return outcome;
  }
}
