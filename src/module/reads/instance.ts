import path from 'node:path';
import { evaluate } from '../../hcl/eval/evaluate.ts';
import type { HclFunction, Names, Scope } from '../../hcl/eval/scope.ts';
import type { Block, Expression } from '../../hcl/syntax/ast.ts';
import { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import { numberValue } from '../../hcl/values/number.ts';
import {
  isMapping,
  isSequence,
  mapEntries,
  NULL,
  objectValue,
  stringValue,
  unknownValue,
  type Value,
} from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isDirectory, realPath } from '../../support/fs/files.ts';
import { forwardSlashes, relativePath } from '../../support/fs/paths.ts';
import { memo } from '../../support/memo.ts';
import { defaultOf, type Variable, variableOf } from '../interface.ts';
import { isLocalSource } from '../module.ts';
import { type GivenVariable, receivedValue } from '../tfvars.ts';
import { conform, constraintOf } from '../types.ts';

/** What `init` and the command line have settled for a root module. */
export interface RootModule {
  readonly workdir: string;
  readonly given: ReadonlyMap<string, GivenVariable>;
  readonly installed: ReadonlyMap<string, string>;
  readonly workspace: string;
  /** The blocks of the module in a folder, with overrides merged in. */
  readonly blocksIn: (folder: string) => readonly Block[];
  readonly functions: Names<HclFunction>;
}

/** Beyond this, one unknown instance stands for all. */
const MAX_INSTANCES = 10_000;

/** Unknown also where we fail: the engine is the judge of the code. May suspend. */
export function valueIn(scope: Scope, expression: Expression): Value {
  return ifValid(() => evaluate(expression, scope)) ?? unknownValue();
}

export const argumentOf = ({ body }: Block, name: string): Expression | undefined =>
  body.attributes.get(name)?.expression;

/** Null when the block does not set it. May suspend. */
export function argumentIn(scope: Scope, block: Block, name: string): Value {
  const expression = argumentOf(block, name);
  return expression ? valueIn(scope, expression) : NULL;
}

/** In a nested block, `count` is an argument like any other. */
export const repeatOf = (block: Block): Expression | undefined =>
  argumentOf(block, 'for_each') ?? (block.labels.length > 0 ? argumentOf(block, 'count') : undefined);

export function withNames(parent: Scope, names: Record<string, Value>): Scope {
  return { variables: new Map(Object.entries(names)), functions: parent.functions, parent };
}

const objectOf = (entries: Record<string, Value>): Value => objectValue(new Map(Object.entries(entries)));

/** Every name that nothing else defines, such as a resource's, is unknown. */
export function unknownScope(functions: Names<HclFunction>): Scope {
  return { variables: { get: () => unknownValue(), keys: () => [] }, functions };
}

/** The scope of each instance that `count` or `for_each` makes of a block. */
export function scopesOf(block: Block, scope: Scope): Scope[] {
  const repeat = repeatOf(block);
  if (!repeat || block.type === 'locals') return [scope];
  const value = valueIn(scope, repeat);
  if (value.kind === 'number' && value.value.lte(MAX_INSTANCES)) {
    const length = value.value.toNumber();
    return Array.from({ length }, (_, at) =>
      withNames(scope, { count: objectOf({ index: numberValue(at) }) }),
    );
  }
  const iterator = argumentOf(block, 'iterator');
  const name =
    block.type !== 'dynamic' ? 'each' : iterator?.kind === 'variable' ? iterator.name : block.labels[0];
  return elementsOf(value).map(([key, item]) =>
    withNames(scope, { [name ?? '']: objectOf({ key, value: item }) }),
  );
}

export function elementsOf(collection: Value): [key: Value, value: Value][] {
  if (isMapping(collection)) return [...collection.entries].map(([key, item]) => [stringValue(key), item]);
  if (!isSequence(collection)) return [[unknownValue(), unknownValue()]];
  return collection.items.map((item, at) => [collection.kind === 'set' ? item : numberValue(at), item]);
}

/** One use of a module, with the values that are known before any provider starts. Each is computed on demand. */
export class ModuleInstance {
  readonly blocks: readonly Block[];
  readonly scope: Scope;

  static of(root: RootModule): ModuleInstance {
    return new ModuleInstance(root, [], [root.workdir], (variable) => {
      const given = root.given.get(variable.name);
      return given && receivedValue(given, variable);
    });
  }

  private constructor(
    private readonly root: RootModule,
    /** The names of the calls that lead here. */
    readonly calls: readonly string[],
    /** Its own, and then those of its callers. */
    readonly folders: readonly [string, ...string[]],
    argument: (variable: Variable) => Value | undefined,
  ) {
    this.blocks = root.blocksIn(folders[0]);
    const locals = this.blocks.flatMap(({ type, body }) => (type === 'locals' ? [...body.attributes] : []));
    this.scope = withNames(unknownScope(root.functions), {
      var: lazyObject(this.#named('variable'), (block, name) => {
        const variable = variableOf(block, name);
        const given = argument(variable);
        const takesDefault = !given || (given.kind === 'null' && !variable.nullable);
        return conform(
          takesDefault ? (defaultOf(variable) ?? unknownValue()) : given,
          constraintOf(variable.type),
        );
      }),
      local: lazyObject(new Map(locals), ({ expression }) => evaluate(expression, this.scope)),
      module: lazyObject(this.#named('module'), (call) => {
        const child = repeatOf(call) ? undefined : this.child(call, this.scope);
        return child ? child.#outputs() : unknownValue();
      }),
      path: objectOf({
        module: stringValue(relativePath(root.workdir, folders[0])),
        root: stringValue('.'),
        cwd: stringValue(forwardSlashes(root.workdir)),
      }),
      terraform: objectOf({ workspace: stringValue(root.workspace), applying: unknownValue() }),
    });
  }

  /** Undefined for a module that `init` has yet to download, and for one that calls itself. */
  child(call: Block, scope: Scope): ModuleInstance | undefined {
    const calls = [...this.calls, ...call.labels];
    const source = argumentIn(scope, call, 'source');
    const found =
      source.kind === 'string' && isLocalSource(source.value)
        ? path.resolve(this.folders[0], source.value)
        : this.root.installed.get(calls.join('.'));
    const folder = found !== undefined && isDirectory(found) ? realPath(found) : undefined;
    if (folder === undefined || this.folders.includes(folder)) return undefined;
    return new ModuleInstance(this.root, calls, [folder, ...this.folders], ({ name }) => {
      const expression = argumentOf(call, name);
      return expression && evaluate(expression, scope);
    });
  }

  #outputs(): Value {
    return lazyObject(this.#named('output'), (output) => argumentIn(this.scope, output, 'value'));
  }

  #named(wanted: string): Map<string, Block> {
    return new Map(
      this.blocks.filter(({ type }) => type === wanted).map((block) => [block.labels.join(), block]),
    );
  }
}

/** An entry that fails is unknown, so that `try()` does not take our failure for the engine's. */
function lazyObject<T>(items: ReadonlyMap<string, T>, compute: (item: T, name: string) => Value): Value {
  const values = mapEntries(items, (item, name) => memo(() => compute(item, name)));
  return objectValue(new LazyEntries(items, (name) => ifValid(() => values.get(name)?.()) ?? unknownValue()));
}
