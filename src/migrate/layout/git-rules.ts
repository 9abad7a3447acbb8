import path from 'node:path';
import { isCode } from '../../module/files.ts';
import { isFile, readText } from '../../support/fs/files.ts';
import { ancestorsOf, relativePath } from '../../support/fs/paths.ts';
import type { Context } from '../model/context.ts';
import { type Changes, type EnvCopy, listed, type Remark, sampledBy } from '../model/env-copy.ts';
import { askGit } from '../read/git.ts';
import { localFileOf } from '../read/state.ts';
import type { Placed } from './files.ts';

type FileMove = Pick<Placed, 'origin' | 'target'>;

/**
 * What git ignored or encrypted stays so in its new place, and all else reaches the commit. Caches hold copies of
 * private files, so they are ignored too. Resolves to the files that stay out of commits.
 */
export async function keepGitRules(
  context: Context,
  changes: Changes,
  placed: readonly Placed[],
  copies: readonly EnvCopy[],
  remark: Remark,
): Promise<Set<string>> {
  const { root } = context;
  const caches = copies.map(({ unitDir }) => path.join(unitDir, '.terragrunt-cache', 'file'));
  const elsewhere = ({ dir, unitDir }: EnvCopy, name: string): FileMove => ({
    origin: path.join(dir, name),
    target: path.join(unitDir, name),
  });
  // A fresh clone lacks the files that colleagues have, and the states of a split do not exist yet.
  const moving = copies.filter(({ sharesDir }) => !sharesDir);
  const sampled = moving.flatMap((copy) =>
    copy.files.flatMap((name) => sampledBy(name) ?? []).map((name) => elsewhere(copy, name)),
  );
  const states = copies.flatMap(({ state, newState }) => {
    const [origin, target] = [localFileOf(state), localFileOf(newState)];
    return origin && target
      ? ['', '.backup'].map((ending) => ({ origin: origin + ending, target: target + ending }))
      : [];
  });
  const absent = [...sampled, ...moving.map((copy) => elsewhere(copy, 'terraform.tfvars')), ...states];
  // A file that is edited or copied where it lies is as private as it was.
  const carried = new Set(placed.map(({ target }) => target));
  const kept = [...changes].flatMap(([target, content]) => {
    const origin = content && 'from' in content ? content.from : target;
    return content && !carried.has(target) && isFile(origin) ? { origin, target } : [];
  });
  const moves = [...placed, ...kept, ...absent.filter(({ target }) => !changes.get(target))];
  const written = [...changes].flatMap(([file, content]) => (content ? file : []));
  const moved = moves.flatMap(({ origin, target }) => [origin, target]);
  const code = moving.flatMap(({ sources }) => sources.map((source) => source.path).filter(isFile));
  const { tracked, executableInIndex, ignored, filters } = await askGit(context, [
    ...caches,
    ...written,
    ...moved,
    ...code,
  ]);

  // One line serves a whole folder, such as node_modules.
  const homes = new Set(copies.map(({ dir }) => dir));
  const outermost = ({ origin, target }: FileMove): FileMove =>
    homes.has(path.dirname(origin))
      ? { origin, target }
      : outermost({ origin: path.dirname(origin), target: path.dirname(target) });
  const byHand = [...placed, ...sampled]
    .filter(({ origin, target }) => ignored.has(origin) && origin !== target && !origin.endsWith('.backup'))
    .map(outermost)
    .map(({ origin, target }) => `${relativePath(root, origin)} to ${relativePath(root, target)}`);
  const list = [...new Set(byHand)].join('\n');
  if (list) remark(`Whoever else has these git-ignored files must move them too:\n${list}`);

  const hidden = new Set(moves.filter(({ origin }) => ignored.has(origin)).map(({ target }) => target));
  const unseen = written.filter((file) => ignored.has(file) && !hidden.has(file));
  const drafts = new Set(code.filter((file) => !tracked.has(file)));
  if (drafts.size > 0 && code.some((file) => tracked.has(file)))
    remark(`${listed(root, drafts)} was never committed, and its code is now part of what you will commit.`);
  const scripts = placed.filter(({ origin, target }) => origin !== target && executableInIndex.has(origin));
  if (scripts.length > 0)
    remark(
      `git does not take modes from this disk, so add these with git add --chmod=+x:\n${scripts.map(({ target }) => relativePath(root, target)).join('\n')}`,
    );

  // Rules go at the top of the unit or module: a new file further down could end up in an archive.
  const newCode = written.filter((file) => !carried.has(file) && isCode(path.basename(file)));
  const tops = new Set([
    ...copies.map(({ unitDir }) => unitDir),
    ...newCode.map((file) => path.dirname(file)),
  ]);
  const addRule = (name: string, file: string, ruleFor: (pattern: string) => string): void => {
    const home = ancestorsOf(file).find((folder) => tops.has(folder)) ?? path.dirname(file);
    const pattern = `/${relativePath(home, file).replace(/[*?[\\]/g, '\\$&')}`;
    appendLine(changes, path.join(home, name), ruleFor(pattern));
  };
  if (caches.some((cache) => !ignored.has(cache)))
    appendLine(changes, path.join(root, '.gitignore'), '.terragrunt-cache/');
  for (const target of [...hidden].filter((file) => !ignored.has(file)))
    addRule('.gitignore', target, (pattern) => pattern.replaceAll(' ', '\\ '));
  for (const file of unseen) addRule('.gitignore', file, (pattern) => `!${pattern.replaceAll(' ', '\\ ')}`);
  for (const { origin, target } of placed) {
    const filter = filters.get(origin);
    if (filter === undefined || filters.get(target) === filter) continue;
    const attributes = `filter=${filter} diff=${filter}`;
    addRule('.gitattributes', target, (pattern) => `${pattern.replaceAll(' ', '[[:space:]]')} ${attributes}`);
  }
  return hidden;
}

function appendLine(changes: Changes, file: string, line: string): void {
  const planned = changes.get(file);
  const origin = planned && 'from' in planned ? planned.from : file;
  const old = planned && 'text' in planned ? planned.text : isFile(origin) ? readText(origin) : '';
  changes.set(file, { text: `${old.replace(/[^\n]$/, '$&\n')}${line}\n` });
}
