import { BUILTINS } from '../../hcl/functions/builtins.ts';
import type { Attribute, Block, Body, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, expressionsIn, references } from '../../hcl/syntax/walk.ts';
import { textOf } from '../../support/source.ts';
import { localsBlockOf } from './locals.ts';

export const CONFIG_READERS = new Set(['read_terragrunt_config', 'read_config']);
/** Built-ins that read files, give another result each time, or tell the calling unit of a secret. */
const IMPURE = /^(file|template|sensitive$|uuid$|timestamp$|bcrypt$)/;

const MENTIONS_READ = /read_(terragrunt_)?config/;

const mentionsRead = ({ range }: Attribute | Block | Body): boolean => MENTIONS_READ.test(textOf(range));

/**
 * The smallest expressions that, evaluated alone, open every config file that this one may read. Where such a
 * call is all that a local holds, the local's name stands for it, so that it is evaluated only once.
 */
export function readCallsIn(body: Body): (Expression | string)[] {
  if (!mentionsRead(body)) return [];
  const locals = new Map<Expression, string>();
  for (const local of localsBlockOf(body)?.attributes.values() ?? []) {
    if (mentionsRead(local)) locals.set(withoutLocalsStep(local.expression), local.name.normalize());
  }
  // A call inside a loop may use the loop's variables, and a loop over unknown values makes no call: try both.
  const isLoop = ({ kind }: Expression): boolean => kind === 'for' || kind === 'template';
  return descendantsOf(expressionsIn(body, mentionsRead))
    .filter((expression) =>
      isLoop(expression) ? descendantsOf([expression]).some(isRead) : isRead(expression),
    )
    .map((expression) => locals.get(expression) ?? expression);
}

/** Whether a file takes another's `dependency` by a computed key, or its `dependency` or `inputs` in a loop. */
export function mayHideOutputs(body: Body): boolean {
  const takes = (part: Expression, ...names: string[]): boolean =>
    part.kind === 'attribute' && names.includes(part.name);
  return descendantsOf(expressionsIn(body)).some((part) => {
    if (part.kind === 'index')
      return part.key.kind !== 'string' && takes(part.target, 'dependency', 'inputs');
    const loops =
      part.kind === 'for' || (part.kind === 'template' && part.parts.some(({ kind }) => kind === 'for'));
    return loops && descendantsOf([part]).some((inner) => takes(inner, 'dependency', 'inputs'));
  });
}

export const isRead = (expression: Expression): boolean =>
  expression.kind === 'call' && CONFIG_READERS.has(expression.name);

/** Taking `.locals` of a config evaluates none of them. */
const withoutLocalsStep = (expression: Expression): Expression =>
  expression.kind === 'attribute' && expression.name === 'locals' && isRead(expression.target)
    ? expression.target
    : expression;

const isPure = (name: string): boolean => BUILTINS.has(name) && !IMPURE.test(name);

/** Whether a file, like most `env.hcl`, means the same to every unit that reads it. */
export function isConstant(body: Body): boolean {
  if (body.blocks.some(({ type }) => type !== 'locals')) return false;
  const expressions = expressionsIn(body);
  return (
    expressions.flatMap(references).every(({ root }) => root === 'local') &&
    descendantsOf(expressions).every((part) => part.kind !== 'call' || isPure(part.name))
  );
}
