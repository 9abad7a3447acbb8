import { directStore } from '../../backends/access.ts';
import { Diagnostic, orElse } from '../../support/diagnostic.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import type { EngineCall } from '../calls/engine.ts';
import type { UnitOptions } from './execution.ts';
import type { UnitParts } from './session.ts';
import { isInUse } from '../state/reader.ts';

/**
 * On GCS, and in a workspace on S3, an engine first creates a missing state, under the very lock that `force-unlock`
 * is to free. For such a lock, this resolves to a step that takes the engine's place.
 */
export async function unlockWithoutEngine(
  { state, events }: UnitParts,
  { command, cwd, env }: EngineCall,
  { confirm }: UnitOptions,
): Promise<(() => Promise<void>) | undefined> {
  const address = await state.preparedAddress();
  if (!address || !(address.type === 'gcs' || address.workspace) || !isInUse(address, cwd, env))
    return undefined;
  const store = await orElse(undefined, directStore('name', address, await state.access(address, env)));
  const lock = (await orElse(undefined, Promise.resolve(store?.heldLocks?.())))?.find(
    ({ unlockId, info }) =>
      (unlockId ?? (jsonIfValid(info) as { ID?: string } | undefined)?.ID) === command.operands[0],
  );
  if (!lock || !store?.forceUnlock || (await orElse('unreadable', store.read())) !== undefined)
    return undefined;
  return async () => {
    if (!command.isSet('force')) {
      if (!confirm) throw new Diagnostic({ summary: 'Unlocking needs your approval', fix: 'Pass -force.' });
      await confirm(`Free the lock of ${store.shown}? The run that holds it must have ended.`);
    }
    await store.forceUnlock?.(lock);
    events.log('info', `The state ${store.shown} is unlocked.`);
  };
}
