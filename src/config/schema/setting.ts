import type { Expression } from '../../hcl/syntax/ast.ts';
import { marksAt, withMarks } from '../../hcl/values/marks.ts';
import { type Entries, isMapping, isSequence, type Value } from '../../hcl/values/value.ts';
import type { SourceRange } from '../../support/source.ts';

/** What one file says of an attribute. */
export interface Layer {
  readonly value: Value;
  readonly range: SourceRange;
  /** Absent when the value is part of a larger one, as in `remote_state = local.state`. */
  readonly expression?: Expression;
}

/** An attribute's value after merging, with the files' own values behind it. */
export interface Setting {
  readonly value: Value;
  /** The layer that wins comes first. */
  readonly layers: readonly [Layer, ...Layer[]];
}

/** A mapping's entries, each with the marks of the whole. Anything else has none. */
export function entriesOf(value: Value | undefined): Entries {
  if (!value || !isMapping(value)) return new Map();
  if (!value.marks) return value.entries;
  return new Map([...value.entries].map(([name, entry]) => [name, withMarks(entry, marksAt(value, name))]));
}

/** Where one key of a mapping is set, as closely as the source shows it. */
export function rangeOfKey({ layers }: Setting, name: string): SourceRange {
  const { expression, range } =
    layers.find(({ value }) => isMapping(value) && value.entries.has(name)) ?? layers[0];
  return (expression && findKey(expression, name)) ?? range;
}

/** Where one string of a list is set, as closely as the source shows it. */
export function rangeOfItem({ layers }: Setting, text: string): SourceRange {
  for (const { value, expression, range } of layers) {
    const index = isSequence(value)
      ? value.items.findIndex((item) => item.kind === 'string' && item.value === text)
      : -1;
    if (index >= 0)
      return (expression?.kind === 'tuple' ? expression.items[index]?.range : undefined) ?? range;
  }
  return layers[0].range;
}

/** A caller may ask for every key of a large object. */
const keyRanges = new WeakMap<Expression, Map<string, SourceRange>>();

function findKey(expression: Expression, name: string): SourceRange | undefined {
  if (expression.kind === 'call' && expression.name === 'merge') {
    return expression.args.map((argument) => findKey(argument, name)).findLast(Boolean);
  }
  if (expression.kind !== 'object') return undefined;
  let ranges = keyRanges.get(expression);
  if (!ranges) {
    keyRanges.set(expression, (ranges = new Map<string, SourceRange>()));
    for (const { key, value } of expression.items)
      if (key.kind === 'string') ranges.set(key.value, { ...key.range, end: value.range.end });
  }
  return ranges.get(name);
}
