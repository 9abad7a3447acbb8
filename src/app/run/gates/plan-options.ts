import type { PlanGate, PlanOptions } from '../../../run/plan/gates.ts';
import type { FrontEnd } from '../../front-end.ts';
import type { RunRequest } from '../../request.ts';
import { DESTROY_GATE } from './fail-on.ts';

/** What looks at each plan: the policy first, so that nobody is asked about a plan that it refuses. */
export async function planOptionsOf(
  frontEnd: FrontEnd,
  { command, plans, failOn, gates: { policy = [], policyCommand = [], extra } = {} }: RunRequest,
  policyHome = frontEnd.cwd,
): Promise<PlanOptions> {
  const gates: PlanGate[] = [];
  if (policy.length + policyCommand.length > 0) {
    if (command.is('hasPlan')) {
      const { policyGate } = await import('../../../run/policy/gate.ts');
      gates.push(policyGate({ policy, policyCommand }, policyHome));
    } else if (command.is('writesState'))
      frontEnd.log('warn', `No policy is checked: ${command.name} gives no plan to check.`);
  }
  if (failOn?.includes('destroy') && command.is('appliesPlan')) gates.push(DESTROY_GATE);
  if (extra) gates.push(extra(frontEnd));
  return { gates, planDetail: plans?.detailed, confirm: frontEnd.approval.confirmForEngine };
}
