import { expect, test } from 'vitest';
import { INCLUDE, project, s3Project } from '../backends/rig.ts';
import { describeWith, useMoto } from '../support/index.ts';
import { idsIn, LOCAL_ROOT, moveFolder, record, resource, unitWith } from './rig.ts';

const APPLY = 'run-all apply --non-interactive';
const IGNORED = { '.gitignore': 'states\n.terraform\n.terragrunt-cache\nbackend.tf\nplan.*\nclone\n' };
const stateOf = (box, unit) => box.read(`states/${unit}/terraform.tfstate`);
const noteIn = (text) => JSON.parse(text).resources[0].instances[0].attributes;
const destroy = (from) => ({ from, resources: 'destroy' });
const consumer = (name, dir, output) =>
  unitWith(
    name,
    `variable "it" {}\nresource "terraform_data" "${name}" { input = var.it }\noutput "${name}" { value = 1 }\n`,
    `dependency "it" { config_path = "../${dir}" }\ninputs = { it = dependency.it.outputs.${output} }`,
  );

async function applied(files) {
  const box = project({ 'root.hcl': LOCAL_ROOT, ...IGNORED, ...files });
  await box.commit();
  await box.ok(APPLY);
  return box;
}

describeWith(['tofu'], 'recorded removals', () => {
  test('are planned, held to their review, carried out dependents first, and then left alone', async () => {
    const box = await applied({
      ...unitWith('db', resource('db')),
      ...consumer('api', 'db', 'db'),
      ...consumer('web', 'api', 'api'),
      ...unitWith('legacy', resource('legacy')),
    });
    const states = () => ['api', 'web', 'legacy'].map((unit) => stateOf(box, unit));
    const before = states();
    box.remove('web');
    await box.commit();
    for (const unit of ['api', 'legacy']) box.remove(unit);
    moveFolder(box, 'db', 'pg');
    record(
      box,
      destroy('api'),
      destroy('web'),
      { from: 'legacy', resources: 'forget' },
      { from: 'db', to: 'pg' },
    );

    const plan = await box.ok('run-all plan --summary-file plan.json');
    expect(plan.stderr).toMatch(/Removed units \(3\)[^]*legacy +forget +its resources are left standing/);
    expect(JSON.parse(box.read('plan.json')).units).toMatchObject([
      { path: 'api', counts: { destroy: 1 } },
      { path: 'legacy', counts: { destroy: 0, forget: 1 } },
      { path: 'pg', counts: { add: 0 } },
      { path: 'web', counts: { destroy: 1 } },
    ]);
    const early = await box.cli(`${APPLY} --filter api`);
    expect(early.stderr).toContain('Cannot remove api before web');
    expect(states()).toEqual(before);

    const { stderr } = await box.ok('run-all apply --reviewed plan.json');
    expect(stderr).toMatch(/pg.* succeeded after[^]*web.* succeeded after[^]*api.* succeeded after/);
    expect(states().map(noteIn)).toEqual([
      { version: 1, reason: 'has been removed (api)' },
      { version: 1, reason: 'has been removed (web)' },
      { version: 1, reason: 'has been removed (legacy)', state: before[2] },
    ]);

    await box.git(['checkout', 'HEAD', '--', 'legacy']);
    expect((await box.cli('plan', 'legacy')).stderr).toContain('This unit has been removed (legacy)');
    expect(noteIn((await box.ok('state pull', 'legacy')).stdout).state).toBe(before[2]);
    box.remove('legacy');
    box.remove('.git');
    expect((await box.ok('run-all plan -detailed-exitcode')).stderr).not.toContain('Removed');
  });

  test('are stopped by prevent_destroy and by a policy, and follow a move that is still pending', async () => {
    const box = await applied({
      ...unitWith('keep', ''),
      ...unitWith('db', resource('db')),
      ...unitWith('vault', resource('vault'), 'prevent_destroy = true'),
      'deny.js': `const plan = JSON.parse(require('fs').readFileSync(process.argv[2]));
        if (plan.resource_changes) throw plan.terrafold.path + ' ' + plan.resource_changes[0].change.actions;`,
    });
    const move = { from: 'db', to: 'pg' };
    moveFolder(box, 'db', 'pg');
    record(box, move);
    await box.commit();
    for (const unit of ['pg', 'vault']) box.remove(unit);
    record(box, move, destroy('vault'));
    expect((await box.cli(APPLY)).stderr).toContain('from being destroyed (prevent_destroy)');
    record(box, move, { from: 'vault', resources: 'forget' });
    const denied = await box.run([...APPLY.split(' '), '--policy-command', 'node deny.js']);
    expect(denied).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('vault forget') });
    expect(idsIn(stateOf(box, 'vault'))).toHaveProperty('vault');

    record(box, move, destroy('pg'), destroy('vault'));
    expect((await box.ok(`${APPLY} --filter !vault --shard 2/2`)).stderr).not.toContain('Removed');
    expect((await box.ok(`${APPLY} --filter !vault --shard 1/2 --review`)).stdout).toContain('1 destroyed');
    for (const unit of ['db', 'pg']) expect(noteIn(stateOf(box, unit)).reason).toBe('has been removed (pg)');
  });

  test('spare a unit that has come back in the folder that its parent has moved to', async () => {
    const box = project({ 'root.hcl': LOCAL_ROOT, ...IGNORED, ...unitWith('live/api', '') });
    await box.commit();
    moveFolder(box, 'live', 'prod');
    record(box, destroy('live/api'), { from: 'live', to: 'prod' });
    const { stderr } = await box.ok('run-all plan');
    expect(stderr).toContain('prod/api is recorded as removed, and yet it is here');
    expect(stderr).not.toContain('Removed units');
  });

  test('reach a unit whose generated code needs the outputs of a local state', async () => {
    const box = await applied({
      'db/terragrunt.hcl': '',
      'db/main.tf': resource('db'),
      'api/terragrunt.hcl': `dependency "db" { config_path = "../db" }
generate "note" {
  path      = "note.tf"
  if_exists = "overwrite"
  contents  = format("# %s", dependency.db.outputs.db)
}`,
      'api/main.tf': resource('api'),
    });
    const before = box.read('db/terraform.tfstate');
    for (const file of ['terragrunt.hcl', 'main.tf', 'note.tf']) box.remove(`api/${file}`);
    record(box, destroy('api'));
    expect((await box.ok(APPLY)).stdout).toContain('1 destroyed');
    expect(noteIn(box.read('api/terraform.tfstate')).reason).toBe('has been removed (api)');
    expect(box.read('db/terraform.tfstate')).toBe(before);
  });

  test('a unit that only git shows as removed is in every summary', async () => {
    const box = project({ 'root.hcl': LOCAL_ROOT, ...IGNORED, ...unitWith('a/billing', '') });
    await box.commit();
    box.remove('a/billing');
    box.write('a/README', '');
    await box.commit();
    await box.ok('run-all plan --filter [HEAD~1] --summary-file ../plan.json', 'a');
    await box.ok('report merge plan.json --summary-file plan.md --summary-file plan.html');
    expect(JSON.parse(box.read('plan.json')).removed).toEqual([{ path: 'billing', resources: 'orphaned' }]);
    for (const file of ['plan.md', 'plan.html']) expect(box.read(file)).toMatch(/billing.*orphaned/);
  });
});

describeWith(['terraform'], 'units that keep their states in their own folders', () => {
  test('are moved and removed by the commands, in one commit, and go first in a destroy', async () => {
    const own = (files) =>
      Object.fromEntries(Object.entries(files).map(([name, text]) => [name, text.replace(INCLUDE, '')]));
    const box = project(
      {
        '.gitignore': '.terraform\n.terragrunt-cache\n',
        ...Object.fromEntries(['db', 'api', 'web'].map((dir) => [`${dir}/.gitignore`, '*.tfstate*'])),
        ...own({
          ...unitWith('db', resource('db')),
          ...consumer('api', 'db', 'db'),
          ...consumer('web', 'db', 'db'),
        }),
      },
      { TG_TF_PATH: 'terraform' },
    );
    await box.commit();
    await box.ok(APPLY);
    await box.ok('mv web site');
    await box.commit();
    for (const line of ['rm site', 'rm api', 'mv db pg']) await box.ok(line);
    await box.git(['reset', '--soft', 'HEAD~1']);
    await box.commit();
    expect(await box.git(['ls-files', 'api', 'site'])).toBe('api/.gitignore\nsite/.gitignore');

    const { stdout, stderr } = await box.ok('run-all destroy --non-interactive');
    expect(stdout.match(/1 destroyed/g)).toHaveLength(3);
    expect(stderr).toMatch(/api.* succeeded after[^]*pg.* succeeded after/);
    for (const unit of ['api', 'site'])
      expect(noteIn(box.read(`${unit}/terraform.tfstate`)).reason).toBe(`has been removed (${unit})`);
    expect((await box.ok('run-all plan')).stderr).not.toContain('Removed');
  });
});

describeWith(['tofu', 'moto'], 'a recorded removal on S3', () => {
  const moto = useMoto();

  test('needs history only until it is done, and is completed after a kill that follows the destroy', async () => {
    const files = {
      ...IGNORED,
      ...unitWith('keep', ''),
      ...unitWith('api', resource('api')),
      ...unitWith('web', resource('web')),
    };
    const box = s3Project(moto, files, 'use_lockfile = true\ndynamodb_table = "BUCKET"');
    // No neighbour's config leads to this address.
    box.write('web/terragrunt.hcl', box.read('root.hcl').replace('${path_relative_to_include()}', 'site'));
    await box.commit();
    await box.ok(`${APPLY} --backend-bootstrap`);
    await box.ok('destroy -auto-approve', 'web');
    for (const unit of ['api', 'web']) box.remove(unit);
    record(box, destroy('api'), destroy('web'));
    await box.commit();
    await box.git(['clone', '--depth=1', '--no-local', '.', 'clone']);
    expect((await box.cli('run-all plan', 'clone')).stderr).toContain('this clone is shallow');

    expect((await box.ok(`${APPLY} --filter !./clone/**`)).stdout).toContain('1 destroyed');
    for (const [unit, key] of Object.entries({ api: 'api', web: 'site' })) {
      const { Body } = await box.s3.getObject({ Bucket: box.Bucket, Key: `${key}/terraform.tfstate` });
      expect(noteIn(await Body.transformToString()).reason).toBe(`has been removed (${unit})`);
    }
    expect((await box.keys()).filter((key) => key.endsWith('.tflock'))).toEqual([]);
    expect((await box.ok('run-all plan', 'clone')).stderr).not.toContain('Removed');
  });
});
