import { Diagnostic } from '../../support/diagnostic.ts';
import { mayPauseBefore } from '../../support/suspend.ts';
import type { Binary, Expression, GetAttribute, Index, Splat } from '../syntax/ast.ts';
import { SENSITIVE } from '../values/marks.ts';
import { numberValue } from '../values/number.ts';
import { boolValue, NULL, stringValue, tupleValue, unknownValue, type Value } from '../values/value.ts';
import { getAttribute, getIndex } from './access.ts';
import { evaluateConditional } from './conditional.ts';
import { recover, type Context } from './context.ts';
import { evaluateFor } from './for.ts';
import { withinLimits } from './limits.ts';
import { evaluateLogical } from './logical.ts';
import { evaluateCall, readVariable } from './names.ts';
import { evaluateObject } from './object.ts';
import { applyOperator } from './operators.ts';
import type { Scope } from './scope.ts';
import { evaluateSplat } from './splat.ts';
import { spend, unfinishedSteps, withOwnSteps } from './steps.ts';
import { evaluateTemplate } from './template.ts';

/** A pause loses the work of the attributes that are waiting for this one. */
const MOST_STEPS_LOST_BY_A_PAUSE = 100_000;

/** Throws a diagnostic for the first error that counts. May be suspended: call it below `settle`. */
export function evaluate(expression: Expression, scope: Scope): Value {
  if (unfinishedSteps() < MOST_STEPS_LOST_BY_A_PAUSE) mayPauseBefore(expression);
  return withOwnSteps(() => evaluatePart(expression, scope));
}

/** As `evaluate`, for an argument or a template, whose work belongs to the attribute around it. */
export function evaluatePart(expression: Expression, scope: Scope): Value {
  const context: Context = { scope, errors: [] };
  const value = valueOf(expression, context);
  const error = context.errors[0];
  if (error) throw error;
  return value;
}

/** Bounds the stack where nested expressions refer to other nested expressions, in any file. */
const MAX_EVALUATION_DEPTH = 500;

let depth = 0;

export function descend(): void {
  if (depth === MAX_EVALUATION_DEPTH) {
    throw new Diagnostic({
      summary: `Expressions and the values they refer to nest more than ${MAX_EVALUATION_DEPTH} levels deep`,
      fix: 'Shorten the chain of references, or nest less in each.',
      unsupported: 'limit',
    });
  }
  depth++;
}

export function ascend(): void {
  depth--;
}

/** An operation on what stands to its left. */
type Step = Binary | GetAttribute | Index | Splat;

function isStep(expression: Expression): expression is Step {
  return expression.kind === 'binary' || 'target' in expression;
}

/** Chains of steps may be of any length, so they are followed in a loop. */
export function valueOf(expression: Expression, context: Context): Value {
  const steps: Step[] = [];
  let term = expression;
  for (; isStep(term); term = term.kind === 'binary' ? term.left : term.target) steps.push(term);

  const errorsBefore = context.errors.length;
  let value: Value;
  descend();
  try {
    try {
      spend(1 + steps.length);
      value = valueOfTerm(term, context);
    } catch (error) {
      value = recover(context, error, term.range);
    }
    for (let step = steps.pop(); step; step = steps.pop()) {
      try {
        value = applyStep(step, value, context, errorsBefore);
      } catch (error) {
        value = recover(context, error, step.range);
      }
    }
  } finally {
    ascend();
  }
  if (value.marks?.has(SENSITIVE)) noteSecret(value, context.scope);
  return value;
}

function noteSecret(value: Value, { secrets, parent }: Scope): void {
  if (secrets) secrets.note(value);
  else if (parent) noteSecret(value, parent);
}

function valueOfTerm(term: Exclude<Expression, Step>, context: Context): Value {
  switch (term.kind) {
    case 'string':
      return stringValue(term.value);
    case 'number':
      return numberValue(term.digits);
    case 'bool':
      return boolValue(term.value);
    case 'null':
      return NULL;
    case 'missing':
      return unknownValue();
    case 'template':
      return evaluateTemplate(term, context);
    case 'tuple':
      spend(2);
      return withinLimits(tupleValue(term.items.map((item) => valueOf(item, context))));
    case 'object':
      spend(8);
      return withinLimits(evaluateObject(term, context));
    case 'variable':
      return readVariable(term.name, context.scope);
    case 'splat-item':
      return context.splatItem ?? NULL;
    case 'call':
      return withinLimits(evaluateCall(term, context));
    case 'unary':
      return applyOperator(term, [valueOf(term.operand, context)], context);
    case 'conditional':
      return evaluateConditional(term, context);
    case 'for':
      return withinLimits(evaluateFor(term, context));
    case 'parentheses':
      return valueOf(term.inner, context);
  }
}

/** Errors from index `errorsBefore` on belong to `left`. */
function applyStep(step: Step, left: Value, context: Context, errorsBefore: number): Value {
  switch (step.kind) {
    case 'attribute':
      return getAttribute(left, step);
    case 'index':
      return getIndex(left, step, context);
    case 'splat':
      return context.errors.length > errorsBefore
        ? unknownValue()
        : withinLimits(evaluateSplat(left, step, context));
    case 'binary':
      return step.operator === '&&' || step.operator === '||'
        ? evaluateLogical({ value: left, error: context.errors.splice(errorsBefore)[0] }, step, context)
        : applyOperator(step, [left, valueOf(step.right, context)], context);
  }
}
