import path from 'node:path';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Log } from '../../support/log.ts';
import { git, gitAnswer, type GitOptions } from '../../support/process/git.ts';
import type { SourceRange } from '../../support/source.ts';
import type { GitTest } from './parse.ts';

/** The real paths of the files that differ between two commits. A renamed file counts under both names. */
export async function changedFiles(
  host: GitOptions & { readonly log: Log },
  cwd: string,
  { from, to }: GitTest,
  range: SourceRange,
): Promise<string[]> {
  const ask = async (...args: string[]): Promise<string> => {
    const { exitCode, stdout, stderr } = await git(host, cwd, ...args);
    if (exitCode === 0) return stdout;
    throw new Diagnostic({
      summary: `Git cannot compare ${from} with ${to}`,
      detail: stderr.trim(),
      fix: 'Run this in a git repository that has both commits. A shallow clone may need git fetch --unshallow.',
      range,
    });
  };
  const root = (await ask('rev-parse', '--show-toplevel')).replace(/\r?\n$/, '');
  const diff = ['-C', root, 'diff', '--name-only', '--no-renames', '-z'];
  const files = (await ask(...diff, from, to, '--')).split('\0').filter(Boolean);
  // On a full disk git answers this, and then fails to refresh its index.
  if ((await git(host, cwd, ...diff, to, '--')).stdout)
    host.log(
      'warn',
      `The files on disk differ from ${to}. The commits choose the units, and the files on disk are used.`,
    );
  const base = await mergeBase(host, root, { kind: 'git', from, to });
  if (base.commit && !base.isFirst)
    host.log(
      'warn',
      `${from} has commits that ${to} lacks, and their changes count too. To leave them out, filter by [${base.commit.slice(0, 12)}...${to}].`,
    );
  return files.map((file) => path.join(root, file));
}

/** Where two commits parted, if the clone knows, and whether that is the first of them. */
export async function mergeBase(
  host: GitOptions,
  cwd: string,
  { from, to }: GitTest,
): Promise<{ commit?: string; isFirst: boolean }> {
  const [commit, first] = await Promise.all([
    gitAnswer(host, cwd, 'merge-base', from, to),
    gitAnswer(host, cwd, 'rev-parse', `${from}^{commit}`),
  ]);
  return { commit, isFirst: commit === first };
}

/** The branch that `--filter-affected` compares with: the remote's default, the configured one, main or master. */
export async function defaultBranch(host: GitOptions, cwd: string): Promise<string> {
  const remote = await gitAnswer(host, cwd, 'symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD');
  const names = [
    remote?.replace(/^origin\//, ''),
    await gitAnswer(host, cwd, 'config', 'init.defaultBranch'),
    'main',
    'master',
  ];
  for (const ref of names.flatMap((name) => (name ? [name, `origin/${name}`] : []))) {
    if (await gitAnswer(host, cwd, 'rev-parse', '--quiet', '--verify', `${ref}^{commit}`)) return ref;
  }
  return 'main';
}
