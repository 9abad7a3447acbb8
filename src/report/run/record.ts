import type { Graph } from '../../graph/graph.ts';
import type { Fate, Origin, Outcome, RunEvent, Verdict } from '../../run/events/events.ts';
import type { Applied, UnitPlan } from '../../run/events/unit-plan.ts';
import { PlanLines } from './plan-lines.ts';

export interface UnitRecord {
  readonly unit: string;
  /** The dependencies whose mock outputs it used. */
  readonly mocks: Set<string>;
  readonly origin?: Origin;
  plan?: UnitPlan;
  applied?: Applied;
  /** Kept only for a summary file. */
  readonly planLines?: PlanLines;
  /** Each tells what is known by the time that it is called. */
  readonly secrets: Extract<RunEvent, { type: 'secrets-found' }>[];
  verdict?: Verdict;
  startedAt?: number;
  endedAt?: number;
  /** Missing after the run only if a bug of ours cut the run short. */
  outcome?: Outcome;
}

interface RecordOptions {
  readonly graph?: Graph;
  readonly origins?: ReadonlyMap<string, Origin>;
  readonly removed?: ReadonlyMap<string, Fate>;
  readonly keepsPlans?: boolean;
}

/** What the events have told so far about one run. Times are milliseconds since the epoch. */
export class RunRecord {
  readonly #units: ReadonlyMap<string, UnitRecord>;
  readonly units: readonly UnitRecord[];
  readonly graph: Graph;
  readonly removed: ReadonlyMap<string, Fate>;
  endedAt: number | undefined;

  constructor(
    readonly args: readonly string[],
    units: readonly string[],
    readonly startedAt: number,
    { graph = new Map(), origins, removed = new Map(), keepsPlans }: RecordOptions = {},
  ) {
    this.graph = graph;
    this.removed = removed;
    this.units = units.toSorted().map((unit) => ({
      unit,
      origin: origins?.get(unit),
      mocks: new Set(),
      secrets: [],
      planLines: keepsPlans ? new PlanLines() : undefined,
    }));
    this.#units = new Map(this.units.map((record) => [record.unit, record]));
  }

  get(unit: string): UnitRecord | undefined {
    return this.#units.get(unit);
  }

  take(event: RunEvent, time: number): void {
    if (event.type === 'run-ended') this.endedAt = time;
    const record = 'unit' in event && event.unit !== undefined ? this.get(event.unit) : undefined;
    if (!record) return;
    if (event.type === 'unit-started') record.startedAt = time;
    if (event.type === 'mock-used') record.mocks.add(event.dependency);
    if (event.type === 'unit-applied') record.applied = event.applied;
    if (event.type === 'unit-planned') record.plan = event.plan;
    if (event.type === 'output' && event.stream === 'stdout')
      record.planLines?.take(event.program, event.line);
    if (event.type === 'secrets-found') record.secrets.push(event);
    if (event.type === 'policy-checked') record.verdict = event.verdict;
    if (event.type === 'unit-ended') {
      record.endedAt = time;
      record.outcome = event.outcome;
    }
  }
}
