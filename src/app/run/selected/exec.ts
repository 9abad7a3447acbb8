import { moduleFilesIn } from '../../../module/files.ts';
import { forgetLastRun } from '../../../run/history/unit-history.ts';
import { announceMocks, evaluateUnit } from '../../../run/unit/evaluate.ts';
import { openWorkdir } from '../../../run/unit/open-workdir.ts';
import { type CleanupStack, withCleanup } from '../../../support/cleanup.ts';
import type { FrontEnd } from '../../front-end.ts';
import { openUnit } from '../../project.ts';
import type { ProjectRequest } from '../../request.ts';
import { withSession } from '../../session.ts';

interface ExecRequest {
  readonly program: string;
  readonly args: readonly string[];
  /** Runs it in the working folder, and not in the unit's own. */
  readonly inWorkdir: boolean;
}

/** Runs a program with the unit's inputs and credentials in its environment, and resolves to its exit code. */
export async function execInUnit(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  { program, args, inWorkdir }: ExecRequest,
): Promise<number> {
  const { project, configPath } = await openUnit(frontEnd, request, 'exec');
  return withSession(project, {}, async (session) => {
    const parts = session.partsOf(session.open(configPath, ['exec']), 'terminal');
    const { unit, typed, events, setup, init } = parts;
    announceMocks(events, await evaluateUnit(unit, session.outputs, typed));
    const run = async (cleanup: CleanupStack): Promise<number> => {
      const { prepared, env } = await openWorkdir(parts, session.options.workdirs.inputsDebug, cleanup);
      if (inWorkdir && moduleFilesIn(prepared.workdir).length > 0) await init.ifNeeded(typed, prepared, env);
      // The program may be the engine itself.
      await forgetLastRun(unit, setup);
      const cwd = inWorkdir ? prepared.workdir : prepared.unitDir;
      const child = { program, args, cwd, env, interactive: true, mayPrompt: true };
      return session.processes.run(child, 'inherit', 'inherit');
    };
    return setup.locked(() => withCleanup(run));
  });
}
