import { hclString } from '../../hcl/syntax/write.ts';
import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { numberToText } from '../../hcl/values/number.ts';
import { sortedKeys } from '../../hcl/values/order.ts';
import { childrenOf, isMapping, isSequence, type Value } from '../../hcl/values/value.ts';
import { isOpaqueKey } from '../../support/secrets/keys.ts';

/** Keys and indexes that lead into a value. */
export type ValuePath = readonly (string | number)[];

/** What is at the path, with the marks of all that holds it. Any part of an unknown is unknown. */
export function valueAt(value: Value | undefined, path: ValuePath): Value | undefined {
  for (const key of path) {
    if (!value || value.kind === 'unknown') break;
    let child: Value | undefined;
    if (isMapping(value)) child = value.entries.get(String(key));
    else if (isSequence(value)) child = value.items[Number(key)];
    value = child && withMarks(child, value.marks);
  }
  return value;
}

/** A list of plain values is one leaf. So is a sensitive value, as its keys may be secret too. */
export function leavesOf(value: Value, path: ValuePath): { path: ValuePath; value: Value }[] {
  let keys: ValuePath = [];
  if (isMapping(value)) keys = sortedKeys(value.entries);
  else if (isSequence(value) && value.items.some(isMapping)) keys = [...value.items.keys()];
  if (keys.length === 0 || value.marks?.has(SENSITIVE)) return [{ path, value }];
  return keys.flatMap((key) => {
    const child = valueAt(value, [key]);
    return child ? leavesOf(child, [...path, key]) : [];
  });
}

/** As HCL writes it: `inputs.tags["cost centre"]`. */
export function pathText(path: ValuePath): string {
  const step = (key: string | number): string => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[\p{L}_][\p{L}\p{N}_-]*$/u.test(key) ? `.${key}` : `[${hclString(key)}]`;
  };
  return path.map(step).join('').replace(/^\./, '');
}

/** The text of each string, number and secret key in the value that is marked as sensitive. */
export function secretsIn(value: Value, marked = false): string[] {
  const secret = marked || value.marks?.has(SENSITIVE) === true;
  if (value.kind === 'string') return secret ? [value.value] : [];
  if (value.kind === 'number') return secret ? [numberToText(value.value)] : [];
  const keys = secret && isMapping(value) ? [...value.entries.keys()].filter(isOpaqueKey) : [];
  return [...keys, ...[...childrenOf(value)].flatMap((child) => secretsIn(child, secret))];
}
