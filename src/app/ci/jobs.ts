import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { EngineCommand } from '../../engine/command/command.ts';
import { configsOf } from '../../graph/tree.ts';
import { trustingCheckout } from '../../pipelines/checkout.ts';
import { asCommitted, checkFile } from '../../pipelines/committed-file.ts';
import { IDLE_FILE, idleReport } from '../../pipelines/gitlab/stage-jobs.ts';
import { githubHost } from '../../pipelines/hosts/github.ts';
import { gitlabHost } from '../../pipelines/hosts/gitlab.ts';
import { liveCommits } from '../../pipelines/jobs/history.ts';
import { removalsSince } from '../../pipelines/jobs/removals.ts';
import { AFTER_A_STOP, mergedSummaries } from '../../pipelines/jobs/reviews.ts';
import { fileOf, isReviewed, type Pipeline } from '../../pipelines/pipeline.ts';
import { gateOf, type Stage } from '../../pipelines/stages.ts';
import { stateInCheckout } from '../../pipelines/state-in-checkout.ts';
import { save } from '../../report/save.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { FrontEnd } from '../front-end.ts';
import { heldTo } from '../run/reviewed.ts';
import { runMany } from '../run/selected/run-many.ts';
import { runWithRemoved } from '../run/removals/run-removed.ts';
import { checkDrift, driftCommand } from '../run/drift.ts';
import { type Selection, takeShard } from '../select/selection.ts';
import { withEngine } from './engine.ts';
import { gitIn, type PipelineJob } from './job.ts';
import { affectedUnits, pipelineOf, pipelineRequest, pipelineUnits, RENDERERS } from './pipeline.ts';
import { plan, report } from './pull-request.ts';
import { stagesOf } from './stages.ts';

/** They write no state, so they need no lock, nor the right to take one. */
const UNLOCKED = '-lock=false';

export function jobCommand(task: string): EngineCommand {
  if (task === 'drift') return driftCommand([UNLOCKED]);
  if (task === 'plan') return EngineCommand.of(['plan', UNLOCKED]);
  return EngineCommand.of(task.startsWith('apply-') ? ['apply', '-lock-timeout=5m'] : ['apply']);
}

export function performJob(frontEnd: FrontEnd, given: Omit<PipelineJob, 'host'>): Promise<number> {
  const { system, task } = given;
  const hostOf = system === 'github' ? githubHost : gitlabHost;
  const host = hostOf(frontEnd.env, given.setup.settings, frontEnd.processes.stopped);
  const setup = asCommitted(system, given.setup);
  const request = pipelineRequest(setup, given.request);
  const perform = new Map(Object.entries({ plan, drift, start, report })).get(task) ?? apply;
  return perform(
    { ...given, host, setup, request },
    { ...frontEnd, env: trustingCheckout(frontEnd.env, setup.root) },
  );
}

async function drift(job: PipelineJob, frontEnd: FrontEnd): Promise<number> {
  const { setup, request, shard } = job;
  const { project, selection: all } = await pipelineUnits(frontEnd, request);
  const stage = (await stagesOf(project, setup, all)).find(({ name }) => name === job.stage);
  const selected = takeShard(project, all.tree.graph, stage?.units ?? all.selected, shard);
  const run = await withEngine(project, job, all, stage, { selected });
  return checkDrift(project, request, (_, checking) => runMany(run.project, checking, run.selection));
}

/** The units that the merge must apply. Each job asks afresh, because any one of them may be run again much later. */
async function pending(
  { system, setup, host, request, appliesAll }: PipelineJob,
  frontEnd: FrontEnd,
): Promise<Selection & { readonly pipeline: Pipeline; readonly lastSuccess?: string }> {
  const { project, selection: all } = await pipelineUnits(frontEnd, request);
  const pipeline = await pipelineOf(project, system, setup, all);
  // Stale jobs would miss a unit or an edge, and the run would still count as whole.
  checkFile(system, setup, RENDERERS[system](pipeline));
  const commits = await liveCommits(host, gitIn(setup, frontEnd), {
    file: fileOf(system, setup.settings),
    everything: appliesAll(),
  });
  const ids = commits?.map((id) => id.slice(0, 10));
  project.log('info', ids ? `Comparing with ${ids.join(', ')}` : 'Taking every unit');
  const { selected } = commits ? await affectedUnits(project, all, commits) : all;
  const removals = commits
    ? await removalsSince(all.removals ?? [], commits, setup.root, gitIn(setup, frontEnd))
    : all.removals;
  return { tree: all.tree, selected, removals, pipeline, lastSuccess: commits?.at(-1) };
}

async function start(job: PipelineJob, frontEnd: FrontEnd): Promise<number> {
  const { selected, removals = [], pipeline } = await pending(job, frontEnd);
  const waiting = new Set([...selected, ...removals.map(({ dir }) => dir)]);
  const hasWork = ({ units, removals: own = [] }: Pick<Stage, 'units' | 'removals'>): boolean =>
    [...units, ...own.map(({ dir }) => dir)].some((unit) => waiting.has(unit));
  const jobs = new Set<string>();
  for (const one of pipeline.jobs)
    if (hasWork(one) || one.needs.some((other) => jobs.has(other))) jobs.add(one.id);
  const busy = [...jobs].join(', ');
  frontEnd.log('info', busy ? `These jobs have work: ${busy}` : 'There is nothing to apply');
  const idleStages = pipeline.stages.filter((stage) => !hasWork(stage));
  const idle = [
    ...pipeline.jobs.map(({ id }) => id).filter((id) => !jobs.has(id)),
    ...idleStages.map(gateOf),
  ];
  if (job.system === 'gitlab' && pipeline.stages.length > 0)
    await save(path.join(job.setup.root, IDLE_FILE), idleReport(idleStages));
  if (frontEnd.env.GITHUB_OUTPUT)
    appendFileSync(frontEnd.env.GITHUB_OUTPUT, `idle=${JSON.stringify(idle)}\n`);
  return 0;
}

async function apply(job: PipelineJob, frontEnd: FrontEnd): Promise<number> {
  const { task, setup, request } = job;
  // `start` has already said why each unit of the whole tree was chosen.
  const quiet: FrontEnd = { ...frontEnd, log: (_level, message) => frontEnd.log('debug', message) };
  const { selected: waiting, removals: due, pipeline, lastSuccess } = await pending(job, quiet);
  const own = pipeline.jobs.find(({ id }) => id === task);
  if (!own)
    throw new Diagnostic({
      summary: `The pipeline has no job ${task}`,
      fix: `See ${fileOf(job.system, setup.settings)}.`,
    });

  const stacks = { ...request.stacks, noGenerate: true };
  const { project, selection } = await pipelineUnits(frontEnd, { ...request, stacks });
  const { tree } = selection;
  const selected = own.units.filter((unit) => waiting.includes(unit));
  const running = configsOf(tree, selected);
  const problem = await stateInCheckout(setup, running, project.locations);
  if (problem) throw new Diagnostic(problem);
  const removals = own.removals?.filter((removal) => due?.includes(removal)) ?? [];
  const stage = pipeline.stages.find(({ name }) => name === own.stage);
  const run = await withEngine(project, job, selection, stage, { selected, removals });
  if (!isReviewed(setup) || job.appliesAll() || selected.length + removals.length === 0)
    return runWithRemoved(run.project, request, run.selection);
  const summaries = await mergedSummaries(job.host, gitIn(setup, frontEnd), lastSuccess, frontEnd.log);
  return runWithRemoved(run.project, heldTo(run.project, request, summaries, AFTER_A_STOP), run.selection);
}
