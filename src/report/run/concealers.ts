import type { Graph } from '../../graph/graph.ts';
import { targetsOf } from '../../graph/order.ts';
import { DISTINCTIVE } from '../../support/secrets/forms.ts';
import { type Concealer, SecretIndex } from '../../support/secrets/secrets.ts';
import { withoutFlagValues } from '../../support/shell/suggested-command.ts';
import type { RunRecord, UnitRecord } from './record.ts';

/**
 * What hides the secrets of a unit and of those that it depends on. A secret can reach a dependent unmarked,
 * through an output that the engine does not know to be sensitive.
 */
export function concealersOf(run: RunRecord): (unit: string) => Concealer {
  const keysOf = new Map<string, string[]>();
  const passedOn = ({ unit, secrets: found }: UnitRecord): string[] => {
    const keys = found.flatMap((one) => one.keys?.() ?? []);
    keysOf.set(unit, keys);
    // In another unit, a short key such as `web` is far more likely to be a word of its own.
    return [...found.flatMap((one) => one.secrets()), ...keys.filter(({ length }) => length >= DISTINCTIVE)];
  };
  let index: SecretIndex | undefined;
  return (unit) => {
    index ??= new SecretIndex(run.units.map((one) => [one.unit, passedOn(one)]));
    const conceal = index
      .concealer((holders) => leadsToAny(run.graph, unit, holders))
      .and(keysOf.get(unit) ?? []);
    return Object.assign((text: string) => conceal(withoutFlagValues(text)), conceal);
  };
}

/** Stops at the nearest, so that the units of a long chain do not each walk all of it. */
function leadsToAny(graph: Graph, start: string, goals: ReadonlySet<string>): boolean {
  const reached = new Set([start]);
  for (const unit of reached) {
    if (goals.has(unit)) return true;
    for (const target of targetsOf(graph, unit)) reached.add(target);
  }
  return false;
}
