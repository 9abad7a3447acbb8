import { secretsInJson } from './keys.ts';

/** A text without what printing may add to it or change in it. */
export interface Reading {
  readonly pattern: RegExp;
  readonly replace: (match: string) => string;
}

const LAYOUT = /[\s\p{Cc}│]+/gu;

/** Engines indent, wrap at spaces, and start each line of an error with a bar. */
export const UNWRAPPED: Reading = { pattern: LAYOUT, replace: () => '' };

/** Also reads the escapes of JSON, Go and HCL, however many times a text was quoted. */
export const UNESCAPED: Reading = {
  pattern:
    /[\s\p{Cc}│]+|\\+(?:u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|x[\da-fA-F]{2}|[abfnrtv])?|\$+\{?|%+\{?/gu,
  replace(match) {
    if (/^[$%]/.test(match)) return match.endsWith('{') ? match.slice(-2) : match;
    const code = match.slice(match.lastIndexOf('\\') + 2);
    if (!match.startsWith('\\') || !code) return '';
    return String.fromCodePoint(parseInt(code, 16)).replace(LAYOUT, '');
  },
};

export const read = (text: string, { pattern, replace }: Reading): string => text.replace(pattern, replace);

/** Shorter secrets count only as whole words, or they would eat into every other name. */
export const DISTINCTIVE = 8;

/** What stands for a secret in a text that has been through one of the readings. */
export function formsOf(secret: string): string[] {
  const parts = [secret, secret.normalize(), ...secretsInJson(secret), ...roundingsOf(secret)];
  return [...new Set([...parts, ...parts.flatMap((part) => part.split(/\r?\n/).map((line) => line.trim()))])]
    .flatMap((part) => [part, ...encodingsOf(part)])
    .flatMap((form) => [read(form, UNWRAPPED), read(form, UNESCAPED)])
    .filter((form) => /[\p{L}\p{N}]|.{4}/u.test(form));
}

/** A variable of type number drops spare zeros, and a summary's doubles keep only the first digits. */
const roundingsOf = (text: string): string[] =>
  /^[-+]?\d+(\.\d+)?$/.test(text) ? [String(Number(text))] : [];

function encodingsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  const base64 = bytes.toString('base64');
  // A short secret is known by the quotes around it, so an escape at its edge has to be part of it.
  if (text.length < DISTINCTIVE) return [base64, JSON.stringify(text).slice(1, -1)];
  // Within a longer text, Base64 depends on which of three bytes the secret starts at.
  const inner = [0, 1, 2]
    .map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'))
    .filter(({ length }) => length >= DISTINCTIVE);
  const inPath = encodeURIComponent(bytes.toString());
  const inQuery = inPath
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll('%20', '+');
  return [...new Set([base64, ...inner, inPath, inQuery])];
}
