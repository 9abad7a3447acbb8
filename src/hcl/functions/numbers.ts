import type { Decimal } from 'decimal.js';
import { defineFunction } from '../eval/function.ts';
import { asNumber, asString, param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { spend } from '../eval/steps.ts';
import { Exact, numberValue } from '../values/number.ts';
import { quote } from '../values/quote.ts';
import { listOf, NUMBER } from '../values/type.ts';
import { listValue, type Value } from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse } from './result.ts';

const MAX_RANGE = 1024;
const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function unary(change: (number: Decimal) => Decimal): HclFunction {
  return defineFunction({
    params: [param.number('number')],
    returns: NUMBER,
    // Adding zero turns -0 into 0.
    run: (number) => numberValue(change(number).plus(0)),
  });
}

function extreme(pick: (a: Decimal, b: Decimal) => Decimal): HclFunction {
  return defineFunction({
    params: [param.number('number')],
    variadic: param.number('number'),
    returns: NUMBER,
    run: (first, rest) => numberValue(rest.reduce(pick, first)),
  });
}

function real(result: Decimal.Value): Value {
  const value = numberValue(result);
  return value.value.isNaN() ? refuse('The result is not a real number') : value;
}

/** In 64-bit floats as in Terragrunt, except that a whole power of a whole number is exact. */
function power(base: Decimal, exponent: Decimal): Value {
  spend(30);
  const [x, y] = [base.toNumber(), exponent.toNumber()];
  const rounded = Number.isInteger(y) ? bySquaring(x, y) : x ** y;
  const whole = base.isInteger() && exponent.isInteger() && exponent.gte(0) && Number.isFinite(rounded);
  return real(whole ? base.pow(exponent) : rounded);
}

/** Rounds at the same steps as Terragrunt, so the last digits agree. */
function bySquaring(base: number, exponent: number): number {
  let result = 1;
  for (
    let rest = Math.abs(exponent), square = base;
    rest > 0;
    rest = Math.floor(rest / 2), square *= square
  ) {
    if (rest % 2 === 1) result *= square;
  }
  return exponent < 0 ? 1 / result : result;
}

function parseInteger(text: string, base: number): Value {
  if (base < 2 || base > DIGITS.length)
    refuse(`The base must be from 2 to ${DIGITS.length}, and ${base} is not`);
  spend(text.length + text.length ** 2 / 500);
  const digits = [...(base <= 36 ? text.toLowerCase() : text).replace(/^[+-]/, '')].map((digit) =>
    DIGITS.indexOf(digit),
  );
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    refuse(`${quote(text)} is not a whole number in base ${base}`);
  }
  const size = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n);
  return numberValue(String(text.startsWith('-') ? -size : size));
}

function range(start: Decimal, limit: Decimal, step: Decimal = new Exact(limit.lt(start) ? -1 : 1)): Value {
  const down = step.lt(0);
  if (down ? limit.gt(start) : limit.lt(start)) refuse('The step leads away from the limit');
  const items: Value[] = [];
  for (let next = start; down ? next.gt(limit) : next.lt(limit); next = next.plus(step)) {
    spend(7);
    if (items.length === MAX_RANGE)
      refuse(`A range may hold at most ${MAX_RANGE} numbers`, 'Use a larger step or a nearer limit.');
    items.push(numberValue(next));
  }
  return listValue(NUMBER, items);
}

export const NUMBER_FUNCTIONS: Builtins = {
  abs: () => unary((number) => number.abs()),
  ceil: () => unary((number) => number.ceil()),
  floor: () => unary((number) => number.floor()),
  max: () => extreme((a, b) => Exact.max(a, b)),
  min: () => extreme((a, b) => Exact.min(a, b)),
  signum: () =>
    defineFunction({
      params: [param.integer('number')],
      returns: NUMBER,
      run: (number) => numberValue(Math.sign(number) + 0),
    }),
  log: () =>
    defineFunction({
      params: [param.number('number'), param.number('base')],
      returns: NUMBER,
      run: (number, base) => real(naturalLog(number) / naturalLog(base)),
    }),
  pow: () =>
    defineFunction({ params: [param.number('base'), param.number('exponent')], returns: NUMBER, run: power }),
  parseint: () =>
    defineFunction({
      params: [{ ...param.value('text'), read: asString }, param.integer('base')],
      returns: NUMBER,
      run: parseInteger,
    }),
  sum: () =>
    defineFunction({
      params: [param.sequence('list')],
      returns: NUMBER,
      run({ items }) {
        if (items.length === 0) refuse('Cannot sum an empty list');
        spend(3 * items.length);
        return real(items.map(asNumber).reduce((a, b) => a.plus(b)));
      },
    }),
  range: () =>
    defineFunction({
      params: [
        param.number('start'),
        param.optional(param.number('limit')),
        param.optional(param.number('step')),
      ],
      returns: listOf(NUMBER),
      run: (first, limit, step) => (limit ? range(first, limit, step) : range(new Exact(0), first)),
    }),
};

const naturalLog = (number: Decimal): number => Math.log(number.toNumber());
