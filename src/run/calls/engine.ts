import path from 'node:path';
import { missingStorageProblem } from '../../backends/registry.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand, extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { heldLockProblem } from '../../engine/state/held-lock.ts';
import type { Environment } from '../../support/environment.ts';
import type { Log } from '../../support/log.ts';
import { selectedWorkspace } from '../../workdir/init-record.ts';
import { locationOf, type LocationOptions } from '../../workdir/location.ts';
import type { ProviderCacheOptions } from '../../workdir/providers/cache.ts';
import type { Downloads } from '../../workdir/providers/downloads.ts';
import type { TryInit } from '../../workdir/providers/unmanaged.ts';
import { shareWithHooks, writtenStateFile } from '../../workdir/states/named.ts';
import type { ChildOutput, ChildRunner } from './child.ts';
import { engineOf, type EnginePlace } from './engine-choice.ts';
import type { ErrorRules } from './error-rules.ts';
import { failureDetail, ProcessFailure, UnsavedState } from './failures.ts';
import { UnsavedWatch } from './unsaved-watch.ts';

export interface EngineOptions extends EnginePlace {
  readonly noColor?: boolean;
}

/** What the `init`s of one invocation share. */
export interface ProviderSharing {
  readonly cache: ProviderCacheOptions;
  readonly downloadsFrom: (source: string) => Downloads;
}

/** One call of the engine, complete with what the config and the environment add to it. */
export interface EngineCall {
  /** The engine's absolute path. */
  readonly engine: string;
  readonly command: EngineCommand;
  readonly cwd: string;
  readonly env: Environment;
}

/** One unit's OpenTofu or Terraform. */
export class Engine {
  constructor(
    private readonly unit: UnitConfig,
    private readonly children: ChildRunner,
    private readonly rules: ErrorRules,
    private readonly log: Log,
    readonly options: EngineOptions,
    private readonly providers: ProviderSharing,
    private readonly locations: LocationOptions,
  ) {}

  /** May suspend. */
  path(): string {
    return engineOf(this.unit, this.options);
  }

  /** A call of these words, with the unit's `extra_arguments` for them and with `TF_CLI_ARGS*`. */
  async call(words: readonly string[], cwd: string, env: Environment): Promise<EngineCall> {
    const command = await this.unit.resolve(() => completeCommand(this.unit, EngineCommand.of(words), env));
    return this.callOf(command, cwd, env);
  }

  /** A call of a command that is complete already. */
  callOf(command: EngineCommand, cwd: string, env: Environment): Promise<EngineCall> {
    return this.unit.resolve((settings) => ({
      engine: this.path(),
      command: this.options.noColor ? command.withDefault('-no-color') : command,
      cwd,
      env: { ...env, ...extraEnvironment(settings, command.name) },
    }));
  }

  /** Resolves to 0, or to 2 for a plan with changes under `-detailed-exitcode`. */
  async run(call: EngineCall, output: ChildOutput, tryInit?: TryInit): Promise<number> {
    const run = (env: Environment): Promise<number> =>
      this.rules.retryCall(() => this.runOnce({ ...call, env }, output));
    if (call.command.name !== 'init') return run(call.env);
    const { withProviderCache } = await import('../../workdir/providers/cache.ts');
    const { stopped } = this.unit.loader.options.processes;
    const downloadsFrom = output.stdout === 'hidden' ? this.providers.downloadsFrom : undefined;
    return withProviderCache(call, { ...this.providers.cache, stopped, downloadsFrom, tryInit }, run);
  }

  /** What a command of our own prints. Hooks and extra arguments are for the user's commands, and stay out. */
  async capture(words: readonly string[], cwd: string, env: Environment): Promise<string> {
    const usual = await this.callOf(EngineCommand.of(words).completed(env), cwd, env);
    // The caller has chosen the state, and where the engine notes its backend.
    const { TF_WORKSPACE = usual.env.TF_WORKSPACE, TF_DATA_DIR } = env;
    const call = { ...usual, env: { ...usual.env, TF_WORKSPACE, TF_DATA_DIR } };
    const lines: string[] = [];
    await this.run(call, { stdout: 'hidden', silent: true, onLine: (line) => lines.push(line) });
    return lines.join('\n');
  }

  /** Without retries, for a caller that repeats more than this one call. */
  async runOnce({ engine, command, cwd, env }: EngineCall, output: ChildOutput): Promise<number> {
    const { unit, children } = this;
    const name = `${path.basename(engine)} ${command.name}`;
    this.log('debug', `Running ${name} in ${cwd}`);
    const location = await unit.resolve(() => locationOf(unit, this.locations));
    const writesState = command.is('writesState');
    const renewCopies = shareWithHooks(command, location);
    const watch = writesState
      ? new UnsavedWatch({ ...location, workdir: cwd }, writtenStateFile(command, cwd), env, this.log)
      : undefined;
    const ended = await children
      .run({
        program: engine,
        args: command.presentIn(cwd).args,
        cwd,
        env: { ...env, ...command.environment },
        writesState,
        onState: watch?.onState,
        ...output,
      })
      .catch((error: unknown) => {
        // An interrupted run shows no problems, and this one must be seen.
        const unsaved = watch?.end();
        if (unsaved) this.log('error', `${unsaved.summary}. ${unsaved.fix}`);
        throw error;
      })
      .finally(renewCopies);
    const unsaved = watch?.end();
    if (ended.exitCode === 0 || (ended.exitCode === 2 && command.isSet('detailed-exitcode')))
      return ended.exitCode;
    // Another attempt would create the same resources again, and overwrite the only record of the first ones.
    if (unsaved) throw new UnsavedState({ ...unsaved, detail: children.detailOf(ended) }, ended);
    const known =
      missingStorageProblem(ended.stderr) ??
      heldLockProblem(ended.stderr, { ...location, workspace: selectedWorkspace(cwd, env) });
    if (known) throw new ProcessFailure(known, ended);
    const summary = `${name} failed with exit code ${ended.exitCode}`;
    const isShown = children.mode !== 'silent' && !output.silent;
    throw new ProcessFailure(
      { summary, detail: failureDetail(ended, this.unit.secrets.texts) },
      ended,
      isShown,
    );
  }
}
