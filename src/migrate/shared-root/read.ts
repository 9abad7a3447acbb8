import { lstatSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { toJson } from '../../hcl/values/json.ts';
import { objectValue } from '../../hcl/values/value.ts';
import { isCode, isOverride, parseModuleSource } from '../../module/files.ts';
import { backendIn } from '../../module/module.ts';
import { isFile, readSource, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { arrivesIntact } from '../fold/types/as-input.ts';
import type { Context, Request } from '../model/context.ts';
import type { CopySet, EnvCopy, Remark, VarsFile } from '../model/env-copy.ts';
import { blockOf, type Items, itemsOf, typeOf } from '../model/items.ts';
import { groupedBy, withUnixLines } from '../model/syntax.ts';
import { privateAmong } from '../read/git.ts';
import { identityOf, readState, refuseIfLocked, wasInitialisedOtherwise } from '../read/state.ts';
import { inputsIn, readTfvars } from '../read/tfvars.ts';
import { environmentsOf, type EnvArguments } from './environments.ts';

export interface RootModule {
  readonly dir: string;
  /** For messages. */
  readonly shown: string;
  /** The files below it, without those of other root modules and of units. */
  readonly names: readonly string[];
  /** For its units. */
  readonly name: string;
  /** The folder that gets a folder for each environment. */
  readonly home: string;
  /** Whether a link leads to the file, which must then stay. */
  readonly isLinked: (file: string) => boolean;
}

/** A root module that serves several environments, as a set whose module is the folder itself. */
export async function readSharedRoot(
  context: Context,
  request: Request,
  module: RootModule,
  remark: Remark,
): Promise<CopySet | undefined> {
  const { dir, shown, names, name, home, isLinked } = module;
  const environments = environmentsOf(module, request, remark);
  if (environments.length === 0) return undefined;
  const at = (file: string): string => path.resolve(dir, file);
  const given = environments.flatMap(({ varFiles, backendConfig }) => [...varFiles, ...backendConfig]);
  const own = names.filter((each) => !each.includes('/'));
  const privateFiles = await privateAmong(context, [...own, ...given].map(at));
  const isPrivate = (file: string): boolean => privateFiles.has(file);
  refuseIfLocked(shown, names);

  const isPlain = (each: string): boolean => isCode(each) && !each.endsWith('.json') && !isOverride(each);
  for (const each of own.filter((file) => isCode(file) && !isPlain(file)))
    if (backendIn(parseModuleSource(readSource(at(each))).blocks))
      refuse(`Cannot carry over the backend in ${at(each)}`, 'Move it into an ordinary .tf file.');
  const sources = own.filter(isPlain).map((each) => withUnixLines(readSource(at(each))));
  const items = itemsOf(sources);
  const automatic = readTfvars(dir, own, () => true);
  const targets = given.map(at).filter(isFile).map(realPath);
  const isOwn = (file: string): boolean => targets.filter((each) => each === realPath(file)).length === 1;

  const copyFor = ({ env, varFiles, backendConfig, workspace }: EnvArguments): EnvCopy => {
    const absent = varFiles.map(at).find((file) => !isFile(file));
    if (absent) refuse(`There is no file at ${absent}`, 'Check --var-file.');
    const files = varFiles.map(at).map((file) => ({
      name: relativePath(dir, file),
      inputs: inputsIn(readSource(file)),
      kept:
        isLinked(file) ||
        !isOwn(file) ||
        !isWithin(dir, file) ||
        isPrivate(file) ||
        lstatSync(file).isSymbolicLink(),
    }));
    const state = readState(dir, items, [], backendConfig, isPrivate, true);
    const placed = { ...state, workspace: workspace === 'default' ? undefined : workspace };
    const envDir = path.join(home, env);
    const linkedBackends = backendConfig.map(at).filter(isLinked);
    return {
      env,
      envDir,
      dir,
      unitDir: path.join(envDir, name),
      sharesDir: true,
      sources,
      items,
      tfvars: withKept([...automatic, ...files], items, (file) => isPrivate(at(file))),
      varFiles: varFiles.map(at),
      files: names.filter((each) => !isPlain(each) && !linkedBackends.includes(at(each))),
      state: placed,
      newState: placed,
      wiring: new Map(),
      dependencies: [],
      reach: [],
    };
  };
  const copies = environments.map(copyFor);
  refuseDoubtfulStates(module, copies);
  return { name, moduleDir: dir, copies };
}

/**
 * A file becomes inputs only if each of its values still wins and arrives intact. Any file beats an input, and a
 * colleague's copy of a private file may set anything.
 */
function withKept(
  files: readonly VarsFile[],
  items: Items,
  isPrivate: (name: string) => boolean,
): VarsFile[] {
  const settled: VarsFile[] = [];
  for (const file of files) {
    const weaker = settled.filter(({ kept }) => kept);
    const fits = [...file.inputs].every(([name, { value }]) => {
      const declared = blockOf(items.get(`var.${name}`));
      const isBeaten = weaker.some((other) => other.inputs.has(name) || isPrivate(other.name));
      return declared && arrivesIntact(value, typeOf(declared)) && !isBeaten;
    });
    settled.push({ ...file, kept: file.kept || !fits });
  }
  return settled;
}

function refuseDoubtfulStates({ dir, shown }: RootModule, copies: readonly EnvCopy[]): void {
  const placeOf = ({ state }: EnvCopy): string =>
    identityOf(state) ?? `${toJson(objectValue(state.settings))} ${state.workspace}`;
  for (const same of groupedBy(copies, placeOf).values())
    if (same.length > 1)
      refuse(
        `${same.map(({ env }) => env).join(' and ')} of ${shown} would have one state`,
        'Pass what tells them apart, such as --backend-config key={env}/terraform.tfstate or --workspace {env}.',
      );
  if (copies.every(({ state }) => wasInitialisedOtherwise(dir, state)))
    refuse(
      `The last init of ${shown} was for a state that none of its environments names`,
      'Pass what you give to init with --backend-config. If the files are right, run init there first.',
    );
}
