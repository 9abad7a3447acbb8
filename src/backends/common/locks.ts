import { hostname } from 'node:os';
import { asFailure, Diagnostic, messageOf } from '../../support/diagnostic.ts';
import type { HeldLock } from './backend-type.ts';
import { lockedState, LockLeft } from './lock-errors.ts';
import { isAbandoned, lockOwner } from './lock-owner.ts';

/** Any request may be carried out and still fail, or be sent twice. So a lock is known by the `info` in it. */
export interface Lock {
  readonly shown: string;
  /** False if it was there already, be it from an earlier attempt of ours. */
  take(info: string): Promise<boolean>;
  /** Whether this failure of `take` shows that it had no effect. */
  wasNeverTaken(error: unknown): boolean;
  /** The info in it. */
  holder(): Promise<string | undefined>;
  /** What `force-unlock` takes for the last `holder`, where that is not the ID in its info. */
  unlockId?(): string | undefined;
  /** Leaves another's lock alone. */
  release(info: string): Promise<void>;
}

export async function heldAmong(locks: readonly Lock[]): Promise<HeldLock[]> {
  const held: HeldLock[] = [];
  for (const lock of locks) {
    const info = await lock.holder();
    if (info !== undefined) held.push({ keptIn: lock.shown, info, unlockId: lock.unlockId?.() });
  }
  return held;
}

/** Resolves to whether a killed run of ours had left the lock. */
export async function freeIfAbandoned(lock: Lock, holder: string | undefined): Promise<boolean> {
  if (holder === undefined || !isAbandoned(holder)) return false;
  await lock.release(holder);
  return true;
}

/** Runs `action` under the locks of the state at the URL `shown`. `asking` words a failure to take one. */
export async function holding<T>(
  locks: readonly Lock[],
  shown: string,
  asking: (take: () => Promise<void>) => Promise<void>,
  action: () => Promise<T>,
): Promise<T> {
  const ID = crypto.randomUUID();
  const Created = new Date().toISOString();
  const Who = `terrafold@${hostname()}`;
  const info = JSON.stringify({
    ID,
    Operation: 'terrafold backend',
    Who,
    Created,
    Path: shown.replace(/^\w+:\/\//, ''),
    Terrafold: lockOwner(),
  });
  const maybeOurs = new Set<Lock>();
  const take = async (lock: Lock): Promise<void> => {
    maybeOurs.add(lock);
    const isNew = await lock.take(info).catch((error: unknown) => {
      if (lock.wasNeverTaken(error)) maybeOurs.delete(lock);
      throw error;
    });
    const holder = isNew ? info : await lock.holder();
    if (holder === info) return;
    // With no holder yet, the conflict may be with our own first attempt.
    if (holder !== undefined) maybeOurs.delete(lock);
    if (await freeIfAbandoned(lock, holder)) return take(lock);
    throw lockedState(shown, holder, locks.map((one) => one.shown).join(', and '), lock.unlockId?.());
  };
  const work = async (): Promise<T> => {
    for (const lock of locks) await asking(() => take(lock));
    return action();
  };
  const [outcome] = await Promise.allSettled([work()]);

  const left = new Map<string, string>();
  for (const lock of maybeOurs)
    await lock.release(info).catch((error: unknown) => left.set(lock.shown, messageOf(error)));
  if (left.size === 0) {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }
  const summary = `The state ${shown} may be left locked`;
  const cause = `Cannot unlock it: ${[...new Set(left.values())].join(' ')}`;
  const fix = `If the lock ${ID} is still there, delete ${[...left.keys()].join(', and ')}.`;
  if (outcome.status === 'fulfilled') {
    const done = typeof outcome.value === 'string' ? outcome.value : undefined;
    throw new LockLeft({ summary, detail: done ? `${done}\n${cause}` : cause, fix }, done);
  }
  const failure = asFailure(outcome.reason);
  const problem = {
    ...failure.problem,
    detail: [failure.problem.detail, `${summary}. ${cause}`].filter(Boolean).join('\n'),
    fix: [failure.problem.fix, fix].filter(Boolean).join(' '),
  };
  throw failure instanceof LockLeft ? new LockLeft(problem, failure.done) : new Diagnostic(problem);
}
