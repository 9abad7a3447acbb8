import { Cache } from '../../support/cache.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { onDemand } from '../../support/suspend.ts';
import { defineFunction } from '../eval/function.ts';
import { MAX_SIZE, checkSize, spendOnConverting, withinLimits } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { spend, unrepeated } from '../eval/steps.ts';
import { fromJson, toJson } from '../values/json.ts';
import { quote } from '../values/quote.ts';
import { ANY, STRING } from '../values/type.ts';
import { stringValue, type Value } from '../values/value.ts';
import { fromBase64, toText, withoutBom } from './bytes.ts';
import type { Builtins, FunctionHost } from './host.ts';
import { refuse, textFunction } from './result.ts';
import { toYaml } from './yaml-encode.ts';

const iconv = onDemand(async () => (await import('iconv-lite')).default);
const csv = onDemand(() => import('./csv.ts'));
const yaml = onDemand(() => import('./yaml-decode.ts'));
const gzip = onDemand(() => import('./gzip/gzip.ts'));
const zlib = onDemand(() => import('node:zlib'));

function encoder(encode: (value: Value) => string): (host: FunctionHost) => HclFunction {
  return ({ secrets }) =>
    defineFunction({
      params: [param.value('value', { nullable: true })],
      returns: STRING,
      run(value) {
        spendOnConverting(value);
        // In the text, no mark tells the keys from the rest.
        if (secrets && !secrets.isEmpty) secrets.noteKeys(value);
        return stringValue(encode(value));
      },
    });
}

/** Many units decode the same file, and values are immutable, so they share the result. */
function decoder(decode: (text: string) => Value): (host: FunctionHost) => HclFunction {
  const decoded = new Cache<Value>('command');
  return ({ caches }) =>
    defineFunction({
      params: [param.string('text')],
      returns: ANY,
      run: (text) =>
        caches.get(decoded, text, () => unrepeated(() => withinLimits(decode(withoutBom(text))))),
    });
}

/** Counts the work first, since nothing can stop JSON.parse. */
function decodeJson(text: string): Value {
  let steps = 10 + text.length / 16;
  for (let index = 0, isQuoted = false; index < text.length; index++) {
    const character = text[index];
    if (character === '"') isQuoted = !isQuoted;
    else if (character === '\\') index++;
    else if (!isQuoted) steps += character === '{' ? 8 : character === '[' ? 4 : character === ',' ? 3 : 0;
  }
  spend(steps);
  return fromJson(text);
}

function checkEncoding(name: string): void {
  spend(name.length / 4);
  // iconv-lite also knows names that are not in the IANA registry.
  if (/^(hex|base64|binary|utf\d.*)$/i.test(name) || !iconv().encodingExists(name)) {
    throw new Diagnostic({
      summary: `${quote(name)} is not a character encoding that we know`,
      fix: 'Use an IANA name, such as UTF-16LE or ISO-8859-1.',
      unsupported: 'feature',
    });
  }
}

const isUtf16 = (name: string): boolean => name.toUpperCase() === 'UTF-16';

function encodeText(text: string, encoding: string): string {
  checkEncoding(encoding);
  if (isUtf16(encoding)) return encodeText(`\ufeff${text}`, 'UTF-16BE');
  const bytes = iconv().encode(text, encoding);
  if (iconv().decode(bytes, encoding, { stripBOM: false }) !== text)
    refuse(`The text has characters that ${encoding} lacks`);
  return bytes.toString('base64');
}

function decodeText(base64: string, encoding: string): string {
  checkEncoding(encoding);
  const bytes = fromBase64(base64);
  if (isUtf16(encoding))
    return withoutBom(decodeText(base64, bytes[0] === 0xff && bytes[1] === 0xfe ? 'UTF-16LE' : 'UTF-16BE'));
  const text = iconv().decode(bytes, encoding, { stripBOM: false }).toWellFormed();
  return text.includes('\ufffd') ? refuse(`The data is not valid ${encoding}`) : text;
}

function urlEncode(text: string): string {
  spend(text.length / 4);
  return encodeURIComponent(text.toWellFormed())
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
}

/** As in OpenTofu, bytes that are not UTF-8 become U+FFFD. */
function urlDecode(text: string): string {
  spend(text.length / 4);
  if (/%(?![\da-f]{2})/i.test(text))
    refuse('A % in the text is not followed by two hexadecimal digits', 'Write a percent sign as %25.');
  return text
    .replaceAll('+', ' ')
    .replace(/(?:%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());
}

function gunzip(base64: string): string {
  const { gunzipSync } = zlib();
  const bytes = fromBase64(base64);
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_SIZE }).toString();
  } catch (error) {
    if (error instanceof RangeError) checkSize(Infinity);
    return refuse('The data is not in gzip format');
  }
}

const base64Gzip = (): HclFunction =>
  textFunction(['text'], (text) => gzip().gzip(Buffer.from(text)).toString('base64'));

export const ENCODING_FUNCTIONS: Builtins = {
  base64encode: () => textFunction(['text'], (text) => Buffer.from(text).toString('base64')),
  base64decode: () => textFunction(['text'], (text) => toText(fromBase64(text))),
  // Terragrunt 1.2 has other bytes under the first name. Following it would replace machines over their user data.
  base64gzip: base64Gzip,
  base64gzip_compat: base64Gzip,
  base64gunzip: () => textFunction(['text'], gunzip),
  textencodebase64: () => textFunction(['text', 'encoding'], encodeText),
  textdecodebase64: () => textFunction(['text', 'encoding'], decodeText),
  urlencode: () => textFunction(['text'], urlEncode),
  urldecode: () => textFunction(['text'], urlDecode),
  jsonencode: encoder(toJson),
  yamlencode: encoder(toYaml),
  jsondecode: decoder(decodeJson),
  yamldecode: decoder((text) => yaml().fromYaml(text)),
  csvdecode: decoder((text) => csv().fromCsv(text)),
};
