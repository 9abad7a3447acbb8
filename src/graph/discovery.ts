import { type Dirent, existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../support/environment.ts';
import { fsFailure, isDirectory, realPath } from '../support/fs/files.ts';
import { ancestorsOf, isWithin, resolvePath } from '../support/fs/paths.ts';

/** These hold copies of units. `terrafold-…` is what a `download_dir` of any name fills up with. */
const NEVER_SEARCHED =
  /^(\.git|\.terraform|\.terragrunt-cache|terrafold-[0-9a-f]{16}|\.terrafold-preview-.*)$/;
/** Terragrunt leaves this in each of its own copies, which lie in two folders named by hashes. */
const COPY_MARKER = /^\.terragrunt-(source-version|module-manifest)$/;
const COPY_FOLDER = /([\\/][\w-]{27}){2}([\\/]|$)/;

interface SearchOptions {
  readonly env: Environment;
  /** Whether links to folders are searched too. */
  readonly followsLinks?: boolean;
}

/** The files in a folder and below it whose names pass the test, sorted. `list` lets a caller bring its cache. */
export function findFiles(
  root: string,
  wanted: (name: string) => boolean,
  { env, followsLinks }: SearchOptions,
  list = (folder: string): Dirent[] => readdirSync(folder, { withFileTypes: true }),
): string[] {
  const dataDir = path.basename(env.TF_DATA_DIR ?? '');
  const found: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    const entries = entriesOf(folder, list);
    const isMarked = folder !== root && entries.some(({ name }) => COPY_MARKER.test(name));
    if (isMarked && COPY_FOLDER.test(folder)) continue;
    for (const entry of entries) {
      const follows = followsLinks && entry.isSymbolicLink() && leadsOnward(folder, entry.name);
      if (!entry.isDirectory() && !follows) {
        if (wanted(entry.name)) found.push(resolvePath(folder, entry.name));
      } else if (!NEVER_SEARCHED.test(entry.name) && entry.name !== dataDir) {
        folders.push(resolvePath(folder, entry.name));
      }
    }
  }
  return found.sort();
}

/** Whether a link leads to a folder, and not back to one that the search came through. */
function leadsOnward(folder: string, name: string): boolean {
  const target = realPath(path.join(folder, name));
  return (
    existsSync(target) &&
    isDirectory(target) &&
    !ancestorsOf(folder).some((above) => isWithin(target, realPath(above)))
  );
}

function entriesOf(folder: string, list: (folder: string) => Dirent[]): Dirent[] {
  try {
    return list(folder);
  } catch (error) {
    throw fsFailure(`Cannot search ${folder} for units`, error);
  }
}
