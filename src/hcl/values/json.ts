import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import { lineAt } from '../../support/source.ts';
import { numberToText, numberValue } from './number.ts';
import { sortedEntries } from './order.ts';
import { boolValue, composed, NULL, objectValue, stringValue, tupleValue, type Value } from './value.ts';

/** How deep data from a JSON or YAML text may nest. Everything that walks a value recurses. */
export const MAX_DATA_DEPTH = 256;

/** Compact, with sorted keys and exact numbers. Ignores marks: the caller decides what may be shown. */
export function toJson(value: Value): string {
  switch (value.kind) {
    case 'unknown':
      throw new Diagnostic({ summary: 'Cannot write a value as JSON before it is known' });
    case 'null':
      return 'null';
    case 'bool':
      return String(value.value);
    case 'string':
      return jsonString(value.value);
    case 'number':
      if (!value.value.isFinite()) throw new Diagnostic({ summary: 'Cannot write infinity as JSON' });
      return numberToText(value.value);
    case 'object':
    case 'map':
      return `{${sortedEntries(value.entries)
        .map(([key, item]) => `${jsonString(key)}:${toJson(item)}`)
        .join()}}`;
    default:
      return `[${value.items.map(toJson).join()}]`;
  }
}

function jsonString(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Finds every number that a 64-bit float might round. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** Arrays become tuples, and numbers keep every digit. Throws a diagnostic that quotes none of the text. */
export function fromJson(text: string): Value {
  if (!LONG_NUMBER.test(text)) return fromParsed(parseJson(text), false, 0);
  parseJson(text);
  // JSON.parse would round numbers, so they pass through it as strings. A first letter tells the two apart.
  const tagged = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  return fromParsed(JSON.parse(tagged), true, 0);
}

/** As `JSON.parse`, which is faster than `fromJson` but rounds numbers. Throws the same diagnostic. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Diagnostic({ summary: 'The text is not valid JSON', detail: explain(messageOf(error), text) });
  }
}

const STRING_OR_BRACKET = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]/g;

/** The object under one key at the top of a valid JSON text. Reads no further than that. */
export function objectInJson(text: string, key: string): Value | undefined {
  let depth = 0;
  let start: number | undefined;
  let previous = '';
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === '{' && depth === 1 && previous === `"${key}"`) start = index;
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (start !== undefined && depth === 1) return fromJson(text.slice(start, index + 1));
    previous = token;
  }
  return undefined;
}

/** Node's message quotes the text around the fault, which may be secret, or else gives its offset. */
function explain(message: string, text: string): string {
  const cause = message
    .replace(/(^|, )(\.\.\.)?".*is not valid JSON$/s, '')
    .replace(/ at position (\d+).*/, (_, offset: string) => ` at line ${lineAt(text, Number(offset))}`);
  return `${cause || 'Unexpected word'}.`;
}

function fromParsed(data: unknown, isTagged: boolean, depth: number): Value {
  if (typeof data === 'number') return numberValue(data);
  if (typeof data === 'string')
    return isTagged && data.startsWith('n')
      ? numberValue(data.slice(1))
      : stringValue(textIn(data, isTagged));
  if (typeof data === 'boolean') return boolValue(data);
  if (typeof data !== 'object' || data === null) return NULL;
  if (depth >= MAX_DATA_DEPTH) {
    throw new Diagnostic({
      summary: `The JSON text nests more than ${MAX_DATA_DEPTH} levels deep`,
      unsupported: 'limit',
    });
  }
  if (Array.isArray(data)) return tupleValue(data.map((item) => fromParsed(item, isTagged, depth + 1)));
  const entries = new Map<string, Value>();
  for (const key of Object.keys(data)) {
    const item = (data as Record<string, unknown>)[key];
    entries.set(composed(textIn(key, isTagged)), fromParsed(item, isTagged, depth + 1));
  }
  return objectValue(entries);
}

const textIn = (text: string, isTagged: boolean): string => (isTagged ? text.slice(1) : text).toWellFormed();
