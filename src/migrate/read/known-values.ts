import type { Expression } from '../../hcl/syntax/ast.ts';
import { type Entries, objectValue, stringValue, type Value } from '../../hcl/values/value.ts';
import type { EnvCopy, KnownInput } from '../model/env-copy.ts';
import { declaredFor, type Items, variablesIn } from '../model/items.ts';
import { constantOf, stringIn } from '../model/syntax.ts';
import { loadedInputs } from './tfvars.ts';

export const namesKnownIn = (copy: EnvCopy): Entries =>
  knownNames(
    copy.items,
    loadedInputs(copy),
    copy.sharesDir ? (copy.state.workspace ?? 'default') : undefined,
  );

/** The `var`, `local` and `path` values that can be worked out without running the engine. */
export function knownNames(
  items: Items,
  inputs: Iterable<readonly [string, KnownInput]> = [],
  workspace?: string,
): Entries {
  const variables = new Map<string, Value>();
  const locals = new Map<string, Value>();
  const here = objectValue(new Map(['module', 'root'].map((name) => [name, stringValue('.')])));
  const names = new Map(
    Object.entries({ var: objectValue(variables), local: objectValue(locals), path: here }),
  );
  if (workspace) names.set('terraform', objectValue(new Map([['workspace', stringValue(workspace)]])));
  for (const name of variablesIn(items)) {
    const value = constantOf(declaredFor(items, name, 'default'));
    if (value) variables.set(name, value);
  }
  for (const [name, { value }] of inputs) variables.set(name, value);
  for (let known = -1; known < locals.size;) {
    known = locals.size;
    for (const { node, wrapper } of items.values()) {
      if (wrapper?.type !== 'locals' || 'body' in node) continue;
      const value = constantOf(node.expression, names);
      if (value) locals.set(node.name, value);
    }
  }
  return names;
}

/** Stands in a text for each part that is only known at run time. */
export const UNKNOWN = '\0';

/** A string, or the strings of a list with spaces between them, as far as they are known. */
export function knownText(expression: Expression | undefined, names: Entries): string {
  if (!expression) return '';
  const whole = stringIn(constantOf(expression, names));
  if (whole !== undefined) return whole;
  if (expression.kind === 'tuple') return expression.items.map((each) => knownText(each, names)).join(' ');
  if (expression.kind !== 'template') return UNKNOWN;
  const parts = expression.parts.map((part) =>
    part.kind === 'interpolation'
      ? knownText(part.expression, names)
      : (stringIn(constantOf({ ...expression, parts: [part] }, names)) ?? UNKNOWN),
  );
  return parts.join('');
}
