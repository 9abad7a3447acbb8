// What deleting a unit's folder must not lose.
import { lstatSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { NOTES_ENDING } from '../../backends/move-notes.ts';
import { SIGNATURE } from '../../config/schema/schema.ts';
import { findFiles } from '../../graph/discovery.ts';
import type { Scope } from '../../moves/edit/survey.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { readBytes } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { git } from '../../support/process/git.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { isStateFile, mustKeep } from '../../workdir/stacks/clean.ts';

/** The local states, which the removal needs, and the ignore files that may keep them out of git. */
export function filesThatStay({ cwd }: Scope, dir: string): string[] {
  const files = filesBelow(dir);
  const states = files.filter(mustKeep);
  // A removal does not look in Terragrunt's cache. Any other run brings the state out of there.
  if (states[0] && states.every((file) => isWithin(path.join(dir, '.terragrunt-cache'), file)))
    throw new Diagnostic({
      summary: `Deleting ${relativePath(cwd, dir)} would lose the state in ${relativePath(cwd, states[0])}`,
      fix: `Move that file away if it is outdated. Otherwise bring it out of the cache:\n\n  ${suggestedStateCommand(['plan'], dir)}`,
    });
  const ignores = (file: string): boolean =>
    path.basename(file) === '.gitignore' && states.some((state) => isWithin(path.dirname(file), state));
  return [...states, ...files.filter(ignores)];
}

/** Only what git can bring back, or a run makes again, may be deleted. */
export async function refuseLoss(
  { options, cwd }: Scope,
  dir: string,
  staying: readonly string[],
): Promise<void> {
  const list = async (fix: string, ...args: string[]): Promise<string[]> => {
    const { exitCode, stdout, stderr } = await git(
      options,
      dir,
      ...args,
      '--name-only',
      '-z',
      'HEAD',
      '--',
      '.',
    );
    const names = stdout.split('\0').filter(Boolean);
    if (exitCode === 0) return names.map((file) => path.join(dir, file));
    const summary = `Git cannot show that ${relativePath(cwd, dir)} is committed, so deleting it could lose its files`;
    throw new Diagnostic({ summary, detail: stderr.trim(), fix });
  };
  const commitFirst = 'Commit it first. Its resources are destroyed with the code that git keeps.';
  const committed = await list(commitFirst, 'ls-tree', '-r');
  const changed = await list('Mend that, and run the command again.', 'diff', '--relative', '--no-renames');
  const isMadeByRun = (file: string): boolean =>
    lstatSync(file).isFile() &&
    (path.basename(file) === '.terraform.lock.hcl' ||
      isStateFile(file) ||
      file.endsWith(`.tfstate${NOTES_ENDING}`) ||
      readBytes(file).subarray(0, 200).includes(SIGNATURE));
  const kept = new Set(committed);
  const untracked = findFiles(dir, () => true, { env: options.env }).filter(
    (file) => !kept.has(file) && !isMadeByRun(file),
  );
  const lost = [...new Set([...changed, ...untracked])].filter((file) => !staying.includes(file));
  if (lost.length > 0)
    throw new Diagnostic({
      summary: `Deleting ${relativePath(cwd, dir)} would lose what is not committed`,
      detail: lost.map((file) => relativePath(cwd, file)).join('\n'),
      fix: 'Commit, restore or delete these files first.',
    });
}

/** In caches too, where Terragrunt leaves local states. */
function filesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const place = path.join(folder, entry.name);
    return entry.isDirectory() ? filesBelow(place) : entry.isFile() ? place : [];
  });
}
