import type { Environment } from '../../support/environment.ts';
import { triggerName } from '../gitlab/gitlab.ts';
import type { Settings } from '../settings.ts';
import { mergedOnGitlab } from './gitlab-merged.ts';
import {
  apiOf,
  type Comment,
  everyPage,
  type Host,
  PAGE_SIZE,
  type Progress,
  type Run,
  variable,
} from './host.ts';

interface TriggerJob {
  readonly name: string;
  readonly status: string;
  readonly downstream_pipeline: object | null;
}

export function gitlabHost(env: Environment, settings: Settings, stopped?: AbortSignal): Host {
  const { name, branch } = settings;
  const api = apiOf(
    env,
    'CI_API_V4_URL',
    'Set the masked CI/CD variable TERRAFOLD_CI_TOKEN to an access token with the Reporter role and the api scope.',
    stopped,
  );
  const project = (): string => `projects/${variable(env, 'CI_PROJECT_ID')}`;
  const notes = (): string => `${project()}/merge_requests/${variable(env, 'CI_MERGE_REQUEST_IID')}/notes`;

  // A pipeline's own status would also count the user's other jobs.
  const progressOf = async (id: number): Promise<Progress> => {
    const jobs = await everyPage<TriggerJob>(api, `${project()}/pipelines/${id}/bridges`);
    const trigger = jobs.find((job) => job.name === triggerName(name));
    if (!trigger) return 'no applies';
    if (trigger.status === 'success') return 'succeeded';
    return trigger.downstream_pipeline ? 'begun' : 'waiting';
  };
  const runsOf = async (source: string): Promise<Run[]> => {
    const query = `ref=${encodeURIComponent(branch)}&source=${source}&per_page=${PAGE_SIZE}`;
    const pipelines = await api<{ id: number; sha: string }[]>(`${project()}/pipelines?${query}`);
    const manual = source === 'web';
    return pipelines.map(({ id, sha }) => ({ id, commit: sha, manual, progress: () => progressOf(id) }));
  };

  return {
    runId: () => Number(env.TERRAFOLD_PARENT_ID || variable(env, 'CI_PIPELINE_ID')),
    // The first is set only where the pipeline runs on the merged result.
    target: () => env.CI_MERGE_REQUEST_TARGET_BRANCH_SHA || variable(env, 'CI_MERGE_REQUEST_DIFF_BASE_SHA'),
    runs: async () => [...(await runsOf('push')), ...(await runsOf('web'))],
    mergedWith: (commit) => mergedOnGitlab(api, variable(env, 'CI_PROJECT_ID'), settings, commit),
    async ownComments() {
      const me = await api<{ id: number }>('user');
      const all = await everyPage<Comment & { author: { id: number } }>(api, notes());
      return all.filter(({ author }) => author.id === me.id);
    },
    post: (body, id) => (id ? api(`${notes()}/${id}`, 'PUT', { body }) : api(notes(), 'POST', { body })),
  };
}
