import { expect, it } from 'vitest';
import { record } from '../moves/rig.ts';
import { describeWith, useMoto } from '../support/index.ts';
import { faultyProxy } from './faulty-proxy.ts';
import { s3Project, stateText, unit } from './rig.ts';

const [OLD, NEW] = ['old/terraform.tfstate', 'new/terraform.tfstate'];

describeWith(['tofu', 'moto'], 'requests that fail', () => {
  const moto = useMoto();

  async function prepared(faultFor) {
    const box = s3Project(
      moto,
      { ...unit('old'), ...unit('new') },
      'use_lockfile = true\ndynamodb_table = "BUCKET"',
    );
    const env = await faultyProxy(moto, faultFor);
    await box.ok('backend bootstrap', 'old', env);
    await box.put(OLD, stateText());
    const items = async () =>
      (await box.dynamoDb.scan({ TableName: box.Bucket })).Items.map(({ LockID }) => LockID.S);
    return { box, env, items };
  }

  it('bootstrap, migrate and delete finish when every request succeeds and first answers 500', async () => {
    const awaitingRetry = new Set();
    const { box, env, items } = await prepared((name, body) => {
      if (awaitingRetry.delete(name + body)) return undefined;
      awaitingRetry.add(name + body);
      return 'answers 500';
    });
    await box.ok('backend migrate old new', '.', env);
    expect([await box.keys(), await items()]).toEqual([[NEW], [`${box.Bucket}/${NEW}-md5`]]);
    const { Body } = await box.s3.getObject({ Bucket: box.Bucket, Key: NEW });
    expect(await Body.transformToString()).toBe(stateText());
    expect((await box.ok('backend delete --non-interactive', 'new', env)).stderr).toContain('is deleted');
    expect([await box.keys(), await items(), [...awaitingRetry]]).toEqual([[], [], []]);
  });

  it('leaves no lock of its own that it was not allowed to read back', async () => {
    const faults = { PUT: ['answers 500'], GET: ['denied'] };
    const { box, env } = await prepared((name) =>
      name.endsWith('.tflock') ? faults[name.split(' ')[0]]?.shift() : undefined,
    );
    expect((await box.cli('backend migrate old new', '.', env)).stderr).toContain('Cannot lock');
    expect(await box.keys()).toEqual([OLD]);
  });

  it('leaves no lock that never got an answer, and says what was done when only the unlock fails', async () => {
    let [pattern, fault] = [/^PutItem/, 'dropped'];
    const { box, env, items } = await prepared((name) => (pattern.test(name) ? fault : undefined));
    expect((await box.cli('backend migrate old new', '.', env)).stderr).toContain('Cannot lock');
    expect([await box.keys(), await items()]).toEqual([[OLD], []]);

    [pattern, fault] = [/^DELETE .*tflock/, 'refused'];
    const moved = await box.cli('backend migrate old new', '.', env);
    expect([moved.exitCode, await box.keys()]).toEqual([1, [NEW, `${NEW}.tflock`, `${OLD}.tflock`]]);
    for (const text of ['Moved the state', `${NEW}.tflock`, `${OLD}.tflock`])
      expect(moved.stderr).toContain(text);

    await box.s3.deleteObject({ Bucket: box.Bucket, Key: `${NEW}.tflock` });
    const deleted = await box.cli('backend delete --non-interactive', 'new', env);
    expect(deleted).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/left locked.*is deleted/s) });
  });

  it('finishes a removal, and says so, when only the unlocks fail', async () => {
    const { box, env } = await prepared((name) => (/^DELETE .*tflock/.test(name) ? 'denied' : undefined));
    const move = { from: 'old', to: 'new' };
    box.remove('old');
    record(box, move);
    await box.commit();
    box.remove('new');
    record(box, move, { from: 'new', resources: 'forget' });
    const { exitCode, stderr } = await box.cli('run-all apply --non-interactive', '.', env);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/new +forget .*The removal is done, but/);
    for (const Key of [OLD, NEW]) {
      expect(stderr).toContain(`${Key}.tflock`);
      const { Body } = await box.s3.getObject({ Bucket: box.Bucket, Key });
      expect(await Body.transformToString()).toContain('has been removed');
    }
  });

  it('frees a lock beside no state in a workspace, by the command that each error gives', async () => {
    const box = s3Project(moto, { ...unit('old'), ...unit('new') }, 'use_lockfile = true');
    await box.ok('backend bootstrap', 'new');
    await box.put(`env:/blue/${OLD}`, stateText());
    await box.put(`env:/blue/${NEW}.tflock`, '{"ID":"x","Who":"me"}');
    const blue = { TF_WORKSPACE: 'blue' };
    const unlock = 'TF_WORKSPACE=blue terrafold force-unlock x';
    expect((await box.cli('backend migrate old new')).stderr).toContain(unlock);
    expect((await box.cli('backend locks', 'new', blue)).stdout).toContain(unlock);
    expect((await box.cli('plan', 'new', blue)).stderr).toContain(unlock);
    await box.ok('force-unlock -force x', 'new', blue);
    expect(await box.keys()).toEqual([`env:/blue/${OLD}`]);
  });
});
