/**
 * Bounds the work of evaluating one attribute, so that a slip ends in an error and not in a hang. A step is about
 * a fifth of a microsecond, or 30 bytes that are kept. Counting gives the same answer on every machine.
 */
import { Diagnostic } from '../../support/diagnostic.ts';
import { requireMemory } from '../../support/memory.ts';
import { countSteps } from '../../support/suspend.ts';

const MAX_STEPS = 10_000_000;
/** Before it has taken this many, a loop's pace says too little. */
const STEPS_BEFORE_JUDGING = 2_000_000;
const STEPS_BETWEEN_CHECKS = 250_000;
const CHARACTERS_PER_STEP = 128;
const BYTES_PER_STEP = 64;

interface Pass {
  /** The share of the whole that has been begun, from 0 to 1. */
  readonly progress: () => number;
  readonly startedAt: number;
  readonly rounds?: Rounds;
}

interface Rounds {
  readonly begun: () => number;
  readonly isOverData: () => boolean;
}

class Account {
  steps = 0;
  /** The steps whose result is remembered, so that a later round does not take them again. */
  unrepeated = 0;
  nextCheck = STEPS_BEFORE_JUDGING;
  loopsOverData = false;
  readonly passes: Pass[] = [];

  constructor(readonly stepsOutside: number) {}
}

let account: Account | undefined;
/** Of all attributes together. */
let stepsSinceMemoryCheck = 0;

/** Gives an attribute its own count, also where another attribute is the first to read it. */
export function withOwnSteps<T>(evaluate: () => T): T {
  const outer = account;
  account = new Account(unfinishedSteps());
  try {
    return evaluate();
  } finally {
    account = outer;
  }
}

/** The work that suspending now would lose. */
export const unfinishedSteps = (): number => (account ? account.stepsOutside + account.steps : 0);

/** Where the amount is known, call it before the work. */
export function spend(count: number): void {
  countSteps(count);
  if (!account) return;
  if ((account.steps += count) > account.nextCheck) check(account);
  if ((stepsSinceMemoryCheck += count) < STEPS_BETWEEN_CHECKS) return;
  stepsSinceMemoryCheck = 0;
  // The next result may be as large as this one.
  requireMemory(Math.min(count, 1_000_000) * BYTES_PER_STEP);
}

export const spendOnText = (length: number): void => spend(length / CHARACTERS_PER_STEP);

export const spendOnSorting = (count: number): void => spend((count * Math.log2(count + 1)) / 6);

/** Runs a loop, and refuses it early if at its pace it would pass the limit. */
export function paced<T>(progress: () => number, loop: () => T, rounds?: Rounds): T {
  const own = account;
  own?.passes.push({ progress, startedAt: own.steps - own.unrepeated, rounds });
  try {
    return loop();
  } finally {
    own?.passes.pop();
  }
}

/** Runs work that fills a cache. It counts towards the limit, but not towards the pace of a loop around it. */
export function unrepeated<T>(work: () => T): T {
  const own = account;
  if (!own) return work();
  const [around, before] = [own.passes.splice(0), own.steps - own.unrepeated];
  try {
    const result = work();
    own.unrepeated = own.steps - before;
    return result;
  } finally {
    own.passes.push(...around);
  }
}

function check(own: Account): void {
  own.nextCheck = Math.min(own.steps + STEPS_BETWEEN_CHECKS, MAX_STEPS);
  own.loopsOverData ||= own.passes.some(({ rounds }) => rounds?.isOverData());
  const isTooSlow = ({ progress, startedAt, rounds }: Pass): boolean => {
    const taken = own.steps - own.unrepeated - startedAt;
    // Work on real data is uneven: the first few rounds may do it all, or each round less than the last.
    const margin = own.loopsOverData && rounds ? Math.max(2, 100 / rounds.begun()) : 1;
    return taken >= STEPS_BEFORE_JUDGING && own.steps - taken + taken / progress() > MAX_STEPS * margin;
  };
  if (own.steps <= MAX_STEPS && !own.passes.some(isTooSlow)) return;
  throw new Diagnostic({
    summary: `The evaluation would take more than ${MAX_STEPS.toLocaleString('en-US')} steps`,
    fix:
      'Look for loops within loops. Compute once, in a local, what does not change from item to item. ' +
      'Pass bulk data as a path.',
    unsupported: 'limit',
  });
}
