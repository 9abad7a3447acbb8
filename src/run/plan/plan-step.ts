import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { MockUse } from '../../config/dependencies/mocks.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { unappliableCopyOf } from '../../engine/plan/archive.ts';
import { isDestructive, type PlanChanges } from '../../engine/plan/changes.ts';
import { ClosingLine } from '../../engine/plan/closing-line.ts';
import { readsOtherState } from '../../engine/plan/plan.ts';
import { orElse } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { writePrivately } from '../../support/fs/secret-files.ts';
import { NoRoomForPreview, PREVIEW_PREFIX, withPreviewCopy } from '../../workdir/preview/copy.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import { TooEarly } from '../calls/failures.ts';
import type { Attempt, Hooks } from '../calls/hooks.ts';
import type { UnitEvents } from '../events/unit-events.ts';
import { clearPlan, recordNoPlan, recordPlan } from '../saved-plans/record.ts';
import type { Workdir } from '../setup/workdir.ts';
import { type PendingMoves, withStateInCopy } from '../state/pending.ts';
import { needsJson, type PlanOptions } from './gates.ts';
import type { MadePlan } from './made-plan.ts';
import {
  type JsonNeed,
  planFileOf,
  readPlan,
  savingIfAbleTo,
  savingTo,
  showPlan,
  withoutPlanFile,
  withPlanFile,
} from './plan-file.ts';
import type { UnfinishedPlans } from './unfinished.ts';
import { inputFilter, plansRemotely, unknownVariables } from './unknown-variables.ts';

/** Throws to refuse a plan with these changes, which may not be known. */
export type PlanCheck = (changes: PlanChanges | undefined) => Promise<void>;

export interface PlanStepOptions extends PlanOptions {
  /** Where to write the plan as JSON. */
  readonly jsonPlan?: string;
  /** Another unit will be planned with this one's planned outputs. */
  readonly wantsOutputs?: boolean;
  /** A summary or the history will ask what it changes. */
  readonly wantsChanges?: boolean;
  /** Runs before the after hooks. A plan that it refuses is not left behind to be applied. */
  readonly check?: PlanCheck;
  /** The plan is made as if they were done. */
  readonly pending?: PendingMoves;
  /** It is planned with outputs that are not in state yet, and another attempt follows a failure. */
  readonly speculative?: boolean;
  /** Takes in a speculative plan that fails, and completes the plan that passes. */
  readonly unfinished?: UnfinishedPlans;
}

export interface PlanNeeds {
  readonly unit: UnitConfig;
  readonly events: UnitEvents;
  readonly engine: Engine;
  readonly hooks: Hooks;
}

/**
 * Runs `plan` between its hooks: in a preview copy, if some variable is known only after apply or a move is pending.
 * The plan still counts if an after hook fails, and that is ignored.
 */
export async function runPlan(
  { unit, events, engine, hooks }: PlanNeeds,
  prepared: Workdir,
  call: EngineCall,
  mocks: readonly MockUse[],
  options: PlanStepOptions,
): Promise<Attempt<MadePlan>> {
  const { jsonPlan, gates, planDetail, wantsOutputs, wantsChanges, pending, unfinished } = options;
  const { command } = call;
  const saved = planFileOf(call);
  if (saved) clearPlan(saved);
  const local = !plansRemotely(prepared);
  const takesInput = await inputFilter(unit, prepared, call);
  const made: MadePlan = {
    exitCode: 0,
    readsOtherState: true,
    mocks,
    saved,
    takesInput,
    moves: pending?.moves,
  };
  const mayDoMore = Boolean(pending ?? unfinished?.destroys.length);
  const mustShow = (changes?: PlanChanges): JsonNeed =>
    jsonPlan
      ? 'whole'
      : needsJson({ gates, planDetail: planDetail && local }, command, mayDoMore ? undefined : changes);
  const passesOutputs = wantsOutputs && local;

  const closing = new ClosingLine('plan');
  const onLine = (line: string): void => {
    closing.take(line);
    if ((made.preview ?? pending) && line.includes(PREVIEW_PREFIX)) made.preview = 'shows its path';
  };
  const plan = async (step: EngineCall, file: string | undefined): Promise<void> => {
    const stdout = command.is('printsData') ? 'data' : 'result';
    const read = (from: string, needs: typeof mustShow): ReturnType<typeof readPlan> =>
      readPlan(from, () => showPlan(engine, prepared.module, step, from), needs, events.log);
    made.exitCode = await engine.run(step, { stdout, onLine }).catch(async (error: unknown) => {
      // An engine saves a plan that has errors too.
      if (!options.speculative || !file || !isFile(file)) throw error;
      const ifDestructive = (changes?: PlanChanges): JsonNeed =>
        changes?.resources.some(isDestructive) === false ? undefined : mustShow();
      const { plan, json } = await orElse({}, read(file, ifDestructive));
      if (plan) unfinished?.note({ changes: plan.changes, json });
      throw error;
    });
    made.totals = closing.totals();
    if (!file || !(wantsChanges || mustShow())) return;
    const { plan, json } = await read(file, mustShow);
    if (!plan) return;
    const completed = unfinished?.addTo({ changes: plan.changes, json });
    made.json = completed?.json ?? json;
    made.changes = completed?.changes ?? plan.changes;
    made.unseen = completed?.added;
    made.readsOtherState = readsOtherState(plan);
    made.startsEmpty = () => plan.priorAddresses().length === 0;
    if (passesOutputs && !prepared.localState) made.outputsInState = plan.stateBefore()?.content?.outputs;
    if (passesOutputs && plan.changes.outputs.length > 0) made.outputsInPlan = plan.outputs();
  };
  /** The user's file gets no more than a copy that cannot be applied. */
  const planAside = async (step: EngineCall): Promise<void> => {
    const needsFile = saved || mustShow() || passesOutputs;
    if (!needsFile && !(wantsChanges && local)) return plan(step, undefined);
    await withPlanFile(async (file) => {
      await plan((needsFile ? savingTo : savingIfAbleTo)(step, file), file);
      const copy = saved && (await unappliableCopyOf(file));
      if (copy) writePrivately(saved, copy);
    });
  };

  const attempt = await hooks.attempt(call, async () => {
    // Not sooner, since a before hook may write code or a tfvars file.
    const unknowns = await unknownVariables(unit, prepared, call);
    if (unknowns.size > 0 || pending) {
      if (unknowns.size > 0) made.preview = 'faithful';
      if (saved) recordNoPlan(unit.dir, saved, []);
      await withPreviewCopy(call, unknowns, (copy) => {
        const step = { ...withoutPlanFile(call, copy.env), cwd: copy.cwd };
        return pending
          ? withStateInCopy(engine, step, pending.state, () => planAside(step))
          : planAside(step);
      }).catch((error: unknown) => {
        throw error instanceof NoRoomForPreview ? new TooEarly(error.problem) : error;
      });
    } else if (saved) {
      await plan(call, saved);
      recordPlan(unit, saved, command.destroys, mocks, made.changes?.outputs ?? [], prepared);
    } else await planAside(call);
    await options.check?.(made.changes).catch((error: unknown) => {
      if (saved) clearPlan(saved);
      throw error;
    });
    // A move is a change to apply, but it is no drift.
    const doesMore = (pending && !command.isSet('refresh-only')) || made.unseen?.length;
    if (doesMore && command.isSet('detailed-exitcode')) made.exitCode = 2;
    if (jsonPlan) {
      mkdirSync(path.dirname(jsonPlan), { recursive: true });
      writePrivately(jsonPlan, `${made.json}\n`);
    }
    return made;
  });
  const { result, failure } = attempt;
  if (!result?.preview || !failure) return attempt;
  return { failure: new TooEarly({ summary: `a hook failed after its preview: ${failure.message}` }) };
}
