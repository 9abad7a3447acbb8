import { googleFailure, hadNoEffect, hasStatus, unlessStatus } from '../../cloud/google/client.ts';
import { orElse } from '../../support/diagnostic.ts';
import type { HeldLock, StateStore } from '../common/backend-type.ts';
import { bootstrapFix, keepsNoVersions } from '../common/buckets.ts';
import { freeIfAbandoned, heldAmong, holding, type Lock } from '../common/locks.ts';
import { ABSENT, type Bucket } from './bucket.ts';
import { ACCESS_FIX, STATE_ENDING } from './settings.ts';

const PRECONDITION_FAILED = 412;

/** A state in Cloud Storage, with the lock that engines keep beside it. */
export class GcsStore implements StateStore {
  readonly shown: string;
  /** Uninterruptible under the lock, where a stop must not leave a lock, or half a move. */
  #bucket: Bucket;
  /** Of what we last read or wrote. */
  #generation = ABSENT;

  constructor(
    bucket: Bucket,
    private readonly name: string,
  ) {
    this.#bucket = bucket;
    this.shown = `gs://${bucket.name}/${name}`;
  }

  readonly read = (): Promise<string | undefined> =>
    this.#asking('read', async () => {
      const { text, generation } = await this.#bucket.read(this.name);
      this.#generation = generation;
      return text || undefined;
    });

  write(text: string): Promise<void> {
    return this.#asking('write', async () => {
      const writing = this.#bucket.write(this.name, text, this.#generation);
      this.#generation = await writing.catch(async (error: unknown) => {
        // A request may be carried out and still fail, and then its retry meets our own copy.
        const found = await orElse(
          undefined,
          this.#asking('read', () => this.#bucket.read(this.name)),
        );
        if (found?.text !== text) throw error;
        return found.generation;
      });
    });
  }

  beside(ending: string): StateStore {
    return new GcsStore(this.#bucket, this.name + ending);
  }

  retire(): Promise<string> {
    return this.#asking('delete', async () => {
      await this.#bucket.delete(this.name, this.#generation).catch(async (error: unknown) => {
        // The same goes for a deletion.
        if ((await this.#bucket.generationOf(this.name)) !== ABSENT) throw error;
      });
      return `${this.shown} is deleted.`;
    });
  }

  /** Needs no key to the object. */
  delete(): Promise<string> {
    return this.locked(async () => {
      this.#generation = await this.#asking('find', () => this.#bucket.generationOf(this.name));
      return this.#generation === ABSENT ? `There was no state at ${this.shown}.` : this.retire();
    });
  }

  async requireVersions(): Promise<void> {
    const fix = `${ACCESS_FIX} This takes the permission storage.buckets.get, and --force goes on without it.`;
    const { versioning } = await this.#asking('check the bucket of', () => this.#bucket.describe(), fix);
    if (!versioning?.enabled) throw keepsNoVersions(this.#bucket.name, this.shown);
  }

  heldLocks(): Promise<HeldLock[]> {
    return this.#asking('read the lock of', () => heldAmong([this.#lock()]));
  }

  freeAbandonedLocks(): Promise<void> {
    return this.#asking('unlock', async () => {
      const lock = this.#lock();
      await freeIfAbandoned(lock, await lock.holder());
    });
  }

  forceUnlock({ info }: HeldLock): Promise<void> {
    return this.#asking('unlock', () => this.#lock().release(info));
  }

  async locked<T>(action: () => Promise<T>): Promise<T> {
    const stoppable = this.#bucket;
    stoppable.stopped?.throwIfAborted();
    this.#bucket = stoppable.uninterruptible();
    try {
      return await holding([this.#lock()], this.shown, (take) => this.#asking('lock', take), action);
    } finally {
      this.#bucket = stoppable;
    }
  }

  #lock(): Lock {
    return lockObject(this.#bucket.uninterruptible(), `${this.name.slice(0, -STATE_ENDING.length)}.tflock`);
  }

  #asking<T>(verb: string, ask: () => Promise<T>, otherFix = ACCESS_FIX): Promise<T> {
    return ask().catch((error: unknown) => {
      const fix = hasStatus(error, PRECONDITION_FAILED)
        ? 'Something else has changed it since it was read. Try again.'
        : otherFix;
      const summary = `Cannot ${verb} the state ${this.shown}`;
      throw googleFailure(summary, error, hasStatus(error, 404) ? bootstrapFix() : fix);
    });
  }
}

function lockObject(bucket: Bucket, name: string): Lock {
  let lastSeen = ABSENT;
  return {
    shown: `the object gs://${bucket.name}/${name}`,
    wasNeverTaken: hadNoEffect,
    take: async (info) =>
      (await unlessStatus(bucket.write(name, info, ABSENT), PRECONDITION_FAILED)) !== undefined,
    async holder() {
      const { text, generation } = await bucket.read(name);
      lastSeen = generation;
      return text;
    },
    // To an engine, a lock's ID is its generation.
    unlockId: () => (lastSeen === ABSENT ? undefined : lastSeen),
    async release(info) {
      const { text, generation } = await bucket.read(name);
      // Without the precondition, a retry could delete the lock that the next run has taken.
      if (text === info) await unlessStatus(bucket.delete(name, generation), PRECONDITION_FAILED);
    },
  };
}
