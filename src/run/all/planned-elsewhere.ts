import { valueAt } from '../../config/origins/value-path.ts';
import type { OutputChange } from '../../engine/plan/changes.ts';
import { isList, membersOf, type PlannedValue, type PlanValues } from '../../engine/plan/values.ts';
import { fromJson } from '../../hcl/values/json.ts';
import {
  type Entries,
  mapEntries,
  NULL,
  objectValue,
  tupleValue,
  unknownValue,
  type Value,
} from '../../hcl/values/value.ts';
import { memberOf } from '../../support/member-of.ts';
import { HIDDEN } from '../../support/secrets/secrets.ts';
import { CHECKOUT } from '../review/agreement.ts';
import { type ChangedOutputs, plannedOutputsIn } from './output-changes.ts';

/** What the summary of another run says of a unit's outputs. */
export interface ForeignOutputs {
  readonly exact: boolean;
  readonly changes: readonly OutputChange[];
  readonly values?: PlanValues['outputs'];
}

/** The outputs in state, and as that plan leaves them. What the summary hides counts as unknown. */
export function outputsAfter(
  unit: string,
  prior: Entries,
  { changes, values }: ForeignOutputs,
): ChangedOutputs {
  const changed = changes.map((change) => {
    const { name, action } = change;
    const before = prior.get(name) ?? NULL;
    const shown = memberOf(values, name) as PlannedValue | undefined;
    const after = action === 'delete' ? NULL : shown === undefined ? unknownValue() : valueOf(shown, before);
    return { ...change, before, after };
  });
  return plannedOutputsIn({ prior, changes: changed }, unit);
}

function valueOf(shown: PlannedValue, before: Value | undefined): Value {
  const member = (item: PlannedValue, key: string | number): Value => valueOf(item, valueAt(before, [key]));
  if (isList(shown)) return tupleValue(shown.map(member));
  const members = membersOf(shown);
  if (members)
    return HIDDEN in members ? unknownValue() : objectValue(mapEntries(Object.entries(members), member));
  if (memberOf(shown, 'is') === 'unchanged' && before) return before;
  const isHidden = typeof shown === 'string' && [HIDDEN, CHECKOUT].some((mark) => shown.includes(mark));
  return isHidden || memberOf(shown, 'is') ? unknownValue() : fromJson(JSON.stringify(shown));
}
