import { isDeepStrictEqual } from 'node:util';
import { isDestructive, type ResourceChange } from '../../engine/plan/changes.ts';
import { endsOf, type PlannedMove } from '../../run/events/unit-plan.ts';
import { hasChanges, upstreamOf } from './status.ts';
import type { Summary, UnitSummary } from './summary.ts';

/** One thing that a reviewer must not miss. Apart from `verb`, it is the user's text. */
interface Finding {
  readonly unit: string;
  readonly verb: string;
  readonly subject: string;
  readonly note?: string;
}

export interface Findings {
  readonly kind: 'broken' | 'destroys' | 'removed' | 'moves' | 'drift' | 'causes' | 'inexact' | 'warnings';
  readonly title: string;
  readonly items: readonly Finding[];
}

const REASONS: Readonly<Record<string, string>> = {
  replace_because_tainted: 'it is tainted',
  replace_by_request: 'asked for with -replace',
  replace_by_triggers: 'by replace_triggered_by',
  delete_because_no_resource_config: 'it is no longer in the code',
  delete_because_no_module: 'its module is no longer in the code',
  delete_because_count_index: 'its index is beyond count',
  delete_because_each_key: 'its key is no longer in for_each',
};

const FATES = {
  destroy: { verb: 'destroy', subject: 'its resources go with it' },
  forget: { verb: 'forget', subject: 'its resources are left standing, and no unit manages them' },
  orphaned: {
    verb: 'orphaned',
    subject: 'its resources and its state are left as they are',
    note: 'if it was renamed, run terrafold mv. Otherwise record the removal in .terrafold-moves.yml',
  },
};

/** The lists that open every format, the gravest first. None is empty. */
export function findingsOf({ units, command, removed = [] }: Summary): Findings[] {
  const list = (
    kind: Findings['kind'],
    title: string,
    of: (unit: UnitSummary) => Omit<Finding, 'unit'>[],
  ): Findings => ({
    kind,
    title,
    items: units.flatMap((unit) => of(unit).map((finding) => ({ unit: unit.path, ...finding }))),
  });
  // Every unit that a move bears on has it in its plan.
  const isListedAtTarget = (move: PlannedMove): boolean =>
    units.some(
      ({ path, plan }) => path === move.to && plan?.moves?.some((one) => isDeepStrictEqual(one, move)),
    );
  const hasPolicy = units.some(({ policy }) => policy);
  return [
    list('broken', 'Broken by a dependency', ({ plan }) =>
      plan?.broken ? [{ verb: 'broken', subject: plan.broken.cause, note: plan.broken.place }] : [],
    ),
    list('destroys', 'Replaces and destroys', ({ plan, result, applied }) => [
      // A summary from an earlier release has the unseen ones only there.
      ...destroysAmong(destroysAmong(plan?.resources, plan?.unseen?.resources), applied).map((change) => ({
        verb: change.action === 'replace' ? 'replace' : 'destroy',
        subject: change.address,
        note: noteOf(
          whyGone(change),
          !!plan?.unseen?.resources.some(({ address }) => address === change.address) &&
            'shown only by a failed attempt',
          !!plan?.causes.length && `upstream: ${upstreamOf(plan).join(', ')}`,
          result !== 'succeeded' &&
            !applied?.some(({ address, action }) => address === change.address && action === change.action) &&
            `planned, and the unit ${result === 'failed' ? 'failed' : 'was stopped'}`,
        ),
      })),
      ...(plan?.unseen?.inputs ?? []).map((name) => ({
        verb: 'unknown',
        subject: `whatever else input "${name}" forces`,
        note: 'planned with a value from state that may change',
      })),
    ]),
    {
      kind: 'removed' as const,
      title: 'Removed units',
      items: removed.map(({ path, resources }) => {
        const unit = units.find((one) => one.path === path);
        // Only the error tells how far a failed removal came.
        const note = unit?.error
          ? `failed: ${unit.error.summary}`
          : noteOf(unit && unit.result !== 'succeeded' && `not done: ${unit.outcome}`);
        return { unit: path, note, ...FATES[resources] };
      }),
    },
    list('moves', 'Moves', ({ path, plan }) =>
      (plan?.moves ?? [])
        .filter((move) => move.to === path || !isListedAtTarget(move))
        .map((move) => ({
          verb: 'move',
          subject: endsOf(move, (name) => name).join(' to '),
        })),
    ),
    list('drift', 'Changed outside the code', ({ plan }) =>
      (command === 'drift' ? (plan?.drift ?? []) : []).map(({ action, address, attributes }) => ({
        verb: action === 'delete' ? 'deleted' : 'changed',
        subject: address,
        note: attributes.join(', ') || undefined,
      })),
    ),
    list('causes', 'Changes that come from upstream', (unit) =>
      (hasChanges(unit) || unit.plan?.accuracy !== 'exact' ? (unit.plan?.causes ?? []) : []).map(
        ({ unit: from, output, known, places }) => ({
          verb: 'from',
          subject: `output ${output} of ${from}`,
          note: noteOf(places.length > 0 && `in ${places.join(', ')}`, !known && 'known after apply'),
        }),
      ),
    ),
    list('inexact', 'Plans that are not exact', ({ plan, policy }) => {
      if (!plan || plan.accuracy === 'exact' || plan.broken) return [];
      const note = noteOf(
        plan.waitsFor.length > 0 && `waits for ${plan.waitsFor.join(', ')}`,
        hasPolicy && !policy && 'no policy has seen it',
      );
      return [{ verb: plan.accuracy, subject: plan.reason ?? '', note }];
    }),
    list('warnings', 'Policy warnings', ({ policy }) =>
      (policy?.warnings ?? []).map((subject) => ({ verb: 'warning', subject })),
    ),
  ].filter(({ items }) => items.length > 0);
}

/** The plan of a retry lacks what an earlier attempt has destroyed. */
function destroysAmong(
  planned: readonly ResourceChange[] = [],
  applied: readonly ResourceChange[] = [],
): ResourceChange[] {
  const listed = planned.filter(isDestructive);
  const addresses = new Set(listed.map(({ address }) => address));
  return [...listed, ...applied.filter((change) => isDestructive(change) && !addresses.has(change.address))];
}

/** Its subjects are shown as code, and it is never folded away. */
export const isGrave = ({ kind }: Findings): boolean =>
  kind === 'broken' || kind === 'destroys' || kind === 'drift';

export const headingOf = ({ title, items }: Findings): string => `${title} (${items.length})`;

const noteOf = (...parts: (string | false | undefined)[]): string | undefined =>
  parts.filter(Boolean).join('; ') || undefined;

function whyGone({ forcedBy, reason = '' }: ResourceChange): string | undefined {
  return forcedBy.length > 0 ? `forced by ${forcedBy.join(', ')}` : REASONS[reason];
}
