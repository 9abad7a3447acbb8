import type { RE2JS } from 're2js';
import { Cache } from '../../support/cache.ts';
import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import { onDemand } from '../../support/suspend.ts';
import { defineFunction } from '../eval/function.ts';
import { checkSize } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import { paced, spend, unrepeated } from '../eval/steps.ts';
import { quote } from '../values/quote.ts';
import { ANY, listOf, STRING } from '../values/type.ts';
import {
  listValue,
  mapEntries,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  typeOf,
  type Value,
} from '../values/value.ts';
import type { Builtins, FunctionHost } from './host.ts';
import { refuse } from './result.ts';

const PATTERNS = new Cache<RE2JS>('command');

const re2 = onDemand(() => import('re2js'));

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, then each group. Null for a group that took no part. */
  readonly groups: readonly (string | null)[];
}

/** The opener of a named group, or else an escape or a class, which may only look as if it held one. */
const NAMED_GROUP = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\(\?P?<(\w+)>/gs;

/** Go lets groups share a name and re2js does not, so each name gets its offset as a suffix. */
const withUniqueNames = (pattern: string): string =>
  pattern.replace(NAMED_GROUP, (token, name: string | undefined, offset: number) =>
    name ? `(?P<${name}_${offset}>` : token,
  );

/** Each named group's name as written, and its number, in order. */
function namedGroups(regex: RE2JS): [string, number][] {
  return Object.entries(regex.namedGroups()).map(([name, number]) => [name.replace(/_\d+$/, ''), number]);
}

function compile(host: FunctionHost, pattern: string): RE2JS {
  const { RE2JS } = re2();
  return host.caches.get(PATTERNS, pattern, () => {
    unrepeated(() => spend(200 + 10 * pattern.length));
    try {
      return RE2JS.compile(withUniqueNames(pattern));
    } catch (error) {
      throw new Diagnostic({
        summary: `${quote(pattern)} is not a valid regular expression`,
        detail: messageOf(error),
        fix: 'Use RE2 syntax, which has no lookaround and no backreferences.',
      });
    }
  });
}

/** As in Go, an empty match does not count right after another match. */
function* matchesOf(regex: RE2JS, text: string): Generator<Match, undefined> {
  spend(15 + text.length / 2);
  const matcher = regex.matcher(text);
  for (let from = 0, previousEnd = -1; from <= text.length && matcher.find(from);) {
    const [start, end] = [matcher.start(), matcher.end()];
    spend(8 + 4 * regex.groupCount());
    if (end > previousEnd) {
      yield {
        start,
        end,
        groups: Array.from({ length: regex.groupCount() + 1 }, (_, i) => matcher.group(i)),
      };
    }
    previousEnd = end;
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

function forEachMatch(regex: RE2JS, text: string, visit: (match: Match) => void): void {
  const matches = matchesOf(regex, text);
  // The first search pays for reading the whole text, which says nothing of the pace.
  let match = matches.next().value;
  paced(
    () => (match?.end ?? text.length) / text.length,
    () => {
      for (; match; match = matches.next().value) visit(match);
    },
  );
}

/** The replacement may name groups as `$1`, `$name` or `${name}`, and `$$` is a dollar sign. */
export function replaceMatches(
  host: FunctionHost,
  pattern: string,
  text: string,
  replacement: string,
): string {
  const regex = compile(host, pattern);
  const named = namedGroups(regex);
  let result = '';
  let copied = 0;
  forEachMatch(regex, text, ({ start, end, groups }) => {
    result += text.slice(copied, start);
    let size = result.length;
    result += replacement.replace(/\$(?:\$|[\p{L}\p{Nd}_]+|\{[\p{L}\p{Nd}_]+\})/gu, (reference) => {
      if (reference === '$$') return '$';
      const name = reference.replace(/[${}]/g, '');
      const number = /^(0|[1-9]\d*)$/.test(name)
        ? Number(name)
        : named.find(([own, at]) => own === name && groups[at] !== null)?.[1];
      const group = groups[number ?? -1] ?? '';
      size = checkSize(size + group.length);
      return group;
    });
    checkSize(result.length);
    copied = end;
  });
  return result + text.slice(copied);
}

/** A string, a tuple of the groups, or an object of the named groups. */
function matchValue(regex: RE2JS, groups: Match['groups']): Value {
  const group = (index: number): Value => {
    const text = groups[index];
    return typeof text === 'string' ? stringValue(text) : nullValue(STRING);
  };
  const [count, named] = [regex.groupCount(), namedGroups(regex)];
  if (count === 0) return group(0);
  if (named.length === 0) return tupleValue(Array.from({ length: count }, (_, index) => group(index + 1)));
  if (named.length < count)
    refuse('The pattern mixes named and unnamed groups', 'Name every group, or write the others as (?:...).');
  return objectValue(mapEntries(named, group));
}

export const REGEX_FUNCTIONS: Builtins = {
  regex: (host) =>
    defineFunction({
      params: [param.string('pattern'), param.string('text')],
      returns: ANY,
      run(pattern, text) {
        const regex = compile(host, pattern);
        const match = matchesOf(regex, text).next().value;
        if (!match)
          refuse(
            `${quote(pattern)} matches no part of ${quote(text)}`,
            'Where no match is fine, use regexall() or try().',
          );
        return matchValue(regex, match.groups);
      },
    }),
  regexall: (host) =>
    defineFunction({
      params: [param.string('pattern'), param.string('text')],
      returns: listOf(ANY),
      run(pattern, text) {
        const regex = compile(host, pattern);
        const items: Value[] = [];
        forEachMatch(regex, text, ({ groups }) => items.push(matchValue(regex, groups)));
        return listValue(typeOf(matchValue(regex, [])), items);
      },
    }),
};
