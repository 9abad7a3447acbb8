import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { ignoreFsErrors } from './files.ts';
import { ancestorsOf, relativePath } from './paths.ts';
import { closestName } from '../text/suggest.ts';

/** "Did you mean" for a path that is not there, spelled from the folder `from`. */
export function suggestPath(from: string, missing: string, namesIn = namesOnDisk): string | undefined {
  const decomposed = ancestorsOf(missing).find(isDecomposedOnDisk);
  if (decomposed) {
    return `On disk, "${path.basename(decomposed)}" is spelled with separate accents (Unicode NFD), and HCL joins them. Rename it with the name as it stands here.`;
  }
  const folder = path.dirname(missing);
  const own = [missing, from]
    .filter((each) => path.dirname(each) === folder)
    .map((each) => path.basename(each));
  const siblings = namesIn(folder).filter((name) => !own.includes(name));
  const match = closestName(path.basename(missing), siblings);
  return match && `Did you mean "${relativePath(from, path.join(folder, match))}"?`;
}

/** A folder above the tree may be closed to listing. */
const namesOnDisk = (folder: string): string[] => ignoreFsErrors(() => readdirSync(folder)) ?? [];

function isDecomposedOnDisk(target: string): boolean {
  const wanted = path.basename(target);
  return (
    wanted.normalize('NFD') !== wanted &&
    !existsSync(target) &&
    namesOnDisk(path.dirname(target)).some((name) => name.normalize() === wanted)
  );
}
