import type { Expression } from '../../hcl/syntax/ast.ts';
import { childExpressions } from '../../hcl/syntax/walk.ts';
import type { Edit } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import type { Input } from '../model/env-copy.ts';
import {
  allDefined,
  allEqual,
  canonical,
  columnsOf,
  constantOf,
  haveSameKeys,
  keysOf,
} from '../model/syntax.ts';
import type { Scope } from './scope.ts';
import { entryLabel } from './variables/names.ts';
import { visibilityInside } from './types/visibility.ts';
import type { ValuePosition } from './variables/variables.ts';
import { foldWords } from './words.ts';

/** Edits to the first copy. They are made late, so that a fold that fails further on leaves no variable behind. */
export type Folding = (() => Edit)[];

export function sameSyntax(nodes: readonly Pick<Expression, 'range'>[]): boolean {
  return allEqual(nodes.map(({ range }) => textOf(range))) || allEqual(nodes.map(canonical));
}

export const together = (foldings: readonly (Folding | undefined)[]): Folding | undefined =>
  allDefined(foldings) ? foldings.flat() : undefined;

/** Undefined unless the copies differ only in literals. */
export function foldExpression(
  all: Expression[],
  position: ValuePosition,
  scope: Scope,
): Folding | undefined {
  const [first] = all;
  if (!first || sameSyntax(all)) return [];
  const edit = foldWords(all, position, scope);
  if (edit) return [edit];
  const asVariable = (): Folding | undefined => {
    if (position.wordsOnly) return undefined;
    const inputs = all.map(literalOf);
    const name = allDefined(inputs) ? scope.offer(inputs, position) : undefined;
    return name && [() => ({ ...first.range, text: `var.${name()}` })];
  };
  // A list of plain values is one setting, unless words such as the environment's name are all that differ in it.
  const isPlainList = first.kind === 'tuple' && !first.items.some(({ kind }) => kind === 'object');
  const asList = isPlainList && (byParts(all, { ...position, wordsOnly: true }, scope) ?? asVariable());
  return asList || (byParts(all, position, scope) ?? asVariable());
}

export function literalOf(expression: Expression): Input | undefined {
  const isPlain = (node: Expression): boolean =>
    node.kind === 'unary'
      ? node.operand.kind === 'number'
      : /^(string|number|bool|null|tuple|object)$/.test(node.kind) && childExpressions(node).every(isPlain);
  const value = isPlain(expression) ? constantOf(expression) : undefined;
  return value && { value, code: textOf(expression.range) };
}

function byParts(all: Expression[], position: ValuePosition, scope: Scope): Folding | undefined {
  const [first] = all;
  const at = ([child]: readonly Expression[], trail = position.trail): ValuePosition => ({
    ...position,
    trail,
    visibility: first && child ? visibilityInside(first, child, position.visibility) : 'all',
  });
  const objects = all.map(keysOf);
  if (allDefined(objects)) {
    if (!haveSameKeys(objects)) return undefined;
    return together(
      [...(objects[0]?.keys() ?? [])].map((key) => {
        const values = objects.flatMap((entries) => entries.get(key) ?? []);
        return foldExpression(values, at(values, [...position.trail, key]), scope);
      }),
    );
  }
  const shapes = all.map(shapeOf);
  if (!allDefined(shapes) || !allEqual(shapes)) return undefined;
  const children = all.map(childExpressions);
  if (!allEqual(children.map(({ length }) => length))) return undefined;
  const columns = columnsOf(children);
  return together(
    columns.map((column, index) => {
      const isEntry = first?.kind === 'tuple' && columns.length > 1 && column[0]?.kind === 'object';
      const label = isEntry ? [entryLabel((key) => column.map((each) => keysOf(each)?.get(key)), index)] : [];
      return foldExpression(column, at(column, [...position.trail, ...label]), scope);
    }),
  );
}

/** All that an expression is apart from its children. */
function shapeOf(expression: Expression): string | undefined {
  if (expression.kind === 'call') return `${expression.name}(${expression.expandsLast})`;
  if (expression.kind === 'binary') return expression.operator;
  return ['tuple', 'conditional', 'parentheses', 'index'].find((kind) => kind === expression.kind);
}
