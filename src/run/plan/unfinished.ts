import { valueAt } from '../../config/origins/value-path.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isDestructive, type PlanChanges, type ResourceChange } from '../../engine/plan/changes.ts';
import { fromJson, toJson } from '../../hcl/values/json.ts';
import { childrenOf, NULL, objectValue, tupleValue, type Value } from '../../hcl/values/value.ts';
import { objectAddress } from '../../module/address.ts';

/** A plan's changes, and as much of its JSON as something needs. */
interface ReadChanges {
  readonly changes: PlanChanges;
  readonly json?: string;
}

/**
 * What a unit's failed attempts at a plan would replace or destroy. An error stops only what depends on it, so that
 * holds, and yet the plan that falls back to state may lack it.
 */
export class UnfinishedPlans {
  /** By address, each with its entry of `resource_changes`. */
  readonly #destroys = new Map<string, { readonly change: ResourceChange; readonly entry?: Value }>();

  get destroys(): ResourceChange[] {
    return [...this.#destroys.values()].map(({ change }) => change);
  }

  /** An earlier attempt had more of the planned outputs, so what it showed stays. */
  note({ changes, json }: ReadChanges): void {
    const entries = entriesByAddress(json === undefined ? undefined : fromJson(json));
    for (const change of changes.resources.filter(isDestructive))
      if (!this.#destroys.has(change.address))
        this.#destroys.set(change.address, { change, entry: entries.get(change.address) });
  }

  /** The plan that has passed, with the destroys that it lacks. Each takes the place of a lesser change. */
  addTo({ changes, json }: ReadChanges): ReadChanges & { readonly added: readonly ResourceChange[] } {
    const lacking = new Map(this.#destroys);
    for (const { address } of changes.resources.filter(isDestructive)) lacking.delete(address);
    if (lacking.size === 0) return { changes, json, added: [] };
    const added = [...lacking.values()].map(({ change }) => change);
    const resources = [...changes.resources.filter(({ address }) => !lacking.has(address)), ...added];
    const completed = { changes: { ...changes, resources }, added };
    if (json === undefined) return completed;

    // As values, so that large numbers keep their digits. The order is that of `resources`.
    const document = fromJson(json);
    const entries = [
      ...[...entriesByAddress(document)].flatMap(([address, entry]) => (lacking.has(address) ? [] : entry)),
      ...[...lacking.values()].flatMap(({ entry }) => entry ?? []),
    ];
    const members = new Map(entriesOf(document)).set('resource_changes', tupleValue(entries));
    return { ...completed, json: toJson(objectValue(members)) };
  }
}

function entriesByAddress(document: Value | undefined): Map<string, Value> {
  const textIn = (entry: Value, key: string): string | undefined => {
    const member = valueAt(entry, [key]);
    return member?.kind === 'string' ? member.value : undefined;
  };
  return new Map(
    [...childrenOf(valueAt(document, ['resource_changes']) ?? NULL)].map((entry) => [
      objectAddress(textIn(entry, 'address') ?? '', textIn(entry, 'deposed')),
      entry,
    ]),
  );
}
