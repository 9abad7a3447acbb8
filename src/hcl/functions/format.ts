import { defineFunction } from '../eval/function.ts';
import { checkSize } from '../eval/limits.ts';
import { asBool, asNumber, asString, param } from '../eval/param.ts';
import { spend, spendOnText } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { toJson } from '../values/json.ts';
import { quote } from '../values/quote.ts';
import { BOOL, listOf, NUMBER, STRING } from '../values/type.ts';
import { isSequence, stringValue, type Value } from '../values/value.ts';
import { formatFloat, formatInteger, type Verb } from './format-number.ts';
import { graphemes, sliceGraphemes } from './graphemes.ts';
import type { Builtins } from './host.ts';
import { checkWidth, refuse, stringList } from './result.ts';

const VERB = /%%|%([0#+ -]*)(\d*)(\.\d*)?(?:\[([1-9]\d*)\])?(.?)/gsu;

function format(template: string, args: readonly Value[]): string {
  let position = 0;
  let highest = 0;
  let size = 0;
  const text = template.replace(
    VERB,
    (
      written,
      flags: string,
      width: string,
      precision: string | undefined,
      index: string | undefined,
      letter: string,
    ) => {
      if (written === '%%') return '%';
      if (!/[vtsqbdoxXeEfgG]/.test(letter))
        refuse(`${quote(written)} is not a format verb`, 'Write %% for a percent sign.');
      position = index ? Number(index) : position + 1;
      highest = Math.max(highest, position);
      const value =
        args[position - 1] ?? refuse(`${written} needs value ${position}, but the call gives ${args.length}`);
      if (value.kind === 'null' && letter !== 'v') refuse(`${written} cannot format null`);
      spend(/[efg]/i.test(letter) ? 100 : 8);
      const piece = formatValue(value, {
        letter,
        flags,
        width: checkWidth(Number(width)),
        precision: precision ? checkWidth(Number(precision.slice(1))) : undefined,
      });
      size = checkSize(size + piece.length);
      return piece;
    },
  );
  if (highest < args.length) refuse(`The format uses ${highest} of the ${args.length} values given`);
  return text;
}

function formatValue(value: Value, verb: Verb): string {
  const { letter, precision } = verb;
  if (letter === 'v') return pad(verb.flags.includes('#') ? toJson(value) : defaultText(value), verb);
  if (letter === 't') return String(asBool(convert(value, BOOL)));
  if (letter === 's' || letter === 'q') {
    const whole = asString(convert(value, STRING));
    const text = precision ? sliceGraphemes(whole, 0, precision) : whole;
    return pad(letter === 'q' ? toJson(stringValue(text)) : text, verb);
  }
  return (/[efg]/i.test(letter) ? formatFloat : formatInteger)(asNumber(convert(value, NUMBER)), verb);
}

function defaultText(value: Value): string {
  if (value.kind === 'number') return formatFloat(value.value, { letter: 'g', flags: '', width: 0 });
  return value.kind === 'string' ? value.value : toJson(value);
}

function pad(text: string, { flags, width }: Verb): string {
  if (width === 0) return text;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - graphemes(text).length));
  return flags.includes('-') ? text + padding : padding + text;
}

function formatList(template: string, args: readonly Value[]): Value {
  const [length = 1, other] = new Set(args.filter(isSequence).map(({ items }) => items.length));
  if (other !== undefined) refuse(`The lists must have one length, but have ${length} and ${other} items`);
  const row = (index: number): Value[] => args.map((arg) => (isSequence(arg) && arg.items[index]) || arg);
  let size = 0;
  return stringList(
    Array.from({ length }, (_, index) => {
      const text = format(template, row(index));
      size = checkSize(size + text.length);
      spendOnText(text.length);
      return text;
    }),
  );
}

export const FORMAT_FUNCTIONS: Builtins = {
  format: () =>
    defineFunction({
      params: [param.string('format')],
      variadic: param.value('value', { nullable: true }),
      returns: STRING,
      run: (template, args) => stringValue(format(template, args)),
    }),
  formatlist: () =>
    defineFunction({
      params: [param.string('format')],
      variadic: param.value('value', { nullable: true }),
      returns: listOf(STRING),
      run: formatList,
    }),
};
