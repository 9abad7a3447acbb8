import path from 'node:path';
import { STACK_FOLDER } from '../../config/schema/stack-schema.ts';
import { readSettings } from '../../pipelines/settings.ts';
import { abridge } from '../../report/text.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { SelectionRequest } from '../request.ts';
import { isFiltered, selectUnits } from '../select/selection.ts';
import { foldersOf, type Survey } from './survey.ts';

export interface EnvironmentUnits {
  readonly name: string;
  /** By folder: the name under which a unit pairs with those of other environments. */
  readonly units: ReadonlyMap<string, string>;
}

const stepsTo = (from: string, dir: string): string[] =>
  relativePath(from, dir)
    .split('/')
    .filter((step) => step !== STACK_FOLDER && step !== '.');

/** The nearest folder that holds all of these. */
export const commonFolder = (first: string, others: readonly string[]): string =>
  ancestorsOf(first).find((above) => others.every((other) => isWithin(above, other))) ?? first;

/** The folders that filters take. A stack's part counts as its units do. */
export async function chosenFolders(survey: Survey, request: SelectionRequest = {}): Promise<Set<string>> {
  const { project, root, parts } = survey;
  if (!isFiltered(project.cwd, request) && !request.shard) return new Set(foldersOf(survey));
  const { selected } = await selectUnits(project, request, root);
  const holders = selected.flatMap(ancestorsOf).filter((dir) => parts.has(dir));
  // Nothing is known of what these would hold, so they are reported whatever the filters.
  const failed = survey.problems
    .map(({ unit }) => unit)
    .filter((dir) => survey.units.every((unit) => unit.dir !== dir));
  return new Set([...selected, ...holders, ...failed]);
}

/** Those that are named, or else all: the pipeline's stages if it has any, or the folders whose units pair up. */
export async function environmentsOf(survey: Survey, names: readonly string[]): Promise<EnvironmentUnits[]> {
  const { cwd } = survey.project;
  const dirs = foldersOf(survey);
  const stages = await stagesIn(survey);
  const below = dirs.filter((dir) => isWithin(cwd, dir));
  const found = pairedFolders(cwd, below);
  if (names.length === 0) return stages.length > 0 ? stages : found;
  return names.map((name) => {
    const stage = stages.find((each) => each.name === name);
    if (stage?.units.size) return stage;
    const root = path.resolve(cwd, name);
    const own = dirs.filter((dir) => isWithin(root, dir));
    if (own.length > 0)
      return { name, units: new Map(own.map((dir) => [dir, stepsTo(root, dir).join('/')])) };
    const [match, ...more] = found.filter((each) => each.name.endsWith(`/${name}`));
    if (match && more.length === 0) return match;
    const known = (match ? [match, ...more] : [...stages, ...found]).map((each) => each.name);
    let summary = `There is no folder or stage ${name}`;
    if (match) summary = `Several environments are called ${name}`;
    else if (stage || isDirectory(root)) summary = `There are no units in ${name}`;
    const choices = known.length > 0 ? `Name one of ${abridge([...new Set(known)], 8)}.` : undefined;
    throw new Diagnostic({ summary, fix: (match ? undefined : didYouMean(name, known)) ?? choices });
  });
}

async function stagesIn(survey: Survey): Promise<EnvironmentUnits[]> {
  const { cwd } = survey.project;
  const stages = [];
  for (const { name, filters } of readSettings(cwd).stages ?? []) {
    const dirs =
      filters.length > 0 ? [...(await chosenFolders(survey, { filters, noFiltersFile: true }))] : [];
    const paths = dirs.map((dir) => [dir, stepsTo(cwd, dir)] as const);
    stages.push({ name, paths, steps: new Set(paths.flatMap(([, steps]) => steps)) });
  }
  return stages.map(({ name, paths, steps }, _, all) => {
    // What names a stage is in all of its paths, and in none of another's.
    const own = [...steps].filter(
      (step) =>
        paths.every(([, each]) => each.includes(step)) &&
        all.some((other) => other.paths.length > 0 && !other.steps.has(step)),
    );
    const nameOf = (each: readonly string[]): string => each.filter((step) => !own.includes(step)).join('/');
    return { name, units: new Map(paths.map(([dir, each]) => [dir, nameOf(each)])) };
  });
}

/** Cuts the paths at the depth at which the most units have a namesake, in the fewest environments. */
export function pairedFolders(cwd: string, dirs: readonly string[]): EnvironmentUnits[] {
  const paths = dirs.map((dir) => [dir, stepsTo(cwd, dir)] as const);
  let best = { score: -Infinity, environments: new Map<string, Map<string, string>>() };
  for (let depth = 1; depth === 1 || paths.some(([, steps]) => steps.length > depth); depth++) {
    const environments = new Map<string, Map<string, string>>();
    const uses = new Map<string, number>();
    for (const [dir, steps] of paths) {
      const cut = Math.min(depth, Math.max(1, steps.length - 1));
      const name = steps.slice(cut).join('/');
      remember(environments, steps.slice(0, cut).join('/') || '.', () => new Map()).set(dir, name);
      uses.set(name, (uses.get(name) ?? 0) + 1);
    }
    const paired = [...uses.values()].reduce((sum, count) => sum + (count > 1 ? count : 0), 0);
    const score = paired - environments.size;
    if (score > best.score) best = { score, environments };
  }
  return [...best.environments].map(([name, units]) => ({ name, units }));
}
