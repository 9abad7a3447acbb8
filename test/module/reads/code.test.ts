import { realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readsOfModule } from '../../../src/module/reads/code.ts';
import { Caches } from '../../../src/support/cache.ts';
import { settle } from '../../../src/support/suspend.ts';
import { sandbox } from '../../support/index.ts';

/** The reads of the module in `u`, with paths from the folder above it. */
async function readsOf(files, { env = {}, args = [], tofu = true, links = {} } = {}) {
  const box = sandbox({
    'data/a': 'b',
    'data/b': '',
    ...(typeof files === 'string' ? { 'u/main.tf': files } : files),
  });
  for (const [link, target] of Object.entries<string>(links)) symlinkSync(target, box.path(link));
  const workdir = box.path('u');
  const setting = {
    workdir,
    dataDir: box.path('u/.terraform'),
    workspace: 'a',
    env,
    args,
    isOpenTofu: () => tofu,
  };
  const reads = await settle(() => readsOfModule(setting, new Caches()));
  const names = (places) =>
    [...places].map((place) => path.relative(realpathSync(box.path('.')), place)).sort();
  return {
    paths: names(reads.paths),
    guesses: names(reads.guesses),
    doubt: reads.unknownPath ?? reads.unseenProgram,
  };
}

const out = (value) => `output "o" {\nvalue = ${value}\n}\n`;
const variable = (body = '') => `variable "v" {\n${body}\n}\n`;
const block = (header, body) => `${header} {\n${body}\n}\n`;
const resource = (body) => block('resource "x_y" "r"', body);
const READS_V = variable() + out('file(var.v)');

test.each([
  ['format()', out('filemd5(format("%s/%s/data/%s", path.module, "..", "a"))')],
  ['join()', out('filebase64sha256(join("/", [dirname(path.cwd), "data", "a"]))')],
  ['abspath()', out('core::file("${dirname(abspath(path.root))}/data/a")')],
  [
    'locals',
    `locals {\nup = ".."\nf = "\${local.up}/data/\${terraform.workspace}"\n}\n${out('fileexists(local.f)')}`,
  ],
  ['a heredoc', out('<<E\nsome ${file("../data/a")}\nE')],
  ['a default', variable('default = "../data/a"') + out('file(var.v)')],
  [
    'an optional attribute',
    variable('type = object({ f = optional(string, "../data/a") })\ndefault = {}') +
      out('file(try(var.v.f, "x"))'),
  ],
  [
    'a loop over a set',
    variable('type = set(string)\ndefault = ["a"]') + out('[for k, _ in var.v : file("../data/${k}")]'),
  ],
  ['a loop with a condition', out('[for n in ["a", "b"] : file("../data/${n}") if n == "a"]')],
  ['a loop in a template', out('"%{ for n in ["a"] }${file("../data/${n}")}%{ endfor }"')],
  [
    'the branch that is taken',
    variable('default = null') + out('var.v == null ? file("../data/a") : file(var.v.x)'),
  ],
  ['for_each', resource('for_each = { k = "a" }\nv = file("../data/${each.value}")')],
  ['count', resource('count = 1\nv = file("../data/${["a", "b"][count.index]}")')],
  ['a count that a file decides', resource('count = fileexists("../data/a") ? 0 : 1\nv = file(x_y.z.id)')],
  [
    'a dynamic block',
    resource(
      block(
        'dynamic "d"',
        `for_each = ["a"]\niterator = it\n${block('content', 'v = file("../data/${it.value}")')}`,
      ),
    ),
  ],
  ['fileset()', out('fileset("../data", "a*")')],
  ['a data source', block('data "local_file" "f"', 'filename = join("/", ["..", "data", "a"])')],
  ['a provider', block('provider "x"', 'key = file("../data/a")')],
  ['a validation', variable(block('validation', 'condition = fileexists("../data/a")'))],
  [
    'JSON',
    {
      'u/main.tf.json': JSON.stringify({
        variable: { v: { type: 'list(string)', default: ['a'] } },
        output: { o: { value: '${file("../data/${var.v[0]}")}' } },
      }),
    },
  ],
  [
    'an override',
    {
      'u/main.tf': variable('default = "x"') + out('file(var.v)'),
      'u/a_override.tf': variable('default = "../data/a"'),
    },
  ],
  [
    'a .tofu file that hides another',
    { 'u/main.tf': out('file("x")'), 'u/main.tofu': out('file("../data/a")') },
  ],
  [
    'a tfvars file',
    { 'u/main.tf': READS_V, 'u/terraform.tfvars': 'v = "x"', 'u/z.auto.tfvars': 'v = "../data/a"' },
  ],
])('works out a path from %s', async (_, files) => {
  expect(await readsOf(files)).toMatchObject({ paths: ['data/a'], doubt: undefined });
});

test('takes variables as the engine does, and .tofu files only for OpenTofu', async () => {
  const list = variable('type = list(string)') + out('file(var.v[0])');
  const pair = { 'u/main.tf': out('file("../data/a")'), 'u/main.tofu': out('file("x")') };
  for (const reads of [
    await readsOf(list, { env: { TF_VAR_v: '["../data/a"]' } }),
    await readsOf(READS_V, { env: { TF_VAR_v: 'x' }, args: [{ name: 'var', value: 'v=../data/a' }] }),
    await readsOf(pair, { tofu: false }),
  ])
    expect(reads).toMatchObject({ paths: ['data/a'], doubt: undefined });
});

test('follows files that name files, and templates', async () => {
  expect((await readsOf(out('file("../data/${file("../data/a")}")'))).paths).toEqual(['data/a', 'data/b']);
  const files = {
    'u/main.tf': out('templatefile("../outer", { name = "a", id = x_y.z.id })'),
    outer: '${id} ${templatefile("../inner", { file = "../data/${name}" })}',
    inner: '${file(file)}',
  };
  expect(await readsOf(files)).toMatchObject({ paths: ['data/a', 'inner', 'outer'], doubt: undefined });
});

test('follows arguments into modules and outputs out of them, through links and downloads', async () => {
  const files = {
    'u/main.tf': block('module "m"', 'source = "./link"\nv = "a"') + out('file(module.m.o)'),
    'lib/m/main.tf':
      variable() +
      out('"${path.module}/../c"') +
      block('module "far"', 'source = "a/b/c"\nfor_each = toset([var.v])\nv = "../data/${each.key}"'),
    'u/.terraform/modules/modules.json': JSON.stringify({
      Modules: [{ Key: 'm.far', Dir: '.terraform/modules/far' }],
    }),
    'u/.terraform/modules/far/main.tf': READS_V + block('module "again"', 'source = "./"'),
  };
  expect(await readsOf(files, { links: { 'u/link': '../lib/m' } })).toMatchObject({
    paths: ['data/a', 'lib/c', 'lib/m', 'u/.terraform/modules/far'],
    doubt: undefined,
  });
});

test('follows the programs of data sources and provisioners', async () => {
  const scripts = { 'x.sh': 'cat ../data/a' };
  const external = block('data "external" "e"', 'program = ["sh", "${path.module}/../x.sh"]');
  expect(await readsOf({ ...scripts, 'u/main.tf': external })).toMatchObject({
    paths: ['x.sh'],
    guesses: expect.arrayContaining(['data/a']),
    doubt: undefined,
  });
  const provisioner = resource(
    block('provisioner "local-exec"', 'working_dir = ".."\ncommand = "A=1 ./x.sh ${self.id} && make"'),
  );
  expect(await readsOf({ ...scripts, 'u/main.tf': provisioner })).toMatchObject({
    paths: ['x.sh'],
    doubt: undefined,
  });
});

test.each([
  ['an argument that is named like a path', resource('chart = trimspace(" ../data")')],
  ['a text that climbs', resource('odd = "../data"')],
  ['a text that starts in the module', resource('odd = "${path.module}/../data"')],
])('guesses at %s', async (_, code) => {
  expect(await readsOf(code)).toEqual({ paths: [], guesses: ['data'], doubt: undefined });
});

test.each([
  ['a resource', out('file(x_y.z.id)'), 'what file() reads on line 2 of main.tf'],
  ['a resource behind try()', out('file(try(x_y.z.id, "a"))'), 'file()'],
  ['a function that we lack', out('file(try(provider::x::y(), "a"))'), 'file()'],
  ['the time', out('file(timestamp())'), 'file()'],
  ['a variable that is not set', READS_V, 'file()'],
  ['an unknown for_each', resource('for_each = data.x.y.z\nv = file(each.key)'), 'file()'],
  ['an unknown pattern', out('fileset(".", data.x.y.z)'), 'fileset()'],
  ['locals in a circle', `locals {\na = local.b\nb = local.a\n}\n${out('file(local.a)')}`, 'file()'],
  ['a data source', block('data "archive_file" "a"', 'source_dir = data.x.y.z'), 'source_dir'],
  [
    'a program',
    block('data "external" "e"', 'program = ["python3", "-m", "x"]'),
    'the data source on line 1 of main.tf starts python3',
  ],
  [
    'a template',
    { 'u/main.tf': out('templatefile("t", { f = x_y.z.id })'), 'u/t': '${file(f)}' },
    'line 1 of t',
  ],
])('says that it cannot know a path from %s', async (_, files, reason) => {
  expect((await readsOf(files)).doubt).toContain(reason);
});

test.each([
  [
    'an archive that the code makes',
    resource(
      'filename = data.archive_file.a[0].output_path\nhash = filesha256(data.archive_file.a[0].output_path)',
    ),
  ],
  ['a path that is no file', resource('path = x_y.z.id')],
  ['an optional file', variable('default = null') + out('try(file(var.v), "")')],
])('has no doubt about %s', async (_, code) => {
  expect(await readsOf(code)).toMatchObject({ paths: [], doubt: undefined });
});

test('a default in JSON is no template', async () => {
  const code = { variable: { v: { default: '../data/$${a}' } }, output: { o: { value: '${file(var.v)}' } } };
  expect((await readsOf({ 'u/main.tf.json': JSON.stringify(code) })).paths).toEqual(['data/$${a}']);
});
