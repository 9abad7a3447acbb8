import type { ChangeCounts } from '../../engine/plan/changes.ts';
import type { Graph } from '../../graph/graph.ts';
import type { Problem } from '../../support/diagnostic.ts';
import type { LogLevel } from '../../support/log.ts';
import type { StopSignal } from '../../support/process/processes.ts';
import type { Applied, UnitPlan } from './unit-plan.ts';

type SkipReason =
  /** A unit that had to end first failed. */
  | { readonly kind: 'blocked'; readonly by: string }
  /** With `--resume`: it finished in the earlier run, and nothing has changed. */
  | { readonly kind: 'done' }
  /** With `--skip-unchanged`: nothing has changed since its last clean plan or apply. */
  | { readonly kind: 'unchanged' }
  /** The unit's own config (`exclude`, `skip`) leaves it out. */
  | { readonly kind: 'excluded'; readonly setting: string };

export interface Rescue {
  readonly kind: 'retried' | 'ignored';
  readonly rule: string;
}

/** Keyed digests of what a unit's run was made from, each under the name that messages use for it. */
export type Fingerprint = Readonly<Record<string, string>>;

/** What a policy says of a plan. */
export interface Verdict {
  readonly denials: readonly string[];
  readonly warnings: readonly string[];
}

export type Outcome =
  | {
      readonly result: 'succeeded';
      /** The engine's: 2 for a plan with changes under `-detailed-exitcode`, otherwise 0. */
      readonly exitCode: number;
      /** Those of a plan. An apply tells its own in `unit-applied`, since it may fail half done. */
      readonly changes?: ChangeCounts;
      /** Present if the same run need not be made again. */
      readonly fingerprint?: Fingerprint;
      /** The `errors` rule that rescued the unit, if one did. */
      readonly rescue?: Rescue;
    }
  | { readonly result: 'failed'; readonly exitCode: number; readonly problem: Problem }
  | { readonly result: 'skipped'; readonly reason: SkipReason }
  /** Interrupted or never started, because of a signal or of `--fail-fast`. */
  | { readonly result: 'cancelled'; readonly by: StopSignal | 'fail-fast' };

/** How a git filter brought a unit into a run. */
export interface Origin {
  /** The commit that has the unit, as the filter spells it. */
  readonly ref: string;
  /** Where they are not the run's. */
  readonly args?: readonly string[];
}

/** What becomes of a removed unit's resources. Nothing is done about those that are `orphaned`. */
export type Fate = 'destroy' | 'forget' | 'orphaned';

/** A unit is named by its absolute folder. Each unit of a run ends exactly once, whether or not it started. */
export type RunEvent =
  | {
      readonly type: 'run-started';
      readonly args: readonly string[];
      readonly units: readonly string[];
      readonly graph?: Graph;
      readonly origins?: ReadonlyMap<string, Origin>;
      /** By their old folders. All but the orphaned are among `units`. */
      readonly removed?: ReadonlyMap<string, Fate>;
    }
  | { readonly type: 'unit-started'; readonly unit: string }
  | {
      readonly type: 'output';
      readonly unit: string;
      /** The engine's or the hook's program, and its arguments. */
      readonly program: string;
      readonly args: readonly string[];
      readonly stream: 'stdout' | 'stderr';
      /** Without its line ending. */
      readonly line: string;
      /** Data for another program, such as `output -json`: it is printed with no prefix. */
      readonly raw: boolean;
      /** It is part of the plan that an apply makes first, for its gates. */
      readonly precedesApply?: boolean;
    }
  | { readonly type: 'message'; readonly unit?: string; readonly level: LogLevel; readonly message: string }
  /** While the user is asked, all other output waits. */
  | { readonly type: 'question'; readonly unit: string; readonly open: boolean }
  | { readonly type: 'mock-used'; readonly unit: string; readonly dependency: string }
  /** What a plan, an apply or a destroy sets out to do. After a retry, the last one counts. */
  | { readonly type: 'unit-planned'; readonly unit: string; readonly plan: UnitPlan }
  /** After a retry, the last one covers every attempt. */
  | { readonly type: 'unit-applied'; readonly unit: string; readonly applied: Applied }
  | { readonly type: 'policy-checked'; readonly unit: string; readonly verdict: Verdict }
  /** What reports must hide. Behind a function, so that writing the event down gives nothing away. */
  | {
      readonly type: 'secrets-found';
      readonly unit: string;
      readonly secrets: () => readonly string[];
      /** Those of its sensitive maps. */
      readonly keys?: () => readonly string[];
    }
  | { readonly type: 'unit-ended'; readonly unit: string; readonly outcome: Outcome }
  | { readonly type: 'run-ended' };

export type Emit = (event: RunEvent) => void;

export function countsOf(
  outcome: Outcome | undefined,
  applied: Applied | undefined,
): ChangeCounts | undefined {
  return applied?.counts ?? (outcome?.result === 'succeeded' ? outcome.changes : undefined);
}

/** The exit code of a run. A signal gives 128 plus its number, as a shell would. */
export function exitCodeOf(outcomes: Iterable<Outcome> | ReadonlyMap<string, Outcome>): number {
  const all = [...('get' in outcomes ? outcomes.values() : outcomes)];
  const cancellations = all.flatMap((outcome) => (outcome.result === 'cancelled' ? outcome.by : []));
  if (all.some(({ result }) => result === 'failed')) return 1;
  if (cancellations.includes('SIGINT')) return 130;
  if (cancellations.includes('SIGTERM')) return 143;
  if (cancellations.includes('SIGHUP')) return 129;
  if (cancellations.length > 0) return 1;
  return all.some((outcome) => outcome.result === 'succeeded' && outcome.exitCode === 2) ? 2 : 0;
}

/** 2 is a plan with changes, where -detailed-exitcode is set. */
export const isSuccess = (exitCode: number): boolean => exitCode === 0 || exitCode === 2;
