import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { CleanupStack } from '../../support/cleanup.ts';
import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import { digestOfFile } from '../../support/fs/file-digest.ts';
import { ignoreFsError, ignoreFsErrors } from '../../support/fs/files.ts';
import { readRecord, writeRecord } from '../../support/fs/record.ts';
import type { Log } from '../../support/log.ts';
import type { Location } from '../../workdir/location.ts';
import type { Fingerprint, Outcome } from '../events/events.ts';
import { isClean } from '../plan/gates.ts';
import type { Executed } from '../plan/made-plan.ts';
import { unitFileOf } from '../setup/lock.ts';
import type { WorkdirSetup } from '../setup/workdir.ts';
import type { Parts } from './fingerprint.ts';
import type { Subject } from './subject.ts';

export interface SkipRequest {
  readonly skipUnchanged?: boolean;
  /** The unit's fingerprint, if it finished in the run that is being resumed. */
  readonly finished?: Fingerprint;
  /** Something waits for the plan itself, or its dependencies may yet change what it is made from. */
  readonly needsPlan?: boolean;
}

/** Holds one run of a unit's command against the earlier ones. Call `skipped`, and if it runs, `start` and `finish`. */
export class UnitHistory {
  readonly #last: LastRun | undefined;
  readonly #comparesState: boolean;
  /** Undefined when the run cannot be described. */
  #known: Fingerprint | undefined;
  #stateBefore: string | undefined;
  #next: LastRun;
  #saved: LastRun | undefined;

  constructor(
    private readonly subject: Subject,
    private readonly request: SkipRequest,
    private readonly digest: (part: unknown) => string,
    private readonly log: Log,
  ) {
    const { location, command } = subject;
    this.#saved = this.#last = readLastRun(location);
    this.#comparesState = request.skipUnchanged === true && command.is('skippable');
    const mark = (command.is('writesState') ? undefined : this.#last?.mark) ?? randomUUID();
    this.#next = command.name === 'validate' ? { ...this.#last, mark } : { mark };
  }

  /** The outcome of a unit that `--resume` or `--skip-unchanged` finds done. */
  async skipped(): Promise<Outcome | undefined> {
    const { command, describe } = this.subject;
    const { finished, needsPlan } = this.request;
    const described = command.is('resumable') ? await this.#attempt(describe) : undefined;
    if (!described) return undefined;
    this.#known = this.#digests(described.parts);
    // An engine refuses a saved plan that it has applied, so to run it again cannot help.
    const reasonToRun = command.savedPlan ? undefined : described.reasonToRun;
    if (reasonToRun) this.#explain(reasonToRun);
    const maySkip = !reasonToRun && !(command.name === 'plan' && (needsPlan || command.value('out')));

    if (maySkip && finished && this.#isSame(finished, this.#resumable(await this.#now(), this.#last?.mark)))
      return { result: 'skipped', reason: { kind: 'done' } };

    const { clean, applied } = this.#last ?? {};
    const compared = maySkip && this.#comparesState ? clean : undefined;
    if (compared || command.name === 'plan') this.#stateBefore = await this.#state();
    if (!compared || !this.#isSame(compared, { ...(await this.#now()), state: this.#stateBefore ?? '' }))
      return undefined;
    if (command.name === 'plan' || applied || !described.hasHooks)
      return { result: 'skipped', reason: { kind: 'unchanged' } };
    return this.#explain('a plan has found no changes, but the hooks of an apply have yet to succeed');
  }

  start(cleanup: CleanupStack): void {
    const { command } = this.subject;
    if (!command.is('resumable') && !command.is('writesState')) return;
    // A plan leaves all as it was, even if we are killed, and mostly ends with the record that it began with.
    if (command.name !== 'plan') this.#save();
    cleanup.push(() => this.#save());
  }

  /** Adds the fingerprint by which a later run may skip this one. `stopped` says that a signal has come. */
  async finish({ outcome, made }: Executed, stopped = false): Promise<Executed> {
    const { command } = this.subject;
    const isPlan = command.name === 'plan';
    // The changes that a plan finds are its result, and no record of ours may hold them.
    const isComplete = !isPlan || isClean(command, made?.changes);
    if (!this.#known || !isComplete || outcome.result !== 'succeeded' || outcome.rescue?.kind === 'ignored')
      return { outcome, made };

    const now = await this.#now();
    const repeats = ['replace', 'invoke'].some((flag) => command.value(flag) !== undefined);
    const mayBeClean = command.is('skippable') && !stopped && !repeats;
    const state = mayBeClean && (isPlan ? this.#stateBefore : await this.#state());
    if (state) {
      const clean = { ...now, state };
      const applied = !isPlan || (this.#last?.applied && isDeepStrictEqual(this.#last.clean, clean));
      this.#next = { ...this.#next, clean, ...(applied && { applied }) };
    }
    return { outcome: { ...outcome, fingerprint: this.#resumable(now, this.#next.mark) }, made };
  }

  /** What cannot be read never seems the same. */
  async #now(): Promise<Fingerprint> {
    const parts = await this.#attempt(() => this.subject.mutableParts?.() ?? {});
    return { ...this.#known, ...this.#digests(parts ?? { 'downloaded modules': randomUUID() }) };
  }

  /** `--resume` heeds our own writes in place of a remote state, and takes any engine. */
  #resumable(now: Fingerprint, mark: string | undefined): Fingerprint {
    const { localStateFile } = this.subject;
    return {
      ...now,
      ...(localStateFile && { state: this.digest(digestOfFile(localStateFile)) }),
      ...(now.engine && { engine: '' }),
      'last write': this.digest(mark),
    };
  }

  async #state(): Promise<string | undefined> {
    const version = await this.#attempt(() => this.subject.stateVersion?.(this.#comparesState));
    return version === undefined ? undefined : this.digest(version);
  }

  #isSame(before: Fingerprint, now: Fingerprint): boolean {
    const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
    if (changed.length > 0) this.log('info', `Changed since it last ran: ${changed.join(', ')}`);
    return changed.length === 0;
  }

  #digests(parts: Parts): Fingerprint {
    return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, this.digest(part)]));
  }

  #save(): void {
    if (!isDeepStrictEqual(this.#saved, this.#next))
      writeLastRun(this.subject.location, (this.#saved = this.#next));
  }

  /** A unit that we cannot describe is run, and is left to fail for itself. */
  async #attempt<T>(describe: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await describe();
    } catch (error) {
      if (!(error instanceof Diagnostic)) ignoreFsError(error);
      return this.#explain(messageOf(error));
    }
  }

  #explain(reason: string): undefined {
    this.log(this.#comparesState || this.request.finished ? 'info' : 'debug', `Cannot be skipped: ${reason}`);
  }
}

/** What we remember of a unit, whichever command ran it and from whichever folder. */
export interface LastRun {
  /** Drawn anew before each command that may write state, so that no journal outlives what it describes. */
  readonly mark: string;
  /** Present if the last plan or apply left nothing to do. */
  readonly clean?: Fingerprint;
  /** An apply, hooks and all, has succeeded with just that fingerprint. */
  readonly applied?: boolean;
}

export function readLastRun(location: Location): LastRun | undefined {
  return readRecord(unitFileOf(location, 'json'));
}

function writeLastRun(location: Location, last: LastRun | undefined): void {
  ignoreFsErrors(() => writeRecord(unitFileOf(location, 'json'), last, 0o600));
}

/** Call before a unit's state is changed by other means than its engine's own commands. */
export async function forgetLastRun(unit: UnitConfig, setup: WorkdirSetup): Promise<void> {
  writeLastRun(await unit.resolve(() => setup.location()), undefined);
}
