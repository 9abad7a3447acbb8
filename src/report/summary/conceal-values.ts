import {
  isList,
  membersOf,
  type PlannedMembers,
  type PlannedValue,
  type PlanValues,
  SENSITIVE_VALUE,
} from '../../engine/plan/values.ts';
import { type Conceal, HIDDEN } from '../../support/secrets/secrets.ts';

/** Hides the secrets that the engine does not know of, as in a plan's text. */
export function concealValues(
  { resources, outputs, tool }: PlanValues,
  conceal: Conceal,
  concealAddress: Conceal,
  nameCheckout: (text: string) => string,
): PlanValues {
  // A short secret counts only where it stands as a whole value.
  const isSecret = (value: PlannedValue): boolean => {
    const printed = `= ${JSON.stringify(value)}`;
    return conceal(printed) !== printed;
  };
  const each = (members: PlannedMembers): PlannedMembers =>
    Object.fromEntries(Object.entries(members).map(([key, value]) => [key, one(value)]));
  const one = (value: PlannedValue): PlannedValue => {
    if (isList(value)) return value.map(one);
    const members = membersOf(value);
    if (members) {
      // One member stands for all whose keys are secret.
      const shown = Object.entries(members).map(([key, part]) =>
        isSecret(key) ? ([HIDDEN, SENSITIVE_VALUE] as const) : ([key, one(part)] as const),
      );
      return { members: Object.fromEntries(shown) };
    }
    if (typeof value === 'object') return value;
    const rest = typeof value === 'string' ? nameCheckout(conceal(value)) : value;
    return isSecret(rest) ? SENSITIVE_VALUE : rest;
  };
  return {
    resources: resources.map(({ address, attributes, source }) => ({
      address: concealAddress(address),
      attributes: each(attributes),
      source: source && one(source),
    })),
    outputs: each(outputs),
    tool,
  };
}
