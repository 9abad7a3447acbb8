import { Diagnostic } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { Call } from '../syntax/ast.ts';
import { withMarks } from '../values/marks.ts';
import { describeValue, isSequence, unknownValue, type Value } from '../values/value.ts';
import type { Context } from './context.ts';
import { evaluatePart } from './evaluate.ts';
import type { Argument, Scope } from './scope.ts';
import { spend } from './steps.ts';

export function readVariable(name: string, scope: Scope): Value {
  for (let at: Scope | undefined = scope; at; at = at.parent) {
    const value = at.variables.get(name);
    if (value) return value;
  }
  const names = new Set<string>();
  for (let at: Scope | undefined = scope; at; at = at.parent) {
    for (const known of at.variables.keys()) names.add(known);
  }
  throw new Diagnostic({
    summary: `There is no variable named "${name}"`,
    detail: names.size > 0 ? `The variables here are: ${[...names].sort().join(', ')}.` : undefined,
    fix:
      didYouMean(name, [...names, 'true', 'false', 'null']) ?? `If it is text, put it in quotes: "${name}".`,
  });
}

export function evaluateCall(call: Call, { scope, errors }: Context): Value {
  // The result would be thrown away, so don't run a command or read a file for it.
  if (errors.length > 0) return unknownValue();
  const { name, range } = call;
  const run = scope.functions.get(name);
  if (!run) {
    const fix = didYouMean(name, scope.functions.keys());
    throw new Diagnostic({
      summary: `There is no function named "${name}"`,
      fix,
      range: call.nameRange,
      unsupported: 'feature',
    });
  }
  const args = call.args.map((arg): Argument => ({
    range: arg.range,
    value: () => evaluatePart(arg, scope),
  }));
  const last = call.expandsLast ? args.pop() : undefined;
  if (!last) return run({ name, args, range });

  const list = last.value();
  if (list.kind === 'unknown' && ['any', 'list', 'set', 'tuple'].includes(list.type.kind)) {
    return withMarks(unknownValue(), list.marks);
  }
  return withMarks(run({ name, args: args.concat(expand(list, last.range)), range }), list.marks);
}

function expand(list: Value, range: SourceRange): Argument[] {
  if (isSequence(list)) {
    spend(4 * list.items.length);
    return list.items.map((item) => ({ range, value: () => withMarks(item, list.marks) }));
  }
  throw new Diagnostic({
    summary: `Cannot expand ${describeValue(list)} into arguments`,
    fix: 'Put "..." only after a list, a tuple or a set.',
    range,
  });
}
