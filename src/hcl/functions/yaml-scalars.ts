/** Reads the text of a scalar in each of YAML's styles. `parent` is the column of the block collection around it. */
import { spend } from '../eval/steps.ts';
import type { YamlCursor } from './yaml-cursor.ts';

export const ESCAPED = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029';
export const ESCAPE_LETTERS = '0abtnvfre"\\N_LP';
const HEX_DIGITS = new Map([
  ['x', /[\da-f]{2}/iy],
  ['u', /[\da-f]{4}/iy],
  ['U', /[\da-f]{8}/iy],
]);

const PLAIN_WORDS = { block: /[^ \t\n:]*/y, flow: /[^ \t\n:,[\]{}]*/y };
const QUOTED_WORDS = { '"': /[^ \t\n"\\]*/y, "'": /[^ \t\n']*/y };
const RESERVED = new Set(',[]{}#&*!|>%@`');
const SPACES = /[ \t]*/y;

/** Terragrunt takes these two for line breaks that it keeps. */
const AROUND_SEPARATOR = /(?<![ \t])[ \t]*([\u2028\u2029])[ \t]*/g;
const trimSeparators = (at: YamlCursor, text: string): string =>
  at.hasSeparators ? text.replace(AROUND_SEPARATOR, '$1') : text;

function skipBreaks(at: YamlCursor): number {
  let count = 0;
  while (at.skipBreak()) count++;
  spend(count / 2);
  return count;
}

const folded = (breaks: number): string => (breaks === 1 ? ' ' : '\n'.repeat(breaks - 1));

/** Within brackets, Terragrunt lets it continue at any indentation. May stop on a later line than it ends. */
export function readPlain(at: YamlCursor, parent: number | 'flow'): string {
  const inFlow = parent === 'flow';
  if (RESERVED.has(at.next)) at.fail(`A value cannot start with ${at.next} unless it is quoted.`);
  let [text, gap] = ['', ''];
  for (;;) {
    const line = plainLine(at, inFlow);
    if (line === '') break;
    text += gap + line;
    const breaks = skipBreaks(at);
    if (breaks === 0 || at.atDocumentEnd || (!inFlow && at.indent <= parent)) break;
    gap = folded(breaks);
  }
  return trimSeparators(at, text);
}

function plainLine(at: YamlCursor, inFlow: boolean): string {
  const start = at.position;
  let end = start;
  while (at.next !== '#') {
    const word = at.position;
    do at.take(inFlow ? PLAIN_WORDS.flow : PLAIN_WORDS.block);
    while (at.next === ':' && !endsKey(at, inFlow) && at.skip(':'));
    if (at.position === word) break;
    end = at.position;
    at.skipSpaces();
  }
  return at.text.slice(start, end);
}

const endsKey = (at: YamlCursor, inFlow: boolean): boolean =>
  at.atSign(':') || (inFlow && /[[{]/.test(at.text.charAt(at.position + 1)));

export function readQuoted(at: YamlCursor, quote: '"' | "'"): string {
  const start = at.position++;
  let text = '';
  for (;;) {
    const words = at.position;
    let end: number;
    do {
      at.take(QUOTED_WORDS[quote]);
      end = at.position;
    } while (at.take(SPACES) !== '' && !at.atLineEnd);
    text += trimSeparators(at, at.text.slice(words, end));
    spend(1);
    if (at.next === '\n') text += folded(skipBreaks(at));
    else if (quote === "'" && at.skip("''")) text += "'";
    else if (at.skip(quote)) return text;
    else if (at.skip('\\')) text += readEscape(at);
    if (at.atDocumentEnd) at.fail(`The ${quote} on this line is never closed.`, start);
  }
}

function readEscape(at: YamlCursor): string {
  const letter = at.next;
  if (letter === '\n') return '\n'.repeat(skipBreaks(at) - 1);
  if (at.skip(letter) && ` \t'/`.includes(letter)) return letter;
  const digits = HEX_DIGITS.get(letter);
  const code = digits ? parseInt(at.take(digits), 16) : ESCAPED.charCodeAt(ESCAPE_LETTERS.indexOf(letter));
  if (code <= 0x10ffff) return String.fromCodePoint(code);
  return at.fail('A backslash starts no known escape. Write two, or use single quotes.');
}

/** Reads `|` or `>` and the lines below it. */
export function readBlock(at: YamlCursor, parent: number): string {
  const header = at.take(/[|>](?:[+-][1-9]?|[1-9][+-]?)?/y);
  at.skipSpaces();
  if (!at.atLineEnd && at.next !== '#') at.fail(`The text of a ${header} block must start on the next line.`);
  at.takeRestOfLine();
  const stated = /\d/.exec(header);
  let indent = stated ? Math.max(parent, 0) + Number(stated[0]) : undefined;
  let leastIndent = Math.max(parent, 0) + 1;
  let [text, breaks, wasFoldable] = ['', -1, false];
  while (at.skipBreak()) {
    breaks++;
    spend(1);
    const isEmpty = at.atLineEnd && at.column === at.indent;
    leastIndent = Math.max(leastIndent, at.indent);
    if (isEmpty && at.indent <= (indent ?? Infinity)) continue;
    indent ??= leastIndent;
    if (at.indent < indent) break;
    at.position = at.lineStart + indent;
    const line = at.takeRestOfLine();
    const isFoldable = header.startsWith('>') && !/^[ \t]/.test(line);
    text += isFoldable && wasFoldable ? folded(breaks) : '\n'.repeat(breaks);
    text += at.hasSeparators ? line.replace(new RegExp(`([\u2028\u2029]) {0,${indent}}`, 'g'), '$1') : line;
    [breaks, wasFoldable] = [0, isFoldable];
  }
  const kept = header.includes('+') ? breaks : header.includes('-') || text === '' ? 0 : Math.min(breaks, 1);
  return text + '\n'.repeat(Math.max(kept, 0));
}
