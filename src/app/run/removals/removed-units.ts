import path from 'node:path';
import type { UnitConfig } from '../../../config/load/unit.ts';
import { mergeBase } from '../../../graph/filter/git.ts';
import type { GitTest } from '../../../graph/filter/parse.ts';
import { findUnits, linkUnits, type Tree } from '../../../graph/tree.ts';
import { Diagnostic, orElse } from '../../../support/diagnostic.ts';
import { isWithin, relativePath } from '../../../support/fs/paths.ts';
import { git } from '../../../support/process/git.ts';
import { stateAddressOf, type UnitState } from '../../../workdir/states/address.ts';
import type { Project } from '../../project.ts';
import { type Checkout, generateIn, inCheckout } from '../../select/checkout.ts';
import type { Selection } from '../../select/selection.ts';
import { surroundingUnits } from '../selected/surrounding-units.ts';

const BY_HAND =
  'Run destroy in it from a commit that has it. To run the other units, leave out --filter-allow-destroy.';

/** A unit that the first commit gained after the two parted looks removed, and is somebody's new work. */
export async function trulyRemoved(
  project: Project,
  removed: readonly string[],
  range: GitTest,
): Promise<readonly string[]> {
  const { cwd, loader, log } = project;
  const files = removed.flatMap((dir) =>
    loader.unitNames.map((name) => relativePath(cwd, path.join(dir, name))),
  );
  const listing = ['--literal-pathspecs', 'ls-tree', '--name-only', '-z', range.to, '--'];
  const listed = await git(loader.options, cwd, ...listing, ...files);
  const [kept] = listed.stdout.split('\0');
  if (kept)
    throw new Diagnostic({
      summary: `${kept} is missing on disk, but ${range.to} has it, so nothing was run`,
      fix: `Check out all of ${range.to}. Only a unit that a commit removes is destroyed.`,
    });
  const base = await mergeBase(loader.options, cwd, range);
  if (base.isFirst) return removed;
  if (!base.commit)
    throw new Diagnostic({
      summary: `Cannot tell whether ${range.to} removed units or ${range.from} added them, so nothing was run`,
      detail: 'Git finds no commit that both come from.',
      fix: 'Fetch the history with git fetch --unshallow, or with fetch-depth: 0.',
    });
  return inCheckout(project, base.commit, async (checkout) => {
    await generateIn(checkout, cwd);
    return removed.filter((dir) => {
      if (checkout.project.loader.configAt(checkout.twinOf(dir))) return true;
      const name = relativePath(cwd, dir);
      log('warn', `${name} is not destroyed: ${range.from} gained it after ${range.to} branched off`);
      return false;
    });
  });
}

/** The twins of the removed units that are to be destroyed. Throws unless a checkout reaches their real state. */
export async function selectRemoved(
  project: Project,
  checkout: Checkout,
  removed: readonly string[],
  present: Selection,
): Promise<Selection> {
  const { cwd, log } = project;
  const { loader, context } = checkout.project;
  const nameOf = (twin: string): string => relativePath(checkout.project.cwd, twin);
  await generateIn(checkout, cwd);
  const twins = new Set(removed.map(checkout.twinOf));
  // A search leaves out a root terragrunt.hcl, which is no unit.
  const found = await findUnits(loader, context, checkout.project.cwd);
  const tree = await linkUnits(found.filter(({ dir }) => twins.has(dir)));
  const owners = await stateOwners(project, present.tree, new Set(removed));
  const selected: string[] = [];
  for (const [dir, { config, external, problems }] of tree.units) {
    if (problems[0]) throw new Diagnostic(problems[0]);
    const state = await stateOf(checkout.project, config);
    if (state?.local && isWithin(checkout.scratch, state.local.file))
      throw new Diagnostic({
        summary: `Cannot destroy from a checkout of the old commit, as ${nameOf(dir)} has local state`,
        detail: 'The checkout lacks that state, so nothing was run.',
        fix: BY_HAND,
      });
    if (external) continue;
    if (!state)
      throw new Diagnostic({
        summary: `Cannot tell where the removed unit ${nameOf(dir)} keeps its state, so nothing was run`,
        detail: 'It may be local, or belong to a unit that was only moved.',
        fix: BY_HAND,
      });
    const heir = owners.get(state.id);
    if (heir) log('info', `${nameOf(dir)} is not destroyed: ${relativePath(cwd, heir)} has its state now`);
    else selected.push(dir);
  }
  return { tree, selected };
}

/** The units on disk by their states. A stack leaves its removed units on disk, where they own nothing. */
export async function stateOwners(
  project: Project,
  tree: Tree,
  removed: ReadonlySet<string>,
): Promise<Map<string, string>> {
  const near = [...tree.units.values()].map(({ config }) => config);
  const far = (await surroundingUnits(project, near)).filter(({ dir }) => !isWithin(project.cwd, dir));
  const owners = new Map<string, string>();
  for (const unit of [...near, ...far].filter(({ dir }) => !removed.has(dir))) {
    // If it is in the run it fails there, and then nothing is destroyed.
    const state = await orElse(undefined, stateOf(project, unit));
    if (state) owners.set(state.id, unit.dir);
  }
  return owners;
}

function stateOf({ locations }: Project, unit: UnitConfig): Promise<UnitState | undefined> {
  return unit.resolve(() => stateAddressOf(unit, locations));
}
