import path from 'node:path';
import { identityOf } from '../../check/finding.ts';
import { mistakesIn } from '../../check/mistakes.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import { evaluateStack } from '../../config/stacks/autoinclude.ts';
import { cycleProblems } from '../../graph/cycles.ts';
import { findFiles } from '../../graph/discovery.ts';
import { configsOf } from '../../graph/tree.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { asFailure, type Problem } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { sharedStates } from '../../workdir/states/shared.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { noteStaleFolder, stacksBelow, viewingStacks } from '../select/discover.ts';
import { selectOwnOr, warnIfNoUnits } from '../select/selection.ts';
import { withSession } from '../session.ts';
import { compareInputs } from './inputs.ts';

export function distinctProblems(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [identityOf(problem), problem])).values()];
}

const asProblems = (error: unknown): Problem[] => [asFailure(error).problem];

/** Holds each unit's inputs against its module's variables. */
interface InputCheck {
  /** `-var` and `-var-file` arguments. */
  readonly args: readonly string[];
  /** An input that no variable takes is a problem, and not only worth a warning. */
  readonly strict: boolean;
}

/** The mistakes in the units' config, and with a selection in the stack files too. */
export async function findProblems(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  inputs: InputCheck | undefined,
): Promise<UnitProblem[]> {
  const project = openProject(frontEnd, request.project, ['validate'], request.selection !== undefined);
  const look = (ofStacks: readonly UnitProblem[]): Promise<UnitProblem[]> =>
    problemsIn(project, request, inputs, ofStacks);
  await noteStaleFolder(project);
  return viewingStacks(project, request, look, { renews: 'stale', needsFolders: inputs !== undefined });
}

async function problemsIn(
  project: Project,
  request: UnitsRequest,
  inputs: InputCheck | undefined,
  ofStacks: readonly UnitProblem[],
): Promise<UnitProblem[]> {
  const { loader, context, cwd, log } = project;
  const { tree, selected } = await selectOwnOr(project, request.selection);
  const cycles = cycleProblems(tree.graph, cwd);
  const found = [...cycles.map((problem) => ({ unit: cwd, problem })), ...ofStacks];
  const add = (unit: string, problems: readonly Problem[]): void => {
    for (const problem of distinctProblems(problems)) found.push({ unit, problem });
  };
  const survey = request.selection && (await stacksBelow(project));
  for (const file of survey ? findFiles(cwd, isStackFile, loader.options) : []) {
    const dir = path.dirname(file);
    if (!survey?.isLive(dir) || ofStacks.some(({ unit }) => unit === dir)) continue;
    const stack = new UnitConfig(loader, file, context);
    add(dir, await stack.resolve(() => evaluateStack(stack.file)).then(() => [], asProblems));
  }
  if (!survey) warnIfNoUnits(project, selected);
  const configs = configsOf(tree, selected);
  found.push(...(await sharedStates(configs, [], project.locations)));
  await withSession(project, {}, async (session) => {
    for (const { config, problems } of selected.flatMap((dir) => tree.units.get(dir) ?? [])) {
      const mistakes = [...problems, ...(await mistakesIn(config, project.locations))];
      add(config.dir, mistakes);
      if (!inputs || mistakes.length > 0 || cycles.length > 0) continue;
      const misfits = await compareInputs(session, config, inputs.args).then(({ missing, unused }) => {
        if (inputs.strict) return [...missing, ...unused];
        for (const { summary, fix } of unused)
          log('warn', `${relativePath(cwd, config.file.path)}: ${summary}. ${fix}`);
        return missing;
      }, asProblems);
      add(config.dir, misfits);
    }
  });
  return found;
}
