import path from 'node:path';
import { aligned } from '../../report/columns.ts';
import { count, printable } from '../../report/text.ts';
import { readText } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { holdsCredential, namesCredential } from '../../support/fs/secret-files.ts';
import type { Fold } from '../share/set.ts';
import { type Content, foldedVarFiles, isSharedRoot, listed } from '../model/env-copy.ts';
import { keptVarFiles } from '../shared-root/layout.ts';
import { groupedBy } from '../model/syntax.ts';
import { identityOf } from '../read/state.ts';
import type { Proposal } from './propose.ts';

const CELL_WIDTH = 32;
/** More environments than this get a list, as a table would wrap. */
const MOST_COLUMNS = 5;
/** A folder with more moved files than this, such as node_modules, gets one line. */
const MOST_FILES = 20;
const LONGER =
  'Warning: the result is longer than the original. These folders may share too little to be worth folding.';
const LONGER_SPLIT =
  'A split adds lines: a config for each unit, and an output and an input for each reference.';
const SECRET = /passw|secret|token|private_key|access_key|api_key/i;

export function describeProposal(root: string, { originals, folds, changes, remarks }: Proposal): string {
  const linesIn = (text: string): number => text.split('\n').length - 1;

  const before = [
    ...originals.flatMap(({ sources, sharesDir }) => (sharesDir ? [] : sources.map(({ text }) => text))),
    ...originals.flatMap(foldedVarFiles).map((file) => readText(file)),
  ];
  const written = [...changes].flatMap(([file, content]) => (content ? [{ file, content }] : []));
  const after = written.flatMap(({ file, content }) =>
    'text' in content && !file.endsWith('.gitignore') ? content.text : [],
  );
  const size = (texts: readonly string[]): string =>
    `${count(linesIn(texts.join('')), 'line')} in ${count(texts.length, 'file')}`;
  const states = folds.flatMap(({ set }) =>
    set.copies.map(({ unitDir, newState }) => [
      relativePath(root, unitDir),
      (newState.secret ? undefined : identityOf(newState)?.replace(`${root}${path.sep}`, '')) ??
        `${newState.type}, as configured`,
    ]),
  );
  const bullets = remarks.flatMap((remark) => `  - ${remark.replaceAll('\n', '\n      ')}`.split('\n'));
  const isLonger = linesIn(after.join('')) > linesIn(before.join(''));
  const isSplit = folds.some(({ set }) => set.copies.some(({ addresses }) => addresses));
  const sharedRoots = folds.filter(({ set }) => isSharedRoot(set)).length;
  const sizes = [
    `Before: ${size(before)}. After: ${size(after)}.`,
    ...(isLonger && sharedRoots === 0 ? [isSplit ? LONGER_SPLIT : LONGER] : []),
  ];
  const sections = [
    ['Proposed tree', ...treeOf(root, written)],
    ...folds.map((fold) => [...driftOf(root, fold), ...reachOf(fold)]),
    ['State', ...table(states)],
    // A shared root keeps its code, so there is nothing to compare.
    ...(sharedRoots < folds.length ? [sizes] : []),
    ...(bullets.length > 0 ? [['Needs a person', ...bullets]] : []),
  ];
  return sections.map((lines) => `${lines.map(printable).join('\n')}\n`).join('\n');
}

/** What `checkProposal` has proven. */
export function describeCheck({ folds }: Proposal): string {
  const claims = folds.map(({ set }) =>
    isSharedRoot(set)
      ? 'each unit of a root module that stays has the values, workspace and state of its old command'
      : 'with its values put back, the new code equals each original, block by block',
  );
  return [...new Set(claims)].map((claim) => `Checked: ${claim}.\n`).join('');
}

function treeOf(root: string, written: readonly { file: string; content: Content }[]): string[] {
  const entries = written
    .map(({ file, content }) => ({ parts: relativePath(root, file).split('/'), content }))
    .sort((a, b) => (a.parts.join('\0') < b.parts.join('\0') ? -1 : 1));
  const rowsOf = (below: typeof entries, depth: number): string[][] =>
    [...groupedBy(below, ({ parts }) => parts[depth])].flatMap(([name, inside]) => {
      const label = '  '.repeat(depth) + name;
      const content = inside.find(({ parts }) => parts.length === depth + 1)?.content;
      if (content && 'from' in content) return [[label, `from ${relativePath(root, content.from)}`]];
      if (content) return [[label, 'link' in content ? `link to ${content.link}` : '']];
      return inside.length > MOST_FILES && !inside.some((entry) => 'text' in entry.content)
        ? [[`${label}/`, count(inside.length, 'moved file')]]
        : [[`${label}/`], ...rowsOf(inside, depth + 1)];
    });
  return table(rowsOf(entries, 0));
}

function driftOf(root: string, { set, drift }: Fold): string[] {
  const title = isSharedRoot(set)
    ? `${set.name}, whose code stays in ${set.moduleDir === root ? 'this folder' : relativePath(root, set.moduleDir)}`
    : `${relativePath(root, set.moduleDir)}, from ${set.copies.map(({ dir }) => relativePath(root, dir)).join(', ')}`;
  const unlisted = isSharedRoot(set) ? [...new Set(set.copies.flatMap(keptVarFiles))] : [];
  const heading =
    unlisted.length > 0
      ? [title, `  These files stay, and their values are not shown: ${listed(root, unlisted)}`]
      : [title];
  if (drift.length === 0) return unlisted.length > 0 ? heading : [title, '  Nothing differs.'];
  const names = set.copies.map(({ env }) => env);
  const envs =
    new Set(names).size === names.length
      ? names
      : set.copies.map(({ envDir }) => relativePath(root, envDir).split('/').slice(-2).join('/'));
  const rows = drift.map(({ subject, cells, becomes }) => {
    const isSecret = (cell: string): boolean =>
      /["<]/.test(cell) &&
      (namesCredential(subject) || SECRET.test(`${subject} ${cell}`) || holdsCredential(cell));
    return [subject, ...shortened(cells.map((cell) => (isSecret(cell) ? '(sensitive)' : cell))), becomes];
  });
  if (envs.length <= MOST_COLUMNS)
    return [...heading, ...table([['What differs', ...envs, 'Becomes'], ...rows])];
  const lines = rows.flatMap(([subject, ...cells]) => {
    const byCell = groupedBy(envs.keys(), (at) => cells[at]);
    const values = [...byCell].map(([cell, some]) => [`  ${cell}`, some.map((at) => envs[at]).join(', ')]);
    return [`  ${subject} becomes ${cells.at(-1)}`, ...table(values)];
  });
  return [...heading, ...lines];
}

/** Where a later change of one variable will show, beyond what the table and the old code say. */
function reachOf({ variables: { borrowed, added } }: Fold): string[] {
  const list = (heading: string, sites: Iterable<string>): string[] => [
    `  ${heading}`,
    ...[...sites].map((site) => `    ${site}`),
  ];
  return [
    ...[...borrowed].flatMap(([name, sites]) => list(`Your var.${name} now also sets:`, sites)),
    ...added.flatMap(({ name, sites }) => (sites.length > 1 ? list(`var.${name} sets all of:`, sites) : [])),
  ];
}

/** Cuts long cells down to where they begin to differ. */
function shortened(cells: readonly string[]): string[] {
  const rows = cells.map((cell) => [...cell.replace(/\s+/g, ' ')]);
  const long = rows.filter(({ length }) => length > CELL_WIDTH);
  const differsAt = long[0]?.findIndex((character, at) => long.some((row) => row[at] !== character)) ?? 0;
  const skipped = Math.max(0, differsAt - CELL_WIDTH / 2);
  return rows.map((row) => {
    const shown = row.length > CELL_WIDTH && skipped > 0 ? ['…', ...row.slice(skipped)] : row;
    return shown.length > CELL_WIDTH ? `${shown.slice(0, CELL_WIDTH - 1).join('')}…` : shown.join('');
  });
}

const table = (rows: readonly (readonly string[])[]): string[] =>
  aligned(rows.map((row) => row.map((text) => ({ text })))).map((line) => `  ${line}`.trimEnd());
