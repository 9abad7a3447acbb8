import { failOnProblem } from '../../../report/summary/fail-on.ts';
import { summaryOf, type UnitSummary } from '../../../report/summary/summary.ts';
import { RunRecord } from '../../../report/run/record.ts';
import { abridge } from '../../../report/text.ts';
import type { RunEvent } from '../../../run/events/events.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import type { FrontEnd } from '../../front-end.ts';
import type { RunRequest } from '../../request.ts';

/** Throws if the plans of a finished run meet one of the request's `failOn`, or a review's have a broken unit. */
export function checkPlans(
  frontEnd: FrontEnd,
  { failOn = [], gates }: RunRequest,
  { events, exitCode }: { events: readonly RunEvent[]; exitCode: number },
  setting?: string,
): void {
  const start = events.find((event) => event.type === 'run-started');
  if (!start || exitCode > 2) return;
  const { cwd } = frontEnd;
  const record = new RunRecord(start.args, start.units, 0, start);
  for (const event of [...events, { type: 'run-ended' } as const]) record.take(event, 0);
  const summary = summaryOf(record, (unit) => relativePath(cwd, unit), { cwd });
  // A run that has failed already says which units it could not plan.
  const units = summary.units.filter(({ result }) => exitCode !== 1 || result === 'succeeded');
  if (gates?.review || failOn.includes('broken')) warnOfUnplanned(frontEnd, record);
  if (failOn.includes('destroy')) warnOfUnseenDestroys(frontEnd, units, failOn);
  const planned = { ...summary, units };
  const problem =
    failOnProblem(planned, failOn, setting) ??
    // A review would otherwise apply the very change that breaks a unit.
    (gates?.review ? failOnProblem(planned, ['broken'], '--review, which fails on') : undefined);
  if (problem) throw new Diagnostic(problem);
}

/** Only a unit that is planned can show that it is broken. */
function warnOfUnplanned({ cwd, log }: FrontEnd, run: RunRecord): void {
  const changesOutputs = ({ to }: { to: string }): boolean => Boolean(run.get(to)?.plan?.outputs.length);
  const names = [...run.graph]
    .filter(([unit, edges]) => !run.get(unit) && edges.some(changesOutputs))
    .map(([unit]) => relativePath(cwd, unit));
  if (names.length > 0)
    log(
      'warn',
      `These units depend on outputs that change, and may be broken, but are not in this run: ${abridge(names, 10)}`,
    );
}

/** `destroy` goes by what a plan shows, and a plan that is not exact may show too little. */
function warnOfUnseenDestroys(
  { log }: FrontEnd,
  units: readonly UnitSummary[],
  failOn: readonly string[],
): void {
  const names = units
    .filter(({ plan }) => plan && plan.accuracy !== 'exact' && !failOn.includes(plan.accuracy))
    .map(({ path }) => path);
  if (names.length > 0)
    log(
      'warn',
      `These units may destroy more than their plans show: ${abridge(names, 10)}. To rule that out, fail on approximate and deferred too.`,
    );
}
