import {
  addressFolder,
  directStore,
  type Purpose,
  type StateAccess,
  workspacesAt,
} from '../backends/access.ts';
import { type StateAddress, stateIn, type StateStore } from '../backends/common/backend-type.ts';
import { engineStore, type OpenFolder } from '../backends/engine/commands.ts';
import { localStore } from '../backends/local/local.ts';
import type { Move } from '../backends/move.ts';
import { inWorkspace } from '../backends/registry.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import { entriesOf } from '../config/schema/setting.ts';
import { EngineCommand } from '../engine/command/command.ts';
import { toJson } from '../hcl/values/json.ts';
import { objectValue } from '../hcl/values/value.ts';
import { inspectModule } from '../module/module.ts';
import { withoutMocks } from '../run/setup/bootstrap.ts';
import { checkWorkdir, inputsForInit, provideInputs, type Workdir } from '../run/setup/workdir.ts';
import type { StateReader } from '../run/state/reader.ts';
import { refuseUnsaved } from '../run/state/unsaved.ts';
import type { Session, UnitParts } from '../run/unit/session.ts';
import { withCleanup } from '../support/cleanup.ts';
import { asFailure, Diagnostic, orElse } from '../support/diagnostic.ts';
import type { Environment } from '../support/environment.ts';
import { realPath } from '../support/fs/files.ts';
import { type Location, moduleFolderOf } from '../workdir/location.ts';
import { hookMayRedirect, type UnitState } from '../workdir/states/address.ts';
import type { LocalState } from '../workdir/states/local.ts';
import { adoptStrandedState, strandedCopiesOf } from '../workdir/states/stranded.ts';

/** One end of a move. */
export interface End {
  /** A unit that is there, a unit that was there, or one state that is named by its own address. */
  readonly kind: 'unit' | 'gone' | 'state';
  /** The unit that gives the credentials and the engine. */
  readonly parts: UnitParts;
  readonly address: StateAddress | undefined;
  /** For a unit with local state. */
  readonly local?: { readonly state: LocalState; readonly location: Location };
}

const ONE_AT_A_TIME = 'Name the workspace to move in TF_WORKSPACE. The first one is called default.';

/** The address of a unit, for a command that acts on the state itself. */
export async function realAddress(state: StateReader): Promise<UnitState | undefined> {
  const address = await state.address();
  if (address) withoutMocks(objectValue(address.settings));
  return address;
}

export async function unitEnd(session: Session, configPath: string): Promise<End> {
  const parts = session.partsOf(session.open(configPath, ['state']), 'silent');
  const { state, setup } = parts;
  if (!(await state.address())) {
    // The backend may be in a module that has yet to be fetched.
    await setup.locked(() => setup.prepare());
    session.loader.caches.filesMayHaveChanged();
  }
  return endAt('unit', parts, await realAddress(state));
}

export async function endAt(
  kind: End['kind'],
  parts: UnitParts,
  address: UnitState | undefined,
): Promise<End> {
  if (!address?.local) return { kind, parts, address };
  const location = await parts.unit.resolve(() => parts.setup.location());
  adoptStrandedState(address.local, location, parts.events.log);
  return { kind, parts, address, local: { state: address.local, location } };
}

export async function refuseUnsavedAt({ kind, parts: { unit, setup } }: End): Promise<void> {
  if (kind !== 'state')
    refuseUnsaved(kind === 'gone' ? unit.dir : await unit.resolve(() => setup.location()));
}

/** Each workspace goes to the one of the same name, whichever is selected in either folder. */
export async function byWorkspace(source: End, target: End): Promise<[End, End][]> {
  const fixed = [await hasFixedWorkspace(source.parts.unit), await hasFixedWorkspace(target.parts.unit)];
  const [from, to] = [source.address, target.address];
  if (fixed.includes(true) || source.kind === 'state' || !from || !to) return [[source, target]];
  const names = await workspacesAt(from, await source.parts.state.access(from)).catch((error: unknown) => {
    throw new Diagnostic({ ...asFailure(error).problem, fix: ONE_AT_A_TIME });
  });
  return names.map((name) => [
    { ...source, address: inWorkspace(from, name) },
    { ...target, address: inWorkspace(to, name) },
  ]);
}

/** Whether `TF_WORKSPACE` ties the unit to one workspace. The others may then belong to other units. */
function hasFixedWorkspace(unit: UnitConfig): Promise<boolean> {
  return unit.resolve((settings) => {
    const extras = settings.block('terraform')?.blocks('extra_arguments') ?? [];
    if (unit.credentials.settings().TF_WORKSPACE) return true;
    if (extras.some((block) => entriesOf(block.value('env_vars')).has('TF_WORKSPACE'))) return true;
    if (!hookMayRedirect(settings, /workspace/)) return false;
    throw new Diagnostic({
      summary: `A hook chooses the workspace of ${unit.dir}, and hooks do not run for a move`,
      fix: ONE_AT_A_TIME,
    });
  });
}

/** The stores through which one state moves. */
export async function moveBetween(source: End, target: End): Promise<Move> {
  const original = await directAt(source, source.kind === 'state' ? 'namedBytes' : 'bytes');
  const state = original && (await stateIn(original));
  const isEncrypted = state !== undefined && !state.content;
  // Encrypted bytes serve only a unit that decrypts them in the same way, and no engine can push them.
  const copy =
    isEncrypted && (await encryptAlike(source, target)) ? await directAt(target, 'bytes') : undefined;
  const from = original && (copy || !isEncrypted) ? original : await throughEngine(source);
  const direct = copy ?? (await directAt(target, 'contents'));
  const to = direct && (copy || !(await codeMayEncrypt(target.parts))) ? direct : await throughEngine(target);
  return { from: withStrandedCopies(from, source), to };
}

/** For telling whether there is a state. */
export async function storeAt(end: End): Promise<StateStore> {
  return (await directAt(end, 'bytes')) ?? throughEngine(end);
}

/** For reading and writing what a state holds, in the clear. */
export async function contentsAt(end: End): Promise<StateStore> {
  const direct = await directAt(end, 'contents');
  const mayEncrypt = end.kind === 'unit' && direct && (await codeMayEncrypt(end.parts));
  return direct && !mayEncrypt ? direct : throughEngine(end);
}

async function directAt({ parts, address }: End, purpose: Purpose): Promise<StateStore | undefined> {
  return address && directStore(purpose, address, await parts.state.access(address));
}

async function encryptAlike(source: End, target: End): Promise<boolean> {
  const own = await encryptionOf(source);
  // Another unit whose config names no key has one in its code, and we cannot compare those.
  return own === (await encryptionOf(target)) && (own !== '' || source.kind !== 'unit');
}

async function encryptionOf({ parts, address }: End): Promise<string> {
  const { encryption, env } = await parts.state.access(address);
  return (encryption ? toJson(objectValue(encryption)) : '') + (env.TF_ENCRYPTION ?? '');
}

/** Undefined for a unit that cannot be prepared yet, as while a dependency's state has still to move. */
export function tryToPrepare(setup: UnitParts['setup']): Promise<Workdir | undefined> {
  const preparing = setup.locked(() => setup.prepare());
  return orElse(undefined, preparing);
}

/** A unit that cannot be prepared yet is judged by its files. */
async function codeMayEncrypt({ unit, setup }: UnitParts): Promise<boolean> {
  const prepared = await tryToPrepare(setup);
  if (prepared) return prepared.module.encrypts;
  const location = await unit.resolve(() => setup.location());
  const folders = [unit.dir, moduleFolderOf(location), location.workdir];
  return folders.some((folder) => inspectModule(folder).encrypts);
}

async function throughEngine({ kind, parts, address }: End): Promise<StateStore> {
  const access = await parts.state.access(address);
  const open =
    address && kind !== 'unit' ? addressFolder(address, access) : unitFolder(parts, address, access);
  return engineStore(address?.shown ?? `the backend of ${parts.unit.dir}`, open);
}

/** The unit's own working folder, whose module may hold a part of the backend or of its encryption. */
function unitFolder(
  { unit, setup, init, events }: UnitParts,
  address: StateAddress | undefined,
  { run, env }: StateAccess,
): OpenFolder {
  return (use) =>
    setup.locked(() =>
      withCleanup(async (cleanup) => {
        const prepared = await setup.prepare();
        checkWorkdir(prepared);
        const inputs = await inputsForInit(unit, prepared);
        const withVariables = provideInputs(prepared, inputs, env, events.log, cleanup);
        const selecting = (TF_WORKSPACE = 'default'): Environment => ({
          ...withVariables,
          ...(address && { TF_WORKSPACE }),
        });
        // `init` stops at a workspace that the backend does not have yet.
        await init.ifNeeded(EngineCommand.of(['state']), prepared, selecting());
        return use({ run, cwd: prepared.workdir, env: selecting(address?.workspace) });
      }),
    );
}

/** The old unit would carry on from Terragrunt's copies, and own the same resources as the new one. */
function withStrandedCopies(store: StateStore, { local, address }: End): StateStore {
  if (!local) return store;
  const retire = async (): Promise<string> => {
    const outcome = await store.retire();
    for (const file of strandedCopiesOf(local.state, local.location, address?.workspace))
      if (realPath(file) !== address?.shown) await localStore(file).retire();
    return outcome;
  };
  return { ...store, retire };
}
