import type { EngineCommand } from '../../engine/command/command.ts';
import { typedCommand } from '../../engine/command/typed.ts';
import { isSuccess } from '../../run/events/events.ts';
import type { PlanGate } from '../../run/plan/gates.ts';
import type { FrontEnd } from '../front-end.ts';
import type { RunRequest } from '../request.ts';
import { runUnits } from './run-units.ts';

export const driftCommand = (words: readonly string[]): EngineCommand =>
  typedCommand(['plan', '-refresh-only', ...words]);

/** Runs a request whose command is `driftCommand`. Resolves to 2 if anything changed outside the code. */
export async function checkDrift(frontEnd: FrontEnd, request: RunRequest, run = runUnits): Promise<number> {
  let drifted = false;
  // As a gate it sees every plan's JSON, and a unit whose plan cannot be read fails.
  const gate: PlanGate = ({ plan }) => {
    drifted ||= plan.drift.length > 0;
    return Promise.resolve();
  };
  const exitCode = await run(frontEnd, {
    ...request,
    gates: { extra: () => gate },
    plans: { ...request.plans, dependencyOutputs: 'state' },
    // Nothing changes, so no unit need wait for another, or be kept from its check by another's failure.
    schedule: { ...request.schedule, ignoreOrder: true, ignoreErrors: true },
  });
  // The engine's own 2, under -detailed-exitcode, also covers outputs that the code has changed.
  if (!isSuccess(exitCode)) return exitCode;
  return drifted ? 2 : 0;
}
