import { trustingCheckout } from '../../pipelines/checkout.ts';
import { type CiSetup, planVariables } from '../../pipelines/pipeline.ts';
import type { Environment } from '../../support/environment.ts';
import type { CheckRequest } from '../check/check.ts';
import type { RunRequest } from '../request.ts';
import type { JobSystem } from './job.ts';
import { pipelineRequest } from './pipeline.ts';

/** What the check job checks. It takes unchanged units too: a change to one module can break any unit that reads it. */
export function checkOfPipeline(
  env: Environment,
  system: JobSystem,
  setup: CiSetup,
  given: RunRequest,
): { env: Environment; request: CheckRequest; strict: boolean } {
  const request = pipelineRequest(setup, given);
  const { config } = request.project;
  const credentials = { ...config?.credentials, withheld: planVariables(setup.settings, system) };
  const project = { ...request.project, config: { ...config, credentials } };
  return {
    env: trustingCheckout(env, setup.root),
    request: { ...request, project, allowSharedState: request.safeguards?.allowSharedState },
    strict: setup.settings.check === 'strict',
  };
}
