import type { Decimal } from 'decimal.js';
import { ANY, BOOL, NUMBER, STRING, type Type } from './type.ts';

/** A label that follows a value into everything computed from it. Marks compare by identity. */
export interface Mark {
  readonly kind: string;
}

export type Marks = ReadonlySet<Mark>;

interface Marked<Kind extends string> {
  readonly kind: Kind;
  /** Applies to this value and all that it contains. Absent when empty. */
  readonly marks?: Marks;
}

export type StringValue = Marked<'string'> & { readonly value: string };
export type NumberValue = Marked<'number'> & { readonly value: Decimal };
export type BoolValue = Marked<'bool'> & { readonly value: boolean };
export type NullValue = Marked<'null'> & { readonly type: Type };
export type UnknownValue = Marked<'unknown'> & { readonly type: Type };
export type TupleValue = Marked<'tuple'> & { readonly items: readonly Value[] };
export type ListValue = Marked<'list'> & { readonly element: Type; readonly items: readonly Value[] };
/** Items are distinct and in iteration order. */
export type SetValue = Marked<'set'> & { readonly element: Type; readonly items: readonly Value[] };
export type ObjectValue = Marked<'object'> & Keyed;
export type MapValue = Marked<'map'> & Keyed & { readonly element: Type };

interface Keyed {
  /** In no particular order, and may be computed on demand: read only those you need. */
  readonly entries: Entries;
  /** Of a sensitive merge: the entries that came from no sensitive map, and so do not take on that mark. */
  readonly plainKeys?: ReadonlySet<string>;
}

export type Entries = ReadonlyMap<string, Value>;
export type Sequence = TupleValue | ListValue | SetValue;
export type Mapping = ObjectValue | MapValue;
export type Value = StringValue | NumberValue | BoolValue | NullValue | UnknownValue | Sequence | Mapping;

export const NULL: NullValue = { kind: 'null', type: ANY };

/** HCL keeps all text in Unicode's composed form. Most text is Latin, which the test passes far sooner. */
export const composed = (text: string): string => (/[^\0-\u02ff]/.test(text) ? text.normalize() : text);

export const stringValue = (value: string): StringValue => ({ kind: 'string', value: composed(value) });
export const boolValue = (value: boolean): BoolValue => ({ kind: 'bool', value });
export const nullValue = (type: Type): NullValue => ({ kind: 'null', type });
export const unknownValue = (type: Type = ANY): UnknownValue => ({ kind: 'unknown', type });
export const tupleValue = (items: readonly Value[]): TupleValue => ({ kind: 'tuple', items });
export const objectValue = (entries: Entries): ObjectValue => ({ kind: 'object', entries });
export const listValue = (element: Type, items: readonly Value[]): ListValue => ({
  kind: 'list',
  element,
  items,
});
export const mapValue = (element: Type, entries: Entries): MapValue => ({ kind: 'map', element, entries });

export function isSequence(value: Value): value is Sequence {
  return value.kind === 'tuple' || value.kind === 'list' || value.kind === 'set';
}

export function isMapping(value: Value): value is Mapping {
  return value.kind === 'object' || value.kind === 'map';
}

export function childrenOf(value: Value): Iterable<Value> {
  if (isSequence(value)) return value.items;
  return isMapping(value) ? value.entries.values() : [];
}

export function isWhollyKnown(value: Value): boolean {
  if (isSequence(value)) return value.items.every(isWhollyKnown);
  if (!isMapping(value)) return value.kind !== 'unknown';
  for (const child of value.entries.values()) if (!isWhollyKnown(child)) return false;
  return true;
}

export const isAbsentOrKnown = (value: Value | undefined): boolean => !value || isWhollyKnown(value);

/** Reads every entry of an object, however deep. Use `kind` where that is enough. */
export function typeOf(value: Value): Type {
  switch (value.kind) {
    case 'string':
      return STRING;
    case 'number':
      return NUMBER;
    case 'bool':
      return BOOL;
    case 'null':
    case 'unknown':
      return value.type;
    case 'tuple':
      return { kind: 'tuple', elements: value.items.map(typeOf) };
    case 'object':
      return { kind: 'object', attributes: mapEntries(value.entries, typeOf) };
    default:
      return { kind: value.kind, element: value.element };
  }
}

export function mapEntries<T, U>(
  entries: Iterable<readonly [string, T]>,
  change: (value: T, key: string) => U,
): Map<string, U> {
  const changed = new Map<string, U>();
  for (const [key, value] of entries) changed.set(key, change(value, key));
  return changed;
}

/** What the value is, for messages: `a string`, `an object`, `null`. Never shows its content. */
export function describeValue(value: Value): string {
  if (value.kind === 'null') return 'null';
  const kind = value.kind === 'unknown' ? value.type.kind : value.kind;
  return kind === 'any' ? 'an unknown value' : `${kind === 'object' ? 'an' : 'a'} ${kind}`;
}
