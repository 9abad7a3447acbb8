import { Diagnostic } from '../support/diagnostic.ts';
import type { Keywords } from '../support/fs/checked-yaml.ts';
import type { ApplyJob } from './apply-jobs.ts';
import { applyStep, job, providerCache, step } from './github-job.ts';
import {
  applyEntry,
  checksFirst,
  header,
  inStage,
  isReviewed,
  KEPT_SUMMARY,
  layered,
  ownSummaries,
  type Pipeline,
  shardWords,
  SUMMARY_FOLDER,
  yaml,
} from './pipeline.ts';
import { approvalOf, gateOf, isApprovedInItsJob, type Stage } from './stages.ts';

/** GitHub starts no run from a larger file. */
const MOST_BYTES = 500_000;
const ON_PULL_REQUEST = "github.event_name == 'pull_request'";
const READS_RUNS = { actions: 'read' };

/** The artifact in which the report job keeps its summary. */
export const reportArtifact = (pipeline: string): string => `${pipeline}-report`;

export function renderGithub(pipeline: Pipeline): string {
  const { name, branch, github } = pipeline.settings;
  const top = {
    name,
    on: {
      pull_request: { branches: [branch] },
      merge_group: {},
      push: { branches: [branch] },
      schedule: [{ cron: github?.schedule ?? '17 5 * * *' }],
      workflow_dispatch: {},
    },
    permissions: {},
    // All applies share one group. Nothing is cancelled midway, as that could cut a state write.
    concurrency: {
      group: `${name}-\${{ github.event_name == 'schedule' && 'drift' || github.ref }}`,
      'cancel-in-progress': false,
    },
  };
  const entries = [
    ...Object.entries(fixedJobs(pipeline)).map(([id, job]) => yaml({ [id]: job })),
    ...pipeline.stages.map((stage) => yaml({ [gateOf(stage)]: gate(pipeline, stage) })),
    ...pipeline.jobs.map((job) => applyEntry(pipeline, job, { [job.id]: applyJob(pipeline, job) })),
  ];
  const jobs = entries.join('\n').replace(/(?<=^|\n)(?=[^\n])/g, '  ');
  const text = `${header('github', pipeline)}\n${yaml(top)}\njobs:\n${jobs}`;
  if (Buffer.byteLength(text) <= MOST_BYTES) return text;
  throw new Diagnostic({
    summary: "The workflow would pass GitHub's limit of 500 KB",
    fix: 'Lower max_jobs, move long steps into an action, or give parts of the tree their own pipelines.',
  });
}

const download = (pattern: string): Keywords => ({
  uses: 'actions/download-artifact@v7',
  with: { pattern, path: SUMMARY_FOLDER, 'merge-multiple': true },
});

function fixedJobs(pipeline: Pipeline): Record<string, Keywords> {
  const { name, branch } = pipeline.settings;
  const stages = pipeline.stages.length > 0 ? pipeline.stages : [undefined];
  const isChecked = checksFirst(pipeline);
  const onMerge = `(github.event_name == 'push' || github.event_name == 'workflow_dispatch') && github.ref == 'refs/heads/${branch}'`;
  const inEachStage = (task: string, condition: string): Record<string, Keywords> =>
    Object.fromEntries(stages.map((stage) => [inStage(task, stage), sharded(task, condition, stage)]));
  const sharded = (task: string, condition: string, stage?: Stage): Keywords => {
    const upstream = task === 'plan' ? (stage?.upstream ?? []).map((earlier) => inStage(task, earlier)) : [];
    const waits = stage !== undefined && upstream.length > 0;
    const checks = task === 'plan' && isChecked ? ['check'] : [];
    const needs = [...checks, ...upstream];
    // A failed plan upstream holds nothing back, but a failed check does.
    const passed = checks.map((id) => `needs.${id}.result == 'success'`);
    return job(
      pipeline,
      'plan',
      {
        needs: needs.length > 0 ? needs : undefined,
        if: waits ? `\${{ ${['!cancelled()', condition, ...passed].join(' && ')} }}` : condition,
        strategy: {
          'fail-fast': false,
          matrix: { shard: Array.from({ length: pipeline.shards }, (_, index) => index + 1) },
        },
        steps: [
          ...providerCache(pipeline, stage),
          ...upstream.map((id) => download(`${name}-${id}-*`)),
          step(pipeline, `job github ${shardWords(task, stage, `\${{ matrix.shard }}/${pipeline.shards}`)}`),
          {
            if: '${{ !cancelled() }}',
            uses: 'actions/upload-artifact@v6',
            with: {
              name: `${name}-${inStage(task, stage)}-\${{ matrix.shard }}`,
              path: waits ? ownSummaries(pipeline, stage).join('\n') : SUMMARY_FOLDER,
              overwrite: true,
            },
          },
        ],
      },
      stage,
    );
  };
  const keepSummary = {
    if: '${{ !cancelled() }}',
    uses: 'actions/upload-artifact@v6',
    with: { name: reportArtifact(name), path: `${SUMMARY_FOLDER}/${KEPT_SUMMARY}`, overwrite: true },
  };
  // A fork's token cannot write, so its summary stays on the run's page.
  const ownToken =
    "${{ github.event.pull_request.head.repo.full_name == github.repository && github.token || '' }}";
  return {
    // GitHub tells required checks apart by the job's name alone, across all workflows.
    check: job(pipeline, pipeline.format === 1 ? 'plan' : 'check', {
      name: `${name} check`,
      if: `${ON_PULL_REQUEST} || github.event_name == 'merge_group'${isChecked ? ` || (${onMerge})` : ''}`,
      steps: [
        ...(isChecked ? [{ ...step(pipeline, 'job github check'), name: 'Check the units' }] : []),
        step(pipeline, 'github --check'),
      ],
    }),
    ...inEachStage('plan', ON_PULL_REQUEST),
    report: job(pipeline, undefined, {
      name: `${name} report`,
      needs: stages.map((stage) => inStage('plan', stage)),
      // Also in a cancelled run, because a required check that is skipped has passed.
      if: `\${{ always() && ${ON_PULL_REQUEST} }}`,
      permissions: { 'pull-requests': 'write' },
      steps: [
        download(`${name}-plan-*`),
        { ...step(pipeline, 'job github report'), env: { TERRAFOLD_CI_TOKEN: ownToken } },
        ...(isReviewed(pipeline) ? [keepSummary] : []),
      ],
    }),
    ...inEachStage('drift', "github.event_name == 'schedule'"),
    start: job(pipeline, 'plan', {
      needs: isChecked ? ['check'] : undefined,
      if: onMerge,
      permissions: READS_RUNS,
      outputs: { idle: '${{ steps.terrafold.outputs.idle }}' },
      steps: [{ id: 'terrafold', ...applyStep(pipeline, 'start') }],
    }),
  };
}

/**
 * `start` names the idle jobs, which have no work and come after none that has. Any other needed job must have
 * succeeded. GitHub drops an output that holds the text of a secret, such as an account's number in a folder's
 * name. With no idle jobs named, all of them run, and each finds its own work.
 */
function ordered(id: string, needs: readonly string[], gates: readonly string[] = []): Keywords {
  const isIdle = (job: string): string => `contains(needs.start.outputs.idle, '"${job}"')`;
  const conditions = [
    '!cancelled()',
    "needs.start.result == 'success'",
    `!${isIdle(id)}`,
    ...gates.map((other) => `needs.${other}.result == 'success'`),
    ...needs.map((other) => `(needs.${other}.result == 'success' || ${isIdle(other)})`),
  ];
  return { needs: ['start', ...gates, ...needs], if: `\${{ ${conditions.join(' && ')} }}` };
}

/** Waits for every job of the earlier stages, as any of them may be the only one with work, and then for the approval. */
function gate({ settings, stages, jobs }: Pipeline, stage: Stage): Keywords {
  const earlier = jobs
    .slice(
      0,
      jobs.findIndex((one) => one.stage === stage.name),
    )
    .map(({ id }) => id);
  return {
    ...ordered(gateOf(stage), earlier),
    'runs-on': layered({ 'runs-on': 'ubuntu-latest' }, settings.github?.all, stage.github?.all)['runs-on'],
    environment: isApprovedInItsJob(settings, stage) ? undefined : approvalOf('github', settings, stage),
    steps: [{ run: `echo "Stage ${stages.indexOf(stage) + 1} of ${stages.length} may start"` }],
  };
}

function applyJob(pipeline: Pipeline, { id, needs, stage: stageName }: ApplyJob): Keywords {
  const stage = pipeline.stages.find(({ name }) => name === stageName);
  return job(
    pipeline,
    'apply',
    {
      ...ordered(id, needs, stage && [gateOf(stage)]),
      permissions: { ...READS_RUNS, ...(isReviewed(pipeline) && { 'pull-requests': 'read' }) },
      steps: [...providerCache(pipeline, stage), applyStep(pipeline, id)],
    },
    stage,
  );
}
