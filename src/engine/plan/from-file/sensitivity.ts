import { isDeepStrictEqual } from 'node:util';
import { memberOf } from '../../../support/member-of.ts';
import { UNKNOWN } from './data.ts';

interface Masked {
  readonly data: unknown;
  readonly sensitive: unknown;
}

/** An object before or after its change. */
export interface Side extends Masked {
  /** The engine has marked what the provider's schema holds sensitive, as well as what the code does. */
  readonly hasSchemaMarks: boolean;
}

export interface ChangedObject {
  /** The provider and the type of resource. */
  readonly schema: string;
  readonly before: Side;
  readonly after: Side;
}

/**
 * Whether these masks hide all that those of `show -json` would. A plan's file lacks the schema's marks on some sides,
 * such as the new object of a replacement. Each part of those must be hidden already, or stand where an object that
 * has the marks shows that the schema puts none.
 */
export function hidesEverySecret(objects: readonly ChangedObject[]): boolean {
  const unhiddenPlaces = (hasSchemaMarks: boolean): string[] =>
    objects.flatMap(({ schema, before, after }) => {
      const placesIn = (side: Side, other: Side): string[] =>
        side.data !== null && side.hasSchemaMarks === hasSchemaMarks ? unhidden(side, other, schema) : [];
      return [...placesIn(before, after), ...placesIn(after, before)];
    });
  const doubtful = unhiddenPlaces(false);
  const plain = new Set(doubtful.length > 0 ? unhiddenPlaces(true) : []);
  return doubtful.every((place) => plain.has(place));
}

/** The places of the known parts that neither side of a change hides. All items of a list have one place. */
function unhidden(side: Masked, other: Masked, place: string): string[] {
  const { data } = side;
  if (side.sensitive === true || data === UNKNOWN) return [];
  if (other.sensitive === true && (data === null || isDeepStrictEqual(data, other.data))) return [];
  const within = Object.keys(typeof data === 'object' ? (data ?? {}) : {}).flatMap((key) =>
    unhidden(
      member(side, key),
      member(other, key),
      place + (Array.isArray(data) ? '[]' : JSON.stringify(key)),
    ),
  );
  return [place, ...within];
}

const member = ({ data, sensitive }: Masked, key: string): Masked => ({
  data: memberOf(data, key),
  sensitive: memberOf(sensitive, key),
});
