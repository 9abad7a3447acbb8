import { evaluate } from '../../hcl/eval/evaluate.ts';
import type { Block, Body, Expression } from '../../hcl/syntax/ast.ts';
import { formatHcl } from '../../hcl/syntax/format.ts';
import { Lexer } from '../../hcl/syntax/lexer.ts';
import { isName } from '../../hcl/syntax/token.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { remember } from '../../support/memo.ts';
import type { SourceFile } from '../../support/source.ts';

/** Equal for two pieces of syntax that differ only in layout, comments and the order of arguments or keys. */
export function canonical(node: unknown): string {
  if (typeof node === 'string') return JSON.stringify(node.normalize());
  if (typeof node !== 'object' || node === null) return String(node);
  if (Array.isArray(node)) return `[${node.map(canonical).join()}]`;
  if (node instanceof Map) return `[${[...node.values()].map(canonical).sort().join()}]`;
  const expression = node as Expression;
  if (expression.kind === 'number' && expression.digits.length < 16) return String(Number(expression.digits));
  if (expression.kind === 'object' && keysOf(expression))
    return `{${expression.items.map(canonical).sort().join()}}`;
  const fields = Object.entries(node).filter(([name]) => !/range$/i.test(name));
  return `(${fields.map(([, field]) => canonical(field)).join()})`;
}

/** Undefined unless it is an object whose keys are plain and distinct. */
export function keysOf(expression: Expression): Map<string, Expression> | undefined {
  if (expression.kind !== 'object') return undefined;
  const entries = new Map(
    expression.items.flatMap(({ key, value }) => (key.kind === 'string' ? [[key.value, value]] : [])),
  );
  return entries.size === expression.items.length ? entries : undefined;
}

/** Undefined when the expression needs a function, or a name that is not given. */
export function constantOf(expression?: Expression, names: Entries = new Map()): Value | undefined {
  return expression && ifValid(() => evaluate(expression, { variables: names, functions: new Map() }));
}

export const stringIn = (value: Value | undefined): string | undefined =>
  value?.kind === 'string' ? value.value : undefined;

export const argumentOf = (body: Body | undefined, name: string): Expression | undefined =>
  body?.attributes.get(name)?.expression;

/** The offset after the block's opening brace. */
export const bodyStartOf = ({ headerRange }: Block): number =>
  headerRange.file.text.indexOf('{', headerRange.end) + 1;

function tokensIn(file: SourceFile, wanted: (kind: string) => boolean): Edit[] {
  const lexer = new Lexer(file.text, (start, end) => ({ file, start, end }), 'code');
  const found: Edit[] = [];
  while (lexer.scan() !== 'end') {
    const { kind, start, end } = lexer;
    if (wanted(kind)) found.push({ start, end, text: file.text.slice(start, end) });
  }
  return found;
}

export const commentsIn = (text: string): string[] =>
  /#|\/[/*]/.test(text) ? commentParagraphsIn(text).flat() : [];

/** Comments that follow each other with no code and no blank line between them. */
export function commentParagraphsIn(text: string): string[][] {
  const paragraphs: string[][] = [];
  let end: number | undefined;
  for (const token of tokensIn({ path: '<code>', text: `${text}\n` }, (kind) => kind.endsWith('comment'))) {
    if (end === undefined || !/^[ \t\r]*\n?[ \t]*$/.test(text.slice(end, token.start))) paragraphs.push([]);
    paragraphs.at(-1)?.push(token.text.trim());
    end = token.start + token.text.trimEnd().length;
  }
  return paragraphs;
}

/** A carriage return inside a heredoc is part of its value, and stays. */
export function withUnixLines(file: SourceFile): SourceFile {
  if (!file.text.includes('\r')) return file;
  const breaks = tokensIn(file, (kind) => kind === 'newline' || kind.endsWith('comment'));
  const edits = breaks.map((token) => ({ ...token, text: token.text.replaceAll('\r\n', '\n') }));
  return { ...file, text: splice(wholeOf(file), edits) };
}

/** Joins sections with a blank line between them, and formats the result. */
export function fileOf(...sections: readonly (string | false | undefined)[]): string {
  const text = sections.flatMap((section) => (section && section.trim()) || []).join('\n\n');
  return formatHcl({ path: '<migrated file>', text: `${text}\n` });
}

export const keyCode = (name: string): string => (isName(name) && name !== 'for' ? name : hclString(name));

/** A name for a local or a dependency, which keeps the letters of any script. */
export const underscored = (name: string): string => name.replace(/\P{ID_Continue}/gu, '_');

export const objectCode = (lines: readonly string[]): string =>
  lines.length > 0 ? `{\n${lines.join('\n')}\n}` : '{}';

/** A path from the unit's folder, which holds wherever the engine runs. */
export const fromUnitCode = (relative: string): string =>
  `"\${get_terragrunt_dir()}/${hclString(relative).slice(1)}`;

export const allEqual = (values: readonly unknown[]): boolean => values.every((value) => value === values[0]);

export const allDefined = <T>(values: readonly (T | undefined)[]): values is T[] =>
  values.every((value) => value !== undefined);

export const haveSameKeys = (maps: readonly ReadonlyMap<string, unknown>[]): boolean =>
  allEqual(maps.map((map) => JSON.stringify([...map.keys()].sort())));

export function columnsOf<T>(rows: readonly (readonly T[])[]): T[][] {
  return (rows[0] ?? []).map((_, index) => rows.flatMap((row) => row[index] ?? []));
}

/** The first of the candidates that is free, or else the last with a number. */
export function freeName(candidates: readonly string[], isTaken: (name: string) => boolean): string {
  let name = candidates.find((candidate) => !isTaken(candidate));
  for (let n = 2; name === undefined || isTaken(name); n++) name = `${candidates.at(-1)}_${n}`;
  return name;
}

/** In the order in which the keys first appear. */
export function groupedBy<K, T>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) remember(groups, keyOf(item), () => []).push(item);
  return groups;
}
