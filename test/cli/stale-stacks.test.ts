import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openProject } from '../../src/app/project.ts';
import { noteStaleFolder } from '../../src/app/select/discover.ts';
import { generateStacks } from '../../src/app/select/stacks.ts';
import { Processes } from '../../src/support/process/processes.ts';
import { block, check, uses } from '../check/tree.ts';
import { describeWith, sandbox } from '../support/index.ts';

const STACK = 'live/terragrunt.stack.hcl';
const A = 'live/.terragrunt-stack/a';
const STALE = 'The generated files here differ';
const unit = (name, values = '{ n = 1 }', source = '../unit') =>
  block(`unit "${name}"`, `source = "${source}"`, `path = "${name}"`, `values = ${values}`);
const tree = (stack = unit('a'), more = {}) =>
  sandbox({
    'unit/terragrunt.hcl': 'inputs = { n = values.n }',
    'unit/main.tf': 'variable "n" {}\noutput "n" { value = var.n }',
    [STACK]: stack,
    ...more,
  });

async function logOf(box, cwd, action) {
  const logged = [];
  const log = (_, message) => void logged.push(message);
  await action({ cwd: box.path(cwd), env: box.env, processes: new Processes(), log });
  return logged.join('\n');
}
const generate = (box) => logOf(box, 'live', (frontEnd) => generateStacks(frontEnd, { project: {} }));
const warningIn = (box, cwd = A) =>
  logOf(box, cwd, (frontEnd) => noteStaleFolder(openProject(frontEnd, {}, ['plan'], false)));

test.each([
  ['a value', { [STACK]: unit('a', '{ n = 2 }') }, true],
  ['the values to none', { [STACK]: unit('a', 'null') }, true],
  ['an autoinclude', { [STACK]: unit('a', '{ n = 1 }\nautoinclude { prevent_destroy = true }') }, true],
  ['the source to a remote one', { [STACK]: unit('a', '{ n = 1 }', 'git::file:///absent') }, true],
  ['the template', { 'unit/main.tf': '' }, true],
  ['another unit', { [STACK]: `# Two\n${unit('a')}${unit('b', '{ n = 2 }')}` }, false],
  ['the lock file of the copy', { [`${A}/.terraform.lock.hcl`]: '# newer' }, false],
  ['a value to one that needs a command', { [STACK]: unit('a', '{ n = run_cmd("false") }') }, false],
])('after a change of %s, a generated unit is stale or not', async (_, edit, isStale) => {
  const box = tree(unit('a'), { 'unit/.terraform.lock.hcl': '' });
  await generate(box);
  expect(await warningIn(box)).toBe('');
  box.write(edit);
  expect(await warningIn(box)).toEqual(isStale ? expect.stringContaining(STALE) : '');
});

test('a nested stack from git goes stale with its values or its ref, and no fetch is needed to tell', async () => {
  const box = tree('');
  box.write('nested/terragrunt.stack.hcl', unit('a', 'values', box.path('unit')));
  await box.commit('Start', 'nested');
  const stack = (n, ref) =>
    unit('a', `{ n = ${n} }`, `git::${box.path('nested')}?ref=${ref}`).replace('unit', 'stack');
  box.write(STACK, stack(1, 'main'));
  await generate(box);
  const inner = `${A}/.terragrunt-stack/a`;
  expect(await warningIn(box, inner)).toBe('');
  box.write(STACK, stack(1, 'absent'));
  expect(await warningIn(box, inner)).toContain(STALE);
  box.write(STACK, stack(2, 'main'));
  // With no terminal to approve on, this stops after naming its units.
  const { stderr } = await box.run(['run-all', 'apply'], { cwd: A });
  expect(stderr).toContain('run: terrafold stack generate --working-dir ../..');
});

test('hcl validate judges what the stack would generate now', async () => {
  const box = tree();
  await generate(box);
  box.write(STACK, unit('a', '{ m = 1 }'));
  const validate = async () => (await box.run(['hcl', 'validate'], { cwd: 'live' })).exitCode;
  expect(await validate()).toBe(1);
  await generate(box);
  box.write(STACK, unit('a'));
  expect(await validate()).toBe(0);
});

test.each(['dag graph', 'render --all --json'])('%s says that it uses a stale stack', async (command) => {
  const box = tree();
  await generate(box);
  expect((await box.run(command.split(' '), { cwd: 'live' })).stderr).not.toContain(STALE);
  box.write(STACK, unit('a', '{ n = 2 }'));
  expect((await box.run(command.split(' '), { cwd: 'live' })).stderr).toContain(STALE);
});

describeWith(['tofu'], 'after an edit of the stack file', () => {
  test('a plan says that its folder is stale, and a saved plan that its input is', async () => {
    const box = tree();
    await generate(box);
    box.write(STACK, unit('a', '{ n = 2 }'));
    const planned = await box.run(['plan', '-out=saved'], { cwd: A });
    expect([planned.exitCode, planned.stderr]).toEqual([0, expect.stringContaining(STALE)]);
    await generate(box);
    const { stderr } = await box.run(['apply', 'saved'], { cwd: A });
    expect(stderr).toContain('These inputs have changed since the plan was saved: n.');
    expect(stderr).not.toContain(STALE);
  });

  test("a plan's record has no digest from which a secret input could be guessed", async () => {
    const box = sandbox({
      'terragrunt.hcl': 'inputs = { shown = 1, marked = sensitive(1), declared = 1, unused = 1 }',
      'main.tf': 'variable "shown" {}\nvariable "marked" {}\nvariable "declared" { sensitive = true }',
    });
    await box.run(['plan', '-out=saved']);
    expect(Object.keys(JSON.parse(box.read('saved.terrafold.json')).inputs)).toEqual(['shown']);
  });
});

test.each([
  ['to: live/.terragrunt-stack/b', 'It has moved to .terragrunt-stack/b'],
  ['resources: forget', 'Its removal is recorded'],
])('a folder with the entry "%s" is not to be destroyed by hand', async (entry, advice) => {
  const box = tree();
  await generate(box);
  box.write({
    [STACK]: unit('b'),
    '.terrafold-moves.yml': `version: 1\nmoves:\n  - { from: ${A}, ${entry} }\n`,
  });
  const logged = await generate(box);
  expect(logged).toContain(advice);
  expect(logged).not.toContain('run destroy');
});

test('mv of a template rewrites the stack file, and records no move of state', async () => {
  const box = tree();
  await box.commit();
  const { exitCode, stderr } = await box.run(['mv', 'unit', 'template']);
  expect(exitCode, stderr).toBe(0);
  expect(box.read(STACK)).toContain('"../template"');
  expect([box.exists('.terrafold-moves.yml'), stderr.includes('Recorded')]).toEqual([false, false]);
});

test('uses= has no doubt about templates', async () => {
  const reader = 'dependency "db" { config_path = values.db }\ninputs = { n = dependency.db.outputs.n }';
  const box = tree(unit('db') + unit('a', '{ db = "../db" }', '../reader'), {
    'reader/terragrunt.hcl': reader,
    'spare/terragrunt.hcl': reader,
  });
  await generate(box);
  const { stdout, stderr } = await box.run(['find', '--filter', 'uses=db.n']);
  expect(stdout).toBe(`${A}\n`);
  expect(stderr).not.toContain('cannot tell');
  const checked = await check(box, { filters: ['uses=db.n'] });
  expect(checked.logged.join('\n')).not.toContain('cannot tell');
});

test('check lets only a unit that never runs lack its source', async () => {
  const excluded = (actions) => uses('../absent') + block('exclude', 'if = true', `actions = ${actions}`);
  const box = sandbox({
    'off/terragrunt.hcl': excluded('["all"]'),
    'planned/terragrunt.hcl': excluded('["apply"]'),
  });
  expect((await check(box)).lines).toEqual(['planned/terragrunt.hcl:1 invalid-config planned']);
});

test('reads the outputs of units that are not generated, and makes none of their folders', async () => {
  const names = ['sourced', 'inline', 'app'];
  const reads = (name) =>
    `dependency "${name}" {\nconfig_path = "../${name}"\nmock_outputs = { id = "mock" }\n}\n`;
  const box = sandbox({
    'live/terragrunt.stack.hcl': names
      .map((name) => `unit "${name}" {\nsource = "../units/${name}"\npath = "${name}"\n}\n`)
      .join(''),
    'module/main.tf': 'output "id" { value = 1 }',
    'units/sourced/terragrunt.hcl': 'terraform { source = "../../../module" }',
    'units/inline/terragrunt.hcl': '',
    'units/inline/main.tf': 'output "id" { value = 1 }',
    'units/app/terragrunt.hcl': `${reads('sourced')}${reads('inline')}inputs = { ids = [dependency.sourced.outputs.id, dependency.inline.outputs.id] }`,
  });
  const { stdout } = await box.run(['render', '--all', '--json', '--working-dir', 'live']);
  expect(stdout).toContain('"ids":["mock","mock"]');
  expect(readdirSync(box.path('live'))).toEqual(['terragrunt.stack.hcl']);
});
