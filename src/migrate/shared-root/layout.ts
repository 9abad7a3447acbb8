import path from 'node:path';
import { LOCAL, LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import type { Fold } from '../share/set.ts';
import {
  type Changes,
  type CopySet,
  type EnvCopy,
  foldedBackendFiles,
  foldedVarFiles,
} from '../model/env-copy.ts';
import { allEqual, groupedBy } from '../model/syntax.ts';
import { hiddenAmong, isNamedIn, stringsCode, varFilesBlock, workspaceBlock } from '../model/unit-code.ts';

/** The code stays in its folder, so a fold yields only the units' inputs. */
export const withoutCode = (fold: Fold): Fold => ({
  ...fold,
  shared: [],
  units: fold.units.map((unit) => ({ ...unit, own: [], overrides: [] })),
});

/** The files that a unit still passes with -var-file. */
export const keptVarFiles = (copy: EnvCopy): string[] =>
  copy.varFiles.filter((file) => !foldedVarFiles(copy).includes(file));

/**
 * Removes the files that the configs now stand for, so that the old command fails for lack of them. Code and state
 * stay together, so a command that needs no such file plans what it did before.
 */
export function changeSharedRoot(changes: Changes, { set }: Fold, originals: readonly EnvCopy[]): void {
  for (const copy of set.copies) {
    const { dir, unitDir, files } = copy;
    const backendFiles = foldedBackendFiles(copy).filter((file) => files.includes(relativePath(dir, file)));
    for (const file of [...foldedVarFiles(copy), ...backendFiles]) changes.set(file, undefined);
    if (files.includes(LOCK_FILE))
      changes.set(path.join(unitDir, LOCK_FILE), { from: path.join(dir, LOCK_FILE) });
  }
  // What depends on the folder that the engine runs in has been respelled.
  const before = originals.find(({ dir }) => dir === set.moduleDir)?.sources ?? [];
  const all = set.copies.flatMap(({ sources }) => [...groupedBy(sources, (source) => source.path)]);
  for (const [file, versions] of groupedBy(all, ([name]) => name)) {
    const texts = versions.map(([, parts]) => parts.map(({ text }) => text).join('\n'));
    const [text = ''] = texts;
    if (!allEqual(texts)) refuse(`${file} would have to differ between the environments`);
    if (text !== before.find((source) => source.path === file)?.text) changes.set(file, { text });
  }
}

/** The `terraform` block of a unit whose source is the root module, where it always was. */
export function sourceBlock(copy: EnvCopy, { copies }: CopySet): string {
  const usesWorkspaces = copies.some((each) => each.state.workspace);
  const { dir, unitDir, files, sources, state, outside, products = [] } = copy;
  const reach = [...copy.reach, ...(outside?.modules ?? [])];
  const top = ancestorsOf(dir).find((folder) => reach.every((each) => isWithin(folder, each))) ?? dir;
  const list = (names: Iterable<string>): string =>
    stringsCode([...names].map((name) => relativePath(top, path.resolve(dir, name))));
  const isRead = (name: string): boolean =>
    (!name.startsWith('.') && !isWithin(path.join(dir, name), unitDir)) ||
    name.endsWith('.auto.tfvars') ||
    isNamedIn(sources, name);
  const hidden = hiddenAmong(files).filter(isRead);
  hidden.push(...(outside?.hidden ?? []));
  const states = state.type === LOCAL && usesWorkspaces ? Object.values(LOCAL_DEFAULTS) : [];
  const written = [...states, ...products.filter((file) => isWithin(top, file))];
  const sections = [
    `source = ${hclString(`${relativePath(unitDir, top)}//${relativePath(top, dir) || '.'}`)}`,
    hidden.length > 0 && `include_in_copy = ${list(hidden)}`,
    written.length > 0 &&
      `# Runs write these, and an old copy in the cache must not take their place.\nexclude_from_copy = ${list(written)}`,
    varFilesBlock(unitDir, keptVarFiles(copy)),
    // It is fixed: a TF_WORKSPACE left over in a shell would give every unit the same state.
    usesWorkspaces && workspaceBlock(hclString(state.workspace ?? 'default')),
  ];
  return `terraform {\n${sections.filter(Boolean).join('\n\n')}\n}`;
}
