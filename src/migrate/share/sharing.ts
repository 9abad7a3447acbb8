import type { Unit } from '../model/unit.ts';
import { canFold } from '../fold/item.ts';
import { largestGroup } from '../fold/members.ts';
import { blockOf, isBackend } from '../model/items.ts';
import { allEqual, argumentOf, canonical } from '../model/syntax.ts';
import type { ItemGraph } from '../model/graph.ts';
import type { Scope } from '../fold/scope.ts';
import { isClosedToSwitches, isSwitchable } from './switchable.ts';

/** By address, the copies that take the item from the module. */
export type SharedItems = Map<string, readonly number[]>;

/** Decides which items go in the module, and for which copies. It fills `sharing` last, as `scope` consults it. */
export function planSharing(
  sharing: SharedItems,
  graph: ItemGraph,
  units: readonly Unit[],
  scope: Scope,
  moduleDir: string,
): void {
  const isClosed = graph.copies.some(isClosedToSwitches);
  const planned: SharedItems = new Map();
  for (const address of graph.addresses) {
    if (isBackend(address)) continue;
    const holders = graph.holdersOf(address);
    const folds = (some: readonly number[]): boolean =>
      canFold(graph.itemsAt(address, some), {
        units: some.flatMap((at) => units[at] ?? []),
        scope: scope.among(some),
      });
    if (!graph.isInAll(address)) {
      if (isClosed || holders.length < 2 || !isSwitchable(address, graph, moduleDir)) continue;
      // A value that nothing declared would start to count.
      const name = address.startsWith('var.') ? address.slice('var.'.length) : '';
      const isGiven = ({ inputs, isSetInFile }: Unit): boolean => inputs.has(name) || isSetInFile(name);
      if (name && units.some((unit, at) => !holders.includes(at) && isGiven(unit))) continue;
    }
    const type = blockOf(graph.itemsAt(address)[0])?.type ?? address.split('.')[0] ?? '';
    if (folds(holders)) planned.set(address, holders);
    else if (!isClosed && /^(resource|data|module|output|local)$/.test(type)) {
      const family = largestGroup(holders, folds);
      if (family.length > 1) planned.set(address, family);
    }
  }
  for (const [address, sharers] of planned) sharing.set(address, sharers);
  while (dropOne(sharing, graph));
}

/** Whether a reference to it is valid in every environment. Another version of a call may have other outputs. */
export function isDeclaredInAll(address: string, sharing: SharedItems, graph: ItemGraph): boolean {
  if (!graph.isRepeatedAlike(address)) return false;
  const origins = graph
    .itemsAt(address)
    .map((item) => canonical(['source', 'version'].map((name) => argumentOf(blockOf(item)?.body, name))));
  if (address.startsWith('module.') && !allEqual(origins)) return false;
  return sharing.has(address) || graph.isInAll(address);
}

/** The engine checks the references of a block that is off, too. */
function dropOne(sharing: SharedItems, graph: ItemGraph): boolean {
  for (const [address, sharers] of sharing) {
    if (graph.isInAll(address)) continue;
    // What only some of them refer to is checked where it is folded, or goes in their overrides.
    const [first = [], ...others] = graph.itemsAt(address, sharers).map((item) => graph.targetsIn(item));
    const common = first.filter((target) => others.every((each) => each.includes(target)));
    const isValid = common.every((target) => isDeclaredInAll(target, sharing, graph));
    // A validation may read what other copies set otherwise.
    const readsOthers = address.startsWith('var.') && common.some((target) => target !== address);
    if (!isValid || readsOthers) return sharing.delete(address);
  }
  return false;
}
