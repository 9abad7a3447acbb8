import { jsonIfValid } from '../fs/record.ts';
import { StringSearch } from './string-search.ts';

/** Each word of `db_password`, `tls.crt`, `oauth2ClientId` and `AWS_REGION` starts at one of these. */
const WORD_START = /[_\-./: ]|(?<=\p{Ll}{3}\d?|^\p{Ll}{2})(?=\p{Lu}\p{L})/u;
const CAPITALS = /^\p{Lu}{1,14}\d{0,3}$/u;
/** It may start with an abbreviation, as `DBPassword` does. */
const WORD = /^(\p{Lu}{2,5}(?=\p{Ll}{4})|\p{Lu}?)[\p{Ll}\p{Lo}\p{Lm}\p{M}]{0,18}(\d{1,3}\p{Ll}{0,8})?$/u;
const SHORTEST_SECRET = 8;

/**
 * A token, an ID or an email address is not made of words. Such a key of a sensitive map is hidden even where we did
 * not hand the map over, and so have no reason to hide names such as `host`, which every log is full of.
 */
export function isOpaqueKey(key: string): boolean {
  if (key.length < SHORTEST_SECRET) return false;
  const isWord = (word: string): boolean => WORD.test(word) || CAPITALS.test(word);
  return !/\p{L}/u.test(key) || !key.split(WORD_START).every(isWord);
}

/** Those that none of the texts holds as whole words. */
export function keysNotIn(texts: Iterable<string>, keys: ReadonlySet<string>): string[] {
  const left = new Set(keys);
  const text = [...texts].join('\n');
  for (const { string, start, end } of new StringSearch(keys).matchesIn(text))
    if (!/[\p{L}\p{N}]/u.test(text.charAt(start - 1) + text.charAt(end))) left.delete(string);
  return [...left];
}

/** What is to be hidden of JSON data that is sensitive as a whole. */
export function secretsInData(data: unknown, allKeys = false): string[] {
  if (typeof data === 'string' || typeof data === 'number') return [String(data)];
  return Object.entries(data ?? {}).flatMap(([key, part]) => [
    ...(!Array.isArray(data) && (allKeys || isOpaqueKey(key)) ? [key] : []),
    ...secretsInData(part, allKeys),
  ]);
}

/** The same of a text, if it is JSON. */
export const secretsInJson = (text: string, allKeys = false): string[] =>
  /^\s*[[{"]/.test(text) ? secretsInData(jsonIfValid(text), allKeys) : [];
