import type { Entries } from '../hcl/values/value.ts';
import { Diagnostic, type Problem } from '../support/diagnostic.ts';
import { sha256 } from '../support/digest.ts';
import type { Environment } from '../support/environment.ts';
import { suggestedStateCommand } from '../support/shell/suggested-command.ts';
import type { BackendType, StateAddress } from './common/backend-type.ts';
import { azurermBackend, httpBackend, otherBackend, serviceBackend } from './engine/types.ts';
import { gcsBackend } from './gcs/gcs.ts';
import { LOCAL, localBackend } from './local/local.ts';
import { s3Backend } from './s3/s3.ts';

export const BACKEND_TYPES: ReadonlyMap<string, BackendType> = new Map([
  [LOCAL, localBackend],
  ['s3', s3Backend],
  ['gcs', gcsBackend],
  ['azurerm', azurermBackend],
  ['http', httpBackend],
  ['remote', serviceBackend],
  ['cloud', serviceBackend],
]);

export function backendType(name: string): BackendType {
  return BACKEND_TYPES.get(name) ?? otherBackend(name);
}

/** The part of `remote_state.config` that is for the engine. */
export function engineSettings(type: string, config: Entries): Entries {
  return backendType(type).engineSettings?.(config) ?? config;
}

export function missingStorageProblem(stderr: string): Problem | undefined {
  return [...BACKEND_TYPES.values()].map((type) => type.missingStorage?.(stderr)).find(Boolean);
}

/** Undefined when the settings do not pin the state down, or when a remote service decides. */
export function addressOf(
  type: string,
  settings: Entries,
  workspace: string | undefined,
  env: Environment,
): StateAddress | undefined {
  const place = backendType(type).placeOf(settings, workspace, env);
  if (!place) return undefined;
  const { shown, tidied = shown, hidden = [] } = place;
  const idOf = (spelling: string): string => sha256(JSON.stringify([type, spelling, hidden]));
  const id = idOf(shown);
  return { type, settings, workspace, id, tidiedId: tidied === shown ? id : idOf(tidied), shown, env };
}

/** The same backend's state of another workspace. */
export function inWorkspace(address: StateAddress, name: string): StateAddress {
  const { type, settings, env } = address;
  return addressOf(type, settings, name === 'default' ? undefined : name, env) ?? address;
}

/** A state that the user names, as `backend orphans` prints it. It is reached as `like` is, if their types agree. */
export function parseAddress(
  text: string,
  cwd: string,
  like: StateAddress | undefined,
  env: Environment,
): StateAddress | undefined {
  for (const [name, type] of BACKEND_TYPES) {
    const own = type.parseAddress?.(text, cwd);
    const inherited = like?.type === name ? like.settings : [];
    if (own) return addressOf(name, new Map([...inherited, ...own]), type.parseWorkspace?.(text), env);
  }
  if (!text.includes('://')) return undefined;
  throw new Diagnostic({
    summary: `${text} is not the address of a state that Terrafold can reach`,
    fix: `Name its unit's folder, or name the state as this prints it: ${suggestedStateCommand(['backend', 'orphans'])}`,
  });
}
