import { describe, expect, test } from 'vitest';
import { changesIn } from '../../../src/engine/plan/json.ts';
import { valuesIn } from '../../../src/engine/plan/values.ts';
import { concealValues } from '../../../src/report/summary/conceal-values.ts';
import { Review } from '../../../src/run/review/review.ts';
import { concealer } from '../../../src/support/secrets/secrets.ts';
import { describeWith, sandbox } from '../../support/index.ts';
import { dependent, HOLDS_X, standings, upstream } from './rig.ts';

describe('against the values of a summary, a real plan', () => {
  const resource = (actions, before, after, more = {}, entry = {}) => ({
    resource_changes: [
      { address: 'r.a', change: { actions: actions.split(','), before, after, ...more }, ...entry },
    ],
  });
  const update = (before, after, more = {}) => resource('update', { v: before }, { v: after }, more);
  const output = (after, more = {}) => ({
    output_changes: { o: { actions: ['update'], before: 0, after, ...more } },
  });
  const deleting = (...addresses) => ({
    resource_changes: addresses.map((address) => ({ address, change: { actions: ['delete'] } })),
  });
  const keyed = (...keys) => deleting(...keys.map((key) => `r.a["${key}"]`));
  const sized = (...sizes) => ({
    resource_changes: sizes.map((v) => ({ ...update(0, v).resource_changes[0], address: 'r.a["hunter2"]' })),
  });
  const invoking = (times) => ({ action_invocations: Array(times).fill({ address: 'action.a.b' }) });
  const imported = (id) => resource('no-op', {}, {}, { importing: { id } });
  const tool = (action, inputs) => ({ tool: { action, command: ['run'], inputs } });
  const secret = { after_sensitive: { v: { key: true } } };
  const replaced = resource('delete,create', { v: 0, w: 'flagged' }, { v: 1, w: 'flagged' });
  const other = ['update r.a (with another v)'];
  const conceal = concealer(['hunter2', '42']);
  const concealAddress = (address) => address.replace(/".*"/, conceal);

  function reviewOf(...documents) {
    const review = new Review('/here');
    for (const document of documents) {
      const changes = changesIn(document);
      const values = concealValues(valuesIn(document, 'shown'), conceal, concealAddress, (text) =>
        text.replace('/there', '<checkout>'),
      );
      expect(JSON.stringify(values)).not.toMatch(/hunter2|42|flagged/);
      const resources = changes.resources.map((one) => ({ ...one, address: concealAddress(one.address) }));
      review.add('u', { ...changes, resources, values, moves: [{ from: 'old', to: 'u' }] });
    }
    return review;
  }

  test.each([
    [
      'has another secret',
      update({}, { key: 'flagged', n: 1 }, secret),
      update({}, { key: 'x', n: 1 }, secret),
      [],
    ],
    [
      'differs beside a secret',
      update({}, { key: 'flagged', n: 1 }, secret),
      update({}, { key: 'x', n: 2 }, secret),
      other,
    ],
    [
      'changes a secret that stayed',
      update({ key: 'flagged' }, { key: 'flagged', n: 1 }, secret),
      update({ key: 'flagged' }, { key: 'x', n: 1 }, secret),
      other,
    ],
    ['has another secret in a text', update('', 'a hunter2 b'), update('', 'a other b'), []],
    ['has another text around a secret', update('', 'a hunter2 b'), update('', 'a hunter2 c'), other],
    ['has a short secret, and one for a key', update(0, [42, { hunter2: 1 }]), update(0, [43, { x: 1 }]), []],
    ['differs beside a secret key', update(0, { hunter2: 1, n: 1 }), update(0, { x: 1, n: 2 }), other],
    ['differs under a secret key', update(0, { hunter2: 1 }), update(0, { hunter2: 2 }), other],
    ['gains a key beside a secret one', update(0, { hunter2: 1 }), update(0, { hunter2: 1, x: 1 }), other],
    ['keeps what a secret key had', ...Array(2).fill(update({ hunter2: 1 }, { hunter2: 1, 42: 2 })), []],
    [
      'changes what a secret key kept',
      update({ hunter2: 1 }, { hunter2: 1, n: 1 }),
      update({ hunter2: 1 }, { hunter2: 2, n: 1 }),
      other,
    ],
    ['removes another item', update(['a', 'b'], ['a']), update(['a', 'b'], ['b']), other],
    ['names its own checkout', update('', '/there/f'), update('', '/here/f'), []],
    ['finishes a replacement', replaced, resource('create', null, { v: 1, w: 'flagged' }), []],
    ['deletes what a replacement left', replaced, resource('delete', {}, null, {}, { deposed: 'ab' }), []],
    ['only deletes', replaced, resource('delete', {}, null), ['delete r.a (reviewed as replace)']],
    [
      'creates with more',
      resource('create', null, { v: 1, w: null }),
      resource('create', null, { v: 1, w: 1 }),
      ['create r.a (with another w)'],
    ],
    [
      'imports too',
      update(0, 1),
      update(0, 1, { importing: { id: 'i' } }),
      ['update and import r.a (reviewed as update)'],
    ],
    ['imports another object', imported('i'), imported('j'), ['import r.a (with another source)']],
    [
      'forgets',
      resource('delete', {}, null),
      resource('forget', {}, null),
      ['forget r.a (reviewed as delete)'],
    ],
    ['has one more hidden key', keyed('hunter2'), keyed('x', 'y'), ['delete r.a["y"]']],
    [
      'deletes one hidden key more, and updates one less',
      {
        resource_changes: [
          ...keyed('hunter2').resource_changes,
          { address: 'r.a["hunter2"]', change: { actions: ['update'] } },
        ],
      },
      keyed('x', 'y'),
      ['delete r.a["y"] (reviewed as update)'],
    ],
    ['gives hidden keys their values in another order', sized(1, 2, 3), sized(3, 1, 2), []],
    ['has done some hidden keys already', sized(1, 2, 3), sized(3), []],
    [
      'gives two hidden keys the value of one',
      sized(1, 2),
      sized(2, 2),
      ['update r.a["hunter2"] (with another v)'],
    ],
    [
      'reaches past a hidden key',
      deleting('module.m["hunter2"].r.a'),
      deleting('module.m["x"].module.n["y"].r.a'),
      ['delete module.m["x"].module.n["y"].r.a'],
    ],
    ['has a key that was hidden with its quotes', deleting('r.a[(sensitive)]'), keyed('x'), []],
    ['writes an output', {}, output(1), ['update output o']],
    ['writes another output value', output(1), output(2), ['update output o (with another value)']],
    [
      'has another sensitive output',
      output('flagged', { after_sensitive: true }),
      output('x', { after_sensitive: true }),
      [],
    ],
    ['invokes once more', invoking(1), invoking(2), ['invoke action.a.b']],
    ['runs a tool', tool('apply', { key: 'flagged' }), tool('apply', {}), []],
    ['destroys with a tool', tool('apply', {}), tool('destroy', {}), ['run the tool (with another action)']],
  ])('that %s', (_, reviewed, real, surprises) => {
    expect(reviewOf(reviewed).surprisesIn('u', JSON.stringify(real))).toEqual(surprises);
  });

  test.each(['12345678901234567890123456', '923456789012345678901', '-0.123456789012345678901'])(
    'is held to no digit of the secret number %s',
    (number) => {
      const values = valuesIn(output(JSON.parse(number)), 'shown');
      expect(concealValues(values, concealer([number]), String, String).outputs).toEqual({
        o: { is: 'sensitive' },
      });
    },
  );

  test('may do what any of its reviews showed, and make only their moves', () => {
    const set = (v, w) => resource('update', { v: 0, w: 0 }, { v, w });
    const review = reviewOf(set(1, 0), set(0, 1));
    const moves = [
      { from: 'old', to: 'u' },
      { from: 'x', to: 'u', address: 'r.b', newAddress: 'r.c' },
    ];
    expect(review.surprisesIn('u', JSON.stringify(set(1, 1)), moves)).toEqual(['move x:r.b to u:r.c']);
    expect(review.surprisesIn('u', JSON.stringify(set(1, 2)))).toEqual(['update r.a (with another w)']);
  });
});

describeWith(['tofu'], '--reviewed', () => {
  const inLive = (files) =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`live/${name}`, text]));
  const vault = (word) => ({
    'vault/terragrunt.hcl': `inputs = { word = "${word}", key = get_env("KEY") }`,
    'vault/main.tf': `
      variable "word" {}
      variable "key" { sensitive = true }
      resource "terraform_data" "it" { input = { word = var.word, key = var.key, sum = sha256(var.key), n = [1.5, true] } }
      output "copy" { value = "is \${nonsensitive(var.key)}" }`,
  });
  async function checkout(more) {
    const box = sandbox(
      inLive({ ...upstream('1'), ...dependent('down', 'inputs = { x = UP.id }', HOLDS_X), ...more }),
    );
    await box.git(['init']);
    return box;
  }

  test('holds an apply in another checkout and folder to the summary', async () => {
    const there = await checkout(vault('shown'));
    await there.run(['run-all', 'plan', '--summary-file', 'plan.json'], {
      cwd: 'live',
      env: { KEY: 'first-secret' },
    });
    const text = there.read('live/plan.json');
    expect(text).not.toMatch(/first-secret|[0-9a-f]{64}/);

    const box = await checkout({
      ...vault('other'),
      'new/terragrunt.hcl': '',
      'new/main.tf': 'output "o" { value = 1 }',
    });
    box.write('plan.json', `\uFEFF${text}`);
    const apply = (...more) =>
      box.run(['run-all', 'apply', '--reviewed', 'plan.json', '--no-color', ...more], {
        env: { KEY: 'second-secret' },
      });
    const first = await apply();
    expect(standings(first)).toEqual({
      'live/up': 'exact',
      'live/down': 'exact',
      'live/vault': 'failed',
      'live/new': 'failed',
    });
    expect(first.stderr).toContain('create terraform_data.it (with another input)');
    expect(first.stderr).toMatch(/create output o\n.*The review does not have this unit/);
    expect([first.exitCode, box.exists('live/vault/terraform.tfstate')]).toEqual([1, false]);

    box.write(inLive(vault('shown')));
    box.remove('live/new');
    const broken = JSON.parse(text);
    broken.units.find(({ path }) => path === 'vault').plan.broken = { cause: 'no such output' };
    box.write('plan.json', JSON.stringify(broken));
    expect((await apply('--filter', 'vault')).stderr).toContain('vault is broken: no such output');
    const failed = JSON.parse(text);
    const failure = { result: 'failed', plan: undefined, error: { summary: 'no such output' } };
    Object.assign(
      failed.units.find(({ path }) => path === 'down'),
      failure,
    );
    box.write('plan.json', JSON.stringify(failed));
    expect((await apply()).stderr).toContain('down failed, and the outputs of up change: no such output');
    expect(box.exists('live/vault/terraform.tfstate')).toBe(false);
    box.write('plan.json', text);
    expect((await apply()).exitCode).toBe(0);
    expect(box.read('live/vault/terraform.tfstate')).toContain('is second-secret');

    // An earlier release wrote no values.
    box.write(
      'plan.json',
      JSON.stringify(JSON.parse(text), (key, value) => (key === 'values' ? undefined : value)),
    );
    box.remove('live/vault/terraform.tfstate');
    const old = await apply('--filter', 'vault', '--summary-file', 'plan.json');
    expect([old.exitCode, old.stderr]).toEqual([0, expect.stringContaining('only their names and actions')]);
    expect((await apply()).stderr).toContain('is the summary of apply, and not of a plan');
  });

  test.each([
    [['plan'], '--reviewed is for run-all apply'],
    [['apply', '--review'], '--reviewed cannot be combined with --review'],
    [['apply'], 'is not a summary that can be applied'],
  ])('refuses %j', async (args, message) => {
    const { exitCode, stderr } = await sandbox({ 'plan.json': '{"vers' }).run([
      'run-all',
      ...args,
      '--reviewed',
      'plan.json',
    ]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(message)]);
  });
});
