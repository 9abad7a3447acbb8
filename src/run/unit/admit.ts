import type { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand, foreseenCommand } from '../../engine/command/extra-arguments.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import type { Outcome } from '../events/events.ts';
import { EMPTY_PLAN } from '../events/unit-plan.ts';
import { checkPlan } from '../saved-plans/record.ts';
import {
  announceMocks,
  DESTROYS_TOO_SOON,
  evaluateUnit,
  excludedFrom,
  lacksOutputs,
  reasonToSkip,
} from './evaluate.ts';
import { type Admitted, excludedBy, type UnitOptions } from './execution.ts';
import { hasEmptyState } from './inspect.ts';
import { mayLackOutputs, refuseUnknownSettings } from './missing-outputs.ts';
import { savedPlanOf, showsNoPlan } from './saved-plan.ts';
import type { Session, UnitParts } from './session.ts';

/** Every check that needs no working folder. Resolves to an outcome where there is nothing to run. */
export async function admit(
  session: Session,
  parts: UnitParts,
  options: UnitOptions,
): Promise<Admitted | Outcome> {
  const { unit, typed, events, setup } = parts;
  const { locations } = session.options;
  const { inRun = false } = options;
  const excluded = await unit.resolve((settings) => excludedFrom(settings, typed.name, inRun));
  if (excluded) return excludedBy(excluded);
  // Locals come first, as a setting may read a file that their commands write. Their failures wait for the checks.
  await unit.resolve(() => unit.file.evaluateLocals()).catch(asFailure);
  const failuresOfLocals = unit.failures.splice(0);
  const refuseUnknowns = async (needsInputs?: boolean): Promise<void> => {
    if (mayLackOutputs(unit)) await unit.resolve(() => refuseUnknownSettings(unit, needsInputs));
  };
  // A source that waits for outputs fails here.
  const setting = await reasonToSkip(unit, typed, locations, inRun).catch(async (error: unknown) => {
    await refuseUnknowns();
    throw error;
  });
  if (setting) return excludedBy(setting);

  // Where the arguments need outputs that are missing, the checks below have more to say than the evaluation's error.
  const parsed = await unit.resolve(() => completeCommand(unit, typed)).catch(asFailure);
  const command = parsed instanceof Diagnostic ? await foreseenCommand(unit, typed) : parsed;
  if (command.is('appliesPlan') && command.destroys) {
    const kept = await unit.resolve((settings) => excludedFrom(settings, 'destroy', inRun));
    if (kept) return excludedBy(kept);
  }
  if (inRun && (await showsNoPlan(unit, command, locations))) {
    events.log('warn', 'There is no plan to show: some inputs are known only after another unit is applied.');
    return { result: 'succeeded', exitCode: 0 };
  }

  const plan = await savedPlanOf(session, unit, command);
  if (plan?.record) await checkPlan(unit, plan.record);
  setup.plannedVersion = plan?.record?.moduleVersion;
  const destroys = command.destroys || plan?.destroys === true;
  if (destroys && command.is('appliesPlan') && options.isNeededLater) throw new Diagnostic(DESTROYS_TOO_SOON);

  unit.failures.unshift(...failuresOfLocals);
  const mocks = await evaluateUnit(unit, session.outputs, command, destroys).catch(asFailure);
  if (mocks instanceof Diagnostic) {
    const outcome = await outcomeIfEmpty(session, parts, command, destroys);
    if (!outcome) throw mocks;
    return outcome;
  }
  await refuseUnknowns(command.is('needsRealOutputs') && !destroys);
  if (parsed instanceof Diagnostic) throw parsed;
  announceMocks(events, mocks);
  return { command, mocks, plan };
}

/** Before the first apply and after a destroy, the outputs that the config needs are not there, and nor is any resource. */
async function outcomeIfEmpty(
  session: Session,
  { unit, events }: UnitParts,
  command: EngineCommand,
  destroys: boolean,
): Promise<Outcome | undefined> {
  const checksDrift = command.name === 'plan' && command.isSet('refresh-only') && !command.value('out');
  if (!(destroys || checksDrift) || !lacksOutputs(unit) || !(await hasEmptyState(session, unit)))
    return undefined;
  events.log(
    'info',
    destroys ? 'There is nothing to destroy' : 'It has not been applied, so nothing can have drifted',
  );
  if (!destroys) events.planned(EMPTY_PLAN);
  return { result: 'succeeded', exitCode: 0, changes: { add: 0, change: 0, destroy: 0 } };
}
