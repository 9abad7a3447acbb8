/**
 * An edit to an included file may move the edges of a thousand units, and to find them all again takes too long
 * for an answer. This is what can be told of a unit by evaluating that file alone.
 */
import path from 'node:path';
import { openFilesReadBy } from '../../config/dependencies/edges.ts';
import type { ConfigFile } from '../../config/load/config-file.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isWithin, resolvePath } from '../../support/fs/paths.ts';
import { type EdgeChange, edgeVariablesOf } from './edge-text.ts';

/** The included files of which only an `EdgeChange` can move the unit's edges. May suspend. */
export function plainIncludesOf(unit: UnitConfig): string[] {
  const merged = ifValid(unit.file.mergedFiles) ?? [];
  const others = [...unit.opened.values()].filter((file) => !merged.includes(file));
  // Any expression may use the outputs that such a file reads, and that makes an edge.
  if (others.some(declaresDependency)) return [];
  const files = ifValid(unit.file.files) ?? [];
  const exposed = files
    .filter(({ body }) => edgeVariablesOf(body).all.has('include'))
    .flatMap((file) => file.includes().flatMap((include) => (include.exposed ? include.file.files() : [])));
  const shown = new Set([...others, ...exposed].map((file) => file.path));
  return merged.flatMap((file) =>
    file.origin?.kind === 'include' && !shown.has(file.path) ? file.path : [],
  );
}

/**
 * Where the paths of each file's own dependency blocks lead, also of those that are disabled or overridden. Whatever
 * the files merge into has no other path. Undefined if a path in one file may depend on another. May suspend.
 */
export function pathsNamedIn(files: readonly ConfigFile[]): string[] | undefined {
  const isTied = ({ body, own }: ConfigFile): boolean =>
    ['feature', 'dependency', 'include'].some((name) => edgeVariablesOf(body).inPaths.has(name)) ||
    own.blocks('dependency').some((block) => block.declares('expansion'));
  if (files.some(isTied)) return undefined;
  return files.flatMap(({ own, dir }) =>
    [
      ...own.blocks('dependency').flatMap((block) => ifValid(() => block.string('config_path')) ?? []),
      ...(ifValid(() => own.block('dependencies')?.strings('paths')) ?? []),
    ].flatMap((written) => (written ? resolvePath(dir, written) : [])),
  );
}

/** Whether a dependency's path may mean the unit in a folder: it may name that, a file in it, or a stack above it. */
export const mayLeadTo = (named: string, folder: string): boolean =>
  isWithin(named, folder) || (path.extname(named) !== '' && isWithin(path.dirname(named), folder));

export interface IncludedPart {
  readonly named: readonly string[];
  /** The config files that it opens. Those that the edits cannot have changed may be left out. */
  readonly opened: readonly string[];
}

/**
 * What some plain includes now bring to a unit, of which nothing must be evaluated yet. Undefined if only the whole
 * unit can tell. May suspend.
 */
export function includedPart(
  unit: UnitConfig,
  changes: ReadonlyMap<string, EdgeChange>,
): IncludedPart | undefined {
  const merged: ConfigFile[] = [];
  const unchanged = [unit.file];
  for (const [file, change] of changes) {
    const { range } = unit.loader.parse(file);
    const include = unit.openFile(file, { kind: 'include', by: unit.file, range });
    merged.push(...(ifValid(include.mergedFiles) ?? [include]));
    if (change !== 'reads') unchanged.push(include);
  }
  openFilesReadBy(unit, unchanged);
  const opened = [...unit.opened.values()];
  const named = pathsNamedIn(merged);
  if (!named || opened.some((file) => !merged.includes(file) && declaresDependency(file))) return undefined;
  return { named, opened: opened.map((file) => file.path) };
}

const declaresDependency = (file: ConfigFile): boolean =>
  ifValid(() => file.own.declares('dependency')) ?? false;
