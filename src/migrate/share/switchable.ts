import path from 'node:path';
import type { Block, Expression } from '../../hcl/syntax/ast.ts';
import { references } from '../../hcl/syntax/walk.ts';
import { isCode } from '../../module/files.ts';
import { localSourceOf } from '../../module/module.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { textOf } from '../../support/source.ts';
import { satisfies } from '../../support/version-constraint.ts';
import { sameSyntax } from '../fold/expression.ts';
import { isValidWhenOff } from '../fold/when-off.ts';
import { blocksIn, calledFolder, installedFolder } from '../model/called-modules.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { attributesOf, blockOf, type Item, typeOf } from '../model/items.ts';
import {
  allDefined,
  allEqual,
  argumentOf,
  canonical,
  constantOf,
  keysOf,
  stringIn,
} from '../model/syntax.ts';
import { type ItemGraph, repetitionOf, targetOf } from '../model/graph.ts';

/** Terraform 1.1 brought `moved`. */
const VERSIONS_WITH_MOVED = Array.from({ length: 400 }, (_, n) => `1.${1 + Math.floor(n / 16)}.${n % 16}`);

/** Code that is not read may refer to any block, and the parts of a split take their state by address. */
export const isClosedToSwitches = ({ files, addresses, exports }: EnvCopy): boolean =>
  files.some(isCode) || addresses !== undefined || exports !== undefined;

/** Whether the module can hold an item that some copies lack, with no effect on those. */
export function isSwitchable(address: string, graph: ItemGraph, moduleDir: string): boolean {
  const items = graph.itemsAt(address);
  const blocks = items.flatMap((item) => blockOf(item) ?? []);
  const type = blocks[0]?.type;
  if (address.startsWith('local.')) return true;
  if (type === 'variable') return doesWithoutValue(blocks);
  if (type === 'output')
    return blocks.every(({ body }) => body.blocks.length === 0 && argumentOf(body, 'value'));
  if (!/^(resource|data|module)$/.test(type ?? '') || !graph.isRepeatedAlike(address)) return false;
  if (!items.every((item) => isValidWhenOff(item, graph))) return false;
  const gainsIndex = !repetitionOf(items[0]);
  if (gainsIndex && type !== 'data' && !graph.copies.every(knowsMoved)) return false;
  if (graph.copies.some((copy) => isRefactored(address, copy, gainsIndex))) return false;
  if (repetitionOf(items[0]) === 'for_each' && !emptyFormOf(address, graph)) return false;
  const used = graph.copies.map((copy) => providersOf(copy.items.get(address), copy, moduleDir));
  return allDefined(used) && [...new Set(used.flat())].every((name) => isReady(name, graph, moduleDir));
}

/** Where it is not set, a variable is null, or has the default that all agree on. */
function doesWithoutValue(blocks: readonly Block[]): boolean {
  const defaults = blocks.map(({ body }) => argumentOf(body, 'default'));
  const checks = blocks.flatMap(({ body }) => body.blocks);
  if (allDefined(defaults) && allEqual(defaults.map(canonical))) return true;
  return checks.length === 0 && !blocks.some(({ body }) => argumentOf(body, 'nullable'));
}

function knowsMoved({ items }: EnvCopy): boolean {
  return [...items.values()]
    .filter(({ address }) => address.startsWith('terraform.required_version'))
    .flatMap((item) => stringIn(constantOf(attributesOf(item)[0]?.expression)) ?? [])
    .every((wanted) => VERSIONS_WITH_MOVED.some((version) => ifValid(() => satisfies(version, wanted))));
}

/** The engine refuses to move or remove what is still declared. Only a move to the whole block chains with ours. */
function isRefactored(address: string, { items }: EnvCopy, gainsIndex: boolean): boolean {
  return [...items.values()]
    .filter((item) => /^(moved|removed)$/.test(blockOf(item)?.type ?? ''))
    .flatMap(attributesOf)
    .some(({ name, expression }) => {
      if (!references(expression).some((reference) => targetOf(reference) === address)) return false;
      if (!items.has(address)) return true;
      return gainsIndex && (name !== 'to' || textOf(expression.range) !== address);
    });
}

/**
 * What `for_each` is where the block is off. A conditional would convert the values of an object to one type, so
 * such a collection is filtered, which needs it to have a value in every copy.
 */
export function emptyFormOf(address: string, graph: ItemGraph): 'toset([])' | '{}' | 'filter' | undefined {
  const items = graph.itemsAt(address);
  const all = items.flatMap((item) => argumentOf(blockOf(item)?.body, 'for_each') ?? []);
  const typeIn = (expression: Expression): string => {
    if (expression.kind === 'call') return /^to(set|map)$/.exec(expression.name)?.[1] ?? '';
    const types = graph.itemsAt(textOf(expression.range)).map((item) => typeOf(blockOf(item)) ?? '');
    return textOf(expression.range).startsWith('var.') && allEqual(types) ? (types[0] ?? '') : '';
  };
  if (all.every((each) => typeIn(each).startsWith('set'))) return 'toset([])';
  if (all.every((each) => typeIn(each).startsWith('map'))) return '{}';
  const isAtHand = (each: Expression): boolean =>
    references(each).every((reference) => graph.isInAll(targetOf(reference)));
  const isPlain = (each: Expression): boolean =>
    each.kind === 'attribute' || !!(keysOf(each) && constantOf(each));
  return sameSyntax(all) && all.every((each) => isPlain(each) && isAtHand(each)) ? 'filter' : undefined;
}

/** The providers that a block needs. Undefined for a call that cannot take `count`, or whose code is not at hand. */
function providersOf(item: Item | undefined, copy: EnvCopy, moduleDir: string): string[] | undefined {
  const block = blockOf(item);
  if (!block) return [];
  if (block.type !== 'module') return directProvidersOf(block);
  const inside = (key: string, folder: string | undefined, depth: number): string[] | undefined => {
    const blocks = blocksIn(folder);
    if (!folder || !blocks?.length || depth > 20 || blocks.some(({ type }) => type === 'provider'))
      return undefined;
    const found = blocks.map((each) => {
      if (each.type !== 'module') return directProvidersOf(each).filter((name) => !name.includes('.'));
      const [inner, source] = [`${key}.${each.labels[0]}`, localSourceOf(each)];
      return inside(inner, source ? path.resolve(folder, source) : installedFolder(copy, inner), depth + 1);
    });
    return allDefined(found) ? found.flat() : undefined;
  };
  const called = inside(block.labels[0] ?? '', calledFolder(block, copy, moduleDir), 0);
  return called && [...called, ...directProvidersOf(block)];
}

function directProvidersOf({ type, labels, body }: Block): string[] {
  const passed = argumentOf(body, 'providers');
  if (type === 'module')
    return passed?.kind === 'object' ? passed.items.map(({ value }) => textOf(value.range)) : [];
  if (!/^(resource|data|ephemeral)$/.test(type)) return [];
  const chosen = argumentOf(body, 'provider');
  return [chosen ? textOf(chosen.range) : (labels[0]?.split('_')[0] ?? '')];
}

/** The engine installs and configures a provider even for a block that is off, so every copy must have it already. */
function isReady(provider: string, graph: ItemGraph, moduleDir: string): boolean {
  if (provider === 'terraform' || graph.isInAll(`provider.${provider}`)) return true;
  if (provider.includes('.') || graph.addresses.has(`provider.${provider}`)) return false;
  return graph.copies.every((copy) =>
    [...copy.items.values()].some((item) => providersOf(item, copy, moduleDir)?.includes(provider)),
  );
}
