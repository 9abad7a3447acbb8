import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { CONFIG_NAMES } from '../../config/load/loader.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { backendIn, localSourceOf } from '../../module/module.ts';
import { asFailure, Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { isFile, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { namesStage } from '../find/layouts.ts';
import type { Contents } from '../find/sets.ts';
import { mapOrRefuse } from '../model/refusals.ts';
import { argumentOf, constantOf, stringIn } from '../model/syntax.ts';

/** What tells a copy from other code, and a root module from a called one. */
interface Traits {
  readonly contents: Contents;
  readonly calls: readonly string[];
  readonly hasBackend: boolean;
}

export const isUnit = (folder: string): boolean =>
  CONFIG_NAMES.some((name) => isFile(path.join(folder, name)));

const UNPARSED: Traits = { contents: undefined, calls: [], hasBackend: false };

export function foldersBelow(folder: string): string[] {
  const below = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name))
    .map((entry) => path.join(folder, entry.name));
  return [folder, ...below.sort().flatMap(foldersBelow)];
}

function traitsOf(folder: string): Traits {
  const bodies = moduleFilesIn(folder).map(parseModuleFile);
  const blocks = bodies.flatMap((body) => body.blocks);
  const owned = blocks.filter(({ type }) => /^(resource|module)$/.test(type));
  return {
    contents: new Map(
      owned.map(({ labels, body }) => [
        labels.join('.'),
        stringIn(constantOf(argumentOf(body, 'source')))?.replace(/^(\.\.\/)+|\?.*/g, ''),
      ]),
    ),
    calls: blocks
      .flatMap((block) => localSourceOf(block) ?? [])
      .map((source) => path.resolve(folder, source)),
    hasBackend: bodies.some((body) => backendIn(body.blocks)?.type === 'backend'),
  };
}

/** Of the folders that hold code and are no units. */
export function readTraits(
  folders: readonly string[],
  mayBeBroken: (folder: string) => boolean,
): Map<string, Traits> {
  const withCode = folders.filter((each) => moduleFilesIn(each).length > 0 && !isUnit(each));
  return new Map(
    mapOrRefuse(withCode, String, (folder): [string, Traits] => {
      try {
        return [folder, traitsOf(folder)];
      } catch (error) {
        const { problem } = asFailure(error);
        if (mayBeBroken(folder)) return [folder, UNPARSED];
        const fix = `${problem.fix ?? 'Mend it.'} To leave this folder out, use --exclude.`;
        throw new Diagnostic({ ...problem, fix });
      }
    }),
  );
}

/** The folders in which the engine is run: those that no code calls, and that are no library. */
export function rootModulesAmong(
  root: string,
  traits: ReadonlyMap<string, Traits>,
  units: readonly string[],
): string[] {
  // A unit's files are laid over its module, so a call that starts in one may end in the other.
  const inner = [...traits].flatMap(([folder, { calls }]) =>
    calls.filter((each) => isWithin(folder, each)).map((each) => path.relative(folder, each)),
  );
  const called = new Set([
    ...[...traits.values()].flatMap(({ calls }) => calls),
    ...units.flatMap((unit) => inner.map((each) => path.join(unit, each))),
    // A unit's own code is no business of a migration, so it may be broken.
    ...units.flatMap((unit) => ifValid(() => traitsOf(unit).calls) ?? []),
  ]);
  const isLibrary = (folder: string): boolean => /(^|\/)_?modules(\/|$)/.test(relativePath(root, folder));
  // Files that the environments link to may make a whole module, but no environment.
  const homesOf = (folder: string): string[] =>
    moduleFilesIn(folder).map((file) => path.dirname(realPath(file)));
  const linked = new Set([...traits.keys()].flatMap((each) => homesOf(each).filter((home) => home !== each)));
  const isShared = (folder: string): boolean =>
    linked.has(folder) &&
    !relativePath(root, folder).split('/').some(namesStage) &&
    !['.terraform', LOCAL_DEFAULTS.path].some((each) => existsSync(path.join(folder, each)));
  return [...traits]
    .filter(([folder]) => !isShared(folder))
    .filter(([folder, { hasBackend }]) => !called.has(folder) && (hasBackend || !isLibrary(folder)))
    .map(([folder]) => folder);
}
