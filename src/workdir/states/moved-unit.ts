import path from 'node:path';
import type { StateAddress } from '../../backends/common/backend-type.ts';
import { LOCAL } from '../../backends/local/local.ts';
import { inWorkspace } from '../../backends/registry.ts';
import type { Problem } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { isDirectory, isFile, namesIn, realPath } from '../../support/fs/files.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import {
  fromFolder,
  suggestedStateCommand,
  suggestedUnitCommand,
} from '../../support/shell/suggested-command.ts';
import { forgetBackend, initialisedAddressOf, readInitRecord } from '../init-record.ts';
import type { Location } from '../location.ts';

// A unit that is renamed or moved takes its cache along, and that still knows where the state was.

/** A working folder that was initialised while its unit was elsewhere. */
export interface Carried {
  readonly folder: string;
  /** Where the unit was then. */
  readonly original: string;
  readonly address: StateAddress;
}

/** There may be several, since at another depth a local source has another path, and so another working folder. */
export function carriedFolders({ unitDir, workdir, source }: Location, env: Environment): Carried[] {
  const copies = source && path.dirname(source.root);
  const folders = copies
    ? namesIn(copies).map((name) => path.join(copies, name, source.address.subdir))
    : [workdir];
  return folders.flatMap((folder) => {
    const original = readInitRecord(folder, env)?.unit;
    if (!original || original === realPath(unitDir)) return [];
    const address = initialisedAddressOf(folder, env, path.resolve(original, path.relative(unitDir, folder)));
    return address ? { folder, original, address } : [];
  });
}

/**
 * A checkout that has moved, or a cache that CI has restored elsewhere, changes each absolute path in a backend's
 * settings, and mostly leaves no state behind.
 */
export function hasStateFollowed({ address }: Carried, now: StateAddress): boolean {
  const areLocal = address.type === LOCAL && now.type === LOCAL;
  return areLocal ? isFile(now.shown) || !isFile(address.shown) : address.id === now.id;
}

/** Undefined unless the unit has left its old folder for good, and its state with it. Paths start at `from`. */
export function movedProblem(
  carried: Carried,
  location: Location,
  now: StateAddress,
  from: string,
): Problem | undefined {
  const { original, address } = carried;
  if (isDirectory(original) || hasStateFollowed(carried, now)) return undefined;
  // Where only the ids differ, that may be mere spelling, which is for the engine to judge.
  if (inWorkspace(address, 'default').shown === inWorkspace(now, 'default').shown) return undefined;
  const places = [original, realPath(location.unitDir)].map((dir) => fromFolder(realPath(from), dir));
  return {
    summary: `This unit has moved from ${original}, which changes the address of its state`,
    detail: `It was ${address.shown}, and is now ${now.shown}. Without that state, everything would be created again.`,
    fix: `Record the move, so that the next apply moves the state:\n\n  ${suggestedStateCommand(['mv', ...places], from)}\n\nOr move the state now:\n\n  ${suggestedStateCommand(['backend', 'migrate', ...places], from, location.sourceFlag)}\n\nIf that has been done, or there is no state:\n\n  ${suggestedUnitCommand(['init', '-reconfigure'], location)}`,
  };
}

/**
 * A copy of a unit brings along a working folder that points at the original's remote state. A folder that was
 * moved keeps its backend, so that `init` stops there until the state has followed.
 */
export function forgetBackendOfOriginal({ unitDir, workdir }: Location, env: Environment): void {
  const original = readInitRecord(workdir, env)?.unit;
  const own = realPath(unitDir);
  if (!original || !isDirectory(original) || realPath(original) === own) return;
  if (repositoryRoot(original) !== repositoryRoot(own)) return;
  forgetBackend(workdir, env);
}
