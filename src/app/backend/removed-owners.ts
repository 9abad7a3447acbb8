import type { StateOwner } from '../../backends/common/backend-type.ts';
import { LOCAL, withLocalPaths } from '../../backends/local/local.ts';
import {
  formerPlaces,
  movesFileFor,
  placeAfter,
  type Removal,
  removalsIn,
  resourceMoves,
} from '../../graph/moves/moves.ts';
import { orElse } from '../../support/diagnostic.ts';
import { isWithin } from '../../support/fs/paths.ts';
import type { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import type { Project } from '../project.ts';
import { generateIn, inCheckout } from '../select/checkout.ts';
import { lastCommitWith } from '../select/last-commit.ts';
import { survey, type Survey } from './state-owners.ts';

type Owners = Pick<Survey, 'owners' | 'unplaced'>;

/** Adds the units that are gone, and that a moves file still names. Their entries may be pending in any workspace. */
export async function withRemovedOwners(
  project: Project,
  fetcher: SourceFetcher,
  found: Survey,
): Promise<Survey> {
  const [owners, unplaced] = [[...found.owners], [...found.unplaced]];
  const present = new Set([...owners, ...unplaced].map(({ dir }) => dir));
  const files = await Promise.all([project.cwd, ...present].map((dir) => movesFileFor(project.loader, dir)));
  for (const file of new Map(files.map((one) => [one?.path, one])).values()) {
    const removals = removalsIn(file);
    for (const removal of removals) {
      const last = await orElse(undefined, lastOwners(project, fetcher, removal));
      owners.push(...(last?.owners ?? []));
      unplaced.push(...(last?.unplaced ?? [{ dir: removal.dir }]));
    }
    for (const { from: dir } of resourceMoves(file?.moves ?? []))
      if (!present.has(dir) && !project.loader.configAt(dir) && !removals.some((one) => one.dir === dir))
        unplaced.push({ dir });
  }
  return { ...found, owners, unplaced };
}

/** Undefined where the unit's last commit does not tell. */
async function lastOwners(
  project: Project,
  fetcher: SourceFetcher,
  removal: Removal,
): Promise<Owners | undefined> {
  const { commit, dir } = await lastCommitWith(project, removal);
  if (dir !== removal.dir) return undefined;
  return inCheckout(project, commit, async (checkout) => {
    const { scratch, twinOf, originalOf } = checkout;
    if (!checkout.project.loader.configAt(twinOf(dir))) await generateIn(checkout, dir);
    const last = await survey(checkout.project, twinOf(dir), fetcher, (all) => Promise.resolve(all));
    if (last.problems.length > 0) return undefined;
    const places = [removal, ...formerPlaces(removal.earlier, dir)].map((place) => place.dir);
    const owners = last.owners
      .filter((owner) => places.includes(originalOf(owner.dir)))
      .flatMap((owner): StateOwner[] => {
        // With its folder in the checkout, no storage is searched on its behalf.
        if (owner.address.type !== LOCAL) return [owner];
        // A file may have gone along with a folder that has moved since.
        return [[], removal.later].map((moves) => {
          const real = (twin: string): string =>
            isWithin(scratch, twin) ? placeAfter(moves, originalOf(twin)) : twin;
          const settings = withLocalPaths(owner.address.settings, real);
          return { ...owner, dir: real(owner.dir), address: { ...owner.address, settings } };
        });
      });
    return { owners, unplaced: last.unplaced.map(({ type }) => ({ dir, type })) };
  });
}
