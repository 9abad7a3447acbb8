import type { UnitConfig } from '../../../config/load/unit.ts';
import type { EngineCommand } from '../../../engine/command/command.ts';
import { reachableFrom, reverseGraph } from '../../../graph/order.ts';
import type { Tree } from '../../../graph/tree.ts';
import { resourcesOf } from '../../../run/unit/inspect.ts';
import type { Session } from '../../../run/unit/session.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import { repositoryRoot } from '../../../support/fs/repository.ts';
import { sharedStates } from '../../../workdir/states/shared.ts';
import type { FrontEnd } from '../../front-end.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { declaredTree, surroundingUnits } from './surrounding-units.ts';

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
