import path from 'node:path';
import { failOnProblem } from '../../report/summary/fail-on.ts';
import { readSummaries } from '../../report/summary/read.ts';
import type { Summary, UnitSummary } from '../../report/summary/summary.ts';
import { describeBreak } from '../../run/events/unit-plan.ts';
import { Review } from '../../run/review/review.ts';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { ancestorsOf, relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { FrontEnd } from '../front-end.ts';
import type { RunRequest } from '../request.ts';
import { checkReviewable, onlyReviewed } from './review.ts';

const REVIEW_AGAIN =
  'Plan again with --summary-file, review that, and name it in --reviewed. Or use --review.';

/** The request, held to the JSON summaries in these files. */
export async function heldToFiles(
  frontEnd: FrontEnd,
  request: RunRequest,
  files: readonly string[],
): Promise<RunRequest> {
  checkReviewable(request.command.completed(frontEnd.env), request, '--reviewed');
  const paths = files.map((file) => path.resolve(frontEnd.cwd, file));
  const summaries = await readSummaries(paths, 'can be applied');
  const held = heldTo(frontEnd, request, summaries, REVIEW_AGAIN);
  for (const summary of summaries.values()) {
    const problem = failOnProblem(summary, request.failOn ?? []) ?? breakageIn(summary);
    if (problem) throw new Diagnostic(problem);
  }
  return held;
}

/** To stop such a unit at its turn is too late: its dependency has by then applied what breaks it. */
function breakageIn({ units }: Summary): Problem | undefined {
  const changing = new Set(units.filter(({ plan }) => plan?.outputs.length).map((unit) => unit.path));
  const lines = units.flatMap(({ path: name, plan, error, dependencies }) => {
    if (plan?.broken) return `${name} is broken: ${describeBreak(plan.broken)}`;
    // With no state to fall back on, a broken unit fails.
    const upstream = dependencies.find((one) => changing.has(one));
    return error && upstream ? `${name} failed, and the outputs of ${upstream} change: ${error.summary}` : [];
  });
  if (lines.length === 0) return undefined;
  return {
    summary: 'Nothing was applied, as the reviewed plan may break other units',
    detail: lines.join('\n'),
    fix: 'Mend these units or keep the outputs that they rely on. Then plan again, and review that summary.',
  };
}

/** The request, in which a unit may do what any of these summaries showed. `fix` says how to go on after a stop. */
export function heldTo(
  { cwd, log }: FrontEnd,
  request: RunRequest,
  summaries: ReadonlyMap<string, Summary>,
  fix: string,
): RunRequest {
  const review = new Review(repositoryRoot(cwd) ?? cwd, (unit) => relativePath(cwd, unit));
  const gaps = new Map<string, string | undefined>();
  for (const [name, summary] of summaries) {
    if (summary.command !== 'plan')
      throw new Diagnostic({
        summary: `${name} is the summary of ${summary.command}, and not of a plan`,
        fix: 'Name a JSON file that run-all plan --summary-file wrote.',
      });
    const folder = folderOf(summary, cwd);
    const dirOf = (unit: string): string => path.resolve(folder, unit);
    for (const unit of summary.units) {
      const [dir, gap] = [dirOf(unit.path), gapIn(unit)];
      gaps.set(dir, gap ?? approximation(unit));
      if (gap || !unit.plan) continue;
      const { invocations = [], moves = [] } = unit.plan;
      const resolved = moves.map((move) => ({ ...move, from: dirOf(move.from), to: dirOf(move.to) }));
      review.add(dir, { ...unit.plan, invocations, moves: resolved });
    }
    if (summary.units.some(lacksValues))
      log('warn', `${name} lacks the values of some plans, so only their names and actions are compared.`);
  }
  const explain = (dir: string): string | undefined =>
    gaps.has(dir) ? gaps.get(dir) : 'The review does not have this unit.';
  return {
    ...request,
    gates: { ...request.gates, approved: true, extra: (own) => onlyReviewed(review, own, fix, explain) },
  };
}

/** Why the summary vouches for nothing in this unit. */
function gapIn({ result, outcome, plan }: UnitSummary): string | undefined {
  if (result !== 'succeeded' || !plan) return `It has no plan in the review: ${outcome}.`;
  if (plan.broken) return `It was broken in the review: ${plan.broken.cause}`;
  return plan.accuracy === 'deferred' ? 'It was deferred in the review.' : undefined;
}

const lacksValues = ({ plan }: UnitSummary): boolean =>
  !!plan &&
  !plan.values &&
  [...plan.resources, ...plan.outputs].some(({ action }) => action !== 'delete' && action !== 'forget');

const approximation = ({ plan }: UnitSummary): string | undefined =>
  plan?.reason && `Its reviewed plan was approximate: ${plan.reason}.`;

/** Where the summary's folder is in this checkout. Without git, only its units can tell the checkout's top. */
function folderOf({ folder, units }: Summary, cwd: string): string {
  const holdsUnits = (top: string): boolean =>
    units.some((unit) => isDirectory(path.resolve(top, folder, unit.path)));
  const top = repositoryRoot(cwd) ?? [cwd, ...ancestorsOf(cwd)].find(holdsUnits);
  return top ? path.resolve(top, folder) : cwd;
}
