import { EngineCommand } from '../engine/command/command.ts';
import { parseState, type State } from '../engine/state/state.ts';
import type { Entries } from '../hcl/values/value.ts';
import { asFailure, Diagnostic, ifValid } from '../support/diagnostic.ts';
import { backendCode } from './backend.ts';
import type { Obstacle, Requester, StateAddress, StateStore } from './common/backend-type.ts';
import { listWorkspaces, type OpenFolder, type RunEngine, withBackendAlone } from './engine/commands.ts';
import { backendType } from './registry.ts';

/** How a unit's engine would reach its state. */
export interface StateAccess extends Requester {
  readonly run: RunEngine;
  /** An engine under another name may reach some other state than the config names. */
  readonly isWrapper: boolean;
  /** `remote_state.encryption`. */
  readonly encryption: Entries | undefined;
}

/** What must not be affected, for direct access to do each thing as an engine would. */
const NEEDS = {
  /** Reading what a state holds, or writing it. */
  contents: ['place', 'connection', 'request', 'encryption'],
  /** Copying its bytes as they are. */
  bytes: ['place', 'connection', 'request'],
  /** The same, where the user has named the very file or object. */
  namedBytes: ['connection', 'request'],
  /** Deleting it, or listing its workspaces. */
  name: ['place', 'connection'],
  /** Listing the states around it. */
  storage: ['connection'],
} satisfies Record<string, Obstacle['affects'][]>;

export type Purpose = keyof typeof NEEDS;

/** The engine's commands that direct access stands in for. */
const ARGUMENT_VARIABLES = /^TF_CLI_ARGS(_(init|output|state|workspace)(_\w+)?)?$/;

/** They have no bearing on which state is read, or on what it holds. */
const HARMLESS_FLAGS = [
  ...['no-color', 'compact-warnings', 'input', 'auto-approve', 'lock', 'lock-timeout', 'parallelism'],
  ...['var', 'var-file', 'upgrade', 'reconfigure', 'lockfile', 'plugin-dir'],
];

/** The one rule that chooses between direct access and the engine. Undefined when direct access will do. */
export function obstacleTo(purpose: Purpose, address: StateAddress, access: StateAccess): string | undefined {
  const { direct } = backendType(address.type);
  if (!direct) return `the ${address.type} backend`;
  // `extra_arguments` may set a variable only for the commands that write the state.
  const env = { ...address.env, ...access.env };
  const obstacles = direct.obstacles(address.settings, env, access.findFile);
  if (access.isWrapper)
    obstacles.push({ cause: 'an engine that is not named tofu or terraform', affects: 'place' });
  if (access.encryption) obstacles.push({ cause: 'remote_state.encryption', affects: 'encryption' });
  if (env.TF_ENCRYPTION) obstacles.push({ cause: 'the variable TF_ENCRYPTION', affects: 'encryption' });
  for (const [name, text] of Object.entries(env)) {
    if (text && ARGUMENT_VARIABLES.test(name) && (name === 'TF_CLI_ARGS_output' || !areHarmless(text)))
      obstacles.push({ cause: `the variable ${name}`, affects: 'request' });
  }
  const needs: Obstacle['affects'][] = NEEDS[purpose];
  return obstacles.find(({ affects }) => needs.includes(affects))?.cause;
}

function areHarmless(TF_CLI_ARGS: string): boolean {
  const added = ifValid(() => EngineCommand.of(['init']).completed({ TF_CLI_ARGS }));
  return added?.operands.length === 0 && added.flags.every(({ flag = '' }) => HARMLESS_FLAGS.includes(flag));
}

/** Undefined when the rule takes the engine. */
export async function directStore(
  purpose: Purpose,
  address: StateAddress,
  access: StateAccess,
): Promise<StateStore | undefined> {
  return obstacleTo(purpose, address, access)
    ? undefined
    : backendType(address.type).direct?.open(address, access);
}

/** For what no engine can do. `action` completes "Cannot". */
export function requireDirect(
  purpose: Purpose,
  address: StateAddress,
  access: StateAccess,
  action: string,
): void {
  const cause = obstacleTo(purpose, address, access);
  if (!cause) return;
  throw new Diagnostic({
    summary: `Cannot ${action}, because of ${cause}`,
    detail:
      'No engine has a command for this, and with that Terrafold may not reach the state as the engine does.',
    fix: "Run this without it, or use the storage service's own tools.",
  });
}

/** The engine at an address, with none of its unit's code. */
export function addressFolder(address: StateAddress, { run, env, encryption }: StateAccess): OpenFolder {
  const code = backendCode({ ...address, encryption });
  const TF_WORKSPACE = address.workspace ?? 'default';
  // `init` stops at a workspace that the backend does not have yet. Reading or writing its state creates it.
  const initEnv = { TF_WORKSPACE: 'default', TF_CLI_ARGS_init: undefined };
  return (use) => withBackendAlone({ code, initEnv }, { run, env: { ...env, TF_WORKSPACE } }, use);
}

/** The state, which may be absent. Undefined instead when the engine has to be asked. */
export async function readDirectly(
  address: StateAddress,
  access: StateAccess,
): Promise<{ state: State | undefined } | undefined> {
  const { log, processes } = access.loader.options;
  let text: string | undefined;
  try {
    const store = await directStore('contents', address, access);
    if (!store) return undefined;
    text = await store.read();
  } catch (error) {
    processes.stopped.throwIfAborted();
    const { summary, detail = '' } = asFailure(error).problem;
    log('debug', `Asking the engine instead. ${summary}: ${detail}`);
    return undefined;
  }
  const state = text === undefined ? undefined : parseState(text, address.shown);
  // The module's own code may encrypt it.
  return state && !state.content ? undefined : { state };
}

/** The workspaces that a backend has at an address, with the default one first. */
export async function workspacesAt(address: StateAddress, access: StateAccess): Promise<string[]> {
  const type = backendType(address.type);
  if (type.lacksWorkspaces) return ['default'];
  type.checkWorkspaces?.(address.settings);
  const direct = obstacleTo('name', address, access) ? undefined : type.direct;
  const names = await (direct?.workspaces(address, access) ?? addressFolder(address, access)(listWorkspaces));
  return [...new Set(['default', ...names.sort()])];
}
