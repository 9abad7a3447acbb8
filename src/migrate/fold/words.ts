import type { Expression } from '../../hcl/syntax/ast.ts';
import type { Edit } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { type Meaning, meaningsAt } from '../model/meanings.ts';
import { allEqual } from '../model/syntax.ts';
import type { Scope } from './scope.ts';
import { PLAIN_WORD, type ValuePosition, type Word, wordInput } from './variables/variables.ts';

/** Text, or a variable that comes into being when it is called. */
type Part = string | (() => string);

/** An escape, a run of a word's characters, or a run of others. */
const RUN = /\\[uU][\da-fA-F]+|\\.|[\w.-]+|[^\w.\\-]+/gs;
/** A shorter string with nothing computed in it reads better as one setting. */
const LONG_TEXT = 100;
const MOST_SETTINGS = 6;

/** Turns "shop-dev-worker" into "shop-${var.env}-worker". Undefined unless the strings differ only in words. */
export function foldWords(
  all: readonly Expression[],
  position: ValuePosition,
  scope: Scope,
): (() => Edit) | undefined {
  const [first] = all;
  if (first?.kind !== 'string' && first?.kind !== 'template') return undefined;
  if (!all.every(({ kind }) => kind === 'string' || kind === 'template')) return undefined;
  const rows = all.map(({ range }) => textOf(range).match(RUN) ?? []);
  if (!allEqual(rows.map(({ length }) => length))) return undefined;

  const { range } = first;
  const texts = first.kind === 'string' ? [first] : first.parts.filter(({ kind }) => kind === 'text');
  const isDocument = textOf(range).includes('\n') || range.end - range.start > LONG_TEXT;
  let settingsLeft = !position.wordsOnly && (isDocument || first.kind === 'template') ? MOST_SETTINGS : 0;
  const own = rows[0] ?? [];
  const parts: Part[] = [];
  let end = range.start;
  for (const [at, run] of own.entries()) {
    const start = end;
    end += run.length;
    const runs = rows.map((row) => row[at] ?? '');
    if (allEqual(runs)) {
      parts.push(run);
      continue;
    }
    const isText = texts.some((text) => text.range.start <= start && end <= text.range.end);
    // After "$" or "%", an interpolation would read as an escape.
    if (!isText || !runs.every((each) => PLAIN_WORD.test(each)) || /[$%]$/.test(own[at - 1] ?? ''))
      return undefined;
    const key = /^[\s"']*[:=][\s"']*$/.test(own[at - 1] ?? '') ? own[at - 2] : undefined;
    const spelled =
      byWords(runs, position, scope) ??
      (settingsLeft-- > 0 ? asSetting(runs, key, position, scope) : undefined);
    if (!spelled) return undefined;
    parts.push(...spelled);
  }
  return () => {
    const text = parts.map((part) => (typeof part === 'string' ? part : `\${var.${part()}}`)).join('');
    return { ...range, text: text.replace(/^"\$\{(var\.[\p{ID_Continue}-]+)\}"$/u, '$1') };
  };
}

/** Spells runs with the words that are known already, and with those whose meaning is plain to see. */
function byWords(runs: readonly string[], position: ValuePosition, scope: Scope): Part[] | undefined {
  const parts: Part[] = [];
  let isInside = false;
  while (!allEqual(runs)) {
    const rests = runs;
    const fits = (values: readonly string[]): boolean =>
      values.every((value, at) => rests[at]?.startsWith(value) && (!isInside || value.length > 1)) &&
      allEqual(rests.map((rest, at) => /^[A-Za-z\d]*/.exec(rest.slice(values[at]?.length))?.[0]));
    const known = scope.words.find(({ values, suits }) => fits(values) && suits(position.trail));
    const meaning: Meaning | undefined =
      known || isInside ? undefined : meaningsAt(rests, scope.envs).find(({ values }) => fits(values));
    const word: Word | undefined = known ?? (meaning && scope.wordFor(meaning, position));
    const [head = ''] = rests[0] ?? '';
    if (!word && !(head && rests.every((rest) => rest.startsWith(head)))) return undefined;
    parts.push(word ? () => word.use(position.trail) : head);
    runs = rests.map((rest, at) => rest.slice(word ? word.values[at]?.length : 1));
    isInside = !word && /[A-Za-z\d]/.test(head);
  }
  return [...parts, runs[0] ?? ''];
}

/** The value of a key in a document, as in `"memory": 512`, or else the words in which the runs differ. */
function asSetting(
  runs: readonly string[],
  key: string | undefined,
  position: ValuePosition,
  scope: Scope,
): Part[] | undefined {
  let rows = runs.map((run) => (key ? [run] : run.split(/([_-])/)));
  const isCommon = (at: number): boolean =>
    rows.every(({ length }) => length > 1) && allEqual(rows.map((row) => row.at(at)));
  let [before, after] = ['', ''];
  for (; isCommon(0); rows = rows.map((row) => row.slice(1))) before += rows[0]?.[0];
  for (; isCommon(-1); rows = rows.map((row) => row.slice(0, -1))) after = `${rows[0]?.at(-1)}${after}`;
  const words = rows.map((row) => row.join(''));
  const trail = key ? [...position.trail, key] : position.trail;
  const use = words.includes('') ? undefined : scope.offer(words.map(wordInput), { ...position, trail });
  return use && [before, use, after];
}
