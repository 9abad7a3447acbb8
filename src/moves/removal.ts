import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { type StateStore, stateIn } from '../backends/common/backend-type.ts';
import { LockLeft } from '../backends/common/lock-errors.ts';
import { createLoader } from '../config/create-loader.ts';
import { UnitConfig } from '../config/load/unit.ts';
import { describeState, instancesOf, type State } from '../engine/state/state.ts';
import { isLive, tombstoneOf, tombstoneReason } from '../engine/state/tombstone.ts';
import type { Removal } from '../graph/moves/moves.ts';
import type { UnitEvents } from '../run/events/unit-events.ts';
import { EMPTY_PLAN, type UnitPlan } from '../run/events/unit-plan.ts';
import { type PlanGate, submitPlan } from '../run/plan/gates.ts';
import type { Session } from '../run/unit/session.ts';
import { Diagnostic, orElse, type Problem } from '../support/diagnostic.ts';
import { relativePath } from '../support/fs/paths.ts';
import { locationOf } from '../workdir/location.ts';
import { stateAddressOf } from '../workdir/states/address.ts';
import { contentsAt } from './ends.ts';

/** Each costs a read of a state. */
const MOST_NEIGHBOURS = 3;

/** It names the unit, so that the tombstone is proof wherever it is found. */
const reasonOf = ({ file, dir }: Removal): string =>
  `has been removed (${relativePath(path.dirname(file.path), dir)})`;

export const isTombstoneOf = (removal: Removal, state: State | undefined): boolean =>
  tombstoneReason(state) === reasonOf(removal);

/**
 * Looks for the tombstone with no need of the unit's config, and so of git: where the config of a neighbour, read in
 * the old folder, would keep its state. A wrong guess proves nothing, and writes nothing.
 */
export async function isKnownDone(
  session: Session,
  removal: Removal,
  units: readonly UnitConfig[],
): Promise<boolean> {
  const { locations } = session.options;
  const distance = ({ dir }: UnitConfig): number => path.relative(dir, removal.dir).split(path.sep).length;
  const stateBy = async (neighbour: UnitConfig): Promise<State | undefined> => {
    const loader = createLoader(session.loader.options);
    const configPath = path.join(removal.dir, path.basename(neighbour.file.path));
    loader.assumed.add(configPath, { original: neighbour.file.path });
    const unit = new UnitConfig(loader, configPath, neighbour.context);
    const code = await neighbour.resolve(() => locationOf(neighbour, locations));
    const address = await unit.resolve(() => stateAddressOf(unit, locations, code));
    return (
      address && stateIn(await contentsAt({ kind: 'gone', parts: session.partsOf(unit, 'silent'), address }))
    );
  };
  for (const neighbour of units.toSorted((a, b) => distance(a) - distance(b)).slice(0, MOST_NEIGHBOURS))
    if (isTombstoneOf(removal, await orElse(undefined, stateBy(neighbour)))) return true;
  return false;
}

/** Puts the forgetting of all that a state holds through the gates, in the shape of an engine's plan with no values. */
export async function submitForgetting(
  parts: { readonly unit: UnitConfig; readonly events: UnitEvents },
  state: State | undefined,
  gates: readonly PlanGate[] | undefined,
): Promise<UnitPlan> {
  const objects = isLive(state) ? instancesOf(state).filter(({ isManaged }) => isManaged) : [];
  const change = { actions: ['forget'], before: null, after: null };
  const json = JSON.stringify({
    format_version: '1.2',
    resource_changes: objects.map(({ address, type, deposed }) => ({
      address,
      mode: 'managed',
      type,
      deposed,
      change,
    })),
  });
  const resources = objects.map(({ address }) => ({
    address,
    action: 'forget' as const,
    forcedBy: [],
    attributes: [],
  }));
  const plan = { ...EMPTY_PLAN, resources, detailed: true };
  await submitPlan(parts, plan, json, gates);
  return plan;
}

/** A lock that stays behind fails the unit, but keeps no other state from its tombstone. */
export async function leaveTombstones(
  stores: readonly StateStore[],
  removal: Removal,
  forgotten?: State,
): Promise<void> {
  const left: Problem[] = [];
  for (const store of stores)
    await leaveTombstone(store, removal, forgotten).catch((error: unknown) => {
      if (!(error instanceof LockLeft)) throw error;
      left.push(error.problem);
    });
  if (left.length > 0)
    throw new Diagnostic({
      summary: 'The removal is done, but its state may be left locked',
      detail: left.map(({ detail }) => detail).join('\n'),
      fix: left.map(({ fix }) => fix).join(' '),
    });
}

/**
 * Replaces a state with the removal's tombstone, in one write. The state must be empty, or the very one that is
 * `forgotten`, which the tombstone then holds.
 */
function leaveTombstone(store: StateStore, removal: Removal, forgotten?: State): Promise<void> {
  return store.locked(async () => {
    const state = await stateIn(store);
    if (tombstoneReason(state) !== undefined) return;
    if (isLive(state) && state.text !== forgotten?.text)
      throw new Diagnostic({
        summary: `The removal is not complete: ${store.shown} ${forgotten ? 'has changed since this run began' : `still holds ${describeState(state)}`}`,
        fix: 'That state is still in place. Apply again.',
      });
    const last = state?.lineage ? state : { lineage: randomUUID(), serial: 0 };
    await store.write(tombstoneOf(last, reasonOf(removal), isLive(state) ? state.text : undefined));
  });
}
