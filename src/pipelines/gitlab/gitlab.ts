import type { Keywords } from '../../support/fs/checked-yaml.ts';
import type { ApplyJob } from '../apply-jobs.ts';
import { entryOf, IDLE_FILE, IDLE_VARIABLE, stageJobs, unlessIdle } from './stage-jobs.ts';
import { providerCache, scopesOf, templates } from './templates.ts';
import {
  applyEntry,
  checksFirst,
  inStage,
  shardWords,
  commandLine,
  comment,
  fileOf,
  header,
  ownSummaries,
  type Pipeline,
  SUMMARY_FOLDER,
  yaml,
} from '../pipeline.ts';
import type { Stage } from '../stages.ts';

/** The check job leaves this if it passes. */
const CHECKED = `${SUMMARY_FOLDER}/checked`;
const ARTIFACTS = { when: 'always', paths: [SUMMARY_FOLDER], expire_in: '30 days' };

export const triggerName = (pipeline: string): string => `${pipeline}:apply`;

/** Every job's name has a prefix and it sets no defaults, so another file can include it. */
export function renderGitlab(pipeline: Pipeline): string {
  const { settings, stages } = pipeline;
  const { inChild } = conditionsOf(pipeline);
  return [
    header('gitlab', pipeline),
    ...Object.entries({ ...templates(pipeline), ...parentJobs(pipeline) }).map(([id, entry]) =>
      yaml({ [id]: entry }),
    ),
    comment(['The jobs below run as a child pipeline, so that one lock covers them all.']) +
      yaml({ [triggerName(settings.name)]: trigger(pipeline) }),
    ...stages
      .flatMap((stage) => Object.entries(stageJobs(pipeline, stage, inChild)))
      .map(([id, entry]) => yaml({ [named(pipeline, id)]: entry })),
    ...pipeline.jobs.map((apply) =>
      applyEntry(pipeline, apply, { [named(pipeline, apply.id)]: applyJob(pipeline, apply) }),
    ),
  ].join('\n');
}

interface Conditions {
  readonly onMergeRequest: string;
  readonly onSchedule: string;
  readonly inChild: string;
  readonly onMerge: Keywords[];
}

function conditionsOf({ settings: { branch } }: Pipeline): Conditions {
  const from = (source: string): string => `$CI_PIPELINE_SOURCE == "${source}"`;
  const onBranch = `$CI_COMMIT_BRANCH == "${branch}"`;
  return {
    onMergeRequest: `${from('merge_request_event')} && $CI_MERGE_REQUEST_TARGET_BRANCH_NAME == "${branch}"`,
    onSchedule: `${from('schedule')} && ${onBranch}`,
    inChild: `${from('parent_pipeline')} && $TERRAFOLD_PARENT_ID`,
    onMerge: [
      { if: `${from('push')} && ${onBranch}` },
      { if: `${from('web')} && ${onBranch} && $TERRAFOLD_APPLY_ALL == "true"` },
    ],
  };
}

const named = ({ settings }: Pipeline, id: string): string => `${settings.name}:${id}`;
const checksOf = (pipeline: Pipeline): string[] => (checksFirst(pipeline) ? [named(pipeline, 'check')] : []);

const job = (pipeline: Pipeline, role: string, words: string, more: Keywords): Keywords => ({
  extends: `.${named(pipeline, role)}`,
  stage: pipeline.settings.gitlab?.stage,
  // Holds the key's place in the file.
  rules: undefined,
  needs: [],
  script: [commandLine(pipeline, words)],
  ...more,
});

function parentJobs(pipeline: Pipeline): Record<string, Keywords> {
  const { onMergeRequest, onMerge } = conditionsOf(pipeline);
  return {
    [named(pipeline, 'check')]: checkJob(pipeline),
    ...shardedJobs(pipeline, 'plan'),
    [named(pipeline, 'report')]: job(pipeline, 'report', 'job gitlab report', {
      rules: [{ if: onMergeRequest, when: 'always' }],
      needs: scopesOf(pipeline).map((stage) => named(pipeline, inStage('plan', stage))),
      artifacts: ARTIFACTS,
    }),
    ...shardedJobs(pipeline, 'drift'),
    // The next merge cancels a pipeline in which no job has begun, and a trigger does not count as one. That would
    // free the lock in the middle of the applies. So this job is in the parent, and comes before the trigger.
    [named(pipeline, 'start')]: job(pipeline, 'plan', 'job gitlab start', {
      rules: onMerge,
      needs: undefined,
      dependencies: [],
      artifacts: pipeline.stages.length > 0 ? { reports: { dotenv: IDLE_FILE } } : undefined,
    }),
  };
}

function checkJob(pipeline: Pipeline): Keywords {
  const { onMergeRequest, onMerge } = conditionsOf(pipeline);
  const staged = pipeline.stages.length > 0;
  return job(pipeline, pipeline.format === 1 ? 'plan' : 'check', 'gitlab --check', {
    rules: [{ if: onMergeRequest }],
    ...(checksFirst(pipeline) && {
      rules: [{ if: onMergeRequest }, ...onMerge],
      script: [
        ...['job gitlab check', 'gitlab --check'].map((words) => commandLine(pipeline, words)),
        ...(staged ? [`mkdir -p ${SUMMARY_FOLDER} && touch ${CHECKED}`] : []),
      ],
      artifacts: staged ? { paths: [CHECKED], expire_in: ARTIFACTS.expire_in } : undefined,
    }),
  });
}

function shardedJobs(pipeline: Pipeline, task: 'plan' | 'drift'): Record<string, Keywords> {
  const { shards } = pipeline;
  const { onMergeRequest, onSchedule } = conditionsOf(pipeline);
  const shard = shards > 1 ? `"$CI_NODE_INDEX/${shards}"` : '1/1';
  return Object.fromEntries(
    scopesOf(pipeline).map((stage) => {
      const words = `job gitlab ${shardWords(task, stage, shard)}`;
      const entry = job(pipeline, inStage('plan', stage), words, {
        rules: [{ if: task === 'plan' ? onMergeRequest : onSchedule }],
        parallel: shards > 1 ? shards : undefined,
        artifacts: ARTIFACTS,
        ...providerCache(pipeline, 'plan', stage),
        ...(task === 'plan' && { needs: checksOf(pipeline), ...afterUpstream(pipeline, words, stage) }),
      });
      return [named(pipeline, inStage(task, stage)), entry];
    }),
  );
}

/** A failed plan upstream holds nothing back. GitLab has no way to say so that still heeds a failed check. */
function afterUpstream(pipeline: Pipeline, words: string, stage?: Stage): Keywords | undefined {
  if (!stage?.upstream.length) return undefined;
  const checks = checksOf(pipeline);
  return {
    rules: [{ if: conditionsOf(pipeline).onMergeRequest, when: 'always' }],
    needs: [...checks, ...stage.upstream.map((earlier) => named(pipeline, inStage('plan', earlier)))],
    script: [
      ...checks.map((id) => `test -f ${CHECKED} || { echo "${id} has not passed"; exit 1; }`),
      commandLine(pipeline, words),
    ],
    artifacts: { ...ARTIFACTS, paths: ownSummaries(pipeline, stage) },
  };
}

function trigger(pipeline: Pipeline): Keywords {
  const { settings, stages } = pipeline;
  return {
    stage: settings.gitlab?.stage,
    rules: conditionsOf(pipeline).onMerge,
    needs: [named(pipeline, 'start'), ...checksOf(pipeline)],
    resource_group: settings.name,
    interruptible: false,
    variables: {
      TERRAFOLD_PARENT_ID: '$CI_PIPELINE_ID',
      ...(stages.length > 0 && { [IDLE_VARIABLE]: `$${IDLE_VARIABLE}` }),
    },
    trigger: {
      include: [{ local: fileOf('gitlab', settings) }],
      strategy: 'depend',
      forward: { pipeline_variables: true },
    },
  };
}

function applyJob(pipeline: Pipeline, apply: ApplyJob): Keywords {
  const stage = pipeline.stages.find(({ name }) => name === apply.stage);
  const needs = stage && apply.needs.length === 0 ? [entryOf(pipeline, stage)] : apply.needs;
  const rule = { if: conditionsOf(pipeline).inChild };
  return job(pipeline, inStage('apply', stage), `job gitlab ${apply.id}`, {
    rules: stage ? unlessIdle(stage, rule) : [rule],
    needs: needs.map((id) => ({ job: named(pipeline, id), artifacts: false })),
    // A job that is retried by hand may run outside the lock of the whole.
    resource_group: `${pipeline.settings.name}-${apply.id}`,
    artifacts: ARTIFACTS,
    ...providerCache(pipeline, 'apply', stage),
  });
}
