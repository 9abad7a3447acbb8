import path from 'node:path';
import stringWidth from 'string-width';
import type { Problem } from '../support/diagnostic.ts';
import { relativePath } from '../support/fs/paths.ts';
import { remember } from '../support/memo.ts';
import { redactUrl } from '../support/secrets/secrets.ts';
import { positionOf, type SourceRange } from '../support/source.ts';
import { wrapped } from './columns.ts';
import { textToShow } from './generated-secrets.ts';
import { pathShortener } from './paths.ts';
import { affectsLine, type Palette, paletteOf, printable, printableLines } from './text.ts';

export interface ProblemOptions {
  readonly cwd: string;
  readonly colors: boolean;
  /** What the heading calls the problem. An error by default. */
  readonly severity?: 'error' | 'warning';
  /** A terminal's width, at which sentences wrap. */
  readonly columns?: number;
}

export interface UnitProblem {
  readonly unit: string;
  readonly problem: Problem;
}

/** Some problems, such as a cycle, are no single unit's. */
export type FoundProblem = UnitProblem | { readonly unit?: undefined; readonly problem: Problem };

const MAX_NOTES = 30;
/** Indented text, such as code, and a command to copy. */
const STAYS_WHOLE = /^\s|\n|\bterrafold [a-z]/;

/** Ends with a newline. `units` are those that the problem affects. */
export function renderProblem(
  problem: Problem,
  options: ProblemOptions,
  units: readonly string[] = [],
): string {
  const { cwd, columns } = options;
  const palette = paletteOf(options.colors);
  const [heading, tint] =
    options.severity === 'warning' ? ['Warning:', palette.yellow] : ['Error:', palette.red];
  const shorten = pathShortener(cwd);
  const paragraph = (text: string): string[] => printableLines(shorten(text).trimEnd());
  const place = (range: SourceRange): string => {
    const file = range.file.path;
    const shown = path.isAbsolute(file) ? relativePath(cwd, file) : file;
    return palette.cyan(`${printable(shown)}:${positionOf(range).line}`);
  };

  const { range, detail, fix, notes = [] } = problem;
  const noteLines = notes
    .slice(0, MAX_NOTES)
    .map((note) => `${note.range ? `${place(note.range)}: ` : ''}${paragraph(note.message).join('\n    ')}`);
  if (notes.length > MAX_NOTES) noteLines.push(`and ${notes.length - MAX_NOTES} more`);
  const sources = range ? [place(range), ...excerpt(range, palette, tint)] : [];
  const sections = [
    sources,
    detail ? paragraph(detail) : [],
    noteLines,
    units.length > 0 ? [affectsLine(units.map((unit) => relativePath(cwd, unit)))] : [],
    fix ? paragraph(fix).map((line, index) => (index === 0 ? `${palette.green('Fix:')} ${line}` : line)) : [],
  ];
  const fitted = (line: string): string => wrapped(line, STAYS_WHOLE.test(line) ? Infinity : columns, '  ');
  const body = sections
    .filter((lines) => lines.length > 0)
    .map(
      (lines) =>
        `\n${lines.map((line) => (sources.includes(line) ? `  ${line}` : fitted(line)).trimEnd()).join('\n')}\n`,
    );
  const summary = palette.bold(printable(shorten(problem.summary)));
  return `${wrapped(`${tint(palette.bold(heading))} ${summary}`, columns, '', '  ')}\n${body.join('')}`;
}

/**
 * Joins problems with the same summary and place. With no place to tell causes apart, the details must
 * match too: two engines that exit with the same code have seldom failed for the same reason.
 */
export function groupProblems(failures: Iterable<FoundProblem>): { problem: Problem; units: string[] }[] {
  const groups = new Map<string, { problem: Problem; units: string[] }>();
  for (const { unit, problem } of failures) {
    const { summary, range, detail, fix } = problem;
    // A command on a line of its own mends one unit, and each needs its own.
    const commands = fix?.match(/^ +\S.*/gm);
    const key = JSON.stringify(
      range ? [summary, range.file.path, range.start, range.end] : [summary, detail, commands],
    );
    const { units } = remember(groups, key, () => ({ problem, units: [] }));
    if (unit !== undefined) units.push(unit);
  }
  return [...groups.values()];
}

/** Each root cause once, with the units that it affects. */
export function renderProblems(failures: Iterable<FoundProblem>, options: ProblemOptions): string {
  return groupProblems(failures)
    .map(({ problem, units }) => renderProblem(problem, options, units))
    .join('\n');
}

/** How much of a very long line is kept, in UTF-16 units. */
const CONTEXT = 60;
const LONG_LINE = 160;

/** The first line of a range, and below it a marker under the range's part of that line. */
function excerpt(range: SourceRange, palette: Palette, tint: Palette['red']): string[] {
  const text = textToShow(range.file);
  const { line, lineStart } = positionOf(range);
  const newline = text.indexOf('\n', lineStart);
  const { source, start, end } = withoutPasswords({
    source: text.slice(lineStart, newline === -1 ? undefined : newline).replace(/\r$/, ''),
    start: range.start - lineStart,
    end: Math.max(range.start, range.end) - lineStart,
  });
  const limit = source.length > LONG_LINE ? CONTEXT : Infinity;

  const before = displayed(keepEnd(source.slice(0, start), limit));
  const marked = displayed(keepStart(source.slice(start, end), limit));
  const after = end - start > limit ? '' : displayed(keepStart(source.slice(end), limit));
  const marker = ' '.repeat(stringWidth(before)) + tint('^'.repeat(Math.max(1, stringWidth(marked))));
  const gutter = (label: string): string => palette.dim(`${label.padStart(String(line).length)} |`);
  return [`${gutter(String(line))} ${before}${marked}${after}`.trimEnd(), `${gutter('')} ${marker}`];
}

interface MarkedLine {
  readonly source: string;
  readonly start: number;
  readonly end: number;
}

/** As a config spells one, with templates in it. */
const ADDRESS = /(?::\/\/|git@)(?:\$\{[^{}]*\}|[^\s"])+/g;

/** A marker that starts or ends in an address that is redacted widens to take that in. */
function withoutPasswords(line: MarkedLine): MarkedLine {
  let { start, end } = line;
  let growth = 0;
  const source = line.source.replace(ADDRESS, (address: string, from: number) => {
    const shown = redactUrl(address);
    if (shown === address) return address;
    const [to, before] = [from + address.length, growth];
    growth += shown.length - address.length;
    if (line.start > from) start = line.start < to ? from + before : line.start + growth;
    if (line.end > from) end = Math.max(line.end, to) + growth;
    return shown;
  });
  return { source, start, end };
}

/** A tab's width depends on the terminal, so it becomes spaces. */
function displayed(text: string): string {
  return printable(text.toWellFormed().replaceAll('\t', '    '));
}

function keepStart(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/\p{Cs}$/u, '')}…` : text;
}

function keepEnd(text: string, limit: number): string {
  return text.length > limit ? `…${text.slice(-limit).replace(/^\p{Cs}/u, '')}` : text;
}
