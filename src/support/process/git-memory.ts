import path from 'node:path';
import { digest } from '../digest.ts';
import { statIfReadable } from '../fs/file-digest.ts';
import { ignoreFsErrors } from '../fs/files.ts';
import { readRecord, writeRecord } from '../fs/record.ts';
import { inUserCache } from '../fs/user-cache.ts';
import { gitAnswer, type GitOptions } from './git.ts';

/** As `gitAnswer`, for a question about the index and HEAD's history alone. Git is asked again once those change. */
export async function rememberedGitAnswer(
  options: GitOptions,
  top: string,
  ...args: string[]
): Promise<string | undefined> {
  const stamp = options.env.GIT_DIR || options.env.GIT_INDEX_FILE ? undefined : stampOf(top);
  const file =
    stamp && inUserCache(options.env, path.join('git', `${digest([top, ...args].join('\0'))}.json`));
  if (!file) return gitAnswer(options, top, ...args);
  const known = readRecord<{ stamp: string; answer: string }>(file);
  if (known?.stamp === stamp) return known.answer;
  const answer = await gitAnswer(options, top, ...args);
  if (answer !== undefined) ignoreFsErrors(() => writeRecord(file, { stamp, answer }));
  return answer;
}

/** Undefined without a reflog, which is what shows that HEAD has moved. A worktree has a `.git` file, and goes without. */
function stampOf(top: string): string | undefined {
  const [reflog, ...others] = ['logs/HEAD', 'index', 'shallow'].map((name) =>
    statIfReadable(path.join(top, '.git', name)),
  );
  return reflog && [reflog, ...others].map((stats) => [stats?.ino, stats?.size, stats?.ctimeMs]).join(' ');
}
