import type { MockUse } from '../../config/dependencies/mocks.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { isToolUnit } from '../../config/tool.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { type CleanupStack, withCleanup } from '../../support/cleanup.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { withStateFilesFound } from '../../workdir/states/named.ts';
import type { OutputMode } from '../calls/child.ts';
import type { EngineCall } from '../calls/engine.ts';
import { ProcessFailure } from '../calls/failures.ts';
import type { Attempt } from '../calls/hooks.ts';
import type { Outcome } from '../events/events.ts';
import { engineSubject } from '../history/subject.ts';
import { UnitHistory } from '../history/unit-history.ts';
import { accuracyOf } from '../plan/accuracy.ts';
import { ApplyCounter } from '../plan/apply-counter.ts';
import { runApply } from '../plan/apply-step.ts';
import { planFileOf } from '../plan/plan-file.ts';
import { type Executed, type MadePlan, publishPlan } from '../plan/made-plan.ts';
import { runPlan } from '../plan/plan-step.ts';
import { unknownVariables } from '../plan/unknown-variables.ts';
import { checkWorkdir } from '../setup/workdir.ts';
import { checkNothingLeftBehind } from '../state/left-behind.ts';
import { prepareRestoring, withPushedStateDecrypted } from '../state/restore.ts';
import { checkBeforeInit, warnOfDamagedState } from '../state/unsaved.ts';
import { admit } from './admit.ts';
import { type Admitted, type CommandResult, excludedBy, succeeded, type UnitOptions } from './execution.ts';
import { unlockWithoutEngine } from './force-unlock.ts';
import { isForWantOfOutputs, mayLackOutputs, refuseNeededInputs } from './missing-outputs.ts';
import { refuseOldCheckout } from './old-checkout.ts';
import { openWorkdir, type OpenWorkdir } from './open-workdir.ts';
import { configToShow } from './saved-plan.ts';
import type { Session, UnitParts } from './session.ts';
import { asIfMoved, settleMoves } from './settle-moves.ts';

const CHECKS = ['validate', 'fmt'];

/** Runs a unit's command, with all that comes before and after. Throws when it fails. */
export async function runUnit(
  session: Session,
  unit: UnitConfig,
  mode: OutputMode,
  options: UnitOptions,
): Promise<Outcome> {
  const usual = session.partsOf(unit, mode);
  const blind = await configToShow(session, unit, usual.typed);
  const parts = blind ? session.partsOf(blind, mode, session.emit) : usual;
  const speculative = blind !== undefined;
  const { outcome, made } = await executeUnit(session, parts, { ...options, speculative }).catch(
    (error: unknown): Executed => {
      // A check that was not made has not passed. Other commands leave the unit out, as a plan defers it.
      if (CHECKS.includes(usual.typed.name)) throw error;
      if (!(isForWantOfOutputs(error) && unit.context.leavesUnknown && options.inRun)) throw error;
      parts.events.log('warn', `It is left out: ${error.problem.summary}.`);
      return { outcome: excludedBy('waits for outputs') };
    },
  );
  if (made) await publishPlan(parts, made, accuracyOf(made), options.gates);
  return outcome;
}

/** The same, except that a plan is left for the caller to publish. */
export async function executeUnit(
  session: Session,
  parts: UnitParts,
  options: UnitOptions,
): Promise<Executed> {
  const { unit, setup } = parts;
  const admitted = await admit(session, parts, options);
  if ('result' in admitted) return { outcome: admitted };
  let executed: Executed | undefined;
  try {
    if (await unit.resolve(isToolUnit)) {
      const { runTool } = await import('./run-tool.ts');
      return await runTool(session, parts, admitted, options);
    }
    const run = (command: EngineCommand, more: UnitOptions): Promise<Executed> =>
      setup.locked(() =>
        withCleanup((cleanup) =>
          runEngine(session, parts, { ...admitted, command }, { ...options, ...more }, cleanup),
        ),
      );
    executed = await run(admitted.command, await settleMoves(session, parts, admitted.command, options, run));
    return executed;
  } catch (error) {
    // Its subclasses steer the run, and hide secrets where they are made.
    throw error instanceof Diagnostic && error.constructor === Diagnostic
      ? unit.withoutSecrets(error)
      : error;
  } finally {
    session.outputs.forget(unit.dir);
    if (executed?.outcome.result !== 'skipped') session.loader.caches.filesMayHaveChanged();
  }
}

/** The steps under the working folder's lock. */
async function runEngine(
  session: Session,
  parts: UnitParts,
  admitted: Admitted,
  options: UnitOptions,
  cleanup: CleanupStack,
): Promise<Executed> {
  const { unit, engine, rules } = parts;
  const { workdirs, allowSharedState, skipUnchanged } = session.options;
  const { command } = admitted;
  const opened = await openWorkdir(parts, workdirs.inputsDebug, cleanup);
  const { prepared, env } = opened;
  // `fmt -recursive` is run beside a root file, where there is no module.
  if (command.name !== 'fmt') checkWorkdir(prepared);
  const state =
    command.is('comparesState') && !allowSharedState ? await parts.state.preparedAddress() : undefined;
  if (state) session.stateClaims.claim({ dir: unit.dir, state });
  const call = await engine.callOf(withStateFilesFound(command, prepared), prepared.workdir, env);

  const needsPlan = Boolean(
    options.jsonPlan || options.gates?.length || options.isInexact || options.pending,
  );
  const request = { skipUnchanged, finished: options.finished, needsPlan };
  const subject = await engineSubject(parts, prepared, call);
  const history = new UnitHistory(subject, request, session.keyedDigest, parts.events.log);
  const skipped = await history.skipped();
  if (skipped) return { outcome: skipped };
  history.start(cleanup);

  // A unit that runs alone has no summary.
  const counter = options.inRun ? new ApplyCounter(parts.state, parts.events, call) : undefined;
  let result: CommandResult = {};
  const rescue = await rules
    .recover(async () => {
      result = {};
      const attempt = await runCommand(session, parts, opened, call, admitted.mocks, counter, options);
      result = attempt.result ?? {};
      if (attempt.failure) throw attempt.failure;
    })
    .catch(async (error: unknown) => {
      if (error instanceof ProcessFailure) warnOfDamagedState(call, prepared, parts.events.log);
      if (error instanceof ProcessFailure && !options.pending) await parts.state.refuseTombstone(call);
      throw error;
    });
  // A plan of a state that is not there yet proves nothing about the one that is.
  if (options.pending) return succeeded(result, rescue);
  return history.finish(succeeded(result, rescue), session.processes.stoppedBy !== undefined);
}

/** One attempt at the command, with its `init` and its hooks. */
async function runCommand(
  session: Session,
  parts: UnitParts,
  { prepared, env }: OpenWorkdir,
  call: EngineCall,
  mocks: readonly MockUse[],
  counter: ApplyCounter | undefined,
  options: UnitOptions,
): Promise<Attempt<CommandResult>> {
  const { unit, typed, engine, hooks, init } = parts;
  const { command } = call;
  if (mayLackOutputs(unit)) await unit.resolve(() => refuseNeededInputs(unit, prepared, call));
  if (command.name === 'init') {
    const exitCode = await init.asTyped(typed, call, prepared, env);
    await checkNothingLeftBehind(parts.state, call, prepared);
    return { result: { exitCode } };
  }
  const unlock = command.name === 'force-unlock' && (await unlockWithoutEngine(parts, call, options));
  if (unlock) return hooks.attempt(call, () => unlock().then(() => ({})));
  // Without a variable that its backend needs, init would go by the default.
  if (options.speculative) await unknownVariables(unit, prepared, call);
  await checkBeforeInit(parts.state, call, prepared);
  const restored = prepareRestoring(call, prepared, parts.events.log);
  await init.ifNeeded(command, prepared, env);
  await checkNothingLeftBehind(parts.state, call, prepared);
  const check = await refuseOldCheckout(session, parts, call, options.pending?.state);

  if (command.name === 'plan') {
    const wantsChanges = options.inRun || options.wantsChanges || session.options.skipUnchanged || !!check;
    const plan = (): Promise<Attempt<MadePlan>> =>
      runPlan(parts, prepared, call, mocks, { ...options, wantsChanges, check });
    // Units that save to one file would read each other's plans.
    const saved = planFileOf(call);
    const { result: made, failure } = await (saved ? session.locks.inTurn(saved, plan) : plan());
    return { result: made && { exitCode: made.exitCode, made }, failure };
  }
  if (command.is('appliesPlan')) {
    await runApply(parts, prepared, call, options, counter);
    return {};
  }
  return hooks.attempt(call, async () => {
    const run = (step: EngineCall): Promise<number> =>
      engine.run(step, { stdout: command.is('printsData') ? 'data' : 'result' });
    const exitCode = await (options.pending
      ? asIfMoved(engine, call, options.pending, run)
      : withPushedStateDecrypted(engine, call, run));
    restored?.();
    if (command.title === 'providers lock') await init.copyLockFile(prepared);
    return { exitCode };
  });
}
