import { Diagnostic, locate } from '../../support/diagnostic.ts';
import { readSource } from '../../support/fs/files.ts';
import { type SourceRange, textOf } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { textMatcher } from '../../support/fs/glob.ts';
import { outputMatcher } from './uses.ts';

const ATTRIBUTES = ['name', 'path', 'type', 'external', 'source', 'reading', 'uses'] as const;
const CHOICES: Readonly<Record<string, readonly string[]>> = {
  type: ['unit', 'stack'],
  external: ['true', 'false'],
};

export interface GitTest {
  readonly kind: 'git';
  readonly from: string;
  readonly to: string;
}

/** `includes` has no syntax: only `--terragrunt-modules-that-include` asks it. */
type Test = GitTest | { readonly kind: (typeof ATTRIBUTES)[number] | 'includes'; readonly value: string };

export interface Term {
  readonly test: Test;
  readonly range: SourceRange;
  readonly negated?: boolean;
  /** How many edges to follow from the units that pass the test. */
  readonly dependents?: number;
  readonly dependencies?: number;
  /** `(dir)`: the folder that those edges are followed in. */
  readonly dependentsWithin?: string;
  readonly dependenciesWithin?: string;
  /** `^`: leaves out the units that pass the test. */
  readonly withoutTarget?: boolean;
  /** Tests the stacks above a unit, in place of the unit. */
  readonly ofStacks?: boolean;
}

/** Each term narrows the result of the one before it. */
export type Query = readonly Term[];

/** A query of negated terms alone only takes away from what the others choose. */
export const subtracts = (query: Query): boolean => query.every(({ negated }) => negated);

export function parseFilter(text: string): Query {
  return parseQuery({ file: { path: '<filter>', text }, start: 0, end: text.length });
}

export function parseQuery(range: SourceRange): Query {
  const { file } = range;
  const terms: Term[] = [];
  const open: number[] = [];
  let start = range.start;
  for (let at = start; at < range.end; at++) {
    const character = file.text.charAt(at);
    if (character === '\\') at++;
    else if ('{['.includes(character)) open.push(at);
    else if ('}]'.includes(character)) {
      if (file.text.charAt(open.pop() ?? -1) !== (character === '}' ? '{' : '['))
        throw mistake({ file, start: at, end: at + 1 }, `this ${character} closes nothing`, 'Remove it.');
    } else if (character === '|' && open.length === 0) {
      terms.push(parseTerm({ file, start, end: at }));
      start = at + 1;
    }
  }
  const unclosed = open.pop();
  if (unclosed === undefined) return [...terms, parseTerm({ ...range, start })];
  throw mistake({ file, start: unclosed, end: unclosed + 1 }, 'this is never closed', 'Close it.');
}

const TERM =
  /^([\s!]*)(?:(\d*|\([^()]+\))\.\.\.(?=.*\S)\s*)?(\^\s*)?(.*?)\s*(?:\.\.\.(\d*|\([^()]+\)))?\s*$/ds;

function parseTerm(range: SourceRange): Term {
  const match = TERM.exec(textOf(range));
  const [, marks = '', before, caret] = match ?? [];
  const [start = 0, end = 0] = match?.indices?.[4] ?? [];
  const depth = (digits: string | undefined): number =>
    digits === undefined ? 0 : Number(digits) || Infinity;
  const boundary = (operand: string | undefined): string | undefined =>
    operand?.startsWith('(') ? operand.slice(1, -1).trim() : undefined;
  return {
    test: parseTest({ ...range, start: range.start + start, end: range.start + end }),
    range,
    negated: marks.split('!').length % 2 === 0,
    dependents: depth(before),
    dependencies: depth(match?.[5]),
    dependentsWithin: boundary(before),
    dependenciesWithin: boundary(match?.[5]),
    withoutTarget: caret !== undefined,
  };
}

function parseTest(range: SourceRange): Test {
  const text = textOf(range);
  if (/^\[[^\]]*\]$/.test(text)) return parseGit(range);
  const braced = /^\{(.*)\}$/s.exec(text)?.[1]?.trim();
  const [, key, written] = (braced === undefined && /^([^=/]*?)\s*=\s*(.*)$/s.exec(text)) || [];
  const value = braced ?? written ?? text;
  const valueRange = { ...range, start: range.end - (written ?? text).length };
  if (!value || /^\.{3}$/.test(value))
    throw mistake(valueRange, 'something is missing here', 'Write a name, a ./path, key=value or [git-ref].');
  if (braced === undefined && /^[!^]|\.{3}/.test(value))
    throw mistake(
      valueRange,
      'an operator is out of place',
      'Follow the order in !...^name... and put an odd path in {braces}.',
    );
  const bare = braced !== undefined || /\/|^\.\.?$/.test(text) ? 'path' : 'name';
  const kind = key === undefined ? bare : ATTRIBUTES.find((name) => name === key);
  if (!kind) {
    const fix = didYouMean(key ?? '', ATTRIBUTES) ?? `Use one of ${ATTRIBUTES.join(', ')}.`;
    throw mistake({ ...range, end: range.start + (key ?? '').length }, `there is no attribute "${key}"`, fix);
  }
  const choices = CHOICES[kind];
  if (choices && !choices.includes(value))
    throw mistake(valueRange, `${kind} cannot be "${value}"`, `Use ${choices.join(' or ')}.`);
  locate(valueRange, () => (kind === 'uses' ? outputMatcher(value, '/') : textMatcher(value)));
  return { kind, value };
}

function parseGit(range: SourceRange): GitTest {
  const refs = textOf(range).slice(1, -1).split('...');
  const [from = '', to = 'HEAD'] = refs.map((ref) => ref.trim());
  if (refs.length <= 2 && [from, to].every((ref) => /^[^-]/.test(ref))) return { kind: 'git', from, to };
  throw mistake(range, 'this is not a range of commits', 'Write [main] or [main...HEAD].');
}

function mistake(range: SourceRange, what: string, fix: string): Diagnostic {
  return new Diagnostic({ summary: `Invalid filter: ${what}`, fix, range });
}

/** The lines of a list file, without blank lines, comments and the space around each. */
export function linesOf(location: string | undefined): SourceRange[] {
  if (!location) return [];
  const file = readSource(location);
  return [...file.text.matchAll(/^[^\S\r\n]*([^#\s](?:.*\S)?)/dgm)].map(({ indices }) => {
    const [start, end] = indices?.[1] ?? [0, 0];
    return { file, start, end };
  });
}
