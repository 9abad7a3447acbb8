import { rmSync } from 'node:fs';
import path from 'node:path';
import type { StateAddress } from '../backends/common/backend-type.ts';
import { LOCAL, withLocalPaths } from '../backends/local/local.ts';
import { addressOf } from '../backends/registry.ts';
import { entriesOf } from '../config/schema/setting.ts';
import { fromJson } from '../hcl/values/json.ts';
import { digest } from '../support/digest.ts';
import type { Environment } from '../support/environment.ts';
import { isFile, readBytes, readText, realPath } from '../support/fs/files.ts';
import { resolvePath } from '../support/fs/paths.ts';
import { readJson, readRecord, writeRecord } from '../support/fs/record.ts';

export const LOCK_FILE = '.terraform.lock.hcl';

/** What a working folder was last initialised for, mostly as digests. */
export interface InitRecord {
  /** The engine, and the providers and modules that the code asks for. */
  readonly code: string;
  readonly lockFile: string;
  /** Absent after `init -backend=false`. */
  readonly backend?: string;
  /** The unit's folder, as a real path. */
  readonly unit?: string;
  /** It left the providers to the next command, so it has not held their versions against the constraints. */
  readonly providersUnchecked?: boolean;
}

export function dataDirOf(workdir: string, env: Environment): string {
  return resolvePath(workdir, env.TF_DATA_DIR || '.terraform');
}

/** It lives among what `init` made, so that deleting that brings a new `init`. */
const recordPath = (workdir: string, env: Environment): string =>
  path.join(dataDirOf(workdir, env), 'terrafold-init.json');

export function readInitRecord(workdir: string, env: Environment): InitRecord | undefined {
  return readRecord(recordPath(workdir, env));
}

export function writeInitRecord(workdir: string, env: Environment, record: InitRecord | undefined): void {
  writeRecord(recordPath(workdir, env), record);
}

export function lockFileDigest(workdir: string): string {
  const file = path.join(workdir, LOCK_FILE);
  return isFile(file) ? digest(readBytes(file).toString()) : '';
}

/** The engine workspace in use, unless it is the default one. */
export function selectedWorkspace(workdir: string, env: Environment): string | undefined {
  const file = resolvePath(dataDirOf(workdir, env), 'environment');
  const name = env.TF_WORKSPACE || (isFile(file) ? readText(file).trim() : '');
  return name === '' || name === 'default' ? undefined : name;
}

/** Where the engine notes the backend that its last `init` settled on, with whatever the arguments added. */
export function backendNoteOf(workdir: string, env: Environment): string {
  return path.join(dataDirOf(workdir, env), 'terraform.tfstate');
}

/** The next `init` then takes the backend as it is configured, and looks for no state to migrate. */
export function forgetBackend(workdir: string, env: Environment): void {
  rmSync(backendNoteOf(workdir, env), { force: true });
  writeInitRecord(workdir, env, undefined);
}

interface InitialisedBackend {
  readonly type: string;
  readonly config: Readonly<Record<string, unknown>>;
}

export function initialisedBackendOf(workdir: string, env: Environment): InitialisedBackend | undefined {
  const backend = readJson<{ backend?: InitialisedBackend }>(backendNoteOf(workdir, env))?.backend;
  return backend && { type: backend.type, config: backend.config };
}

/** The state that the engine would reach with no new `init`. A relative path starts at `base`. */
export function initialisedAddressOf(
  workdir: string,
  env: Environment,
  base = workdir,
): StateAddress | undefined {
  const backend = initialisedBackendOf(workdir, env);
  if (!backend) return undefined;
  const given = entriesOf(fromJson(JSON.stringify(backend.config ?? {})));
  const set = new Map([...given].filter(([, value]) => value.kind !== 'null'));
  const settings =
    backend.type === LOCAL ? withLocalPaths(set, (file) => realPath(path.resolve(base, file))) : set;
  return addressOf(backend.type, settings, selectedWorkspace(workdir, env), env);
}
