import type { ChangeCounts, ResourceChange } from '../../engine/plan/changes.ts';
import type { Shard } from '../../graph/shards.ts';
import { countsOf, type Fate, type Verdict } from '../../run/events/events.ts';
import type { PlannedMove, UnitPlan } from '../../run/events/unit-plan.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { Conceal } from '../../support/secrets/secrets.ts';
import { positionOf } from '../../support/source.ts';
import { checkoutNamer, reportPathShortener } from '../paths.ts';
import { concealersOf } from '../run/concealers.ts';
import type { RunRecord, UnitRecord } from '../run/record.ts';
import { describeOutcome, type Result, resultOf } from '../run/wording.ts';
import { hideArgumentValues, printableLines } from '../text.ts';
import { withTotals } from './totals.ts';
import { concealValues } from './conceal-values.ts';

/** A run with nothing sensitive left in it. Every format is drawn from this, and docs/summary.schema.json describes it. */
export interface Summary {
  readonly version: 1;
  /** The engine's command, or `drift`. */
  readonly command: string;
  readonly args: readonly string[];
  /** The folder that units are named from, as a path from the root of its repository. */
  readonly folder: string;
  /** How many of the runs that this sums up ended before they came to their units. */
  readonly runsNotStarted: number;
  /** The shards that it sums up. */
  readonly shards?: readonly ShardSummary[];
  /** After a merge: those that the others show to exist, and that left no summary. */
  readonly missingShards?: readonly ShardSummary[];
  readonly startedAt: string;
  readonly endedAt: string;
  readonly totals: string;
  readonly units: readonly UnitSummary[];
  /** The units that are gone from the tree. All but the orphaned are in `units` too. */
  readonly removed?: readonly { readonly path: string; readonly resources: Fate }[];
}

export interface ShardSummary extends Shard {
  /** The `folder` of its own run. */
  readonly folder: string;
}

export interface UnitSummary {
  readonly path: string;
  readonly dependencies: readonly string[];
  readonly result: Result;
  /** The result with its cause. */
  readonly outcome: string;
  /** --skip-unchanged passed it over. */
  readonly unchanged?: true;
  readonly startedAt?: string;
  readonly endedAt?: string;
  readonly counts?: ChangeCounts;
  /** It planned or applied, and no plan, state or closing line could be read. */
  readonly countsUnknown?: true;
  /** What its state shows that an apply did. Present where the counts come from there. */
  readonly applied?: readonly ResourceChange[];
  /** The labels of dependency blocks, which are no paths. */
  readonly mocks: readonly string[];
  readonly plan?: PlanSummary;
  readonly policy?: Verdict;
  readonly error?: {
    readonly summary: string;
    readonly place?: string;
    readonly detail?: string;
    readonly fix?: string;
  };
}

export interface PlanSummary extends Omit<UnitPlan, 'invocations' | 'moves'> {
  readonly moves?: readonly PlannedMove[];
  readonly invocations?: readonly string[];
  /** As the engine printed it. */
  readonly text: string;
}

export interface SummaryOptions {
  readonly cwd: string;
  /** The run's plans are made only to find drift. */
  readonly checksDrift?: boolean;
  readonly shard?: Shard;
}

export function summaryOf(
  run: RunRecord,
  nameOf: (unit: string) => string,
  { cwd, checksDrift, shard }: SummaryOptions,
): Summary {
  const shorten = reportPathShortener(cwd);
  const root = repositoryRoot(cwd) ?? cwd;
  const nameCheckout = checkoutNamer(root);
  const concealerOf = concealersOf(run);
  const isPlan = run.args[0] === 'plan' && !checksDrift;
  const unitSummary = (record: UnitRecord): UnitSummary => {
    const { unit, outcome, plan, applied, startedAt, endedAt, verdict } = record;
    const conceal = concealerOf(unit);
    const clean: Conceal = (text) => printableLines(shorten(conceal(text))).join('\n');
    const ran = startedAt !== undefined && endedAt !== undefined && outcome?.result !== 'skipped';
    const counts = checksDrift ? undefined : countsOf(outcome, applied);
    const lacksCounts =
      !counts && !checksDrift && outcome?.result === 'succeeded' && plan?.accuracy === 'exact';
    return {
      path: nameOf(unit),
      dependencies: (run.graph.get(unit) ?? []).map(({ to }) => nameOf(to)).sort(),
      result: resultOf(outcome),
      outcome: shorten(describeOutcome(outcome, nameOf)),
      unchanged: (outcome?.result === 'skipped' && outcome.reason.kind === 'unchanged') || undefined,
      startedAt: ran ? timestamp(startedAt) : undefined,
      endedAt: ran ? timestamp(endedAt) : undefined,
      counts,
      countsUnknown: lacksCounts || (applied && !counts) || undefined,
      applied: applied?.inState && concealKeys(applied.inState, conceal),
      mocks: [...record.mocks].sort(),
      plan: plan && {
        ...planSummary(
          plan,
          nameCheckout(record.planLines?.text(conceal, plan.detailed) ?? ''),
          conceal,
          nameOf,
          shorten,
        ),
        values:
          plan.values && isPlan
            ? concealValues(
                plan.values,
                record.planLines?.withFormerSecrets(conceal) ?? conceal,
                (address) => concealKey(address, conceal),
                nameCheckout,
              )
            : undefined,
      },
      policy: verdict && { denials: verdict.denials.map(clean), warnings: verdict.warnings.map(clean) },
      error: outcome?.result === 'failed' ? errorOf(outcome.problem, cwd, clean) : undefined,
    };
  };
  const folder = relativePath(root, cwd);
  const removed = [...run.removed].map(([unit, resources]) => ({ path: nameOf(unit), resources }));
  return withTotals({
    version: 1,
    command: checksDrift ? 'drift' : (run.args[0] ?? ''),
    args: hideArgumentValues(run.args).slice(1).map(shorten),
    folder,
    shards: shard && [{ folder, ...shard }],
    // A run that has started is always ended before it is summed up.
    runsNotStarted: run.endedAt === undefined ? 1 : 0,
    startedAt: timestamp(run.startedAt),
    endedAt: timestamp(run.endedAt ?? run.startedAt),
    units: run.units.map(unitSummary),
    removed: removed.length > 0 ? removed : undefined,
  });
}

const timestamp = (milliseconds: number): string => new Date(milliseconds).toISOString();

/** Only an instance's key can come from a value. */
const concealKey = (address: string, conceal: Conceal): string =>
  address.replace(/"(?:[^"\\]|\\.)*"/g, conceal);

const concealKeys = (changes: readonly ResourceChange[], conceal: Conceal): ResourceChange[] =>
  changes.map((change) => ({ ...change, address: concealKey(change.address, conceal) }));

function planSummary(
  plan: UnitPlan,
  text: string,
  conceal: Conceal,
  nameOf: (unit: string) => string,
  shorten: (text: string) => string,
): PlanSummary {
  return {
    accuracy: plan.accuracy,
    broken: plan.broken && { ...plan.broken, cause: shorten(conceal(plan.broken.cause)) },
    unseen: plan.unseen && { ...plan.unseen, resources: concealKeys(plan.unseen.resources, conceal) },
    reason: plan.reason && shorten(conceal(plan.reason)),
    waitsFor: plan.waitsFor.map(nameOf),
    preview: plan.preview,
    detailed: plan.detailed,
    causes: plan.causes.map(({ unit, output, known, places }) => ({
      unit: nameOf(unit),
      output,
      known,
      places,
    })),
    resources: concealKeys(plan.resources, conceal),
    drift: concealKeys(plan.drift, conceal),
    outputs: plan.outputs,
    moves:
      plan.moves.length > 0
        ? plan.moves.map((move) => ({ ...move, from: nameOf(move.from), to: nameOf(move.to) }))
        : undefined,
    invocations: plan.invocations.map((address) => concealKey(address, conceal)),
    text,
  };
}

/** Without the source line, which may spell out a secret. */
function errorOf(
  { summary, range, detail, fix }: Problem,
  cwd: string,
  clean: Conceal,
): UnitSummary['error'] {
  return {
    summary: clean(summary),
    place: range && `${relativePath(cwd, range.file.path)}:${positionOf(range).line}`,
    detail: detail && clean(detail),
    fix: fix && clean(fix),
  };
}
