import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { printable } from './text.ts';

interface Cell {
  readonly text: string;
  readonly style?: (text: string) => string;
  readonly right?: boolean;
}

/** Wider than any terminal. The libraries take quadratic time over such a text. */
const LONGEST_MEASURED = 5000;

export const widthOf = (text: string): number =>
  text.length > LONGEST_MEASURED || /^[ -~]*$/.test(text) ? text.length : stringWidth(text);

/** Breaks a line between words. A word that is too long stays whole, so that a path can still be copied. */
export function wrapped(text: string, columns = Infinity, indent = '', hanging = indent): string {
  if (text.length > LONGEST_MEASURED || indent.length + widthOf(text) <= columns) return indent + text;
  return indent + wrapAnsi(text, columns - hanging.length).replaceAll('\n', `\n${hanging}`);
}

/**
 * A line for each row, in columns two spaces apart. The last cell is not filled up. A cell that is longer than `widest`
 * pushes the rest of its own row aside, and leaves the others narrow.
 */
export function aligned(rows: readonly (readonly Cell[])[], widest = Infinity): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [at, { text }] of row.entries()) {
      const width = widthOf(printable(text));
      if (width <= widest) widths[at] = Math.max(widths[at] ?? 0, width);
    }
  const padded = ({ text, style = String, right }: Cell, at: number, row: readonly Cell[]): string => {
    const shown = printable(text);
    const spaces = ' '.repeat(Math.max(0, (widths[at] ?? 0) - widthOf(shown)));
    const styled = shown && style(shown);
    return right ? spaces + styled : styled + (at < row.length - 1 ? spaces : '');
  };
  return rows.map((row) => row.map(padded).join('  '));
}
