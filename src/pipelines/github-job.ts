/** What the jobs of a GitHub workflow share: their set-up, and the step that runs Terrafold. */
import type { Keywords } from '../support/fs/checked-yaml.ts';
import { CACHED_PROVIDERS, commandLine, inStage, installLines, layered, type Pipeline } from './pipeline.ts';
import type { Role } from './settings.ts';
import type { Stage } from './stages.ts';

// With a package.json at the top, it would look for a lock file, and fail without one.
const SETUP_NODE = {
  uses: 'actions/setup-node@v6',
  with: { 'node-version': 22, 'package-manager-cache': false },
};

export function job(pipeline: Pipeline, role: Role | undefined, own: Keywords, stage?: Stage): Keywords {
  const { settings } = pipeline;
  const lines = installLines('github', pipeline);
  const install = {
    name: 'Install',
    env: settings.executable ? undefined : { TERRAFOLD_PACKAGE: '${{ vars.TERRAFOLD_PACKAGE }}' },
    run: lines.join('\n'),
  };
  const {
    steps,
    last_steps = [],
    ...keywords
  } = layered(
    {
      name: own.name,
      needs: own.needs,
      if: own.if,
      'runs-on': 'ubuntu-latest',
      permissions: { contents: 'read' },
    },
    {
      steps: [
        { uses: 'actions/checkout@v6', with: { 'fetch-depth': 0, 'persist-credentials': false } },
        ...(settings.executable ? [] : [SETUP_NODE]),
      ],
    },
    settings.github?.all,
    { steps: lines.length > 0 ? [install] : [] },
    role && settings.github?.[role],
    stage?.github?.all,
    role && role !== 'check' ? stage?.github?.[role] : undefined,
    own,
  );
  return { ...keywords, steps: [steps, last_steps].flat() };
}

/** The runner signals only the step's first process, which must be the one that can stop the engines gently. */
export function step(pipeline: Pipeline, words: string): Keywords {
  return { name: 'Terrafold', run: `exec ${commandLine(pipeline, words)}` };
}

export function applyStep(pipeline: Pipeline, task: string): Keywords {
  return {
    ...step(pipeline, `job github ${task}`),
    env: {
      TERRAFOLD_CI_TOKEN: '${{ github.token }}',
      TERRAFOLD_APPLY_ALL: "${{ github.event_name == 'workflow_dispatch' }}",
    },
  };
}

/** GitHub keeps what a pull request saves away from the runs of the branch. */
export function providerCache({ settings, format }: Pipeline, stage?: Stage): Keywords[] {
  if (format === 1) return [];
  const prefix = `${inStage(settings.name, stage)}-providers-\${{ runner.os }}-\${{ runner.arch }}`;
  const key = `${prefix}-\${{ hashFiles('**/.terraform.lock.hcl') }}`;
  return [
    { uses: 'actions/cache@v5', with: { path: `~/.cache/terrafold/providers/${CACHED_PROVIDERS}`, key } },
  ];
}
