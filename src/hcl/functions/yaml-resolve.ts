import { convert } from '../values/convert.ts';
import { numberFromText, numberValue } from '../values/number.ts';
import { quote } from '../values/quote.ts';
import { STRING } from '../values/type.ts';
import { boolValue, NULL, stringValue, type Value } from '../values/value.ts';
import { fromBase64 } from './bytes.ts';
import { refuse } from './result.ts';
import { parseTimestamp, timestampText } from './timestamp.ts';

const DATE_AND_TIME =
  /^(\d{4}-\d\d?-\d\d?)(?:[Tt](\d\d?:\d\d?:\d\d?)(?:\.\d+)?(Z|[+-]\d\d:\d\d)| +(\d\d?:\d\d?:\d\d?)(?:\.\d+)?)?$/;

export interface Scalar {
  readonly style: 'plain' | 'quoted' | 'block';
  readonly text: string;
}

/** Terragrunt reads booleans and dates as YAML 1.1 does, and numbers as 1.2 does. `tag` is as written: `!!str`. */
export function scalarValue({ style, text }: Scalar, tag: string | undefined): Value {
  if (tag && !/^!!(str|int|float|bool|null|timestamp|binary)$/.test(tag)) refuseTag(tag);
  if (tag === '!!binary') fromBase64(text);
  if (tag === '!!null') return NULL;
  if (style === 'quoted' || tag === '!!str' || tag === '!!binary') return stringValue(text.toWellFormed());
  const value = resolve(text);
  if (!value && tag) refuse(`${quote(text)} is not a valid ${tag}`);
  if (!value) return stringValue(text);
  // Terragrunt reads a block as if it were plain, and writes the result out again: `yes` becomes "true".
  return style === 'block' && !tag && value !== NULL ? convert(value, STRING) : value;
}

export function refuseTag(tag: string): never {
  return refuse(`The YAML tag ${tag} is not supported`);
}

const spelled = (value: Value, words: string): [string, Value][] =>
  words.split(' ').map((word) => [word, value]);

const WORDS = new Map([
  ['', NULL],
  ...spelled(NULL, '~ null Null NULL'),
  ...spelled(boolValue(true), 'y Y yes Yes YES on On ON true True TRUE'),
  ...spelled(boolValue(false), 'n N no No NO off Off OFF false False FALSE'),
]);
const LONGEST_WORD = 5;

function resolve(text: string): Value | undefined {
  if (!/^[\d.+-]/.test(text)) return text.length > LONGEST_WORD ? undefined : WORDS.get(text);
  if (/^\.(nan|NaN|NAN)$/.test(text)) refuse('NaN is not a number that HCL can hold');
  if (/^[+-]?\.(inf|Inf|INF)$/.test(text)) return numberValue(text.startsWith('-') ? -Infinity : Infinity);
  if (/^0(x[\da-fA-F]+|o[0-7]+)$/.test(text)) return numberValue(String(BigInt(text)));
  return /\d/.test(text) ? (numberFromText(text) ?? dateValue(text)) : undefined;
}

function dateValue(text: string): Value | undefined {
  const [, date, zonedTime, zone = 'Z', localTime] = DATE_AND_TIME.exec(text) ?? [];
  if (!date) return undefined;
  const padded = `${date} ${zonedTime ?? localTime ?? '0:0:0'}`.replace(/\b\d\b/g, '0$&');
  const moment = parseTimestamp(padded.replace(' ', 'T') + zone);
  return moment && stringValue(timestampText(moment));
}
