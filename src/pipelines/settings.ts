import path from 'node:path';
import { isMap, isNode, parseDocument } from 'yaml';
import { parseFilter } from '../graph/filter/parse.ts';
import { FAIL_CONDITIONS, type FailCondition } from '../report/summary/options.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import {
  isKeywords,
  isText,
  type Keywords,
  list,
  MAPPING,
  readChecked,
  type Rule,
  text,
} from '../support/fs/checked-yaml.ts';
import { isFile, readSource } from '../support/fs/files.ts';
import type { SourceRange } from '../support/source.ts';

export const SETTINGS_NAME = '.terrafold-ci.yml';
/** GitLab lets a job need 50 others. With no more than that in a pipeline, no graph can pass the limit. */
export const MOST_JOBS = 50;
const MOST_STAGES = 25;

/** For every job, for those that only read infrastructure, and for those that change it. */
type JobKeywords = Partial<Record<'all' | 'plan' | 'apply', Keywords>>;

export type Role = 'check' | 'plan' | 'apply';

/** The check job belongs to no stage. */
type TopKeywords = JobKeywords & { readonly check?: Keywords };

export interface StageSettings {
  readonly name: string;
  readonly filters: readonly string[];
  /** Whether a person must approve it, or the environment in which they do. */
  readonly approval?: boolean | string;
  readonly engine?: string;
  readonly github?: JobKeywords;
  readonly gitlab?: JobKeywords;
}

export interface Settings {
  readonly name: string;
  readonly branch: string;
  readonly filters: readonly string[];
  readonly policies: readonly string[];
  readonly policy_commands: readonly string[];
  readonly fail_on: readonly FailCondition[];
  /** A merge applies only what its pull requests showed. */
  readonly reviewed: boolean;
  /** Whether `terrafold check` runs, which it does by default, and whether its warnings fail too. */
  readonly check?: boolean | 'strict';
  readonly max_jobs: number;
  readonly shards?: number;
  readonly install?: readonly string[];
  /** Jobs download this, and need no Node.js. */
  readonly executable?: { readonly url: string; readonly sha256: string };
  /** Its name, and perhaps a space and its version. */
  readonly engine?: string;
  readonly stages?: readonly StageSettings[];
  readonly github?: TopKeywords & { readonly schedule?: string };
  readonly gitlab?: TopKeywords & { readonly file?: string; readonly stage?: string };
  readonly atlantis?: { readonly root?: Keywords; readonly project?: Keywords };
}

const DEFAULTS: Settings = {
  name: 'terrafold',
  branch: 'main',
  filters: [],
  policies: [],
  policy_commands: [],
  fail_on: ['broken'],
  reviewed: true,
  max_jobs: 30,
};

const TEXTS = list('a list of strings', isText);
const STEPS = list('a list of steps', isKeywords);
const COUNT: Rule = {
  wants: `a whole number from 1 to ${MOST_JOBS}`,
  accepts: (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MOST_JOBS,
};
const roles = (job: Rule): Record<keyof JobKeywords, Rule> => ({ all: job, plan: job, apply: job });

const GITHUB_ROLES = roles({
  keys: { steps: STEPS, last_steps: STEPS, env: MAPPING, permissions: MAPPING },
  reserved: 'name needs if strategy outputs concurrency continue-on-error uses'.split(' '),
});
const GITLAB_ROLES = roles({
  keys: { before_script: TEXTS, variables: MAPPING },
  reserved: [
    ...'script needs dependencies rules only except when stage extends parallel'.split(' '),
    ...'trigger artifacts resource_group interruptible allow_failure'.split(' '),
  ],
});
const NAME = text(/^[a-z][a-z0-9-]{0,29}$/, 'up to 30 small letters, digits and hyphens, a letter first');
const FILTERS = list(
  'a list of filters that name no git commits',
  (item) => isText(item) && parseFilter(item).every(({ test }) => test.kind !== 'git'),
);

const ENGINE = text(
  /^(terraform|opentofu|tofu)( \d+\.\d+\.\d+(-[\w.]+)?)?$/,
  'terraform or opentofu, perhaps with a release, as in: terraform 1.9.8',
);

const EXECUTABLE: Rule = {
  required: ['url', 'sha256'],
  keys: {
    // Nothing in it can end a shell's quotes, or start an expression of GitHub's.
    url: text(
      /^https?:\/\/[\w.~:/?&=%+,@-]+$/,
      'an http or https address, with special characters written as %XX',
    ),
    sha256: text(/^[0-9a-f]{64}$/i, 'a string of 64 hexadecimal digits'),
  },
};

const STAGE: Rule = {
  required: ['name', 'filters'],
  keys: {
    name: NAME,
    filters: FILTERS,
    engine: ENGINE,
    approval: {
      wants: "true, false or an environment's name",
      accepts: (value) => typeof value === 'boolean' || isText(value),
    },
    github: { keys: GITHUB_ROLES },
    gitlab: { keys: GITLAB_ROLES },
  },
};

const SCHEMA: Rule = {
  keys: {
    version: { wants: '1', accepts: (value) => value === 1 },
    name: NAME,
    branch: text(/^\w[\w./-]*$/, 'a branch name of letters, digits and . / _ -'),
    filters: FILTERS,
    policies: TEXTS,
    policy_commands: TEXTS,
    fail_on: list(`a list of any of ${FAIL_CONDITIONS.join(', ')}`, (item) =>
      FAIL_CONDITIONS.some((one) => one === item),
    ),
    reviewed: { wants: 'true or false', accepts: (value) => typeof value === 'boolean' },
    check: {
      wants: 'true, false or strict',
      accepts: (value) => typeof value === 'boolean' || value === 'strict',
    },
    max_jobs: COUNT,
    shards: COUNT,
    install: TEXTS,
    executable: EXECUTABLE,
    engine: ENGINE,
    stages: { items: STAGE },
    github: {
      keys: {
        schedule: text(/^\S+( \S+){4}$/, 'a cron expression of five fields'),
        ...GITHUB_ROLES,
        check: GITHUB_ROLES.all,
      },
    },
    gitlab: {
      keys: {
        file: text(/^(?!.*\.\.)[\w.][\w./-]*\.ya?ml$/, 'a plain .yml path from the top of the repository'),
        stage: text(/./, "a stage's name"),
        ...GITLAB_ROLES,
        check: GITLAB_ROLES.all,
      },
    },
    atlantis: {
      keys: {
        root: { keys: {}, reserved: ['version', 'projects'] },
        project: { keys: {}, reserved: ['name', 'dir', 'autoplan', 'execution_order_group', 'depends_on'] },
      },
    },
  },
};

/** The settings in a folder, which needs to have none. */
export function readSettings(folder: string): Settings {
  const location = path.join(folder, SETTINGS_NAME);
  if (!isFile(location)) return DEFAULTS;
  const settings = { ...DEFAULTS, ...(readChecked(location, SCHEMA, 'docs/ci.md') as Partial<Settings>) };
  if (settings.executable && settings.install)
    throw new Diagnostic({
      summary: 'executable and install both say how to install Terrafold',
      fix: 'Remove one. Other set-up goes in github.all.steps or gitlab.all.before_script.',
      range: settingRange(folder, 'executable'),
    });
  const names = settings.stages?.map(({ name }) => name);
  if (names && (names.length === 0 || names.length > MOST_STAGES))
    throw new Diagnostic({
      summary: `stages must list from 1 to ${MOST_STAGES} stages`,
      fix: 'See docs/ci-stages.md.',
      range: settingRange(folder, 'stages'),
    });
  for (const [index, name] of names?.entries() ?? [])
    if (names?.indexOf(name) !== index)
      throw new Diagnostic({
        summary: `Two stages are named ${name}`,
        fix: 'Rename one, or join their filters.',
        range: settingRange(folder, 'stages', index, 'name'),
      });
  return settings;
}

/** Where a setting's key is written. What an alias brings is placed at the nearest node above it. */
export function settingRange(folder: string, ...keys: readonly (string | number)[]): SourceRange {
  const file = readSource(path.join(folder, SETTINGS_NAME));
  const parent = parseDocument(file.text).getIn(keys.slice(0, -1), true);
  const key = isMap(parent) && parent.items.find((pair) => String(pair.key) === keys.at(-1))?.key;
  const [start, end] = (isNode(key) && key.range) || [];
  if (start !== undefined && end !== undefined) return { file, start, end };
  return keys.length > 1 ? settingRange(folder, ...keys.slice(0, -1)) : { file, start: 0, end: 0 };
}
