import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { findUnits } from '../../graph/tree.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { type ExpandedStacks, expandInMemory } from '../check/stacks.ts';
import { LOCAL_SOURCES } from '../select/templates.ts';

/** The stacks and the unit files in a folder and below it. */
export interface ListedFolder {
  readonly folder: string;
  readonly expanded: ExpandedStacks;
  /** With those of templates, and of copies whose block is gone. */
  readonly unitFiles: readonly string[];
}

/** Writes and fetches nothing: the loader takes the stacks' files as generated. */
export async function listFolder(
  loader: ConfigLoader,
  context: UnitContext,
  folder: string,
): Promise<ListedFolder> {
  loader.assumed.forgetBelow(folder);
  loader.caches.filesMayHaveChanged();
  const expanded = await expandInMemory({ loader, context, cwd: folder }, LOCAL_SOURCES);
  const units = await findUnits(loader, context, folder);
  return { folder, expanded, unitFiles: units.map(({ file }) => file.path) };
}

/** One listing of the tree. Those of the `inner` folders, none of which is in another, replace their parts of `whole`. */
export function overlaid(whole: ListedFolder, inner: readonly ListedFolder[]): ListedFolder {
  const listingOf = (target: string): ListedFolder =>
    inner.find(({ folder }) => isWithin(folder, target)) ?? whole;
  const joined = <T>(itemsOf: (listing: ListedFolder) => Iterable<T>, placeOf: (item: T) => string): T[] => [
    ...[...itemsOf(whole)].filter((item) => listingOf(placeOf(item)) === whole),
    ...inner.flatMap((listing) => [...itemsOf(listing)]),
  ];
  return {
    folder: whole.folder,
    expanded: {
      stacks: joined(
        ({ expanded }) => expanded.stacks,
        ({ dir }) => dir,
      ),
      parts: joined(
        ({ expanded }) => expanded.parts,
        ([{ dir }]) => dir,
      ),
      failures: new Map(
        joined(
          ({ expanded }) => expanded.failures,
          ([dir]) => dir,
        ),
      ),
      isOrphan: (dir) => listingOf(dir).expanded.isOrphan(dir),
    },
    unitFiles: joined(
      ({ unitFiles }) => unitFiles,
      (file) => file,
    ).sort(),
  };
}
