import { expect, test } from 'vitest';
import { sandbox } from '../../support/index.ts';
import { estate, report } from './run.ts';

const jsonOf = async (units, more = {}) =>
  JSON.stringify({
    ...JSON.parse((await report(units, { summaryFile: ['s.json'] })).read('s.json')),
    ...more,
  });
const merge = (box, ...args) => box.run(['report', 'merge', ...args]);

test('shards merge to what one run would have written, in every format', async () => {
  const units = estate(3);
  const whole = await report(units);
  const summary = JSON.parse(whole.read('s.json'));
  const shard = (from, to) =>
    JSON.stringify({ ...summary, totals: '', units: summary.units.slice(from, to) });
  const box = sandbox({
    'all shards/2/s.json': `\uFEFF${shard(0, 4)}\r\n`,
    'all shards/1/s.json': shard(4, 12),
    'all shards/empty.json': shard(0, 0),
    'all shards/s.json': 'left by an earlier merge',
  });
  const files = ['s.json', 's.md', 's.html'];
  const merged = await merge(box, 'all shards', ...files.map((file) => `--summary-file=all shards/${file}`));
  expect(merged).toMatchObject({ exitCode: 0, stdout: '' });
  expect(whole.stderr).toContain(merged.stderr);
  expect(merged.stderr).toContain('12 units');
  for (const file of files) expect(box.read(`all shards/${file}`)).toBe(whole.read(file));
  expect((await merge(box, 'all shards/s.json', '--format=markdown')).stdout).toContain('**replace**');
});

test('units of different working folders stay apart, and the last run of a unit counts', async () => {
  const cause = { unit: 'vpc', output: 'id', known: true, places: [] };
  const app = { name: 'app', needs: ['vpc'], plan: { causes: [cause], waitsFor: ['vpc'] } };
  const box = sandbox({
    'a.json': await jsonOf([app], { folder: 'live/prod', startedAt: '2031-01-01T00:00:00.000Z' }),
    'b.json': await jsonOf([{ name: '.', error: { summary: 'No' } }], { folder: 'live/prod/app' }),
    'c.json': await jsonOf([app], { folder: 'live/dev' }),
  });
  const { stdout, stderr } = await merge(box, '.');
  expect(stderr).toContain('their last run counts: prod/app');
  expect(JSON.parse(stdout)).toMatchObject({
    folder: 'live',
    units: ['dev', 'prod'].map((env) => ({
      path: `${env}/app`,
      result: 'succeeded',
      dependencies: [`${env}/vpc`],
      plan: { waitsFor: [`${env}/vpc`], causes: [{ unit: `${env}/vpc` }] },
    })),
  });
});

test('the file of an error is named from the merged folder, and a mock keeps the label of its block', async () => {
  const summary = JSON.parse(await jsonOf([{ name: 'app', error: { summary: 'No' } }], { folder: 'prod' }));
  Object.assign(summary.units[0], { mocks: ['vpc'], error: { summary: 'No', place: '../root.hcl:3' } });
  const box = sandbox({ 'a.json': JSON.stringify(summary), 'b.json': await jsonOf([], { folder: 'dev' }) });
  expect(JSON.parse((await merge(box, '.')).stdout).units).toMatchObject([
    { path: 'prod/app', mocks: ['vpc'], error: { place: 'root.hcl:3' } },
  ]);
});

test('a run that never starts replaces the old summary, and marks a merged one as incomplete', async () => {
  const good = await jsonOf([{ name: 'vpc' }]);
  const box = sandbox({ 'a.json': good, 'b.json': good, 'app/terragrunt.hcl': '' });
  expect((await box.run(['run-all', 'plan', '--policy=missing', '--summary-file=b.json'])).exitCode).toBe(1);
  expect(JSON.parse(box.read('b.json'))).toMatchObject({
    totals: 'Nothing was run. The log says why.',
    units: [],
  });
  expect(JSON.parse((await merge(box, 'a.json', 'b.json')).stdout).totals).toMatch(
    /^Incomplete: 1 run did not start\. 1 unit/,
  );
});

test('a shard that left no summary is missed, also in a merge of merges', async () => {
  const box = sandbox({ 'app/terragrunt.hcl': '' });
  for (const index of [1, 3])
    await box.run(['run-all', 'plan', `--shard=${index}/3`, `--summary-file=${index}.json`]);
  expect(box.read('1.json')).not.toContain('Incomplete');
  const merged = await merge(box, '1.json', '3.json', '--summary-file=both.json');
  expect(merged.stderr).toContain('Incomplete: no summary from shard 2/3. 1 unit');
  box.write('2.json', box.read('3.json').replace('"index": 3', '"index": 2'));
  expect(JSON.parse((await merge(box, 'both.json', '2.json')).stdout).totals).toMatch(/^1 unit/);
});

test.each([
  ['cut short', (json) => json.slice(0, 99), /b\.json is not a summary[^]*cut short/],
  ['of an apply', (json) => json.replace('"plan"', '"apply"'), /different commands[^]*apply: .*b\.json/],
  ['of a later release', (json) => json.replace('"version":1', '"version":2'), /later release/],
  ['edited', (json) => json.replace('"exact"', '"<b>"'), /\/units\/0\/plan\/accuracy must be/],
])('a summary that is %s is refused', async (_name, spoil, message) => {
  const json = await jsonOf([{ name: 'vpc' }]);
  const box = sandbox({ 'a.json': json, 'b.json': spoil(json) });
  const { exitCode, stderr } = await merge(box, '.', '--summary-file=s.md');
  expect(stderr).toMatch(message);
  expect([exitCode, box.exists('s.md')]).toEqual([1, false]);
});

test('a folder without summaries is an error, not an empty report', async () => {
  expect(await merge(sandbox(), '.')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('no summaries'),
  });
});
