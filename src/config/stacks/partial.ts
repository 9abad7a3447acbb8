import type { Expression, Iteration, TemplatePart } from '../../hcl/syntax/ast.ts';
import {
  childExpressions,
  descendantsOf,
  type Reference,
  references,
  staticSteps,
} from '../../hcl/syntax/walk.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { convert } from '../../hcl/values/convert.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import { BOOL, STRING } from '../../hcl/values/type.ts';
import type { BoolValue, Value } from '../../hcl/values/value.ts';
import { asFailure, Diagnostic, ifValid, locate } from '../../support/diagnostic.ts';
import { type SourceRange, textOf } from '../../support/source.ts';

export interface PartialScope {
  readonly evaluate: (expression: Expression) => Value;
  readonly literal: (value: Value, keepsSets?: boolean) => string;
  /** As in Terragrunt, a set is otherwise written as a list. */
  readonly keepsSets?: boolean;
  /** Whether only the reader of the written text can resolve this. */
  readonly defers: (reference: Reference) => boolean;
  /** Within `try` or `can`, which must see a failure when the text is read. */
  readonly isGuarded?: boolean;
  readonly depth?: number;
}

const MAX_DEPTH = 500;

export const deferring = (scope: PartialScope, ...names: (string | undefined)[]): PartialScope => ({
  ...scope,
  defers: (reference) => names.includes(reference.root) || scope.defers(reference),
});

/** The text of an expression in which each part that needs nothing deferred is replaced by its value. May suspend. */
export function partiallyEvaluated(expression: Expression, scope: PartialScope): string {
  const value = valueNow(expression, scope);
  return value && typeof value !== 'string'
    ? locate(expression.range, () => scope.literal(value, scope.keepsSets))
    : (value ?? withPartsEvaluated(expression, scope));
}

/** Undefined where the expression keeps its shape. Text is an expression that fails in its place. */
function valueNow(expression: Expression, scope: PartialScope): Value | string | undefined {
  if (references(expression).some(scope.defers)) return undefined;
  try {
    return scope.evaluate(expression);
  } catch (error) {
    const { range, unsupported, undecided } = asFailure(error).problem;
    if (unsupported ?? undecided) throw error;
    const calls = descendantsOf([expression]).filter((part) => part.kind === 'call');
    // As in Terragrunt, a call that fails is left to the reader, in whose folder it may succeed.
    if (calls.some((call) => range?.file !== call.range.file || holds(call.range, range))) return undefined;
    if (scope.isGuarded) return `{}[${hclString(textOf(expression.range))}]`;
    throw error;
  }
}

const holds = (outer: SourceRange, inner: SourceRange | undefined): boolean =>
  outer.file === inner?.file && outer.start <= inner.start && inner.end <= outer.end;

function withPartsEvaluated(expression: Expression, outer: PartialScope): string {
  const { range } = expression;
  if (staticSteps(expression).root.kind === 'variable') return textOf(range);
  const depth = (outer.depth ?? 0) + 1;
  if (depth > MAX_DEPTH)
    throw new Diagnostic({ summary: `This expression nests more than ${MAX_DEPTH} levels deep`, range });
  const guards = expression.kind === 'call' && ['try', 'can'].includes(expression.name);
  const scope = { ...outer, depth, isGuarded: guards || outer.isGuarded };
  if (expression.kind === 'template') return quotedTemplate(expression.parts, scope);
  if (expression.kind === 'conditional') {
    const condition = conditionNow(expression.condition, scope);
    if (condition)
      return partiallyEvaluated(condition.value ? expression.whenTrue : expression.whenFalse, scope);
  }
  let text = '';
  let at = range.start;
  for (const part of partsOf(expression)) {
    const isInLoop = expression.kind === 'for' && part !== expression.collection;
    text = joined(text, range.file.text.slice(at, part.range.start));
    text = joined(text, partiallyEvaluated(part, isInLoop ? inLoop(expression, scope) : scope));
    at = part.range.end;
  }
  return joined(text, range.file.text.slice(at, range.end));
}

/** The expressions directly inside one that may be replaced. Literals and bare keys stay as they are written. */
function partsOf(expression: Expression): Expression[] {
  const parts =
    expression.kind === 'splat'
      ? [expression.target, ...keysIn(expression.each)]
      : childExpressions(expression);
  return parts.filter(({ kind, range }) => kind !== 'string' || textOf(range).startsWith('<<'));
}

/** The keys in the steps that a splat applies to each element. */
function keysIn(steps: Expression): Expression[] {
  if (!('target' in steps)) return [];
  const own = steps.kind === 'index' ? [steps.key] : steps.kind === 'splat' ? keysIn(steps.each) : [];
  return [...keysIn(steps.target), ...own];
}

/** `if(local.on)` must not become `iftrue`. */
const joined = (left: string, right: string): string =>
  /\w/.test(left.slice(-1)) && /^[\w-]/.test(right) ? `${left} ${right}` : left + right;

const inLoop = ({ keyName, valueName }: Iteration, scope: PartialScope): PartialScope =>
  deferring(scope, keyName, valueName);

/** A sensitive condition stays in the text, where it passes its mark on to the result. */
function conditionNow(condition: Expression, scope: PartialScope): BoolValue | undefined {
  const value = valueNow(condition, scope);
  const decided = typeof value === 'object' ? ifValid(() => convert(value, BOOL)) : undefined;
  return decided?.kind === 'bool' && !decided.marks?.has(SENSITIVE) ? decided : undefined;
}

/** Text as it is meant, or an interpolation or directive as it is written. */
type Piece = { readonly text: string } | { readonly code: string };

function quotedTemplate(parts: readonly TemplatePart[], scope: PartialScope): string {
  const [only] = parts;
  if (parts.length === 1 && only?.kind === 'interpolation')
    return `"\${${partiallyEvaluated(only.expression, scope)}}"`;
  const pieces = piecesOf(parts, scope).filter((piece) => 'code' in piece || piece.text !== '');
  // An interpolation that is left alone would no longer give text.
  if (pieces.length === 1 && pieces.some((piece) => 'code' in piece)) pieces.push({ code: '${""}' });
  let written = '';
  let text = '';
  for (const piece of [...pieces, { code: '' }]) {
    if ('text' in piece) text += piece.text;
    else [written, text] = [written + escaped(text) + piece.code, ''];
  }
  return `"${written}"`;
}

/** A `$` or `%` at the end would escape the interpolation or directive that follows. */
const escaped = (text: string): string =>
  hclString(text)
    .slice(1, -1)
    .replace(/[$%]+$/, (signs) => signs.replaceAll('$', '\\u0024').replaceAll('%', '\\u0025'));

function piecesOf(parts: readonly TemplatePart[], scope: PartialScope): Piece[] {
  return parts.flatMap((part): Piece[] => {
    switch (part.kind) {
      case 'text':
        return [part];
      case 'interpolation':
        return [interpolated(part.expression, scope)];
      case 'if': {
        const condition = conditionNow(part.condition, scope);
        if (condition) return piecesOf(condition.value ? part.whenTrue : part.whenFalse, scope);
        return [
          { code: `%{if ${partiallyEvaluated(part.condition, scope)}}` },
          ...piecesOf(part.whenTrue, scope),
          { code: '%{else}' },
          ...piecesOf(part.whenFalse, scope),
          { code: '%{endif}' },
        ];
      }
      case 'for': {
        const names = part.keyName === undefined ? part.valueName : `${part.keyName}, ${part.valueName}`;
        return [
          { code: `%{for ${names} in ${partiallyEvaluated(part.collection, scope)}}` },
          ...piecesOf(part.body, inLoop(part, scope)),
          { code: '%{endfor}' },
        ];
      }
    }
  });
}

function interpolated(expression: Expression, scope: PartialScope): Piece {
  const value = valueNow(expression, scope);
  if (typeof value !== 'object') return { code: `\${${value ?? withPartsEvaluated(expression, scope)}}` };
  const text = ifValid(() => convert(value, STRING));
  if (text?.kind === 'string' && !text.marks?.has(SENSITIVE)) return { text: text.value };
  return { code: `\${${locate(expression.range, () => scope.literal(value))}}` };
}
