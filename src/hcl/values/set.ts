import type { Decimal } from 'decimal.js';
import { fingerprint } from './equals.ts';
import { deepMarks, filterMarks, withMarks } from './marks.ts';
import { compareText, sortedEntries } from './order.ts';
import { quoteWhole } from './quote.ts';
import type { Type } from './type.ts';
import { isWhollyKnown, tupleValue, type SetValue, type Value } from './value.ts';

/**
 * Takes items that already have the element type. Their marks move to the set, because each item
 * has a say in its length and order.
 */
export function setValue(element: Type, items: readonly Value[]): SetValue {
  const marks = deepMarks(tupleValue(items));
  const bare = marks.size > 0 ? items.map((item) => filterMarks(item, () => false)) : items;
  // Two unknowns may yet turn out to differ, so both stay.
  const distinct = new Map(
    bare.map((item, index) => [isWhollyKnown(item) ? fingerprint(item) : index, item]),
  );
  const sorted = [...distinct.values()].map(keyed).sort(compare);
  return withMarks<SetValue>({ kind: 'set', element, items: sorted.map(({ item }) => item) }, marks);
}

interface Keyed {
  readonly item: Value;
  readonly key: string;
  /** Orders most numbers far sooner than their digits do. */
  readonly float: number;
}

function keyed(item: Value): Keyed {
  if (item.kind === 'number') return { item, key: '', float: item.value.toNumber() };
  return { item, key: item.kind === 'string' ? '' : sortKey(item), float: 0 };
}

function compare(left: Keyed, right: Keyed): number {
  const { item: a } = left;
  const { item: b } = right;
  if (a.kind === 'string' && b.kind === 'string') return compareText(a.value, b.value);
  if (a.kind === 'number' && b.kind === 'number')
    return left.float - right.float || a.value.comparedTo(b.value);
  return rank(a) - rank(b) || compareText(left.key, right.key) || compareText(fingerprint(a), fingerprint(b));
}

const rank = ({ kind }: Value): number => (kind === 'null' ? 2 : kind === 'unknown' ? 1 : 0);

/** Terragrunt orders compound items by this spelling of them, so `[10]` comes before `[9]`. */
function sortKey(value: Value): string {
  const each = (items: readonly Value[]): string => items.map((item) => `${sortKey(item)};`).join('');
  switch (value.kind) {
    case 'unknown':
      return '?';
    case 'null':
      return '~';
    case 'bool':
      return value.value ? 'T' : 'F';
    case 'string':
      return quoteWhole(value.value);
    case 'number':
      return tenDigits(value.value);
    case 'tuple':
      return `<${each(value.items)}>`;
    case 'object':
      return `<${each(sortedEntries(value.entries).map(([, item]) => item))}>`;
    case 'map':
      return `{${sortedEntries(value.entries)
        .map(([key, item]) => `${quoteWhole(key)}:${sortKey(item)};`)
        .join('')}}`;
    default:
      return `[${each(value.items)}]`;
  }
}

function tenDigits(number: Decimal): string {
  const rounded = number.toSignificantDigits(10);
  if (rounded.e >= -4 && rounded.e < 10) return rounded.toFixed();
  return rounded.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}
