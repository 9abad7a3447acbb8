import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { project, remoteState } from '../backends/rig.ts';
import { record, resource, unitWith } from '../moves/rig.ts';
import { describeWith } from '../support/index.ts';
import { appliedRun, githubEnv, serveApi } from './rig.ts';

const SETTINGS = `reviewed: false
stages:
  - { name: dev, filters: [./dev/**] }
  - { name: prod, filters: [./prod/**] }
`;

describeWith(['tofu'], 'a removal in a pipeline', () => {
  test("is planned in its stage, and carried out by that stage's last job", async () => {
    const box = project({
      '.terrafold-ci.yml': SETTINGS,
      '.gitignore': '.terragrunt-cache\n.terraform\nbackend.tf\nterrafold-summaries\n',
      ...unitWith('dev/a', ''),
      ...unitWith('prod/a', ''),
      ...unitWith('prod/b', ''),
      ...unitWith('prod/old', resource('old')),
    });
    box.write(
      'root.hcl',
      remoteState('local', `path = "${box.home}/\${path_relative_to_include()}/s.tfstate"`),
    );
    await box.git(['init', '--initial-branch=main']);
    await box.ok('ci github --write');
    const first = await box.commit();
    await box.ok('apply -auto-approve', 'prod/old');
    await box.git(['update-ref', 'refs/remotes/origin/main', first]);
    box.remove('prod/old');
    record(box, { from: 'prod/old', resources: 'destroy' });
    await box.ok('ci github --write');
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
      GITHUB_BASE_REF: 'main',
      GITHUB_OUTPUT: output,
    };
    const job = (words) => box.ok(`ci job github ${words}`, '.', env);
    expect((await job('plan --stage dev --shard 1/1')).stderr).not.toContain('Removed');
    expect((await job('plan --stage prod --shard 1/1')).stderr).toMatch(
      /prod\/old +destroy +terraform_data\.old/,
    );

    await job('start');
    expect(readFileSync(output, 'utf8')).toBe('idle=["apply-dev-a","apply-prod-a","stage-dev"]\n');
    expect(parse(box.read('.github/workflows/terrafold.yml')).jobs['apply-prod-b'].needs).toContain(
      'apply-prod-a',
    );
    expect((await job('apply-prod-b')).stdout).toContain('1 destroyed');
    expect((await job('apply-prod-b')).stderr).not.toContain('Removed');

    // The removed unit may read either of them, so neither is left to another shard.
    box.write({ 'prod/a/main.tf': '# edited', 'prod/b/main.tf': '# edited' });
    await box.commit();
    await job('plan --stage prod --shard 2/2');
    expect(JSON.parse(box.read('terrafold-summaries/plan-4-of-4.json')).units).toEqual([]);
  });
});
