import { tmpdir } from 'node:os';
import path from 'node:path';
import { createLoader } from '../../../config/create-loader.ts';
import type { UnitConfig } from '../../../config/load/unit.ts';
import { STACK_FOLDER } from '../../../config/schema/stack-schema.ts';
import { findStacks, findUnits, linkUnits, type Tree } from '../../../graph/tree.ts';
import type { Environment } from '../../../support/environment.ts';
import { homeFolder } from '../../../support/fs/home.ts';
import { ancestorsOf, isWithin } from '../../../support/fs/paths.ts';
import { repositoryRoot } from '../../../support/fs/repository.ts';
import { warning } from '../../front-end.ts';
import type { Project } from '../../project.ts';
import { discoverUnits } from '../../select/discover.ts';

/**
 * Every unit of the repository around these, for checks that must see past the units being run. They are
 * not ours to run commands for, so they are evaluated without commands, credentials or cloud calls.
 */
export async function surroundingUnits(
  { loader, context, log, env }: Project,
  units: readonly UnitConfig[],
): Promise<UnitConfig[]> {
  const root = rootOf(units, env);
  if (!root) return [];
  const apart = createLoader({ ...loader.options, credentials: undefined, warn: undefined });
  const finding = findUnits(apart, { ...context, skipsSlowCalls: true }, root);
  return (await finding.catch(warning(log, 'The other units of the repository were not checked'))) ?? [];
}

/** The surrounding units without the templates, and with those of local stacks that are not generated. */
export async function declaredTree(
  project: Project,
  units: readonly UnitConfig[],
  others: readonly UnitConfig[],
): Promise<Tree> {
  const [root, other] = [rootOf(units, project.env), others[0]];
  if (!root || !other || findStacks(other.loader, root).length === 0) return linkUnits(others);
  const { context } = other;
  const loader = createLoader(other.loader.options);
  const { LOCAL_SOURCES } = await import('../../select/templates.ts');
  const { expandStacks } = await import('../../../workdir/stacks/generate.ts');
  const ignore = (): void => undefined;
  await expandStacks({ loader, context, root, fetcher: LOCAL_SOURCES, inMemory: true, onFailure: ignore });
  const declared = await discoverUnits({ ...project, loader, context, log: ignore }, root);
  // A folder whose block is gone may still have resources.
  const left = others.filter(
    ({ dir }) => !declared.units.has(dir) && dir.split(path.sep).includes(STACK_FOLDER),
  );
  return left.length === 0
    ? declared
    : linkUnits([...[...declared.units.values()].map(({ config }) => config), ...left]);
}

/** The git repository, or else the highest folder with one of the units or a file that they include. */
function rootOf(units: readonly UnitConfig[], env: Environment): string | undefined {
  const [first] = units;
  const above = ancestorsOf(first?.dir ?? path.sep).filter(
    (folder) => ![homeFolder(env), tmpdir()].some((vast) => vast && isWithin(folder, vast)),
  );
  const included = units.flatMap(({ opened }) => [...opened.values()].filter(({ includer }) => includer));
  const places = [...units.map(({ dir }) => dir), ...included.map((file) => file.path)];
  const parents = new Set(places.map((place) => path.dirname(place)));
  const repository = first && repositoryRoot(first.dir);
  return above.find((folder) => folder === repository) ?? above.findLast((folder) => parents.has(folder));
}
