import type { Block, Call, Expression, For } from '../hcl/syntax/ast.ts';
import { childExpressions, expressionsIn, type Reference, references } from '../hcl/syntax/walk.ts';
import type { SourceRange } from '../support/source.ts';

/** One call of a module, or the root. */
export interface Scope {
  readonly folder: string;
  readonly blocks: readonly Block[];
  readonly caller?: { readonly scope: Scope; readonly block: Block };
  readonly children: Map<string, Scope>;
}

/** A step that may be any key or index. */
export const ANY = Symbol('any member');

/** What is asked of a value: the part at `steps`, and of that perhaps only the keys. */
interface Need {
  readonly steps: readonly (string | typeof ANY)[];
  readonly keysOnly?: boolean;
}

/** What is asked of a root variable. The first step is its name. */
export type Source = Need;

export const WHOLE: Need = { steps: [] };
const KEYS: Need = { steps: [], keysOnly: true };
/** Each part of their result is the same part of an argument. */
const KEEP_PARTS = ['merge', 'tomap', 'tolist', 'try', 'coalesce', 'sensitive', 'nonsensitive'];

const below = (step: Need['steps'][number], need: Need): Need => ({ ...need, steps: [step, ...need.steps] });
const stepOf = (key: Expression): Need['steps'][number] => (key.kind === 'string' ? key.value : ANY);
const contains = (outer: SourceRange, inner: SourceRange): boolean =>
  outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;

/** Whether this is a `for` that gives the name its meaning there. */
const defines = (loop: Expression, name: string, range: SourceRange): boolean =>
  loop.kind === 'for' &&
  [loop.keyName, loop.valueName].includes(name) &&
  contains(loop.range, range) &&
  !contains(loop.collection.range, range);

type Into = (part: Expression, need: Need) => void;

/** Follows expressions back to the root variables, and asks of each value no more than is read. */
export class Trace {
  readonly found: Source[] = [];
  readonly #seen = new Map<Expression, Set<string>>();
  /** Locals that refer to each other would otherwise ask for ever longer paths. */
  readonly #open = new Set<Expression>();

  constructor(private readonly direct: boolean) {}

  body(scope: Scope, block: Block): void {
    for (const expression of expressionsIn(block.body)) this.follow(scope, block, expression, WHOLE);
  }

  variable(scope: Scope, name: string, need: Need): void {
    if (!scope.caller) return void this.found.push(below(name, need));
    this.#attribute(scope.caller.scope, scope.caller.block, name, need);
  }

  follow(scope: Scope, block: Block, expression: Expression, need: Need): void {
    const seen = this.#seen.get(expression) ?? new Set();
    const key = JSON.stringify(need);
    if (seen.has(key) || this.#open.has(expression)) return;
    this.#seen.set(expression, seen.add(key));
    this.#open.add(expression);
    this.#parts(scope, block, expression, need);
    this.#open.delete(expression);
  }

  #parts(scope: Scope, block: Block, expression: Expression, need: Need): void {
    const into = (part: Expression, of = need): void => this.follow(scope, block, part, of);
    const [step, ...rest] = need.steps;
    const keysOnly = need.keysOnly && step === undefined;
    if (expression.kind === 'parentheses') return into(expression.inner);
    if (expression.kind === 'conditional') {
      into(expression.condition, WHOLE);
      return [expression.whenTrue, expression.whenFalse].forEach((branch) => into(branch));
    }
    if (expression.kind === 'call') return this.#call(expression, need, into);
    if (expression.kind === 'for') return this.#loop(expression, need, into);
    if (expression.kind === 'object' && (keysOnly || step !== undefined)) {
      for (const { key, value } of expression.items) {
        into(key, WHOLE);
        if (step !== undefined && (step === ANY || key.kind !== 'string' || key.value === step))
          into(value, { ...need, steps: rest });
      }
      return;
    }
    if (expression.kind === 'variable' || expression.kind === 'template')
      return references(expression).forEach((reference) =>
        this.#reference(scope, block, reference, expression.kind === 'variable' ? need : WHOLE),
      );
    const [first] =
      expression.kind === 'attribute' || expression.kind === 'index' ? references(expression) : [];
    if (first?.range === expression.range) return this.#reference(scope, block, first, need);
    if (expression.kind === 'attribute') return into(expression.target, below(expression.name, need));
    if (expression.kind === 'index') {
      into(expression.key, WHOLE);
      return into(expression.target, below(stepOf(expression.key), need));
    }
    if (expression.kind === 'splat' && expression.each.kind === 'attribute') {
      const { target, name } = expression.each;
      if (target.kind === 'splat-item') return into(expression.target, { steps: [ANY, name] });
    }
    childExpressions(expression).forEach((child) => into(child, WHOLE));
  }

  #call({ name, args, expandsLast }: Call, need: Need, into: Into): void {
    const [first, key, otherwise] = args;
    if (name === 'lookup' && first && key) {
      into(first, below(stepOf(key), need));
      into(key, WHOLE);
      return otherwise && into(otherwise, need);
    }
    if (this.direct && first && (name === 'length' || name === 'keys')) return into(first, KEYS);
    if (first && name === 'values' && need.steps.length > 0)
      return into(first, below(ANY, { ...need, steps: need.steps.slice(1) }));
    for (const argument of args) into(argument, KEEP_PARTS.includes(name) && !expandsLast ? need : WHOLE);
  }

  #loop({ collection, key, value, condition, groups }: For, need: Need, into: Into): void {
    into(collection, this.direct ? KEYS : WHOLE);
    for (const part of [key, condition]) if (part) into(part, WHOLE);
    const [step, ...steps] = need.steps;
    if (step !== undefined) into(value, groups ? WHOLE : { ...need, steps });
    else if (!need.keysOnly || !key) into(value, WHOLE);
  }

  #reference(scope: Scope, block: Block, { root, path: steps, range }: Reference, need: Need): void {
    const loop = [...this.#open].findLast((open) => defines(open, root, range));
    if (loop?.kind === 'for') {
      const member = below(ANY, { ...need, steps: [...steps, ...need.steps] });
      return this.follow(scope, block, loop.collection, root === loop.valueName ? member : KEYS);
    }
    const [name = '', ...rest] = steps;
    const named = (type: string, ...labels: (string | undefined)[]): Block[] =>
      scope.blocks.filter(
        (one) => one.type === type && labels.every((label, at) => one.labels[at] === label),
      );
    const inner = { ...need, steps: [...rest, ...need.steps] };
    if (root === 'var') return this.variable(scope, name, inner);
    if (root === 'each')
      return this.#attribute(scope, block, 'for_each', name === 'value' ? below(ANY, inner) : WHOLE);
    if (root === 'local') return named('locals').forEach((one) => this.#attribute(scope, one, name, inner));
    if (root === 'module') {
      for (const call of named('module', name)) this.#outputs(scope, call, inner);
    } else if (!this.direct) {
      const isTyped = root === 'data' || root === 'ephemeral';
      for (const one of isTyped ? named(root, name, rest[0]) : named('resource', root, name))
        this.body(scope, one);
    }
  }

  #outputs(scope: Scope, call: Block, need: Need): void {
    const child = scope.children.get(call.labels[0] ?? '');
    if (!child || !this.direct) this.body(scope, call);
    if (!child) return;
    const [name, ...steps] = need.steps;
    const outputs = child.blocks.filter(({ type }) => type === 'output');
    const output = outputs.find(({ labels }) => labels[0] === name);
    if (output) this.#attribute(child, output, 'value', { ...need, steps });
    else for (const each of outputs) this.#attribute(child, each, 'value', WHOLE);
  }

  #attribute(scope: Scope, block: Block, name: string, need: Need): void {
    const expression = block.body.attributes.get(name)?.expression;
    if (expression) this.follow(scope, block, expression, need);
  }
}
