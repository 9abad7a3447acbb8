import { engineErrorsIn } from '../../engine/errors.ts';
import { type ChangeCounts, isDestructive, OTHER_COUNTS } from '../../engine/plan/changes.ts';
import { count } from '../text.ts';
import type { PlanSummary, Summary, UnitSummary } from './summary.ts';

/** The units whose changing outputs went into the plan. */
export const upstreamOf = (plan?: PlanSummary): string[] => [
  ...new Set(plan?.causes.map(({ unit }) => unit)),
];

export function hasChanges({ plan, counts }: UnitSummary): boolean {
  if (Object.values(counts ?? {}).some(Boolean)) return true;
  // The first release listed no invocations, and some changes of outputs only in the text.
  const printsOutputs = !plan?.invocations && !!plan?.text.includes('Changes to Outputs:');
  return printsOutputs || !!plan?.resources.length || !!plan?.outputs.length || !!plan?.moves;
}

/** How far a unit's plan can be trusted, in one word. */
export const accuracyName = ({ plan }: UnitSummary): string | undefined =>
  plan?.broken ? 'broken' : plan?.accuracy;

/** In the order of the attention that they need. */
export const STATUSES = [
  'broken',
  'failed',
  'destroys',
  'drifted',
  'deferred',
  'approximate',
  'changes',
  'not known',
  'not run',
  'no changes',
  'succeeded',
] as const;

export type Status = (typeof STATUSES)[number];

export function statusOf(unit: UnitSummary, { command, removed }: Summary): Status {
  const { result, plan, counts } = unit;
  if (plan?.broken) return 'broken';
  if (result !== 'succeeded') return result === 'failed' ? 'failed' : 'not run';
  if (!plan && !counts && !unit.countsUnknown) return 'succeeded';
  if (plan?.accuracy === 'deferred') return 'deferred';
  if (command === 'drift') return plan?.drift.length ? 'drifted' : 'no changes';
  if (counts?.destroy || plan?.resources.some(isDestructive) || plan?.unseen?.resources.length)
    return 'destroys';
  if (plan?.accuracy === 'approximate') return 'approximate';
  if (unit.countsUnknown) return 'not known';
  return hasChanges(unit) || removed?.some(({ path }) => path === unit.path) ? 'changes' : 'no changes';
}

/** The units that need attention first. */
export function byAttention(summary: Summary): UnitSummary[] {
  const rank = (unit: UnitSummary): number => STATUSES.indexOf(statusOf(unit, summary));
  return summary.units.toSorted((a, b) => rank(a) - rank(b));
}

/** `2 add, 1 destroy`, or whatever else says most about the unit. */
export function gistOf(unit: UnitSummary, summary: Summary): string {
  const { counts, plan, outcome, error } = unit;
  const status = statusOf(unit, summary);
  const counted = (['add', 'change', 'destroy', ...OTHER_COUNTS] as const)
    .flatMap((kind) => (counts?.[kind] ? describeCount(counts[kind], kind) : []))
    .join(', ');
  const ending = counted ? `${outcome} after ${counted}` : outcome;
  if (error)
    return `${ending}: ${causeOf(error).replace(/^([^\n]{0,120}).*$/su, (all, start: string) => (all === start ? all : `${start}…`))}`;
  if (status === 'broken') return status;
  if (status === 'failed' || status === 'not run') return ending;
  if (status === 'drifted') return `${count(plan?.drift.length ?? 0, 'resource')} drifted`;
  if (status === 'not known') return 'changes not known';
  if (plan?.accuracy === 'approximate' && counted) return `${counted} (approximate)`;
  if (!counted && summary.removed?.some(({ path }) => path === unit.path)) return 'removed';
  if (!counted && plan?.moves && status === 'changes') return count(plan.moves.length, 'move');
  return counted || (status === 'changes' && !plan?.resources.length ? 'outputs change' : status);
}

/** An exit code says little, so the program's own words take its place. The summary has hidden their secrets. */
function causeOf({ summary, detail = '' }: NonNullable<UnitSummary['error']>): string {
  const said = engineErrorsIn([detail])[0]?.title ?? /\S.*/.exec(detail)?.[0];
  return said ? summary.replace(/,? failed with exit code \d+$/, () => `: ${said}`) : summary;
}

const describeCount = (amount: number, kind: keyof ChangeCounts): string =>
  kind === 'outputs' ? count(amount, 'output change') : `${amount} ${kind}`;
