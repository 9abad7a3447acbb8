import { expect, test } from 'vitest';
import { cliPath, sandbox } from '../support/index.ts';

const FILES = {
  'else where/': '',
  'template/terragrunt.hcl': '',
  '.opentofu-version': '1.11.5',
  "it's live/a stack/terragrunt.stack.hcl": 'unit "u" {\nsource = "../../template"\npath = "u"\n}',
  "it's live/app/terragrunt.hcl": 'dependency "s" { config_path = "../a stack" }',
};
const GENERATED = "it's live/a stack/.terragrunt-stack/u/terragrunt.hcl";

test.each([
  ['list', 0, GENERATED],
  ['list', 1, GENERATED],
  ['ci github --check', 0, '.github/workflows/terrafold.yml'],
])('what %s suggests (%i) works from another folder', async (words, index, made) => {
  const box = sandbox(FILES);
  await box.exec('git', ['init', '-q']);
  const options = { cwd: 'else where' };
  const { stderr } = await box.run([...words.split(' '), '--working-dir', "../it's live"], options);
  const command = stderr.match(/(?<=: )terrafold .*/g)?.[index];
  const script = `node=$1 cli=$2; terrafold() { "$node" "$cli" "$@"; }; ${command}`;
  await box.exec('sh', ['-c', script, '-', process.execPath, await cliPath()], options);
  expect(box.exists(made), stderr).toBe(true);
});

test('a command for many units keeps the arguments of the one that was refused', async () => {
  const box = sandbox({
    'terragrunt.hcl': '',
    'u/terragrunt.hcl': 'include { path = find_in_parent_folders() }',
  });
  const { stderr } = await box.run(['apply', '-refresh-only']);
  expect(stderr).toContain(': terrafold run-all apply -refresh-only');
});

test('the JSON of resources names no absolute path', async () => {
  const box = sandbox({ 'u/terragrunt.hcl': 'include { path = "../gone.hcl" }' });
  const { stdout } = await box.run(['resources', '--format', 'json']);
  expect(JSON.parse(stdout).unread[0].reason).toBe('The included file gone.hcl does not exist');
});

test.each([
  ['paln -x --all', 'run'],
  ['run-all paln -x', 'run-all'],
])('the way to pass %s to the engine keeps the flags and the arguments', async (words, name) => {
  const box = sandbox();
  const flags = ['--working-dir', 'a b', '--iam-assume-role-web-identity-token', 'secret'];
  const { stderr } = await box.run([...words.split(' '), ...flags]);
  const all = name === 'run' ? '--all=true ' : '';
  expect(stderr).toContain(`write: terrafold ${name} ${all}'--working-dir=a b' -- paln -x\n`);
});
