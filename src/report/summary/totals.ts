import type { ChangeCounts } from '../../engine/plan/changes.ts';
import { formatDuration, RESULTS } from '../run/wording.ts';
import { abridge, count } from '../text.ts';
import { accuracyName } from './status.ts';
import type { Summary, UnitSummary } from './summary.ts';

export function withTotals({ units, ...run }: Omit<Summary, 'totals'>): Summary {
  return { ...run, totals: describeTotals({ ...run, units }), units };
}

export function timeOf({ startedAt, endedAt }: Pick<UnitSummary, 'startedAt' | 'endedAt'>): string {
  return startedAt && endedAt ? formatDuration(Date.parse(endedAt) - Date.parse(startedAt)) : '';
}

/** `12 units in 31s: 10 succeeded, 1 failed, 1 skipped. Resources: 3 add, 0 change, 1 destroy.` */
function describeTotals(summary: Omit<Summary, 'totals'>): string {
  const { units, command, runsNotStarted, missingShards = [], removed = [] } = summary;
  if (runsNotStarted > 0 && units.length === 0) return 'Nothing was run. The log says why.';
  const results = tally(
    RESULTS,
    units.map(({ result }) => result),
  );
  const inexact = tally(['approximate', 'deferred'], units.map(accuracyName));
  const missing = missingShards.map((shard) => `${shard.index}/${shard.count}`);
  const run = `${count(units.length, 'unit')} in ${timeOf(summary)}`;
  const broken = units.filter(({ plan }) => plan?.broken).length;
  return [
    runsNotStarted > 0 && `Incomplete: ${count(runsNotStarted, 'run')} did not start.`,
    missing.length > 0 && `Incomplete: no summary from shard ${abridge(missing, 10)}.`,
    broken > 0 && `Broken: ${count(broken, 'unit')}.`,
    results ? `${run}: ${results}.` : `${run}.`,
    command === 'drift' && units.length > 0 ? describeDrift(summary) : describeChanges(units),
    inexact && `Plans: ${inexact}.`,
    removed.length > 0 && `Removed: ${count(removed.length, 'unit')}.`,
    units.some(({ unchanged }) => unchanged) && 'Unchanged units were not checked for drift.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** `10 succeeded, 1 failed`. */
function tally(kinds: readonly string[], found: readonly (string | undefined)[]): string {
  return kinds
    .filter((kind) => found.includes(kind))
    .map((kind) => `${found.filter((each) => each === kind).length} ${kind}`)
    .join(', ');
}

function describeChanges(units: readonly UnitSummary[]): string {
  const sum = (kind: keyof ChangeCounts): number =>
    units.reduce((total, { counts }) => total + (counts?.[kind] ?? 0), 0);
  const resources = [
    ...(['add', 'change', 'destroy'] as const),
    ...(['import', 'move', 'forget'] as const).filter(sum),
  ].map((kind) => `${sum(kind)} ${kind}`);
  const unknown = units.filter(({ countsUnknown }) => countsUnknown).length;
  return [
    units.some(({ counts }) => counts) && `Resources: ${resources.join(', ')}.`,
    sum('invoke') > 0 && `Actions: ${sum('invoke')} invoke.`,
    sum('outputs') > 0 && `Outputs: ${sum('outputs')} change.`,
    units.some(({ counts, applied }) => counts && applied) && 'Counted from state.',
    unknown > 0 && `The changes of ${count(unknown, 'unit')} are not known.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function describeDrift({ units, runsNotStarted, missingShards }: Omit<Summary, 'totals'>): string {
  const amounts = units.flatMap(({ plan }) => plan?.drift.length || []);
  const total = amounts.reduce((sum, amount) => sum + amount, 0);
  if (total > 0) return `Drift: ${count(total, 'resource')} in ${count(amounts.length, 'unit')}.`;
  const allChecked =
    runsNotStarted === 0 &&
    !missingShards?.length &&
    units.every(({ plan }) => plan && plan.accuracy !== 'deferred');
  return allChecked ? 'No drift.' : 'No drift in the units that were checked.';
}
