import path from 'node:path';
import { printable } from '../../report/text.ts';
import { pathMatcher } from '../../support/fs/glob.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import type { Request } from '../model/context.ts';
import { groupedBy } from '../model/syntax.ts';

/** A root module that the migration does not touch. */
export interface LeftOut {
  readonly dir: string;
  /** Reads on from "dev/vpc: ", with no full stop. */
  readonly reason: string;
}

export const EXCLUDED = 'left out by --exclude';
export const REFUSED = 'has an error';
export const STOPPED = 'an error stops its set';

/** Whether a glob of `--exclude` matches the folder or one above it. */
export function excludedBy(root: string, globs: readonly string[] = []): (dir: string) => boolean {
  const matchers = globs.map((glob) => pathMatcher(glob, root));
  return (dir) =>
    ancestorsOf(dir).some((each) => isWithin(root, each) && matchers.some((matches) => matches(each)));
}

/** Whether a folder is within those that the command names, if it names any, and is not excluded. */
export function wantedBy(root: string, { folders, exclude }: Request): (dir: string) => boolean {
  const isExcluded = excludedBy(root, exclude);
  const named = folders.map((folder) => path.resolve(root, folder));
  return (dir) => !isExcluded(dir) && (named.length === 0 || named.some((each) => isWithin(each, dir)));
}

/** One line for each reason. */
export const leftOutLines = (root: string, leftOut: readonly LeftOut[]): string[] =>
  [...groupedBy(leftOut, ({ reason }) => reason)].map(([reason, some]) =>
    printable(`${some.map(({ dir }) => relativePath(root, dir)).join(', ')}: ${reason}`),
  );
