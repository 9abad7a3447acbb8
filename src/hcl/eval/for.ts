import { Diagnostic } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import type { Expression, For } from '../syntax/ast.ts';
import { SENSITIVE, withMarks } from '../values/marks.ts';
import { quote } from '../values/quote.ts';
import {
  mapEntries,
  objectValue,
  tupleValue,
  unknownValue,
  type Mark,
  type StringValue,
  type Value,
} from '../values/value.ts';
import { recover, toPrimitive, type Context } from './context.ts';
import { valueOf } from './evaluate.ts';
import { bind, forEachElement } from './iteration.ts';
import { checkSize, sizeOf } from './limits.ts';
import { spend } from './steps.ts';

export function evaluateFor(node: For, context: Context): Value {
  const collection = valueOf(node.collection, context);
  const marks = new Set<Mark>(collection.marks);
  let known = true;

  /** A condition or a key decides the shape of the result, so all of it depends on them. */
  const decide = (expression: Expression, kind: 'bool' | 'string', inner: Context): Value => {
    const role = kind === 'bool' ? 'condition' : 'key';
    const value = toPrimitive(inner, valueOf(expression, inner), kind, role, expression.range);
    for (const mark of value.marks ?? []) marks.add(mark);
    return value;
  };

  const items: Value[] = [];
  const entries = new Map<string, Value>();
  const groups = new Map<string, Value[]>();
  let size = 0;
  const itemIn = (inner: Context): Value => {
    const item = valueOf(node.value, inner);
    size = checkSize(size + sizeOf(item));
    return item;
  };
  spend(node.key ? 10 : 4);
  const count = forEachElement(node, collection, context, (inner) => {
    const keep = node.condition && decide(node.condition, 'bool', inner);
    if (keep?.kind === 'unknown') known = false;
    if (keep && !(keep.kind === 'bool' && keep.value)) return;
    if (!node.key) return void items.push(itemIn(inner));
    spend(3);
    const key = decide(node.key, 'string', inner);
    if (key.kind !== 'string') known = false;
    else if (node.groups) remember(groups, key.value, () => []).push(itemIn(inner));
    else if (entries.has(key.value)) recover(context, duplicateKey(key), node.key.range);
    else entries.set(key.value, itemIn(inner));
  });

  // A condition that could never be valid is an error even with nothing to test.
  if (node.condition && count === 0) {
    const errorsBefore = context.errors.length;
    decide(node.condition, 'bool', bind(node, context, unknownValue, unknownValue));
    known = context.errors.length === errorsBefore;
  }

  if (!known || count === undefined) return withMarks(unknownValue(), marks);
  if (!node.key) return withMarks(tupleValue(items), marks);
  return withMarks(objectValue(node.groups ? mapEntries(groups, tupleValue) : entries), marks);
}

function duplicateKey(key: StringValue): Diagnostic {
  return new Diagnostic({
    summary: `Two items have the same key${key.marks?.has(SENSITIVE) ? '' : `, ${quote(key.value)}`}`,
    fix: 'Make the keys distinct, or put "..." after the value to collect the items of each key in a list.',
  });
}
