import { type Edit, splice } from '../../support/text/edits.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import { type SourceRange, textOf } from '../../support/source.ts';
import { blockOf, type Item, membersIn, nameOf } from '../model/items.ts';
import { allEqual, commentsIn, groupedBy } from '../model/syntax.ts';

/** Fewer than a name may have, as "test" and "testing" are common words in prose. */
const SPELLINGS = [
  ['development', 'develop', 'dev'],
  ['staging', 'stage', 'stg'],
  ['production', 'prod', 'prd'],
];

/** Prose as it reads for every environment: "The dev VPC" becomes "The <env> VPC". */
export function forAnyEnv(text: string, env: string): string {
  const spellings = SPELLINGS.find((each) => each.includes(env.toLowerCase()));
  const name = spellings ? `(${spellings.join('|')})` : escapeRegExp(env);
  return text.replace(new RegExp(`(?<![\\p{L}\\d])${name}(?![\\p{L}\\d])`, 'giu'), '<env>');
}

/** The one text that serves all, if they differ, and only in naming their environment. */
export function sharedProse(texts: readonly string[], envs: readonly string[]): string | undefined {
  if (allEqual(texts)) return undefined;
  const general = texts.map((text, at) => forAnyEnv(text, envs[at] ?? ''));
  return allEqual(general) ? general[0] : undefined;
}

/**
 * The first item with its edits, and with the comments of all. One that only later copies have is marked with their
 * names. `keptApart` is each copy's code that stays in its unit, comments included.
 */
export function withAllComments(
  items: readonly Item[],
  edits: readonly Edit[],
  envs: readonly string[],
  keptApart: readonly string[],
): string {
  const [first] = items;
  if (!first) return '';
  const comments = items.map(({ range }) => commentsIn(textOf(range)));
  const [own = []] = comments;
  const general = comments.map((each, at) => each.map((comment) => forAnyEnv(comment, envs[at] ?? '')));
  const namesItsEnv = (comment: string, at: number): boolean =>
    !comments.every((each) => each.includes(comment)) &&
    general.every((each) => each.includes(forAnyEnv(comment, envs[at] ?? '')));

  const unshared = items.flatMap((item, at) =>
    (comments[at] ?? [])
      .filter((comment) => !own.includes(comment) && !comment.includes('\n'))
      .filter((comment) => !keptApart[at]?.includes(comment) && !namesItsEnv(comment, at))
      .map((comment) => ({ comment, item, env: envs[at] ?? '' })),
  );
  const labelled = (comment: string, names: Iterable<string>): string =>
    `# (${[...names].join(', ')}) ${comment.replace(/^(#|\/\/)\s*/, '')}`;
  const insertions = [...groupedBy(unshared, ({ comment }) => comment)].map(([comment, holders]) => {
    const start = placeFor(comment, holders[0]?.item ?? first, first, edits);
    return { start, end: start, text: `${labelled(comment, new Set(holders.map(({ env }) => env)))}\n` };
  });
  const reworded = (comment: string): string => {
    if (namesItsEnv(comment, 0)) return forAnyEnv(comment, envs[0] ?? '');
    const holders = envs.filter((_, at) => comments[at]?.includes(comment));
    if (holders.length === envs.length || comment.startsWith('/*')) return comment;
    // Where another copy says something else about the same argument, this is not true of all either.
    const place = placeFor(comment, first, first, edits);
    const isContested = place !== first.node.range.start && insertions.some(({ start }) => start === place);
    return isContested ? labelled(comment, holders) : comment;
  };
  return own.reduce(
    (text, comment) => text.replace(comment, () => reworded(comment)),
    splice(first.range, [...edits, ...insertions]),
  );
}

/** Above the same argument or nested block in the first copy, or else above the whole item. */
function placeFor(comment: string, item: Item, first: Item, edits: readonly Edit[]): number {
  const [block, target] = [blockOf(item), blockOf(first)];
  const holds = (range: SourceRange): boolean => textOf(range).includes(comment);
  const member = block && membersIn(block).find(({ range }) => holds(range));
  const start =
    member && target && textOf(target.range).includes('\n')
      ? membersIn(target).find((each) => nameOf(each) === nameOf(member))?.node.range.start
      : undefined;
  const isGone = start === undefined || edits.some((edit) => edit.start < start && start < edit.end);
  return isGone ? first.node.range.start : start;
}
