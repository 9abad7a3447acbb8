import path from 'node:path';
import { LOCAL } from '../../backends/local/local.ts';
import { refuse } from '../../hcl/functions/result.ts';
import type { Expression } from '../../hcl/syntax/ast.ts';
import { stringValue, type Value } from '../../hcl/values/value.ts';
import { moduleFilesIn } from '../../module/files.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import type { SourceFile } from '../../support/source.ts';
import type { Dependency, EnvCopy, Remark } from '../model/env-copy.ts';
import { blockOf, isSetting, type Item, itemsOf } from '../model/items.ts';
import { argumentOf, constantOf, freeName, fromUnitCode, keysOf, stringIn } from '../model/syntax.ts';
import { namesKnownIn } from './known-values.ts';
import { relocatePaths } from './paths.ts';
import { addressKeysOf, identityOf } from './state.ts';

const ownerOf = (identity: string | undefined, all: readonly EnvCopy[]): EnvCopy | undefined =>
  all.find(({ state }) => identity !== undefined && identityOf(state) === identity);

function leadsTo(start: EnvCopy, goal: EnvCopy, all: readonly EnvCopy[]): boolean {
  const reached = new Set([start]);
  for (const copy of reached)
    for (const { identity } of stateReadsOf(copy)) reached.add(ownerOf(identity, all) ?? start);
  return reached.has(goal);
}

/** The copy as it has to read in `moduleDir`, with an edge to each of the others whose state it reads. */
export function relocate(copy: EnvCopy, moduleDir: string, all: readonly EnvCopy[], remark: Remark): EnvCopy {
  const { dir, unitDir, items } = copy;
  const edits = new Map<SourceFile, Edit[]>();
  const editsTo = (file: SourceFile): Edit[] => remember(edits, file, () => []);
  const wiring = new Map<string, string>();
  const dependencies: Dependency[] = [];
  const added: string[] = [];
  const reads = stateReadsOf(copy);
  for (const { item, name, identity, local } of reads) {
    const owner = ownerOf(identity, all);
    if (owner && leadsTo(owner, copy, all))
      remark(
        `${item.address} is part of a cycle of states that read each other, so it does not order the units.`,
      );
    else if (owner) dependencies.push({ name, unitDir: owner.unitDir, mocks: new Map() });
    if (!identity)
      remark(`Cannot tell which state ${item.address} reads. If it is a unit's, add it to dependencies.`);
    if (!local) continue;
    // From the cache, a relative path would find nothing, or a stale copy.
    const variable = freeName([`${name}_state_path`], (each) => items.has(`var.${each}`));
    const file = (owner && stringIn(owner.newState.settings.get('path'))) || local.file;
    wiring.set(variable, fromUnitCode(relativePath(unitDir, file)));
    editsTo(item.range.file).push({ ...local.expression.range, text: `var.${variable}` });
    added.push(`variable "${variable}" {\ndescription = "The state file of ${name}"\ntype = string\n}\n`);
  }

  const reach: string[] = [];
  for (const item of items.values()) {
    if (isSetting(item)) continue;
    const except = reads.find((read) => read.item === item)?.local?.expression;
    editsTo(item.range.file).push(...relocatePaths(item, { dir, moduleDir, reach, remark }, except));
  }
  for (const target of reach) {
    const isModule = moduleFilesIn(target).length > 0;
    const moves = all.some(
      (other) =>
        !other.sharesDir && (isWithin(other.dir, target) || (isWithin(target, other.dir) && !isModule)),
    );
    if (!moves && !/(^|\/)\.[^./]/.test(relativePath(moduleDir, target))) continue;
    refuse(
      `${dir} reads ${target}, which ${moves ? 'the migration would change' : 'is hidden, and so is not copied to where a unit runs'}`,
      'Move what it reads to a folder of its own outside the environments, and migrate again.',
    );
  }
  if ([...edits.values()].flat().length === 0) return { ...copy, dependencies, reach };
  const sources = copy.sources.map((file) => ({ ...file, text: splice(wholeOf(file), editsTo(file)) }));
  if (added.length > 0) sources.push({ path: path.join(dir, 'variables.tf'), text: added.join('\n') });
  return { ...copy, sources, items: itemsOf(sources), wiring, dependencies, reach };
}

interface StateRead {
  readonly item: Item;
  readonly name: string;
  /** Undefined when it is only known at run time. */
  readonly identity?: string;
  /** A local state that is named by a relative path. */
  readonly local?: { readonly file: string; readonly expression: Expression };
}

const readsState = ({ address }: Item): boolean => address.startsWith('data.terraform_remote_state.');

/** The `terraform_remote_state` blocks, each with the state that it reads. */
export function stateReadsOf(copy: EnvCopy): StateRead[] {
  const { dir, items } = copy;
  return [...items.values()].filter(readsState).map((item) => {
    const names = namesKnownIn(copy);
    const block = blockOf(item);
    const name = block?.labels[1] ?? '';
    const argument = (key: string): Expression | undefined => argumentOf(block?.body, key);
    const type = stringIn(constantOf(argument('backend'), names)) ?? '';
    const config = argument('config');
    const written = (config && keysOf(config)) ?? new Map<string, Expression>();
    const settings = new Map<string, Value>();
    for (const [key, expression] of written) {
      const value = constantOf(expression, names);
      if (value) settings.set(key, value);
    }
    const workspace =
      stringIn(constantOf(argument('workspace'), names))?.replace(/^default$/, '') || undefined;
    if (type !== LOCAL) {
      const isKnown = addressKeysOf(type).every((key) => settings.has(key) === written.has(key));
      return { item, name, identity: isKnown ? identityOf({ type, settings, workspace }) : undefined };
    }
    const expression = written.get('path');
    const given = stringIn(settings.get('path'));
    if (!expression || given === undefined || argument('workspace')) {
      throw new Diagnostic({
        summary: `Cannot tell which local state ${item.address} reads`,
        fix: 'Write its path as a plain string, with no workspace.',
        range: item.node.range,
      });
    }
    const file = path.resolve(dir, given);
    const identity = identityOf({ type, settings: new Map([['path', stringValue(file)]]) });
    return { item, name, identity, local: { file, expression } };
  });
}
