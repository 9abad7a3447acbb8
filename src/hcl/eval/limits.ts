/** Bounds on what one expression may build, so that a slip ends in an error and not in a crash. */
import { Diagnostic } from '../../support/diagnostic.ts';
import { LazyEntries } from '../values/lazy-entries.ts';
import type { Type } from '../values/type.ts';
import { isMapping, isSequence, type Value } from '../values/value.ts';
import { spend, spendOnSorting, spendOnText } from './steps.ts';

/** In characters, as if the value were written out: a part counts each time that it occurs. */
export const MAX_SIZE = 64_000_000;
/** What each string, number or collection counts for, besides its text. */
const ITEM_SIZE = 16;
/** Everything that walks a value recurses. */
const MAX_VALUE_DEPTH = 1000;
/** What a string or a number in a collection measures, on average. */
const SIZE_OF_A_VALUE = 24;

const figure = (count: number): string => count.toLocaleString('en-US');

/** Call it with the size of a result before building that result. */
export function checkSize(size: number): number {
  if (size <= MAX_SIZE) return size;
  throw new Diagnostic({
    summary: 'The value is too large',
    detail: `A value may hold ${figure(MAX_SIZE)} characters, and each item in it counts as ${ITEM_SIZE} more.`,
    fix: 'Look for a width, a product or a repetition that is larger than you meant. Pass bulk data as a path.',
    unsupported: 'limit',
  });
}

export const checkItems = (count: number): number => checkSize(count * ITEM_SIZE);

interface Extent {
  readonly size: number;
  readonly depth: number;
}

/** Shared parts are measured once. Small ones are cheaper to measure again than to remember. */
const extents = new WeakMap<object, Extent>();
const LEAST_SIZE_REMEMBERED = 1024;

/** The depth of the value that `sizeOf` last measured. Returning both would allocate for every item. */
let lastDepth = 0;

/** Refuses a value that is past a limit. Leaves lazy entries alone: each is measured when it is computed. */
export function sizeOf(value: Value): number {
  lastDepth = 0;
  if (value.kind === 'string') return checkSize(ITEM_SIZE + value.value.length);
  // A number is written without an exponent, and not at all when that is huge.
  if (value.kind === 'number') return ITEM_SIZE + Math.min(Math.abs(value.value.e) || 0, 100_000);
  const parts = 'items' in value ? value.items : 'entries' in value ? value.entries : undefined;
  if (!parts || parts instanceof LazyEntries) return ITEM_SIZE;
  const known = extents.get(parts);
  if (known) {
    lastDepth = known.depth;
    return known.size;
  }
  let size = ITEM_SIZE;
  let depth = 1;
  let count = 0;
  parts.forEach((part: Value, key: string | number) => {
    size = checkSize(size + sizeOf(part) + (typeof key === 'string' ? key.length : 0));
    depth = Math.max(depth, lastDepth + 1);
    count++;
  });
  if (depth > MAX_VALUE_DEPTH) {
    throw new Diagnostic({
      summary: `The value nests more than ${figure(MAX_VALUE_DEPTH)} levels deep`,
      fix: 'Keep the parts side by side, in one list or map.',
      unsupported: 'limit',
    });
  }
  if (size >= LEAST_SIZE_REMEMBERED) {
    extents.set(parts, { size, depth });
    spend(count / 2);
  }
  lastDepth = depth;
  return size;
}

export function withinLimits(value: Value): Value {
  sizeOf(value);
  return value;
}

/** Counts a pass over all of a value. */
export function spendOnReading(value: Value): void {
  const size = sizeOf(value);
  if (value.kind === 'string') spendOnText(size / 4);
  else spend(size / SIZE_OF_A_VALUE);
}

/** Counts a search of a value for marks or unknowns, which reads no text. */
export function spendOnWalking(value: Value): void {
  if (value.kind !== 'string') spend(sizeOf(value) / 128);
}

/** Counts the making of a set, which writes out the values in each item, and sorts the items. */
export function spendOnSet(items: number, values: number): void {
  spend(6 * values);
  spendOnSorting(items);
}

/** Counts the conversion of a collection, before it is done. */
export function spendOnConverting(value: Value, to?: Type): void {
  if (!isSequence(value) && !isMapping(value)) return;
  const count = isSequence(value) ? value.items.length : value.entries.size;
  // Long text is not copied, so the size may overstate the work.
  const values = Math.min(sizeOf(value) / SIZE_OF_A_VALUE, 1000 * count);
  spend(4 + 2 * count + 3 * Math.max(0, values - count));
  if (to?.kind === 'set') spendOnSet(count, Math.max(count, values));
}
