import type { Cause, PlanAccuracy } from '../events/unit-plan.ts';
import type { MadePlan } from './made-plan.ts';

/** A ground for not calling a plan exact. */
export interface InexactReason {
  readonly reason: string;
  readonly waitsFor: readonly string[];
}

export function accuracyOf(
  made: MadePlan,
  reasons: readonly InexactReason[] = [],
  causes: readonly Cause[] = [],
  awaited: readonly string[] = [],
): PlanAccuracy {
  const all = [...reasons];
  const mocked = made.mocks.flatMap(({ mock }) => mock.unit ?? []);
  const skips = made.mocks.some(({ mock }) => mock.unread === 'skipped');
  const means = skips ? '--no-dependency-outputs' : 'mock_outputs';
  if (mocked.length > 0) all.push({ reason: `it was planned with ${means}`, waitsFor: mocked });
  if (made.tool?.inexactReason) all.push({ reason: made.tool.inexactReason, waitsFor: [] });
  if (made.preview === 'shows its path')
    all.push({ reason: 'it uses the path of its folder, which differs in a preview', waitsFor: [] });
  const waitsFor = [
    ...new Set([...all.flatMap((reason) => reason.waitsFor), ...(made.preview ? awaited : [])]),
  ];
  return { accuracy: all[0] ? 'approximate' : 'exact', reason: all[0]?.reason, waitsFor, causes };
}
