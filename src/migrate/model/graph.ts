import type { Reference } from '../../hcl/syntax/walk.ts';
import { remember } from '../../support/memo.ts';
import type { EnvCopy } from './env-copy.ts';
import { blockOf, type BodyMember, type Item, referencesOf } from './items.ts';
import { allEqual, argumentOf } from './syntax.ts';

/** The address of the item that a reference would lead to. */
export const targetOf = ({ root, path }: Reference): string =>
  [root, ...path.slice(0, /^(data|ephemeral)$/.test(root) ? 2 : 1)].join('.');

export const repetitionOf = (item: Item | undefined): string | undefined =>
  ['count', 'for_each'].find((name) => argumentOf(blockOf(item)?.body, name));

/** Which copies have each item, and what it refers to in any of them. */
export class ItemGraph {
  readonly addresses: ReadonlySet<string>;
  readonly #targets = new Map<string, string[]>();

  constructor(readonly copies: readonly EnvCopy[]) {
    this.addresses = new Set(copies.flatMap(({ items }) => [...items.keys()]));
  }

  holdersOf(address: string): number[] {
    return [...this.copies.keys()].filter((at) => this.copies[at]?.items.has(address));
  }

  itemsAt(address: string, among: readonly number[] = this.holdersOf(address)): Item[] {
    return among.flatMap((at) => this.copies[at]?.items.get(address) ?? []);
  }

  isInAll(address: string): boolean {
    return this.copies.every(({ items }) => items.has(address));
  }

  /** Whether one reference to it suits every copy that has it. */
  isRepeatedAlike(address: string): boolean {
    return allEqual(this.itemsAt(address).map(repetitionOf));
  }

  targetsIn(member: Pick<BodyMember, 'node'>): string[] {
    return referencesOf(member)
      .map(targetOf)
      .filter((address) => this.addresses.has(address));
  }

  targetsOf(address: string): string[] {
    return remember(this.#targets, address, () => [
      ...new Set(this.itemsAt(address).flatMap((item) => this.targetsIn(item))),
    ]);
  }

  /** The addresses, and all that they lead to. */
  reachOf(addresses: readonly string[]): Set<string> {
    const reached = new Set(addresses);
    for (const address of reached) for (const target of this.targetsOf(address)) reached.add(target);
    return reached;
  }
}
