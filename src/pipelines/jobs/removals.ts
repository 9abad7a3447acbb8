import path from 'node:path';
import { parseDocument } from 'yaml';
import type { Removal } from '../../graph/moves/moves.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { memberOf } from '../../support/member-of.ts';
import type { Git } from './history.ts';

/** The removals that one of the live commits does not record. It reads no state, for which `start` has no credentials. */
export async function removalsSince(
  removals: readonly Removal[],
  commits: readonly string[],
  root: string,
  git: Git,
): Promise<Removal[]> {
  const file = removals[0]?.file.path;
  if (!file) return [];
  const name = relativePath(root, file);
  const recorded: unknown[][] = [];
  for (const commit of commits) {
    const text = (await git('ls-tree', commit, '--', name)) && (await git('show', `${commit}:./${name}`));
    recorded.push([memberOf(parseDocument(text ?? '').toJS(), 'moves')].flat());
  }
  return removals.filter(({ dir, resources }) => {
    const isSame = (entry: unknown): boolean =>
      memberOf(entry, 'resources') === resources &&
      path.resolve(path.dirname(file), String(memberOf(entry, 'from'))) === dir;
    return !recorded.every((entries) => entries.some(isSame));
  });
}
