import path from 'node:path';
import { expect, test } from 'vitest';
import { oldEngineWarning } from '../../src/engine/version.ts';
import { INCLUDE, project, remoteState } from '../backends/rig.ts';
import { describeWith, programPath, sandbox, serve, useMoto } from '../support/index.ts';
import { logOf, units } from './units.ts';

test.each([
  ['terraform', '1.5.6', 'Terraform 1.5.6 is older than 1.5.7'],
  ['terraform', '1.5.7', undefined],
  ['opentofu', '1.9.0', 'OpenTofu 1.9.0 is older than 1.9.1'],
  ['opentofu', '1.10.0', undefined],
  ['unknown', '0.1.0', undefined],
] as const)('the warning for %s %s', (kind, version, expected) => {
  expect(oldEngineWarning({ kind, version })?.split(',')[0]).toBe(expected);
});

describeWith(['tofu'], 'an engine that is too old', () => {
  test('is warned of once, from its remembered version', async () => {
    const box = sandbox(units({ a: [], b: [] }));
    expect((await box.run(['run-all', 'init'])).stderr).not.toContain('older than');
    const folder = path.join(box.home, '.cache/terrafold/engines');
    const file = path.join(folder, (await box.exec('ls', [folder])).stdout.trim());
    box.write(file, box.read(file).replace(/\d+\.\d+\.\d+/, '1.8.0'));
    const { exitCode, stderr } = await box.run(['run-all', 'init']);
    expect([exitCode, stderr.match(/OpenTofu 1.8.0 is older than 1.9.1/g)?.length]).toEqual([0, 1]);
  });
});

const ENGINES = ['tofuOld', 'terraformOld'] as const;

describeWith([...ENGINES, 'moto'], 'the oldest supported engines', () => {
  const moto = useMoto();

  function on(engine, files) {
    return project(files, { ...moto.env, TG_NON_INTERACTIVE: 'true', TG_TF_PATH: programPath(engine) });
  }

  test.each(ENGINES)('%s plans with unknowns, applies saved plans and destroys', async (engine) => {
    const files = units({ a: [], b: ['a'] });
    files['b/terragrunt.hcl'] = files['b/terragrunt.hcl'].replace(/mock_outputs.*/, '');
    const box = on(engine, files);
    const summary = async (command) => {
      const { stdout, stderr } = await box.ok(`run-all ${command} --summary-file summary.json`);
      expect(stderr).not.toContain('older than');
      return { stdout, units: JSON.parse(box.read('summary.json')).units };
    };

    const first = await summary('plan');
    expect(first.stdout).toMatch(/\[b\].*\+ \(known after apply\),/);
    expect(first.units.map(({ plan }) => [plan.accuracy, plan.preview, plan.resources.length])).toEqual([
      ['exact', false, 1],
      ['exact', true, 1],
    ]);

    expect((await box.ok('run-all apply')).stderr).toMatch(/^b +succeeded +1 +0 +0 /m);
    box.write('b/terraform.tfvars', 'name = "renamed"');
    await box.ok('run-all plan --out-dir plans');
    await box.ok('run-all apply --out-dir plans');
    expect((await box.ok('output -raw id', 'b')).stdout).toBe('renamed(a())');

    await box.ok('run-all destroy');
    expect(logOf(box)).toEqual(['apply a', 'apply b', 'destroy renamed', 'destroy a']);
  });

  test.each(ENGINES)('%s keeps state in S3, and a dependent reads it', async (engine) => {
    const endpoints =
      engine === 'terraformOld'
        ? ['endpoint', 'sts_endpoint', 'iam_endpoint', 'dynamodb_endpoint']
            .map((name) => `${name} = "${moto.url}"\n`)
            .join('') + 'force_path_style = true'
        : 'use_path_style = true';
    const config = `bucket = "${engine.toLowerCase()}"\nkey = "\${path_relative_to_include()}/state"\nregion = "us-east-1"
      dynamodb_table = "locks"\nskip_bucket_enforced_tls = true\nskip_metadata_api_check = true\n${endpoints}`;
    const box = on(engine, { ...units({ a: [], b: ['a'] }, INCLUDE), 'root.hcl': remoteState('s3', config) });
    await box.ok('run-all apply --backend-bootstrap');
    const url = `${moto.url}/${engine.toLowerCase()}/b/state`;
    const state = await (await fetch(url, { headers: { authorization: 'AWS testing:x' } })).json();
    expect([state.terraform_version, state.outputs.id.value]).toEqual([
      engine === 'tofuOld' ? '1.9.1' : '1.5.7',
      'b(a())',
    ]);
  });

  test.each([
    ['tofuOld', 'PROFILE', 'AWS_ENDPOINT_URL_S3'],
    ['terraformOld', 'VARIABLE', 'AWS_S3_ENDPOINT'],
  ])('%s and direct access both send the key of the %s to %s', async (engine, key, variable) => {
    const s3 = await serve((_, response) => response.writeHead(403).end());
    const config = `bucket = "b"\nkey = "k"\nregion = "us-east-1"\nprofile = "p"
      force_path_style = true\nskip_credentials_validation = true\nskip_metadata_api_check = true`;
    const box = on(engine, { 'terragrunt.hcl': remoteState('s3', config), 'main.tf': '' });
    box.write('keys', '[p]\naws_access_key_id = PROFILE\naws_secret_access_key = s');
    const endpoints = { AWS_ENDPOINT_URL_S3: moto.url, AWS_S3_ENDPOINT: moto.url, [variable]: s3.url };
    const env = {
      ...endpoints,
      AWS_SHARED_CREDENTIALS_FILE: box.path('keys'),
      AWS_ACCESS_KEY_ID: 'VARIABLE',
    };
    for (const words of ['backend orphans', 'init']) {
      const { stderr } = await box.cli(words, '.', env);
      expect(s3.requests.splice(0).at(-1)?.headers.authorization, stderr).toContain(`=${key}/`);
    }
  });

  test.each(ENGINES)('%s proves a migration', async (engine) => {
    const copy = (size) => `resource "terraform_data" "it" { input = ${size} }\n`;
    const box = on(engine, { 'dev/main.tf': copy(1), 'prod/main.tf': copy(2) });
    for (const cwd of ['dev', 'prod'])
      await box.exec(programPath(engine), ['apply', '-auto-approve'], { cwd });
    const { stdout } = await box.ok('migrate --write');
    expect(stdout).toContain('prod: no changes before and after, with 1 resource');
  });
});
