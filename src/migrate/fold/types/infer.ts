import { childrenOf, isSequence, type Value } from '../../../hcl/values/value.ts';
import { allDefined, allEqual, haveSameKeys, keyCode, objectCode } from '../../model/syntax.ts';
import { ofElement, type TypeVisibility } from './visibility.ts';

/** The type that holds all the values, and changes none in a way that shows. Undefined unless there is one. */
export function typeFor(values: Value[], visibility: TypeVisibility): string | undefined {
  const isStructure = values.every(({ kind }) => kind === 'tuple' || kind === 'object');
  const evident = plainType(values) ?? collectionType(values, visibility) ?? recordType(values, visibility);
  return evident ?? (isStructure ? 'any' : undefined);
}

function plainType(values: readonly Value[]): string | undefined {
  const kinds = values.map(({ kind }) => kind);
  return allEqual(kinds) ? kinds.find((kind) => /^(string|number|bool)$/.test(kind)) : undefined;
}

function innerType(values: Value[], outer: TypeVisibility): string | undefined {
  const visibility = ofElement(outer);
  return plainType(values) ?? recordType(values, visibility, true) ?? collectionType(values, visibility);
}

function collectionType(values: readonly Value[], visibility: TypeVisibility): string | undefined {
  const children = values.flatMap((value) => [...childrenOf(value)]);
  const kind = values.every(isSequence) ? 'list' : values.every((value) => value.kind === 'object') && 'map';
  const element = kind && visibility !== 'all' && children.length > 0 && innerType(children, visibility);
  return element ? `${kind}(${element})` : undefined;
}

/** An object type drops a key that is added later, so a whole setting whose values are all alike gets none. */
function recordType(values: Value[], visibility: TypeVisibility, isInner = false): string | undefined {
  const records = values.map((value) => (value.kind === 'object' ? value.entries : undefined));
  if (!allDefined(records) || !haveSameKeys(records)) return undefined;
  const keys = [...(records[0]?.keys() ?? [])];
  // A type's attribute names cannot be quoted.
  if (keys.length === 0 || keys.some((key) => keyCode(key) !== key)) return undefined;
  const valuesAt = (key: string): Value[] => records.flatMap((each) => each.get(key) ?? []);
  const types = keys.map((key) => innerType(valuesAt(key), visibility));
  if (!allDefined(types) || (!isInner && allEqual(types))) return undefined;
  return `object(${objectCode(keys.map((key, at) => `${key} = ${types[at]}`))})`;
}
