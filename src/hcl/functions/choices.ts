/** Functions that pick one argument. The result also carries the marks of those that were passed over. */
import { Diagnostic } from '../../support/diagnostic.ts';
import { checkArity, defineFunction } from '../eval/function.ts';
import { spendOnConverting, spendOnWalking } from '../eval/limits.ts';
import { asOrdered, param, type Param } from '../eval/param.ts';
import type { Argument, FunctionCall } from '../eval/scope.ts';
import { convert } from '../values/convert.ts';
import { deepMarks, MarkedDiagnostic, withMarks } from '../values/marks.ts';
import { ANY, BOOL } from '../values/type.ts';
import { unifyTypes } from '../values/unify.ts';
import {
  boolValue,
  isSequence,
  isWhollyKnown,
  type Mark,
  tupleValue,
  typeOf,
  unknownValue,
  type Value,
} from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse } from './result.ts';

const candidate = param.value('value', { reach: 'none', nullable: true });

const candidateList: Param<Value> = {
  ...param.value('list', { reach: 'none' }),
  read: (value) => (value.kind === 'unknown' ? value : asOrdered(value)),
};

function firstFilled(args: readonly Value[], isEmpty: (value: Value) => boolean): Value | undefined {
  const marks = new Set<Mark>();
  for (const value of args) {
    if (value.kind === 'unknown') return withMarks(unknownValue(), deepMarks(tupleValue(args)));
    if (!isEmpty(value)) return withMarks(value, marks);
    deepMarks(value, marks);
  }
  return undefined;
}

function coalesce(args: readonly Value[]): Value {
  for (const value of args) spendOnConverting(value);
  const type = unifyTypes(args.map(typeOf)) ?? refuse('The arguments of coalesce() have no type in common');
  const isEmpty = (value: Value): boolean =>
    value.kind === 'null' || (type.kind === 'string' && value.kind === 'string' && value.value === '');
  return convert(firstFilled(args, isEmpty) ?? refuse('Every argument of coalesce() is null or empty'), type);
}

function coalesceList(args: readonly Value[]): Value {
  return (
    firstFilled(args, (list) => isSequence(list) && list.items.length === 0) ??
    refuse('Every argument of coalescelist() is empty')
  );
}

function attempt(argument: Argument, marks: Set<Mark>): Value | Diagnostic {
  try {
    const value = argument.value();
    // Computes every lazy entry, which would otherwise fail later, where nothing catches it.
    deepMarks(value);
    spendOnWalking(value);
    return value;
  } catch (error) {
    if (!(error instanceof Diagnostic) || error.problem.unsupported) throw error;
    if (error instanceof MarkedDiagnostic) error.marks.forEach((mark) => marks.add(mark));
    return error;
  }
}

function tryEach(call: FunctionCall): Value {
  checkArity(call, [{ name: 'expression' }], true);
  const marks = new Set<Mark>();
  const failures: Diagnostic[] = [];
  for (const argument of call.args) {
    const outcome = attempt(argument, marks);
    if (!(outcome instanceof Diagnostic)) return withMarks(outcome, marks);
    failures.push(outcome);
  }
  const notes = failures.map(({ problem }) => ({ message: problem.summary, range: problem.range }));
  throw new MarkedDiagnostic({ summary: 'Every argument of try() failed', range: call.range, notes }, marks);
}

function can(call: FunctionCall): Value {
  checkArity(call, [{ name: 'expression' }], false);
  const marks = new Set<Mark>();
  const outcome = attempt(call.args[0] as Argument, marks);
  if (outcome instanceof Diagnostic) return withMarks(boolValue(false), marks);
  return withMarks(isWhollyKnown(outcome) ? boolValue(true) : unknownValue(BOOL), deepMarks(outcome));
}

tryEach.signature = { params: [{ name: 'expression' }], variadic: { name: 'fallback' }, returns: ANY };
can.signature = { params: [{ name: 'expression' }], returns: BOOL };

export const CHOICE_FUNCTIONS: Builtins = {
  try: () => tryEach,
  can: () => can,
  coalesce: () =>
    defineFunction({
      params: [candidate],
      variadic: candidate,
      returns: ANY,
      run: (first, rest) => coalesce([first, ...rest]),
    }),
  coalescelist: () =>
    defineFunction({
      params: [candidateList],
      variadic: candidateList,
      returns: ANY,
      run: (first, rest) => coalesceList([first, ...rest]),
    }),
};
