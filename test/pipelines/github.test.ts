import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import AdmZip from 'adm-zip';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { describeWith, sandbox } from '../support/index.ts';
import { githubEnv, jobPath, lint, serveApi, wouldStart } from './rig.ts';

const LIVE = `it's "live" $HOME \${{ github.token }}`;
const APP = `app's "$(id)" \${{ 1 }}`;
const FILE = '.github/workflows/terrafold.yml';
const SETTINGS = `
shards: 2
reviewed: false
policies: [../policies]
github:
  all: { timeout-minutes: 90 }
  apply:
    environment: production
    permissions: { id-token: write }
    last_steps: [{ if: failure(), run: echo help }]
    steps:
      - run: echo "$KEY" > /dev/null
        env: { KEY: '\${{ secrets.KEY }}' }
`;
const POLICY = `package main
deny contains "no such word" if input.resource_changes[_].change.after.input == "forbidden"
`;

/** A repository, and enough of GitHub to take its workflow's own steps through a run. */
async function repository(settings = SETTINGS) {
  const box = sandbox();
  const stateOf = (unit) => path.join(box.home, `${unit}.tfstate`);
  const unit = (folder, state, input, more = '') =>
    box.write({
      [`${LIVE}/${folder}/terragrunt.hcl`]: `${more}\ninputs = { text = ${input} }\n`,
      [`${LIVE}/${folder}/main.tf`]: `
        terraform {
          backend "local" { path = "${stateOf(state)}" }
        }
        variable "text" { type = string }
        resource "terraform_data" "it" { input = var.text }
        output "text" { value = var.text }`,
    });
  unit('net', 'net', '"one"');
  unit(APP, 'app', 'dependency.net.outputs.text', 'dependency "net" { config_path = "../net" }');
  unit('solo', 'solo', '"one"');
  box.write({
    [`${LIVE}/.terrafold-ci.yml`]: settings,
    'policies/words.rego': POLICY,
    '.gitignore': '.terra[fg]*\n!*.yml\nterrafold-summaries',
  });
  await box.git(['init', '--initial-branch=main']);
  expect((await box.run(['ci', 'github', '--write'], { cwd: LIVE })).exitCode).toBe(0);
  const { jobs } = parse(box.read(FILE));

  const runs = [];
  const comments = [{ id: 1, user: { login: 'someone' }, body: '<!-- terrafold terrafold run 999 -->' }];
  /** The commit that pull request 7 was merged as, and what its report kept. */
  const merged = {};
  const api = await serveApi({
    'GET /repos/o/r/actions/workflows/terrafold.yml/runs': ({ query }) => ({
      workflow_runs:
        query.get('head_sha') === 'last'
          ? [{ id: 70, head_branch: 'work', head_repository: { full_name: 'o/r' } }]
          : query.get('event') === 'push' && query.get('branch') === 'main'
            ? runs
            : [],
    }),
    'GET /repos/o/r/commits/\\w+/pulls': ({ path }) =>
      path.includes(merged.commit)
        ? [{ number: 7, merged_at: 'then', base: { ref: 'main' }, head: { ref: 'work', sha: 'last' } }]
        : [],
    'GET /repos/o/r/actions/runs/70/artifacts': ({ query }) => ({
      artifacts: query.get('name') === merged.name ? [{ id: 1 }] : [],
    }),
    'GET /repos/o/r/actions/artifacts/1/zip': () => merged.zip.toBuffer(),
    'GET /repos/o/r/issues/7/comments': () => comments,
    'POST /repos/o/r/issues/7/comments': ({ body }) =>
      comments.push({ id: 2, user: { login: 'github-actions[bot]' }, ...body }),
    'PATCH /repos/o/r/issues/comments/(\\d+)': ({ id, body }) => Object.assign(comments[id - 1], body),
  });
  const output = path.join(box.home, 'output');
  const env = {
    PATH: await jobPath(box),
    ...githubEnv(api),
    GITHUB_REF: 'refs/pull/7/merge',
    GITHUB_RUN_ATTEMPT: '1',
    GITHUB_OUTPUT: output,
    GITHUB_STEP_SUMMARY: path.join(box.home, 'page'),
  };
  function step(job, run, shard = 1, more = {}) {
    const script = jobs[job].steps
      .find(({ name }) => name === 'Terrafold')
      .run.replace('${{ matrix.shard }}', shard);
    expect(script).not.toContain('${{');
    return box.exec('bash', ['-ec', script], { env: { ...env, GITHUB_RUN_ID: String(run), ...more } });
  }

  /** Resolves to the results of the jobs that ran, by the start of their names. */
  async function merge() {
    const run = {
      id: runs.length + 1,
      head_sha: await box.commit(),
      status: 'in_progress',
      conclusion: null,
    };
    runs.unshift(run);
    writeFileSync(output, '');
    const results = {};
    for (const id of ['start', ...Object.keys(jobs).filter((id) => id.startsWith('apply-'))]) {
      if (id !== 'start' && !wouldStart(jobs[id], results, readFileSync(output, 'utf8'))) continue;
      results[id] = (await step(id, run.id)).exitCode === 0 ? 'success' : 'failure';
    }
    Object.assign(run, {
      status: 'completed',
      conclusion: Object.values(results).includes('failure') ? 'failure' : 'success',
    });
    await box.git(['update-ref', 'refs/remotes/origin/main', 'HEAD']);
    return Object.fromEntries(
      Object.entries(results).map(([id, result]) => [id.split('-')[1] ?? id, result]),
    );
  }
  const live = () =>
    ['net', 'app', 'solo'].map((name) => JSON.parse(readFileSync(stateOf(name), 'utf8')).outputs.text.value);
  return { box, jobs, env, unit, step, merge, live, comments, runs, merged };
}

describeWith(['tofu', 'conftest', 'actionlint', 'shellcheck'], 'the GitHub workflow', () => {
  test('takes changes from review to apply, whatever the folders are called', async () => {
    const { box, jobs, env, unit, step, merge, live, comments } = await repository();
    expect(await lint(box, FILE)).toMatchObject({ exitCode: 0, stdout: '' });
    expect(jobs['apply-net']).toMatchObject({ environment: 'production', 'timeout-minutes': 90 });
    expect(jobs['apply-net'].permissions).toEqual({ contents: 'read', actions: 'read', 'id-token': 'write' });
    const scripts = jobs['apply-net'].steps.flatMap(({ run }) => run?.split(' ', 2).join(' ') ?? []);
    expect(scripts).toEqual(['npm install', 'echo "$KEY"', 'exec terrafold', 'echo help']);
    expect(jobs.plan.permissions).toEqual({ contents: 'read' });
    expect(JSON.stringify([jobs.plan, jobs.report, jobs.start, jobs.drift])).not.toContain('secrets.KEY');

    expect(await merge()).toEqual({ start: 'success', net: 'success', app: 'success', solo: 'success' });
    expect(live()).toEqual(['one', 'one', 'one']);

    // A pull request. Its report first finds a shard missing, and then replaces its own comment.
    unit('net', 'net', '"two"');
    await box.commit();
    expect((await step('plan', 10, 1)).exitCode).toBe(0);
    expect((await step('report', 10)).exitCode).toBe(1);
    expect(comments[1].body).toContain('This plan is incomplete');
    expect((await step('plan', 10, 2)).exitCode).toBe(0);
    expect((await step('report', 10)).exitCode).toBe(0);
    expect(comments).toHaveLength(2);
    expect(comments[1].body).toContain(APP);
    expect(comments[1].body).toContain('0 add, 2 change, 0 destroy');
    expect(comments[1].body).not.toMatch(/incomplete|solo/);
    expect(readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8')).toContain('0 add, 2 change, 0 destroy');
    expect((await step('report', 9)).stderr).toContain('A later run has already written the comment');

    // The policy stops net, which holds back its dependent. The other unit is applied.
    unit('net', 'net', '"forbidden"');
    unit('solo', 'solo', '"two"');
    expect(await merge()).toEqual({ start: 'success', net: 'failure', solo: 'success' });
    expect(live()).toEqual(['one', 'one', 'two']);

    // Now solo is as it was at the last success, and still needs an apply.
    unit('net', 'net', '"two"');
    unit('solo', 'solo', '"one"');
    expect(await merge()).toEqual({ start: 'success', net: 'success', app: 'success', solo: 'success' });
    expect(live()).toEqual(['two', 'two', 'one']);

    const again = await step('apply-solo', 2, 1, { GITHUB_RUN_ATTEMPT: '2' });
    expect(again.exitCode).toBe(1);
    expect(again.stderr).toContain('The later run 3 has begun to apply');
    expect(await merge()).toEqual({ start: 'success' });

    expect((await step('drift', 11, 2)).exitCode).toBe(0);
    expect(JSON.parse(box.read('terrafold-summaries/drift-2-of-2.json'))).toMatchObject({
      command: 'drift',
      units: [{ path: 'solo' }],
    });

    // No job would apply a new unit, so none may run.
    unit('new', 'new', '"one"');
    box.remove(`${LIVE}/solo`);
    expect(await merge()).toEqual({ start: 'failure' });
    await box.git(['update-ref', 'refs/remotes/origin/main', 'HEAD~']);
    await step('report', 12);
    expect(comments[1].body).toContain('**Removed, but not destroyed:** `solo`');
  });

  test('holds a merge to the plan of its pull request, but not a run by hand', async () => {
    const { box, jobs, unit, step, runs, merged } = await repository('max_jobs: 1');
    expect(await lint(box, FILE)).toMatchObject({ exitCode: 0, stdout: '' });
    const apply = Object.keys(jobs).find((id) => id.startsWith('apply-'));
    expect(jobs[apply].permissions['pull-requests']).toBe('read');
    runs.push({ id: 1, head_sha: await box.commit(), status: 'completed', conclusion: 'success' });
    await box.git(['update-ref', 'refs/remotes/origin/main', 'HEAD']);

    unit('net', 'net', '"shown"');
    merged.commit = await box.commit();
    await step('plan', 70);
    expect((await step('report', 70)).exitCode).toBe(0);
    const { name, path: kept } = jobs.report.steps.at(-1).with;
    Object.assign(merged, { name, zip: new AdmZip() }).zip.addLocalFile(box.path(kept));
    unit('solo', 'solo', '"pushed"');
    await box.commit();

    const stateOf = (name) => `../home/${name}.tfstate`;
    const held = await step(apply, 2);
    expect(held.stdout).toContain('pushed');
    expect(held.exitCode).toBe(1);
    expect(held.stderr).toMatch(
      /came with no pull request[^]*create terraform_data\.it[^]*start the pipeline by hand/,
    );
    expect(box.read(stateOf('app'))).toContain('shown');
    expect(box.exists(stateOf('solo'))).toBe(false);
    expect((await step(apply, 3, 1, { TERRAFOLD_APPLY_ALL: 'true' })).exitCode).toBe(0);
    expect(box.read(stateOf('solo'))).toContain('pushed');
  });
});
