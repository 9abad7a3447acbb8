import { rmSync } from 'node:fs';
import { foreseenCommand } from '../../engine/command/extra-arguments.ts';
import type { Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import type { Outcome } from '../events/events.ts';
import { EMPTY_PLAN, type PlanAccuracy } from '../events/unit-plan.ts';
import { planFileOf } from '../plan/plan-file.ts';
import { recordNoPlan } from '../saved-plans/record.ts';
import type { UnitParts } from '../unit/session.ts';

export function announce(log: Log, cwd: string, { accuracy, reason, waitsFor }: PlanAccuracy): void {
  const names = waitsFor.map((unit) => relativePath(cwd, unit)).join(', ');
  log('warn', `The plan is ${accuracy}: ${reason}.${names && ` It waits for ${names}.`}`);
}

export function warnOfFailure(log: Log, { problem: { summary, detail } }: Diagnostic): void {
  const lead =
    'This unit is broken. With the outputs that its dependencies will have, this plan fails, and so may the apply';
  log('warn', `${lead}: ${summary}${detail ? `\n${detail}` : ''}`);
}

/** Ends a unit that cannot be planned until others are applied. No plan from an earlier run is left to pass for it. */
export async function defer(
  { unit, typed, events, setup }: Pick<UnitParts, 'unit' | 'typed' | 'events' | 'setup'>,
  accuracy: PlanAccuracy,
  jsonPlan: string | undefined,
): Promise<Outcome> {
  // The source or the extra arguments may be what the unit waits for.
  const command = await foreseenCommand(unit, typed);
  const cwd = (await unit.resolveIfValid(() => setup.location().workdir)) ?? '';
  const saved = planFileOf({ command, cwd });
  if (saved) recordNoPlan(unit.dir, saved, accuracy.waitsFor);
  if (jsonPlan) rmSync(jsonPlan, { force: true });
  events.planned({ ...EMPTY_PLAN, ...accuracy, resources: accuracy.unseen?.resources ?? [] });
  return { result: 'succeeded', exitCode: command.isSet('detailed-exitcode') ? 2 : 0 };
}
