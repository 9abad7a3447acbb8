import { defineFunction } from '../eval/function.ts';
import { checkItems, checkSize } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { spend } from '../eval/steps.ts';
import { BOOL, listOf, STRING } from '../values/type.ts';
import { boolValue, stringValue } from '../values/value.ts';
import { graphemes, sliceGraphemes } from './graphemes.ts';
import type { Builtins } from './host.ts';
import { lowerCase, titleCase, upperCase } from './letter-case.ts';
import { replaceMatches } from './regex.ts';
import { checkWidth, joinWithinLimit, occurrences, stringList, textFunction } from './result.ts';

function predicate(name: string, holds: (text: string, part: string) => boolean): HclFunction {
  return defineFunction({
    params: [param.string('text'), param.string(name)],
    returns: BOOL,
    run: (text, part) => boolValue(holds(text, part)),
  });
}

function trim(text: string, unwanted: (character: string) => boolean): string {
  let [start, end] = [0, text.length];
  const widthAt = (index: number): number => ((text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1);
  while (start < end && unwanted(text.slice(start, start + widthAt(start)))) start += widthAt(start);
  while (start < end && unwanted(text.slice(end - widthAt(end - 2), end))) end -= widthAt(end - 2);
  spend((text.length - end + start) / 3);
  return text.slice(start, end);
}

function replace(text: string, search: string, replacement: string): string {
  const count = occurrences(text, search);
  checkSize(text.length + count * (replacement.length - search.length));
  spend(count / 3);
  return (search ? text.split(search) : ['', ...text, '']).join(replacement);
}

function split(text: string, separator: string): string[] {
  const count = occurrences(text, separator);
  checkItems(count);
  spend(2 * count);
  return separator ? text.split(separator) : [...text];
}

function reverse(text: string): string {
  spend(text.length / 2);
  return [...graphemes(text)].reverse().join('');
}

function trimCharacters(text: string, characters: string): string {
  spend(characters.length / 4);
  const unwanted = new Set(characters);
  return trim(text, (one) => unwanted.has(one));
}

function substring(text: string, offset: number, length: number): string {
  // Terragrunt reads a length of 0 as "all the rest" when the offset counts from the end.
  return sliceGraphemes(text, offset, length < 0 || (length === 0 && offset < 0) ? undefined : length);
}

export const STRING_FUNCTIONS: Builtins = {
  upper: () => textFunction(['text'], upperCase),
  lower: () => textFunction(['text'], lowerCase),
  title: () => textFunction(['text'], titleCase),
  strrev: () => textFunction(['text'], reverse),
  chomp: () => textFunction(['text'], (text) => text.replace(/(?<![\r\n])[\r\n]+$/, '')),
  trim: () => textFunction(['text', 'characters'], trimCharacters),
  trimspace: () => textFunction(['text'], (text) => trim(text, (one) => /\p{White_Space}/u.test(one))),
  trimprefix: () =>
    textFunction(['text', 'prefix'], (text, prefix) =>
      text.startsWith(prefix) ? text.slice(prefix.length) : text,
    ),
  trimsuffix: () =>
    textFunction(['text', 'suffix'], (text, suffix) =>
      text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
    ),
  startswith: () => predicate('prefix', (text, prefix) => text.startsWith(prefix)),
  endswith: () => predicate('suffix', (text, suffix) => text.endsWith(suffix)),
  strcontains: () => predicate('part', (text, part) => text.includes(part)),
  replace: (host) =>
    textFunction(['text', 'search', 'replacement'], (text, search, replacement) => {
      if (/^\/.*\/$/s.test(search)) return replaceMatches(host, search.slice(1, -1), text, replacement);
      return replace(text, search, replacement);
    }),
  substr: () =>
    defineFunction({
      params: [param.string('text'), param.integer('offset'), param.integer('length')],
      returns: STRING,
      run: (text, offset, length) => stringValue(substring(text, offset, length)),
    }),
  indent: () =>
    defineFunction({
      params: [param.integer('width'), param.string('text')],
      returns: STRING,
      run: (width, text) => stringValue(replace(text, '\n', `\n${' '.repeat(checkWidth(width))}`)),
    }),
  join: () =>
    defineFunction({
      params: [param.string('separator'), param.strings('list')],
      variadic: param.strings('list'),
      returns: STRING,
      run: (separator, first, rest) => stringValue(joinWithinLimit([first, ...rest].flat(), separator)),
    }),
  split: () =>
    defineFunction({
      params: [param.string('separator'), param.string('text')],
      returns: listOf(STRING),
      run: (separator, text) => stringList(split(text, separator)),
    }),
};
