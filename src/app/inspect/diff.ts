import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { ValuePath } from '../../config/origins/value-path.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { overrideSource } from '../../config/sources/override.ts';
import { linkUnits } from '../../graph/tree.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { type Difference, differencesOf, onlyAt, type Resolved } from '../../report/values/comparison.ts';
import { inspectUnit } from '../../run/unit/inspect.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { inParallel } from '../../support/process/parallel.ts';
import { locationOf, moduleFolderOf } from '../../workdir/location.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project, refuseCycles } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { discoverUnits } from '../select/discover.ts';
import { selectUnits, warnIfNoUnits } from '../select/selection.ts';
import { sharesDataDir, withSession } from '../session.ts';
import { withCurrentStacks } from './current-stacks.ts';
import { moduleVariablesOf } from './module-variables.ts';

/** Each may start an engine for every dependency's outputs. */
const UNITS_AT_ONCE = 4;

const COMPARED = ['source', 'version', 'inputs'];
const NAME_A_FOLDER = "Name an environment's folder or a unit's, from the current folder.";

interface DiffRequest {
  readonly folders: readonly [left: string, right: string];
  readonly withOutputs: boolean;
  /** A unit is compared if it matches on either side. */
  readonly filters: readonly string[];
  /** The settings to compare. With none, all are. */
  readonly only: readonly ValuePath[];
}

interface Comparison {
  readonly differences: readonly Difference[];
  /** The number of units that either folder has. */
  readonly compared: number;
  /** A unit with a problem has no differences. */
  readonly problems: readonly UnitProblem[];
}

interface Side {
  readonly root: string;
  /** By their paths from the root. */
  readonly units: ReadonlyMap<string, UnitConfig>;
}

/** Compares the sources and resolved inputs of the units that have the same path in two folders. */
export async function compareFolders(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  diff: DiffRequest,
): Promise<Comparison> {
  const wrong = diff.only.find(([root]) => !COMPARED.includes(String(root)));
  if (wrong)
    throw new Diagnostic({
      summary: `diff does not compare ${wrong.join('.')}`,
      fix: 'Give --only source, inputs, or one input, as in inputs.tags.',
    });
  const project = openProject(frontEnd, request, ['plan'], true);
  const roots = diff.folders.map((folder) => path.resolve(project.cwd, folder));
  const absent = roots.find((root) => !isDirectory(root));
  if (absent) throw new Diagnostic({ summary: `The folder ${absent} does not exist`, fix: NAME_A_FOLDER });
  return withCurrentStacks(project, roots, async (isOrphan) => {
    const sides = [];
    for (const root of roots) sides.push(await sideAt(project, root, isOrphan));
    return compareSides(project, sides, diff);
  });
}

async function sideAt(project: Project, root: string, isOrphan: (dir: string) => boolean): Promise<Side> {
  const found = [...(await discoverUnits(project, root)).units.values()];
  const units = found.flatMap(({ external, config }) => (external || isOrphan(config.dir) ? [] : config));
  if (units.length === 0)
    throw new Diagnostic({ summary: `There are no units in ${root}`, fix: NAME_A_FOLDER });
  return { root, units: new Map(units.map((unit) => [relativePath(root, unit.dir), unit])) };
}

async function namesToCompare(
  project: Project,
  sides: readonly Side[],
  filters: readonly string[],
): Promise<string[]> {
  const chosen = new Set<string>();
  for (const { root, units } of sides) {
    const selection =
      filters.length > 0 ? await selectUnits(project, { filters, noFiltersFile: true }, root) : undefined;
    for (const [name, { dir }] of units) if (selection?.selected.includes(dir) ?? true) chosen.add(name);
  }
  warnIfNoUnits(project, [...chosen]);
  return [...chosen].sort();
}

async function compareSides(
  project: Project,
  sides: readonly Side[],
  { withOutputs, filters, only }: DiffRequest,
): Promise<Comparison> {
  await refuseCycles(project, await linkUnits(sides.flatMap(({ units }) => [...units.values()])));
  const names = await namesToCompare(project, sides, filters);
  const problems: UnitProblem[] = [];
  const inputNames = new Set<string>();
  const compare = async (session: Session, name: string): Promise<Difference[]> => {
    const pair = [];
    for (const { root, units } of sides) {
      const unit = units.get(name);
      const look = (parts: UnitParts): Promise<Resolved> => resolve(parts, project, root);
      const found = unit && (await inspectUnit(session, unit.file.path, withOutputs, look).catch(asFailure));
      if (found instanceof Diagnostic) problems.push({ unit: unit?.dir ?? root, problem: found.problem });
      else pair.push(found);
    }
    for (const known of pair.flatMap((side) => [side?.inputs, side?.variables.declared]))
      for (const input of known?.keys() ?? []) inputNames.add(input);
    return pair.length === 2 ? differencesOf(name, pair[0], pair[1]) : [];
  };
  const parallelism = sharesDataDir(project.env) ? 1 : UNITS_AT_ONCE;
  const byUnit = await withSession(project, { showsConfigOnly: true }, (session) =>
    inParallel(names, parallelism, (name) => compare(session, name)),
  );
  const absent = only.find(([, name]) => name !== undefined && !inputNames.has(String(name)));
  if (absent && problems.length === 0)
    throw new Diagnostic({
      summary: `None of these units has ${absent.slice(0, 2).join('.')}`,
      fix: 'Correct the name that you give to --only.',
    });
  return {
    differences: only.length > 0 ? onlyAt(byUnit.flat(), only) : byUnit.flat(),
    compared: names.length,
    problems: problems.sort((a, b) => (a.unit < b.unit ? -1 : 1)),
  };
}

async function resolve(parts: UnitParts, project: Project, root: string): Promise<Resolved> {
  const { cwd, locations } = project;
  const { unit } = parts;
  const variables = await moduleVariablesOf(parts, project);
  return unit.resolve((settings) => {
    const location = locationOf(unit, locations);
    // Units at different depths spell the same local module differently.
    const folder = moduleFolderOf(location);
    const source =
      location.source?.address.kind === 'local'
        ? relativePath(isWithin(root, folder) ? root : cwd, folder)
        : overrideSource(settings.block('terraform')?.string('source'), locations);
    const address = location.source?.address;
    const version = address?.kind === 'registry' ? address.constraint : undefined;
    return { source, version, inputs: entriesOf(settings.value('inputs')), variables };
  });
}
