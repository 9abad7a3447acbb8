import { Decimal } from 'decimal.js';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { NumberValue } from './value.ts';

/** As many decimal digits as the 512-bit floats of Terraform and Terragrunt hold. */
export const Exact = Decimal.clone({ precision: 154 });

/** Decimal takes these far sooner as numbers than as text, and keeps them in half the memory. */
const SMALL_INTEGER = /^\d{1,7}$/;

export function numberValue(value: Decimal.Value): NumberValue {
  if (typeof value === 'object') return { kind: 'number', value };
  const isSmall = typeof value === 'string' && SMALL_INTEGER.test(value);
  return { kind: 'number', value: new Exact(isSmall ? Number(value) : value) };
}

/** Numbers are written without an exponent, so `1e999999999` would fill the memory. */
const MAX_EXPONENT = 100_000;

export function numberToText(number: Decimal): string {
  if (!number.isFinite()) return number.isNegative() ? '-Inf' : '+Inf';
  if (Math.abs(number.e) > MAX_EXPONENT) {
    throw new Diagnostic({
      summary: `Cannot write out a number of more than ${MAX_EXPONENT} digits`,
      unsupported: 'limit',
    });
  }
  return number.isZero() && number.isNegative() ? '-0' : number.toFixed();
}

export function numberFromText(text: string): NumberValue | undefined {
  if (/^[+-]?[Ii]nf$/.test(text)) return numberValue(text.startsWith('-') ? -Infinity : Infinity);
  return /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(text) ? numberValue(text) : undefined;
}
