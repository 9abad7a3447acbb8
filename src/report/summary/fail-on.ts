import { isDestructive } from '../../engine/plan/changes.ts';
import { describeBreak } from '../../run/events/unit-plan.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { abridge, count } from '../text.ts';
import type { FailCondition } from './options.ts';
import type { Summary, UnitSummary } from './summary.ts';

type Check = (unit: UnitSummary) => string | false | undefined;

/** In the order in which they are named, if a unit meets several. Each gives what it found. */
const CHECKS: Readonly<Record<FailCondition, Check>> = {
  broken: ({ plan }) => plan?.broken && `is broken: ${describeBreak(plan.broken)}`,
  destroy: ({ result, plan, counts, applied }) => {
    const addresses = [plan?.resources, plan?.unseen?.resources, applied]
      .flatMap((list) => list ?? [])
      .filter(isDestructive);
    if (addresses.length > 0)
      return `destroys or replaces ${abridge([...new Set(addresses.map(({ address }) => address))], 5)}`;
    if (counts?.destroy) return `destroys or replaces ${count(counts.destroy, 'resource')}`;
    if (plan?.unseen) return `may destroy something: ${plan.reason}`;
    const isUnknown = result === 'succeeded' && !counts && plan?.accuracy !== 'deferred';
    return isUnknown && 'may destroy something: its changes are not known';
  },
  deferred: ({ plan }) => plan?.accuracy === 'deferred' && `is deferred: ${plan.reason}`,
  approximate: ({ plan }) => plan?.accuracy === 'approximate' && `is approximate: ${plan.reason}`,
};

/** Why a run does not pass `--fail-on`, if it does not. What was never planned cannot pass. */
export function failOnProblem(
  { units, runsNotStarted, missingShards = [] }: Summary,
  conditions: readonly FailCondition[],
  setting = '--fail-on',
): Problem | undefined {
  if (conditions.length === 0) return undefined;
  const checks = Object.entries(CHECKS).filter(([name]) => conditions.some((one) => one === name));
  const lines = [
    ...units.flatMap((unit) => {
      const found = checks.map(([, check]) => check(unit)).find(Boolean);
      if (found) return `${unit.path} ${found}`;
      return isUnchecked(unit) ? `${unit.path} was not checked: ${unit.outcome}` : [];
    }),
    ...missingShards.map((shard) => `Shard ${shard.index}/${shard.count} left no summary`),
    ...(runsNotStarted > 0 ? [`${count(runsNotStarted, 'run')} did not start`] : []),
  ];
  if (lines.length === 0) return undefined;
  const isBroken = conditions.includes('broken') && units.some(({ plan }) => plan?.broken);
  return {
    summary: `The plan does not pass ${setting} ${checks.map(([name]) => name).join(',')}`,
    detail: lines.join('\n'),
    fix: isBroken
      ? 'Keep the outputs that a broken unit relies on, or change that unit along with them.'
      : undefined,
  };
}

const isUnchecked = ({ result, unchanged }: UnitSummary): boolean =>
  result !== 'succeeded' && result !== 'excluded' && !unchanged;
