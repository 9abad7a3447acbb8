import PQueue from 'p-queue';
import { changesIn, type PlanDocument } from '../../engine/plan/json.ts';
import { count } from '../../report/text.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { inParallel } from '../../support/process/parallel.ts';
import type { Context } from '../model/context.ts';
import { type EnvCopy, originOf } from '../model/env-copy.ts';
import { addressAfter, type Move } from '../model/moves.ts';
import { partsOf, type Proposal } from '../proposal/propose.ts';
import { identityOf } from '../read/state.ts';
import { withEngineOf } from '../runs/engine.ts';
import { managedIn, planDifferences } from './plan-differences.ts';
import { type Before, planAfter, planBefore } from './plans.ts';

/** A plan mostly waits for a cloud, but each starts providers that take hundreds of megabytes. */
const PLANS_AT_ONCE = 4;

/** By `originOf`. */
export type Plans = ReadonlyMap<string, Before>;

export async function planOriginals(context: Context, proposal: Proposal): Promise<Plans> {
  const selected = new Set(proposal.originals.map(({ state }) => identityOf(state)));
  const inits = new PQueue({ concurrency: 1 });
  const planned = async (copy: EnvCopy): Promise<[string, Before]> => {
    const parts = partsOf(proposal, copy.dir);
    const crossing = parts.flatMap(({ exports }) => [...(exports?.values() ?? [])]);
    const expressions = parts.length > 0 ? crossing : undefined;
    const renames = parts.flatMap((part) => part.renames ?? []);
    context.log('info', `Planning ${relativePath(context.root, originOf(copy))} as it is`);
    return [
      originOf(copy),
      await planBefore(withEngineOf(context, [copy]), copy, { expressions, renames, selected, inits }),
    ];
  };
  try {
    return new Map(await inParallel(proposal.originals, PLANS_AT_ONCE, planned));
  } catch (error) {
    const { problem } = asFailure(error);
    const fix =
      'Nothing was changed. The folder has to plan as it is; with no credentials at hand, use --no-verify.';
    throw problem.fix ? error : new Diagnostic({ ...problem, fix });
  }
}

/** Throws unless the new units plan as their folders did. Resolves to a line about each folder and workspace. */
export async function verify(context: Context, units: readonly EnvCopy[], plans: Plans): Promise<string[]> {
  const lines = await inParallel([...plans], PLANS_AT_ONCE, async ([dir, { plan, workspaces }]) => {
    const name = relativePath(context.root, dir);
    const own = units.filter((each) => originOf(each) === dir);
    const moves = own.flatMap((unit) => unit.moves ?? []);
    const planUnits = async (workspace?: string): Promise<PlanDocument[]> => {
      const after = [];
      for (const unit of own) {
        context.log('info', `Planning the new ${relativePath(context.root, unit.unitDir)}`);
        after.push(await planAfter(context, unit, workspace));
      }
      return after;
    };
    const verdicts = [verdictOn(name, plan, await planUnits(), moves)];
    for (const [workspace, before] of workspaces) {
      const subject = `${name}, workspace ${workspace}`;
      verdicts.push(
        before
          ? verdictOn(subject, before, await planUnits(workspace), moves)
          : `${subject}: NOT verified, as the original does not plan there with these variables`,
      );
    }
    return verdicts;
  });
  return lines.flat();
}

function verdictOn(
  subject: string,
  before: PlanDocument,
  after: readonly PlanDocument[],
  moves: readonly Move[],
): string {
  const found = planDifferences(before, after, moves);
  if (found.length > 0) {
    throw new Diagnostic({
      summary: `The plan of ${subject} is not the same after the migration`,
      detail: found.join('\n'),
      fix: 'The usual cause is a value that holds a path, or a TF_VAR_ variable. Mend that in the original, apply, and migrate again.',
    });
  }
  const { resources, outputs } = changesIn(before);
  const changes = [...resources, ...outputs].filter(
    ({ action }) => !['read', 'move'].includes(action),
  ).length;
  const objects = managedIn(before).filter(({ change }) => change.before);
  const moved = objects.filter(({ address }) => addressAfter(moves, address) !== address).length;
  const moving = moved > 0 ? `, of which the first apply moves ${moved}` : '';
  const outcome = changes === 0 ? 'no changes' : `the same ${count(changes, 'pending change')}`;
  return `${subject}: ${outcome} before and after, with ${count(objects.length, 'resource')} in its state${moving}`;
}
