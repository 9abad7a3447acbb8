import type { Call, Expression, ObjectConstructor } from '../../hcl/syntax/ast.ts';
import { childExpressions, references } from '../../hcl/syntax/walk.ts';
import { numberToText } from '../../hcl/values/number.ts';
import { isSequence, type Value } from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { memo, remember } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { type Lead, leadsOf, type Outside, type Definition, readsOutside } from './origin-leads.ts';
import { valueAt, type ValuePath } from './value-path.ts';

/** A place that gives a value, or part of one. */
export interface Origin {
  /** What is defined there, such as `local.tags.Team`. */
  readonly name: ValuePath;
  readonly range: SourceRange;
  /** Undefined if that part of the config cannot be evaluated by itself. */
  readonly value: Value | undefined;
  /** What the expression there reads. Traced on demand, as many paths may lead to the same local. */
  readonly behind: () => readonly (Origin | Outside)[];
  /** Where the trace cannot go into the expression: that, and the part of its value that is meant. */
  readonly computed?: Definition;
}

export const isOrigin = (source: Origin | Outside | undefined): source is Origin =>
  source !== undefined && 'range' in source;

/** These return their first argument, but for its type or marks. */
const TRANSPARENT = ['tomap', 'tolist', 'sensitive', 'nonsensitive'];

/** Each place in a definition's expression that gives a value for its path. The one that wins comes first. */
export function follow(lead: Lead): (Origin | Outside)[] {
  return 'expression' in lead ? trace(lead, lead.expression, lead.path, lead.expression) : [lead];
}

/** The trace of each key passes through the same expressions, so what is learnt of one is kept. */
function once<Part extends Expression, T>(
  compute: (file: ConfigFile, part: Part) => T,
): (file: ConfigFile, part: Part) => T {
  const byFile = new WeakMap<ConfigFile, WeakMap<Part, () => T>>();
  return (file, part) => {
    const known = remember(byFile, file, () => new WeakMap());
    return remember(known, part, () => memo(() => compute(file, part)))();
  };
}

/** A branch that was not taken, or a setting that was overridden, need not be valid. */
const valueOf = once((file, expression) => ifValid(() => file.evaluate(expression)));

const membersOf = once(
  (file, { items }: ObjectConstructor) => new Map(items.map(({ key, value }) => [keyOf(file, key), value])),
);

/** `shown` is the expression to point at: the whole of a traversal, while we walk to its start. */
function trace(definition: Definition, expression: Expression, path: ValuePath, shown: Expression): Origin[] {
  const { file, name } = definition;
  const whole = valueOf(file, expression);
  const value = ifValid(() => valueAt(whole, path));
  if (whole && !value) return [];
  const here = (behind: Origin['behind']): Origin => ({ name, range: shown.range, value, behind });

  const sources = ifValid(() => leadsOf(file, expression, path))?.flatMap(follow) ?? [];
  // Each definition behind a reference competes for the value, so each is an origin of its own.
  if (sources.length > 0)
    return sources.map((source, rank) => ({
      ...here(() => [source]),
      value: rank > 0 && 'value' in source ? source.value : value,
    }));
  const found = traceInside(definition, expression, path, shown);
  if (found.length > 0) return found;
  const origin = here(() => readBy(definition, childExpressions(expression), expression));
  return [{ ...origin, computed: { ...definition, expression, path } }];
}

/** Goes on in the part of the expression that gives the value, if one part does. */
function traceInside(
  definition: Definition,
  expression: Expression,
  path: ValuePath,
  shown: Expression,
): Origin[] {
  const { file } = definition;
  const [key, ...rest] = path;
  const into = (inner: Expression, at = path): Origin[] =>
    trace(definition, inner, at, shown === expression ? inner : shown);
  const chosenBy = (choice: Expression, next: (chosen: string) => Origin[]): Origin[] => {
    const chosen = keyOf(file, choice);
    return (chosen === undefined ? [] : next(chosen)).map((origin) => ({
      ...origin,
      behind: () => [...origin.behind(), ...readBy(definition, [choice], choice)],
    }));
  };
  const member = (inner: Expression | undefined, step: string | number): Origin[] => {
    const name = path.length <= definition.path.length ? [...definition.name, step] : definition.name;
    return inner && key !== undefined ? trace({ ...definition, name, path: rest }, inner, rest, inner) : [];
  };
  switch (expression.kind) {
    case 'parentheses':
      return into(expression.inner);
    case 'attribute':
      return trace(definition, expression.target, [expression.name, ...path], shown);
    case 'index':
      return chosenBy(expression.key, (index) =>
        trace(definition, expression.target, [index, ...path], shown),
      );
    case 'conditional': {
      const { condition, whenTrue, whenFalse } = expression;
      return chosenBy(condition, (is) =>
        trace(definition, is === 'true' ? whenTrue : whenFalse, path, shown),
      );
    }
    case 'object':
      return member(membersOf(file, expression).get(String(key)), String(key));
    case 'tuple':
      return member(expression.items[Number(key)], Number(key));
    case 'call':
      return expression.expandsLast
        ? []
        : argumentsBehind(file, expression, path).flatMap(([argument, at]) => into(argument, at));
    default:
      return [];
  }
}

/** For a function that passes values on unchanged: the arguments that have the path, and where they have it. */
function argumentsBehind(file: ConfigFile, { name, args }: Call, path: ValuePath): [Expression, ValuePath][] {
  const first = (test: (value: Value | undefined) => unknown): [Expression, ValuePath][] => {
    const argument = args.find((candidate) => test(valueOf(file, candidate)));
    return argument ? [[argument, path]] : [];
  };
  if (TRANSPARENT.includes(name)) return first(() => true);
  if (name === 'try') return first((value) => value);
  if (name === 'coalesce')
    return first((value) => value?.kind !== 'null' && !(value?.kind === 'string' && value.value === ''));
  if (path.length === 0) return [];
  if (name === 'merge') return args.toReversed().map((argument) => [argument, path]);
  let index = Number(path[0]);
  for (const argument of name === 'concat' ? args : []) {
    const list = valueOf(file, argument);
    if (!list || !isSequence(list)) break;
    if (index < list.items.length) return [[argument, [index, ...path.slice(1)]]];
    index -= list.items.length;
  }
  return [];
}

/** The locals, outputs, files and environment variables that these parts of an expression read. */
function readBy(
  definition: Definition,
  parts: readonly Expression[],
  whole: Expression,
): (Origin | Outside)[] {
  const free = new Set(references(whole).map(({ range }) => range.start));
  const found: (Origin | Outside)[] = [];
  const pending = parts.toReversed();
  for (let part = pending.pop(); part; part = pending.pop()) {
    const standsAlone = leadsElsewhere(part) && references(part).every(({ range }) => free.has(range.start));
    if (standsAlone) found.push(...(trace(definition, part, [], part)[0]?.behind() ?? []));
    else pending.push(...childExpressions(part).toReversed());
  }
  return found;
}

function leadsElsewhere(expression: Expression): boolean {
  let start = expression;
  while (start.kind === 'attribute' || start.kind === 'index') start = start.target;
  return start.kind === 'variable' || (start.kind === 'call' && readsOutside(start.name));
}

function keyOf(file: ConfigFile, expression: Expression): string | undefined {
  const key = valueOf(file, expression);
  if (key?.kind === 'number') return numberToText(key.value);
  return key?.kind === 'string' || key?.kind === 'bool' ? String(key.value) : undefined;
}
