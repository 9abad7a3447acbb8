import { Diagnostic } from '../../support/diagnostic.ts';
import type { Iteration } from '../syntax/ast.ts';
import { LazyEntries } from '../values/lazy-entries.ts';
import { withMarks } from '../values/marks.ts';
import { numberValue } from '../values/number.ts';
import { sortedKeys } from '../values/order.ts';
import { describeValue, isMapping, isSequence, NULL, stringValue, type Value } from '../values/value.ts';
import type { Context } from './context.ts';
import { sizeOf } from './limits.ts';
import { paced, spend, spendOnSorting } from './steps.ts';

/** More than anyone writes by hand, or gets from `range`. */
const LEAST_DATA_SIZE = 50_000;

/**
 * Calls `visit` with a context for each element in order, and gives their number, unless the collection is unknown.
 * The variables carry its marks, so that an error in the body cannot show part of a secret.
 */
export function forEachElement(
  loop: Iteration,
  collection: Value,
  context: Context,
  visit: (inner: Context) => void,
): number | undefined {
  if (collection.kind === 'unknown' && !['string', 'number', 'bool'].includes(collection.type.kind))
    return undefined;
  const elements = elementsOf(collection, loop);
  const mark = (value: Value): Value => withMarks(value, collection.marks);
  let [begun, measured, sizeBegun] = [0, 0, 0];
  // By count or by size, whichever is further on: one large item may rightly take most of the work.
  const progress = (): number => {
    const isLazy = isMapping(collection) && collection.entries instanceof LazyEntries;
    while (!isLazy && measured < begun) sizeBegun += sizeOf(elements.valueAt(measured++));
    return Math.max(begun / elements.count, sizeBegun / sizeOf(collection));
  };
  const visitAll = (): void => {
    while (begun < elements.count) {
      const index = begun++;
      const [key, value] = [() => mark(elements.keyAt(index)), () => mark(elements.valueAt(index))];
      visit(bind(loop, context, key, value));
    }
  };
  paced(progress, visitAll, { begun: () => begun, isOverData: () => sizeOf(collection) >= LEAST_DATA_SIZE });
  return elements.count;
}

interface Elements {
  readonly count: number;
  keyAt(index: number): Value;
  valueAt(index: number): Value;
}

function elementsOf(collection: Value, loop: Iteration): Elements {
  if (isSequence(collection)) {
    const valueAt = (index: number): Value => collection.items[index] ?? NULL;
    const keyAt = collection.kind === 'set' ? valueAt : numberValue;
    return { count: collection.items.length, keyAt, valueAt };
  }
  if (isMapping(collection)) {
    spendOnSorting(collection.entries.size);
    const keys = sortedKeys(collection.entries);
    return {
      count: keys.length,
      keyAt: (index) => stringValue(keys[index] ?? ''),
      valueAt: (index) => collection.entries.get(keys[index] ?? '') ?? NULL,
    };
  }
  throw new Diagnostic({
    summary: `Cannot iterate over ${describeValue(collection)}`,
    fix: 'Give "for" a list, a set, a map or an object. Use [] or {} for nothing.',
    range: loop.collection.range,
  });
}

/** The variables are read on demand: a loop over the keys of a lazy object computes no entry. */
export function bind(
  { keyName, valueName }: Iteration,
  context: Context,
  key: () => Value,
  value: () => Value,
): Context {
  spend(2);
  const variables = {
    get: (name: string) => (name === valueName ? value() : name === keyName ? key() : undefined),
    keys: () => (keyName === undefined ? [valueName] : [keyName, valueName]),
  };
  const { scope, errors, splatItem } = context;
  return { scope: { variables, functions: scope.functions, parent: scope }, errors, splatItem };
}
