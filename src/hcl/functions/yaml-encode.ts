/**
 * Lays YAML out exactly as Terragrunt does. No library does, and one different byte in user data or a
 * Helm value shows as a change in every plan.
 */
import { checkSize } from '../eval/limits.ts';
import { spend, spendOnText } from '../eval/steps.ts';
import { toJson } from '../values/json.ts';
import { numberToText } from '../values/number.ts';
import { sortedEntries } from '../values/order.ts';
import { isMapping, isSequence, type Value } from '../values/value.ts';
import { ESCAPE_LETTERS, ESCAPED } from './yaml-scalars.ts';

const WIDTH = 80;
const MAX_INLINE_KEY_BYTES = 128;
const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const SPACE_OR_ESCAPED = new RegExp(`[ "\\\\\\n\\u2028\\u2029]|${UNPRINTABLE.source}`, 'gu');
const ESCAPES = new Map([...ESCAPED].map((character, index) => [character, ESCAPE_LETTERS[index]]));

export function toYaml(value: Value): string {
  const text = node(value, 0, value.kind === 'string' ? 2 : 0);
  return value.kind === 'string' || isSequence(value) || isMapping(value) ? text : `${text}...\n`;
}

/** Text that starts at `column`, indents its later lines by `indent`, and ends its last line. */
function node(value: Value, column: number, indent: number): string {
  const margin = ' '.repeat(indent);
  spend(4);
  spendOnText(4 * indent);
  if (isSequence(value))
    return value.items.map((item) => `- ${node(item, indent + 2, indent + 2)}`).join(margin) || '[]\n';
  if (isMapping(value))
    return (
      sortedEntries(value.entries)
        .map(([key, item]) => entry(key, item, indent))
        .join(margin) || '{}\n'
    );
  if (value.kind === 'string') return scalar(value.value, column, indent);
  return `${value.kind === 'number' ? numberToText(value.value) : toJson(value)}\n`;
}

function entry(key: string, value: Value, indent: number): string {
  const inner = indent + 2;
  if (LINE_BREAK.test(key) || Buffer.byteLength(key) > MAX_INLINE_KEY_BYTES) {
    return `? ${scalar(key, inner, inner)}${' '.repeat(indent)}: ${node(value, inner, inner)}`;
  }
  const head = `${quoted(key, -Infinity, inner)}:`;
  const below = (margin: number): string => `${head}\n${' '.repeat(margin)}${node(value, margin, margin)}`;
  if (isSequence(value) && value.items.length > 0) return below(indent);
  if (isMapping(value) && value.entries.size > 0) return below(inner);
  return `${head} ${node(value, indent + head.length + 1, inner)}`;
}

function scalar(text: string, column: number, indent: number): string {
  const fitsBlock = text.includes('\n') && !UNPRINTABLE.test(text) && !/ ([\n\u2028\u2029]|$)/.test(text);
  return fitsBlock ? block(text, indent) : `${quoted(text, column, indent)}\n`;
}

function block(text: string, indent: number): string {
  checkSize(text.length + indent * text.split('\n').length);
  const indentHint = /^[ \n\u2028\u2029]/.test(text) ? '2' : '';
  const ended = LINE_BREAK.test(text.slice(-1));
  const chomping = !ended ? '-' : text.length === 1 || LINE_BREAK.test(text.slice(-2, -1)) ? '+' : '';
  return `|${indentHint}${chomping}\n${text.replace(/.+/g, `${' '.repeat(indent)}$&`)}${ended ? '' : '\n'}`;
}

/** Folds at the first space past the width. */
function quoted(text: string, start: number, indent: number): string {
  spend(text.length / 4);
  const escapeAll = text.startsWith('\ufeff');
  let size = text.length;
  let column = start + 1;
  let counted = 0;
  const body = text.replace(escapeAll ? /./gsu : SPACE_OR_ESCAPED, (character, index: number) => {
    column += index - counted;
    counted = index + character.length;
    const [before, after] = [text[index - 1], text[index + 1]];
    const isSpace = character === ' ' && !escapeAll;
    if (isSpace && column > WIDTH && before && before !== ' ' && after) {
      const margin = ' '.repeat(indent) + (after === ' ' ? '\\' : '');
      size = checkSize(size + margin.length);
      column = margin.length;
      return `\n${margin}`;
    }
    const written = isSpace ? character : escape(character);
    column += written.length;
    return written;
  });
  return `"${body}"`;
}

function escape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, digits] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return `\\${ESCAPES.get(character) ?? letter + code.toString(16).toUpperCase().padStart(digits, '0')}`;
}
