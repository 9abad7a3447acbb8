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
  /** One member lists the values of all those whose keys are secret, in the order of the keys. */
  const withoutSecretKeys = (members: PlannedMembers): PlannedMembers => {
    const secret = new Set(Object.keys(members).filter((key) => key === HIDDEN || isSecret(key)));
    if (secret.size === 0) return members;
    const named = Object.entries(members).filter(([key]) => !secret.has(key));
    return { ...Object.fromEntries(named), [HIDDEN]: [...secret].sort().map((key) => members[key] ?? null) };
  };
  const one = (value: PlannedValue): PlannedValue => {
    if (isList(value)) return value.map(one);
    const members = membersOf(value);
    if (members) return { members: withoutSecretKeys(each(members)) };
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
