import path from 'node:path';
import { addressFolder, obstacleTo, readDirectly, type StateAccess } from '../../backends/access.ts';
import { backendOf } from '../../backends/backend.ts';
import { type StateAddress, stateIn } from '../../backends/common/backend-type.ts';
import { engineStore, pullState } from '../../backends/engine/commands.ts';
import { refuseEmptiedState } from '../../backends/local/backups.ts';
import { LOCAL, readStateFile } from '../../backends/local/local.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { backendEnvironment } from '../../engine/command/extra-arguments.ts';
import type { State } from '../../engine/state/state.ts';
import { tombstoneReason } from '../../engine/state/tombstone.ts';
import { asFailure, ifValid, orElse } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { isFile, statOf } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { initialisedAddressOf, initialisedBackendOf, selectedWorkspace } from '../../workdir/init-record.ts';
import { type Location, locationOf, type LocationOptions } from '../../workdir/location.ts';
import { stateAddressOf, type UnitState } from '../../workdir/states/address.ts';
import { terragruntFoldersOf } from '../../workdir/states/stranded.ts';
import { mayBeWrapper, terraformVersionOf } from '../calls/engine-choice.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';

/** The unit's own files are laid over its source, so they count before any copy is made. */
function fileFinder(location: Location | undefined): StateAccess['findFile'] {
  if (!location) return undefined;
  const { unitDir, source } = location;
  return (relative) => {
    const file = path.resolve(unitDir, relative);
    return !source || (isWithin(unitDir, file) && isFile(file)) ? file : undefined;
  };
}

/** Reads one unit's state, directly where that is as good as asking the engine. */
export class StateReader {
  constructor(
    private readonly unit: UnitConfig,
    private readonly engine: Engine,
    private readonly locations: LocationOptions,
  ) {}

  /** Undefined when only running would tell. */
  address(): Promise<UnitState | undefined> {
    return this.unit.resolve(() => stateAddressOf(this.unit, this.locations));
  }

  /** The same once the working folder is ready, as the module may only just have been fetched. */
  preparedAddress(): Promise<UnitState | undefined> {
    this.unit.loader.caches.filesMayHaveChanged();
    return this.address();
  }

  /** How the unit reaches a state. By default, with the variables that it has for `init`, `plan` and `apply`. */
  access(address: StateAddress | undefined, env?: Environment): Promise<StateAccess> {
    const { unit, engine } = this;
    return unit.resolve((settings) => ({
      loader: unit.loader,
      env: env ?? { ...address?.env, ...backendEnvironment(unit) },
      run: (...call) => engine.capture(...call),
      terraformVersion: () => unit.resolve(() => ifValid(() => terraformVersionOf(unit, engine.options))),
      findFile: fileFinder(ifValid(() => locationOf(unit, this.locations))),
      isWrapper: mayBeWrapper(unit, engine.options),
      encryption: backendOf(settings)?.encryption,
    }));
  }

  /**
   * The state that a call in a prepared working folder would start from now, or undefined if there is none.
   * `initialise` runs only if the config alone cannot tell.
   */
  async current(call: EngineCall, initialise?: () => Promise<void>): Promise<State | undefined> {
    const { cwd, env } = call;
    const named = namedStateFile(call);
    const address = await this.preparedAddress();
    const found = address && !named && (await this.directly(address, cwd, env));
    if (found) return found.state;
    await initialise?.();
    if (named && (initialisedBackendOf(cwd, env)?.type ?? LOCAL) === LOCAL) return readStateFile(named);
    const { run } = await this.access(address, env);
    return stateIn({ shown: 'that the backend holds', read: () => pullState({ run, cwd, env }) });
  }

  /** Says why an engine has failed, if that is for a state that a move or a removal has left behind. */
  async refuseTombstone({ cwd, env }: EngineCall): Promise<void> {
    const address = await orElse(undefined, this.preparedAddress());
    const failure = address && (await this.directly(address, cwd, env).catch(asFailure));
    if (failure instanceof Refusal) throw failure;
  }

  /** The file of a prepared working folder's local state, if the engine is sure to use that. */
  async file(address: UnitState | undefined, workdir: string, env: Environment): Promise<string | undefined> {
    if (!address?.local || !isInUse(address, workdir, env)) return undefined;
    return obstacleTo('bytes', address, await this.access(address, env)) ? undefined : address.shown;
  }

  /** The state at an address, which may be absent. Undefined instead when the engine has to be asked. */
  async directly(address: StateAddress, workdir: string, env: Environment): ReturnType<typeof readDirectly> {
    if (!isInUse(address, workdir, env)) return undefined;
    const found = await readDirectly(address, await this.access(address, env));
    if (found && address.type === LOCAL && !address.workspace) refuseEmptiedState(address.shown);
    const reason = tombstoneReason(found?.state);
    if (reason) throw staleCheckout(this.unit.dir, address.shown, reason);
    return found;
  }

  /** The state, found without the unit's inputs, module or lock. Undefined instead when only those would tell. */
  async withoutWorkdir(): ReturnType<typeof readDirectly> {
    const address = await this.address();
    const location = await this.unit.resolve(() => locationOf(this.unit, this.locations));
    // An `init -backend-config` may have chosen another state, and this one's emptiness then proves nothing.
    if (!address || !isInUse(address, location.workdir, address.env)) return undefined;
    if (address.local && !statOf(address.shown)?.size && terragruntFoldersOf(location).length > 0)
      return undefined;
    const access = await this.access(address);
    const found = await this.directly(address, location.workdir, access.env);
    return found ?? { state: await stateIn(engineStore(address.shown, addressFolder(address, access))) };
  }
}

/** What `-state` names. Only the local backend heeds it, and then in every workspace. */
export function namedStateFile({ command, cwd }: EngineCall): string | undefined {
  const file = command.value('state');
  return file ? path.resolve(cwd, file) : undefined;
}

/** Whether an engine in the working folder would go to this address. */
export function isInUse({ shown, workspace }: StateAddress, workdir: string, env: Environment): boolean {
  if (workspace !== selectedWorkspace(workdir, env)) return false;
  return !initialisedBackendOf(workdir, env) || initialisedAddressOf(workdir, env)?.shown === shown;
}

export const staleCheckout = (unitDir: string, shown: string, reason: string): Refusal =>
  new Refusal({
    summary: `This unit ${reason}, and this checkout is from before that`,
    detail: `${shown} holds only a note of it. Without its state, everything would be created again.`,
    fix: `Update the checkout. If this is a new unit with the old one's name, delete the note:\n\n  ${suggestedStateCommand(['backend', 'delete'], unitDir)}`,
  });
