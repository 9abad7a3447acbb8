import { existsSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { type Candidate, nameFor, namesStage } from '../find/layouts.ts';
import { setsOf } from '../find/sets.ts';
import type { Request } from '../model/context.ts';
import type { Place } from '../model/env-copy.ts';
import { freeName } from '../model/syntax.ts';
import { servesEnvironments } from '../find/settings-files.ts';
import { EXCLUDED, excludedBy, type LeftOut, REFUSED, STOPPED, wantedBy } from './left-out.ts';
import { foldersBelow, isUnit, readTraits, rootModulesAmong } from './root-modules.ts';

export interface Discovery {
  readonly sets: { readonly name: string; readonly places: readonly Place[] }[];
  /** Every root module below the working folder, in a set or not. */
  readonly roots: readonly string[];
  readonly leftOut: readonly LeftOut[];
}

export function discover(root: string, request: Request, isListed?: (dir: string) => boolean): Discovery {
  const { exclude = [], refused = new Set<string>() } = request;
  const named = [...new Set(request.folders.map((folder) => path.resolve(root, folder)))];
  const folders = foldersBelow(root);
  // A slip here would migrate the folder that was to be spared.
  for (const glob of exclude)
    if (!folders.some(excludedBy(root, [glob])) && !existsSync(path.resolve(root, glob)))
      refuse(
        `--exclude ${glob} matches no folder`,
        'Give a path or a glob that starts in the current folder.',
      );
  const isExcluded = excludedBy(root, exclude);
  const isAsked = wantedBy(root, request);
  const isWanted = (dir: string): boolean => isAsked(dir) && (isListed?.(dir) ?? true);
  const traits = readTraits(folders, (dir) => refused.has(dir) || !isWanted(dir));
  const roots = rootModulesAmong(root, traits, folders.filter(isUnit));
  for (const folder of named) refuseUnlessRoots(folder, root, roots);

  // However alike `orders` and `billing` are, they are no environments if each has a dev and a prod.
  const components = roots.filter(
    (dir) =>
      dir !== root &&
      request.backendConfig.length === 0 &&
      traits.get(dir)?.hasBackend &&
      !relativePath(root, dir).split('/').some(namesStage) &&
      servesEnvironments(dir),
  );
  const chosen = roots.filter((dir) => dir !== root && isWanted(dir) && !components.includes(dir));
  const found = setsOf(root, new Map(chosen.map((dir) => [dir, traits.get(dir)?.contents])), named);
  const reasons = new Map(found.reasons);
  for (const dir of components) reasons.set(dir, 'it has several environments of its own');
  // A module that does not parse stops the folders that hold or call it.
  const isRefused = ({ dir }: Candidate): boolean =>
    [...refused].some(
      (each) =>
        each === dir ||
        (!roots.includes(each) && (isWithin(dir, each) || traits.get(dir)?.calls.includes(each))),
    );
  const sets = found.sets.flatMap((set) => {
    if (!set.some(isRefused)) return placed(root, set, request.name);
    for (const { dir } of set) reasons.set(dir, STOPPED);
    return [];
  });
  const reasonFor = (dir: string): string | undefined => {
    if (isExcluded(dir)) return EXCLUDED;
    if (!isWanted(dir)) return 'not among the folders named';
    if (refused.has(dir)) return REFUSED;
    return dir === root ? 'no other folder is a copy of it' : reasons.get(dir);
  };
  const leftOut = roots.flatMap((dir) => {
    const reason = reasonFor(dir);
    return reason ? { dir, reason } : [];
  });
  return { sets, roots, leftOut };
}

/** An environment that is itself the root module gets its unit in a new folder. */
function placed(
  root: string,
  set: readonly Candidate[],
  given: string | undefined,
): Discovery['sets'][number] {
  const { dir = root, envDir = root } = set[0] ?? {};
  if (dir !== envDir) {
    const places = set.map((place) => ({ ...place, unitDir: place.dir }));
    return { name: relativePath(envDir, dir).replaceAll('/', '-'), places };
  }
  const wanted = nameFor(root, set);
  const isTaken = (name: string): boolean => set.some((each) => existsSync(path.join(each.dir, name)));
  const name = given ?? freeName([wanted, `${wanted}-stack`], isTaken);
  return { name, places: set.map((place) => ({ ...place, unitDir: path.join(place.dir, name) })) };
}

function refuseUnlessRoots(folder: string, root: string, roots: readonly string[]): void {
  const name = relativePath(root, folder);
  if (!isDirectory(folder)) refuse(`${name} is not a folder`, 'Check the name.');
  if (!isWithin(root, folder))
    refuse(`${name} is outside the current folder`, 'Run migrate from a folder above all the environments.');
  if (!roots.some((each) => isWithin(folder, each)) && !foldersBelow(folder).some(isUnit))
    refuse(`${name} holds no root module`, 'Name the folders in which you run plan and apply.');
}
