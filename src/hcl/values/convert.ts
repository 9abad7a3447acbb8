import { Diagnostic } from '../../support/diagnostic.ts';
import { deepMarks, SENSITIVE, withMarks } from './marks.ts';
import { mayConvert } from './may-convert.ts';
import { numberFromText, numberToText } from './number.ts';
import { quote } from './quote.ts';
import { setValue } from './set.ts';
import { describeType, hasAny, memberTypes, sameType, type Type } from './type.ts';
import { unifyTypes } from './unify.ts';
import {
  boolValue,
  describeValue,
  isSequence,
  isWhollyKnown,
  listValue,
  mapEntries,
  type Mapping,
  mapValue,
  objectValue,
  type Sequence,
  stringValue,
  tupleValue,
  typeOf,
  unknownValue,
  type Value,
} from './value.ts';

/** Where in the outermost value we are, for messages. */
interface Place {
  readonly path: string;
  readonly secret: boolean;
}

const TOP: Place = { path: '', secret: false };

const BOOLS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

/** Keeps marks, nulls and unknowns where they are. Throws a diagnostic that has no range. */
export function convert(value: Value, type: Type): Value {
  return convertAt(value, type, TOP);
}

function convertAt(value: Value, type: Type, outer: Place): Value {
  if (type.kind === 'any') return value;
  if (value.kind === type.kind && 'value' in value) return value;
  if (
    'element' in value &&
    'element' in type &&
    value.kind === type.kind &&
    fits(value.element, type.element)
  )
    return value;
  const place = value.marks?.has(SENSITIVE) ? { ...outer, secret: true } : outer;
  const converted = convertBare(value, type, place);
  if (converted) return withMarks(converted, value.marks);
  const found =
    value.kind === 'string' && !place.secret ? `the string ${quote(value.value)}` : describeValue(value);
  throw failure(
    `Expected ${type.kind === 'object' ? 'an' : 'a'} ${describeType(type)}, but found ${found}`,
    place,
  );
}

const fits = (actual: Type, wanted: Type): boolean =>
  !hasAny(actual) && (wanted.kind === 'any' || sameType(actual, wanted));

function convertBare(value: Value, type: Type, place: Place): Value | undefined {
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return mayConvert(value.type, type) ? { kind: value.kind, type: refine(type, value.type) } : undefined;
    case 'number':
      return type.kind === 'string' ? stringValue(numberToText(value.value)) : undefined;
    case 'bool':
      return type.kind === 'string' ? stringValue(String(value.value)) : undefined;
    case 'string': {
      if (type.kind === 'number') return numberFromText(value.value);
      const bool = BOOLS.get(value.value);
      return type.kind === 'bool' && bool !== undefined ? boolValue(bool) : undefined;
    }
    default:
      return isSequence(value) ? convertSequence(value, type, place) : convertMapping(value, type, place);
  }
}

function convertSequence(value: Sequence, type: Type, place: Place): Value | undefined {
  if (type.kind === 'tuple') {
    if (value.kind !== 'tuple' || value.items.length !== type.elements.length) return undefined;
    return tupleValue(
      value.items.map((item, i) => convertAt(item, type.elements[i] ?? type, within(place, i))),
    );
  }
  if (type.kind !== 'list' && type.kind !== 'set') return undefined;
  // Unknown items of a set may turn out to be equal, so not even the length of the list is known.
  if (value.kind === 'set' && type.kind === 'list' && !isWhollyKnown(value)) {
    return unknownValue(refine(type, typeOf(value)));
  }
  const items = value.items.map((item, index) => convertAt(item, type.element, within(place, index)));
  return unlessUndecided(value, type, () => {
    const element = commonType(value, items, type.element, place);
    const uniform = items.map((item, index) => convertAt(item, element, within(place, index)));
    return type.kind === 'list' ? listValue(element, uniform) : setValue(element, uniform);
  });
}

function convertMapping(value: Mapping, type: Type, place: Place): Value | undefined {
  if (type.kind === 'object') {
    const entries = mapEntries(type.attributes, (attribute, name) => {
      const item = value.entries.get(name);
      if (!item) throw failure(`The attribute ${quote(name)} is missing`, place);
      return convertAt(item, attribute, within(place, name));
    });
    return objectValue(entries);
  }
  if (type.kind !== 'map') return undefined;
  const entries = mapEntries(value.entries, (item, key) => convertAt(item, type.element, within(place, key)));
  return unlessUndecided(value, type, () => {
    const element = commonType(value, [...entries.values()], type.element, place);
    return mapValue(
      element,
      mapEntries(entries, (item, key) => convertAt(item, element, within(place, key))),
    );
  });
}

/** An unknown item may yet give the others a type in common, as a string does in `[1, true, "a"]`. */
function unlessUndecided(source: Value, type: Type, makeUniform: () => Value): Value {
  try {
    return makeUniform();
  } catch (error) {
    if (!(error instanceof Diagnostic) || isWhollyKnown(source)) throw error;
    return withMarks(unknownValue(type), deepMarks(source));
  }
}

/** Settles each `any` in `wanted` on one type for all the items. */
function commonType(source: Sequence | Mapping, items: readonly Value[], wanted: Type, place: Place): Type {
  if (items.length === 0) return 'element' in source ? refine(wanted, source.element) : wanted;
  const types = items.map(typeOf);
  // A bare null or unknown takes the type of its neighbours.
  const common = unifyTypes(types.filter(({ kind }) => kind !== 'any'));
  if (!common) throw failure(`The items of this ${source.kind} have no type in common`, place);
  if (!hasAny(common)) return common;
  const settled = items.map((item) => typeOf(convertAt(item, common, place)));
  return settled.reduce(refine, common);
}

/** Fills each `any` in `wanted` from the same place in `actual`. */
function refine(wanted: Type, actual: Type | undefined): Type {
  if (!actual) return wanted;
  if (wanted.kind === 'any') return actual;
  if ('element' in wanted)
    return { kind: wanted.kind, element: refine(wanted.element, unifyTypes(memberTypes(actual))) };
  if (wanted.kind === 'tuple' && actual.kind === 'tuple') {
    return { kind: 'tuple', elements: wanted.elements.map((type, i) => refine(type, actual.elements[i])) };
  }
  if (wanted.kind === 'object' && actual.kind === 'object') {
    const attributes = mapEntries(wanted.attributes, (type, name) =>
      refine(type, actual.attributes.get(name)),
    );
    return { kind: 'object', attributes };
  }
  return wanted;
}

function within(place: Place, key: string | number): Place {
  if (place.secret) return place;
  return { path: `${place.path}[${typeof key === 'string' ? `"${key}"` : key}]`, secret: false };
}

function failure(summary: string, { path }: Place): Diagnostic {
  return new Diagnostic({ summary: path ? `${summary} at ${path}` : summary });
}
