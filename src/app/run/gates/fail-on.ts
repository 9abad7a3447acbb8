import { isDestructive } from '../../../engine/plan/changes.ts';
import type { Emit, RunEvent } from '../../../run/events/events.ts';
import type { PlanGate } from '../../../run/plan/gates.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import type { FrontEnd } from '../../front-end.ts';
import type { RunRequest } from '../../request.ts';

/**
 * Runs a plan, and throws if it meets one of the request's `failOn`. A unit that runs alone has no events for its
 * start and end, so `run` gives those to `note`. `setting` is what the user knows the conditions by.
 */
export async function withFailOn(
  frontEnd: FrontEnd,
  request: RunRequest,
  run: (frontEnd: FrontEnd, note: Emit) => Promise<number>,
  setting?: string,
): Promise<number> {
  const { command, failOn = [], gates } = request;
  warnOfIdleConditions(frontEnd, request);
  if (command.name !== 'plan' || (failOn.length === 0 && !gates?.review))
    return run(frontEnd, () => undefined);

  const events: RunEvent[] = [];
  const note: Emit = (event) => void (event.type !== 'output' && events.push(event));
  const emit: Emit = (event) => {
    note(event);
    frontEnd.emit(event);
  };
  const exitCode = await run({ ...frontEnd, emit }, note);
  const { checkPlans } = await import('./check-plans.ts');
  checkPlans(frontEnd, request, { events, exitCode }, setting);
  return exitCode;
}

function warnOfIdleConditions(
  { log }: FrontEnd,
  { command, failOn = [], gates, plans, schedule, selection }: RunRequest,
): void {
  if (failOn.length === 0) return;
  if (command.name === 'plan') {
    const usesState = !selection || plans?.dependencyOutputs === 'state' || schedule?.ignoreOrder;
    if (usesState && failOn.includes('broken'))
      log('warn', 'This plan uses only the outputs in state, so it cannot find a broken unit');
  } else if (!command.is('appliesPlan')) log('warn', `--fail-on has no effect on ${command.name}`);
  else if (!gates?.review && !gates?.approved && !failOn.includes('destroy'))
    log('warn', `On ${command.name}, --fail-on checks only destroy, unless you pass --review or --reviewed`);
}

const refuseDestroys: PlanGate = ({ plan }) => {
  const doomed = plan.resources.filter(isDestructive);
  // The plan of an apply is inexact only where a tool makes the changes.
  if (doomed.length === 0 && plan.accuracy === 'exact') return Promise.resolve();
  const why = doomed.length > 0 ? 'the plan destroys or replaces resources' : 'its changes are not known';
  return Promise.reject(
    new Diagnostic({
      summary: `Stopped before applying: ${why}`,
      detail:
        doomed.length > 0
          ? doomed.map(({ action, address }) => `${action} ${address}`).join('\n')
          : plan.reason,
      fix: 'If that is meant, run this unit without --fail-on destroy.',
    }),
  );
};

/** Stops a unit before it applies a plan that `--fail-on destroy` forbids. */
export const DESTROY_GATE: PlanGate = Object.assign(refuseDestroys, { onlyChanges: true });
