import { expect, test } from 'vitest';
import { httpRoot, project, s3Project, stateServer } from '../backends/rig.ts';
import { describeWith, useMoto } from '../support/index.ts';
import { idsIn, LOCAL_ROOT, moveFolder, record, resource, unitWith } from './rig.ts';

const APPLY = 'run-all apply --non-interactive';
const uses = (dir) =>
  `dependency "db" { config_path = "${dir}" }\ninputs = { db = dependency.db.outputs.db }`;
const CONSUMER = 'variable "db" {}\nresource "terraform_data" "api" { triggers_replace = var.db }\n';
const stateOf = (box, unit) => box.read(`states/${unit}/terraform.tfstate`);

for (const engine of ['tofu', 'terraform'] as const) {
  describeWith([engine], `recorded moves on ${engine}`, () => {
    const local = (files) => project({ 'root.hcl': LOCAL_ROOT, ...files }, { TG_TF_PATH: engine });

    test('a unit is planned as if it had moved, moves at its apply, and is refused at its old place', async () => {
      const box = local({ ...unitWith('db', resource('db')), ...unitWith('api', CONSUMER, uses('../db')) });
      await box.ok(APPLY);
      const before = stateOf(box, 'db');
      moveFolder(box, 'db', 'data/postgres');
      box.write('api/terragrunt.hcl', unitWith('api', '', uses('../data/postgres'))['api/terragrunt.hcl']);
      record(box, { from: 'db', to: 'data/postgres' });

      const plan = await box.cli('run-all plan -detailed-exitcode --summary-file plan.json --out-dir plans');
      expect(plan.exitCode, plan.stderr).toBe(2);
      expect(plan.stderr).toMatch(/Moves \(1\)\s+data\/postgres +move +db to data\/postgres/);
      expect(JSON.parse(box.read('plan.json')).units).toMatchObject([
        { path: 'api', counts: { add: 0, destroy: 0 }, plan: { accuracy: 'exact' } },
        { path: 'data/postgres', counts: { add: 0 }, plan: { moves: [{ from: 'db', to: 'data/postgres' }] } },
      ]);
      expect((await box.ok('output -raw db', 'data/postgres')).stdout).toBe(idsIn(before).db);
      expect((await box.cli(`${APPLY} --out-dir plans`)).stderr).toContain('a recorded move was pending');
      expect((await box.cli('refresh', 'data/postgres')).stderr).toContain('about to move');
      expect((await box.ok('backend orphans')).stdout).toBe('');
      expect(stateOf(box, 'db')).toBe(before);
      expect(box.exists('states/data/postgres/terraform.tfstate')).toBe(false);

      expect((await box.ok(APPLY)).stderr).toContain('Moved the state (1 resource)');
      expect(idsIn(stateOf(box, 'data/postgres'))).toEqual(idsIn(before));
      expect((await box.cli('run-all plan -detailed-exitcode')).exitCode).toBe(0);
      expect((await box.ok('backend orphans')).stdout).toBe('');

      moveFolder(box, 'data/postgres', 'db');
      record(box);
      await box.ok('init -reconfigure', 'db');
      for (const line of ['plan', 'apply -auto-approve', 'plan -target=terraform_data.db']) {
        const { exitCode, stdout, stderr } = await box.cli(line, 'db');
        expect(stderr).toContain(
          'This unit has moved to data/postgres, and this checkout is from before that',
        );
        expect(stdout).not.toContain('will be created');
        expect(exitCode).toBe(1);
      }
    });

    test('a resource and a module move between units, and a policy sees that before it happens', async () => {
      const call = 'module "m" { source = "../m" }\n';
      const box = local({
        'm/main.tf': resource('inner'),
        ...unitWith('db', resource('db') + resource('jobs') + call),
        ...unitWith('api', ''),
        'deny.js': `const { moves } = JSON.parse(require('fs').readFileSync(process.argv[2])).terrafold;
          if (moves) throw moves.map((move) => move.from + ':' + move.address).join();`,
      });
      await box.ok(APPLY);
      const before = stateOf(box, 'db');
      box.write('db/main.tf', resource('db'));
      box.write('api/main.tf', resource('queue') + call);
      record(
        box,
        { from: 'db', to: 'api', address: 'terraform_data.jobs', new_address: 'terraform_data.queue' },
        { from: 'db', to: 'api', address: 'module.m' },
      );

      const denied = await box.cli(APPLY, '.', { TG_POLICY_COMMAND: 'node deny.js' });
      expect(denied.stderr).toContain('db:terraform_data.jobs');
      expect(denied.stderr).toMatch(/Moves \(2\)\s+api +move +db:terraform_data.jobs to api:/);
      expect(denied.stdout).not.toMatch(/will be (created|destroyed)/);
      expect(denied.exitCode).toBe(1);
      expect(stateOf(box, 'db')).toBe(before);

      await box.ok(APPLY);
      const { db, jobs, inner } = idsIn(before);
      expect([idsIn(stateOf(box, 'db')), idsIn(stateOf(box, 'api'))]).toEqual([
        { db },
        { queue: jobs, inner },
      ]);
    });
  });
}

describeWith(['tofu'], 'a recorded move', () => {
  test('of a folder takes its env.hcl along, and paths that were rewritten for its new depth', async () => {
    const config = (up) => `include { path = "${up}root.hcl" }\nterraform { source = "${up}m" }\n`;
    const box = project({
      'root.hcl': LOCAL_ROOT.replace(
        'states/',
        'states/${read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name}/',
      ),
      'm/main.tf': resource('db'),
      'prod/env.hcl': 'locals { name = "p" }',
      'prod/db/terragrunt.hcl': config('../../'),
    });
    await box.ok(APPLY);
    const before = idsIn(stateOf(box, 'p/prod/db'));
    moveFolder(box, 'prod', 'eu/live');
    moveFolder(box, 'eu/live/db', 'eu/live/pg');
    box.write('eu/live/pg/terragrunt.hcl', config('../../../'));
    record(box, { from: 'prod', to: 'eu/live' }, { from: 'eu/live/db', to: 'eu/live/pg' });
    await box.ok(APPLY);
    expect(idsIn(stateOf(box, 'p/eu/live/pg'))).toEqual(before);
  });

  test('is refused where the new place is taken, or the resource would lose its protection', async () => {
    const box = project({
      'root.hcl': LOCAL_ROOT,
      ...unitWith('db', resource('db'), 'prevent_destroy = true'),
      ...unitWith('api', resource('api')),
    });
    await box.ok(APPLY);
    const before = [stateOf(box, 'db'), stateOf(box, 'api')];
    const refusal = async (move) => {
      record(box, move);
      const { exitCode, stderr } = await box.cli('apply -auto-approve', 'api');
      expect(exitCode).toBe(1);
      return stderr;
    };
    const move = { from: 'db', to: 'api', address: 'terraform_data.db' };
    expect(await refusal(move)).toContain('out of a unit with prevent_destroy');
    box.write('db/main.tf', '');
    expect(await refusal({ ...move, new_address: 'terraform_data.api' })).toContain('has a different');
    expect(await refusal({ from: 'db', to: 'api' })).toContain('a state at its old address, and another');
    expect(await refusal({ from: 'api', to: 'db' })).toContain('and yet it is here');
    expect(await refusal({ from: 'api' })).toMatch(
      /neither a move nor a removal[^]*\.terrafold-moves\.yml:1/,
    );
    expect(await refusal({ from: 'db', too: 'api' })).toMatch(/no setting "too"[^]*\.terrafold-moves\.yml:1/);
    expect([stateOf(box, 'db'), stateOf(box, 'api')]).toEqual(before);
  });

  test('goes through the engine for any other backend', async () => {
    const server = await stateServer();
    const box = project({ ...httpRoot(server), ...unitWith('db', resource('db')) });
    await box.ok(APPLY);
    const before = idsIn(server.states.get('/db'));
    moveFolder(box, 'db', 'pg');
    record(box, { from: 'db', to: 'pg' });
    await box.ok(APPLY);
    expect(idsIn(server.states.get('/pg'))).toEqual(before);
    expect(server.states.get('/db')).toContain('has moved to pg');
  });
});

describeWith(['tofu', 'moto'], 'a recorded move on S3', () => {
  const moto = useMoto();

  test('moves a unit and one of its resources, and leaves no lock', async () => {
    const files = { ...unitWith('db', resource('db') + resource('jobs')), ...unitWith('api', '') };
    const box = s3Project(moto, files, 'use_lockfile = true\ndynamodb_table = "BUCKET"');
    const idsOf = async (unit) =>
      idsIn(
        await (
          await box.s3.getObject({ Bucket: box.Bucket, Key: `${unit}/terraform.tfstate` })
        ).Body.transformToString(),
      );
    await box.ok(`${APPLY} --backend-bootstrap`);
    const { db, jobs } = await idsOf('db');
    moveFolder(box, 'db', 'pg');
    box.write('pg/main.tf', resource('db'));
    box.write('api/main.tf', resource('jobs'));
    record(box, { from: 'db', to: 'api', address: 'terraform_data.jobs' }, { from: 'db', to: 'pg' });
    await box.ok(APPLY);
    expect([await idsOf('pg'), await idsOf('api')]).toEqual([{ db }, { jobs }]);
    expect((await box.keys()).filter((key) => key.endsWith('.tflock'))).toEqual([]);

    moveFolder(box, 'pg', 'db');
    box.write({ 'db/main.tf': resource('db') + resource('jobs'), 'api/main.tf': '' });
    record(box);
    expect((await box.cli('plan', 'api')).stderr).toMatch(/jobs has moved here from.*delete s3:\S+\.moves/s);
  });
});
