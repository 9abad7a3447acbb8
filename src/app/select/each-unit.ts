import type { UnitConfig } from '../../config/load/unit.ts';
import { configsOf } from '../../graph/tree.ts';
import type { UnitProblem } from '../../report/problem.ts';
import type { OutputMode } from '../../run/calls/child.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { asFailure } from '../../support/diagnostic.ts';
import { inParallel } from '../../support/process/parallel.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, refuseCycles } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { withSession } from '../session.ts';
import { noteStaleFolder, viewingStacks } from './discover.ts';
import { selectOwnOr, warnIfNoUnits } from './selection.ts';

interface Manner {
  readonly mode?: OutputMode;
  readonly needsFolders?: boolean;
  readonly parallelism?: number;
}

/** For use cases that look at one unit's config, or at each selected unit's in turn. Resolves to the exit code. */
export async function forEachUnit(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  command: string,
  look: (parts: UnitParts, session: Session) => Promise<void>,
  { mode = 'silent', needsFolders = true, parallelism = 1 }: Manner = {},
): Promise<number> {
  const { selection, schedule } = request;
  const project = openProject(frontEnd, request.project, [command], selection !== undefined);
  const visit = async (ofStacks: readonly UnitProblem[]): Promise<number> => {
    const { tree, selected } = await selectOwnOr(project, selection);
    await refuseCycles(project, tree);
    if (ofStacks.length === 0) warnIfNoUnits(project, selected);
    return withSession(project, { showsConfigOnly: true }, async (session) => {
      const configs = configsOf(tree, selected);
      const failures = new Map<UnitConfig, UnitProblem>();
      await inParallel(configs, parallelism, async (config) => {
        const { file } = config;
        session.processes.stopped.throwIfAborted();
        const parts = session.partsOf(
          session.open(file.path, [command], { readOnly: true, leavesUnknown: command === 'render' }),
          mode,
        );
        if (ofStacks.length + failures.size > 0 && schedule?.failFast)
          parts.events.log('warn', 'Left out after a failure');
        else
          await look(parts, session).catch((error: unknown) => {
            if (!selection) throw error;
            failures.set(config, { unit: parts.unit.dir, problem: asFailure(error).problem });
          });
      });
      const problems = [...ofStacks, ...configs.flatMap((config) => failures.get(config) ?? [])];
      await project.report(problems);
      return problems.length > 0 ? 1 : 0;
    });
  };
  await noteStaleFolder(project);
  return viewingStacks(project, request, visit, { needsFolders });
}
