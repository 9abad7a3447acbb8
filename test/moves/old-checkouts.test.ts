import { expect, test } from 'vitest';
import { httpRoot, project, stateServer } from '../backends/rig.ts';
import { describeWith } from '../support/index.ts';
import { idsIn, LOCAL_ROOT, record, resource, unitWith } from './rig.ts';

const APPLY = 'run-all apply --non-interactive';
const IGNORED = 'states\n.terraform\n.terragrunt-cache\nbackend.tf\n*.tfstate*\nclone\n';

async function repository(files) {
  const box = project({ '.gitignore': IGNORED, ...files });
  const git = (line) => box.git(line.split(' '));
  const commit = async () => {
    await git('add -A');
    await git('commit -qm change');
  };
  await git('init -qb main');
  await commit();
  await box.ok(APPLY);
  return { box, git, commit };
}

describeWith(['tofu'], 'a checkout from before the move', () => {
  test('of a resource or an instance is refused at both ends, and a later change is not', async () => {
    const queues = (...keys) =>
      `resource "terraform_data" "q" { for_each = toset(${JSON.stringify(keys)}) }\n`;
    const { box, git, commit } = await repository({
      'root.hcl': LOCAL_ROOT,
      ...unitWith('db', resource('jobs') + queues('a', 'b')),
      ...unitWith('api', ''),
      ...unitWith('web', queues('c')),
    });
    box.write({
      'db/main.tf': queues('a'),
      'api/main.tf': resource('jobs'),
      'web/main.tf': queues('b', 'c'),
    });
    record(
      box,
      { from: 'db', to: 'api', address: 'terraform_data.jobs' },
      { from: 'db', to: 'web', address: 'terraform_data.q["b"]' },
    );
    await commit();
    await box.ok(APPLY);
    const states = () => ['db', 'api', 'web'].map((unit) => box.read(`states/${unit}/terraform.tfstate`));
    const moved = states();

    await git('checkout -q HEAD~1');
    const { exitCode, stdout, stderr } = await box.cli(APPLY);
    expect(stderr).toContain('terraform_data.jobs has moved to api, and this checkout is from before that');
    expect(stderr).toContain('terraform_data.jobs has moved here from db');
    expect(stderr).toContain('terraform_data.q["b"] has moved here from db');
    expect([exitCode, stdout.includes('will be'), states()]).toEqual([1, false, moved]);

    await git('checkout -q main');
    record(box);
    box.write('api/main.tf', '');
    await commit();
    const later = await box.ok('run-all plan');
    expect(later.stderr).toMatch(/Replaces and destroys \(1\)\s+api +destroy +terraform_data.jobs/);
    expect(later.stderr).not.toContain('Warning');
  });

  test('of a resource is refused where only the engine reaches the state, once the move is made', async () => {
    const server = await stateServer();
    const { box, git, commit } = await repository({
      ...httpRoot(server),
      ...unitWith('db', resource('jobs')),
      ...unitWith('api', ''),
    });
    await git('checkout -qb move');
    box.write({ 'db/main.tf': '', 'api/main.tf': resource('jobs') });
    record(box, { from: 'db', to: 'api', address: 'terraform_data.jobs' });
    await commit();

    await git('checkout -q main');
    const applied = server.states.get('/db');
    server.states.set('/db', JSON.stringify({ ...JSON.parse(applied), serial: 5, resources: [] }));
    expect((await box.ok('plan', 'db')).stdout).toContain('will be created');
    server.states.set('/db', applied);

    await git('checkout -q move');
    await box.ok('apply -auto-approve', 'api');
    const moved = [...server.states];
    await git('checkout -q main');
    const { exitCode, stdout, stderr } = await box.cli(APPLY);
    expect(stderr).toContain('terraform_data.jobs has moved to api, and this checkout is from before that');
    expect(stderr).toContain('terraform_data.jobs has moved here from db');
    expect([exitCode, stdout.includes('will be'), [...server.states]]).toEqual([1, false, moved]);

    const config = box.read('db/terragrunt.hcl');
    const generate = `generate "it" {\npath = "it.tf"\nif_exists = "overwrite"\ncontents = <<END\n${resource('jobs')}\nEND\n}`;
    box.write({ 'db/main.tf': '', 'db/terragrunt.hcl': `${config}\n${generate}` });
    expect((await box.cli('plan', 'api')).stderr).toContain('has moved here from ../db');
    // With the code gone from both units, the branch is a stale one, and the resource is meant to go.
    box.write('db/terragrunt.hcl', config);
    expect((await box.ok('plan', 'api')).stdout).toContain('1 to destroy');
  });

  test('of a folder with its local state in it is refused', async () => {
    const { box, git, commit } = await repository({ 'root.hcl': '', ...unitWith('db', resource('db')) });
    await box.ok('mv db data/pg');
    await commit();
    await git('checkout -q HEAD~1');
    expect(await box.cli('plan', 'db')).toMatchObject({
      exitCode: 1,
      stdout: expect.not.stringContaining('will be created'),
      stderr: expect.stringContaining('is now ../data/pg/terraform.tfstate'),
    });
  });
});

describeWith(['tofu'], 'a clone of depth 1', () => {
  test('refuses a unit whose resources are in a state that no unit has, and plans a new one', async () => {
    const root = (box) => LOCAL_ROOT.replace('${get_parent_terragrunt_dir()}', box.path('.'));
    const { box, git, commit } = await repository({
      'root.hcl': LOCAL_ROOT,
      ...unitWith('db', resource('db')),
      ...unitWith('cache', resource('cache')),
    });
    const ids = idsIn(box.read('states/db/terraform.tfstate'));
    await git('mv db pg');
    box.write({ 'root.hcl': root(box), ...unitWith('twin', resource('cache')) });
    await commit();
    await git('clone -q --depth=1 --no-local . clone');
    const { exitCode, stderr } = await box.cli('run-all plan', 'clone');
    expect(stderr).toMatch(/may have been renamed from db.*terrafold mv db pg.*--unshallow/s);
    expect(stderr).toMatch(/^twin +succeeded/m);
    expect(exitCode).toBe(1);
    await box.ok('mv db pg', 'clone');
    await box.ok('apply -auto-approve', 'clone/pg');
    expect(idsIn(box.read('states/pg/terraform.tfstate'))).toEqual(ids);
  });
});
