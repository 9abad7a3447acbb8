import { type Dirent, readdirSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import path from 'node:path';
import { parseState, type State } from '../../engine/state/state.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import {
  fsFailure,
  isDirectory,
  isFile,
  readText,
  realPath,
  statOf,
  unlessCode,
} from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { writeWhole } from '../../support/fs/record.ts';
import type { Holder } from '../../support/lock/claims.ts';
import { withLock } from '../../support/lock/lock.ts';
import { type BackendType, prefixOf, type StateOwner, type StateStore } from '../common/backend-type.ts';
import { lockedState } from '../common/lock-errors.ts';
import { textIn, without } from '../common/settings.ts';

/** The type of the backend that a module has when it declares none. */
export const LOCAL = 'local';

export const LOCAL_DEFAULTS = { path: 'terraform.tfstate', workspace_dir: 'terraform.tfstate.d' };

export const localBackend: BackendType = {
  placeOf: (settings, workspace) => ({ shown: stateFileOf(localPathsOf(settings), workspace) }),
  locationKeys: ['path'],
  optionalKeys: ['path'],
  parseAddress(text, cwd) {
    const file = path.resolve(cwd, text);
    if (text.includes('://') || !file.endsWith('.tfstate') || isDirectory(file)) return undefined;
    return new Map([['path', { kind: 'string', value: realPath(file) }]]);
  },
  direct: {
    obstacles: (settings) =>
      [...without(settings, Object.keys(LOCAL_DEFAULTS)).keys()].map((name) => ({
        cause: `the setting ${name}`,
        affects: 'request',
      })),
    open: ({ shown }) => Promise.resolve(localStore(shown)),
    workspaces({ settings }) {
      const folder = localPathsOf(settings).workspaces;
      return Promise.resolve(isDirectory(folder) ? readdirSync(folder) : []);
    },
    async unowned(root, owners, passOver) {
      const files = await unownedFiles(root, owners, passOver);
      return new Map(files.map((file) => [relativePath(realPath(root), file), localStore(file).read]));
    },
  },
};

async function unownedFiles(
  root: string,
  all: readonly StateOwner[],
  passOver?: (failure: Diagnostic) => void,
): Promise<string[]> {
  const { default: glob } = await import('fast-glob');
  const owners = all.filter(({ address }) => address.type === LOCAL);
  const setting = (name: string): string[] =>
    owners.flatMap(({ address }) => textIn(address.settings, name) ?? []);
  const prefixes = owners
    .filter(({ dir }) => isWithin(root, dir))
    .map(({ dir, address }) => prefixOf(textIn(address.settings, 'path') ?? '', root, dir));
  const owned = new Set(setting('path'));
  const ownedFolders = [
    ...setting('workspace_dir'),
    ...all.map(({ dir }) => realPath(path.join(dir, '.terragrunt-cache'))),
  ];
  const ignore = ['**/.terraform/**', '**/.git/**', '**/node_modules/**'];
  const isOwned = (target: string): boolean =>
    owned.has(target) || ownedFolders.some((folder) => isWithin(folder, target));
  const roots = new Set([root, ...prefixes.filter((prefix) => prefix.length > 1)].map(realPath));
  // The library either stops at a folder that it cannot list, or says nothing of it.
  const list = (folder: string, options: { withFileTypes: true }): Dirent[] => {
    try {
      const notMadeYet = roots.has(path.resolve(folder)) ? ['ENOENT', 'ENOTDIR'] : [];
      return unlessCode(notMadeYet, () => readdirSync(folder, options)) ?? [];
    } catch (error) {
      const failure = fsFailure(`Cannot list ${folder}`, error);
      if (!isOwned(path.resolve(folder))) passOver?.(failure);
      return [];
    }
  };
  const fs = { readdirSync: list as typeof readdirSync };
  const options = { ignore, fs, dot: true, absolute: true, followSymbolicLinks: false };
  return [...roots]
    .flatMap((cwd) => glob.sync('**/*.tfstate', { cwd, ...options }))
    .map((file) => path.resolve(file))
    .filter((file) => !isOwned(file));
}

/** The settings with both paths filled in, each as `resolve` makes it of what is written. */
export function withLocalPaths(settings: Entries, resolve: (written: string) => string): Entries {
  const paths = Object.entries(LOCAL_DEFAULTS).map(([name, usual]): [string, Value] => [
    name,
    // Not `stringValue`, which would change the Unicode form of a folder's name.
    { kind: 'string', value: resolve(textIn(settings, name) ?? usual) },
  ]);
  return new Map([...settings, ...paths]);
}

export interface StateFile extends State {
  readonly path: string;
}

/** Undefined when there is no state yet. A damaged file is an error, never an empty state. */
export function readStateFile(file: string): StateFile | undefined {
  return statOf(file)?.size ? { path: file, ...parseState(readText(file), file) } : undefined;
}

/** Two moves that want each other's states must not wait for ever. */
const LOCK_WAIT_SECONDS = 2;

export function localStore(file: string): StateStore {
  const beside = (extension: string): string =>
    path.join(path.dirname(file), `.${path.basename(file)}.${extension}`);
  const current = (): string | undefined => (statOf(file)?.size ? readText(file) : undefined);
  let lastRead: string | undefined;
  // Node.js cannot take an engine's file lock, but it can see the note that an engine leaves beside it.
  const note = beside('lock.info');
  const refuseEngine = (): void => {
    if (!isFile(note)) return;
    const { problem } = lockedState(file, readText(note));
    throw new Diagnostic({ ...problem, fix: `Wait for that run to end. If it has died, delete ${note}.` });
  };
  const onBusy = ({ description }: Holder, waited: number): boolean => {
    if (waited < LOCK_WAIT_SECONDS) return false;
    throw new Diagnostic({
      summary: `The state ${file} is locked by ${description}`,
      fix: 'Wait for that run to end.',
    });
  };
  return {
    shown: file,
    read: () => Promise.resolve((lastRead = current())),
    write(text) {
      refuseEngine();
      if (current() !== lastRead)
        throw new Diagnostic({ summary: `Another run has just changed ${file}`, fix: 'Try again.' });
      writeWhole(file, (lastRead = text), { mode: 0o600 });
      return Promise.resolve();
    },
    heldLocks: () => Promise.resolve(isFile(note) ? [{ keptIn: note, info: readText(note), note }] : []),
    beside: (ending) => localStore(file + ending),
    async retire() {
      refuseEngine();
      const backup = `${file}.${Date.now()}.backup`;
      await rename(file, backup);
      return `The old copy is now ${backup}.`;
    },
    locked(action) {
      refuseEngine();
      return withLock(
        beside('lock'),
        { command: 'move', stopped: new AbortController().signal, onBusy },
        action,
      );
    },
  };
}

/** `path` and `workspace_dir`. */
export interface LocalPaths {
  readonly file: string;
  readonly workspaces: string;
}

export function localPathsOf(settings: Entries): LocalPaths {
  return {
    file: textIn(settings, 'path') ?? LOCAL_DEFAULTS.path,
    workspaces: textIn(settings, 'workspace_dir') ?? LOCAL_DEFAULTS.workspace_dir,
  };
}

export function stateFileOf({ file, workspaces }: LocalPaths, workspace: string | undefined): string {
  return workspace ? path.join(workspaces, workspace, LOCAL_DEFAULTS.path) : file;
}
