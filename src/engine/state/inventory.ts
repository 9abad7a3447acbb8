import { memberOf } from '../../support/member-of.ts';
import { isOpaqueKey } from '../../support/secrets/keys.ts';
import { concealer, HIDDEN } from '../../support/secrets/secrets.ts';
import { type Instance, markedInstancesOf, type State } from './state.ts';

/** All that may be shown of a managed object. */
export interface ListedResource {
  readonly address: string;
  /** Null when it has none, or when `sensitive`. */
  readonly id: string | null;
  readonly sensitive: boolean;
  /** The key of an object that waits to be destroyed. */
  readonly deposed?: string;
}

/** A state need not mark what a provider's schema calls sensitive, so these names count as marks. */
const SECRET_NAME =
  /(password|passphrase|secret|token|credentials?|connection_string|plaintext|(private|secret|api)_key(_[a-z0-9]+)?|secret_(string|binary|data))$/i;

/** Their id may be the secret itself, or its unsalted digest. */
const SECRET_TYPE =
  /^random_(?!pet$)|^local_(sensitive_)?file$|^template_|_(password|token|api_?key|secret_id)$/;

/** With a user or a query, as in a signed URL. */
const SECRET_URL = /:\/\/([^/]*@|.*\?)/s;

/** Data sources are left out, though their secrets count. `known` are the secrets of the unit's config. */
export function inventoryOf(state: State, known: Iterable<string> = []): ListedResource[] {
  const objects = markedInstancesOf(state).map(([instance, paths]) => ({
    instance,
    secrets: secretsOf(instance, paths),
  }));
  // A provider may build one resource's id from another's secret, and no mark follows it there.
  const conceal = concealer([
    ...known,
    ...sensitiveOutputs(state),
    ...objects.flatMap(({ secrets }) => secrets),
  ]);
  const holdsSecret = (text: string): boolean => conceal(`"${text}"`) !== `"${text}"`;
  return objects
    .filter(({ instance }) => instance.isManaged)
    .map(({ instance: { address, type, attributes, deposed }, secrets }) => {
      const [id] = textsIn(memberOf(attributes, 'id'));
      const sensitive =
        id !== undefined &&
        (SECRET_TYPE.test(type) || SECRET_URL.test(id) || secrets.includes(id) || holdsSecret(id));
      return {
        address: address.replace(/\["((?:[^"\\]|\\.)*)"\]/g, (whole, key: string) =>
          holdsSecret(key) ? `[${HIDDEN}]` : whole,
        ),
        id: sensitive ? null : (id ?? null),
        sensitive,
        deposed,
      };
    });
}

function secretsOf({ type, attributes }: Instance, paths: unknown): string[] {
  const marked = (Array.isArray(paths) ? paths : []).map((steps: unknown) =>
    [steps].flat().reduce(follow, attributes),
  );
  const generated = type === 'random_password' ? memberOf(attributes, 'result') : undefined;
  return [...marked, generated, ...namedSecrets(attributes)].flatMap(textsAndKeysIn);
}

/** A step that cannot be followed marks all that it started from. */
function follow(data: unknown, step: unknown): unknown {
  const [key = ''] = textsIn(memberOf(step, 'value'));
  const inner = memberOf(untyped(data), key);
  return inner === undefined ? data : inner;
}

const namedSecrets = (data: unknown): unknown[] =>
  entriesIn(data).flatMap(([name, part]) => (SECRET_NAME.test(name) ? [part] : namedSecrets(part)));

function sensitiveOutputs({ text }: State): string[] {
  return entriesIn(memberOf(JSON.parse(text), 'outputs')).flatMap(([, output]) =>
    memberOf(output, 'sensitive') ? textsAndKeysIn(memberOf(output, 'value')) : [],
  );
}

function textsIn(data: unknown): string[] {
  const bare = untyped(data);
  if (typeof bare === 'string' || typeof bare === 'number') return bare === '' ? [] : [String(bare)];
  return entriesIn(bare).flatMap(([, part]) => textsIn(part));
}

const keysIn = (data: unknown): string[] =>
  entriesIn(untyped(data)).flatMap(([key, part]) => [key, ...keysIn(part)]);

const textsAndKeysIn = (data: unknown): string[] => [...textsIn(data), ...keysIn(data).filter(isOpaqueKey)];

/** A value of no fixed type is stored together with its type. */
function untyped(data: unknown): unknown {
  const names = entriesIn(data).map(([name]) => name);
  return names.length === 2 && names.sort().join() === 'type,value' ? memberOf(data, 'value') : data;
}

const entriesIn = (data: unknown): [string, unknown][] =>
  typeof data === 'object' ? Object.entries(data ?? {}) : [];
