import path from 'node:path';
import { isDirectory } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { type Entry, refuseEntry } from '../model/entry.ts';
import type { CopySet, Place } from '../model/env-copy.ts';
import type { Discovery } from './discover.ts';
import type { Choices, ChosenSet } from '../model/choices.ts';

export const chosenFor = (choices: Choices | undefined, dir: string | undefined): ChosenSet | undefined =>
  choices?.sets.find(({ folders }) => folders.some(({ value }) => value === dir));

/** The sets that the file lists, in place of those that were found. */
export function regroup(root: string, found: Discovery, choices: Choices): Discovery {
  const { environments } = choices;
  const shown = (dir: string): string => relativePath(root, dir);
  const known = new Map(found.sets.flatMap(({ places }) => places.map((place) => [place.dir, place])));
  const seen = new Set<string>();

  const placeOf = (folder: Entry, { module, unit = module }: ChosenSet): Place => {
    const dir = folder.value;
    if (dir === root || !found.roots.includes(dir))
      refuseEntry(
        folder,
        `${shown(dir)} is not a root module below this folder`,
        (isDirectory(dir) ? undefined : didYouMean(shown(dir), found.roots.map(shown))) ??
          'If it is gone or already migrated, remove this line. Run migrate where the proposal was saved.',
      );
    if (seen.has(dir)) refuseEntry(folder, `${shown(dir)} is listed twice`, 'Keep it in one set.');
    seen.add(dir);
    const usual = known.get(dir);
    const envDir = [...(usual ? [usual.envDir] : []), ...ancestorsOf(dir)].find((each) =>
      environments.has(each),
    );
    if (envDir === undefined)
      refuseEntry(
        folder,
        `${shown(dir)} is in no environment`,
        'Add it, or a folder above it, to "environments".',
      );
    const env = usual?.envDir === envDir ? usual.env : path.basename(envDir);
    return { env, envDir, dir, unitDir: dir === envDir ? path.join(dir, unit.value) : dir };
  };

  const sets = choices.sets.map((set) => {
    const { module, unit, folders } = set;
    if (choices.sets.find((other) => other.module.value === module.value) !== set)
      refuseEntry(module, `Two sets have the module ${module.value}`, 'Rename one, or join their folders.');
    const places: Place[] = [];
    for (const folder of folders) {
      const place = placeOf(folder, set);
      const twin = places.find(({ envDir }) => envDir === place.envDir);
      if (twin)
        refuseEntry(
          folder,
          `${shown(twin.dir)} and ${shown(place.dir)} are in the same environment`,
          'Put them in different sets, or list each under "environments".',
        );
      places.push(place);
    }
    if (places.length < 2)
      refuseEntry(
        module,
        `The set ${module.value} has fewer than two folders`,
        'Add a folder, or remove the set.',
      );
    if (unit && places.every(({ dir, envDir }) => dir !== envDir))
      refuseEntry(unit, 'These folders become units under their own names', 'Remove "unit".');
    return { name: module.value, places };
  });
  for (const [dir, label] of environments)
    if (dir === root || !isWithin(root, dir) || !isDirectory(dir))
      refuseEntry(label, `${shown(dir)} is not a folder below this one`, 'Correct or remove this line.');
  const reason = `not in ${choices.file}`;
  return {
    ...found,
    sets,
    leftOut: found.roots.filter((dir) => !seen.has(dir)).map((dir) => ({ dir, reason })),
  };
}

/** Labels come after reading, since `{env}` in a flag stands for the name that the files already have. */
export function asChosen(set: CopySet, choices: Choices | undefined): CopySet {
  const chosen = chosenFor(choices, set.copies[0]?.dir);
  if (!choices || !chosen) return set;
  const labelOf = ({ envDir, env }: Place): string => choices.environments.get(envDir)?.value ?? env;
  for (const copy of set.copies) {
    const label = choices.environments.get(copy.envDir);
    const isShared = set.copies.some((other) => other.env !== copy.env && labelOf(other) === label?.value);
    if (label && label.value !== copy.env && isShared)
      refuseEntry(label, `Two environments would be called ${label.value}`, 'Give each its own label.');
  }
  return {
    ...set,
    copies: set.copies.map((copy) => ({ ...copy, env: labelOf(copy) })),
    names: new Map([...chosen.variables].map(([key, { value }]) => [key, value])),
    addresses: chosen.blocks,
    staysWhole: !chosen.split,
  };
}
