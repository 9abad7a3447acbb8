import { checkUnit } from '../../check/unit/check-unit.ts';
import type { CodeOptions } from '../../check/code/unit-code.ts';
import { type Finding, findingIn, mergeFindings } from '../../check/finding.ts';
import type { PortabilityResult } from '../../check/portable/portability.ts';
import { withoutSecrets } from '../../check/secrets.ts';
import { UnusedInputs } from '../../check/variables/unused.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { variableConcealer } from '../../config/secret-sources.ts';
import { cycleProblem, findCycles } from '../../graph/cycles.ts';
import { dependenciesFirst } from '../../graph/order.ts';
import { configsOf } from '../../graph/tree.ts';
import { undeclaredDependencies } from '../../graph/undeclared.ts';
import { settle } from '../../support/suspend.ts';
import { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { StateUsers, userOf } from '../../workdir/states/shared.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { selectUnits } from '../select/selection.ts';
import { CheckSources } from './sources.ts';
import { checkStacks } from './stacks.ts';

export interface CheckRequest extends UnitsRequest {
  readonly allowSharedState?: boolean;
  /** Also reports what Terragrunt could not run. */
  readonly portable?: boolean;
}

export interface CheckResult {
  readonly findings: readonly Finding[];
  readonly unitCount: number;
  /** With `portable`: which releases of Terragrunt could run the units. */
  readonly portability?: PortabilityResult;
}

/** What is sure to be wrong with the chosen units. Starts no engine, reads no state and writes nothing in the tree. */
export async function checkUnits(frontEnd: FrontEnd, request: CheckRequest): Promise<CheckResult> {
  const opened = openProject(frontEnd, request.project, ['plan'], true, { logsWarnings: false });
  const project = { ...opened, context: { ...opened.context, skipsSlowCalls: true } };
  const fetcher = new SourceFetcher(project.processes);
  const sources = new CheckSources(project, fetcher);
  try {
    return await check(project, request, fetcher, sources);
  } finally {
    sources.stop();
    await fetcher.dispose();
  }
}

async function check(
  project: Project,
  request: CheckRequest,
  fetcher: SourceFetcher,
  sources: CheckSources,
): Promise<CheckResult> {
  const { cwd, locations } = project;
  const portable = request.portable
    ? new (await import('../../check/portable/portability.ts')).Portability()
    : undefined;
  const stackFiles: UnitConfig[] = [];
  const stacks = await checkStacks(
    project,
    fetcher,
    portable && { onStack: (stack) => stackFiles.push(stack) },
  );
  for (const stack of stackFiles) if (stacks.isLive(stack.dir)) await portable?.addStack(stack);
  const findings = [...stacks.findings];
  const { tree, selected } = await selectUnits(project, request.selection);
  const chosen = new Set(selected.filter((dir) => !stacks.isOrphan(dir)));
  for (const { unit, problem } of undeclaredDependencies(tree.graph, chosen, stacks.isSurelyOrphan))
    findings.push(findingIn([unit], { rule: 'invalid-config', problem }));
  const cycles = findCycles(tree.graph);
  // In this order, a unit's module is known by the time that its dependents ask.
  const ordered =
    cycles.length > 0 ? [...chosen] : dependenciesFirst(tree.graph).filter((dir) => chosen.has(dir));
  const units = configsOf(tree, ordered);
  const others = configsOf(
    tree,
    [...tree.units.keys()].filter((dir) => !chosen.has(dir) && !stacks.isOrphan(dir)),
  );
  await sources.prefetch(units);
  for (const cycle of cycles) {
    const members = cycle.map(({ from }) => from);
    const problem = { ...cycleProblem(cycle, cwd), range: cycle[0]?.edge.range };
    if (members.some((dir) => chosen.has(dir)))
      findings.push(findingIn(members, { rule: 'invalid-config', problem }));
  }
  const options: CodeOptions = {
    locations,
    tfPath: project.sessionRequest.engine?.tfPath,
    sourceUpdate: project.sessionRequest.workdirs?.sourceUpdate,
    findSource: sources.find,
  };
  const unused = new UnusedInputs(cwd);
  const states = new StateUsers();
  for (const unit of units) {
    const result = await checkUnit(unit, options, tree.units.get(unit.dir)?.problems);
    findings.push(...result.findings);
    await settle(() => unused.add(result.inputs));
    states.add(await userOf(result.config, true, locations));
    await portable?.addUnit(result.config, options);
  }
  const portability = await portable?.result(project.loader, cwd);
  if (!request.allowSharedState) {
    for (const unit of others) states.add(await userOf(unit, false, locations));
    for (const { problem, units: sharing } of states.sharedBy(chosen))
      findings.push(findingIn(sharing, { rule: 'shared-state', problem }));
  }
  // A unit that the filters leave out may take what the chosen ones do not.
  for (const unit of others) {
    if (unused.isEmpty) break;
    unused.add((await checkUnit(unit, options)).inputs, false);
  }
  const placed = await settle(() =>
    [...findings, ...unused.findings(), ...(portability?.findings ?? [])].map((finding) =>
      stacks.values.placed(finding),
    ),
  );
  const conceal = variableConcealer(project.loader);
  return {
    findings: mergeFindings(placed).map((finding) => withoutSecrets(finding, conceal)),
    unitCount: units.length,
    portability,
  };
}
