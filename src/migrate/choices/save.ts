import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { printable } from '../../report/text.ts';
import { fsFailure } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { Request } from '../model/context.ts';
import { type CopySet, type EnvCopy, isSharedRoot } from '../model/env-copy.ts';
import { allEqual, groupedBy } from '../model/syntax.ts';
import type { Proposal } from '../proposal/propose.ts';
import type { Sharing } from '../units/share.ts';
import { VERSION } from '../model/choices.ts';

const HEADING = `# What "terrafold migrate" will do. Edit it, preview it with --proposal and this file's name,
# and then add --write. Paths are relative to the folder in which you run migrate.
`;
const ENVIRONMENTS = `
# The folders that get an env.hcl, each with its label. A label changes no value and no state's location.
`;
const SETS = `
# Each set becomes one module.
#   module     The module's name.
#   unit       The unit's name, where the environment's own folder holds the code.
#   split      Whether each module call gets its own unit and state.
#   folders    Remove a folder to leave it as it is, or move it to another set.
#   blocks     Each block that loses its environment's name, then the name that it gets.
#   variables  What each new variable or switch stands for, then its name. Change only the name.
`;
const ROOT_MODULES = `
# Each of these gets a unit for every environment that its var files, backend files or workspaces name.
# Rename the unit, or remove the entry to leave the folder as it is.
`;
const INCLUDES = `
# What these units share moves to _envcommon/NAME.hcl. Rename it, or remove a folder to leave it as it is.
`;

export function savedAdvice(
  root: string,
  file: string,
  { backendConfig, varFile, workspace = [] }: Request,
): string {
  const command = suggestedStateCommand(['migrate', '--proposal', file], root);
  const flags =
    backendConfig.length + varFile.length + workspace.length > 0
      ? 'Give it the same --backend-config, --var-file and --workspace, which are not saved.\n'
      : '';
  return `Saved ${printable(file)}, and wrote nothing else. Edit it, preview it with this command, and then add --write:\n  ${command}\n${flags}`;
}

interface Proposed {
  readonly sets: readonly CopySet[];
  readonly proposal?: Proposal;
  readonly sharing: Sharing;
  readonly split: boolean;
}

/** Holds names and paths, and no value from the code or the flags. It never replaces a file. */
export function saveChoices(root: string, file: string, proposed: Proposed): void {
  const shown = (dir = root): string => relativePath(root, dir) || '.';
  const copied = proposed.sets.filter((set) => !isSharedRoot(set));
  const labels = copied.flatMap(({ copies }) =>
    copies.map(({ envDir, env }) => [shown(envDir), env] as const),
  );
  const rootModules = proposed.sets
    .filter(isSharedRoot)
    .map(({ name, copies }) => ({ folder: shown(copies[0]?.dir), unit: name }));
  const includes = proposed.sharing.sets.map(({ file: shared, units }) => ({
    name: path.basename(shared, '.hcl'),
    folders: units.map(({ config }) => shown(config.dir)),
  }));
  const yaml = (comment: string, value: object): string => comment + stringify(value, { lineWidth: 0 });
  const sections = [
    yaml(HEADING, { version: VERSION }),
    copied.length > 0 && yaml(ENVIRONMENTS, { environments: new Map(labels) }),
    copied.length > 0 && yaml(SETS, { sets: copied.map((set) => entryFor(root, set, proposed)) }),
    rootModules.length > 0 && yaml(ROOT_MODULES, { root_modules: rootModules }),
    includes.length > 0 && yaml(INCLUDES, { includes }),
  ];
  try {
    writeFileSync(path.resolve(root, file), sections.filter(Boolean).join(''), { flag: 'wx' });
  } catch (error) {
    throw fsFailure(`Cannot save the proposal as ${file}`, error);
  }
}

function entryFor(root: string, { name, copies }: CopySet, { proposal, split }: Proposed): object {
  const isOwn = (copy?: EnvCopy): boolean => copies.some(({ dir }) => dir === copy?.dir);
  const folds = proposal?.folds.filter(({ set }) => isOwn(set.copies[0])) ?? [];
  const whole = folds.find(({ set }) => set.name === name && !set.copies[0]?.addresses)?.set;
  const inner = copies.find(({ dir, envDir }) => dir === envDir);
  const renames = proposal?.renamed.filter(isOwn).flatMap((copy) => copy.renames ?? []) ?? [];
  const claims = folds.flatMap(({ variables }) => variables.claims);
  // One line cannot hold two names, which the parts of a split may have had to take.
  const variables = [...groupedBy(claims, ({ key }) => key)]
    .filter(([, same]) => allEqual(same.map((claim) => claim.name)))
    .map(([key, [claim]]) => [key, claim?.name] as const);
  return {
    module: whole ? path.basename(whole.moduleDir) : name,
    unit: inner && path.basename(inner.unitDir),
    split,
    folders: copies.map(({ dir }) => relativePath(root, dir)),
    blocks: renames.length > 0 ? new Map(renames.map(({ to }) => [to, to.split('.').at(-1)])) : undefined,
    variables: variables.length > 0 ? new Map(variables) : undefined,
  };
}
