import { tmpdir } from 'node:os';
import path from 'node:path';
import { createLoader } from '../../../config/create-loader.ts';
import type { UnitConfig } from '../../../config/load/unit.ts';
import { STACK_FOLDER } from '../../../config/schema/stack-schema.ts';
import type { EngineCommand } from '../../../engine/command/command.ts';
import { reachableFrom, reverseGraph } from '../../../graph/order.ts';
import { findStacks, findUnits, linkUnits, type Tree } from '../../../graph/tree.ts';
import type { PlanGate, PlanOptions } from '../../../run/plan/gates.ts';
import { resourcesOf } from '../../../run/unit/inspect.ts';
import type { Session } from '../../../run/unit/session.ts';
import type { Environment } from '../../../support/environment.ts';
import { homeFolder } from '../../../support/fs/home.ts';
import { ancestorsOf, isWithin, relativePath } from '../../../support/fs/paths.ts';
import { repositoryRoot } from '../../../support/fs/repository.ts';
import { sharedStates } from '../../../workdir/states/shared.ts';
import { type FrontEnd, warning } from '../../front-end.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { discoverUnits } from '../../select/discover.ts';
import { withSession } from '../../session.ts';
import { DESTROY_GATE } from '../gates/fail-on.ts';

interface GuardedRun {
  readonly command: EngineCommand;
  readonly units: readonly UnitConfig[];
  /** The folders of those that it destroys. */
  readonly doomed: readonly string[];
}

/**
 * Looks at how a run would harm units, in it or outside it, before anything starts. The user has been told the reason
 * for `refused`, and with `needed` has been warned of units that still need what is to be destroyed.
 */
export async function checkSafeguards(
  project: Project,
  session: Session,
  { allowSharedState, ignoreDependents }: RunRequest['safeguards'] = {},
  { command, units, doomed }: GuardedRun,
): Promise<'passed' | 'refused' | 'needed'> {
  if (!command.is('comparesState')) return 'passed';
  // A plan changes nothing, so it is spared the search of the whole repository.
  const others = command.is('writesState') ? await surroundingUnits(project, units) : [];
  const sharedWith = (rest: readonly UnitConfig[]): ReturnType<typeof sharedStates> =>
    sharedStates(units, inSameCheckout(units, rest), project.locations);
  let shared = allowSharedState ? [] : await sharedWith(others);
  if (shared.length > 0 && others.length > 0) {
    // A template may name the same state as its copy. Only now is it worth expanding every stack.
    const declared = await declaredTree(project, units, others);
    shared = await sharedWith(others.filter(({ dir }) => declared.units.has(dir)));
  }
  await project.report(shared);
  if (shared.length > 0) return 'refused';

  if (doomed.length === 0 || ignoreDependents) return 'passed';
  const tree = await declaredTree(project, units, others);
  const dependents = (await liveDependents(project, session, new Set(doomed), tree)).join(', ');
  if (!dependents) return 'passed';
  project.log(
    'warn',
    `These units depend on what is to be destroyed, and will be left standing: ${dependents}`,
  );
  return 'needed';
}

/** A git worktree or a clone inside the repository has the same units again, and rightly with the same states. */
function inSameCheckout(units: readonly UnitConfig[], others: readonly UnitConfig[]): UnitConfig[] {
  if (others.length === 0) return [];
  const checkouts = new Set(units.map(({ dir }) => repositoryRoot(dir)));
  return others.filter(({ dir }) => checkouts.has(repositoryRoot(dir)));
}

async function liveDependents(
  { cwd }: FrontEnd,
  session: Session,
  doomed: ReadonlySet<string>,
  tree: Tree,
): Promise<string[]> {
  const needed = [...doomed].filter((dir) => tree.graph.has(dir));
  const dependents = reachableFrom(reverseGraph(tree.graph), needed);
  const described: string[] = [];
  for (const [dir, { config }] of tree.units) {
    if (doomed.has(dir) || !dependents.has(dir)) continue;
    const unit = session.open(config.file.path, ['state', 'pull'], { readOnly: true });
    const count = await resourcesOf(session, unit);
    const holds = count === undefined ? 'state not readable' : `${count} in state`;
    if (count !== 0) described.push(`${relativePath(cwd, dir)} (${holds})`);
  }
  return described;
}

/**
 * Every unit of the repository around these, for checks that must see past the units being run. They are
 * not ours to run commands for, so they are evaluated without commands, credentials or cloud calls.
 */
export async function surroundingUnits(
  { loader, context, log, env }: Project,
  units: readonly UnitConfig[],
): Promise<UnitConfig[]> {
  const root = rootOf(units, env);
  if (!root) return [];
  const apart = createLoader({ ...loader.options, credentials: undefined, warn: undefined });
  const finding = findUnits(apart, { ...context, skipsSlowCalls: true }, root);
  return (await finding.catch(warning(log, 'The other units of the repository were not checked'))) ?? [];
}

/** The surrounding units without the templates, and with those of local stacks that are not generated. */
async function declaredTree(
  project: Project,
  units: readonly UnitConfig[],
  others: readonly UnitConfig[],
): Promise<Tree> {
  const [root, other] = [rootOf(units, project.env), others[0]];
  if (!root || !other || findStacks(other.loader, root).length === 0) return linkUnits(others);
  const { context } = other;
  const loader = createLoader(other.loader.options);
  const { LOCAL_SOURCES } = await import('../../select/templates.ts');
  const { expandStacks } = await import('../../../workdir/stacks/generate.ts');
  const ignore = (): void => undefined;
  await expandStacks({ loader, context, root, fetcher: LOCAL_SOURCES, inMemory: true, onFailure: ignore });
  const declared = await discoverUnits({ ...project, loader, context, log: ignore }, root);
  // A folder whose block is gone may still have resources.
  const left = others.filter(
    ({ dir }) => !declared.units.has(dir) && dir.split(path.sep).includes(STACK_FOLDER),
  );
  return left.length === 0
    ? declared
    : linkUnits([...[...declared.units.values()].map(({ config }) => config), ...left]);
}

/** The git repository, or else the highest folder with one of the units or a file that they include. */
function rootOf(units: readonly UnitConfig[], env: Environment): string | undefined {
  const [first] = units;
  const above = ancestorsOf(first?.dir ?? path.sep).filter(
    (folder) => ![homeFolder(env), tmpdir()].some((vast) => vast && isWithin(folder, vast)),
  );
  const included = units.flatMap(({ opened }) => [...opened.values()].filter(({ includer }) => includer));
  const places = [...units.map(({ dir }) => dir), ...included.map((file) => file.path)];
  const parents = new Set(places.map((place) => path.dirname(place)));
  const repository = first && repositoryRoot(first.dir);
  return above.find((folder) => folder === repository) ?? above.findLast((folder) => parents.has(folder));
}

/** What looks at each plan: the policy first, so that nobody is asked about a plan that it refuses. */
export async function planOptionsOf(
  frontEnd: FrontEnd,
  { command, plans, failOn, gates: { policy = [], policyCommand = [], extra } = {} }: RunRequest,
  policyHome = frontEnd.cwd,
): Promise<PlanOptions> {
  const gates: PlanGate[] = [];
  if (policy.length + policyCommand.length > 0) {
    if (command.is('hasPlan')) {
      const { policyGate } = await import('../../../run/policy/gate.ts');
      gates.push(policyGate({ policy, policyCommand }, policyHome));
    } else if (command.is('writesState'))
      frontEnd.log('warn', `No policy is checked: ${command.name} gives no plan to check.`);
  }
  if (failOn?.includes('destroy') && command.is('appliesPlan')) gates.push(DESTROY_GATE);
  if (extra) gates.push(extra(frontEnd));
  return { gates, planDetail: plans?.detailed, confirm: frontEnd.approval.confirmForEngine };
}

export function withRunSession<T>(
  project: Project,
  { history, safeguards, plans }: RunRequest,
  action: (session: Session) => Promise<T>,
): Promise<T> {
  const use = {
    skipUnchanged: history?.skipUnchanged,
    allowSharedState: safeguards?.allowSharedState,
    announcesSecrets: plans?.detailed,
  };
  return withSession(project, use, action);
}
