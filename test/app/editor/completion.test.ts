import { expect, test } from 'vitest';
import { completionsAt } from '../../../src/app/editor/completion/completion.ts';
import { BUILTINS } from '../../../src/hcl/functions/builtins.ts';
import { textOf } from '../../../src/support/source.ts';
import { app, editor, unit } from './cursor.ts';

const { at } = editor();
const labels = async (text, name?) =>
  (await at(completionsAt, text, name))?.items.map(({ label }) => label) ?? [];

test.each([
  [app('locals {\n  größe = 1\n  b = local.‸\n  z = 2\n}'), ['b', 'größe', 'z']],
  [app('locals { a = { x = 1 } }\ninputs = { b = upper(local.a.‸'), ['x']],
  [app('locals { a = [{ x = 1 }] }\ninputs = { b = "${local.a[0].‸'), ['x']],
  [app('inputs = {\n  b = <<-E\n    # ${include.root.locals.r‸}\n  E\n}'), ['env', 'region']],
  [app('inputs = { b = read_terragrunt_config("../env.hcl").locals.‸ }'), ['region']],
  [app('locals { a = 1 }\ninputs = { b = [for local in [{ x = 1 }] : local.‸] }'), ['x']],
  [app('locals { a = 1 }\ninputs = { b = [for local in local.‸] }'), ['a']],
  [app('inputs = { b = "%{ for k, v in { a = { y = 1 } } }${v.‸}%{ endfor }" }'), ['y']],
  [app('locals { a = sensitive({ x = 1 }) }\ninputs = { b = local.a.‸ }'), []],
  [app('inputs = { b = dependency.‸ }'), ['db']],
  [app('inputs = { b = dependency.db.outputs["‸"] }'), ['endpoint', 'port']],
  [app('locals { a = { "10.0/8" = 1, x = 2 } }\ninputs = { b = local.a["1‸'), ['10.0/8', 'x']],
  [app('locals { a = { x = 1 } }\ninputs = { b = [local.a, ["‸"]] }'), []],
  [app('inputs = { b = dependency.db.‸ }'), ['outputs']],
  [app('inputs = {\n  a = "unclosed\n  b = dependency.db.outputs.‸\n}'), ['endpoint', 'port']],
  [app('locals { db = dependency.db.outputs }\ninputs = { b = local.db.‸ }'), ['endpoint', 'port']],
  [
    unit(
      'app',
      'dependency "db" {\n  config_path = "../db"\n  mock_outputs = {\n    ‸\n    port = 1\n  }\n}',
    ),
    ['endpoint'],
  ],
  [app('inputs = {\n  ‸\n}'), ['name', 'size', 'disks']],
  [app('inputs = merge({ size = 1 }, {\n  d‸\n  "name" = "a"\n})'), ['disks']],
  [app('inputs = {\n  "‸"\n}'), ['name', 'size', 'disks']],
  [app('inputs = {\n  "si‸\n  name = "a"\n}'), ['size', 'disks']],
  [app('inputs = { "disks" = [{ "k‸" = 1 }] }'), ['größe', 'kind']],
  [app('inputs = { name = "‸" }'), []],
  [app('inputs = {\n  disks = [{ ‸'), ['größe', 'kind']],
  [app('inputs = { a = file("‸") }'), ['my policy.json', '..']],
  [app('inputs = { a = file("${get_terragrunt_dir()}/../‸'), ['app', 'db', 'env.hcl', '..']],
  [
    app('inputs = { a = find_in_parent_folders("‸") }'),
    ['app', 'db', 'env.hcl', 'dev', 'modules', 'prod', 'root.hcl'],
  ],
  ['dependency "x" {\n  config_path = "../‸"\n}', ['db', '..']],
  ['terraform {\n  source = "../../modules//‸"\n}', ['app', 'db']],
  ['terraform {\n  source = "git::https://example.com/‸"\n}', []],
  ['include "root" {\n  ‸\n  expose = true\n}', ['path', 'merge_strategy']],
  ['locals {\n  ‸\n}', []],
  ['# local.‸', []],
  ['inputs = { /* ‸ */ }', []],
  ['inputs = { # ‸\n}', []],
  ['inputs = { a = "local.‸" }', []],
  ['inputs = { a = "$${local.‸}" }', []],
  ['inputs = { a = <<E\nlocal.‸\nE\n}', []],
  ['inputs = { a = 1‸ }', []],
  ['dependency "‸" {}', []],
  ['dependency ‸', []],
])('completion %#', async (text, expected) => {
  for (const saved of [text, text.replaceAll('\n', '\r\n')]) expect(await labels(saved)).toEqual(expected);
});

test('a path leads to a file that is not saved yet', async () => {
  const { at } = editor();
  await at(completionsAt, '‸', 'dev/app/new.hcl');
  const { items } = await at(completionsAt, 'locals { a = read_terragrunt_config("‸") }');
  expect(items.map(({ label }) => label)).toEqual(['new.hcl', '..']);
});

test('blocks come from the schema of the file', async () => {
  const top = await labels('locals {}\ndependency "a" {}\nter‸');
  expect(top).toEqual(expect.arrayContaining(['terraform', 'inputs', 'dependency']));
  expect(top).not.toContain('locals');
  expect(await labels('terraform {\n  before_hook "a" {\n    ‸')).toContain('execute');
  expect(await labels('‸', 'terragrunt.stack.hcl')).toEqual(['locals', 'include', 'unit', 'stack']);
});

test('every function that is not retired comes with its signature', async () => {
  const { items } = await at(completionsAt, 'inputs = { a = [for item in [] : ‸');
  expect(items[0].label).toBe('item');
  const offered = items.map(({ label }) => label);
  expect([...BUILTINS.keys()].filter((name) => !offered.includes(name))).toEqual(['list', 'map', 'defaults']);
  expect(offered).toEqual(expect.arrayContaining(['read_terragrunt_config', 'run_cmd']));
  expect(items.find(({ label }) => label === 'get_env').detail).toBe('get_env(name, [default]) string');
});

test('a key in quotes replaces the whole string, and stays text', async () => {
  const { range, items } = await at(completionsAt, app('inputs = { b = { "$${a}\\"" = 1 }["x‸ y"] }'));
  expect([textOf(range), items[0].text]).toEqual(['x y', '$${a}\\"']);
});

test('an input in quotes replaces what is between them', async () => {
  const { range, items } = await at(completionsAt, app('inputs = { "na‸m" = 1 }'));
  expect([textOf(range), items[0].text]).toEqual(['nam', 'name']);
});

test('an input replaces the whole word, and adds "=" only where there is none', async () => {
  const { range, items } = await at(completionsAt, app('inputs = { na‸me = 1 }'));
  expect([textOf(range), items[0].text]).toEqual(['name', 'name']);
  expect((await at(completionsAt, app('inputs = { ‸ }'))).items[0]).toMatchObject({
    text: 'name = ',
    detail: 'string, required',
  });
});
