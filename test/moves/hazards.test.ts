import { expect, test } from 'vitest';
import { INCLUDE, project } from '../backends/rig.ts';
import { describeWith } from '../support/index.ts';
import { idsIn, LOCAL_ROOT, moveFolder, record, resource, unitWith } from './rig.ts';

const APPLY = 'run-all apply --non-interactive';
const stateOf = (box, unit) => box.read(`states/${unit}/terraform.tfstate`);

describeWith(['tofu'], 'a recorded move', () => {
  test('of a resource is held against the code, and is made only once', async () => {
    const box = project({
      'root.hcl': LOCAL_ROOT,
      ...unitWith('db', resource('jobs')),
      ...unitWith('api', ''),
    });
    await box.ok(APPLY);
    const before = idsIn(stateOf(box, 'db'));
    const move = { from: 'db', to: 'api', address: 'terraform_data.jobs' };
    const refusal = async (db, api, entry) => {
      box.write({ 'db/main.tf': db, 'api/main.tf': api });
      record(box, entry);
      const { exitCode, stderr } = await box.cli('apply -auto-approve', 'db');
      expect([exitCode, idsIn(stateOf(box, 'db'))]).toEqual([1, before]);
      return stderr;
    };
    const jobs = resource('jobs');
    expect(await refusal('', '', move)).toContain('would be destroyed there');
    expect(await refusal(jobs, jobs, move)).toContain('created a second time');
    expect(await refusal('', jobs, { ...move, address: 'terraform_data.job' })).toContain(
      "neither unit's state",
    );

    record(box, move);
    await box.ok('apply -auto-approve', 'db');
    box.write({ 'db/main.tf': jobs, 'api/main.tf': '' });
    record(box, move, { ...move, from: 'api', to: 'db' });
    await box.ok('apply -auto-approve', 'api');
    expect(idsIn(stateOf(box, 'db'))).toEqual(before);
    expect((await box.ok('plan', 'api')).stderr).not.toContain('pending');

    box.write('api/main.tf', jobs);
    record(box);
    await box.ok('apply -auto-approve', 'api');
    record(box, move);
    expect((await box.ok('apply -auto-approve', 'db')).stderr).toContain('Both units have their own');
    expect(idsIn(stateOf(box, 'db'))).toEqual(before);
  });

  test('is no drift, and gives --skip-unchanged no plan to go by', async () => {
    const box = project({ 'root.hcl': LOCAL_ROOT, ...unitWith('db', resource('db')) });
    await box.ok(APPLY);
    moveFolder(box, 'db', 'pg');
    record(box, { from: 'db', to: 'pg' });
    await box.ok('plan -refresh-only -detailed-exitcode', 'pg');
    await box.ok('run-all plan --skip-unchanged');
    record(box);
    expect((await box.ok('run-all plan --skip-unchanged')).stdout).toContain('will be created');
  });

  const generated = /generate = .*\n/;
  const encryption =
    'encryption = { key_provider = "pbkdf2", passphrase = "sixteen characters or more", iterations = 200000, hash_function = "sha256" }\n';
  const inRoot = 'path = "${get_parent_terragrunt_dir()}';
  test.each([
    ['encrypted state', { 'root.hcl': LOCAL_ROOT.replace(generated, `$&${encryption}`) }],
    [
      'a backend in the module, and remote_state without generate',
      { 'root.hcl': LOCAL_ROOT.replace(generated, ''), 'm/backend.tf': 'terraform {\nbackend "local" {}\n}' },
    ],
    [
      'a workspace',
      {
        'root.hcl': LOCAL_ROOT.replace(
          inRoot,
          `workspace_dir = "\${get_parent_terragrunt_dir()}/spaces/\${path_relative_to_include()}"\n${inRoot}`,
        ),
      },
      { TF_WORKSPACE: 'blue' },
    ],
    ['a state that a pull has left in the old folder', { 'root.hcl': '' }],
  ])('keeps the ids of a unit with %s', async (_, files, env = {}) => {
    const config = `${INCLUDE}terraform { source = "../m" }`;
    const box = project({ 'm/main.tf': resource('db'), 'db/terragrunt.hcl': config, ...files }, env);
    await box.ok('apply -auto-approve', 'db');
    const id = (await box.ok('output -raw db', 'db')).stdout;
    box.remove('db/terragrunt.hcl');
    box.write('pg/terragrunt.hcl', config);
    record(box, { from: 'db', to: 'pg' });
    expect((await box.ok('plan', 'pg')).stdout).toContain('No changes');
    await box.ok('apply -auto-approve', 'pg');
    record(box);
    expect((await box.ok('output -raw db', 'pg')).stdout).toBe(id);
  });
});
