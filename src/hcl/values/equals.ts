import { sameType } from './type.ts';
import { isMapping, isSequence, isWhollyKnown, type Value } from './value.ts';

/** HCL's `==`, which converts nothing and ignores marks. Undefined when an unknown leaves it open. */
export function equals(a: Value, b: Value): boolean | undefined {
  if (a.kind === 'unknown' || b.kind === 'unknown') return undefined;
  if (a.kind !== b.kind) return false;
  if (a.kind === 'string' && b.kind === 'string') return a.value === b.value;
  return isWhollyKnown(a) && isWhollyKnown(b) ? equalsKnown(a, b) : undefined;
}

/** As `equals`, for two wholly known values. Reads no more of either than the smaller holds. */
export function equalsKnown(a: Value, b: Value): boolean {
  return a.kind === 'null' ? b.kind === 'null' : isSame(a, b);
}

/** Within a collection, nulls of different types differ. */
function isSame(a: Value, b: Value): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === 'number' && b.kind === 'number') return a.value.equals(b.value);
  if ('value' in a && 'value' in b) return a.value === b.value;
  if ('type' in a && 'type' in b) return sameType(a.type, b.type);
  if ('element' in a && 'element' in b && !sameType(a.element, b.element)) return false;
  if (isSequence(a) && isSequence(b))
    return a.items.length === b.items.length && a.items.every((item, i) => isSame(item, b.items[i] ?? item));
  if (!isMapping(a) || !isMapping(b) || a.entries.size !== b.entries.size) return false;
  for (const [key, item] of a.entries) {
    const other = b.entries.get(key);
    if (!other || !isSame(item, other)) return false;
  }
  return true;
}

/** Text that two known values of one type share exactly when they are equal. */
export function fingerprint(value: Value): string {
  if (isSequence(value)) return `[${value.items.map(fingerprint).join()}]`;
  if (isMapping(value)) {
    const entries = [...value.entries].map(([key, item]) => JSON.stringify(key) + fingerprint(item));
    return `{${entries.sort().join()}}`;
  }
  if (value.kind === 'string') return JSON.stringify(value.value);
  return 'value' in value ? value.value.toString() : value.kind;
}
