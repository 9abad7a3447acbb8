import { backticksFor, printable } from '../text.ts';

const MOST_LINES = 40;
const LONGEST_LINE = 160;

export function codeBlock(text: string, language = 'hcl'): string {
  const fence = backticksFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export const textBlock = (lines: readonly string[]): string =>
  codeBlock(lines.map(printable).join('\n'), 'text');

export function code(text: string): string {
  const fence = backticksFor(text, 1);
  const space = fence.length > 1 ? ' ' : '';
  return `${fence}${space}${printable(text)}${space}${fence}`;
}

/**
 * Text that makes no link, image or HTML. Some editors show Markdown as it is, so an underscore inside a word,
 * which means nothing, gets no backslash.
 */
export const plain = (text: string): string =>
  text
    .trim()
    .split(/\r?\n/)
    .map((line) =>
      printable(line.trim()).replace(/[\\`*[\]<&~|]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#>=-]/gu, '\\$&'),
    )
    .join('\n');

/** Hide secrets first: one that is cut in two is no longer found. */
export function cut(text: string): string {
  const lines = text.split(/\r?\n/);
  const shown = lines.slice(0, MOST_LINES).map((line) => {
    const start = [...line.slice(0, 2 * LONGEST_LINE)].slice(0, LONGEST_LINE).join('');
    return printable(start.replaceAll('\t', '  ')) + (start.length < line.length ? '…' : '');
  });
  if (shown.length < lines.length) shown.push(`… ${lines.length - shown.length} more lines`);
  return shown.join('\n');
}
