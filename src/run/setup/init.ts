import { statSync } from 'node:fs';
import path from 'node:path';
import { backendArguments, backendCode } from '../../backends/backend.ts';
import type { BootstrapOptions } from '../../backends/common/backend-type.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { digest } from '../../support/digest.ts';
import type { Environment } from '../../support/environment.ts';
import { digestOfFile } from '../../support/fs/file-digest.ts';
import { isDirectory, isFile, namesIn, readBytes, realPath } from '../../support/fs/files.ts';
import { writeWhole } from '../../support/fs/record.ts';
import type { Log } from '../../support/log.ts';
import {
  dataDirOf,
  initialisedBackendOf,
  type InitRecord,
  LOCK_FILE,
  lockFileDigest,
  readInitRecord,
  writeInitRecord,
} from '../../workdir/init-record.ts';
import type { LocationOptions } from '../../workdir/location.ts';
import { sizesOfPackages } from '../../workdir/providers/packages.ts';
import type { TryInit } from '../../workdir/providers/unmanaged.ts';
import { keepingOwnState } from '../../workdir/states/kept-in-init.ts';
import { declaresLocalBackend, keepingStateOutOfCache } from '../../workdir/states/local.ts';
import { forgetBackendOfOriginal } from '../../workdir/states/moved-unit.ts';
import type { ChildOutput } from '../calls/child.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import { ProcessFailure } from '../calls/failures.ts';
import { type Hooks, hooksFor, skipsHooksOf } from '../calls/hooks.ts';
import { bootstrapIfAsked } from './bootstrap.ts';
import { forgetMove, initOwnBackend, settleMove } from './noted-backend.ts';
import type { Workdir } from './workdir.ts';

interface InitOptions {
  readonly locations: LocationOptions;
  readonly bootstrap: BootstrapOptions;
  readonly noAutoInit?: boolean;
  /** The engine may ask the user a question. */
  readonly onTerminal: boolean;
}

interface InitManner {
  readonly stdout: ChildOutput['stdout'];
  readonly reconfigures?: boolean;
  /** What follows holds each package against the lock file, and that against the version constraints. */
  readonly nextChecksProviders?: boolean;
}

/** Runs `init` in one unit's working folder. */
export class Initializer {
  constructor(
    private readonly unit: UnitConfig,
    private readonly engine: Engine,
    private readonly hooks: Hooks,
    private readonly log: Log,
    private readonly options: InitOptions,
  ) {}

  /** Runs it if `command` needs it, and anything that `init` acts on has changed. */
  async ifNeeded(command: EngineCommand, prepared: Workdir, env: Environment): Promise<void> {
    const { unit, log } = this;
    const { workdir } = prepared;
    const { noAutoInit, onTerminal } = this.options;
    if (command.is('worksWithoutInit')) return;
    forgetBackendOfOriginal(prepared, env);
    // Also where no init is due, as the storage may have gone since the last one.
    await bootstrapIfAsked(unit, this.options.bootstrap, log);
    const needsBackend = !command.is('worksWithoutBackend');
    if (noAutoInit) {
      if (!isDirectory(dataDirOf(workdir, env)))
        log('warn', 'This unit has not been initialised, and --no-auto-init is set.');
      if (needsBackend) await initOwnBackend(this.engine, prepared, env);
      return;
    }
    const wanted = initRecordFor(await this.#call(['init'], prepared, env), prepared);
    const last = readInitRecord(workdir, env);
    const backendReady = last?.backend === wanted.backend || (!needsBackend && last?.backend === undefined);
    const codeReady = [wanted.code, await this.#recorded(wanted.code)].includes(last?.code ?? '');
    // Unlike a plan, `validate` would pass with a locked version that the constraints forbid.
    const providersReady = last?.lockFile === wanted.lockFile && (needsBackend || !last.providersUnchecked);
    if (codeReady && providersReady && backendReady) return;
    const offline =
      !needsBackend &&
      (await unit.resolve((settings) => settings.block('remote_state')?.bool('disable_init')));
    const words = [
      'init',
      ...(offline ? ['-backend=false'] : []),
      ...(onTerminal ? [] : ['-input=false']),
      ...(command.isSet('no-color') ? ['-no-color'] : []),
    ];
    const hasInitHooks = (): boolean =>
      (['before_hook', 'after_hook', 'error_hook'] as const).some(
        (type) => hooksFor(unit, type, 'init').length > 0,
      );
    log('info', 'Initialising');
    // One unit's init may ask a question. In a run of many, the same greeting from each would bury the results.
    await this.#run(await this.#call(words, prepared, env), prepared, env, {
      stdout: onTerminal ? 'aside' : 'hidden',
      nextChecksProviders: !onTerminal && command.is('hasPlan') && !(await unit.resolve(hasInitHooks)),
    });
  }

  /** Runs the `init` that the user has typed. */
  async asTyped(
    typed: EngineCommand,
    call: EngineCall,
    prepared: Workdir,
    env: Environment,
  ): Promise<number> {
    if (setsBackend(call)) await bootstrapIfAsked(this.unit, this.options.bootstrap, this.log);
    // A -reconfigure that the config adds to every init is no decision about a move.
    return this.#run(withBackend(call, prepared), prepared, env, {
      stdout: 'result',
      reconfigures: typed.isSet('reconfigure'),
    });
  }

  /** The lock file belongs with the unit, in version control. */
  async copyLockFile({ workdir, unitDir }: Workdir): Promise<void> {
    const copies = await this.unit.resolve((settings) =>
      settings.block('terraform')?.bool('copy_terraform_lock_file'),
    );
    const file = path.join(workdir, LOCK_FILE);
    if (copies === false || !isFile(file) || lockFileDigest(workdir) === lockFileDigest(unitDir)) return;
    writeWhole(path.join(unitDir, LOCK_FILE), readBytes(file));
  }

  /** An init without its hooks does not stand for one with them. */
  async #recorded(code: string): Promise<string> {
    return (await this.unit.resolve(() => skipsHooksOf(this.unit, 'init'))) ? `${code} without hooks` : code;
  }

  async #call(words: readonly string[], prepared: Workdir, env: Environment): Promise<EngineCall> {
    return withBackend(await this.engine.call(words, prepared.workdir, env), prepared);
  }

  async #run(
    call: EngineCall,
    prepared: Workdir,
    env: Environment,
    { stdout, reconfigures, nextChecksProviders }: InitManner,
  ): Promise<number> {
    const { unit, engine } = this;
    const { workdir } = prepared;
    forgetBackendOfOriginal(prepared, env);
    const migrates = call.command.is('writesState');
    if (!reconfigures && !(migrates && initialisedBackendOf(workdir, env)))
      await settleMove(unit, this.options.locations, engine.options.cwd, env, setsBackend(call));
    writeInitRecord(workdir, env, undefined);
    // Fetching a module over SSH may ask for a passphrase. A migration writes state, and needs the usual shelter.
    const mayPrompt = this.options.onTerminal && !migrates;
    let providersUnchecked: true | undefined;
    const tryInit: TryInit = async (command, ownEnv) => {
      try {
        await engine.runOnce({ ...call, command, env: ownEnv }, { stdout, silent: true });
        return (providersUnchecked = true);
      } catch (error) {
        if (error instanceof ProcessFailure) return false;
        throw error;
      }
    };
    const exitCode = await this.hooks.around(call, async () => {
      const code = await keepingOwnState(workdir, env, () =>
        engine.run(call, { stdout, mayPrompt }, nextChecksProviders ? tryInit : undefined),
      );
      await this.copyLockFile(prepared);
      return code;
    });
    if (setsBackend(call)) forgetMove(prepared, env);
    if (call.command.value('get') === 'false') return exitCode;
    const now = initRecordFor(await this.#call(['init'], prepared, env), prepared);
    const record = { ...now, code: await this.#recorded(now.code), providersUnchecked };
    writeInitRecord(workdir, env, setsBackend(call) ? record : { ...record, backend: undefined });
    return exitCode;
  }
}

const setsBackend = ({ command }: EngineCall): boolean => command.value('backend') !== 'false';

/** With the settings of a `remote_state` that generates no file, and with a local state kept out of the cache. */
function withBackend(call: EngineCall, prepared: Workdir): EngineCall {
  const { backend, module } = prepared;
  const command = call.command.after(
    ...(backend && !backend.file && setsBackend(call) ? backendArguments(backend) : []),
  );
  const isLocal = declaresLocalBackend(module);
  return {
    ...call,
    command: isLocal ? command.replacing(({ words }) => keepingStateOutOfCache(words, prepared)) : command,
  };
}

/** What a plain `init` would act on now. While this stays the same, it has nothing to do. */
function initRecordFor({ engine, command, env }: EngineCall, prepared: Workdir): InitRecord {
  const { module, backend, localState, workdir } = prepared;
  const { size, mtimeMs } = statSync(engine);
  const variables = module.initUsesVariables
    ? Object.entries(env).filter(([name]) => name.startsWith('TF_VAR_'))
    : [];
  const dataDir = dataDirOf(workdir, env);
  const parts = [
    engine,
    size,
    mtimeMs,
    module.initText,
    variables,
    command.presentIn(workdir).args.filter((word) => word !== '-no-color'),
    env.TF_CLI_ARGS_init,
    // Unless init reads a changed file, the engine goes on with the address that it held before.
    command.values('backend-config').map((value) => digestOfFile(path.resolve(workdir, value))),
    localState?.configured,
    // What init left, which people delete in part or set up again with the engine itself.
    sizesOfPackages(path.join(dataDir, 'providers')),
    namesIn(path.join(dataDir, 'modules')),
    initialisedBackendOf(workdir, env),
  ];
  return {
    code: digest(JSON.stringify(parts)),
    lockFile: lockFileDigest(workdir),
    unit: realPath(prepared.unitDir),
    backend: backend ? digest(backendCode(backend)) : '',
  };
}
