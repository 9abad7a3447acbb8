import path from 'node:path';
import type { SourceAddress } from '../../config/sources/address.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { digest } from '../../support/digest.ts';
import { fsFailure, isDirectory, isFile } from '../../support/fs/files.ts';
import { LOCK_FILE } from '../init-record.ts';
import { locateWorkdir, type Location, type WorkdirOptions } from '../location.ts';
import { asChosen, atVersion, keepChoice, lacksVersion } from '../sources/chosen-version.ts';
import { type FetchOptions, type SourceFetcher, sourceKey } from '../sources/fetcher.ts';
import { describeSource, requireSubdir } from '../sources/folder.ts';
import { applyChanges, type Destination, isCurrent, readManifest, type Stamps } from './copy.ts';
import { copyFilter, FOLDER_STAMP, listFetched, listLocal, type Tree } from './tree.ts';

interface SyncOptions extends WorkdirOptions, FetchOptions {
  readonly fetcher: SourceFetcher;
  readonly includeInCopy?: readonly string[];
  readonly excludeFromCopy?: readonly string[];
  /** `--source-update`: fetch even when the address is the same. */
  readonly update?: boolean;
  /** The version that a saved plan was made with, for a registry source that names none. */
  readonly plannedVersion?: string;
  /** Paths relative to the working folder that the caller is about to overwrite, and so need no restoring. */
  readonly generated?: readonly string[];
  /** A copy that is made without its hooks does not stand for one with them. */
  readonly skipsHooks?: boolean;
  /** Awaited before the source is read, exactly when the result will have `sourceChanged`. */
  readonly beforeDownload?: () => Promise<void>;
}

interface Synced {
  readonly workdir: string;
  /** The source is new, has changed, or was needed to restore a file: the time for `init-from-module` hooks. */
  readonly sourceChanged: boolean;
}

/** Brings a unit's working folder up to date: its source, with the unit's own files laid over the module. */
export async function syncWorkdir(options: SyncOptions): Promise<Synced> {
  const { update, beforeDownload } = options;
  try {
    const { root, workdir } = locateWorkdir(options);
    let source = asKnown(root, options);
    if (!update && !lacksVersion(source) && (await syncWithoutSource(root, { ...options, source })))
      return { workdir, sourceChanged: false };
    // A hook may be what makes the source, or may change it.
    await beforeDownload?.();
    if (lacksVersion(source)) source = atVersion(source, await options.fetcher.versionOf(source, options));
    await syncWithSource(root, { ...options, source });
    if (lacksVersion(options.source) && source.kind === 'registry' && source.version)
      keepChoice(options.source, source.version, root, options);
    return { workdir, sourceChanged: true };
  } catch (error) {
    throw fsFailure(`Cannot prepare the working folder of ${options.unitDir}`, error);
  }
}

/** The source with its version, as far as that is settled without asking the registry. */
function asKnown(root: string, options: SyncOptions): SourceAddress {
  const { source, plannedVersion, update } = options;
  if (plannedVersion && lacksVersion(source)) return atVersion(source, plannedVersion);
  return update ? source : asChosen(source, root, options);
}

/** Whether a path from the working folder was copied there, from the source or the unit. */
export function isCopied(name: string, { source }: Location): boolean {
  return !!source && readManifest(source.root).copies.has(path.posix.join(source.address.subdir, name));
}

/** False, with nothing done, when the source has changed or the folder needs any file from it. */
async function syncWithoutSource(folder: string, options: SyncOptions): Promise<boolean> {
  const { source } = options;
  if (source.kind === 'local' && !isDirectory(path.join(source.root, source.subdir))) return false;
  const destination = openDestination(folder, options);
  const { manifest } = destination;
  const stamps = source.kind === 'local' ? stampsOf(listUserFolder(source.root, options)) : manifest.remote;
  const id = idOf(stamps, options);
  if (manifest.source !== id && manifest.source !== recorded(id, options)) return false;
  if (source.subdir && stamps.get(source.subdir) !== FOLDER_STAMP) return false;
  const unit = listUnit(stamps, options);
  // Restoring a file counts, so that a hook which patches the copy runs again.
  for (const [relative, stamp] of stamps)
    if (!unit.has(relative) && !isCurrent(destination, relative, stamp)) return false;
  await applyChanges(destination, unit, stamps, manifest);
  return true;
}

async function syncWithSource(folder: string, options: SyncOptions): Promise<void> {
  const { source, fetcher } = options;
  const root = await fetcher.fetch(source, options);
  requireSubdir(root, source.subdir, describeSource(source));
  const tree = source.kind === 'local' ? listUserFolder(root, options) : listFetched(root);
  if (source.subdir && !tree.has(source.subdir)) {
    throw new Diagnostic({
      summary: `The module's folder "${source.subdir}" is left out of the copy of its source`,
      fix: 'List it in include_in_copy if it is hidden, and check that exclude_from_copy does not match it.',
    });
  }
  const stamps = stampsOf(tree);
  const origin = {
    source: recorded(idOf(stamps, options), options),
    remote: new Map(source.kind === 'local' ? [] : stamps),
  };
  const wanted = new Map([...tree, ...listUnit(stamps, options)]);
  await applyChanges(openDestination(folder, options), wanted, stamps, origin);
}

const stampsOf = (tree: Tree): Stamps =>
  new Map(Array.from(tree, ([relative, { stamp }]) => [relative, stamp]));

const recorded = (id: string, { skipsHooks }: SyncOptions): string =>
  skipsHooks ? `${id} without hooks` : id;

function idOf(stamps: Stamps, options: SyncOptions): string {
  return digest(
    options.source.kind === 'local' ? [...stamps].flat().join('\0') : sourceKey(options.source, options),
  );
}

/** The unit's own files, by their paths in the copy of a source that has these stamps. */
function listUnit(source: Stamps, options: SyncOptions): Tree {
  const tree: Tree = new Map();
  for (const [name, entry] of listUserFolder(options.unitDir, options, '.tflint.hcl')) {
    const relative = path.posix.join(options.source.subdir, name);
    if (entry.kind !== 'folder' && source.get(relative) === FOLDER_STAMP) {
      throw new Diagnostic({
        summary: `The unit's file "${path.posix.basename(relative)}" would replace the folder "${relative}" of its source`,
        fix: 'Rename the file, or list it in exclude_from_copy.',
      });
    }
    tree.set(relative, entry);
  }
  return tree;
}

function listUserFolder(folder: string, options: SyncOptions, ...hidden: string[]): Tree {
  const { includeInCopy = [], excludeFromCopy = [] } = options;
  return listLocal(folder, copyFilter(folder, [...includeInCopy, ...hidden], excludeFromCopy));
}

function openDestination(folder: string, { source, unitDir, generated = [] }: SyncOptions): Destination {
  const inModule = (relative: string): string => path.posix.join(source.subdir, relative);
  const overwritten = new Set(generated.map(inModule));
  return {
    folder,
    manifest: readManifest(folder),
    // init completes a lock file that came with the source. The unit's own is the user's word, and is restored.
    mayDiffer: (relative, exists) =>
      overwritten.has(relative) ||
      (exists && relative === inModule(LOCK_FILE) && !isFile(path.join(unitDir, LOCK_FILE))),
  };
}
