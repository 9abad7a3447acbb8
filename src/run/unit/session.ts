import type { BootstrapOptions } from '../../backends/common/backend-type.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { remember } from '../../support/memo.ts';
import type { Processes } from '../../support/process/processes.ts';
import { type Location, locationOf, type LocationOptions, moduleFolderOf } from '../../workdir/location.ts';
import type { ProviderCacheOptions } from '../../workdir/providers/cache.ts';
import { Downloads } from '../../workdir/providers/downloads.ts';
import { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { StateClaims } from '../../workdir/states/shared.ts';
import { ChildRunner, type OutputMode } from '../calls/child.ts';
import { Engine, type ProviderSharing } from '../calls/engine.ts';
import { ErrorRules } from '../calls/error-rules.ts';
import { Hooks } from '../calls/hooks.ts';
import type { Emit } from '../events/events.ts';
import { UnitEvents } from '../events/unit-events.ts';
import { keyedDigester } from '../history/key.ts';
import { OutputsCache } from '../outputs/cache.ts';
import { readOutputs, readWithoutWorkdir } from '../outputs/read.ts';
import { Initializer } from '../setup/init.ts';
import { FolderLocks } from '../setup/lock.ts';
import { type SharedSetup, WorkdirSetup } from '../setup/workdir.ts';
import type { PendingMoves } from '../state/pending.ts';
import { StateReader } from '../state/reader.ts';

export interface SessionOptions {
  /** The folder that the command works in. */
  readonly cwd: string;
  readonly locations: LocationOptions;
  readonly engine: {
    readonly tfPath?: string;
    readonly noColor?: boolean;
    readonly noAutoInit?: boolean;
    readonly noAutoRetry?: boolean;
  };
  readonly providers: Omit<ProviderCacheOptions, 'cwd'>;
  readonly bootstrap: BootstrapOptions;
  readonly workdirs: {
    readonly sourceUpdate?: boolean;
    /** In seconds. */
    readonly unitLockTimeout?: number;
    readonly inputsDebug?: boolean;
  };
  /** Looks for a unit's recorded moves that no apply has made. The caller must not hold any working folder's lock. */
  readonly findPending?: (
    session: Session,
    unit: UnitConfig,
    only?: 'whole state',
  ) => Promise<PendingMoves | undefined>;
  /** Gives the outputs of a unit whose state this tree no longer leads to. */
  readonly outputsElsewhere?: (configPath: string) => Promise<Entries> | undefined;
  readonly noDependencyOutputs?: boolean;
  readonly skipUnchanged?: boolean;
  readonly allowSharedState?: boolean;
  /** Each unit tells the reports what they must hide. */
  readonly announcesSecrets?: boolean;
  /** No unit will run, so a dependency whose module is missing need not stop the command. */
  readonly showsConfigOnly?: boolean;
}

/** The parts that act on one unit. Only the code that puts steps in order holds them all. */
export interface UnitParts {
  readonly unit: UnitConfig;
  /** What the user asked for, with our own flags. The config and the environment have yet to add theirs. */
  readonly typed: EngineCommand;
  readonly events: UnitEvents;
  readonly children: ChildRunner;
  readonly rules: ErrorRules;
  readonly hooks: Hooks;
  readonly engine: Engine;
  readonly setup: WorkdirSetup;
  readonly init: Initializer;
  readonly state: StateReader;
}

/** What the units of one command share while they run. It puts together each unit's own parts. */
export class Session {
  readonly processes: Processes;
  readonly locks: FolderLocks;
  readonly outputs: OutputsCache;
  readonly stateClaims = new StateClaims();
  readonly keyedDigest: (part: unknown) => string;
  readonly #workdirs: SharedSetup;
  readonly #providers: ProviderSharing;

  constructor(
    readonly loader: ConfigLoader,
    readonly emit: Emit,
    readonly options: SessionOptions,
  ) {
    this.processes = loader.options.processes;
    this.locks = new FolderLocks(this.processes.stopped, options.workdirs.unitLockTimeout);
    this.outputs = new OutputsCache(loader, (configPath, seen) => this.#readOutputs(configPath, seen));
    this.keyedDigest = keyedDigester(loader.options.env);
    const { cwd, locations, providers, workdirs } = options;
    const fetcher = new SourceFetcher(this.processes);
    this.#workdirs = { locations, fetcher, locks: this.locks, sourceUpdate: workdirs.sourceUpdate };
    const downloads = new Map<string, Downloads>();
    this.#providers = {
      cache: { ...providers, cwd },
      downloadsFrom: (source) => remember(downloads, source, () => new Downloads()),
    };
  }

  /** A fresh evaluation of a unit, with the real outputs of its dependencies. */
  open(configPath: string, args: readonly string[], more: Partial<UnitContext> = {}): UnitConfig {
    return new UnitConfig(this.loader, configPath, {
      command: args[0] ?? '',
      args,
      readOutputs: (dependency) => this.outputs.read(dependency),
      skipsOutputs: this.options.noDependencyOutputs,
      workdirOf: (unit) => locationOf(unit, this.options.locations).workdir,
      ...more,
    });
  }

  /** The same, for the command that the user has asked for. */
  openToRun(configPath: string, typed: EngineCommand): UnitConfig {
    const needsNone = typed.completed(this.loader.options.env).is('worksWithoutOutputs');
    return this.open(configPath, typed.args, needsNone ? { leavesUnknown: true } : {});
  }

  /** With `speculative`, another attempt follows a failure, and that function gets this one's events. */
  partsOf(unit: UnitConfig, mode: OutputMode, speculative?: Emit): UnitParts {
    const { cwd, locations, bootstrap, announcesSecrets = false } = this.options;
    const { tfPath, noColor, noAutoInit, noAutoRetry } = this.options.engine;
    const emit = speculative ?? this.emit;
    const events = new UnitEvents(unit, emit, { quiet: mode === 'silent', announcesSecrets });
    events.announceSecrets();
    const { log } = events;
    const children = new ChildRunner(unit, emit, mode);
    const rules = new ErrorRules(unit, log, { retry: !noAutoRetry, ignore: !speculative });
    const hooks = new Hooks(unit, children, log, locations, !speculative);
    const engine = new Engine(
      unit,
      children,
      rules,
      log,
      { cwd, tfPath, noColor },
      this.#providers,
      this.options.locations,
    );
    const setup = new WorkdirSetup(unit, engine, hooks, rules, log, this.#workdirs);
    const onTerminal = mode === 'terminal';
    const init = new Initializer(unit, engine, hooks, log, { locations, bootstrap, noAutoInit, onTerminal });
    const state = new StateReader(unit, engine, locations);
    const typed = EngineCommand.of(unit.context.args);
    return { unit, typed, events, children, rules, hooks, engine, setup, init, state };
  }

  /** Waits for what still runs in the background, and removes downloads. */
  async close(): Promise<void> {
    await this.locks.idle();
    await this.#workdirs.fetcher.dispose();
  }

  async #readOutputs(configPath: string, seen: () => Entries | undefined): Promise<Entries> {
    const elsewhere = this.options.outputsElsewhere?.(configPath);
    if (elsewhere) return elsewhere;
    const parts = this.partsOf(this.open(configPath, ['output', '-json'], { readOnly: true }), 'silent');
    const { unit, setup, events } = parts;
    if (
      this.options.showsConfigOnly &&
      (await unit.resolve((settings) => lacksModule(settings, setup.location())))
    ) {
      events.log('warn', 'Its source folder does not exist, so it is taken to have no outputs.');
      return new Map();
    }
    const pending = await this.options.findPending?.(this, unit, 'whole state');
    if (pending?.state.content) return pending.state.content.outputs;
    const ungenerated = !isDirectory(unit.dir) && (await readWithoutWorkdir(parts));
    if (ungenerated) return ungenerated;
    return setup.locked(async () =>
      (await unit.resolve(isToolUnit))
        ? (await import('../tool/outputs.ts')).readToolOutputs(parts)
        : readOutputs(parts, seen()),
    );
  }
}

/** Without a module or `remote_state` there is no backend to ask. May suspend. */
function lacksModule(settings: Section, location: Location): boolean {
  return (
    location.source?.address.kind === 'local' &&
    !isDirectory(moduleFolderOf(location)) &&
    !settings.block('remote_state')
  );
}
