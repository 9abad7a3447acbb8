import path from 'node:path';
import { UnitConfig } from '../../config/load/unit.ts';
import type { GitTest } from '../../graph/filter/parse.ts';
import type { Graph } from '../../graph/graph.ts';
import {
  type MovesFile,
  movesFileFor,
  placeAfter,
  type Removal,
  removalsIn,
} from '../../graph/moves/moves.ts';
import { connectedGroups, packShards, type Shard } from '../../graph/shards.ts';
import { linkUnits, type Tree } from '../../graph/tree.ts';
import { isFile } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import type { FrontEnd } from '../front-end.ts';
import { ownConfigPath, type Project } from '../project.ts';
import type { SelectionRequest } from '../request.ts';
import { discoverUnits } from './discover.ts';

/** A group this many times the size of an even share is worth a warning. */
const LOPSIDED = 1.5;

export interface Selection {
  readonly tree: Tree;
  /** The folders of the units that the command is for. */
  readonly selected: readonly string[];
  /** For each unit that a git filter chose, the second of its commits. */
  readonly refs?: ReadonlyMap<string, string>;
  /** The units that the first commit of a git filter has, and the second lacks, with no record of why. */
  readonly removed?: readonly { readonly dir: string; readonly range: GitTest }[];
  /** The recorded removals that the filters take, whether or not they have been carried out. */
  readonly removals?: readonly Removal[];
  /** Units that change only after this run's removals, as those of a pipeline's later stages do. */
  readonly appliedLater?: readonly string[];
  /** Present for a shard: what all the shards select. */
  readonly unsharded?: readonly string[];
}

/** The units below `root` that the request chooses. */
export async function selectUnits(
  project: Project,
  request: SelectionRequest = {},
  root = project.cwd,
): Promise<Selection> {
  const all = await filterUnits(project, request, root);
  if (!request.shard) return all;
  return {
    ...all,
    unsharded: all.selected,
    selected: takeShard(project, all.tree.graph, all.selected, request.shard),
  };
}

/** Without a request, the unit in the folder alone. */
export async function selectOwnOr(
  project: Project,
  request: SelectionRequest | undefined,
): Promise<Selection> {
  if (request) return selectUnits(project, request);
  const own = new UnitConfig(project.loader, ownConfigPath(project), project.context);
  return { tree: await linkUnits([own]), selected: [own.dir] };
}

async function filterUnits(project: Project, request: SelectionRequest, root: string): Promise<Selection> {
  const file = await movesFileFor(project.loader, root);
  const below = removalsIn(file).filter(
    ({ dir, later }) => isWithin(root, dir) || isWithin(root, placeAfter(later, dir)),
  );
  if (isFiltered(project.cwd, request)) {
    const { applyFilters } = await import('./filters.ts');
    const { tree, components, ranges } = await applyFilters(
      project,
      request,
      root,
      [],
      below.map(({ dir }) => dir),
    );
    const removals = below.filter(({ dir }) => components.some((one) => one.recorded && one.dir === dir));
    const byGit = [...ranges].filter(([{ type }]) => type === 'unit');
    const removed = byGit
      .filter(([unit]) => unit.removed && !isRecorded(project, file, unit.dir))
      .map(([{ dir }, range]) => ({ dir, range }));
    const names = removed.map(({ dir }) => relativePath(project.cwd, dir)).join(', ');
    if (removed.length > 0 && !request.destroysRemoved)
      project.log(
        'warn',
        `These were removed in git, and their resources may still exist: ${names}. To destroy them, pass --filter-allow-destroy to run --all apply.`,
      );
    const refs = new Map(byGit.map(([{ dir }, { to }]) => [dir, to]));
    const chosen = new Set(components.filter(({ config }) => config).map(({ dir }) => dir));
    return {
      tree,
      selected: [...tree.units.keys()].filter((dir) => chosen.has(dir)),
      refs,
      removed,
      removals,
    };
  }
  const tree = await discoverUnits(project, root);
  const selected = [...tree.units]
    .filter(([, { external }]) => !external || request.withExternal)
    .map(([dir]) => dir);
  return { tree, selected, removals: below };
}

/** Whether the moves file says what has become of a unit that is gone. */
function isRecorded({ loader }: Project, file: MovesFile | undefined, gone: string): boolean {
  const today = placeAfter(file?.moves ?? [], gone);
  if (today !== gone && loader.configAt(today)) return true;
  return removalsIn(file).some(({ dir, earlier }) => dir === gone || dir === placeAfter(earlier, gone));
}

/** The files that list filters and excluded folders, where they apply. */
export function listFiles(cwd: string, request: SelectionRequest): { filters?: string; excludes?: string } {
  const locate = (named: string | undefined, usual: string): string | undefined => {
    const file = path.resolve(cwd, named ?? usual);
    return (named && named !== usual) || isFile(file) ? file : undefined;
  };
  return {
    filters: request.noFiltersFile ? undefined : locate(request.filtersFile, '.terragrunt-filters'),
    excludes: locate(request.excludesFile, '.terragrunt-excludes'),
  };
}

export function isFiltered(cwd: string, request: SelectionRequest): boolean {
  const { filters, includeDirs, excludeDirs, reading, affected, old } = request;
  const lists = [filters, includeDirs, excludeDirs, reading, old?.includeDirs, old?.includersOf];
  return (
    lists.some((list) => list?.length) ||
    Boolean(affected || request.boundary || old?.onlyIncluded) ||
    Object.values(listFiles(cwd, request)).some(Boolean)
  );
}

/** A misspelt filter must not pass for a clean result. */
export function warnIfNoUnits({ log }: FrontEnd, selected: readonly string[]): void {
  if (selected.length === 0) log('warn', 'No unit is selected. Check the filters and the folder.');
}

export function noteExternalUnits({ cwd, log }: FrontEnd, { tree, selected }: Selection): void {
  const chosen = new Set(selected);
  const needed = new Set(selected.flatMap((dir) => (tree.graph.get(dir) ?? []).map(({ to }) => to)));
  const left = [...needed]
    .filter((dir) => tree.units.get(dir)?.external && !chosen.has(dir))
    .map((dir) => relativePath(cwd, dir));
  if (left.length > 0)
    log(
      'info',
      `Not running these dependencies outside the current folder (--queue-include-external would): ${left.join(', ')}`,
    );
}

/** One shard's part of the units, in their order. */
export function takeShard(
  { cwd, log }: FrontEnd,
  graph: Graph,
  units: readonly string[],
  { index, count }: Shard,
): string[] {
  const groups = connectedGroups(graph, units);
  const [largest = []] = groups;
  if (largest.length > LOPSIDED * Math.ceil(units.length / count))
    log(
      'warn',
      `The shards are lopsided: dependencies join ${largest.length} of the ${units.length} units, among them ${relativePath(cwd, largest[0] ?? '')}, so they stay in one. To spread their apply over machines, see terrafold ci --help.`,
    );
  const own = new Set(packShards(groups, count)[index - 1]);
  return units.filter((unit) => own.has(unit));
}
