import { fingerprint } from '../../hcl/values/equals.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { objectAddress, resourceNamesOf } from '../../module/address.ts';
import type { Declares } from '../../module/refactorings.ts';
import { memberOf } from '../../support/member-of.ts';
import { remember } from '../../support/memo.ts';
import { type Instance, instancesOf, type State } from '../state/state.ts';
import {
  type Action,
  NO_CHANGES,
  type OutputChange,
  type PlanChanges,
  type ResourceChange,
} from './changes.ts';
import { valuesDiffer } from './json.ts';

/**
 * What an apply did, as far as the states before and after it show. They cannot show what left a state as it was,
 * such as undoing a change that was made by hand, and a value that was only refreshed passes for an update. Null is a
 * state that does not exist. Undefined where only an engine can read one of them.
 */
export function changesBetween(
  before: State | null,
  after: State | null,
  declares: Declares,
): PlanChanges | undefined {
  if ([before, after].some((state) => state && !state.content)) return undefined;
  return {
    ...NO_CHANGES,
    resources: resourceChanges(managedIn(before), managedIn(after), declares),
    outputs: outputChanges(before?.content?.outputs ?? new Map(), after?.content?.outputs ?? new Map()),
  };
}

type Instances = ReadonlyMap<string, Instance>;

const placeOf = ({ address, deposed }: Instance): string => `${address} ${deposed ?? ''}`;
const idOf = ({ attributes }: Instance): unknown => memberOf(attributes, 'id');
/** The same for one object at two addresses. Without an id, all its values stand for it. */
const identityOf = (instance: Instance): string =>
  JSON.stringify([resourceNamesOf(instance.address)[0], idOf(instance) ?? instance.attributes]);

function managedIn(state: State | null): Instances {
  const managed = state ? instancesOf(state).filter(({ isManaged }) => isManaged) : [];
  return new Map(managed.map((instance) => [placeOf(instance), instance]));
}

function resourceChanges(before: Instances, after: Instances, declares: Declares): ResourceChange[] {
  const gone = new Set([...before.values()].filter((old) => !after.has(placeOf(old))));
  const current = [...after.values()].filter(({ deposed }) => !deposed);
  const newlyDeposed = [...after.values()].filter((now) => now.deposed && !before.has(placeOf(now)));
  // Several may have one id, as files with the same content do.
  const goneByIdentity = new Map<string, Instance[]>();
  for (const old of gone) remember(goneByIdentity, identityOf(old), () => []).push(old);

  const actionsOf = (now: Instance): Action[] => {
    const old = before.get(placeOf(now));
    // Its replacement is made, and the old object is still there.
    if (newlyDeposed.some(({ address }) => address === now.address)) return ['create'];
    if (old) return actionsInPlace(old, now);
    // An id may be a name, which a new object gets again. So only the code can tell a move.
    const source = goneByIdentity
      .get(identityOf(now))
      ?.find(
        (one) => gone.has(one) && (isImpliedMove(one.address, now.address) || declares('move', one.address)),
      );
    if (source && gone.delete(source)) return [...actionsInPlace(source, now), 'move'];
    return [declares('import', now.address) ? 'import' : 'create'];
  };
  const kept = current.flatMap((now) => changeOf(now, actionsOf(now)));
  const removed = [...gone].flatMap((old) =>
    changeOf(old, [declares('forget', old.address) ? 'forget' : 'delete']),
  );
  return [...kept, ...removed];
}

function actionsInPlace(old: Instance, now: Instance): Action[] {
  if (idOf(old) !== idOf(now) || (old.isTainted && !now.isTainted)) return ['replace'];
  return valuesDiffer(old.attributes, now.attributes) ? ['update'] : [];
}

/** An engine moves an object by itself when its resource gains or loses `count`. */
const isImpliedMove = (from: string, to: string): boolean => from === `${to}[0]` || to === `${from}[0]`;

function changeOf({ address, deposed }: Instance, [action, ...also]: readonly Action[]): ResourceChange | [] {
  if (!action) return [];
  const change = { address: objectAddress(address, deposed), action, forcedBy: [], attributes: [] };
  return also.length > 0 ? { ...change, also } : change;
}

function outputChanges(before: Entries, after: Entries): OutputChange[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((name) => {
    const values = [before.get(name), after.get(name)];
    const [old, now] = values.map((value) => value && fingerprint(value));
    const [wasSecret, isSecret] = values.map((value) => value?.marks?.has(SENSITIVE) ?? false);
    if (old === now && wasSecret === isSecret) return [];
    const action = old === undefined ? 'create' : now === undefined ? 'delete' : 'update';
    return { name, action, known: true, sensitive: Boolean(wasSecret || isSecret) };
  });
}
