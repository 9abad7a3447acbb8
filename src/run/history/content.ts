import path from 'node:path';
import { installedModules } from '../../module/files.ts';
import { placesOf, type ReadSet } from '../../module/reads/read-set.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { digestOfFile, statIfReadable } from '../../support/fs/file-digest.ts';
import { isDirectory, isFile, realPath } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { memo } from '../../support/memo.ts';
import type { Location } from '../../workdir/location.ts';
import { readManifest } from '../../workdir/sync/copy.ts';
import { listLocal } from '../../workdir/sync/tree.ts';

/** Every run pays for these digests, so there is a bound on what they read. */
const MAX_FILES = 10_000;

/** What a run itself leaves behind. */
const PRODUCT =
  /(^|\/)(\.git|\.terraform\.lock\.hcl|\.terrafold-.*|terragrunt-debug\.tfvars\.json)$|\.(tfplan|terrafold\.json)$/;

type Content = [name: string, digest: string][];

/** What the files hold whose paths are among these texts: a var file, a saved plan, a hook's script. */
export function filesNamedBy(texts: readonly string[], from: string): string[] {
  return placesOf(texts, from).map((place) => digestOfFile(place));
}

/** The same for the values of variables, where a folder may count too, such as a function's code. */
export function contentNamedBy(texts: readonly string[], location: Location): unknown[] {
  return placesOf(texts, location.workdir).map((place) => {
    const stats = statIfReadable(place);
    if (!stats?.isDirectory()) return digestOfFile(place, stats);
    return isDataFolder(place, location) ? digestsOf(filesAt([place]), place) : '';
  });
}

/**
 * The digest of each file in `folders` and in `reads`, apart from those in `except`. The rest of the source is left
 * out, so that mending one module leaves its neighbours be.
 */
export function contentOf(
  location: Location,
  folders: readonly string[],
  reads: ReadSet,
  except: readonly string[],
): Content {
  const root = location.source && realPath(location.source.root);
  const copies = memo(() => location.source && readManifest(location.source.root).copies);
  // In the copy of a source, what we did not copy is a run's product, unless it is certain to be read.
  const isOriginal = (file: string): boolean =>
    !root || file === root || !isWithin(root, file) || copies()?.has(relativePath(root, file)) === true;
  const isWanted = (file: string): boolean => !except.some((place) => isWithin(place, file));

  const guessed = [...reads.guesses].filter((place) => {
    const stats = statIfReadable(place);
    return stats?.isDirectory() ? isDataFolder(place, location) : stats?.isFile();
  });
  const certain = [...reads.paths].filter(isWanted);
  const places = new Set([...folders.map(realPath), ...certain, ...guessed]);
  const files = filesAt([...places], (file) => isWanted(file) && isOriginal(file));
  files.push(...certain.filter((file) => !PRODUCT.test(file) && isFile(file)));
  return digestsOf(files, realPath(location.workdir));
}

/** The folders of the modules that `init` has downloaded, which `init -upgrade` replaces under the same address. */
export function downloadedModules(workdir: string, dataDir: string): string[] {
  const downloads = path.join(dataDir, 'modules');
  const folders = [...installedModules(workdir, dataDir).values()].filter((one) => isWithin(downloads, one));
  return folders.filter((one) => !folders.some((other) => other !== one && isWithin(other, one)));
}

export function contentOfDownloadedModules(workdir: string, dataDir: string): Content {
  return digestsOf(filesAt(downloadedModules(workdir, dataDir)), path.join(dataDir, 'modules'));
}

/** A folder that holds the unit itself is taken for a mere prefix, and one far from it for another machine's. */
function isDataFolder(place: string, location: Location): boolean {
  const folder = realPath(place);
  const [workdir, unitDir] = [realPath(location.workdir), realPath(location.unitDir)];
  if (isWithin(workdir, folder) || isWithin(folder, workdir) || isWithin(folder, unitDir)) return false;
  const top = repositoryRoot(unitDir) ?? ancestorsOf(unitDir).at(-2) ?? unitDir;
  const homes = [top, realPath(location.source?.root ?? top)];
  // A link in the repository may lead out of it.
  return homes.some((home) => isWithin(home, folder) || isWithin(home, place));
}

function filesAt(places: readonly string[], isWanted: (file: string) => boolean = () => true): string[] {
  const isInput = (file: string): boolean => !PRODUCT.test(file) && isWanted(file);
  const files = places.filter((place) => isFile(place) && isInput(place));
  let seen = 0;
  for (const place of places.filter(isDirectory)) {
    const tree = listLocal(place, (relative) => {
      if (++seen > MAX_FILES)
        throw new Diagnostic({ summary: `what it reads spans more than ${MAX_FILES} files` });
      return isInput(path.join(place, relative));
    });
    for (const [relative, { kind }] of tree) if (kind === 'file') files.push(path.join(place, relative));
  }
  return files;
}

function digestsOf(files: readonly string[], base: string): Content {
  return [...new Set(files)].sort().map((file) => [relativePath(base, file), digestOfFile(file)]);
}
