import { Diagnostic } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { defineFunction } from '../eval/function.ts';
import { asMapping, asOrdered, asSequence, asString, expected, param, type Param } from '../eval/param.ts';
import { spend, spendOnSorting } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { LazyEntries } from '../values/lazy-entries.ts';
import { asMergeOf } from '../values/marks.ts';
import { sortedEntries, sortedKeys } from '../values/order.ts';
import { quote } from '../values/quote.ts';
import { ANY, listOf, mapOf, sameType, STRING, type Type } from '../values/type.ts';
import {
  type Entries,
  isMapping,
  listValue,
  mapEntries,
  type Mapping,
  mapValue,
  NULL,
  objectValue,
  type Sequence,
  stringValue,
  tupleValue,
  typeOf,
  type Value,
} from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse, stringList } from './result.ts';

const map = param.mapping('map', { reach: 'surface' });

const mapOrNull: Param<Value> = {
  ...map,
  nullable: true,
  read: (value) =>
    value.kind === 'null' || (value.kind === 'tuple' && value.items.length === 0) ? value : asMapping(value),
};

/** An object gives a tuple, and a map gives a list. */
function sequenceFor(source: Mapping, items: readonly Value[], element?: Type): Value {
  spendOnSorting(items.length);
  return source.kind === 'map' ? listValue(element ?? source.element, items) : tupleValue(items);
}

function lookup(source: Mapping, key: string, fallback: Value | undefined): Value {
  const converted = fallback && source.kind === 'map' ? convert(fallback, source.element) : fallback;
  const found = source.entries.get(key) ?? converted;
  if (found) return found;
  throw new Diagnostic({
    summary: `The ${source.kind} has no key ${quote(key)}`,
    get fix() {
      return didYouMean(key, source.entries.keys()) ?? 'Give lookup() a default as its third argument.';
    },
  });
}

function mergeNow(sources: readonly Entries[]): Entries {
  const merged = new Map<string, Value>();
  for (const entries of sources) entries.forEach((value, key) => merged.set(key, value));
  return merged;
}

function mergeLazily(sources: readonly Entries[]): Entries {
  const owners = new Map<string, Entries>();
  for (const entries of sources) for (const key of entries.keys()) owners.set(key, entries);
  return new LazyEntries(owners, (key) => owners.get(key)?.get(key) ?? NULL);
}

function merge(args: readonly Value[]): Value {
  // Terragrunt stops checking types at the first null, so after one it lets an empty list pass.
  const other = args.find((arg) => !isMapping(arg));
  if (other && other.kind !== 'null') throw expected('maps or objects to merge', other);
  const sources = args.filter(isMapping).map(({ entries }) => entries);
  spend(sources.reduce((steps, { size }) => steps + 2 * size, 8));
  const entries = sources.some((one) => one instanceof LazyEntries)
    ? mergeLazily(sources)
    : mergeNow(sources);
  const [first] = args;
  const alike =
    first?.kind === 'map' && args.every((arg) => arg.kind === 'map' && sameType(typeOf(arg), typeOf(first)));
  return alike ? mapValue(first.element, entries) : objectValue(entries);
}

function transpose({ entries }: Mapping): Value {
  const keysByItem = new Map<string, string[]>();
  for (const [key, list] of sortedEntries(entries)) {
    for (const item of asSequence(list).items) remember(keysByItem, asString(item), () => []).push(key);
  }
  return mapValue(listOf(STRING), mapEntries(keysByItem, stringList));
}

function zip(keys: readonly string[], values: Sequence): Value {
  if (keys.length !== values.items.length)
    refuse(`There are ${values.items.length} values for ${keys.length} keys`);
  const entries = new Map(keys.map((key, index) => [key, values.items[index] ?? NULL]));
  return values.kind === 'tuple' ? objectValue(entries) : mapValue(values.element, entries);
}

export const MAP_FUNCTIONS: Builtins = {
  keys: () =>
    defineFunction({
      params: [map],
      returns: ANY,
      run: (source) => sequenceFor(source, sortedKeys(source.entries).map(stringValue), STRING),
    }),
  values: () =>
    defineFunction({
      params: [map],
      returns: ANY,
      run: (source) =>
        sequenceFor(
          source,
          sortedEntries(source.entries).map(([, value]) => value),
        ),
    }),
  lookup: () =>
    defineFunction({
      params: [
        map,
        param.string('key'),
        param.optional(param.value('default', { reach: 'none', nullable: true })),
      ],
      returns: ANY,
      run: lookup,
    }),
  merge: () =>
    defineFunction({ params: [], variadic: mapOrNull, returns: ANY, run: merge, finish: asMergeOf }),
  transpose: () =>
    defineFunction({
      params: [param.mapping('map', { type: mapOf(listOf(STRING)) })],
      returns: mapOf(listOf(STRING)),
      run: transpose,
    }),
  zipmap: () =>
    defineFunction({
      params: [param.strings('keys'), { ...param.sequence('values', { reach: 'surface' }), read: asOrdered }],
      returns: ANY,
      run: zip,
    }),
};
