import { expect, test } from 'vitest';
import { parse } from 'yaml';
import AdmZip from 'adm-zip';
import { INCLUDE, project, remoteState } from '../backends/rig.ts';
import { record, resource, unitWith } from '../moves/rig.ts';
import { describeWith } from '../support/index.ts';
import { after, appliedRun, githubEnv, lint, serveApi } from './rig.ts';

const SETTINGS = `stages:
  - { name: dev, filters: [./dev/**] }
  - { name: prod, filters: [./prod/**] }
`;
const WORKFLOW = '.github/workflows/terrafold.yml';

/** An applied repository, on which a pull request is open. `merged` is what a job of its merge is told. */
async function repository(files) {
  const box = project({
    '.terrafold-ci.yml': SETTINGS,
    '.gitignore': '.terragrunt-cache\n.terraform\nbackend.tf\nterrafold-summaries\n',
    ...files,
  });
  box.write(
    'root.hcl',
    remoteState('local', `path = "${box.home}/\${path_relative_to_include()}/s.tfstate"`),
  );
  await box.git(['init', '--initial-branch=main']);
  await box.ok('ci github --write');
  const first = await box.commit();
  await box.git(['update-ref', 'refs/remotes/origin/main', first]);
  await box.ok('run-all apply --non-interactive');
  const success = appliedRun(first);
  const planRun = { id: 2, head_branch: 'work', head_repository: { full_name: 'o/r' } };
  const api = await serveApi({
    'GET /repos/o/r/actions/workflows/.*/runs': ({ query }) => ({
      workflow_runs: { push: [success], pull_request: [planRun] }[query.get('event')] ?? [],
    }),
    'GET /repos/o/r/commits/\\w+/pulls': () => [
      { number: 1, merged_at: 'then', base: { ref: 'main' }, head: { ref: 'work', sha: 'head' } },
    ],
    'GET /repos/o/r/actions/runs/2/artifacts': () => ({ artifacts: [{ id: 1 }] }),
    'GET /repos/o/r/actions/artifacts/1/zip': () => {
      const zip = new AdmZip();
      zip.addLocalFile(box.path('terrafold-summaries/report.json'));
      return zip.toBuffer();
    },
  });
  const merged = {
    ...githubEnv(api),
    GITHUB_RUN_ID: '3',
  };
  const passes = (words, env) => box.ok(`ci job github ${words}`, '.', env);
  return { box, merged, passes };
}

const outputs = (values) =>
  Object.entries(values)
    .map(([name, value]) => `output "${name}" { value = ${value} }\n`)
    .join('');
const reading = (expression) =>
  `${INCLUDE}dependency "net" { config_path = "../../dev/net" }\ninputs = { it = ${expression} }\n`;

describeWith(['tofu', 'actionlint', 'shellcheck'], 'across stages', () => {
  test('a dependent is planned with the outputs to come, so it is red if broken, and else merges', async () => {
    const { box, merged, passes } = await repository({
      ...unitWith('dev/net', outputs({ place: '{ host = "one", port = 1 }' })),
      'prod/app/terragrunt.hcl': reading('dependency.net.outputs.place.host'),
      'prod/app/main.tf': 'variable "it" {}\noutput "it" { value = var.it }\n',
    });
    expect(await lint(box, WORKFLOW)).toMatchObject({ exitCode: 0, stdout: '' });
    const { needs, steps, if: condition } = parse(box.read(WORKFLOW)).jobs['plan-prod'];
    expect(needs).toEqual(['check', 'plan-dev']);
    expect(condition).toContain("needs.check.result == 'success'");
    expect(steps.at(-3).with.pattern).toBe('terrafold-plan-dev-*');
    expect(steps.at(-1).with.path).toBe('terrafold-summaries/plan-2-of-2.*');

    box.write('dev/net/main.tf', outputs({ address: '"one"' }));
    await box.commit();
    await passes('plan --stage dev');
    expect(await box.cli('ci job github plan --stage prod')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/prod\/app is broken.*place/),
    });

    const changed = { place: '{ host = "two", port = 1 }', key: 'terraform_data.key.output' };
    box.write({
      'dev/net/main.tf': `resource "terraform_data" "key" { input = "k" }\n${outputs(changed)}`,
      'prod/app/terragrunt.hcl': reading(
        '"${dependency.net.outputs.place.host}:${dependency.net.outputs.place.port}", key = dependency.net.outputs.key',
      ),
      'prod/app/main.tf': `variable "it" {}\nvariable "key" {}\n${outputs({ it: 'var.it', key: 'var.key' })}`,
    });
    await box.commit();
    await passes('plan --stage dev');
    expect((await passes('plan --stage prod')).stdout).toMatch(
      /"one" -> "two:1".*key += \(known after apply\)/s,
    );
    await passes('report');
    await passes('apply-dev-net', merged);
    await passes('apply-prod-app', merged);
    expect(JSON.parse(box.read('../home/prod/app/s.tfstate')).outputs).toMatchObject({
      it: { value: 'two:1' },
      key: { value: 'k' },
    });
  });

  test('a unit is not destroyed under a later dependent, and a stage can lose its last unit', async () => {
    const { box, merged, passes } = await repository({
      ...unitWith('dev/old', resource('old')),
      'prod/app/terragrunt.hcl': INCLUDE + after('../../dev/old'),
      'prod/app/main.tf': '',
    });
    box.write('prod/app/terragrunt.hcl', INCLUDE);
    await box.ok('rm dev/old');
    await box.ok('ci github --write');
    await box.commit();
    expect(await box.cli('ci job github plan --stage dev')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/destroy dev\/old while a later stage.*prod\/app.*in the next/s),
    });

    await box.git(['reset', '--hard', 'origin/main']);
    box.write('prod/app/terragrunt.hcl', INCLUDE);
    await box.git(['update-ref', 'refs/remotes/origin/main', await box.commit()]);
    await box.ok('rm dev/old');
    await box.ok('ci github --write');
    await box.commit();
    expect(await lint(box, WORKFLOW)).toMatchObject({ exitCode: 0, stdout: '' });
    for (const words of ['plan --stage dev', 'plan --stage prod', 'report']) await passes(words);
    expect((await passes('apply-dev-removals', merged)).stdout).toContain('1 destroyed');
  });
});

test('the units that resources move between are applied one after the other', async () => {
  const box = project({
    'root.hcl': '',
    ...unitWith('a', ''),
    ...unitWith('b', ''),
    ...unitWith('c', ''),
    ...unitWith('d', ''),
  });
  record(
    box,
    { from: 'c', to: 'a', address: 'terraform_data.x' },
    { from: 'c', to: 'b', address: 'terraform_data.y' },
  );
  const { jobs } = parse((await box.ok('ci github')).stdout);
  expect(['a', 'b', 'c', 'd'].map((unit) => jobs[`apply-${unit}`].needs)).toEqual([
    ['start'],
    ['start', 'apply-a'],
    ['start', 'apply-b'],
    ['start'],
  ]);
});
