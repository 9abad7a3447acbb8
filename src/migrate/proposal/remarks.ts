import path from 'node:path';
import { backendType } from '../../backends/registry.ts';
import type { Environment } from '../../support/environment.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import {
  backendFilesOf,
  type CopySet,
  type EnvCopy,
  listed,
  type Remark,
  sampledBy,
} from '../model/env-copy.ts';
import { stringIn } from '../model/syntax.ts';
import { needsItsWorkspace, usesWorkspaces } from '../read/workspaces.ts';

/** What a person has to know about the folders, each point once. */
export function remarkOnFolders(root: string, sets: readonly CopySet[], remark: Remark): void {
  const copies = sets.flatMap((set) => set.copies);
  const nameOf = ({ dir }: EnvCopy): string => relativePath(root, dir);
  const where = (test: (copy: EnvCopy) => unknown, message: (names: string) => string): void => {
    const some = copies.filter(test);
    if (some.length > 0)
      remark(message(some.length === copies.length ? 'every folder' : some.map(nameOf).join(', ')));
  };
  where(
    ({ state }) => state.partial.length > 0,
    (names) => `The backend of ${names} is now complete, so init takes no -backend-config.`,
  );
  for (const copy of copies.filter(({ state }) => state.onlyInInit?.length))
    remark(
      `The last init of ${nameOf(copy)} also set ${copy.state.onlyInInit?.join(', ')}, which its unit will lack. Pass that with --backend-config, or credentials in the environment.`,
    );
  const libraryOf = (copy: EnvCopy): string =>
    path.dirname(sets.find((set) => set.copies.includes(copy))?.moduleDir ?? root);
  const advice = copies.some(({ reach }) => reach.some((target) => !isWithin(root, target)))
    ? 'Running migrate in the folder that holds them may spare that.'
    : 'Moving them below modules/ would spare that.';
  where(
    (copy) => copy.reach.some((target) => !isWithin(libraryOf(copy), target)),
    (names) =>
      `The code of ${names} reads files outside the new module's modules/, so each run copies all around them to its cache. ${advice}`,
  );
  where(
    ({ items }) => [...items.keys()].some((address) => /^local_(sensitive_)?file\./.test(address)),
    (names) =>
      `Files that local_file writes for ${names} under a relative path will land in the unit's cache.`,
  );
  where(
    ({ sources }) => new Set(sources.map((source) => path.extname(source.path))).size > 1,
    (names) => `The .tofu files of ${names} are folded with the .tf files, so Terraform would read them too.`,
  );
  where(
    ({ state }) => state.inCode,
    (names) =>
      `The backend of ${names} stays in its unit, as it was written. Give init what you gave it before.`,
  );
  where(
    ({ state }) => backendType(state.type).isService,
    (names) => `If the runs of ${names} execute remotely, check their working directory and variables.`,
  );
  where(
    usesWorkspaces,
    (names) =>
      `For ${names}, each person stays in the workspace that they selected in the old folder, and TF_WORKSPACE names another. A fresh clone starts in default, so set it in CI.`,
  );
  const lackedBy = ({ state }: EnvCopy): string[] =>
    (backendType(state.type).demandedKeys ?? []).filter((key) => !state.inCode && !state.settings.has(key));
  for (const key of new Set(copies.flatMap(lackedBy)))
    where(
      (copy) => lackedBy(copy).includes(key),
      (names) =>
        `The backend of ${names} names no ${key}, which Terragrunt demands. Add --backend-config ${key}=NAME.`,
    );
  where(
    ({ sources }) => sources.some(({ text }) => text.includes('\r\n')),
    (names) => `A heredoc in ${names} has CRLF line ends. They are part of its value, so they stay.`,
  );
  for (const copy of copies.filter((each) => needsItsWorkspace(each, copies)))
    remark(
      `Only the workspace "${copy.state.workspace}" tells the state of ${nameOf(copy)} from another folder's, so its unit uses that one for everyone.`,
    );

  const unloaded = copies.flatMap(unloadedVarFiles);
  if (unloaded.length > 0)
    remark(
      `The engine does not load ${listed(root, unloaded)} by itself. If you plan with -var-file, migrate with --var-file.`,
    );
  for (const copy of copies) {
    for (const [name, { value }] of copy.tfvars.flatMap(({ inputs }) => [...inputs]))
      if (stringIn(value)?.startsWith('../'))
        remark(
          `In ${nameOf(copy)}, var.${name} is a relative path, which now starts in the unit's cache. Make it an input that starts with get_terragrunt_dir().`,
        );
  }
}

export function remarkOnEnvironment(env: Environment, copies: readonly EnvCopy[], remark: Remark): void {
  for (const { inputs } of copies.flatMap(({ tfvars }) => tfvars.filter(({ kept }) => !kept)))
    for (const name of [...inputs.keys()].filter((each) => env[`TF_VAR_${each}`] !== undefined))
      remark(`TF_VAR_${name} is set. It lost to a tfvars file, but beats an input.`);
}

function unloadedVarFiles(copy: EnvCopy): string[] {
  const { dir, files, tfvars, varFiles } = copy;
  return files
    .filter((name) => /^[^/]*\.tfvars(\.json)?$/.test(name))
    .filter((name) => !sampledBy(name) && !tfvars.some((file) => file.name === name))
    .map((name) => path.join(dir, name))
    .filter((file) => !varFiles.includes(file) && !backendFilesOf(copy).includes(file));
}
