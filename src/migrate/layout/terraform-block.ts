import path from 'node:path';
import { LOCAL, LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { needsItsWorkspace, usesWorkspaces } from '../read/workspaces.ts';
import type { Fold } from '../share/set.ts';
import type { Unit } from '../model/unit.ts';
import { afterMove, type EnvCopy } from '../model/env-copy.ts';
import { fromUnitCode } from '../model/syntax.ts';
import { hiddenAmong, stringsCode, varFilesBlock, workspaceBlock } from '../model/unit-code.ts';
import { GUARD_FILE, needsGuard } from './guard.ts';

/** The unit's source, what is copied with it, and the arguments that its folder was run with. */
export function terraformBlock({ set: { moduleDir, copies } }: Fold, unit: Unit): string {
  const { copy } = unit;
  const { unitDir, files, varFiles, outside } = copy;
  // All before the "//" is copied to where the unit runs, so it has to hold everything that the code reads.
  const reach = copies.flatMap((each) => [...each.reach, ...(each.outside?.modules ?? [])]);
  const top =
    ancestorsOf(path.dirname(moduleDir)).find((folder) => reach.every((each) => isWithin(folder, each))) ??
    '';
  const hidden = new Set([
    ...hiddenAmong(files),
    ...(outside?.hidden ?? []).map((file) => relativePath(top, file)),
  ]);
  const sections = [
    `source = ${hclString(`${relativePath(unitDir, top)}//${relativePath(top, moduleDir)}`)}`,
    hidden.size > 0 && `include_in_copy = ${stringsCode(hidden)}`,
    exclusions(unit, top),
    varFilesBlock(
      unitDir,
      varFiles.map((file) => afterMove(copy, file)),
    ),
    usesWorkspaces(copy) && workspaceArguments(copy, copies),
  ];
  return `terraform {\n${sections.filter(Boolean).join('\n\n')}\n}`;
}

function exclusions(unit: Unit, top: string): string | undefined {
  const { dir, unitDir, state, products = [] } = unit.copy;
  // A product in the old folder stays there, which matters only if that folder is the unit.
  const built = products.flatMap((file) => {
    if (isWithin(dir, file)) return dir === unitDir ? relativePath(dir, file) : [];
    return isWithin(top, file) ? relativePath(top, file) : [];
  });
  const states = state.type === LOCAL && usesWorkspaces(unit.copy) ? Object.values(LOCAL_DEFAULTS) : [];
  const names = [...(needsGuard(unit) ? [GUARD_FILE] : []), ...built, ...states];
  if (names.length === 0) return undefined;
  return [
    ...(built.length > 0 ? ['# An old build would replace the one that a run has just made.'] : []),
    ...(states.length > 0
      ? ['# In the cache, init would offer to move copies of the states over the real ones.']
      : []),
    `exclude_from_copy = ${stringsCode(names)}`,
  ].join('\n');
}

/** A selection is one person's, so it is read from their disk and never written here. */
function workspaceArguments(copy: EnvCopy, all: readonly EnvCopy[]): string {
  const note = fromUnitCode(relativePath(copy.unitDir, path.join(copy.dir, '.terraform', 'environment')));
  const [comment, usual] = needsItsWorkspace(copy, all)
    ? ['Other units share this backend, each in its own workspace.', hclString(copy.state.workspace ?? '')]
    : [
        'Whoever had selected a workspace with the plain engine stays in it.',
        `try(trimspace(file(${note})), "")`,
      ];
  return `# ${comment}\n${workspaceBlock(`get_env("TF_WORKSPACE", ${usual})`)}`;
}
