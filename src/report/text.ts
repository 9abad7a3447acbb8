import picocolors from 'picocolors';

export type Palette = ReturnType<typeof picocolors.createColors>;

export function paletteOf(colors: boolean): Palette {
  return picocolors.createColors(colors);
}

/** Control characters, line separators, and the marks that reorder the text around them. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const NAMED_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** The text as one line that a terminal shows and does not obey. */
export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (character) => NAMED_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** The text's lines, made printable, without the colours that a program may have put in it. */
export function printableLines(text: string): string[] {
  return withoutColors(text)
    .split(/\r?\n/)
    .map((line) => printable(line.replaceAll('\t', '    ')));
}

export function withoutColors(text: string): string {
  // eslint-disable-next-line no-control-regex
  return text.replace(/\x1b\[[\d;]*m/g, '');
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** `a, b, c and 7 more`. */
export function abridge(names: readonly string[], limit: number): string {
  if (names.length <= limit) return names.join(', ');
  return `${names.slice(0, limit).join(', ')} and ${names.length - limit} more`;
}

/** Text for an HTML element or a quoted attribute. */
export function escapeHtml(text: string): string {
  return text.replace(/[<>&"']/g, entity);
}

export function entity(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

const FLAG = /^--?(var|backend-config)$/;
const FLAG_WITH_SETTING = /^(--?(?:var|backend-config)=[^=]*=).*/s;

/** Engine arguments fit for a log or a report: `-var` and `-backend-config` often carry passwords. */
export function hideArgumentValues(args: readonly string[]): string[] {
  return args.map((arg, index) =>
    arg.replace(FLAG.test(args[index - 1] ?? '') ? /^([^=]*=).*/s : FLAG_WITH_SETTING, '$1(hidden)'),
  );
}

export const jsonText = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** Enough backticks to enclose the text as code in Markdown. */
export function backticksFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export const affectsLine = (units: readonly string[]): string =>
  `Affects ${count(units.length, 'unit')}: ${abridge(units.map(printable), 10)}`;
