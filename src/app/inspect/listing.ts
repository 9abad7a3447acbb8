import type { Section } from '../../config/schema/section.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { typedCommand } from '../../engine/command/typed.ts';
import { excludedUnits } from '../../graph/exclusions.ts';
import type { Component } from '../../graph/filter/match.ts';
import { pathLengths, reverseGraph, targetsOf } from '../../graph/order.ts';
import { configReadsOf, filesOf } from '../../graph/reads.ts';
import type { Shard } from '../../graph/shards.ts';
import { findStacks, type Tree } from '../../graph/tree.ts';
import type { Listed } from '../../report/listing.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { type FrontEnd, warning } from '../front-end.ts';
import { openProject, type Project, refuseCycles } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { noteUngenerated, stacksBelow, viewingStacks } from '../select/discover.ts';
import { applyFilters, filtersOf } from '../select/filters.ts';
import { takeShard } from '../select/selection.ts';

const MODULE_CODE = /\.((tf|tofu)(\.json)?|hcl)$/;

export interface ListingRequest extends UnitsRequest {
  /** Dependencies come first. */
  readonly ordered: boolean;
  /** Orders and excludes units as this engine command would. */
  readonly asCommand?: string;
  readonly dependencies: boolean;
  readonly noHidden: boolean;
  /** Asks for records, with these parts. */
  readonly described?: Parts;
}

type Parts = Readonly<Record<'exclude' | 'include' | 'reading' | 'dependencies', boolean>>;

type ListedComponent = Component & Listed;

export interface Listing {
  readonly tree: Tree;
  readonly items: readonly ListedComponent[];
  readonly records: readonly object[];
  /** 1 if units may be missing, or the order or the dependencies that were asked for may be wrong. */
  readonly exitCode: number;
}

/** The units and stacks to show, in order. */
export async function listComponents(frontEnd: FrontEnd, request: ListingRequest): Promise<Listing> {
  const { selection = {}, asCommand } = request;
  const command = asCommand ? typedCommand(asCommand.trim().split(/\s+/)) : undefined;
  const project = openProject(frontEnd, request.project, command?.args ?? ['find'], true);
  const terms = filtersOf(project.cwd, selection).flat();
  // A CI matrix is built from a git filter in a fresh clone. Other scripts expect folders that exist.
  if (selection.affected || terms.some(({ test }) => test.kind === 'git'))
    return viewingStacks(project, request, (problems) => list(project, request, command, problems), {
      renews: 'always',
    });
  await noteUngenerated(project);
  if (!request.dependencies) return list(project, request, command, []);
  // A dependency on a stack is one on each of its units, generated or not.
  return viewingStacks(project, request, (problems) => list(project, request, command, problems, true));
}

async function list(
  project: Project,
  request: ListingRequest,
  command: EngineCommand | undefined,
  ofStacks: readonly UnitProblem[],
  onlyOnDisk = false,
): Promise<Listing> {
  const { selection = {}, ordered, noHidden, described } = request;
  const { cwd, loader } = project;
  const survey = await stacksBelow(project);
  const stacks = findStacks(loader, cwd).filter((dir) => survey?.isLive(dir));
  const { tree, components } = await applyFilters(project, selection, cwd, stacks);
  const excluded = command ? await excludedUnits(tree, command.name, command.destroys) : undefined;
  const name = (dir: string): string => relativePath(cwd, dir);
  // A generated folder outlives its block.
  const removed = new Set(components.filter(({ removed }) => removed).map(({ dir }) => dir));
  const distinct = components
    .filter(({ config, dir }) => !(config && removed.has(dir)))
    .filter(({ dir }) => !onlyOnDisk || removed.has(dir) || isDirectory(dir));
  const items = (selection.shard ? inShard(project, tree, distinct, selection.shard) : distinct)
    .map((item) => ({
      ...item,
      path: name(item.dir),
      dependencies: item.config ? targetsOf(tree.graph, item.dir).map(name) : [],
    }))
    .filter((item) => !(item.config && excluded?.has(item.dir)) && !(noHidden && isHidden(item.path)))
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));

  for (const item of items) {
    if (item.removed)
      project.log('warn', `${item.path} was removed in git, and its resources may still exist`);
  }
  const problems = items.flatMap(
    ({ dir, config }) =>
      (config && tree.units.get(dir)?.problems.map((problem) => ({ unit: dir, problem }))) ?? [],
  );
  await project.report([...ofStacks, ...problems]);
  if (ordered) {
    await refuseCycles(project, tree);
    const graph = command?.destroys ? reverseGraph(tree.graph) : tree.graph;
    const lengths = pathLengths(graph, new Set(items.map(({ dir }) => dir)));
    items.sort((a, b) => (lengths.get(a.dir) ?? 1) - (lengths.get(b.dir) ?? 1));
  }
  const records: object[] = [];
  if (described) for (const item of items) records.push(await describeComponent(item, project, described));
  const fails = ofStacks.length > 0 || (problems.length > 0 && (ordered || request.dependencies));
  return { tree, items, records, exitCode: fails ? 1 : 0 };
}

/** The same split as a run's. Stacks and removed units, which do not run, go with the first shard. */
function inShard(project: Project, { graph }: Tree, all: readonly Component[], shard: Shard): Component[] {
  const units = all.filter(({ config }) => config).map(({ dir }) => dir);
  const own = new Set(takeShard(project, graph, units, shard));
  return all.filter(({ config, dir }) => (config ? own.has(dir) : shard.index === 1));
}

function isHidden(relative: string): boolean {
  return relative.split('/').some((part) => /^\.(?!\.?$|terragrunt-stack$)/.test(part));
}

/** A unit or a stack as Terragrunt's `find --json` describes it, with the parts that are asked for. */
async function describeComponent(
  { type, path, config, dependencies }: ListedComponent,
  { cwd, log }: FrontEnd,
  parts: Parts,
): Promise<object> {
  const name = (file: string): string => relativePath(cwd, file);
  const incomplete = `What is shown for ${path} may be incomplete`;
  const ask = async <T>(wanted: boolean, read: (settings: Section) => T): Promise<T | undefined> =>
    wanted ? config?.resolve(read).catch(warning(log, incomplete)) : undefined;
  const includes = await ask(parts.include, () => config?.file.includes());
  const reads = parts.reading && config ? await configReadsOf(config) : undefined;
  if (reads?.whyIncomplete) log('warn', `${incomplete}: ${reads.whyIncomplete}`);
  const files = reads && config ? filesOf(reads, config.loader, (file) => MODULE_CODE.test(file)) : [];
  const reading = files
    .filter((file) => config?.loader.kindOf(file) === 'file')
    .map(name)
    .sort();
  return {
    type,
    path,
    exclude: await ask(parts.exclude, excludeBlock),
    include: includes?.length
      ? Object.fromEntries(includes.map((include) => [include.name, name(include.file.path)]))
      : undefined,
    dependencies: parts.dependencies && dependencies.length > 0 ? dependencies : undefined,
    reading: reading.length > 0 ? reading : undefined,
  };
}

function excludeBlock(settings: Section): object | undefined {
  const block = settings.block('exclude');
  const written = (name: string): boolean | null =>
    block?.declares(name) ? (block.bool(name) ?? null) : null;
  return (
    block && {
      exclude_dependencies: written('exclude_dependencies'),
      no_run: written('no_run'),
      actions: block.strings('actions') ?? null,
      if: block.bool('if') ?? false,
    }
  );
}
