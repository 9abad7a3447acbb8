/**
 * Evaluation is synchronous. Code that needs a slow result throws `Suspended`; `settle` waits for the
 * result and runs the computation again. Finished work is memoised, so little is repeated.
 */
import { admitSignals, runBusy, signalsAreOverdue, stopsAreControlled } from './stoppable.ts';

class Suspended extends Error {
  constructor(readonly ready: Promise<void>) {
    super('A slow result was read outside settle()');
  }
}

/** A promise that synchronous code can read, below a call to `settle`. */
export class Pending<T> {
  #read: () => T;

  constructor(promise: Promise<T>) {
    const suspended = new Suspended(
      promise.then(
        (value) => {
          this.#read = () => value;
        },
        (error: unknown) => {
          this.#read = () => {
            throw error;
          };
        },
      ),
    );
    this.#read = () => {
      throw suspended;
    };
  }

  get(): T {
    return this.#read();
  }
}

/** Defers a heavy import until synchronous code first needs it. */
export function onDemand<T>(load: () => Promise<T>): () => T {
  let pending: Pending<T> | undefined;
  return () => (pending ??= new Pending(load())).get();
}

let running: Repeatable<unknown> | undefined;

/** A computation that sees the same results from `effect` on each attempt. */
export class Repeatable<T> {
  #effects: unknown[] | undefined;
  #next = 0;

  constructor(private readonly compute: () => T) {}

  attempt(): T {
    const outer = running;
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- `effect` finds the innermost attempt here
    running = this;
    this.#next = 0;
    try {
      return this.compute();
    } finally {
      running = outer;
    }
  }

  replay<R>(action: () => R): R {
    const effects = (this.#effects ??= []);
    if (this.#next === effects.length) effects.push(new Repeatable(action).attempt());
    return effects[this.#next++] as R;
  }
}

/**
 * Performs `action` once, however often the computation around it is attempted. Without this,
 * `run_cmd("echo", uuid())` would wait for a different command on every attempt.
 */
export function effect<T>(action: () => T): T {
  return running ? running.replay(action) : action();
}

/** About a tenth of a second. */
const STEPS_BETWEEN_PAUSES = 200_000;
const PAUSE = new Suspended(Promise.resolve());

/** Decides where one long computation suspends to let signals in. Each attempt gets further than the last. */
class Pauses {
  steps = 0;
  #pausedAt: Set<object> | undefined;
  /** Work before this place is only repeated, and a pause there would gain nothing. */
  #resumeAt: object | undefined;

  before(place: object): void {
    if (place === this.#resumeAt) {
      this.#resumeAt = undefined;
      this.steps = 0;
    }
    if (this.steps < STEPS_BETWEEN_PAUSES || this.#resumeAt || this.#pausedAt?.has(place)) return;
    (this.#pausedAt ??= new Set()).add((this.#resumeAt = place));
    throw PAUSE;
  }
}

let pauses: Pauses | undefined;

export function countSteps(count: number): void {
  if (pauses) pauses.steps += count;
}

/** May suspend, if much work has been done. `place` must be the same object on each attempt. */
export function mayPauseBefore(place: object): void {
  pauses?.before(place);
}

function attemptWith<T>(own: Pauses | undefined, work: Repeatable<T>): T {
  const outer = pauses;
  pauses = own;
  try {
    return runBusy(() => work.attempt());
  } finally {
    pauses = outer;
  }
}

export async function settle<T>(compute: () => T): Promise<T> {
  const work = new Repeatable(compute);
  const own = stopsAreControlled() ? new Pauses() : undefined;
  for (;;) {
    // Asked again after each wait, since others that waited with this one may have gone first.
    while (signalsAreOverdue()) await admitSignals(false);
    try {
      return attemptWith(own, work);
    } catch (error) {
      if (error instanceof Suspended) await (error === PAUSE ? admitSignals(true) : error.ready);
      else {
        // The command may end on this failure, and would never learn of a signal that came during the work.
        if (signalsAreOverdue()) await admitSignals(false);
        throw error;
      }
    }
  }
}
