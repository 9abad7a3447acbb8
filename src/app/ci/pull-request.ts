import path from 'node:path';
import { connectedGroups, packShards } from '../../graph/shards.ts';
import { forkPoint } from '../../pipelines/jobs/history.ts';
import { earlierPlans, planReport, postReport } from '../../pipelines/jobs/report.ts';
import { removalsSince } from '../../pipelines/jobs/removals.ts';
import { isReviewed, KEPT_SUMMARY } from '../../pipelines/pipeline.ts';
import type { Stage } from '../../pipelines/stages.ts';
import { failOnProblem } from '../../report/summary/fail-on.ts';
import { writeSummaryFiles } from '../../report/summary-files/files.ts';
import type { FailCondition } from '../../report/summary/options.ts';
import { save } from '../../report/save.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { FrontEnd } from '../front-end.ts';
import { withFailOn } from '../run/gates/fail-on.ts';
import { runWithRemoved } from '../run/removals/run-removed.ts';
import { withEngine } from './engine.ts';
import { gitIn, type PipelineJob } from './job.ts';
import { affectedUnits, pipelineUnits } from './pipeline.ts';
import { stagesOf } from './stages.ts';

const FAIL_ON_SETTING = 'fail_on:';

const failOnOf = ({ setup, request }: PipelineJob): FailCondition[] => [
  ...setup.settings.fail_on,
  ...(request.failOn ?? []),
];

export function plan(job: PipelineJob, frontEnd: FrontEnd): Promise<number> {
  const request = { ...job.request, failOn: failOnOf(job) };
  return withFailOn(frontEnd, request, (watched) => planShard(job, watched), FAIL_ON_SETTING);
}

async function planShard(
  { setup, host, request, stage, shard }: PipelineJob,
  frontEnd: FrontEnd,
): Promise<number> {
  const { project, selection: all } = await pipelineUnits(frontEnd, request);
  const ask = gitIn(setup, frontEnd);
  const base = await forkPoint(host, ask);
  const { selected: affected, removed } = await affectedUnits(project, all, [base]);
  const affectedIn = (some: readonly Stage[]): string[] =>
    some.flatMap(({ units }) => units.filter((unit) => affected.includes(unit)));
  const stages = await stagesOf(project, setup, all);
  const at = stages.findIndex(({ name }) => name === stage);
  const scope = stages[at];
  const inStage = new Set(scope?.units ?? all.selected);
  const { removals = [] } = scope ?? all;
  const gone = shard.index === 1 && { removed, removals, appliedLater: affectedIn(stages.slice(at + 1)) };
  // A removed unit may read any other, and only a plan in the same run shows that an output is going away.
  const count = (await removalsSince(removals, [base], setup.root, ask)).length > 0 ? 1 : shard.count;
  const own = affected.filter((unit) => inStage.has(unit));
  const selected = packShards(connectedGroups(all.tree.graph, own), count)[shard.index - 1] ?? [];
  const plans = {
    ...request.plans,
    foretellsApply: isReviewed(setup),
    plannedElsewhere: await earlierPlans(setup, affectedIn(scope?.upstream ?? [])),
  };
  const run = await withEngine(project, { setup, request }, all, scope, { selected, ...gone });
  return runWithRemoved(run.project, { ...request, plans }, run.selection);
}

export async function report(job: PipelineJob, frontEnd: FrontEnd): Promise<number> {
  const { setup, host, summary } = job;
  const { log } = frontEnd;
  const ask = gitIn(setup, frontEnd);
  const result = await planReport(setup, ask, await forkPoint(host, ask), log);
  await save(`${summary}.md`, result.markdown);
  const kept = isReviewed(setup) ? [path.join(path.dirname(summary), KEPT_SUMMARY)] : [];
  if (result.summary) await writeSummaryFiles(result.summary, [`${summary}.html`, ...kept], setup.root);
  if (!frontEnd.env.TERRAFOLD_CI_TOKEN) log('warn', 'TERRAFOLD_CI_TOKEN is not set, so there is no comment');
  else if (await postReport(host, setup.settings.name, result.markdown))
    log('info', 'The comment is up to date');
  else log('info', 'A later run has already written the comment');
  if (!result.passed) log('error', 'The plan did not pass. The logs of its jobs say why.');
  const problem = result.summary && failOnProblem(result.summary, failOnOf(job), FAIL_ON_SETTING);
  if (problem) throw new Diagnostic(problem);
  return result.passed ? 0 : 1;
}
