import type { Keywords } from '../../support/fs/checked-yaml.ts';
import type { ApplyJob } from '../apply-jobs.ts';
import { defaultImage, type Pipeline, SUMMARY_FOLDER } from '../pipeline.ts';
import { approvalOf, gateOf, type Stage } from '../stages.ts';

/** `start` sets this in a dotenv report, and the trigger hands it to the child pipeline, whose rules can read it. */
export const IDLE_VARIABLE = 'TERRAFOLD_IDLE_STAGES';
export const IDLE_FILE = `${SUMMARY_FOLDER}/idle.env`;

export const idleReport = (idle: readonly Stage[]): string =>
  `${IDLE_VARIABLE}=_${idle.map(({ name }) => `${name}_`).join('')}\n`;

/** An idle stage loses its applies along with its approval. Should the variable not arrive, it keeps both. */
export function unlessIdle(stage: Stage, rule: Keywords): Keywords[] {
  return [{ if: `$${IDLE_VARIABLE} =~ /_${stage.name}_/`, when: 'never' }, rule];
}

const approvalJob = ({ name }: Stage): string => `approve-${name}`;

/** What a stage's first applies wait for. */
export function entryOf({ settings }: Pipeline, stage: Stage): string {
  return approvalOf('gitlab', settings, stage) ? approvalJob(stage) : gateOf(stage);
}

/** The gate is in every child pipeline, so the order holds across an idle stage, and no child is empty. */
export function stageJobs(pipeline: Pipeline, stage: Stage, inChild: string): Record<string, Keywords> {
  const { settings, stages, jobs } = pipeline;
  const need = (id: string): Keywords => ({ job: `${settings.name}:${id}`, artifacts: false });
  const before = stages[stages.indexOf(stage) - 1];
  const isAwaited = (job: ApplyJob): boolean =>
    job.stage === before?.name && !jobs.some(({ needs }) => needs.includes(job.id));
  const { image = defaultImage(settings), tags } = { ...settings.gitlab?.all, ...stage.gitlab?.all };
  const shared = {
    stage: settings.gitlab?.stage,
    image,
    tags,
    interruptible: false,
    variables: { GIT_STRATEGY: 'none' },
  };
  const environment = approvalOf('gitlab', settings, stage);
  return {
    [gateOf(stage)]: {
      ...shared,
      rules: [{ if: inChild }],
      needs: before
        ? [need(gateOf(before)), ...jobs.filter(isAwaited).map(({ id }) => ({ ...need(id), optional: true }))]
        : [],
      script: [`echo "Every stage before ${stage.name} is done"`],
    },
    ...(environment && {
      [approvalJob(stage)]: {
        ...shared,
        rules: unlessIdle(stage, { if: inChild, when: 'manual', allow_failure: false }),
        needs: [need(gateOf(stage))],
        environment: { name: environment, action: 'prepare' },
        script: [`echo "${stage.name} is approved"`],
      },
    }),
  };
}
