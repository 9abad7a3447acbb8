import type { Decimal } from 'decimal.js';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Binary, Unary } from '../syntax/ast.ts';
import { equals } from '../values/equals.ts';
import { deepMarks, withMarks } from '../values/marks.ts';
import { Exact, numberValue } from '../values/number.ts';
import { BOOL, NUMBER, type Type } from '../values/type.ts';
import { boolValue, NULL, unknownValue, type Value } from '../values/value.ts';
import { type Context, recover } from './context.ts';
import { defineFunction } from './function.ts';
import { spendOnConverting, spendOnReading, spendOnWalking } from './limits.ts';
import { param } from './param.ts';
import type { HclFunction } from './scope.ts';
import { spend } from './steps.ts';

interface Operator {
  readonly returns: Type;
  readonly apply: HclFunction;
}

const NUMBERS = [param.number('left operand'), param.number('right operand')] as const;
const ANYTHING = param.value('operand', { reach: 'none', nullable: true });

/** Digits that absorb the rounding of a division, so that `1 / 3 * 3` is 1. */
const GUARD_DIGITS = 4;

/** A remainder takes time in proportion to the digits of the quotient. */
const MAX_QUOTIENT_DIGITS = 100_000;

function arithmetic(compute: (a: Decimal, b: Decimal) => Decimal): Operator {
  const run = (a: Decimal, b: Decimal): Value => {
    const result = compute(a, b);
    // Each word holds seven digits, and a quotient may have 154.
    if (result.isFinite()) spend(2 + result.d.length ** 2 / 8);
    if (!result.isNaN()) return numberValue(result);
    throw new Diagnostic({ summary: 'The result is not a number, as with zero divided by zero' });
  };
  return {
    returns: NUMBER,
    apply: defineFunction({ params: NUMBERS, returns: NUMBER, run: (...[a, b]) => run(a, b) }),
  };
}

function rounded(compute: (a: Decimal, b: Decimal) => Decimal): Operator {
  return arithmetic((a, b) =>
    a.isInteger() && b.isInteger()
      ? compute(a, b)
      : compute(a, b).toSignificantDigits(Exact.precision - GUARD_DIGITS),
  );
}

function remainder(a: Decimal, b: Decimal): Decimal {
  if (b.isZero()) return a;
  if (a.e - b.e > MAX_QUOTIENT_DIGITS)
    throw new Diagnostic({ summary: 'The left operand of % is too large', unsupported: 'limit' });
  spend(4 + (Math.max(0, a.e - b.e) || 0));
  const result = a.mod(b);
  return result.isZero() && !a.isZero() ? result.abs() : result;
}

function comparison(test: (a: Decimal, b: Decimal) => boolean): Operator {
  const apply = defineFunction({ params: NUMBERS, returns: BOOL, run: (...[a, b]) => boolValue(test(a, b)) });
  return { returns: BOOL, apply };
}

function compare(a: Value, b: Value, wanted: boolean): Value {
  if (a.kind === b.kind) {
    spendOnReading(a);
    spendOnConverting(a);
    spendOnWalking(b);
  }
  const same = equals(a, b);
  const result = same === undefined ? unknownValue(BOOL) : boolValue(same === wanted);
  // Values of different kinds, as in a test for null, differ whatever they hold.
  if (a.kind !== b.kind) return withMarks(withMarks(result, a.marks), b.marks);
  return withMarks(result, deepMarks(a, deepMarks(b)));
}

function equality(wanted: boolean): Operator {
  const apply = defineFunction({
    params: [ANYTHING, ANYTHING],
    returns: BOOL,
    run: (...[a, b]) => compare(a, b, wanted),
  });
  return { returns: BOOL, apply };
}

const BINARY: Record<Exclude<Binary['operator'], '&&' | '||'>, Operator> = {
  '+': rounded((a, b) => a.plus(b)),
  '-': rounded((a, b) => a.minus(b)),
  '*': rounded((a, b) => a.times(b)),
  '/': arithmetic((a, b) => a.dividedBy(b)),
  '%': arithmetic(remainder),
  '<': comparison((a, b) => a.lt(b)),
  '<=': comparison((a, b) => a.lte(b)),
  '>': comparison((a, b) => a.gt(b)),
  '>=': comparison((a, b) => a.gte(b)),
  '==': equality(true),
  '!=': equality(false),
};

const UNARY: Record<Unary['operator'], Operator> = {
  '-': {
    returns: NUMBER,
    apply: defineFunction({
      params: [param.number('operand')],
      returns: NUMBER,
      run: (...[a]) => numberValue(a.negated()),
    }),
  },
  '!': {
    returns: BOOL,
    apply: defineFunction({ params: [param.bool('operand')], returns: BOOL, run: (...[a]) => boolValue(!a) }),
  },
};

/** Applies any operator but `&&` and `||` to the values of the node's operands. */
export function applyOperator(node: Unary | Binary, values: readonly Value[], context: Context): Value {
  const [a, b] = values;
  // The usual filter of a loop within a loop needs none of the checks of a call.
  if (a?.kind === 'string' && b?.kind === 'string' && (node.operator === '==' || node.operator === '!='))
    return compare(a, b, node.operator === '==');
  const { returns, apply } =
    node.kind === 'unary' ? UNARY[node.operator] : BINARY[node.operator as keyof typeof BINARY];
  const operands = node.kind === 'unary' ? [node.operand] : [node.left, node.right];
  const args = operands.map(({ range }, index) => ({ range, value: () => values[index] ?? NULL }));
  try {
    return apply({ name: node.operator, args, range: node.range });
  } catch (error) {
    return recover(context, error, node.range, returns);
  }
}
