import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { asTf } from '../../module/files.ts';
import { namesIn } from '../../support/fs/files.ts';
import { ancestorsOf } from '../../support/fs/paths.ts';
import type { Fold } from '../share/set.ts';
import { declarationOf } from '../fold/variables/variables.ts';
import { type Changes, type Content, type EnvCopy, isSharedRoot } from '../model/env-copy.ts';
import { codeOf, filesOf, type Piece, referencesOf } from '../model/items.ts';
import { allEqual, fileOf, freeName, groupedBy } from '../model/syntax.ts';
import type { Unit } from '../model/unit.ts';
import { inputLine } from '../read/tfvars.ts';
import { movedFileOf } from '../rename/report.ts';
import { changeSharedRoot } from '../shared-root/layout.ts';
import { backendsOf } from './backend.ts';
import { envConfig, envWideInputs, rootConfig, type Scheme, unitConfig } from './configs.ts';
import type { Placed } from './files.ts';
import { GUARD, GUARD_FILE, needsGuard } from './guard.ts';
import { keepStrayComments } from './stray-comments.ts';

/** Every file that the migration writes or removes. `originals` are the folders as they were read. */
export function layOut(
  root: string,
  originals: readonly EnvCopy[],
  folds: readonly Fold[],
  placed: readonly Placed[],
  leftInPlace: ReadonlySet<string>,
): Changes {
  const changes: Changes = new Map();
  for (const { dir, sources, tfvars, files } of originals.filter(({ sharesDir }) => !sharesDir)) {
    const others = [...tfvars.map(({ name }) => name), ...files].map((name) => path.join(dir, name));
    for (const file of [...sources.map((source) => source.path), ...others])
      if (!leftInPlace.has(file)) changes.set(file, undefined);
  }
  const put = (file: string, content: Content): void => {
    if (changes.get(file) || (!changes.has(file) && lstatSync(file, { throwIfNoEntry: false }))) {
      refuse(
        `The migration needs to write ${file}, which is taken`,
        'Move it out of the way, or choose another --name.',
      );
    }
    changes.set(file, content);
  };
  for (const { target, content } of placed) put(target, content);

  const providers = folds.map(({ shared }) => shared.filter(suitsRoot));
  const sharesProviders = providers.every(({ length }) => length > 0) && allEqual(providers.map(codeOf));
  const namesTaken = new Set(placed.map(({ target }) => asTf(path.basename(target))));
  for (const fold of folds) {
    if (isSharedRoot(fold.set)) {
      changeSharedRoot(changes, fold, originals);
      for (const name of namesIn(fold.set.moduleDir)) namesTaken.add(asTf(name));
      continue;
    }
    const files = moduleFilesOf(fold, sharesProviders);
    for (const [name, text] of files) {
      // A unit's file would replace the module's file of the same name.
      const isHidden = (stem: string): boolean =>
        placed.some(({ target }) => asTf(path.basename(target)) === `${stem}.tf`);
      const file = `${freeName([name.slice(0, -'.tf'.length)], isHidden)}.tf`;
      put(path.join(fold.set.moduleDir, inDialectOf(fold, file)), { text });
      namesTaken.add(file);
    }
  }
  const freeFile = (stems: readonly string[], ending = '.tf'): string =>
    freeName(stems, (stem) => namesTaken.has(stem + ending)) + ending;
  // A shared root keeps its backend block, which only an override may replace.
  const backendFile = folds.some(({ set }) => isSharedRoot(set))
    ? freeFile(['backend', 'generated'], '_override.tf')
    : freeFile(['backend', 'backend_generated']);
  const providerFile = freeFile(['provider', 'provider_generated']);
  namesTaken.add(backendFile).add(providerFile);

  const foldedUnits = folds.flatMap((fold) => fold.units.map((unit) => ({ fold, unit })));
  const copies = foldedUnits.map(({ unit }) => unit.copy);
  // A file of that name anywhere above a unit is someone else's, and must be neither found nor hidden.
  const above = [...new Set(copies.flatMap(({ unitDir }) => ancestorsOf(unitDir)))];
  const freeConfig = (stem: string): string =>
    `${freeName([stem, `${stem}-${folds[0]?.set.name}`], (name) => above.some((folder) => existsSync(path.join(folder, `${name}.hcl`))))}.hcl`;
  const scheme: Scheme = {
    rootFile: freeConfig('root'),
    envFile: freeConfig('env'),
    backends: backendsOf(root, copies, backendFile),
    engine: allEqual(copies.map(({ engine }) => engine)) ? copies[0]?.engine : undefined,
    envWide: envWideInputs(foldedUnits),
  };
  const provider = sharesProviders ? { file: providerFile, code: codeOf(providers[0] ?? []) } : undefined;
  put(path.join(root, scheme.rootFile), { text: rootConfig(scheme, provider) });

  for (const folded of foldedUnits) {
    const { unitDir } = folded.unit.copy;
    put(path.join(unitDir, 'terragrunt.hcl'), { text: unitConfig(scheme, folded) });
    if (needsGuard(folded.unit)) put(path.join(unitDir, GUARD_FILE), { text: GUARD });
    for (const [name, text] of unitFilesOf(folded.unit, freeFile))
      put(path.join(unitDir, inDialectOf(folded.fold, name)), { text });
  }
  for (const [envDir, inEnv] of groupedBy(foldedUnits, ({ unit }) => unit.copy.envDir))
    put(path.join(envDir, scheme.envFile), { text: envConfig(scheme, inEnv) });
  keepStrayComments(changes, originals, folds, path.join(root, scheme.rootFile));
  for (const [file, content] of changes)
    if (content && 'from' in content && content.from === file) changes.delete(file);
  return changes;
}

/** Code that was all in .tofu files stays in such files. */
function inDialectOf({ set }: Fold, name: string): string {
  const isTofu = set.copies.every(({ sources }) => sources.every((source) => source.path.endsWith('.tofu')));
  return isTofu ? name.replace(/\.tf$/, '.tofu') : name;
}

const OVERRIDE_HEADING = "# The engine adds these settings to the module's blocks of the same name.";

/** By name. With `sharesProviders`, the providers go in `root.hcl` instead. */
function moduleFilesOf(fold: Fold, sharesProviders: boolean): Map<string, string> {
  const files = filesOf(fold.shared.filter((piece) => !sharesProviders || !suitsRoot(piece)));
  const declarations = declarationsOf(fold);
  if (declarations.length > 0) files.set('variables.tf', fileOf(files.get('variables.tf'), ...declarations));
  if (files.size === 0) files.set('main.tf', '# Each environment has all of its code in its unit.\n');
  return files;
}

/** The code and values that one environment keeps for itself, each with the name of its file. */
function unitFilesOf(
  { copy, own, replacements, overrides, tfvars }: Unit,
  freeFile: (stems: readonly string[]) => string,
): [string, string][] {
  const files: [string, string][] = [];
  const stem = copy.env.replace(/override$/, 'own');
  if (own.length > 0) files.push([freeFile([stem, `${stem}_only`]), codeOf(own)]);
  const moved = movedFileOf(copy);
  if (moved) files.push([freeFile(['moved', 'moved_names']), moved]);
  files.push(...filesOf(replacements));
  if (overrides.length > 0) files.push([`${stem}_override.tf`, fileOf(OVERRIDE_HEADING, ...overrides)]);
  // The weakest of the files that were folded is weaker than all that stay.
  const weakest = copy.tfvars[0]?.name.replace(/\.json$/, '') ?? 'terraform.tfvars';
  if (tfvars.size > 0) files.push([weakest, fileOf([...tfvars].map(inputLine).join('\n'))]);
  return files;
}

function declarationsOf({ variables: { envVariable, added } }: Fold): string[] {
  const env = `variable "${envVariable}" {\ndescription = "The name of the environment"\ntype = string\n}`;
  return [...(envVariable ? [env] : []), ...added.map((each) => declarationOf(each, added))];
}

/** A provider that needs nothing but variables, and that a heredoc can hold without changing it. */
function suitsRoot({ item, text }: Piece): boolean {
  return (
    item.address.startsWith('provider.') &&
    !/<<|[$%][$%]\{|^\s*EOF\s*$/m.test(text) &&
    referencesOf(item).every(({ root }) => root === 'var')
  );
}
