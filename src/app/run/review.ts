import PQueue from 'p-queue';
import type { EngineCommand } from '../../engine/command/command.ts';
import { isSuccess } from '../../run/events/events.ts';
import { planOfApply } from '../../run/plan/apply-step.ts';
import type { PlanGate } from '../../run/plan/gates.ts';
import { Review } from '../../run/review/review.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { FrontEnd } from '../front-end.ts';
import type { RunRequest } from '../request.ts';

/**
 * Plans everything, and then applies. `run` gives each of the two runs a front end of its own, so the second asks
 * its one question below the first one's summary.
 */
export async function withReview(
  request: RunRequest,
  env: Environment,
  run: (request: RunRequest) => Promise<number>,
): Promise<{ planned: boolean; exitCode: number }> {
  const { command, plans, history, gates } = request;
  const whole = command.completed(env);
  checkReviewable(whole, request, '--review');
  const review = new Review();
  const plan = planOfApply(command);
  const exitCode = await run({
    ...request,
    // A -destroy in TF_CLI_ARGS_apply would not reach a plan by itself.
    command: whole.destroys ? plan.withDefault('-destroy') : plan,
    plans: { ...plans, foretellsApply: true },
    history: { ...history, resume: false },
    gates: { ...gates, extra: () => forChanges(review.remember) },
  });
  if (!isSuccess(exitCode)) return { planned: false, exitCode };
  const extra = (frontEnd: FrontEnd): PlanGate =>
    onlyReviewed(
      review,
      frontEnd,
      'Run the same command again to review it. Its dependencies are applied now.',
    );
  return { planned: true, exitCode: await run({ ...request, gates: { ...gates, extra } }) };
}

const forChanges = (gate: PlanGate): PlanGate => Object.assign(gate, { onlyChanges: true });

export function checkReviewable(
  command: EngineCommand,
  { selection, plans, gates }: RunRequest,
  flag: '--review' | '--reviewed',
): void {
  if (!selection || !command.is('appliesPlan'))
    throw new Diagnostic({ summary: `${flag} is for run-all apply and run-all destroy`, fix: 'Remove it.' });
  const conflicts = {
    '--review': flag === '--reviewed' && gates?.review,
    'saved plans': plans?.outDir ?? command.savedPlan,
    '--no-auto-approve': gates?.approvesEach,
    '-json': command.isSet('json'),
  };
  const [conflict] = Object.entries(conflicts).find(([, given]) => given) ?? [];
  if (conflict)
    throw new Diagnostic({
      summary: `${flag} cannot be combined with ${conflict}`,
      detail:
        flag === '--review'
          ? 'It makes plans of its own, shows them, and asks once.'
          : 'It makes plans of its own, and applies those that the file covers.',
      fix: 'Remove one of the two.',
    });
}

/** Stops a unit whose plan does more than its review. `explain` may say what is amiss with that review. */
export function onlyReviewed(
  review: Review,
  { cwd, emit, processes, approval: { confirm } }: FrontEnd,
  fix: string,
  explain?: (unitDir: string) => string | undefined,
): PlanGate {
  const questions = new PQueue({ concurrency: 1 });
  return forChanges(async ({ dir, plan, json }) => {
    const surprises = review.surprisesIn(dir, json, plan.moves);
    if (surprises.length === 0) return;
    const refusal = new Diagnostic({
      summary: 'Stopped before applying: the plan now does what was not reviewed',
      detail: [...surprises, explain?.(dir)].filter(Boolean).join('\n'),
      fix,
    });
    if (!confirm) throw refusal;
    await questions.add(async () => {
      processes.stopped.throwIfAborted();
      emit({ type: 'question', unit: dir, open: true });
      const heading = `The plan of ${relativePath(cwd, dir)} now does what was not reviewed:`;
      await confirm('Apply it?', [heading, ...surprises.map((line) => `  ${line}`)])
        .catch((error: unknown) => {
          throw error instanceof Diagnostic ? refusal : error;
        })
        .finally(() => emit({ type: 'question', unit: dir, open: false }));
    });
  });
}
