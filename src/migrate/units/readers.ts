import path from 'node:path';
import { configReadsOf } from '../../graph/reads.ts';
import { readsOfModule } from '../../module/reads/code.ts';
import { Caches } from '../../support/cache.ts';
import { orElse } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { settle } from '../../support/suspend.ts';
import type { Context } from '../model/context.ts';
import { backendFilesOf, type Changes, type EnvCopy, foldedVarFiles } from '../model/env-copy.ts';
import { Refused } from '../model/refusals.ts';
import type { Sharing } from './share.ts';

/** No plan covers a unit that was there before, and none runs under --no-verify, so no reader may lose its file. */
export async function refuseLostReads(
  { root, env }: Context,
  copies: readonly EnvCopy[],
  changes: Changes,
  { configs }: Sharing,
): Promise<void> {
  const caches = new Caches();
  const readByCode = (
    workdir: string,
    varFiles: readonly string[],
    workspace = 'default',
  ): Promise<string[]> => {
    const args = varFiles.map((value) => ({ name: 'var-file' as const, value }));
    const dataDir = path.join(workdir, '.terraform');
    const reading = settle(() => {
      const setting = { workdir, dataDir, workspace, env, args, isOpenTofu: () => true };
      const { paths, guesses } = readsOfModule(setting, caches);
      return [...paths, ...guesses];
    });
    return orElse([], reading);
  };
  const dirs = copies.map(({ dir }) => dir).sort();
  const refuseAny = (reader: string, reads: readonly string[], lost: readonly string[]): void => {
    const real = new Set(reads.map(realPath));
    const file = lost.find((each) => real.has(realPath(each)));
    if (file === undefined) return;
    const summary = `${reader} reads ${relativePath(root, file)}, which the migration would remove`;
    const dir = dirs.findLast((each) => isWithin(each, file)) ?? root;
    throw new Refused([{ dir, problem: { summary, fix: 'Let it read a copy that is kept elsewhere.' } }]);
  };

  const removed = [...changes].flatMap(([file, content]) => (content ? [] : file));
  for (const config of configs) {
    const { files, modules } = await configReadsOf(config);
    const ofCode = await Promise.all([config.dir, ...modules].map((folder) => readByCode(folder, [])));
    refuseAny(relativePath(root, config.file.path), [...files, ...ofCode.flat()], removed);
  }
  // The code's other files move with it.
  const moved = new Set([...changes.values()].map((each) => (each && 'from' in each ? each.from : '')));
  for (const copy of copies) {
    const { dir, varFiles, state } = copy;
    const folded = [...foldedVarFiles(copy), ...backendFilesOf(copy)];
    const lost = folded.filter((file) => removed.includes(file) && !moved.has(file));
    if (lost.length === 0) continue;
    const reader = `The code of ${relativePath(root, dir) || 'this folder'}`;
    refuseAny(reader, await readByCode(dir, varFiles, state.workspace), lost);
  }
}
