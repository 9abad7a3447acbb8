import path from 'node:path';
import { CONFIG_NAMES } from '../../config/load/loader.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { findFiles } from '../../graph/discovery.ts';
import { boundaryAt, withBoundaries, withinBoundaries } from '../../graph/filter/boundary.ts';
import { isForStacks, stackFilter } from '../../graph/filter/files.ts';
import { parseFilter } from '../../graph/filter/parse.ts';
import { movesFileFor, placeAfter, removalsIn } from '../../graph/moves/moves.ts';
import { undeclaredDependencies } from '../../graph/undeclared.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { count } from '../../report/text.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { removeContents } from '../../workdir/stacks/copy.ts';
import { expandStacks, stackHomeOf, type Stacks, type StackSearch } from '../../workdir/stacks/generate.ts';
import { type FrontEnd, warning } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { SelectionRequest, StackRequest, UnitsRequest } from '../request.ts';
import { noteStaleFolder, noteUngenerated, noteUnused, stacksBelow } from './discover.ts';
import { filtersOf } from './filters.ts';
import type { Selection } from './selection.ts';

type StackOptions = StackRequest & Pick<StackSearch, 'takes'>;

export function openStacks(project: Project, options: StackOptions, root = project.cwd): Promise<Stacks> {
  return withFetcher(project, options, (fetcher) => expand(project, options, { root, fetcher }));
}

/** Has `look` see the stacks as if they were generated. It gets the problems of those that cannot be. */
export function withStacksInMemory<T>(
  project: Project,
  { selection = {}, stacks }: UnitsRequest,
  look: (problems: readonly UnitProblem[]) => Promise<T>,
): Promise<T> {
  const options = { ...stacks, takes: stacksTakenBy(project.cwd, selection) };
  return withFetcher(project, options, async (fetcher) => {
    const problems: UnitProblem[] = [];
    if (!fetcher) await noteUngenerated(project, options.takes);
    await expand(project, options, {
      root: project.cwd,
      fetcher,
      inMemory: true,
      onFailure: (unit, { problem }) => void problems.push({ unit, problem }),
    });
    return look(problems);
  });
}

function withFetcher<T>(
  { processes }: Project,
  { noGenerate }: StackRequest,
  use: (fetcher: SourceFetcher | undefined) => Promise<T>,
): Promise<T> {
  const fetcher = noGenerate ? undefined : new SourceFetcher(processes);
  return use(fetcher).finally(() => fetcher?.dispose());
}

async function expand(
  project: Project,
  { noValidate, takes }: StackOptions,
  search: Pick<StackSearch, 'root' | 'fetcher' | 'inMemory' | 'onFailure'>,
): Promise<Stacks> {
  const survey = await stacksBelow(project, search.root);
  return expandStacks({
    ...search,
    loader: project.loader,
    context: project.context,
    noStackValidate: noValidate,
    takes: (dir) => survey?.isLive(dir) !== false && takes?.(dir) !== false,
  });
}

/** Generates the stacks, then selects units, leaving out those that no stack declares any more. */
export async function withStacks(
  project: Project,
  options: StackOptions,
  select: () => Promise<Selection>,
  root?: string,
): Promise<Selection> {
  const below = await openStacks(project, options, root);
  if (options.noGenerate) await noteUngenerated(project, options.takes);
  if (!root) await noteStaleFolder(project);
  const above = await stacksAbove(project, root ?? project.cwd);
  const isOrphan = (dir: string): boolean => (above ?? below).isOrphan(dir);
  if (!options.noGenerate) await clearRemoved(project, root ?? project.cwd, isOrphan);
  const selection = await select();
  const removed = new Set(selection.removed?.map(({ dir }) => dir));
  const orphans = selection.selected.filter((dir) => isOrphan(dir) && !removed.has(dir));
  await reportOrphans(project, orphans);
  const selected = selection.selected.filter((dir) => !isOrphan(dir));
  for (const { unit, problem } of undeclaredDependencies(selection.tree.graph, selected, isOrphan))
    selection.tree.units.get(unit)?.config.warn(problem);
  return { ...selection, selected };
}

/** Does for a generated unit whose removal is recorded what `rm` does for any other. */
async function clearRemoved({ loader }: Project, root: string, isOrphan: Stacks['isOrphan']): Promise<void> {
  const removed = removalsIn(await movesFileFor(loader, root)).filter(
    ({ dir }) => dir !== root && isWithin(root, dir) && isOrphan(dir),
  );
  for (const { dir } of removed) removeContents(dir);
  if (removed.length > 0) loader.caches.filesMayHaveChanged();
}

/** For a run that starts in a generated folder. A destroy there is how an undeclared unit is removed. */
async function stacksAbove(project: Project, root: string): Promise<Stacks | undefined> {
  const home = stackHomeOf(root);
  if (home === root || EngineCommand.of(project.context.args).completed(project.env).destroys)
    return undefined;
  const failed = warning(project.log, 'Cannot tell whether a stack still declares these units');
  return openStacks(project, { noGenerate: true }, home).catch(failed);
}

async function reportOrphans({ cwd, log, loader }: Project, orphans: readonly string[]): Promise<void> {
  for (const dir of orphans) {
    const file = await movesFileFor(loader, dir);
    const today = placeAfter(file?.moves ?? [], dir);
    let advice = 'Its resources may still exist: run destroy in that folder, then delete it.';
    if (removalsIn(file).some((removal) => removal.dir === dir || removal.dir === today))
      advice = 'Its removal is recorded, and run-all apply carries that out.';
    else if (today !== dir)
      advice = `It has moved to ${relativePath(cwd, today)}, which takes over its resources, so do not destroy it. Delete the old folder once the new one has been applied.`;
    log('warn', `No stack declares ${relativePath(cwd, dir)} any more, so it is left out. ${advice}`);
  }
}

/** For a command that works on whole stacks. */
export function openChosenStacks(
  project: Project,
  { selection = {}, stacks }: UnitsRequest,
): Promise<Stacks> {
  if (selection.filters?.map(parseFilter).every(isForStacks) === false)
    project.log('warn', 'Only a filter with "| type=stack" narrows this command. The others have no effect.');
  return openStacks(project, { ...stacks, takes: stacksTakenBy(project.cwd, selection) });
}

/** Says for a stack file's folder whether the filters take it. */
export function stacksTakenBy(cwd: string, selection: SelectionRequest): (dir: string) => boolean {
  const boundary = selection.boundary && boundaryAt(cwd, selection.boundary);
  const queries = filtersOf(cwd, selection).map((query) => withBoundaries(query, cwd, boundary));
  const tests = [stackFilter(queries, cwd), withinBoundaries(queries, boundary)];
  return (dir) => tests.every((passes) => passes(dir));
}

/** Writes the units that the stack files below the folder declare. */
export async function generateStacks(frontEnd: FrontEnd, request: UnitsRequest): Promise<void> {
  const project = openProject(frontEnd, request.project, ['stack'], true);
  const { units, isOrphan } = await openChosenStacks(project, request);
  const configs = findFiles(project.cwd, (name) => CONFIG_NAMES.includes(name), project.loader.options);
  await reportOrphans(project, configs.map((file) => path.dirname(file)).filter(isOrphan));
  noteUnused(project, (await stacksBelow(project))?.unused ?? []);
  if (units.size === 0) project.log('warn', 'No stack file below this folder declares a unit');
  else project.log('info', `Generated ${count(units.size, 'unit')}`);
}
