import type { ConfigLoader } from '../../config/load/loader.ts';
import { parseState, type State } from '../../engine/state/state.ts';
import type { Entries } from '../../hcl/values/value.ts';
import type { Diagnostic, Problem } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';

/** What Terrafold knows of one type of backend. Whatever a type leaves out is left to the engine. */
export interface BackendType {
  /** Undefined when the settings do not pin the state down, or when a remote service decides. */
  placeOf(settings: Entries, workspace: string | undefined, env: Environment): Place | undefined;
  /** The settings that say where a state is. The last tells one state from its neighbours. */
  readonly locationKeys?: readonly string[];
  /** Those of them that may be left out. */
  readonly optionalKeys?: readonly string[];
  /** The settings that say where the other workspaces' states are. */
  readonly workspaceKeys?: readonly string[];
  /** Terragrunt refuses a `remote_state` without these, though the engine would look elsewhere for them. */
  readonly demandedKeys?: readonly string[];
  /** `remote_state.config` without the keys that only Terragrunt reads. */
  engineSettings?(config: Entries): Entries;
  /** The settings for a state that the user has named, or undefined if the text is no address of this type. */
  parseAddress?(text: string, cwd: string): Entries | undefined;
  /** The workspace of such a state, where the settings alone do not name it. */
  parseWorkspace?(text: string): string | undefined;
  /** A service decides which state a workspace has, and may run the engine itself. */
  readonly isService?: boolean;
  /** It has no workspace but the default one. */
  readonly lacksWorkspaces?: boolean;
  /** Throws when a unit's workspaces cannot be told from other units' states. */
  checkWorkspaces?(settings: Entries): void;
  /** Whether the engine is sure to sign in with the environment's AWS profile, which may take an MFA code. */
  usesAwsProfile?(config: Entries): boolean;
  /** Creates the storage that all of `remote_state.config` names, and adds what it lacks. */
  readonly bootstrap?: (
    config: Entries,
    requester: Requester,
    options: BootstrapOptions,
    log: Log,
  ) => Promise<void>;
  /** Why `bootstrap` cannot serve this config, as in "the setting x". */
  bootstrapObstacle?(config: Entries, env: Environment): string | undefined;
  /** What the user has to create where `bootstrap` does not, as in "the bucket". */
  readonly storage?: string;
  /** Tells from an engine's complaint that the storage is not there, which costs a good run nothing. */
  missingStorage?(stderr: string): Problem | undefined;
  readonly direct?: DirectAccess;
}

interface Place {
  /** For messages. Holds no secret. */
  readonly shown: string;
  /** Whatever else tells two states apart. */
  readonly hidden?: readonly (string | undefined)[];
  /** What `shown` is to an engine that tidies its spelling. */
  readonly tidied?: string;
}

/** Where one state is kept. */
export interface StateAddress {
  readonly type: string;
  /** The backend's settings. A local backend's paths are absolute. */
  readonly settings: Entries;
  /** Absent for the default one. */
  readonly workspace?: string;
  /** Two addresses with the same id are the same state. */
  readonly id: string;
  /** Two addresses with the same one are the same state to some engine. */
  readonly tidiedId: string;
  /** For messages. Holds no secret. */
  readonly shown: string;
  /** May have completed the address. */
  readonly env: Environment;
}

/** On whose behalf a backend is reached. */
export interface Requester {
  /** Shares clients and credentials between units. */
  readonly loader: ConfigLoader;
  /** As the engine would get it. */
  readonly env: Environment;
  /** The version of the engine that the request stands in for, if that is Terraform. May start it. */
  readonly terraformVersion?: () => Promise<string | undefined>;
  /** What that engine finds at a relative path. Undefined where only its working folder would tell. */
  readonly findFile?: (relative: string) => string | undefined;
}

export interface BootstrapOptions {
  readonly backendBootstrap?: boolean;
  /** A missing bucket is an error, though one that exists is still brought up to date. */
  readonly backendRequireBootstrap?: boolean;
  readonly disableBucketUpdate?: boolean;
}

/** Reaching states without an engine. Use it only where `obstacleTo` finds nothing. */
interface DirectAccess {
  /** Every setting, variable and spelling that is not known to be honoured exactly. */
  obstacles(settings: Entries, env: Environment, findFile: Requester['findFile']): Obstacle[];
  /** `backend delete` then warns and exits with 0, as scripts expect of this type. */
  readonly warnsOfObstacles?: boolean;
  open(address: StateAddress, requester: Requester): Promise<StateStore>;
  /** The names of the workspaces other than the default one. */
  workspaces(address: StateAddress, requester: Requester): Promise<string[]>;
  /**
   * The states that belong with the units below `root`, and that none of `owners` has. They are of any type.
   * A place that cannot be searched goes to `passOver`, or fails the search. A local folder never fails it.
   */
  unowned(
    root: string,
    owners: readonly StateOwner[],
    passOver?: (failure: Diagnostic) => void,
  ): Promise<Map<string, StateStore['read']>>;
  /** Resolves to a sentence on what became of the state. */
  readonly delete?: (address: StateAddress, requester: Requester) => Promise<string>;
}

/** Something that an engine acts on, and direct access does not. */
export interface Obstacle {
  /** As in "the setting http_proxy". Holds no value that may be secret. */
  readonly cause: string;
  /** Which state is meant, how its service is reached, the details of a request for it, or its bytes. */
  readonly affects: 'place' | 'connection' | 'request' | 'encryption';
}

/** A unit with a state. */
export interface StateOwner {
  readonly dir: string;
  readonly address: StateAddress;
  /** May assume a role, so it is asked for only when needed. */
  readonly requester: () => Promise<Requester>;
}

/** The part of a state's path that comes before its unit's own path from `root`. Empty if the two are unrelated. */
export function prefixOf(statePath: string, root: string, unitDir: string): string {
  if (unitDir === root) return statePath.replace(/[^/]*$/, '');
  const unit = relativePath(root, unitDir);
  const at = Math.max(...['/', '.'].map((next) => `/${statePath}`.lastIndexOf(`/${unit}${next}`)));
  return statePath.slice(0, Math.max(at, 0));
}

/** One state, as something that can be moved. */
export interface StateStore {
  readonly shown: string;
  /** Undefined when there is no state. Any other failure is an error. */
  readonly read: () => Promise<string | undefined>;
  /** Replaces what the last `read` found. */
  write(text: string): Promise<void>;
  /** Takes the state out of use, and resolves to a sentence on what became of it. */
  retire(): Promise<string>;
  /** Keeps engines away while `action` runs, as far as the backend can. */
  locked<T>(action: () => Promise<T>): Promise<T>;
  /** Takes none. Undefined when the settings turn no locking on. */
  heldLocks?(): Promise<HeldLock[] | undefined>;
  /** Frees the locks that a killed `locked` has left, where its process is certainly dead. */
  freeAbandonedLocks?(): Promise<void>;
  /** Frees this very lock, and none that has been taken since. */
  forceUnlock?(lock: HeldLock): Promise<void>;
  /** A file or an object of our own beside the state, with this ending to its name. */
  beside?(ending: string): Pick<StateStore, 'shown' | 'read' | 'write'>;
  /** Throws if `retire` could not be undone. */
  requireVersions?(): Promise<void>;
}

export interface HeldLock {
  /** Names the lock itself. */
  readonly keptIn: string;
  /** The JSON that an engine keeps with it. */
  readonly info: string;
  /** What `force-unlock` takes, where that is not the ID in the info. */
  readonly unlockId?: string;
  /** A local lock ends with its process, and leaves only this file. */
  readonly note?: string;
}

export async function stateIn({
  read,
  shown,
}: Pick<StateStore, 'read' | 'shown'>): Promise<State | undefined> {
  const text = await read();
  return text === undefined ? undefined : parseState(text, shown);
}
