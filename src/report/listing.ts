import { remember } from '../support/memo.ts';
import { widthOf } from './columns.ts';
import { printable } from './text.ts';

export interface Listed {
  readonly type: string;
  readonly path: string;
  readonly dependencies: readonly string[];
}

const lines = (rows: readonly string[]): string => rows.map((row) => `${row}\n`).join('');
const widest = (names: readonly string[]): number =>
  names.reduce((most, name) => Math.max(most, widthOf(name)), 0);
const padded = (name: string, width: number): string => name + ' '.repeat(Math.max(0, width - widthOf(name)));

export const renderPaths = (items: readonly Listed[]): string =>
  lines(items.map(({ path }) => printable(path)));

export function renderColumns(items: readonly Listed[], screenWidth: number): string {
  const names = items.map(({ path }) => printable(path));
  const width = widest(names) + 2;
  const perRow = Math.max(1, Math.floor(screenWidth / width));
  return lines(
    Array.from({ length: Math.ceil(names.length / perRow) }, (_, row) =>
      names
        .slice(row * perRow, (row + 1) * perRow)
        .map((name) => padded(name, width))
        .join(''),
    ),
  );
}

export function renderLong(items: readonly Listed[], withDependencies: boolean): string {
  const width = widest(items.map(({ path }) => printable(path))) + 2;
  const row = ({ type, path, dependencies }: Listed): string =>
    printable(
      `${type.padEnd(6)}${withDependencies && dependencies.length > 0 ? `${padded(printable(path), width - 1)} ${dependencies.toSorted().join(', ')}` : path}`,
    );
  return lines([{ type: 'Type', path: 'Path', dependencies: ['Dependencies'] }, ...items].map(row));
}

export function renderFolderTree(items: readonly Listed[]): string {
  const children = new Map<string, Set<string>>();
  for (const { path } of items.filter((item) => item.path !== '.')) {
    let parent = '';
    for (const part of path.split('/')) {
      remember(children, parent, () => new Set()).add(`${parent}/${part}`);
      parent += `/${part}`;
    }
  }
  return drawTree(
    (node) => [...(children.get(node) ?? [])],
    (node) => node.slice(node.lastIndexOf('/') + 1),
  );
}

/** Each unit stands below every one that it depends on. */
export function renderDependentTree(items: readonly Listed[]): string {
  const listed = new Set(items.map(({ path }) => path));
  const children = new Map<string, string[]>();
  for (const { path, dependencies } of items) {
    const parents = dependencies.filter((dependency) => listed.has(dependency));
    for (const parent of parents.length > 0 ? parents : ['']) remember(children, parent, () => []).push(path);
  }
  children.get('')?.sort((a, b) => Number(children.has(a)) - Number(children.has(b)));
  return drawTree(
    (node) => children.get(node) ?? [],
    (node) => node,
  );
}

/** Repeating shared branches grows exponentially, so past this many lines each is drawn only once. */
const REPEATED_LINES = 5000;

function drawTree(childrenOf: (node: string) => readonly string[], label: (node: string) => string): string {
  const below = (parent: string, indent: string): { node: string; indent: string; last: boolean }[] =>
    childrenOf(parent)
      .toReversed()
      .map((node, index) => ({ node, indent, last: index === 0 }));
  const rows = ['.'];
  const drawn = new Set<string>();
  const pending = below('', '');
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, indent, last } = next;
    rows.push(`${indent}${last ? '╰' : '├'}── ${printable(label(node))}`);
    if (!drawn.has(node) || rows.length < REPEATED_LINES)
      pending.push(...below(node, indent + (last ? '    ' : '│   ')));
    drawn.add(node);
  }
  return lines(rows);
}
