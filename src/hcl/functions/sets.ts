import { Diagnostic } from '../../support/diagnostic.ts';
import { defineFunction } from '../eval/function.ts';
import { checkItems, spendOnSet } from '../eval/limits.ts';
import { asSequence, elementOf, param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { spend } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { fingerprint } from '../values/equals.ts';
import { setValue } from '../values/set.ts';
import { ANY, listOf, setOf, type Type } from '../values/type.ts';
import { unifyTypes } from '../values/unify.ts';
import { listValue, type Sequence, tupleValue, type Value } from '../values/value.ts';
import type { Builtins } from './host.ts';
import { MAX_ITEMS, refuse } from './result.ts';

type Combine = (sets: readonly (readonly Value[])[]) => readonly Value[];

const set = param.sequence('set', { type: setOf(ANY) });

function combineSets(sets: readonly Sequence[], combine: Combine): Value {
  const types = sets.map(elementOf).filter(({ kind }) => kind !== 'any');
  const element = unifyTypes(types) ?? refuse('The sets have no element type in common');
  const count = sets.reduce((total, { items }) => total + items.length, 0);
  spendOnSet(count, count);
  return setValue(element, combine(sets.map((one) => asSequence(convert(one, setOf(element))).items)));
}

function overSets(combine: Combine): HclFunction {
  return defineFunction({
    params: [set],
    variadic: set,
    returns: setOf(ANY),
    run: (first, rest) => combineSets([first, ...rest], combine),
  });
}

const keepWhere =
  (shared: boolean): Combine =>
  (sets) =>
    sets.reduce((left, right) => {
      const others = new Set(right.map(fingerprint));
      return left.filter((item) => others.has(fingerprint(item)) === shared);
    });

function product(args: readonly Sequence[]): Value {
  const count = args.reduce((rows, { items }) => rows * items.length, 1);
  if (count > MAX_ITEMS) {
    throw new Diagnostic({
      summary: `The product would have more than ${MAX_ITEMS} items`,
      unsupported: 'limit',
    });
  }
  checkItems(count * (args.length + 1));
  spend(count * (4 + args.length));
  if (args.some(({ kind }) => kind === 'set')) spendOnSet(count, count * args.length);
  const lists = args.map((arg) => asSequence(convert(arg, listOf(ANY))));
  const element: Type = { kind: 'tuple', elements: lists.map(elementOf) };
  let rows: Value[][] = lists.some(({ items }) => items.length === 0) ? [] : [[]];
  for (const { items } of lists) rows = rows.flatMap((row) => items.map((item) => row.concat(item)));
  return (args.some(({ kind }) => kind === 'set') ? setValue : listValue)(element, rows.map(tupleValue));
}

export const SET_FUNCTIONS: Builtins = {
  setunion: () => overSets((sets) => sets.flat()),
  setintersection: () => overSets(keepWhere(true)),
  setsubtract: () =>
    defineFunction({
      params: [set, set],
      returns: setOf(ANY),
      run: (left, right) => combineSets([left, right], keepWhere(false)),
    }),
  setproduct: () =>
    defineFunction({
      params: [param.sequence('set'), param.sequence('set')],
      variadic: param.sequence('set'),
      returns: ANY,
      run: (first, second, rest) => product([first, second, ...rest]),
    }),
};
