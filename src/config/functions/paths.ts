import path from 'node:path';
import { defineFunction } from '../../hcl/eval/function.ts';
import { param } from '../../hcl/eval/param.ts';
import { textFunction } from '../../hcl/functions/result.ts';
import { STRING } from '../../hcl/values/type.ts';
import { stringValue } from '../../hcl/values/value.ts';
import { Cache } from '../../support/cache.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { ancestorsOf, forwardSlashes, relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { CONFIG_NAMES } from '../load/loader.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import type { Caller, TerragruntFunction } from './table.ts';

const FOUND_ABOVE = new Cache<Map<string, string | undefined>>('until-files-change');

const SEARCH_PARAMS = [
  param.optional(param.string('name')),
  param.optional(param.string('fallback')),
] as const;

/** A function of no arguments that gives text. */
export const textGetter =
  (text: (caller: Caller) => string): TerragruntFunction =>
  (caller) =>
    textFunction([], () => text(caller));

const pathGetter = (place: (caller: Caller) => string): TerragruntFunction =>
  textGetter((caller) => forwardSlashes(place(caller)));

const includeFunction =
  (text: (unitDir: string, includeDir: string) => string): TerragruntFunction =>
  (caller) =>
    defineFunction({
      params: [param.optional(param.string('label'))],
      // Terragrunt takes any number of labels, and looks at them only where it has to choose.
      variadic: param.string('label'),
      returns: STRING,
      run: (label, more) => stringValue(text(caller.file.dir, includeDirOf(caller, label, more.length > 0))),
    });

export const PATH_FUNCTIONS: Readonly<Record<string, TerragruntFunction>> = {
  get_terragrunt_dir: pathGetter(({ file }) => file.dir),
  get_original_terragrunt_dir: pathGetter(({ file }) => file.unit.dir),
  get_working_dir: pathGetter(({ file: { unit } }) => unit.context.workdirOf(unit)),
  get_repo_root: pathGetter(repoRootOf),
  get_path_from_repo_root: textGetter((caller) => relativePath(repoRootOf(caller), caller.file.dir)),
  get_path_to_repo_root: textGetter((caller) => relativePath(caller.file.dir, repoRootOf(caller))),
  get_parent_terragrunt_dir: includeFunction((_, includeDir) => forwardSlashes(includeDir)),
  path_relative_to_include: includeFunction((unitDir, includeDir) => relativePath(includeDir, unitDir)),
  path_relative_from_include: includeFunction(relativePath),
  find_in_parent_folders: (caller) =>
    defineFunction({
      params: SEARCH_PARAMS,
      returns: STRING,
      run: (name, fallback) => stringValue(findInParents(caller, name) ?? fallback ?? notFound(caller, name)),
    }),
};

function includeDirOf({ file, includes }: Caller, label: string | undefined, hasMore: boolean): string {
  if (file.origin?.kind === 'include') {
    const named = label === undefined ? undefined : includes?.().findLast(({ name }) => name === label);
    return path.dirname((named?.file ?? file).path);
  }
  const all = includes?.() ?? [];
  if (all.length === 0) return file.dir;
  const chosen = all.length === 1 ? all[0] : all.findLast(({ name }) => name === label && !hasMore);
  if (chosen) return path.dirname(chosen.file.path);
  const labels = all.map(({ name }) => name);
  throw new Diagnostic({
    summary:
      label === undefined || hasMore
        ? 'This file has several includes, so the call must name one'
        : `This file has no include labelled "${label}"`,
    fix:
      (hasMore ? undefined : didYouMean(label ?? '', labels)) ??
      `Pass one of these labels: ${labels.map((name) => `"${name}"`).join(', ')}.`,
  });
}

/** A shared file's include block looks past that file, so that each level of a tree can use one name. */
function searchedAbove({ file, includes }: Caller, names: readonly string[]): string {
  if (includes ?? !file.includer) return file.dir;
  const leadsToFile = (folder: string): boolean =>
    names.some((name) => path.join(folder, name) === file.path);
  return ancestorsOf(file.dir).find(leadsToFile) ?? file.dir;
}

function findInParents(caller: Caller, name: string | undefined): string | undefined {
  const { loader } = caller.file.unit;
  const names = name ? [name] : CONFIG_NAMES;
  const found = loader.caches.get(FOUND_ABOVE, name ?? '', () => new Map<string, string | undefined>());
  const search = (folder: string): string | undefined =>
    remember(found, folder, () => {
      const here = names.map((candidate) => path.join(folder, candidate, '.'));
      const above = path.dirname(folder);
      return (
        here.find((candidate) => loader.kindOf(candidate)) ?? (above === folder ? undefined : search(above))
      );
    });
  const file = search(path.dirname(searchedAbove(caller, names)));
  return file && forwardSlashes(file);
}

function notFound(caller: Caller, name = 'terragrunt.hcl'): never {
  const dir = searchedAbove(caller, [name]);
  const nearMiss = ancestorsOf(path.dirname(dir))
    .map((folder) => suggestPath(folder, path.join(folder, name)))
    .find(Boolean);
  throw new Diagnostic({
    summary: `There is no ${name} in any parent folder`,
    detail: `The search began in ${path.dirname(dir)} and went upwards.`,
    fix: nearMiss ?? 'Create it, or give a fallback as the second argument.',
  });
}

function repoRootOf({ file: { dir, unit } }: Caller): string {
  const root = repositoryRoot(dir, (place) => unit.loader.kindOf(place));
  if (root) return root;
  throw new Diagnostic({
    summary: `${dir} is not in a git repository`,
    fix: 'Run git init at the top of the tree, or build the path with find_in_parent_folders().',
  });
}
