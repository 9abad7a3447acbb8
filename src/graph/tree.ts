import path from 'node:path';
import { dependenciesOf } from '../config/dependencies/edges.ts';
import type { ConfigFile } from '../config/load/config-file.ts';
import { AUTOINCLUDE_NAME, type ConfigLoader } from '../config/load/loader.ts';
import type { UnitContext } from '../config/load/context.ts';
import { type Target, UnitConfig } from '../config/load/unit.ts';
import { SIGNATURE } from '../config/schema/schema.ts';
import { isStackFile, STACK_NAME } from '../config/schema/stack-schema.ts';
import { moduleFilesIn } from '../module/files.ts';
import { Cache } from '../support/cache.ts';
import { asFailure, ifValid, orElse, type Problem } from '../support/diagnostic.ts';
import { readBytes, realPath } from '../support/fs/files.ts';
import { ancestorsOf, isWithin } from '../support/fs/paths.ts';
import { settle } from '../support/suspend.ts';
import { findFiles } from './discovery.ts';
import type { Edge, Graph } from './graph.ts';

interface TreeUnit {
  /** Evaluated without any unit's outputs. */
  readonly config: UnitConfig;
  /** Not found by the search, but named by a unit that was. */
  readonly external: boolean;
  /** Why some of its edges may be missing. */
  readonly problems: readonly Problem[];
}

/** The units below a folder, and all that they depend on, by their folders. */
export interface Tree {
  readonly units: ReadonlyMap<string, TreeUnit>;
  readonly graph: Graph;
}

const CONFIG_FILES = new Cache<readonly string[]>('until-files-change');

/** One search serves for units and for stacks. */
function configFilesBelow(loader: ConfigLoader, root: string): readonly string[] {
  const names = [...loader.unitNames, AUTOINCLUDE_NAME, STACK_NAME];
  return loader.caches.get(CONFIG_FILES, root, () =>
    findFiles(root, (name) => names.includes(name), loader.options, loader.list),
  );
}

/** The folders of the stack files on disk, in a folder and below it. */
export function findStacks(loader: ConfigLoader, root: string): string[] {
  return configFilesBelow(loader, root)
    .filter(isStackFile)
    .map((file) => path.dirname(file));
}

/** The units in a folder and below it. `context` must not read outputs. */
export async function findUnits(
  loader: ConfigLoader,
  context: UnitContext,
  root: string,
): Promise<UnitConfig[]> {
  const isUnit = (name: string): boolean => loader.unitNames.includes(name);
  const assumed = [...loader.assumed.filesAt(root), ...loader.newFilesBelow(root)].filter((file) =>
    isUnit(path.basename(file)),
  );
  const listed = configFilesBelow(loader, root).filter((file) => !isStackFile(file));
  const autoincludes = new Set(listed.filter((file) => file.endsWith(path.sep + AUTOINCLUDE_NAME)));
  const patched = new Set([...autoincludes].map((file) => path.dirname(file)));
  const files = [...listed.filter((file) => !autoincludes.has(file)), ...assumed].sort();
  const byFolder = new Map(files.map((file) => [path.dirname(file), file]));
  for (const [folder, file] of byFolder) loader.noteUnit(folder, file, patched.has(folder));
  const candidates = [...byFolder.values()].map((file) => new UnitConfig(loader, file, context));
  const shared = new Set<string>();
  const aboveBroken = new Set<string>();
  for (const unit of candidates) {
    // Finding the edges meets any error again, and reports it.
    const included = await orElse(undefined, settle(unit.file.files));
    if (!included) for (const folder of ancestorsOf(path.dirname(unit.dir))) aboveBroken.add(folder);
    for (const file of included?.flatMap((part) => (part.includer ? part.path : [])) ?? []) {
      if (byFolder.get(path.dirname(file)) === file && isWithin(path.dirname(file), unit.dir))
        shared.add(file);
    }
  }
  return candidates.filter((unit) => {
    const included = shared.has(unit.file.path);
    if ((!included && !aboveBroken.has(unit.dir)) || holdsCode(unit.dir)) return true;
    // A root terragrunt.hcl is there to be included. One with a source might be meant as a unit too.
    const hasSource = setsSource(unit);
    if (included && hasSource)
      loader.options.log(
        'warn',
        `${unit.file.path} is left out as a root file, since units below include it. If it is a unit too, run it in its own folder.`,
      );
    return !included && hasSource;
  });
}

/** A run in a root's folder may have left generated files there. */
function holdsCode(folder: string): boolean {
  return moduleFilesIn(folder).some((file) => !readBytes(file).includes(SIGNATURE));
}

export function setsSource({ file }: UnitConfig): boolean {
  const sets = (part?: ConfigFile): boolean => part?.own.block('terraform')?.declares('source') ?? false;
  return ifValid(() => sets(file) || sets(file.autoinclude())) ?? false;
}

/** Finds the edges of these units, and of every unit that they lead to. */
export async function linkUnits(found: readonly UnitConfig[]): Promise<Tree> {
  const configs = new Map(found.map((config) => [config.dir, config]));
  const units = new Map<string, TreeUnit>();
  const graph = new Map<string, Edge[]>();
  let byRealPath: Map<string, string> | undefined;

  const folderOf = (configPath: string, from: UnitConfig): string => {
    const folder = path.dirname(configPath);
    if (configs.has(folder)) return folder;
    // A path through a link must lead to the same unit, or the edge would order nothing.
    byRealPath ??= new Map([...configs.keys()].map((dir) => [realPath(dir), dir]));
    const real = realPath(folder);
    const known = byRealPath.get(real);
    if (known) return known;
    byRealPath.set(real, folder);
    configs.set(folder, new UnitConfig(from.loader, configPath, from.context));
    return folder;
  };

  for (const [dir, config] of configs) {
    const { targets, problems } = await dependenciesOf(config);
    units.set(dir, { config, problems, external: units.size >= found.length });
    graph.set(dir, edgesTo(targets, config, folderOf));
  }
  return { units, graph };
}

/** One edge for each unit among the targets. `folderOf` gives the folder by which the graph knows a unit. */
export function edgesTo(
  targets: readonly Target[],
  from: UnitConfig,
  folderOf: (configPath: string, from: UnitConfig) => string,
): Edge[] {
  const edges = new Map<string, Edge>();
  for (const { configPath, range } of targets) {
    const to = folderOf(configPath, from);
    const otherFileHere = to === from.dir && path.basename(configPath) !== path.basename(from.file.path);
    if (!edges.has(to) && !otherFileHere) edges.set(to, { to, range });
  }
  return [...edges.values()];
}

export function configsOf({ units }: Tree, dirs: readonly string[]): UnitConfig[] {
  return dirs.flatMap((dir) => units.get(dir)?.config ?? []);
}

/** What kept the edges of these units from being found. */
export function edgeProblems({ units }: Tree, dirs: Iterable<string>): { unit: string; problem: Problem }[] {
  return [...dirs].flatMap((unit) => units.get(unit)?.problems.map((problem) => ({ unit, problem })) ?? []);
}

/** Why a unit cannot be evaluated, as far as that shows without running a command or reading state. */
export async function problemsOf({ config, problems }: TreeUnit): Promise<readonly Problem[]> {
  if (problems.length > 0) return problems;
  config.skipsSlowCalls = true;
  const failure = await config.resolve(() => config.file.evaluateLocals()).catch(asFailure);
  return failure ? [failure.problem] : [];
}
