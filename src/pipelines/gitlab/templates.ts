import type { Keywords } from '../../support/fs/checked-yaml.ts';
import {
  CACHED_PROVIDERS,
  defaultImage,
  inStage,
  installLines,
  layered,
  type Pipeline,
} from '../pipeline.ts';
import type { Role } from '../settings.ts';
import type { Stage } from '../stages.ts';

/** GitLab caches only what lies in the checkout. */
const PROVIDERS = '.terragrunt-cache/providers';

/** The stages, or the whole tree where there are none. */
export const scopesOf = ({ stages }: Pipeline): readonly (Stage | undefined)[] =>
  stages.length > 0 ? stages : [undefined];

/** What comes before the jobs: the hidden ones that they extend, which hold the user's settings. */
export function templates(pipeline: Pipeline): Keywords {
  const { name, gitlab } = pipeline.settings;
  const each = (role: 'plan' | 'apply', of: readonly (Stage | undefined)[]): Keywords =>
    Object.fromEntries(
      of.map((stage) => [`.${name}:${inStage(role, stage)}`, template(pipeline, role, stage)]),
    );
  return {
    // The child pipeline is this file alone. In the parent, the stages of the file that includes it win.
    ...(gitlab?.stage && { stages: [...new Set(['build', 'test', 'deploy', gitlab.stage])] }),
    [`.${name}:report`]: template(pipeline),
    ...(pipeline.format !== 1 && { [`.${name}:check`]: template(pipeline, 'check') }),
    ...each('plan', [undefined, ...pipeline.stages]),
    ...each('apply', scopesOf(pipeline)),
  };
}

function template(pipeline: Pipeline, role?: Role, stage?: Stage): Keywords {
  const { settings } = pipeline;
  const { gitlab } = settings;
  return layered(
    {
      image: defaultImage(settings),
      interruptible: false,
      variables: { GIT_DEPTH: '0' },
      before_script: [],
    },
    role && role !== 'check' && pipeline.format !== 1
      ? { variables: { TG_PROVIDER_CACHE_DIR: `$CI_PROJECT_DIR/${PROVIDERS}` } }
      : {},
    gitlab?.all,
    { before_script: installLines('gitlab', pipeline) },
    role && gitlab?.[role],
    stage?.gitlab?.all,
    role && role !== 'check' ? stage?.gitlab?.[role] : undefined,
  );
}

/** GitLab keeps the caches of protected branches apart from the rest. A `cache` in the settings replaces this one. */
export function providerCache(
  { settings, format }: Pipeline,
  role: 'plan' | 'apply',
  stage?: Stage,
): Keywords {
  const own = layered(...[settings.gitlab, stage?.gitlab].flatMap((roles) => [roles?.all, roles?.[role]]));
  if (format === 1 || 'cache' in own) return {};
  return {
    cache: { key: `${inStage(settings.name, stage)}-providers`, paths: [`${PROVIDERS}/${CACHED_PROVIDERS}`] },
  };
}
