import path from 'node:path';
import { LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { textOf } from '../../support/source.ts';
import type { EnvCopy, State } from '../model/env-copy.ts';
import { type Item, referencesOf } from '../model/items.ts';
import { stringIn } from '../model/syntax.ts';
import { identityOf } from './state.ts';

export const holdsWorkspaces = (files: readonly string[]): boolean =>
  files.some((name) => name.startsWith(`${LOCAL_DEFAULTS.workspace_dir}/`));

export const readsWorkspace = (code: Pick<Item, 'node'>): boolean =>
  textOf(code.node.range).includes('workspace') &&
  referencesOf(code).some(
    ({ root, path: [name] }) => /^(terraform|tofu)$/.test(root) && name === 'workspace',
  );

/** As far as the folder shows. A remote backend may know of more. */
export function usesWorkspaces({ dir, state, files, items }: EnvCopy): boolean {
  const usual = path.join(dir, LOCAL_DEFAULTS.workspace_dir);
  return (
    state.workspace !== undefined ||
    (stringIn(state.settings.get('workspace_dir')) ?? usual) !== usual ||
    holdsWorkspaces(files) ||
    [...items.values()].some(readsWorkspace)
  );
}

/** Folders that share a backend are told apart by their workspaces, which are then no personal choice. */
export function needsItsWorkspace({ dir, state }: EnvCopy, all: readonly EnvCopy[]): boolean {
  const backendOf = (each: State): string | undefined => identityOf({ ...each, workspace: undefined });
  const own = state.workspace && backendOf(state);
  return !!own && all.some((other) => other.dir !== dir && backendOf(other.state) === own);
}
