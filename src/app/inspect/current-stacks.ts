import type { UnitProblem } from '../../report/problem.ts';
import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { AlreadyReported } from '../front-end.ts';
import type { Project } from '../project.ts';
import { stacksBelow, viewingStacks } from '../select/discover.ts';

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
    if (!(await stacksBelow(project, home))) return open(rest, tests);
    const { openStacks } = await import('../select/stacks.ts');
    const there = { ...project, cwd: home };
    const next = async (problems: readonly UnitProblem[]): Promise<T> => {
      if (problems.length > 0) {
        await project.report(problems);
        throw new AlreadyReported();
      }
      return open(rest, [...tests, (await openStacks(there, { noGenerate: true })).isOrphan]);
    };
    return viewingStacks(there, { project: {}, selection: { noFiltersFile: true } }, next, {
      renews: 'stale',
    });
  };
  return open([...new Set(folders.map(stackHomeOf))], []);
}
