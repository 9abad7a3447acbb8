import { Diagnostic, locate } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { convert } from '../values/convert.ts';
import { withMarks } from '../values/marks.ts';
import { BOOL, NUMBER, STRING, type Type } from '../values/type.ts';
import { unknownValue, type UnknownValue, type Value } from '../values/value.ts';
import type { Scope } from './scope.ts';
import { spend } from './steps.ts';

/**
 * A part that fails records its error here and counts as unknown. The rest of the expression still has
 * a type then, which matters when a conditional or a logical operator goes on to drop the error.
 */
export interface Context {
  readonly scope: Scope;
  readonly errors: Diagnostic[];
  /** The element that the innermost splat is visiting. */
  readonly splatItem?: Value;
}

const STEPS_PER_ERROR = 60;

/** Records a diagnostic and gives the failed part's stand-in. Anything else, and a passed limit, is thrown on. */
export function recover(context: Context, error: unknown, range: SourceRange, type?: Type): UnknownValue {
  if (!(error instanceof Diagnostic)) throw error;
  if (error.problem.unsupported === 'limit') throw error.at(range);
  locate(range, () => spend(STEPS_PER_ERROR));
  for (let scope: Scope | undefined = context.scope; scope; scope = scope.parent) {
    const standIn = scope.inPlaceOfFailure?.(error.problem.range ?? range);
    if (standIn) return standIn;
  }
  context.errors.push(error.at(range));
  return unknownValue(type);
}

export interface Outcome {
  readonly value: Value;
  readonly error: Diagnostic | undefined;
}

/** Keeps the first error of `compute` aside, for the caller to drop or to `commit`. */
export function attempt(context: Context, compute: () => Value): Outcome {
  const before = context.errors.length;
  const value = compute();
  return { value, error: context.errors.splice(before)[0] };
}

export function commit(context: Context, { value, error }: Outcome): Value {
  if (error) context.errors.push(error);
  return value;
}

const PRIMITIVES = { string: STRING, number: NUMBER, bool: BOOL };

type Primitive<Kind> = Extract<Value, { kind: Kind | 'unknown' }>;

/** Converts a value that plays `role`, such as "condition", in the expression at `range`. */
export function toPrimitive<Kind extends keyof typeof PRIMITIVES>(
  context: Context,
  value: Value,
  kind: Kind,
  role: string,
  range: SourceRange,
): Primitive<Kind> {
  if (value.kind === kind) return value as Primitive<Kind>;
  try {
    if (value.kind !== 'null') return convert(value, PRIMITIVES[kind]) as Primitive<Kind>;
    throw new Diagnostic({
      summary: 'It is null',
      fix: 'Test for null first, or give a default with coalesce().',
    });
  } catch (error) {
    if (!(error instanceof Diagnostic)) throw error;
    const cause = error.problem.summary.replace(/^./, (first) => first.toLowerCase());
    const invalid = new Diagnostic({ ...error.problem, summary: `Invalid ${role}: ${cause}` });
    return withMarks(recover(context, invalid, range, PRIMITIVES[kind]), value.marks);
  }
}
