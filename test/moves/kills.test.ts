import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { localStore } from '../../src/backends/local/local.ts';
import { faultyProxy } from '../backends/faulty-proxy.ts';
import { project, s3Project } from '../backends/rig.ts';
import { cliArguments, describeWith, sandbox, useMoto } from '../support/index.ts';
import { idsIn, LOCAL_ROOT, record, resource, unitWith } from './rig.ts';

const APPLY = 'apply -auto-approve';
const IDS = { db: 'db-id', jobs: 'jobs-id' };
const BEFORE = JSON.stringify({
  version: 4,
  serial: 3,
  lineage: 'first',
  outputs: {},
  resources: Object.entries(IDS).map(([name, id]) => ({
    mode: 'managed',
    type: 'terraform_data',
    name,
    provider: 'provider["terraform.io/builtin/terraform"]',
    instances: [{ schema_version: 0, attributes: { id, input: null, output: null, triggers_replace: null } }],
  })),
});
/** The checkout after `db` has become `pg`, and has given `jobs` to `api`. */
const UNITS = { ...unitWith('pg', resource('db')), ...unitWith('api', resource('jobs')) };
const MOVES = [
  { from: 'db', to: 'pg' },
  { from: 'pg', to: 'api', address: 'terraform_data.jobs' },
];
const keyOf = (unit) => `${unit}/terraform.tfstate`;

function expectMoved([db, pg, api]) {
  expect(db).toContain('has moved to pg');
  expect([idsIn(pg), idsIn(api)]).toEqual([{ db: IDS.db }, { jobs: IDS.jobs }]);
}

async function start(box, env, ...options) {
  const args = [...options, ...(await cliArguments()), ...APPLY.split(' ')];
  return spawn(process.execPath, args, {
    cwd: box.path('api'),
    env: { ...box.env, ...env },
    stdio: 'ignore',
  });
}

describeWith(['tofu'], 'a move of local state', () => {
  // Each write ends in a rename.
  const KILLER = `const fs = require('fs'), { renameSync } = fs;
    let left = Number(process.env.WRITES);
    fs.renameSync = (from, to) => {
      renameSync(from, to);
      if (to.endsWith('/terraform.tfstate') && to.includes('/states/') && --left === 0) process.kill(process.pid, 9);
    };`;
  const file = (unit) => `states/${keyOf(unit)}`;
  const states = (box) => ['db', 'pg', 'api'].map((unit) => box.read(file(unit)));
  async function killedAfter(writes) {
    const box = project({ 'root.hcl': LOCAL_ROOT, ...UNITS, [file('db')]: BEFORE, 'kill.cjs': KILLER });
    record(box, ...MOVES);
    const child = await start(box, { WRITES: String(writes) }, '--require', box.path('kill.cjs'));
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    return box;
  }

  test.each([1, 2, 3, 4])('is completed by the next apply after a kill at write %i', async (writes) => {
    const box = await killedAfter(writes);
    await box.ok(APPLY, 'pg');
    expectMoved(states(box));
  });

  test('refuses an old checkout of the unit that has gained a resource before a kill', async () => {
    const box = await killedAfter(3);
    box.remove('pg');
    box.write({ ...unitWith('db', resource('db') + resource('jobs')), 'api/main.tf': '' });
    record(box);
    expect((await box.cli(APPLY, 'api')).stderr).toContain('terraform_data.jobs has moved here');
  });

  test('takes along what an old checkout has applied after a kill', async () => {
    const box = await killedAfter(1);
    const old = project({
      'db/main.tf': resource('db') + resource('jobs') + resource('late'),
    });
    await old.tofu([...APPLY.split(' '), `-state=${box.path(file('db'))}`], { cwd: 'db' });
    const { late } = idsIn(box.read(file('db')));
    box.write('pg/main.tf', resource('db') + resource('late'));
    await box.ok(APPLY, 'pg');
    expect(idsIn(box.read(file('pg')))).toEqual({ db: IDS.db, late });
  });
});

test('a local state is not written over another move, an engine, or a change since it was read', async () => {
  const box = sandbox({ state: 'one' });
  const [store, rival] = [localStore(box.path('state')), localStore(box.path('state'))];
  let release;
  const held = store.locked(() => new Promise((resolve) => (release = resolve)));
  await expect(rival.locked(async () => undefined)).rejects.toThrow('is locked by "terrafold move"');
  await store.read();
  box.write('.state.lock.info', '{"Who":"an engine"}');
  expect(() => store.write('ours')).toThrow('is locked by an engine');
  box.remove('.state.lock.info');
  box.write('state', 'two');
  expect(() => store.write('ours')).toThrow('has just changed');
  release();
  await held;
  expect(box.read('state')).toBe('two');
});

describeWith(['tofu', 'moto'], 'a move on S3', () => {
  const moto = useMoto();
  async function bucket() {
    const box = s3Project(moto, UNITS, 'use_lockfile = true\ndynamodb_table = "BUCKET"');
    record(box, ...MOVES);
    await box.ok('backend bootstrap', 'api');
    await box.put(keyOf('db'), BEFORE);
    const Digest = { S: createHash('md5').update(BEFORE).digest('hex') };
    const Item = { LockID: { S: `${box.Bucket}/${keyOf('db')}-md5` }, Digest };
    await box.dynamoDb.putItem({ TableName: box.Bucket, Item });
    return box;
  }

  test('loses nothing, and is completed, when a run is killed at a writing request', async () => {
    const box = await bucket();
    const read = (unit) =>
      box.s3.getObject({ Bucket: box.Bucket, Key: keyOf(unit) }).then(
        ({ Body }) => Body.transformToString(),
        () => '',
      );
    const states = () => Promise.all(['db', 'pg', 'api'].map(read));
    // Each run is killed at the first request that no run has made at that stage, so it has to get past the last kill.
    const seen = new Set();
    const written = new Map();
    let child;
    const env = await faultyProxy(moto, (name, body) => {
      if (!/^(PUT|DELETE|PutItem|DeleteItem)/.test(name) || child.isDone) return undefined;
      if (/^PUT .*tfstate$/.test(name)) written.set(`${name} ${JSON.parse(body).resources.length}`, true);
      const request = `${name} ${/"LockID":\{"S":"([^"]+)/.exec(body)?.[1]}`;
      const isAll = process.env.EVERY_KILL || name.endsWith('.tfstate');
      // By default, one request of each kind, and the last of all, after which only a lock is left.
      const isLast = written.size === 4 && /^DeleteItem .*pg.*tfstate$/.test(request);
      const step = isAll || isLast ? `${written.size} ${request}` : request.replace(/\/(db|pg|api)\//, '');
      // The engine's own requests are no part of the move.
      child.isDone = body.includes('OperationTypeApply');
      if (seen.has(step) || child.isDone) return undefined;
      seen.add(step);
      child.kill('SIGKILL');
      return 'dropped';
    });
    let kills = 0;
    for (;;) {
      child = await start(box, { ...moto.env, ...env });
      const [code] = await once(child, 'exit');
      const all = (await states()).join();
      for (const id of Object.values(IDS)) expect(all).toContain(id);
      if (code !== null) {
        expect(code).toBe(0);
        break;
      }
      kills++;
    }
    expect([written.size, kills]).toEqual([4, seen.size]);
    expectMoved(await states());
    const { Items } = await box.dynamoDb.scan({ TableName: box.Bucket });
    expect(Items.filter(({ Info }) => Info)).toEqual([]);
    expect((await box.keys()).filter((key) => key.endsWith('.tflock'))).toEqual([]);
  });

  test('is planned without a write, and leaves the lock of another machine to force-unlock', async () => {
    const box = await bucket();
    const writes = [];
    const env = await faultyProxy(moto, (name) => {
      if (/^(PUT|DELETE|PutItem|DeleteItem)/.test(name)) writes.push(name);
      return undefined;
    });
    expect((await box.ok('run-all plan', '.', env)).stdout).not.toContain('will be created');
    expect(writes).toEqual([]);
    const Terrafold = { version: 1, space: 'elsewhere', pid: 2 ** 30, started: '1' };
    const lock = (unit) => box.put(`${keyOf(unit)}.tflock`, JSON.stringify({ ID: 'abc', Terrafold }));
    await lock('pg');
    expect((await box.cli(APPLY, 'pg')).stderr).toMatch(/run: terrafold .*force-unlock abc/);
    await lock('db');
    expect((await box.cli(APPLY, 'pg')).stderr).toMatch(
      /delete the object s3:\S+\/db\/terraform.tfstate.tflock/,
    );
  });
});
