import { isMockMark } from '../../config/dependencies/mock-outputs.ts';
import { pathText, secretsIn } from '../../config/origins/value-path.ts';
import { hclString, toHcl } from '../../hcl/syntax/write.ts';
import { toJson } from '../../hcl/values/json.ts';
import { deepMarks, SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { sortedEntries } from '../../hcl/values/order.ts';
import { type Entries, isMapping, isSequence, mapEntries, type Value } from '../../hcl/values/value.ts';
import type { ModuleVariables } from '../../module/tfvars.ts';
import { type Conceal, concealer, HIDDEN } from '../../support/secrets/secrets.ts';

/** A value as one line of HCL, without what is sensitive. */
export function valueText(value: Value): string {
  if (value.marks?.has(SENSITIVE)) return HIDDEN;
  if (isMapping(value)) {
    const keyText = (key: string): string => (pathText([key]) === key ? key : hclString(key));
    const entries = sortedEntries(value.entries).map(([key, item]) => `${keyText(key)} = ${valueText(item)}`);
    return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
  }
  if (isSequence(value)) return `[${value.items.map(valueText).join(', ')}]`;
  return value.kind === 'unknown' ? '(not known yet)' : toHcl(value);
}

export const isSensitive = (value: Value | undefined): boolean => !!value && deepMarks(value).has(SENSITIVE);

export const isMock = (value: Value | undefined): boolean =>
  !!value && [...deepMarks(value)].some(isMockMark);

/** The inputs, with those marked whose variables the module declares sensitive. */
export function markedInputs(inputs: Entries, { declared }: ModuleVariables): Entries {
  return mapEntries(inputs, (value, name) =>
    declared?.get(name)?.sensitive ? withMarks(value, new Set([SENSITIVE])) : value,
  );
}

/** A shorter text equals a secret more often by chance than because it is that secret. */
const SHORTEST_TRACED = 4;

/** Hides these values' secrets also where they stand unmarked, as in a local or in source text. */
export function concealerOf(values: Iterable<Value>): Conceal {
  return concealer(
    [...values].flatMap((value) => secretsIn(value)).filter(({ length }) => length >= SHORTEST_TRACED),
  );
}

/** A password may hold a slash. A user alone may be a token, except over SSH. */
const USER_AND_PASSWORD = /(?<=:\/\/)(?:[^/:\s"[]*:(?!\d+\/)[^?\s"]*|(?<!\bssh:\/\/)[^/\s"]+)@/g;
const SECRET_PARAMETER =
  /([?&](?:sig|[\w-]*(?:(?:ssh|api|access)[_-]?key|secret|token|signature|password|credential)[\w-]*)=)[^&\s"]+/gi;

/** Hides the password, token or key in any address. Unlike `redactUrl` it keeps the rest, which may be what differs. */
export function withoutCredentials(text: string): string {
  return text.replace(USER_AND_PASSWORD, `${HIDDEN}@`).replace(SECRET_PARAMETER, `$1${HIDDEN}`);
}

/** Not through `JSON.parse`, which would round large numbers. */
export function indentedJson(value: Value, indent = ''): string {
  const inner = `${indent}  `;
  if (!isSequence(value) && !isMapping(value)) return toJson(value);
  const [open, close] = isSequence(value) ? '[]' : '{}';
  const lines = isSequence(value)
    ? value.items.map((item) => indentedJson(item, inner))
    : sortedEntries(value.entries).map(
        ([name, item]) => `${JSON.stringify(name)}: ${indentedJson(item, inner)}`,
      );
  return lines.length === 0
    ? `${open}${close}`
    : `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}
