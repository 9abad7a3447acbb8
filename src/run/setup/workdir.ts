import path from 'node:path';
import { type Backend, backendOf } from '../../backends/backend.ts';
import { warnOfDroppedFiles } from '../../config/dropped-files.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { SourceAddress } from '../../config/sources/address.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { moduleFilesIn } from '../../module/files.ts';
import type { Module } from '../../module/module.ts';
import { Cache } from '../../support/cache.ts';
import type { CleanupStack } from '../../support/cleanup.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { realPath } from '../../support/fs/files.ts';
import type { Log } from '../../support/log.ts';
import { type GeneratedFile, generatedFilesOf, writeGenerated } from '../../workdir/generate.ts';
import { passInputs } from '../../workdir/inputs.ts';
import { type Location, locationOf, type LocationOptions } from '../../workdir/location.ts';
import { chosenVersionIn } from '../../workdir/sources/chosen-version.ts';
import type { FetchOptions, SourceFetcher } from '../../workdir/sources/fetcher.ts';
import {
  declaresLocalBackend,
  type LocalState,
  OVERRIDE_FILE,
  settleLocalState,
} from '../../workdir/states/local.ts';
import { lendLooseStates, returnLooseStates } from '../../workdir/states/loose.ts';
import { adoptSelectedWorkspace } from '../../workdir/states/stranded.ts';
import { rescueUnsavedState } from '../../workdir/states/unsaved.ts';
import { isCopied, syncWorkdir } from '../../workdir/sync/sync.ts';
import { versionOf } from '../calls/engine-choice.ts';
import type { Engine } from '../calls/engine.ts';
import type { ErrorRules } from '../calls/error-rules.ts';
import { type Hooks, hooksFor, skipsHooksOf, type Stage } from '../calls/hooks.ts';
import type { FolderLocks } from './lock.ts';

/** A working folder that holds a unit's code and generated files. */
export interface Workdir extends Location {
  readonly module: Module;
  readonly backend: Backend | undefined;
  readonly generated: readonly GeneratedFile[];
  readonly localState: LocalState | undefined;
  /** Set where the source leaves the version to its registry. */
  readonly moduleVersion?: string;
}

/** Puts in place what an engine needs only while it runs: inputs, and states that are lent. Returns its environment. */
export function provideInputs(
  prepared: Workdir,
  inputs: Entries,
  env: Environment,
  log: Log,
  cleanup: CleanupStack,
): Environment {
  const { module, workdir, localState } = prepared;
  if (localState ?? declaresLocalBackend(module)) lendLooseStates(prepared, localState, log, cleanup);
  else cleanup.push(() => returnLooseStates(prepared));
  return passInputs(inputs, module, workdir, env, cleanup);
}

/** Only where `init` needs them: inputs bring in the outputs of the unit's dependencies, and so on down the graph. */
export function inputsForInit(unit: UnitConfig, { module }: Workdir): Promise<Entries> {
  return unit.resolve((settings) =>
    entriesOf(module.initUsesVariables ? settings.value('inputs') : undefined),
  );
}

/** Refuses a working folder in which the engine would do something other than what the config says. */
export function checkWorkdir({ workdir, unitDir, source, module, backend }: Workdir): void {
  if (!moduleFilesIn(workdir).some((file) => path.basename(file) !== OVERRIDE_FILE)) {
    throw new Diagnostic({
      summary: source
        ? 'The source has no .tf or .tofu files in that folder'
        : `${unitDir} has no .tf or .tofu files, and no source`,
      fix: source
        ? 'Name the module\'s folder after "//".'
        : 'Set source in a terraform block. To run the units below this folder, use run-all.',
      range: source?.range,
    });
  }
  if (!backend || backend.file || module.broken || module.backend?.labels[0] === backend.type) return;
  throw new Diagnostic({
    summary: `remote_state configures the "${backend.type}" backend, but the module does not declare it`,
    detail: 'The engine would ignore the settings and keep the state somewhere else.',
    fix: `Add generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" } to remote_state, or an empty backend "${backend.type}" {} block to the module's terraform block.`,
    range: backend.range,
  });
}

/** What the working folders of one invocation share. */
export interface SharedSetup {
  readonly locations: LocationOptions;
  readonly fetcher: SourceFetcher;
  readonly locks: FolderLocks;
  readonly sourceUpdate?: boolean;
}

const FETCH = 'init-from-module';
const HOOKS_RUN = new Cache<Set<string>>('command');

/** Fills one unit's working folder. */
export class WorkdirSetup {
  /** The module's version in the saved plan that is being applied. */
  plannedVersion: string | undefined;

  constructor(
    private readonly unit: UnitConfig,
    private readonly engine: Engine,
    private readonly hooks: Hooks,
    private readonly rules: ErrorRules,
    private readonly log: Log,
    private readonly shared: SharedSetup,
  ) {}

  /** Touches nothing, and may suspend. */
  location(): Location {
    return locationOf(this.unit, this.shared.locations);
  }

  /** Runs `action` while nothing else uses the folder, in this process or any other. */
  locked<T>(action: () => Promise<T>): Promise<T> {
    const { unit, log } = this;
    const { locks } = this.shared;
    return locks.inTurn(realPath(unit.dir), async () =>
      locks.hold(await unit.resolve(() => this.location()), unit.context.command, log, action),
    );
  }

  /** Brings the source and the generated files up to date. The caller holds the lock. */
  async prepare(): Promise<Workdir> {
    const { unit, log } = this;
    const backend = await unit.resolve((settings) => backendOf(settings));
    const location = await unit.resolve(() => this.location());
    const drafting = unit.context.leavesUnknown ? unit : undefined;
    const files = await unit.resolve((settings) => generatedFilesOf(settings, backend, drafting));
    await unit.resolve(() => warnOfDroppedFiles(unit));
    // We may have been killed before we could do this.
    rescueUnsavedState(location);
    await this.rules.recover(() => this.#fetchSource(location, files));
    const isCopy = (name: string): boolean => isCopied(name, location);
    if (writeGenerated(files, location, isCopy, log)) unit.loader.caches.filesMayHaveChanged();
    adoptSelectedWorkspace(location, log);
    const settled = settleLocalState(location, backend, unit.loader, log);
    return { ...location, backend, generated: files, moduleVersion: chosenVersionIn(location), ...settled };
  }

  /** The folder of a remote module, fetched apart from the working folder. */
  async download(address: SourceAddress): Promise<string> {
    const options = await this.unit.resolve(() => this.#fetchOptions(address));
    return path.join(await this.shared.fetcher.fetch(address, options), address.subdir);
  }

  #fetchOptions(address: SourceAddress): FetchOptions {
    const needsEngine = address.kind === 'registry' && !address.host;
    const engine = needsEngine ? versionOf(this.unit, this.engine.options).kind : undefined;
    return { engine, env: this.unit.env() };
  }

  #fetchStage(): Promise<Stage> {
    const { unit } = this;
    const command = EngineCommand.of([FETCH]);
    return unit.resolve(() => ({ command, cwd: unit.dir, env: unit.env(), engine: this.engine.path() }));
  }

  /** Terragrunt 1.0 copies a unit that has no source, between these hooks. Here they run once a command. */
  async #runHooksInPlace(): Promise<void> {
    const { unit } = this;
    const ran = unit.loader.caches.get(HOOKS_RUN, '', () => new Set());
    const hasHooks = (): boolean =>
      (['before_hook', 'after_hook'] as const).some((type) => hooksFor(unit, type, FETCH).length > 0);
    if (ran.has(unit.file.path) || !(await unit.resolve(hasHooks))) return;
    await this.hooks.around(await this.#fetchStage(), () => Promise.resolve());
    ran.add(unit.file.path);
  }

  async #fetchSource(
    { source, unitDir, downloadDir }: Location,
    files: readonly GeneratedFile[],
  ): Promise<void> {
    if (!source) return this.#runHooksInPlace();
    const { unit, hooks } = this;
    const { hasHooks, ...options } = await unit.resolve((settings) => {
      const terraform = settings.block('terraform');
      return {
        ...this.#fetchOptions(source.address),
        includeInCopy: terraform?.strings('include_in_copy'),
        excludeFromCopy: terraform?.strings('exclude_from_copy'),
        skipsHooks: skipsHooksOf(unit, FETCH),
        hasHooks: ['before_hook', 'after_hook', 'error_hook'].some((type) => terraform?.declares(type)),
      };
    });
    const beforeDownload = async (): Promise<void> => {
      const [failure] = await hooks.run('before_hook', await this.#fetchStage());
      if (failure) throw failure;
    };
    const failures: Diagnostic[] = [];
    const synced = await syncWorkdir({
      ...options,
      unitDir,
      downloadDir,
      source: source.address,
      fetcher: this.shared.fetcher,
      update: this.shared.sourceUpdate,
      plannedVersion: this.plannedVersion,
      generated: files
        .filter(({ policy }) => policy === 'overwrite' || policy === 'overwrite_terragrunt')
        .map((file) => file.path),
      beforeDownload: hasHooks ? beforeDownload : undefined,
      log: this.log,
    }).catch((error: unknown) => void failures.push(asFailure(error).at(source.range)));
    if (hasHooks && synced?.sourceChanged !== false) await hooks.finish(await this.#fetchStage(), failures);
    if (failures[0]) throw failures[0];
  }
}
