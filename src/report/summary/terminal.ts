import path from 'node:path';
import type { ChangeCounts } from '../../engine/plan/changes.ts';
import { remember } from '../../support/memo.ts';
import { aligned, widthOf, wrapped } from '../columns.ts';
import { type Palette, paletteOf, printable } from '../text.ts';
import { type Findings, findingsOf, headingOf } from './findings.ts';
import { accuracyName } from './status.ts';
import type { Summary, UnitSummary } from './summary.ts';
import { timeOf } from './totals.ts';

const COLORS = {
  broken: 'red',
  destroys: 'red',
  removed: 'red',
  moves: 'cyan',
  drift: 'yellow',
  causes: 'cyan',
  inexact: 'yellow',
  warnings: 'yellow',
} as const;

interface Layout {
  /** A terminal's width. Without one, each finding and each unit has one line. */
  readonly columns?: number;
  /** The paths of the units that get no row. */
  readonly omitted?: ReadonlySet<string>;
}

/** The findings, a table of the units, and the totals. */
export function renderForTerminal(
  summary: Summary,
  colors: boolean,
  { columns, omitted }: Layout = {},
): string {
  const palette = paletteOf(colors);
  const lists = findingsOf(summary).map((findings) =>
    columns ? renderByUnit(findings, palette, columns) : renderFindings(findings, palette),
  );
  const units = summary.units.filter((unit) => !omitted?.has(unit.path));
  const table = renderTable({ ...summary, units }, palette, columns);
  return [
    ...lists,
    ...(table || !omitted?.size ? [table] : []),
    `${palette.bold(wrapped(summary.totals, columns))}\n`,
  ].join('\n');
}

/** Each unit's name once, and below it what was found there. */
function renderByUnit(findings: Findings, palette: Palette, columns: number): string {
  const style = palette[COLORS[findings.kind]];
  const lines = findings.items.flatMap(({ unit, verb, subject, note }, at) => {
    const text = `${style(verb)} ${printable(subject)}${note ? palette.dim(` (${printable(note)})`) : ''}`;
    const name = unit === findings.items[at - 1]?.unit ? [] : [`  ${printable(unit)}`];
    return [...name, wrapped(text, columns, '    ', '      ')];
  });
  return `${[palette.bold(headingOf(findings)), ...lines].join('\n')}\n`;
}

function renderFindings(findings: Findings, palette: Palette): string {
  const style = palette[COLORS[findings.kind]];
  const rows = findings.items.map(({ unit, verb, subject }) => [
    { text: unit },
    { text: verb, style },
    { text: subject },
  ]);
  const notes = findings.items.map(({ note }) => (note ? palette.dim(` (${printable(note)})`) : ''));
  const lines = aligned(rows).map((line, at) => `  ${line}${notes[at]}\n`);
  return `${palette.bold(headingOf(findings))}\n${lines.join('')}`;
}

/** The findings as one message each, for logs that programs read. */
export function findingMessages(summary: Summary): string[] {
  return findingsOf(summary).flatMap(({ items }) =>
    items.map(({ unit, verb, subject, note }) => `${unit}: ${verb} ${subject}${note ? ` (${note})` : ''}`),
  );
}

interface Column {
  readonly title: string;
  readonly right?: boolean;
  readonly cell: (unit: UnitSummary) => string | undefined;
  readonly color?: (unit: UnitSummary) => 'green' | 'yellow' | 'red' | 'dim';
}

const RESULT_COLORS = {
  succeeded: 'green',
  failed: 'red',
  skipped: 'yellow',
  excluded: 'dim',
  cancelled: 'yellow',
} as const;

function renderTable(summary: Summary, palette: Palette, columns?: number): string {
  const wide = tableLines(summary, palette);
  const fits = !columns || wide.every((line) => widthOf(line) <= columns);
  return (fits ? wide : narrowTable(summary, palette, columns)).map((line) => `${line}\n`).join('');
}

/** Each folder is named once, above its units. The cause of a result and the mocks go below their row. */
function narrowTable(summary: Summary, palette: Palette, columns: number): string[] {
  const folders = new Map<string, UnitSummary[]>([['.', []]]);
  for (const unit of summary.units) remember(folders, path.posix.dirname(unit.path), () => []).push(unit);
  const listed = [...folders].flatMap(([folder, units]) =>
    units.map((unit, at) => ({
      unit,
      heading: at === 0 && folder !== '.' ? [`${printable(folder)}/`] : [],
      indent: folder === '.' ? '' : '  ',
    })),
  );
  const units = listed.map(({ unit, indent }) => ({
    ...unit,
    path: indent + path.posix.basename(unit.path),
    outcome: unit.result,
    mocks: [],
  }));
  const [header = '', ...rows] = tableLines({ ...summary, units }, palette);
  const lines = listed.flatMap(({ unit: { outcome, result, mocks }, heading, indent }, at) => {
    const notes = [
      outcome.slice(result.length).trim(),
      mocks.length > 0 ? `Mocks used: ${mocks.join(', ')}` : '',
    ];
    const below = notes
      .filter(Boolean)
      .map((note) => palette.yellow(wrapped(printable(note), columns, `${indent}  `)));
    return [...heading, rows[at] ?? '', ...below];
  });
  return [header, ...lines];
}

/** A header, and a row for each unit. A column with nothing in it is left out. */
function tableLines(summary: Summary, palette: Palette): string[] {
  const columns = columnsOf(summary).filter(({ cell }) => summary.units.some(cell));
  const header = columns.map(({ title, right }) => ({ text: title, right, style: palette.bold }));
  const rows = summary.units.map((unit) =>
    columns.map(({ cell, right, color }) => ({
      text: cell(unit) ?? '',
      right,
      style: color && palette[color(unit)],
    })),
  );
  return aligned(rows.length > 0 ? [header, ...rows] : []).map((line) => line.trimEnd());
}

function columnsOf({ command, units }: Summary): Column[] {
  // Most first applies set outputs. The column earns its room where a row would otherwise hold only zeros.
  const showsOutputs = units.some(
    ({ counts }) => counts?.outputs && counts.add + counts.change + counts.destroy === 0,
  );
  const counts = (title: string, kind: keyof ChangeCounts, color: 'green' | 'yellow' | 'red'): Column => ({
    title,
    right: true,
    cell: (unit) => unit.counts?.[kind]?.toString(),
    color: (unit) => (unit.counts?.[kind] ? color : 'dim'),
  });
  return [
    { title: 'Unit', cell: ({ path }) => path },
    { title: 'Result', cell: ({ outcome }) => outcome, color: ({ result }) => RESULT_COLORS[result] },
    {
      title: 'Plan',
      cell: (unit) => (unit.plan?.accuracy === 'exact' ? undefined : accuracyName(unit)),
      color: ({ plan }) => (plan?.broken ? 'red' : 'yellow'),
    },
    counts('Add', 'add', 'green'),
    counts('Change', 'change', 'yellow'),
    counts('Destroy', 'destroy', 'red'),
    counts('Import', 'import', 'green'),
    counts('Move', 'move', 'yellow'),
    counts('Forget', 'forget', 'yellow'),
    counts('Invoke', 'invoke', 'yellow'),
    ...(showsOutputs ? [counts('Outputs', 'outputs', 'yellow')] : []),
    { title: 'Changes', cell: ({ countsUnknown }) => countsUnknown && 'not known', color: () => 'yellow' },
    {
      title: 'Drift',
      right: true,
      cell: ({ plan }) => (command === 'drift' ? plan?.drift.length.toString() : undefined),
      color: ({ plan }) => (plan?.drift.length ? 'yellow' : 'dim'),
    },
    { title: 'Time', right: true, cell: timeOf },
    { title: 'Mocks used', cell: ({ mocks }) => mocks.join(', '), color: () => 'yellow' },
  ];
}
