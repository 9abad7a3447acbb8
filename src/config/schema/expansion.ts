import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { numberToText, numberValue } from '../../hcl/values/number.ts';
import { sortedEntries } from '../../hcl/values/order.ts';
import {
  describeValue,
  type Entries,
  isMapping,
  objectValue,
  stringValue,
  type Value,
} from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Section } from './section.ts';

const MAX_INSTANCES = 1_000_000;
const NO_VARIABLES: Entries = new Map();

/** One repetition of a block. */
export interface Instance {
  /** `each.key`, or `count.index` as text. Undefined for a block without `expansion`. */
  readonly key: string | undefined;
  /** The block, with those variables in scope. */
  readonly block: Section;
  /** `each` or `count`. */
  readonly variables: Entries;
}

/** What a block's `expansion` repeats it into, in order. Without one, it is its only instance. May suspend. */
export function instancesOf(block: Section): Instance[] {
  const expansion = block.block('expansion');
  if (!expansion) return [{ key: undefined, block, variables: NO_VARIABLES }];
  if (expansion.declares('count') === expansion.declares('for_each')) {
    throw new Diagnostic({
      summary: 'An expansion block takes either count or for_each',
      fix: 'Set exactly one of them.',
      range: expansion.range,
    });
  }
  const [name, elements] = expansion.declares('count')
    ? ['count', counted(expansion)]
    : ['each', keyed(expansion)];
  return elements.map(([key, element]) => {
    const variables = new Map([[name, objectValue(new Map(Object.entries(element)))]]);
    return { key, variables, block: block.withVariables(variables) };
  });
}

type Element = readonly [key: string, fields: Record<string, Value>];

function counted(expansion: Section): Element[] {
  const count = expansion.number('count');
  if (count === undefined || !Number.isInteger(count) || count < 0 || count > MAX_INSTANCES) {
    throw new Diagnostic({
      summary: `count must be a whole number from 0 to ${MAX_INSTANCES}`,
      range: expansion.rangeOf('count'),
    });
  }
  return Array.from({ length: count }, (_, index) => [String(index), { index: numberValue(index) }]);
}

function keyed(expansion: Section): Element[] {
  const collection = expansion.known('for_each');
  const refuse = (summary: string, fix: string): never => {
    throw new Diagnostic({ summary, fix, range: expansion.rangeOf('for_each') });
  };
  if (!collection || !(isMapping(collection) || collection.kind === 'set')) {
    return refuse(
      `for_each must be a set, a map or an object, but it is ${collection ? describeValue(collection) : 'null'}`,
      'Wrap a list in toset(). Use {} for no instances.',
    );
  }
  const keys = collection.kind === 'set' ? [collection, ...collection.items] : [collection];
  if (keys.some(({ marks }) => marks?.has(SENSITIVE)))
    refuse('The keys of for_each are sensitive', 'They appear in addresses and logs. Use nonsensitive().');
  const element = (key: string, value: Value): Element => [
    key,
    { key: withMarks(stringValue(key), collection.marks), value: withMarks(value, collection.marks) },
  ];
  if (isMapping(collection)) return sortedEntries(collection.entries).map((entry) => element(...entry));
  return collection.items.map((item) => {
    expansion.known('for_each', item);
    if (item.kind === 'string') return element(item.value, item);
    if (item.kind === 'number') return element(numberToText(item.value), item);
    return refuse(
      `A set for for_each holds strings or numbers, but this one holds ${describeValue(item)}`,
      'Make a map of it: { for item in SET : item.name => item }.',
    );
  });
}
