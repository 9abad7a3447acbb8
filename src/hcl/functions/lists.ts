/** Functions that arrange items without looking at them, so marks and unknowns stay on the items. */
import { defineFunction } from '../eval/function.ts';
import { checkSize, sizeOf, spendOnConverting, spendOnReading } from '../eval/limits.ts';
import { asOrdered, elementOf, param, type Param } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { visibleMarks, withMarks } from '../values/marks.ts';
import { ANY, listOf } from '../values/type.ts';
import { unifyTypes } from '../values/unify.ts';
import {
  isSequence,
  isWhollyKnown,
  listValue,
  type Mark,
  nullValue,
  type Sequence,
  tupleValue,
  typeOf,
  unknownValue,
  type Value,
} from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse } from './result.ts';

const anySequence = param.sequence('list', { reach: 'surface' });
const ordered: Param<Sequence> = { ...anySequence, read: asOrdered };

/** Unknown items of a set may turn out to be equal, and to sort anywhere. */
export function hasUnknownShape(value: Value): boolean {
  if (value.kind !== 'set') return false;
  spend(value.items.length / 8);
  return !isWhollyKnown(value);
}

function like(source: Sequence, items: readonly Value[]): Value {
  return source.kind === 'tuple' ? tupleValue(items) : listValue(source.element, items);
}

function concat(lists: readonly Sequence[]): Value {
  checkSize(lists.reduce((size, list) => size + sizeOf(list), 0));
  const type = lists.every(({ kind }) => kind === 'list') ? unifyTypes(lists.map(typeOf)) : undefined;
  const all = tupleValue(lists.flatMap(({ items }) => items));
  if (type) spendOnConverting(all);
  return type ? convert(all, type) : all;
}

function flatten(list: Sequence): Value {
  spendOnReading(list);
  const items: Value[] = [];
  const marks = new Set<Mark>();
  let known = true;
  const visit = (value: Value): void => {
    const mayBeList = value.kind === 'unknown' && ['any', 'list', 'set', 'tuple'].includes(value.type.kind);
    if (mayBeList || hasUnknownShape(value)) known = false;
    if (mayBeList || isSequence(value)) value.marks?.forEach((mark) => marks.add(mark));
    if (isSequence(value)) value.items.forEach(visit);
    else items.push(value);
  };
  visit(list);
  return known ? withMarks(tupleValue(items), marks) : withMarks(unknownValue(), visibleMarks(list));
}

function chunk(list: Sequence, size: number): Value {
  if (size < 0) refuse('The size of a chunk must not be negative');
  const { items } = list;
  const step = size || items.length;
  const chunks: Value[] = [];
  for (let start = 0; start < items.length; start += step)
    chunks.push(like(list, items.slice(start, start + step)));
  return listValue(listOf(elementOf(list)), chunks);
}

function slice(list: Sequence, start: number, end: number): Value {
  if (start < 0 || start > end || end > list.items.length) {
    refuse(`Cannot slice from ${start} to ${end} in a list of ${list.items.length} items`);
  }
  return like(list, list.items.slice(start, end));
}

function one(list: Sequence): Value {
  if (list.items.length <= 1) return list.items[0] ?? nullValue(elementOf(list));
  return hasUnknownShape(list)
    ? unknownValue()
    : refuse(`Expected at most one item, but found ${list.items.length}`);
}

export const LIST_FUNCTIONS: Builtins = {
  concat: () =>
    defineFunction({
      params: [ordered],
      variadic: ordered,
      returns: ANY,
      run: (first, rest) => concat([first, ...rest]),
    }),
  flatten: () => defineFunction({ params: [anySequence], returns: ANY, run: flatten }),
  one: () => defineFunction({ params: [anySequence], returns: ANY, run: one }),
  slice: () =>
    defineFunction({
      params: [ordered, param.integer('start'), param.integer('end')],
      returns: ANY,
      run: slice,
    }),
  chunklist: () =>
    defineFunction({
      params: [{ ...anySequence, type: listOf(ANY) }, param.integer('size')],
      returns: listOf(listOf(ANY)),
      run: chunk,
    }),
  element: () =>
    defineFunction({
      params: [ordered, param.integer('index')],
      returns: ANY,
      run: ({ items }, index) =>
        items.at(index % items.length) ?? refuse('Cannot take an element of an empty list'),
    }),
  reverse: () =>
    defineFunction({
      params: [anySequence],
      returns: ANY,
      run: (list) => (hasUnknownShape(list) ? unknownValue() : like(list, list.items.toReversed())),
    }),
};
