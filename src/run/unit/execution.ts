import type { MockUse } from '../../config/dependencies/mocks.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { countChanges } from '../../engine/plan/changes.ts';
import type { Fingerprint, Outcome, Rescue } from '../events/events.ts';
import type { ApplyOptions } from '../plan/apply-step.ts';
import type { Executed, MadePlan } from '../plan/made-plan.ts';
import type { PlanStepOptions } from '../plan/plan-step.ts';
import type { SavedPlan } from './saved-plan.ts';

export interface UnitOptions extends PlanStepOptions, ApplyOptions {
  /** The unit's fingerprint, if it finished in the run that is being resumed. */
  readonly finished?: Fingerprint;
  /** Its dependencies may yet change what it is made from, so its plan is never skipped. */
  readonly isInexact?: boolean;
  /** The unit is one of many, so `exclude` holds, and having no code is no error. */
  readonly inRun?: boolean;
  /** Units that depend on this one come later in the run, so it must not turn out to destroy. */
  readonly isNeededLater?: boolean;
}

/** What is known of a unit that is due to run. */
export interface Admitted {
  readonly command: EngineCommand;
  readonly mocks: readonly MockUse[];
  readonly plan?: SavedPlan;
}

/** What an attempt at a unit's command gave. */
export interface CommandResult {
  readonly exitCode?: number;
  readonly made?: MadePlan;
}

export function succeeded({ exitCode = 0, made }: CommandResult, rescue?: Rescue): Executed {
  const changes = made?.changes ? countChanges(made.changes) : made?.totals;
  return { outcome: { result: 'succeeded', exitCode, changes, rescue }, made };
}

export const excludedBy = (setting: string): Outcome => ({
  result: 'skipped',
  reason: { kind: 'excluded', setting },
});
