import path from 'node:path';
import fastGlob from 'fast-glob';
import { isCode } from '../../module/files.ts';
import { isDirectory, namesIn } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { argumentOf, stringIn } from '../model/syntax.ts';
import { knownText } from '../read/known-values.ts';
import { loadedInputs } from '../read/tfvars.ts';
import { codeIn, commandsIn, type RunBlock } from './blocks.ts';

const NEVER_READ = new Set(['.git', '.terraform', '.terragrunt-cache', LOCK_FILE]);

/** The hidden files and folders that a run may read. A copy to the cache leaves them out unless they are listed. */
export function hiddenReadBy(copy: EnvCopy, blocks: readonly RunBlock[]): string[] {
  const { dir, reach } = copy;
  const values = loadedInputs(copy).map(([, { value }]) => stringIn(value) ?? '');
  const text = [codeIn(blocks), ...commandsIn(dir, blocks).map((each) => each.text), ...values].join('\n');
  const words = new Set(text.split(/[\s"'`=;&|<>(),/]+/));
  const packed = blocks.flatMap(({ block, names }) => {
    const folder = knownText(argumentOf(block.body, 'source_dir'), names);
    return folder ? path.resolve(dir, folder) : [];
  });
  const folders = new Set([dir, ...blocks.map(({ home }) => home), ...reach.filter(isDirectory)]);
  return [...folders].flatMap((folder) => {
    // Beside code they are mostly settings of other tools, so there they count only if something names them.
    const isModule = namesIn(folder).some(isCode) && !packed.includes(folder);
    return namesIn(folder)
      .filter((name) => !NEVER_READ.has(name))
      .filter((name) =>
        name.startsWith('.')
          ? !isModule || words.has(name)
          : !isWithin(dir, folder) && holdsHidden(path.join(folder, name)),
      )
      .map((name) => path.join(folder, name));
  });
}

/** A folder stands for all the hidden files in it. */
function holdsHidden(cwd: string): boolean {
  if (!isDirectory(cwd)) return false;
  const ignore = [...NEVER_READ].flatMap((name) => [`**/${name}`, `**/${name}/**`]);
  const options = { cwd, ignore, dot: true, onlyFiles: false, followSymbolicLinks: false };
  return fastGlob.sync('**/.*', options).length > 0;
}
