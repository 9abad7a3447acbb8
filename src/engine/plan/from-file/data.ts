import { memberOf } from '../../../support/member-of.ts';
import { unfamiliar } from '../packed-value.ts';

/** Stands for a part that is known only after apply. */
export const UNKNOWN = Symbol('unknown');

/** `like` is the same object as a state holds it, where there is one. */
export type ReadData = (bytes: Uint8Array, like?: unknown) => unknown;

/** A number that fits neither an integer nor a float is packed as text, and so looks like a string. */
const MAY_BE_NUMBER = /^-?(\d+\.\d*[1-9]|\d{19,})$/;

/** Takes the place of `like` in a value whose type has no number. */
const NO_NUMBERS = Symbol('no numbers');

/** Reads a packed value as JSON has it, without the provider's schema. The reader throws where it would need that. */
export async function packedDataReader(): Promise<ReadData> {
  const { decode, ExtData } = await import('@msgpack/msgpack');
  const dataOf = (packed: unknown, like: unknown): unknown => {
    const part = (item: unknown, key: string | number): unknown =>
      dataOf(item, like === NO_NUMBERS ? like : memberOf(like, key));
    if (packed instanceof ExtData) return UNKNOWN;
    if (typeof packed === 'string') return textOrNumber(packed, like);
    if (typeof packed !== 'object' || packed === null) return packed;
    if (Array.isArray(packed)) {
      // Where the schema allows any type, the value follows its own.
      const [type, value] = packed as unknown[];
      if (!(type instanceof Uint8Array)) return packed.map(part);
      const spelled = Buffer.from(type).toString();
      if (!spelled.includes('"number"')) return dataOf(value, NO_NUMBERS);
      return dataOf(value, JSON.stringify(memberOf(like, 'type')) === spelled && memberOf(like, 'value'));
    }
    if (Object.getPrototypeOf(packed) !== Object.prototype) unfamiliar();
    return Object.fromEntries(Object.entries(packed).map(([key, item]) => [key, part(item, key)]));
  };
  // The library drops the byte order mark of a long string.
  return (bytes, like) =>
    Buffer.from(bytes).includes('\ufeff') ? unfamiliar() : dataOf(decode(bytes), like);
}

function textOrNumber(text: string, like: unknown): string | number {
  if (like === NO_NUMBERS || typeof like === 'string' || !MAY_BE_NUMBER.test(text)) return text;
  return typeof like === 'number' ? Number(text) : unfamiliar();
}

/** A mask such as `after_unknown`: the shape of the data, with `true` for each part that `isFlagged`. */
export function maskOf(
  data: unknown,
  isFlagged: (part: unknown, path: Path) => boolean,
  path: Path = [],
): unknown {
  if (isFlagged(data, path)) return true;
  if (typeof data !== 'object' || data === null) return false;
  if (Array.isArray(data)) return data.map((item, index) => maskOf(item, isFlagged, [...path, index]));
  const members = Object.entries(data).map(([key, item]) => [key, maskOf(item, isFlagged, [...path, key])]);
  return Object.fromEntries(members.filter(([, mask]) => mask !== false)) as unknown;
}

export type Path = readonly (string | number)[];
