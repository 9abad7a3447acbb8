import { Diagnostic, locate, type Problem } from '../../support/diagnostic.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { GetAttribute, Index } from '../syntax/ast.ts';
import { LazyEntries } from '../values/lazy-entries.ts';
import { MarkedDiagnostic, marksAt, SENSITIVE, withMarks } from '../values/marks.ts';
import { quote } from '../values/quote.ts';
import {
  describeValue,
  mapEntries,
  objectValue,
  tupleValue,
  unknownValue,
  type Mapping,
  type NumberValue,
  type Value,
} from '../values/value.ts';
import { toPrimitive, type Context } from './context.ts';
import { valueOf } from './evaluate.ts';

const MOST_NAMES_LISTED = 12;

export function getAttribute(target: Value, { name }: GetAttribute): Value {
  return failingWithMarks(() => attributeOf(target, name), target);
}

export function getIndex(target: Value, step: Index, context: Context): Value {
  const key = valueOf(step.key, context);
  return failingWithMarks(() => partOf(target, key, step, context), target, key);
}

/** That a part is missing is a fact about the whole, which `try` and `can` turn into a value. */
function failingWithMarks(read: () => Value, target: Value, key?: Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Diagnostic) || !(target.marks ?? key?.marks)) throw error;
    throw new MarkedDiagnostic(error.problem, new Set([...(target.marks ?? []), ...(key?.marks ?? [])]));
  }
}

function attributeOf(target: Value, name: string): Value {
  const from = withShape(target);
  if (from.kind === 'object' || from.kind === 'map') return entryOf(from, name, isSecret(from));
  if (from.kind === 'unknown' && from.type.kind === 'any') return from;
  if (from.kind === 'unknown' && from.type.kind === 'map') return { ...from, type: from.type.element };
  const fix =
    'items' in from ? `Pick one item with [0], or read it from all with [*].${name}.` : adviceFor(from);
  throw new Diagnostic({ summary: `Cannot read the attribute "${name}" of ${describeValue(from)}`, fix });
}

function partOf(target: Value, given: Value, step: Index, context: Context): Value {
  const from = withShape(target);
  const kind = from.kind === 'unknown' ? from.type.kind : from.kind;
  if (kind === 'any') return withMarks(from, given.marks);
  if (kind !== 'null' && given.kind === 'unknown' && given.type.kind === 'any')
    return withMarks(given, from.marks);
  const byName = kind === 'object' || kind === 'map';
  if (!byName && kind !== 'list' && kind !== 'tuple') {
    const fix =
      kind === 'set' ? 'A set has no order. Convert it with tolist(), or use "for".' : adviceFor(from);
    throw new Diagnostic({ summary: `Cannot index ${describeValue(from)}`, fix });
  }
  const key = toPrimitive(
    context,
    given,
    byName ? 'string' : 'number',
    byName ? 'key' : 'index',
    step.key.range,
  );
  const secret = isSecret(from) || isSecret(key);
  if (key.kind === 'string' && 'entries' in from)
    return withMarks(entryOf(from, key.value, secret), key.marks);
  if (key.kind === 'number' && 'items' in from) {
    const item = locate(step.key.range, () => itemOf(from.items, key, secret));
    return withMarks(withMarks(item, from.marks), key.marks);
  }
  const collection = from.kind === 'unknown' ? from.type : from;
  const element = unknownValue('element' in collection ? collection.element : undefined);
  return withMarks(withMarks(element, from.marks), key.marks);
}

/** The type of an unknown object or tuple says what it holds. */
function withShape(value: Value): Value {
  if (value.kind !== 'unknown') return value;
  const { type, marks } = value;
  if (type.kind === 'tuple')
    return withMarks(tupleValue(type.elements.map((item) => unknownValue(item))), marks);
  if (type.kind !== 'object') return value;
  return withMarks(objectValue(mapEntries(type.attributes, (item) => unknownValue(item))), marks);
}

function isSecret(value: Value): boolean {
  return value.marks?.has(SENSITIVE) ?? false;
}

function adviceFor(target: Value): string {
  return target.kind === 'null'
    ? 'Test for null first, or give a default with try().'
    : 'Only objects, maps, lists and tuples have parts to read.';
}

function entryOf(from: Mapping, name: string, secret: boolean): Value {
  const entry = from.entries.get(name) ?? from.entries.get(name.normalize());
  if (entry) return withMarks(entry, marksAt(from, name));
  if (!secret) throw new Diagnostic(missingEntry(from, name));
  throw new Diagnostic({
    summary: `This ${from.kind} has no such ${from.kind === 'map' ? 'key' : 'attribute'}`,
    detail: 'Names are not shown, because they could reveal a sensitive value.',
  });
}

function missingEntry({ kind, entries }: Mapping, name: string): Problem {
  const explained = entries instanceof LazyEntries ? entries.explainMissing?.(name) : undefined;
  if (explained) return explained;
  const names = entries.size > MOST_NAMES_LISTED ? undefined : [...entries.keys()].sort().map(quote);
  return {
    summary: `This ${kind} has no ${kind === 'map' ? 'key' : 'attribute'} ${quote(name)}`,
    detail: names && (names.length === 0 ? 'It is empty.' : `It has ${names.join(', ')}.`),
    get fix() {
      return (
        didYouMean(name, entries.keys()) ?? 'If it may be absent, give a default with try() or lookup().'
      );
    },
  };
}

function itemOf(items: readonly Value[], { value: index }: NumberValue, secret: boolean): Value {
  const item = index.isInteger() ? items[index.toNumber()] : undefined;
  if (item) return item;
  if (secret) throw new Diagnostic({ summary: 'There is no item at this index' });
  throw new Diagnostic({
    summary: `There is no item at index ${index.toString()}`,
    detail:
      items.length === 0
        ? 'The list is empty.'
        : `The indexes are whole numbers from 0 to ${items.length - 1}.`,
    fix: 'If it may be absent, give a default with try().',
  });
}
