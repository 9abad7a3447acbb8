import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { renderAtlantis } from '../../src/pipelines/atlantis.ts';
import { asCommitted } from '../../src/pipelines/committed-file.ts';
import { renderGithub } from '../../src/pipelines/github.ts';
import { renderGitlab } from '../../src/pipelines/gitlab/gitlab.ts';
import { MARK } from '../../src/pipelines/pipeline.ts';
import { readSettings } from '../../src/pipelines/settings.ts';
import { describeWith, sandbox } from '../support/index.ts';
import { after, jobPath } from './rig.ts';

function pipelineWith(settings, files = {}) {
  const { root } = sandbox({ '.terrafold-ci.yml': settings, ...files });
  return { root, cwd: root, settings: readSettings(root), jobs: [], stages: [], shards: 1 };
}

const atlantisPlan = (setup) =>
  parse(renderAtlantis(setup, new Map(), [], new Map())).workflows.terrafold.plan.steps.flatMap(
    ({ run }) => run ?? [],
  );

test('plans and applies wait for a check that has its own keywords, and none of theirs', () => {
  const pipeline = pipelineWith(`
check: strict
github: { check: { env: { A: modules } }, plan: { env: { B: cloud }, permissions: { id-token: write } } }
gitlab: { check: { variables: { A: modules } }, plan: { variables: { B: cloud } } }`);
  const { jobs } = parse(renderGithub(pipeline));
  expect([jobs.check.env, jobs.check.permissions]).toEqual([{ A: 'modules' }, { contents: 'read' }]);
  expect([jobs.plan.needs, jobs.start.needs, jobs.drift.needs]).toEqual([['check'], ['check'], undefined]);
  // A job whose need is skipped is skipped too, and the run would be green with nothing done.
  for (const id of ['plan', 'start']) expect(jobs.check.if).toContain(jobs[id].if);

  const gitlab = parse(renderGitlab(pipeline));
  const check = gitlab['terrafold:check'];
  expect(check.script).toEqual(['terrafold ci job gitlab check', 'terrafold ci gitlab --check']);
  expect(gitlab[check.extends].variables).toEqual({ GIT_DEPTH: '0', A: 'modules' });
  expect([gitlab['terrafold:plan'].needs, gitlab['terrafold:drift'].needs]).toEqual([
    ['terrafold:check'],
    [],
  ]);
  expect(gitlab['terrafold:apply'].needs).toContain('terrafold:check');
  expect(check.rules).toEqual([...gitlab['terrafold:plan'].rules, ...gitlab['terrafold:apply'].rules]);

  expect(atlantisPlan(pipeline)[0]).toBe('terrafold check --filter . --no-color --strict');
});

test('check: false leaves only the test for a stale file', () => {
  const pipeline = pipelineWith('check: false');
  const { jobs } = parse(renderGithub(pipeline));
  expect(jobs.check.steps.slice(-2).map(({ name }) => name)).toEqual(['Install', 'Terrafold']);
  expect(jobs.plan).not.toHaveProperty('needs');
  expect(parse(renderGitlab(pipeline))['terrafold:check'].script).toEqual(['terrafold ci gitlab --check']);
  expect(atlantisPlan(pipeline)).toEqual([expect.stringMatching(/^terrafold plan/)]);
});

test.each([
  ['check: false', 1],
  ['check: strict', undefined],
  ['gitlab: { check: { tags: [a] } }', undefined],
])('with %s, a file in version 1 is held to the format %s', (settings, format) => {
  expect(asCommitted('gitlab', pipelineWith(settings, { '.gitlab-ci.yml': `${MARK} 1.\n` })).format).toBe(
    format,
  );
});

test("the check job fails at the reader of a dropped output, by the settings' filters and strictness", async () => {
  const box = sandbox({
    'live/.terrafold-ci.yml': "filters: ['!legacy']",
    'live/legacy/terragrunt.hcl': 'inputs = local.missing',
    'live/db/terragrunt.hcl': 'inputs = { spare = 1 }',
    'live/db/main.tf': 'output "port" { value = 1 }',
    'live/app/terragrunt.hcl':
      'dependency "db" { config_path = "../db" }\ninputs = { host = dependency.db.outputs.host }',
    'live/app/main.tf': 'variable "host" {}',
  });
  await box.git(['init']);
  const { jobs } = parse((await box.run(['ci', 'github'], { cwd: 'live' })).stdout);
  const { run } = jobs.check.steps.find(({ name }) => name === 'Check the units');
  const env = { PATH: await jobPath(box), TG_FILTER: 'db' };
  const check = () => box.exec('bash', ['-ec', run], { env });
  expect(await check()).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/^::error .*undeclared-output.*file=live\/app\/terragrunt.hcl,line=2,/m),
  });

  box.write('live/db/main.tf', 'output "host" { value = 1 }');
  expect(await check()).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('2 units: 0 errors, 1 warning'),
  });
  box.write('live/.terrafold-ci.yml', "filters: ['!legacy']\ncheck: strict");
  expect((await check()).exitCode).toBe(1);
});

test('a variable that only the plan jobs get is unknown to the check job, and not missing', async () => {
  const box = sandbox({
    '.terrafold-ci.yml': `
github: { plan: { env: { TF_VAR_password: x } } }
stages: [{ name: a, filters: [./a], github: { all: { env: { ACCOUNT: '1' } } } }]`,
    'a/terragrunt.hcl': 'inputs = { account = get_env("ACCOUNT") }',
    'a/main.tf': 'variable "account" { type = number }\nvariable "password" {}\nvariable "forgotten" {}',
  });
  const { stdout } = await box.run(['ci', 'job', 'github', 'check']);
  expect(stdout.trim().split('\n')).toEqual([
    expect.stringContaining('the required variable "forgotten"'),
    'Checked 1 unit: 1 error, 0 warnings.',
  ]);
});

describeWith(['rsync'], 'under gitlab-ci-local', () => {
  test('a failed check stops the plans of every stage', async () => {
    const box = sandbox({
      '.terrafold-ci.yml': 'install: []\nstages: [{ name: a, filters: [./a] }, { name: b, filters: [./b] }]',
      'a/terragrunt.hcl': '',
      'a/main.tf': 'variable "unset" {}',
      'b/terragrunt.hcl': after('../a'),
      'b/main.tf': '',
    });
    await box.git(['init', '--initial-branch=main']);
    await box.run(['ci', 'gitlab', '--write']);
    await box.commit();
    const { exitCode, stdout } = await box.exec(
      process.execPath,
      [
        createRequire(import.meta.url).resolve('gitlab-ci-local/src/index.js'),
        ...['--shell-isolation', '--force-shell-executor', '--no-artifacts-to-source', '--no-color'],
        '--variable=CI_PIPELINE_SOURCE=merge_request_event',
        '--variable=CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main',
      ],
      { env: { PATH: await jobPath(box, 'rsync') } },
    );
    expect(exitCode).toBe(1);
    expect(stdout).toContain('Checked 2 units: 1 error');
    expect(stdout).not.toContain('terrafold:plan-');

    // Unlike this runner, GitLab starts a job with `when: always` after a failure.
    const jobs = parse(box.read('.gitlab-ci.yml'));
    const guard = () => box.exec('sh', ['-ec', jobs['terrafold:plan-b'].script[0]]);
    expect(await guard()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('has not passed') });
    await box.exec('sh', ['-ec', jobs['terrafold:check'].script.at(-1)]);
    expect((await guard()).exitCode).toBe(0);
  }, 120_000);
});
