import path from 'node:path';
import { CONFIG_READERS } from '../../config/load/calls.ts';
import type { ConfigFile } from '../../config/load/config-file.ts';
import { localsBlockOf } from '../../config/load/locals.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { BUILTINS } from '../../hcl/functions/builtins.ts';
import type { Body, Call, Expression } from '../../hcl/syntax/ast.ts';
import { parseTemplate } from '../../hcl/syntax/parser.ts';
import { references, staticSteps } from '../../hcl/syntax/walk.ts';
import { isWhollyKnown, type Value } from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { sha256 } from '../../support/digest.ts';
import { remember } from '../../support/memo.ts';
import { argumentOf, keysOf, stringIn } from '../model/syntax.ts';
import { callsIn, FILE_FUNCTION, INCLUDE_FUNCTION, isAbsolutePath } from './calls.ts';
import { digestOf, type Digests, ORDERED_BLOCKS } from './render.ts';

const PLACE_FUNCTION = /^(get_terragrunt_dir|find_in_parent_folders)$/;

const dependsOnHolder = ({ name }: Call): boolean => FILE_FUNCTION.test(name) || INCLUDE_FUNCTION.test(name);

/** Whether a call gives the same in every run, whatever the environment, the command and the files' content. */
const isSettled = ({ name }: Call): boolean =>
  PLACE_FUNCTION.test(name) ||
  INCLUDE_FUNCTION.test(name) ||
  (BUILTINS.has(name) && !FILE_FUNCTION.test(name) && !CONFIG_READERS.has(name));

/**
 * Digests of how a file computes its values: the syntax, with locals put in and paths worked out. Two outputs or two
 * commands both render as unknown, but their formulas differ.
 */
class Formulas {
  readonly #locals = new Map<string, string>();

  constructor(private readonly file: ConfigFile) {}

  of(node: unknown): string {
    return sha256(this.#spell(node));
  }

  local(name: string): string {
    return remember(this.#locals, name, () => {
      // Ends a cycle, which a branch that is never taken may hold.
      this.#locals.set(name, name);
      return this.of(argumentOf(localsBlockOf(this.file.body), name));
    });
  }

  #spell(node: unknown): string {
    if (typeof node !== 'object' || node === null) return typeof node + JSON.stringify(node);
    if (Array.isArray(node)) return `[${node.map((each) => this.of(each)).join()}]`;
    if (node instanceof Map)
      return `[${[...node.values()]
        .map((each) => this.of(each))
        .sort()
        .join()}]`;
    const special = isExpression(node) ? this.#special(node) : undefined;
    const fields = Object.entries(node).filter(([name]) => !/range$/i.test(name));
    return special ?? `(${fields.map(([, field]) => this.of(field)).join()})`;
  }

  #special(expression: Expression): string | undefined {
    const value = this.#settled(expression);
    if (value) return digestOf(value);
    const keys = keysOf(expression);
    if (keys)
      return `{${[...keys]
        .map((entry) => this.of(entry))
        .sort()
        .join()}}`;
    if (expression.kind === 'call' && dependsOnHolder(expression)) return this.#callFromHere(expression);
    const { root, path: steps } = staticSteps(expression);
    if (root.kind !== 'variable') return undefined;
    const [first, ...rest] = steps;
    if (root.name === 'local' && first !== undefined) return this.local(first) + JSON.stringify(rest);
    if (root.name === 'local') {
      const names = [...this.file.locals.keys()].sort();
      return JSON.stringify(names.map((name) => [name, this.local(name)]));
    }
    if (root.name !== 'include') return undefined;
    const includes = this.file.includes();
    const [bare] = includes.length === 1 ? includes.filter(({ name }) => name === '') : [];
    const named = bare ?? includes.findLast(({ name }) => name === first);
    return JSON.stringify([named?.file.path ?? includes.length, bare ? steps : rest]);
  }

  #settled(expression: Expression): Value | undefined {
    if (references(expression).length > 0 || !callsIn([expression]).every(isSettled)) return undefined;
    const value = ifValid(() => this.file.evaluate(expression));
    return value && isWhollyKnown(value) ? value : undefined;
  }

  #callFromHere({ name, args }: Call): string {
    const { path: holder, unit } = this.file;
    if (INCLUDE_FUNCTION.test(name)) return this.of([name, args, holder, this.file.includes().length]);
    const [location, ...rest] = args;
    const written = location && stringIn(this.#settled(location));
    const target = written === undefined ? undefined : path.resolve(path.dirname(holder), written);
    const place = target ?? [location, isAbsolutePath(location) || holder];
    if (name !== 'templatefile') return this.of([name, place, rest]);
    // The calls in a template start from the same file as the call of the template.
    const template =
      target && ifValid(() => parseTemplate({ path: target, text: unit.loader.readText(target) }));
    const isFree = template && !callsIn([template]).some(dependsOnHolder);
    return this.of([name, place, rest, isFree ? '' : holder]);
  }
}

/** The parts of a template, and the steps of a splat, cannot be evaluated on their own. */
function isExpression(node: object): node is Expression {
  if (!('kind' in node) || 'body' in node || /^(text|interpolation|if)$/.test(String(node.kind)))
    return false;
  let root = node as Expression;
  while ('target' in root) root = root.target;
  return root.kind !== 'splat-item';
}

/** The formula of each setting that the unit's file holds, or takes from `shared`. */
export function formulasOf(unit: UnitConfig, shared?: string): Promise<Digests> {
  return unit.resolve(() => {
    const found: Digests = new Map();
    const includes = unit.file.includes();
    const others = includes.filter(({ file }) => file.path !== shared);
    found.set('include', JSON.stringify(others.map((each) => [each.file.path, each.strategy, each.exposed])));
    const layers = includes.filter((each) => !others.includes(each)).map(({ file }) => file);
    for (const file of [...layers, unit.file]) addBody(found, new Formulas(file), file.body, '');
    return found;
  });
}

function addBody(found: Digests, formulas: Formulas, { attributes, blocks }: Body, prefix: string): void {
  for (const { name, expression } of attributes.values()) {
    const entries = prefix + name === 'inputs' ? keysOf(expression) : undefined;
    if (!entries) found.set(prefix + name, formulas.of(expression));
    for (const [key, value] of entries ?? []) found.set(`inputs.${key}`, formulas.of(value));
  }
  for (const block of blocks.filter(({ type }) => type !== 'include')) {
    const { type, labels, body } = block;
    if (!prefix && (type === 'terraform' || type === 'locals')) addBody(found, formulas, body, `${type}.`);
    else {
      const address = prefix + [type, ...(ORDERED_BLOCKS.includes(type) ? [] : labels)].join('.');
      found.set(address, (found.get(address) ?? '') + formulas.of(block));
    }
  }
}
