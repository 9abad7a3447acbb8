import { expect, test } from 'vitest';
import { flag } from '../../src/cli/flags/flag.ts';
import { sortWords } from '../../src/cli/flags/options.ts';
import { sandbox } from '../support/index.ts';

const box = () => sandbox({ 'a b/terragrunt.hcl': 'inputs = { a = 1 }' });

test.each([
  [['--terragrunt-working-dir', 'a b', 'render'], {}],
  [['render', '-terragrunt-working-dir=a b'], {}],
  [['--working-dir=a b', 'render', '--parallelism', '2', '--graph-root', '.'], {}],
  [['render', '--disable-dependent-modules', '--engine-log-level', 'info'], { TG_WORKING_DIR: 'a b' }],
  [['render'], { TERRAGRUNT_WORKING_DIR: 'a b', TERRAGRUNT_LOG_LEVEL: 'fatal' }],
  [['render'], { TERRAGRUNT_WORKING_DIR: 'other', TG_WORKING_DIR: 'a b' }],
  [['render', '--terragrunt-working-dir', 'a b'], { TG_WORKING_DIR: 'other' }],
])('%j with %j finds the unit', async (args, env) => {
  expect(await box().run(args, { env })).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('a = 1'),
  });
});

test.each([
  ['render --terragrunt-workin-dir x', '--terragrunt-working-dir'],
  ['render --wirte', '--write'],
  ['render --working-dir', 'needs a value'],
  ['paln', 'plan'],
  ['run-all paln', 'no engine command "paln"'],
  ['run --all paln', 'terrafold run --all=true -- paln'],
  ['backend bootstap', 'Did you mean "backend bootstrap"?'],
  ['backend x', 'backend delete or'],
  ['catalog', 'no catalog command'],
])('%s is refused', async (line, said) => {
  expect(await box().run(line.split(' '))).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(said),
  });
});

test('a word without a dash is never one of our short flags', () => {
  const words = ['plan', '-var', 'a=1', 'a'];
  expect(sortWords(words, { all: flag.switch('', { short: '-a' }) })).toEqual({ given: [], rest: words });
});

test('a word after -- is not taken for a misspelled engine command', async () => {
  expect((await box().run(['run', '--', 'paln'])).stderr).toContain('no terragrunt.hcl');
});
