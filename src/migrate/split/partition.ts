import { components } from '../../graph/components.ts';
import { references } from '../../hcl/syntax/walk.ts';
import { remember } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { targetOf } from '../model/graph.ts';
import { attributesOf, blockOf, type Item, type Items, referencesOf } from '../model/items.ts';
import { addressAfter, type Move } from '../model/moves.ts';

/** The part for everything that is not a module call. */
export const REST = '';

interface Use {
  /** The item that is read. */
  readonly address: string;
  readonly range: SourceRange;
}

export function usesIn(item: Item, items: Items): Use[] {
  return referencesOf(item)
    .map((reference) => ({ address: targetOf(reference), range: reference.range }))
    .filter(({ address }) => items.has(address));
}

/** Whether the item has a place in the state, and so belongs to exactly one part. */
export const isOwned = (item: Item | undefined): boolean =>
  /^(module|resource)$/.test(blockOf(item)?.type ?? '');

export const isEverywhere = ({ address }: Item): boolean => /^(provider|terraform)\./.test(address);

/** The items with the variables, locals and data sources that they need, which each part may have for itself. */
export function withNeeds(start: readonly Item[], items: Items): Set<Item> {
  const needed = new Set(start);
  for (const item of needed) {
    for (const { address } of usesIn(item, items)) {
      const used = items.get(address);
      if (used && !isOwned(used)) needed.add(used);
    }
  }
  return needed;
}

export const nodeOf = (address: string): string => (address.startsWith('module.') ? address : REST);

/** The calls, and `REST`, that the items read, directly or not. */
export function nodesRead(start: readonly Item[], items: Items): string[] {
  return [...withNeeds(start, items)]
    .flatMap((item) => usesIn(item, items))
    .filter(({ address }) => isOwned(items.get(address)))
    .map(({ address }) => nodeOf(address));
}

/** The nodes that a `moved`, `import` or `removed` block names, whether or not they still exist. */
export function nodesNamed(item: Item, renames: readonly Move[] = []): string[] {
  if (!/^(moved|import|removed) /.test(item.address)) return [];
  return attributesOf(item)
    .filter(({ name }) => name === 'from' || name === 'to')
    .map(({ expression }) => references(expression)[0])
    .map((target) => (target?.root === 'module' ? `module.${target.path[0]}` : REST))
    .map((node) => addressAfter(renames, node));
}

/** Groups of calls, each after those that it reads. Calls that read each other, in any copy, share a group. */
export function partition(copies: readonly EnvCopy[]): string[][] {
  const graph = new Map<string, { to: string; range: SourceRange }[]>();
  for (const { items, renames } of copies) {
    const everywhere = [...items.values()].filter(isEverywhere);
    for (const item of items.values()) {
      const named = nodesNamed(item, renames);
      for (const node of isOwned(item) ? [nodeOf(item.address)] : named) {
        const targets = [...named, ...nodesRead([item, ...everywhere], items)];
        remember(graph, node, () => []).push(...targets.map((to) => ({ to, range: item.range })));
      }
    }
  }
  return components(graph)
    .map((component) => [...component.keys()].sort())
    .reverse();
}
