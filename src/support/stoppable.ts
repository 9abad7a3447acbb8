/**
 * Node.js handles a signal only between two stretches of synchronous work, and evaluation is synchronous. This
 * keeps the account that lets a stop through all the same.
 */
import { setImmediate } from 'node:timers/promises';

const MOST_BUSY_MILLISECONDS = 250;

let stopped: AbortSignal | undefined;
let held = 0;
let busyMilliseconds = 0;
let turn: Promise<void> | undefined;

/** For the front end that handles the process's signals. Undefined when it no longer does. */
export function controlStops(given: AbortSignal | undefined): void {
  stopped = given;
}

export const stopsAreControlled = (): boolean => stopped !== undefined;

/** Notes something that must be undone before we end, such as a lock. Call the result when it is undone. */
export function hold(): () => void {
  held++;
  return () => void held--;
}

export const signalsAreOverdue = (): boolean => busyMilliseconds > MOST_BUSY_MILLISECONDS;

/** Lets signals in. After a stop it throws, unless the work is short and may be part of an orderly end. */
export async function admitSignals(isLong: boolean): Promise<void> {
  await (turn ??= nextTurn());
  if (isLong || held === 0) stopped?.throwIfAborted();
}

async function nextTurn(): Promise<void> {
  // Only between two of these is the event loop sure to have looked for signals.
  await setImmediate();
  await setImmediate();
  turn = undefined;
  busyMilliseconds = 0;
}

/** Runs synchronous work, and counts its time. */
export function runBusy<T>(work: () => T): T {
  if (!stopped) return work();
  const start = performance.now();
  try {
    return work();
  } finally {
    busyMilliseconds += performance.now() - start;
  }
}

/** As `unlessStopped`, for evaluation, which is handed no signal. */
export async function untilStopped<T>(wait: Promise<T>): Promise<T> {
  stopped?.throwIfAborted();
  return stopped ? unlessStopped(wait, stopped) : wait;
}

/** For a wait that cannot be cancelled: gives up on it when a stop comes. */
export function unlessStopped<T>(wait: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', giveUp);
    void wait.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
