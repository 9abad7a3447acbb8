import path from 'node:path';
import type { MockUse } from '../../config/dependencies/mocks.ts';
import type { ChangeCounts, PlanChanges, ResourceChange } from '../../engine/plan/changes.ts';
import type { OutputsInPlan } from '../../engine/plan/plan.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { isFile } from '../../support/fs/files.ts';
import type { Outcome } from '../events/events.ts';
import { EMPTY_PLAN, type PlanAccuracy, type PlannedMove } from '../events/unit-plan.ts';
import { clearPlan, recordWaiting } from '../saved-plans/record.ts';
import { type PlanOptions, submitPlan, type SubmittedPlan } from './gates.ts';

/** How a unit's command ended, with any plan that is yet to be published. */
export interface Executed {
  readonly outcome: Outcome;
  readonly made?: MadePlan;
}

/** What a `plan` left behind. */
export interface MadePlan {
  exitCode: number;
  /** Undefined where they are not known. */
  changes?: PlanChanges;
  /** Those among the changes that only a failed attempt has shown. */
  unseen?: readonly ResourceChange[];
  /** From the engine's closing line. They are only shown, where the changes are not known. */
  totals?: ChangeCounts;
  /** A data source reads the outputs of some other state, or may. */
  readsOtherState: boolean;
  /** Whether the state holds nothing. Absent where the plan could not be read. */
  startsEmpty?: () => boolean;
  readonly mocks: readonly MockUse[];
  /** The file that the user asked to save it in. */
  readonly saved?: string;
  readonly takesInput: (name: string) => boolean;
  /** What `output -json` would give now, where that saves asking a backend. */
  outputsInState?: Entries;
  /** Present if they change, and another unit wants them. */
  outputsInPlan?: OutputsInPlan;
  /** As much of `show -json` as something needs. */
  json?: string;
  preview?: 'faithful' | 'shows its path';
  readonly moves?: readonly PlannedMove[];
  /** Set for a tool unit, whose JSON lists no changes. Without a reason, it has none. */
  readonly tool?: { readonly inexactReason?: string };
}

/** A plan that a gate refuses is not left behind to be applied. */
export async function publishPlan(
  { unit, events }: Pick<SubmittedPlan, 'unit' | 'events'>,
  { changes, json, saved, preview, moves = [] }: MadePlan,
  accuracy: PlanAccuracy,
  gates: PlanOptions['gates'],
): Promise<void> {
  if (saved && (preview || moves.length > 0)) {
    recordWaiting(unit.dir, saved, accuracy.waitsFor, moves.length > 0);
    const cause = preview ? 'Some inputs are known only after apply' : 'A move is pending';
    const fate = isFile(saved) ? 'can be shown, but never applied' : 'is not written';
    events.log('warn', `${cause}, so ${path.basename(saved)} ${fate}.`);
  }
  const plan = {
    ...EMPTY_PLAN,
    ...changes,
    ...accuracy,
    preview: preview !== undefined,
    detailed: json !== undefined,
    moves,
  };
  await submitPlan({ unit, events }, plan, json, gates).catch((error: unknown) => {
    if (saved) clearPlan(saved);
    throw error;
  });
}
