import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import type { Block, Body } from '../../hcl/syntax/ast.ts';
import { asTf, isCode, isOverride, parseModuleSource } from '../../module/files.ts';
import { backendIn } from '../../module/module.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory, readSource, realPath } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import type { Choices } from '../model/choices.ts';
import { isNamedIn } from '../model/unit-code.ts';
import { asChosen, chosenFor, regroup } from './regroup.ts';
import type { Context, Request } from '../model/context.ts';
import type { CopySet, EnvCopy, Place } from '../model/env-copy.ts';
import { itemsOf } from '../model/items.ts';
import { mapOrRefuse, Refused } from '../model/refusals.ts';
import { freeName, withUnixLines } from '../model/syntax.ts';
import { discover } from './discover.ts';
import { privateAmong } from './git.ts';
import type { LeftOut } from './left-out.ts';
import { isUnit } from './root-modules.ts';
import { movedWithUnit, readState, refuseIfLocked } from './state.ts';
import { inputsIn, readTfvars } from './tfvars.ts';

/** The folders as they are. */
export interface Survey {
  readonly sets: readonly CopySet[];
  /** The root modules that are in no set. */
  readonly leftOut: readonly LeftOut[];
  readonly isPrivate: (file: string) => boolean;
  /** The files of a root module, with paths from its folder. */
  readonly filesOf: (dir: string) => string[];
  readonly remarks?: readonly string[];
}

export async function surveyCopies(context: Context, request: Request, choices?: Choices): Promise<Survey> {
  const { root } = context;
  const discovered = discover(root, request, choices && ((dir) => !!chosenFor(choices, dir)));
  const { sets, roots, leftOut } = choices ? regroup(root, discovered, choices) : discovered;
  const all = sets.flatMap(({ places }) => places);
  const listings = new Map(all.map(({ dir }) => [dir, filesBelow(dir, roots)]));
  const files = all.flatMap((place) => {
    const names = [...(listings.get(place.dir) ?? []), ...spelledFor(place, request.backendConfig)];
    return names.map((name) => path.resolve(place.dir, name));
  });
  const privateFiles = await privateAmong(context, files);
  const isPrivate = (file: string): boolean => privateFiles.has(file);
  refuseLinksInto(listings, roots);
  const names = new Set<string>();
  return {
    filesOf: (dir) => filesBelow(dir, roots),
    isPrivate,
    leftOut,
    sets: mapOrRefuse(
      sets,
      ({ places }) => places[0]?.dir,
      ({ name: wanted, places }) => {
        const name = freeName([wanted], (each) => names.has(each));
        names.add(name);
        const copies = mapOrRefuse(
          places,
          ({ dir }) => dir,
          (place) => readCopy(place, listings.get(place.dir) ?? [], request, isPrivate),
        );
        return asChosen({ name, moduleDir: path.join(libraryFor(root, places), name), copies }, choices);
      },
    ),
  };
}

/** The nearest `modules` folder above the environments, so that the new module lies beside those that it calls. */
function libraryFor(root: string, places: readonly Place[]): string {
  const home = ancestorsOf(places[0]?.envDir ?? root).find(
    (folder) =>
      isWithin(root, folder) &&
      places.every(({ envDir }) => isWithin(folder, envDir)) &&
      isDirectory(path.join(folder, 'modules')),
  );
  return path.join(home ?? root, 'modules');
}

/** A root module that stays must not lose the files that it links to. */
function refuseLinksInto(listings: ReadonlyMap<string, readonly string[]>, roots: readonly string[]): void {
  for (const dir of roots.filter((each) => !listings.has(each))) {
    for (const link of readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink())) {
      const file = path.join(dir, link.name);
      const target = realPath(file);
      const [home] =
        [...listings].find(([folder, names]) => names.includes(relativePath(folder, target))) ?? [];
      if (!home) continue;
      const summary = `${file} is a link to ${target}, which the migration would move`;
      const fix = 'Replace the link with a copy, or migrate its folder too.';
      throw new Refused([{ dir: home, problem: { summary, fix } }]);
    }
  }
}

const NOT_THE_USERS = new Set(['.terraform', '.terragrunt-cache', '.git']);

const spelledFor = ({ env, dir }: Place, words: readonly string[]): string[] =>
  words.map((word) => word.replaceAll('{env}', env).replaceAll('{folder}', path.basename(dir)));

/** Files and links below the folder, without the root modules and units that are nested in it. */
function filesBelow(dir: string, roots: readonly string[], prefix = ''): string[] {
  return readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => !NOT_THE_USERS.has(name))
    .flatMap((entry) => {
      const full = path.join(dir, entry.name);
      if (!entry.isDirectory()) return [prefix + entry.name];
      return roots.includes(full) || isUnit(full) ? [] : filesBelow(full, roots, `${prefix}${entry.name}/`);
    })
    .sort();
}

function readCopy(
  place: Place,
  names: readonly string[],
  request: Request,
  isPrivate: (file: string) => boolean,
): EnvCopy {
  const { dir } = place;
  refuseIfLocked(dir, names);
  // Of x.tf and x.tofu each engine reads another, so such a pair moves as it is.
  const isPaired = (name: string): boolean =>
    names.some((other) => other !== name && asTf(other) === asTf(name));
  const isFolded = (name: string): boolean =>
    isCode(name) &&
    !name.endsWith('.json') &&
    !isOverride(name) &&
    !isPrivate(path.join(dir, name)) &&
    !isPaired(name);
  const sources = names.filter(isFolded).map((name) => withUnixLines(readSource(path.join(dir, name))));
  const others = names.filter((name) => !isFolded(name));
  for (const name of others) refuseUnmovable(dir, name);

  const items = itemsOf(sources);
  const state = readState(dir, items, others, spelledFor(place, request.backendConfig), isPrivate);
  const varFiles = spelledFor(place, request.varFile).map((name) => path.resolve(dir, name));
  const tfvars = readTfvars(dir, others, (file) => isPrivate(file) || varFiles.includes(file));
  const absent = varFiles.find((file) => !existsSync(file));
  if (absent) refuse(`There is no file at ${absent}`, 'Check --var-file.');
  // Found here, an error in such a file stops only its own set.
  for (const file of varFiles) inputsIn(readSource(file));

  // Hidden files, such as .gitignore and .terraform-version, hold for the folders below them as well.
  const travels = (name: string): boolean => {
    const [top = ''] = name.split('/');
    if (!top.startsWith('.') || name === LOCK_FILE || /\.tf(vars|state)/.test(name)) return true;
    if (state.secret?.file === path.join(dir, name)) return true;
    return isNamedIn(sources, top);
  };
  return {
    ...place,
    sources,
    items,
    tfvars,
    varFiles,
    files: others.filter((name) => travels(name) && !tfvars.some((file) => file.name === name && !file.kept)),
    state,
    newState: movedWithUnit(state, place),
    wiring: new Map(),
    dependencies: [],
    reach: [],
  };
}

/** Code that moves without being rewritten must mean the same in its new place. */
function refuseUnmovable(dir: string, name: string): void {
  const file = path.join(dir, name);
  if (!isCode(path.basename(name))) return;
  const source = readSource(file);
  const climbs = [...source.text.matchAll(/["}]\/?((?:\.\.\/)+)/g)].some(
    ([, steps = '']) => !isWithin(dir, path.resolve(path.dirname(file), steps)),
  );
  if (!climbs && !(isCode(name) && setsUpRoot(parseModuleSource(source)))) return;
  throw new Diagnostic({
    summary: `Cannot carry ${file} over with certainty`,
    detail:
      'Overrides, JSON, code that git ignores or encrypts, a .tofu file with a .tf file of its name, and modules inside the folder move as they are. So they cannot hold a backend, a variable, a remote state or a path out of the folder.',
    fix: 'Move that code into an ordinary .tf file, or the module out of the folder, and migrate again.',
  });
}

function setsUpRoot(body: Body): boolean {
  const readsState = ({ labels, body: inner }: Block): boolean =>
    labels[0] === 'terraform_remote_state' || inner.blocks.some(readsState);
  return (
    backendIn(body.blocks) !== undefined ||
    body.blocks.some((block) => block.type === 'variable' || readsState(block))
  );
}
