import path from 'node:path';
import { reachableFrom, reverseGraph } from '../../graph/order.ts';
import type { Emit } from '../../run/events/events.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, ownConfigPath, type Project } from '../project.ts';
import type { RunRequest, SelectionRequest } from '../request.ts';
import { type Selection, selectUnits } from '../select/selection.ts';
import { stacksTakenBy, withStacks } from '../select/stacks.ts';
import { withFailOn } from './gates/fail-on.ts';
import { runMany } from './selected/run-many.ts';
import { runOne } from './selected/run-one.ts';

/** Runs an engine command in the units that the request is for, and resolves to the exit code. */
export function runUnits(frontEnd: FrontEnd, request: RunRequest): Promise<number> {
  return withFailOn(frontEnd, request, (watched, note) => selectAndRun(watched, request, note));
}

async function selectAndRun(frontEnd: FrontEnd, request: RunRequest, note: Emit): Promise<number> {
  const { command, selection: wanted, dependents } = request;
  const project = openProject(frontEnd, request.project, command.args, wanted !== undefined);
  if (!wanted) return runOne(project, request, note);
  const destroysRemoved =
    wanted.destroysRemoved &&
    !dependents &&
    command.is('hasPlan') &&
    !command.completed(frontEnd.env).isSet('refresh-only');
  const units = { ...wanted, destroysRemoved };
  if (dependents) return runMany(project, request, await selectDependents(project, units, dependents.root));

  const stacks = { ...request.stacks, takes: stacksTakenBy(project.cwd, units) };
  const selection = await withStacks(project, stacks, () => selectUnits(project, units));
  if (!selection.removed?.length && !selection.removals?.length) return runMany(project, request, selection);
  const { runWithRemoved } = await import('./removals/run-removed.ts');
  return runWithRemoved(project, request, selection, destroysRemoved);
}

/** The unit in the working folder and all below `top` that depend on it, as far as the request chooses them. */
function selectDependents(project: Project, request: SelectionRequest, top?: string): Promise<Selection> {
  ownConfigPath(project);
  const root = top ? path.resolve(project.cwd, top) : repositoryRoot(project.cwd);
  if (!root)
    throw new Diagnostic({
      summary: '--graph does not know where to look for dependents, as this is no git repository',
      fix: 'Name the top folder with --graph-root.',
    });
  const select = async (): Promise<Selection> => {
    const { tree, selected } = await selectUnits(project, request, root);
    const dependents = reachableFrom(reverseGraph(tree.graph), [project.cwd]);
    return { tree, selected: selected.filter((dir) => dependents.has(dir)) };
  };
  return withStacks(project, { noGenerate: true }, select, root);
}
