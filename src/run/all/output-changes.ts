import { type ChangeMark, isChanged } from '../../config/dependencies/planned-outputs.ts';
import type { PlannedOutputs } from '../../config/load/context.ts';
import { valueAt } from '../../config/origins/value-path.ts';
import type { OutputsInPlan } from '../../engine/plan/plan.ts';
import { fingerprint } from '../../hcl/values/equals.ts';
import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import {
  isMapping,
  isSequence,
  isWhollyKnown,
  mapEntries,
  type Marks,
  type Value,
} from '../../hcl/values/value.ts';

export type ChangedOutputs = Required<Pick<PlannedOutputs, 'before' | 'after'>>;

/** The outputs that a unit has now and will have once its plan is applied. */
export function plannedOutputsIn({ prior, changes }: OutputsInPlan, unit: string): ChangedOutputs {
  const before = new Map(prior);
  const after = new Map(prior);
  for (const { name, sensitive, ...change } of changes) {
    const secrecy = sensitive ? [SENSITIVE] : [];
    before.set(name, withMarks(change.before, new Set(secrecy)));
    const mark: ChangeMark = { kind: 'change', unit, output: name };
    const marked = markChanges(change.after, change.before, new Set([mark]));
    // Only its type or its secrecy may have changed.
    const whole = isChanged(marked) ? [] : [mark];
    after.set(name, withMarks(marked, new Set([...whole, ...secrecy])));
  }
  // State holds no null output.
  const kept = (outputs: Map<string, Value>): Map<string, Value> =>
    new Map([...outputs].filter(([, value]) => value.kind !== 'null'));
  return { before: kept(before), after: kept(after) };
}

/** Marks no more than has changed, so that a unit which reads another part does not blame this output. */
function markChanges(value: Value, earlier: Value | undefined, marks: Marks): Value {
  const member = (item: Value, key: string | number): Value =>
    markChanges(item, valueAt(earlier, [key]), marks);
  if (!earlier) return withMarks(value, marks);
  if (isWhollyKnown(value) && fingerprint(value) === fingerprint(earlier)) return value;
  if (isMapping(value) && isMapping(earlier) && value.entries.size === earlier.entries.size) {
    const sameKeys = [...value.entries.keys()].every((key) => earlier.entries.has(key));
    if (sameKeys) return { ...value, entries: mapEntries(value.entries, member) };
  }
  if (
    isSequence(value) &&
    value.kind !== 'set' &&
    isSequence(earlier) &&
    value.items.length === earlier.items.length
  )
    return { ...value, items: value.items.map(member) };
  return withMarks(value, marks);
}

/** The planned outputs, with the value in state for each part that is unknown, and for all of the `reverted`. */
export function filledFromState(
  { before, after }: ChangedOutputs,
  reverted: readonly string[],
): Map<string, Value> {
  return new Map(
    [...after].map(([name, planned]) => {
      const earlier = before.get(name);
      return [name, earlier && reverted.includes(name) ? earlier : filled(planned, earlier)];
    }),
  );
}

function filled(planned: Value, earlier: Value | undefined): Value {
  if (!earlier || isWhollyKnown(planned)) return planned;
  const part = (item: Value, key: string | number): Value => filled(item, valueAt(earlier, [key]));
  let merged = planned;
  if (isMapping(planned) && isMapping(earlier))
    merged = { ...planned, entries: mapEntries(planned.entries, part) };
  // Members pair up only by position, and only while their number stays.
  if (
    isSequence(planned) &&
    planned.kind !== 'set' &&
    isSequence(earlier) &&
    planned.items.length === earlier.items.length
  )
    merged = { ...planned, items: planned.items.map(part) };
  return isWhollyKnown(merged) ? merged : earlier;
}
