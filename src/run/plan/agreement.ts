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

/** Puts back what a summary leaves to the place where it is applied: the checkout, and what was there before. */
export function restored(seen: PlannedValue, before: unknown, checkout: string): PlannedValue {
  if (typeof seen === 'string') return seen.replaceAll(CHECKOUT, () => checkout);
  if (isMarked(seen, 'unchanged')) return before === undefined ? seen : knownValue(before);
  if (isList(seen)) return seen.map((item, index) => restored(item, memberOf(before, index), checkout));
  const members = membersOf(seen);
  if (!members) return seen;
  const entries = Object.entries(members).map(
    ([key, value]) => [key, restored(value, memberOf(before, key), checkout)] as const,
  );
  return { members: Object.fromEntries(entries) };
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
  // Any member that was not shown may be one of those whose keys are secret.
  return Object.keys(HIDDEN in ours ? ours : { ...ours, ...theirs }).every((key) =>
    agree(valueOf(ours, key), valueOf(theirs, key), isNew),
  );
}

const valueOf = (members: PlannedMembers, key: string): PlannedValue =>
  (memberOf(members, key) ?? null) as PlannedValue;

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
