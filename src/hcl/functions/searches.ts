/** Functions whose result depends on what the items are, so it carries their marks. */
import { defineFunction } from '../eval/function.ts';
import { spendOnConverting } from '../eval/limits.ts';
import { asOrdered, asSequence, elementOf, expected, param, type Param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { spend, spendOnSorting, spendOnText } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { equalsKnown, fingerprint } from '../values/equals.ts';
import { numberValue } from '../values/number.ts';
import { sortTexts } from '../values/order.ts';
import { ANY, BOOL, listOf, NUMBER, STRING, type Type } from '../values/type.ts';
import { unifyTypes } from '../values/unify.ts';
import {
  boolValue,
  isMapping,
  isSequence,
  listValue,
  type Sequence,
  typeOf,
  unknownValue,
  type Value,
} from '../values/value.ts';
import { graphemes } from './graphemes.ts';
import type { Builtins } from './host.ts';
import { hasUnknownShape } from './lists.ts';
import { refuse, stringList } from './result.ts';

const list = (name: string, element: Type = ANY): Param<Sequence> =>
  param.sequence(name, { type: listOf(element) });

function length(value: Value): Value {
  if (hasUnknownShape(value)) return unknownValue(NUMBER);
  if (isSequence(value)) return numberValue(value.items.length);
  if (isMapping(value)) return numberValue(value.entries.size);
  if (value.kind === 'string') spendOnText(value.value.length);
  if (value.kind === 'string') return numberValue(graphemes(value.value).length);
  throw expected('a string or a collection', value);
}

function indexOf(items: readonly Value[], value: Value): number {
  return items.findIndex((item) => {
    if (item.kind === 'number') spend(2);
    else if (item.kind === value.kind) spendOnConverting(item);
    return equalsKnown(item, value);
  });
}

function distinct(all: Sequence): Value {
  spendOnConverting(all);
  return listValue(elementOf(all), [...new Map(all.items.map((item) => [fingerprint(item), item])).values()]);
}

function sort(texts: string[]): Value {
  spendOnSorting(texts.length);
  return stringList(sortTexts(texts));
}

function quantifier(holds: (answers: readonly boolean[]) => boolean): HclFunction {
  return defineFunction({
    params: [list('list', BOOL)],
    returns: BOOL,
    run: ({ items }) => boolValue(holds(items.map((item) => item.kind === 'bool' && item.value))),
  });
}

function matchKeys(values: Sequence, keys: Sequence, wanted: Sequence): Value {
  const type =
    unifyTypes([typeOf(keys), typeOf(wanted)]) ??
    refuse('The keys and the search set have no type in common');
  if (values.items.length !== keys.items.length)
    refuse(`There are ${values.items.length} values for ${keys.items.length} keys`);
  const prints = (sequence: Sequence): string[] => asSequence(convert(sequence, type)).items.map(fingerprint);
  const search = new Set(prints(wanted));
  const found = prints(keys).map((key) => search.has(key));
  return listValue(
    elementOf(values),
    values.items.filter((_, index) => found[index]),
  );
}

export const SEARCH_FUNCTIONS: Builtins = {
  length: () =>
    defineFunction({ params: [param.value('value', { reach: 'surface' })], returns: NUMBER, run: length }),
  alltrue: () => quantifier((answers) => !answers.includes(false)),
  anytrue: () => quantifier((answers) => answers.includes(true)),
  contains: () =>
    defineFunction({
      params: [param.sequence('list'), param.value('value', { nullable: true })],
      returns: BOOL,
      run: ({ items }, value) => boolValue(indexOf(items, value) >= 0),
    }),
  index: () =>
    defineFunction({
      params: [{ ...param.sequence('list'), read: asOrdered }, param.value('value')],
      returns: NUMBER,
      run({ items }, value) {
        const index = indexOf(items, value);
        return index < 0 ? refuse('The list does not hold that value') : numberValue(index);
      },
    }),
  compact: () =>
    defineFunction({
      params: [list('list', STRING)],
      returns: listOf(STRING),
      run: ({ items }) =>
        listValue(
          STRING,
          items.filter((item) => item.kind === 'string' && item.value !== ''),
        ),
    }),
  distinct: () =>
    defineFunction({
      params: [list('list')],
      returns: listOf(ANY),
      run: distinct,
    }),
  sort: () =>
    defineFunction({
      params: [param.strings('list')],
      returns: listOf(STRING),
      run: sort,
    }),
  matchkeys: () =>
    defineFunction({
      params: [{ ...list('values'), reach: 'surface' }, list('keys'), list('search set')],
      returns: listOf(ANY),
      run: matchKeys,
    }),
};
