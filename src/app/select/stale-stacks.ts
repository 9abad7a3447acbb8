import path from 'node:path';
import { createLoader } from '../../config/create-loader.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { isStackFile, STACK_NAME } from '../../config/schema/stack-schema.ts';
import { stackPartsOf } from '../../config/stacks/stack.ts';
import { findFiles } from '../../graph/discovery.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin } from '../../support/fs/paths.ts';
import { fromShell, suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { filesAddedTo } from '../../workdir/stacks/added-files.ts';
import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { isStale } from '../../workdir/stacks/stale.ts';
import type { Project } from '../project.ts';

/** The first of these stack files that would generate something else in, around or below the current folder. */
async function firstStale(project: Project, files: readonly string[]): Promise<string | undefined> {
  const { cwd } = project;
  // Its own loader, so that the command does not see these files' warnings.
  const loader = createLoader({ ...project.loader.options, credentials: undefined, warn: undefined });
  for (const file of files) {
    const stack = new UnitConfig(loader, file, { ...project.context, skipsSlowCalls: true });
    for (const part of (await stack.resolveIfValid(() => stackPartsOf(stack.file))) ?? []) {
      if (!isWithin(cwd, part.dir) && !isWithin(part.dir, cwd)) continue;
      const added = await stack.resolveIfValid(() => filesAddedTo(part, stack.file, true));
      if (added && ifValid(() => isStale(part, added))) return file;
    }
  }
  return undefined;
}

/** Whether a stack below the current folder has changed since it was generated. */
export async function hasStaleStack(project: Project, isLive: (dir: string) => boolean): Promise<boolean> {
  const files = findFiles(project.cwd, isStackFile, project.loader.options);
  const live = files.filter((file) => isLive(path.dirname(file)));
  return (await firstStale(project, live)) !== undefined;
}

/** For a command that starts in a generated folder, which no stack above it generates again. */
export async function warnOfStaleFolder(project: Project): Promise<void> {
  const home = stackHomeOf(project.cwd);
  const above = ancestorsOf(path.dirname(project.cwd)).filter((dir) => isWithin(home, dir));
  const files = above.map((dir) => path.join(dir, STACK_NAME)).filter(isFile);
  const stale = await firstStale(project, files.reverse());
  if (stale) warnOfStale(project, `${fromShell(stale)} now generates`, home);
}

export function warnOfStale({ log }: Project, maker: string, home: string): void {
  log(
    'warn',
    `The generated files here differ from what ${maker}, and are used as they are. To renew them, run: ${suggestedStateCommand(['stack', 'generate'], home)}`,
  );
}
