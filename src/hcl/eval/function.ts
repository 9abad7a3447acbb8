import { amend, Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { effect } from '../../support/suspend.ts';
import { convert } from '../values/convert.ts';
import { deepMarks, MarkedDiagnostic, SENSITIVE, visibleMarks, withMarks } from '../values/marks.ts';
import type { Type } from '../values/type.ts';
import { isWhollyKnown, type Mark, tupleValue, unknownValue, type Value } from '../values/value.ts';
import { spendOnConverting, spendOnReading } from './limits.ts';
import type { Param } from './param.ts';
import type { FunctionCall, HclFunction } from './scope.ts';
import { spend, spendOnText } from './steps.ts';

export { param } from './param.ts';

export interface FunctionSpec<Args extends readonly unknown[], Rest> {
  readonly params: { readonly [I in keyof Args]: Param<Args[I]> };
  /** Takes any further arguments, which reach `run` as one array after the others. */
  readonly variadic?: Param<Rest>;
  /** The type of the result when an unknown argument keeps `run` from being called. */
  readonly returns: Type;
  /** Set where two calls may differ, so that a suspended evaluation sees the same result when it resumes. */
  readonly impure?: boolean;
  /** Has the last word on a known result, once it has the marks of the arguments. */
  readonly finish?: (given: readonly Value[], result: Value) => Value;
  /** Throws a diagnostic without a range to refuse its arguments. */
  readonly run: NoInfer<(...args: [...Args, Rest[]]) => Value>;
}

const STEPS_PER_CALL = 6;

/** Adds what every function shares: arity, conversion, nulls, unknowns, marks and placing errors. */
export function defineFunction<const Args extends readonly unknown[], Rest = never>(
  spec: FunctionSpec<Args, Rest>,
): HclFunction {
  const params: readonly Param<unknown>[] = spec.params;
  const run = spec.run as (...args: unknown[]) => Value;
  const defined: HclFunction = (call) => {
    checkArity(call, params, spec.variadic !== undefined);
    const given = call.args.map((argument) => argument.value());
    spend(STEPS_PER_CALL);
    const marks = new Set<Mark>();
    let known = true;

    const args = given.map((value, index) => {
      const param = (params[index] ?? spec.variadic) as Param<unknown>;
      try {
        if (value.kind === 'null' && !param.nullable)
          throw new Diagnostic({ summary: 'It must not be null' });
        if (param.type.kind !== 'any') spendOnConverting(value, param.type);
        const converted = convert(value, param.type);
        if (param.reach === 'none') return param.read(converted);
        const deep = param.reach === 'deep';
        if (deep) spendOnReading(converted);
        if ('value' in converted && !converted.marks) return param.read(converted);
        if (deep) deepMarks(converted, marks);
        else converted.marks?.forEach((mark) => marks.add(mark));
        if (deep ? isWhollyKnown(converted) : converted.kind !== 'unknown') return param.read(converted);
        known = false;
        return undefined;
      } catch (error) {
        if (!isOurs(error)) throw error;
        const heading = `Invalid ${param.name} for ${label(call)}`;
        const cause = error.problem.summary.replace(/^./, (first) => first.toLowerCase());
        const own = new Set([...visibleMarks(value), ...marks]);
        const problem = own.has(SENSITIVE)
          ? withoutCause(heading, error)
          : { ...error.problem, summary: `${heading}: ${cause}` };
        throw new MarkedDiagnostic({ ...problem, range: call.args[index]?.range ?? call.range }, own);
      }
    });
    if (!known) return withMarks(unknownValue(spec.returns), visibleMarks(tupleValue(given), marks));

    const compute = (): Value => run(...params.map((_, index) => args[index]), args.slice(params.length));
    try {
      const result = spec.impure ? effect(compute) : compute();
      if (result.kind === 'string') spendOnText(2 * result.value.length);
      const marked = withMarks(result, marks);
      return spec.finish?.(given, marked) ?? marked;
    } catch (error) {
      if (!isOurs(error)) throw error;
      const secret = marks.has(SENSITIVE) || visibleMarks(tupleValue(given)).has(SENSITIVE);
      const problem = secret ? withoutCause(`The call to ${label(call)} failed`, error) : error.problem;
      if (error instanceof MarkedDiagnostic) error.marks.forEach((mark) => marks.add(mark));
      throw new MarkedDiagnostic(amend(problem, { range: call.range }), marks);
    }
  };
  defined.signature = spec;
  return defined;
}

/** Operators are functions too, named by their symbol. */
const label = ({ name }: FunctionCall): string => (/^\w/.test(name) ? `${name}()` : `the ${name} operator`);

export function checkArity(
  call: FunctionCall,
  params: readonly Pick<Param<unknown>, 'name' | 'optional'>[],
  variadic: boolean,
): void {
  const count = call.args.length;
  if (count === params.length) return;
  const least = params.filter(({ optional }) => !optional).length;
  if (count >= least && (variadic || count <= params.length)) return;
  const names = params.map(({ name, optional }) => (optional ? `[${name}]` : name));
  throw new Diagnostic({
    summary: `Too ${count < least ? 'few' : 'many'} arguments for ${label(call)}`,
    fix: `Call it as ${call.name}(${[...names, ...(variadic ? ['...'] : [])].join(', ')}).`,
    range: call.args[params.length]?.range ?? call.range,
  });
}

/** An error with a range comes from another expression, such as a lazy entry or a template. A limit's shows no value. */
const isOurs = (error: unknown): error is Diagnostic =>
  error instanceof Diagnostic && !error.problem.range && error.problem.unsupported !== 'limit';

function withoutCause(summary: string, { problem: { unsupported } }: Diagnostic): Problem {
  const detail = 'The cause is not shown, because it could reveal a sensitive value.';
  return { summary, detail, unsupported };
}
