import {
  isList,
  knownValue,
  membersOf,
  type PlannedMembers,
  type PlannedValue,
} from '../../engine/plan/values.ts';
import { memberOf } from '../../support/member-of.ts';
import { HIDDEN } from '../../support/secrets/secrets.ts';

/** What a summary calls the top of the repository in a plan's values. */
export const CHECKOUT = '<checkout>';

const isMarked = (value: PlannedValue, mark: string): boolean => memberOf(value, 'is') === mark;

/** Puts back what a summary leaves to the place where it is applied: the checkout, secret keys and what was before. */
export function restored(
  seen: PlannedValue,
  real: PlannedValue,
  before: unknown,
  checkout: string,
): PlannedValue {
  if (typeof seen === 'string') return seen.replaceAll(CHECKOUT, () => checkout);
  if (isMarked(seen, 'unchanged')) return before === undefined ? seen : knownValue(before);
  const part = (value: PlannedValue, key: string | number): PlannedValue =>
    restored(value, valueOf(membersOf(real) ?? real, key), memberOf(before, key), checkout);
  if (isList(seen)) return seen.map(part);
  const members = membersOf(seen);
  if (!members) return seen;
  const entries = withRealKeys(members, membersOf(real)).map(
    ([key, value]) => [key, part(value, key)] as const,
  );
  return { members: Object.fromEntries(entries) };
}

/** The values whose keys were hidden belong, in order, to the real keys that the summary does not name. */
function withRealKeys(seen: PlannedMembers, real: PlannedMembers = {}): [string, PlannedValue][] {
  const { [HIDDEN]: hidden = null, ...named } = seen;
  if (!isList(hidden)) return Object.entries(seen);
  const keys = Object.keys(real)
    .filter((key) => !Object.hasOwn(named, key))
    .sort();
  return [
    ...Object.entries(named),
    ...hidden.map((value, at): [string, PlannedValue] => [keys[at] ?? HIDDEN + at, value]),
  ];
}

/** Whether the real value is one that the reviewed value left room for. `isNew` is for an object with no past. */
export function agree(seen: PlannedValue, real: PlannedValue, isNew: boolean): boolean {
  if (isMarked(seen, 'unknown') || isMarked(seen, 'sensitive')) return true;
  if (isMarked(seen, 'unchanged')) return isNew;
  if (typeof seen === 'string') return typeof real === 'string' && fits(seen, real);
  if (isList(seen)) {
    if (!isList(real)) return false;
    if (seen.length === real.length && seen.every((item, at) => agree(item, real[at] ?? null, isNew)))
      return true;
    // It may be a set, whose members move, or merge, as they become known.
    return (
      seen.some(holdsUnknown) &&
      real.length <= seen.length &&
      real.every((to) => seen.some((from) => agree(from, to, isNew))) &&
      seen.every((from) => real.some((to) => agree(from, to, isNew)))
    );
  }
  const [ours, theirs] = [membersOf(seen), membersOf(real)];
  if (!ours || !theirs) return seen === real;
  return Object.keys({ ...ours, ...theirs }).every((key) =>
    agree(valueOf(ours, key), valueOf(theirs, key), isNew),
  );
}

const valueOf = (whole: unknown, key: string | number): PlannedValue =>
  (memberOf(whole, key) ?? null) as PlannedValue;

const holdsUnknown = (value: PlannedValue): boolean =>
  isMarked(value, 'unknown') ||
  (isList(value) ? value : Object.values(membersOf(value) ?? {})).some(holdsUnknown);

/** Whether a text is the reviewed one, in which anything may stand where a secret was hidden. */
export function fits(seen: string, real: string): boolean {
  const [first = '', ...middle] = seen.split(HIDDEN);
  const last = middle.pop();
  if (last === undefined) return seen === real;
  if (!real.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = real.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return real.slice(at).endsWith(last);
}
