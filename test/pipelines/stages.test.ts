import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeWith, sandbox } from '../support/index.ts';
import { after, appliedRun, githubEnv, lint, runGitLab, serveApi, wouldStart } from './rig.ts';

const stages = (...filters) =>
  `stages:\n${filters.map((filter, at) => `  - name: s${at}\n    filters: ["${filter}"]\n`).join('')}`;

test.each([
  [stages('./a'), /in no stage.*: b.*\.terrafold-ci\.yml:1/s],
  [stages('./a', './*'), /a is in two stages, s0 and s1.*\.terrafold-ci\.yml:5/s],
  [stages('./b', './a'), /s0 needs a, which the later stage s1 applies.*b\/terragrunt\.hcl:2/s],
  [stages('./*', './typo'), /s1 has no units.*\.terrafold-ci\.yml:5/s],
  [stages('./a', './b').replace('s1', 's0'), /Two stages are named s0.*\.terrafold-ci\.yml:4/s],
])('refuses the stages %j', async (settings, message) => {
  const box = sandbox({
    'a/terragrunt.hcl': '',
    'b/terragrunt.hcl': after('../a'),
    '.terrafold-ci.yml': settings,
  });
  expect(await box.run(['ci', 'github'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(message),
  });
});

const SETTINGS = `
install: []
stages:
  - name: dev
    filters: [./dev/**]
    approval: false
    gitlab: { all: { variables: { ACCOUNT: dev } } }
  - name: staging
    filters: [./staging/**]
    gitlab: { all: { variables: { ACCOUNT: staging } } }
    github: { plan: { env: { ACCOUNT: staging } } }
  - name: prod
    filters: [./prod/**]
    gitlab: { all: { variables: { ACCOUNT: prod } } }
    github: { apply: { environment: production } }
`;

async function repository(system) {
  const box = sandbox({
    '.terrafold-ci.yml': SETTINGS,
    '.gitignore': '.terragrunt-cache\n.terraform\n.gitlab-ci-local*\nterrafold-summaries\n',
  });
  const stateOf = (unit) => path.join(box.home, `${unit.replace('/', '-')}.tfstate`);
  const unit = (name, text, more = '') =>
    box.write({
      [`${name}/terragrunt.hcl`]: `${more}\ninputs = { text = ${text} }\n`,
      [`${name}/main.tf`]: `terraform {\n backend "local" { path = "${stateOf(name)}" }\n}
        variable "text" {}
        output "text" { value = var.text }`,
    });
  unit('dev/a', '"one"');
  unit('staging/a', '"one"');
  unit('prod/a', 'dependency.it.outputs.text', 'dependency "it" { config_path = "../../dev/a" }');
  unit('prod/b', 'get_env("ACCOUNT", "")', after('../a'));
  await box.git(['init', '--initial-branch=main']);
  expect(await box.run(['ci', system, '--write'])).toMatchObject({ exitCode: 0 });
  const live = (name) => JSON.parse(readFileSync(stateOf(name), 'utf8')).outputs.text.value;
  return { box, unit, live, first: await box.commit() };
}

describeWith(['tofu', 'actionlint', 'shellcheck', 'rsync'], 'stages', () => {
  test('on GitHub ask once, in order, and only where there is work', async () => {
    const { box, unit, first } = await repository('github');
    const file = '.github/workflows/terrafold.yml';
    expect(await lint(box, file)).toMatchObject({ exitCode: 0, stdout: '' });
    const { jobs } = parse(box.read(file));
    const having = (holds) => Object.keys(jobs).filter((id) => holds(jobs[id]));
    expect(having((job) => job.environment)).toEqual(['stage-staging', 'apply-prod-a-and-1-more']);
    expect(having((job) => job.env?.ACCOUNT)).toEqual(['plan-staging', 'drift-staging']);

    unit('dev/a', '"two"');
    await box.commit();
    const run = appliedRun(first);
    const api = await serveApi({
      'GET /repos/o/r/actions/workflows/.*/runs': () => ({ workflow_runs: [run] }),
    });
    const output = path.join(box.home, 'output');
    writeFileSync(output, '');
    const env = {
      ...githubEnv(api),
      GITHUB_RUN_ID: '2',
      GITHUB_OUTPUT: output,
      // Git then takes the checkout for another user's, as it is in a container.
      GIT_TEST_ASSUME_DIFFERENT_OWNER: '1',
    };
    expect(await box.run(['ci', 'job', 'github', 'start'], { env })).toMatchObject({ exitCode: 0 });
    const order = ['dev', 'staging', 'prod'].flatMap((name) => [
      `stage-${name}`,
      ...having((job) => job.needs?.includes(`stage-${name}`)),
    ]);
    const started = (failing) => {
      const results = { start: 'success' };
      for (const id of order)
        if (wouldStart(jobs[id], results, readFileSync(output, 'utf8')))
          results[id] = id === failing ? 'failure' : 'success';
      return Object.keys(results).slice(1);
    };
    expect(started()).toEqual(['stage-dev', 'apply-dev-a', 'stage-prod', 'apply-prod-a-and-1-more']);
    expect(started('apply-dev-a')).toEqual(['stage-dev', 'apply-dev-a']);
    expect(started('stage-dev')).toEqual(['stage-dev']);
  });

  test('on GitLab wait for their approval, and apply with their own variables', async () => {
    const { box, unit, live, first } = await repository('gitlab');
    const api = await serveApi({ 'GET /projects/\\d+/pipelines': () => [] });
    await box.git(['remote', 'add', 'origin', `${api.url}/group/project.git`]);
    const variables = {
      CI_API_V4_URL: api.url,
      TERRAFOLD_CI_TOKEN: 'secret-token',
      CI_PIPELINE_SOURCE: 'parent_pipeline',
      TERRAFOLD_PARENT_ID: '1',
      TERRAFOLD_APPLY_ALL: 'true',
      TERRAFOLD_IDLE_STAGES: '_staging_',
    };
    const child = async (...flags) => {
      const { stdout } = await runGitLab(box, { known: variables, flags });
      return [...stdout.matchAll(/^terrafold:(\S+) +starting/gm)].map(([, id]) => id);
    };
    const before = ['stage-dev', 'apply-dev-a', 'stage-staging', 'stage-prod'];
    expect(await child('--manual', 'terrafold:approve-prod')).toEqual([
      ...before,
      'approve-prod',
      'apply-prod-a',
      'apply-prod-b',
    ]);
    expect([live('prod/a'), live('prod/b')]).toEqual(['one', 'prod']);
    const { rules } = parse(box.read('.gitlab-ci.yml'))['terrafold:approve-prod'];
    expect(rules.at(-1)).toMatchObject({ when: 'manual', allow_failure: false });

    box.remove('.gitlab-ci-local');
    // Prod's job cannot plan dev, and so must not call its own plan exact.
    unit('dev/a', '"two"');
    await box.commit();
    const plan = ['ci', 'job', 'gitlab', 'plan', '--stage', 'prod'];
    const planned = await box.run(plan, { env: { CI_MERGE_REQUEST_DIFF_BASE_SHA: first, ACCOUNT: 'prod' } });
    expect(planned.exitCode, planned.stderr).toBe(0);
    const { units } = JSON.parse(box.read('terrafold-summaries/plan-3-of-3.json'));
    expect(units.map((one) => one.path)).toEqual(['prod/a', 'prod/b']);
    expect(JSON.stringify(units[0])).toMatch(/approximate.*the outputs of dev\/a may yet change/);
  });
});
