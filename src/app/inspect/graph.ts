import { excludedUnits } from '../../graph/exclusions.ts';
import type { Graph } from '../../graph/graph.ts';
import { levels, reverseGraph } from '../../graph/order.ts';
import { edgeProblems, problemsOf } from '../../graph/tree.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, refuseCycles } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { viewingStacks } from '../select/discover.ts';
import { selectUnits } from '../select/selection.ts';

/** The graph around the selected units. It is not `whole` if the config of one has a problem, which is reported. */
export async function dependencyGraph(
  frontEnd: FrontEnd,
  request: UnitsRequest,
): Promise<{ graph: Graph; selected: ReadonlySet<string>; whole: boolean }> {
  const project = openProject(frontEnd, request.project, ['graph-dependencies'], true);
  return viewingStacks(project, request, async (ofStacks) => {
    const { tree, selected } = await selectUnits(project, request.selection);
    const chosen = new Set(selected);
    const problems = [...ofStacks];
    for (const [unit, member] of tree.units) {
      if (chosen.has(unit))
        problems.push(...(await problemsOf(member)).map((problem) => ({ unit, problem })));
    }
    await project.report(problems);
    await refuseCycles(project, tree);
    return { graph: tree.graph, selected: chosen, whole: problems.length === 0 };
  });
}

/** The groups of units that can run together, in their order. */
export async function unitGroups(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  command: 'apply' | 'destroy',
): Promise<string[][]> {
  const project = openProject(frontEnd, request.project, [command], true);
  return viewingStacks(project, request, async (ofStacks) => {
    const { tree, selected } = await selectUnits(project, request.selection);
    await refuseCycles(project, tree, [...ofStacks, ...edgeProblems(tree, selected)]);
    const reverse = command === 'destroy';
    const excluded = await excludedUnits(tree, command, reverse);
    const running = selected.filter((unit) => !excluded.has(unit));
    return levels(reverse ? reverseGraph(tree.graph) : tree.graph, running);
  });
}
