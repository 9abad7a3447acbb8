import { hostname } from 'node:os';
import { jsonIfValid } from '../../support/fs/record.ts';
import { identify, isAlive, type ProcessId, processSpace } from '../../support/lock/liveness.ts';

/** What our locks hold besides an engine's fields, under the key `Terrafold`. */
interface LockOwner extends ProcessId {
  readonly version: 1;
  readonly space: string;
}

export function lockOwner(): LockOwner {
  return { version: 1, space: `${hostname()} ${processSpace()}`, ...identify(process.pid) };
}

/** Whether a lock's info names a Terrafold that has certainly died. An engine's lock never does. */
export function isAbandoned(info: string): boolean {
  const owner = (jsonIfValid(info) as { Terrafold?: LockOwner } | null | undefined)?.Terrafold;
  // Without a start time the space is only a host's name, which two machines may share.
  return owner?.version === 1 && owner.space === lockOwner().space && !!owner.started && !isAlive(owner);
}
