import { sameType } from './type.ts';
import { isMapping, isSequence, isWhollyKnown, typeOf, type Value } from './value.ts';

/** HCL's `==`, which converts nothing and ignores marks. Undefined when an unknown leaves it open. */
export function equals(a: Value, b: Value): boolean | undefined {
  if (a.kind === 'unknown' || b.kind === 'unknown') return undefined;
  if (a.kind !== b.kind) return false;
  if (a.kind === 'null') return true;
  if (a.kind === 'string' && b.kind === 'string') return a.value === b.value;
  if (!isWhollyKnown(a) || !isWhollyKnown(b)) return undefined;
  return sameType(typeOf(a), typeOf(b)) && fingerprint(a) === fingerprint(b);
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
