import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { AlreadyReported } from '../front-end.ts';
import type { Project } from '../project.ts';
import { stacksBelow } from '../select/discover.ts';

type IsOrphan = (dir: string) => boolean;

/**
 * Has `look` see the stacks in and above these folders as they would be generated now, and writes nothing. Sources
 * are fetched only where the copies on disk are stale or missing. `look` is told which copies no stack declares.
 */
export function withCurrentStacks<T>(
  project: Project,
  folders: readonly string[],
  look: (isOrphan: IsOrphan) => Promise<T>,
): Promise<T> {
  const open = async ([home, ...rest]: readonly string[], tests: readonly IsOrphan[]): Promise<T> => {
    if (!home) return look((dir) => tests.some((isOrphan) => isOrphan(dir)));
    const survey = await stacksBelow(project, home);
    if (!survey) return open(rest, tests);
    const { hasStaleStack } = await import('../select/stale-stacks.ts');
    const { openStacks, withStacksInMemory } = await import('../select/stacks.ts');
    const there = { ...project, cwd: home };
    const next = async (): Promise<T> =>
      open(rest, [...tests, (await openStacks(there, { noGenerate: true })).isOrphan]);
    if (survey.ungenerated().length === 0 && !(await hasStaleStack(there, survey.isLive))) return next();
    return withStacksInMemory(
      there,
      { project: {}, selection: { noFiltersFile: true } },
      async (problems) => {
        if (problems.length === 0) return next();
        await project.report(problems);
        throw new AlreadyReported();
      },
    );
  };
  return open([...new Set(folders.map(stackHomeOf))], []);
}
