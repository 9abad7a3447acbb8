import { readFileSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { writeAll } from '../../src/app/versions/edits.ts';
import { pairedFolders } from '../../src/app/versions/environments.ts';
import { isOlder } from '../../src/support/version-constraint.ts';
import { sandbox } from '../support/sandbox.ts';

const REPO = 'git::https://user:hunter2@git.invalid/infra.git';
const unit = (ref, name = 'vpc') => `terraform {\n  source = "${REPO}//${name}?ref=${ref}"\n}\n`;
const ENV = 'locals {\n  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals\n}\n';

test.each([
  ['dev/vpc dev/svc/app prod/vpc prod/svc/app prod/extra', 'dev prod'],
  ['np/us/qa/db np/us/stage/db p/us/prod/db', 'np/us/qa np/us/stage p/us/prod'],
  ['dev/us/db dev/us/app prod/us/db prod/us/app', 'dev prod'],
  ['dev/.terragrunt-stack/db eu/prod/.terragrunt-stack/db', 'dev eu/prod'],
  ['blue green', 'blue green'],
])('the environments of %s are %s', (units, expected) => {
  const dirs = units.split(' ').map((dir) => `/r/${dir}`);
  expect(pairedFolders('/r', dirs).map(({ name }) => name)).toEqual(expected.split(' '));
});

test.each([
  ['v1.9.0', 'v1.10.0', true],
  ['v2.0.0-rc.1', '2.0.0', true],
  ['~> 1.2', '~> 1.3', true],
  ['vpc-v1.0', 'db-v2.0', false],
  ['1234abc', '2345bcd', false],
  ['main', 'v1.0.0', false],
])('%s is older than %s: %s', (a, b, expected) => {
  expect([isOlder(a, b), isOlder(b, a)]).toEqual([expected, false]);
});

describe('promote', () => {
  /** Every way to set a version, at 1.N.0. */
  const environment = (dir, n, constraint) => ({
    [`${dir}/env.hcl`]: Buffer.concat([
      Buffer.from(`\uFEFF# 名 1.${n - (n % 2)}.x `),
      Buffer.from([0xe9]),
      Buffer.from(
        `\r\nlocals {\r\n  other = "1.2.0"\r\n  app = "1.${n}.0"\r\n  refs = { map = "v1.${n}.0" }\r\n}\r\n`,
      ),
    ]),
    [`${dir}/refs.yaml`]: `# v1.2.0\r\nyaml: v1.${n}.0 # pinned\r\nrange: ${constraint}\r\n`,
    [`${dir}/refs.json`]: `{"json": {"ref": "v1.${n}.0"}}`,
    [`${dir}/vpc/terragrunt.hcl`]: `\uFEFF${unit(`v1.${n}.0`)}inputs = { id = uuid() }\n`,
    [`${dir}/app/terragrunt.hcl`]: 'include { path = find_in_parent_folders("app.hcl") }',
    [`${dir}/map/terragrunt.hcl`]: ENV + unit('${lookup(local.env.refs, "map", "v1.2.0")}', 'map'),
    [`${dir}/yaml/terragrunt.hcl`]: unit('${yamldecode(file("../refs.yaml")).yaml}', 'yaml'),
    [`${dir}/json/terragrunt.hcl`]: `locals { all = jsondecode(file("../refs.json")) }\nterraform { source = format("%s//json?ref=%s", "${REPO}", local.all.json.ref) }`,
    [`${dir}/exact/terragrunt.hcl`]: `terraform { source = "tfr://r.invalid/a/exact/aws?version=1.${n}.0" }`,
    [`${dir}/range/terragrunt.hcl`]:
      'terraform {\n  source = "tfr://r.invalid/a/range/aws"\n  version = yamldecode(file("../refs.yaml")).range\n}',
    [`${dir}/terragrunt.stack.hcl`]: `locals { db = "v1.${n}.0" }
unit "db" {
  source = "../../../catalog/db"
  path = "db"
  values = { pins = { ref = local.db } }
}
unit "far" {
  source = "${REPO}//units/far?ref=v1.${n}.0"
  path = "far"
}`,
  });

  test('edits each version where it is set, and no other byte', async () => {
    const untouched = {
      ...environment('np/us/qa', 3, '">= 1.3"'),
      ...environment('np/us/stage', 2, '~> 1.2'),
    };
    const box = sandbox({
      'app.hcl': ENV + unit('v${local.env.app}', 'app'),
      'catalog/db/terragrunt.hcl': unit('${values.pins.ref}', 'db'),
      ...untouched,
      ...environment('p/eu/prod', 2, '~> 1.2'),
    });
    const holds = (files) => {
      for (const [name, content] of Object.entries<string | Buffer>(files))
        expect(readFileSync(box.path(name)).toString('latin1'), name).toBe(
          Buffer.from(content).toString('latin1'),
        );
    };
    const [table, preview] = await Promise.all([
      box.run(['versions']),
      box.run(['promote', 'qa', 'prod', '--format=json']),
    ]);
    expect(table.stdout).toMatchInlineSnapshot(`
      "Module                        qa      stage     prod
      git.invalid/infra//app        v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//db         v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//json       v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//map        v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//units/far  v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//vpc        v1.3.0  v1.2.0 *  v1.2.0 *
      git.invalid/infra//yaml       v1.3.0  v1.2.0 *  v1.2.0 *
      a/exact/aws                   1.3.0   1.2.0 *   1.2.0 *
      a/range/aws                   >= 1.3  ~> 1.2    ~> 1.2

      * behind the latest version in its row
      "
    `);
    expect(preview.stderr).toContain('Pass --write to edit 6 files');
    expect(JSON.parse(preview.stdout)).toMatchObject({ version: 1, written: false, skipped: [] });
    holds(environment('p/eu/prod', 2, '~> 1.2'));
    expect((await box.run(['promote', 'qa', 'prod', '--write'])).stdout).toMatchInlineSnapshot(`
      "Unit                             From    To      Set at
      p/eu/prod/.terragrunt-stack/db   v1.2.0  v1.3.0  p/eu/prod/terragrunt.stack.hcl:1
      p/eu/prod/.terragrunt-stack/far  v1.2.0  v1.3.0  p/eu/prod/terragrunt.stack.hcl:8
      p/eu/prod/app                    v1.2.0  v1.3.0  p/eu/prod/env.hcl:4
      p/eu/prod/exact                  1.2.0   1.3.0   p/eu/prod/exact/terragrunt.hcl:1
      p/eu/prod/json                   v1.2.0  v1.3.0  p/eu/prod/refs.json:1
      p/eu/prod/map                    v1.2.0  v1.3.0  p/eu/prod/env.hcl:5
      p/eu/prod/range                  ~> 1.2  >= 1.3  p/eu/prod/refs.yaml:3
      p/eu/prod/vpc                    v1.2.0  v1.3.0  p/eu/prod/vpc/terragrunt.hcl:2
      p/eu/prod/yaml                   v1.2.0  v1.3.0  p/eu/prod/refs.yaml:2
      "
    `);
    holds({ ...untouched, ...environment('p/eu/prod', 3, '">= 1.3"') });
    expect(box.exists('p/eu/prod/.terragrunt-stack')).toBe(false);
  });

  const shared = {
    'prod/env.hcl': 'locals { ref = "v1" }',
    'prod/vpc/terragrunt.hcl': ENV + unit('${local.env.ref}'),
  };
  const READS = 'read_terragrunt_config("../../prod/env.hcl").locals.ref';
  test.each([
    ['also change qa/vpc, outside prod', { 'qa/vpc/terragrunt.hcl': unit(`\${${READS}}`) }],
    ['also change qa/app, outside prod', { 'qa/app/terragrunt.hcl': `inputs = { a = ${READS} }` }],
    [
      'also change linked/vpc, outside prod',
      { 'linked/vpc/terragrunt.hcl': shared['prod/vpc/terragrunt.hcl'] },
    ],
    [
      'prod/own, which is not being promoted',
      { 'prod/own/terragrunt.hcl': shared['prod/vpc/terragrunt.hcl'] },
    ],
    ['prod/db needs v3 here', { 'prod/db/terragrunt.hcl': ENV + unit('${local.env.ref}', 'db') }],
    ['Cannot find the line', { 'prod/db/terragrunt.hcl': unit('v${0 + 1}', 'db') }],
    ['whether the edits reach qa/vpc', { 'qa/vpc/terragrunt.hcl': unit(`\${${READS}}\${run_cmd("true")}`) }],
  ])('refuses, and writes nothing: %s', async (message, files) => {
    const box = sandbox({
      'dev/vpc/terragrunt.hcl': unit('v2'),
      'dev/db/terragrunt.hcl': unit('v3', 'db'),
      'linked/': '',
      ...shared,
      ...files,
    });
    symlinkSync('../prod/env.hcl', box.path('linked/env.hcl'));
    const { stderr, exitCode } = await box.run(['promote', 'dev', 'prod', '--write']);
    expect(stderr).toContain(message);
    expect([exitCode, box.read('prod/env.hcl')]).toEqual([1, shared['prod/env.hcl']]);
  });

  test("takes the pipeline's stages, and filters", async () => {
    const box = sandbox({
      '.terrafold-ci.yml':
        'stages:\n- {name: test, filters: ["./*/t"]}\n- {name: live, filters: ["./*/l"]}\n',
      'vpc/t/terragrunt.hcl': unit('v2'),
      'vpc/l/terragrunt.hcl': unit('v1'),
      'db/t/terragrunt.hcl': unit('v4', 'db'),
      'db/l/terragrunt.hcl': unit('v3', 'db'),
    });
    await box.run(['promote', 'test', 'live', '--filter=./vpc/**', '--write']);
    const { environments, modules } = JSON.parse((await box.run(['versions', '--format=json'])).stdout);
    expect(environments).toEqual(['test', 'live']);
    expect(modules.flatMap(({ uses }) => uses.map(({ ref, behind }) => `${ref} ${behind}`))).toEqual([
      'v4 false',
      'v3 true',
      'v2 false',
      'v2 false',
    ]);
  });

  test('puts back what it has written when a later file fails', () => {
    // The name leaves no room for that of a temporary copy.
    const names = ['a', 'b'.repeat(255)];
    const box = sandbox(Object.fromEntries(names.map((name) => [name, 'old'])));
    const files = names.map((name) => ({
      path: box.path(name),
      before: Buffer.from('old'),
      after: Buffer.from('new'),
    }));
    expect(() => writeAll(files)).toThrow('nothing was promoted');
    expect(names.map(box.read)).toEqual(['old', 'old']);
  });
});

test("diff puts sources first, folds the environment's name, and narrows", async () => {
  const box = sandbox({
    'one/main.tf': '',
    'two/main.tf': '',
    'dev/a/terragrunt.hcl': 'inputs = { name = "a-dev", size = 1, word = "device" }',
    'prod/a/terragrunt.hcl': 'inputs = { name = "a-prod", size = 2, word = "prodice" }',
    'dev/b/terragrunt.hcl': 'terraform { source = "../../one" }',
    'prod/b/terragrunt.hcl': 'terraform { source = "../../two" }',
  });
  const diff = (...flags) => box.run(['diff', 'dev', 'prod', ...flags]);
  const settings = async (...flags) =>
    JSON.parse((await diff('--format=json', ...flags)).stdout).differences.map(({ setting }) => setting);
  const { stdout, stderr } = await diff();
  expect(stdout).toMatchInlineSnapshot(`
    "Unit  Setting      dev       prod
    b     source       "one"     "two"
    a     inputs.size  1         2
          inputs.word  "device"  "prodice"
    "
  `);
  expect(stderr).toContain('Folded 1 row');
  expect(await settings('--only=inputs.name')).toEqual(['inputs.name']);
  expect(await box.run(['diff', 'dev', 'prod', '--only=inputs.nmae'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('None of these units has inputs.nmae'),
  });
  expect(await settings('--filter=b')).toEqual(['source']);
});

test('versions shows a repository on disk whole, and no part of a password', async () => {
  const at = (url) => `terraform { source = "git::${url}//db?ref=v1" }`;
  const box = sandbox({
    'dev/a/terragrunt.hcl': at('file:///srv/git/infra/modules'),
    'dev/b/terragrunt.hcl': at('https://user:hun/ter2@git.invalid/b.git'),
    'dev/c/terragrunt.hcl': at('https://git.invalid:8443/c@d.git'),
  });
  const { stdout } = await box.run(['versions']);
  expect(stdout.match(/^\S+(?= +v1$)/gm)).toEqual([
    'file:///srv/git/infra/modules//db',
    'git.invalid/b//db',
    'git.invalid:8443/c@d//db',
  ]);
});

test('promote warns of sources in which it sees no version', async () => {
  const at = (n) => `terraform { source = "https://files.invalid/db.zip?release=${n}" }`;
  const box = sandbox({ 'dev/db/terragrunt.hcl': at(2), 'prod/db/terragrunt.hcl': at(1) });
  const { stderr } = await box.run(['promote', 'dev', 'prod']);
  expect(stderr).toContain('Left prod/db as it is: dev pins no version');
});

test('diff compares what the stacks would generate now, and writes nothing', async () => {
  const unit = (name, size) =>
    `unit "${name}" {\n source = "../catalog"\n path = "${name}"\n values = { size = ${size} }\n}\n`;
  const box = sandbox({
    'catalog/terragrunt.hcl': 'inputs = { size = values.size, key = "k${values.size}", zone = "a" }',
    'catalog/main.tf': 'variable "size" {}\nvariable "zone" {}\nvariable "key" { sensitive = true }',
    'dev/terragrunt.stack.hcl': unit('db', 1),
    'prod/terragrunt.stack.hcl': unit('db', 1) + unit('old', 1),
  });
  const diff = async (...folders) => {
    const { stdout, stderr } = await box.run(['diff', ...folders, '--format', 'json']);
    expect(stderr).not.toMatch(/Warning|Error/);
    return JSON.parse(stdout).differences.map((row) => [row.unit, row.setting, row.right].join(' '));
  };
  await box.run(['stack', 'generate', '--working-dir', 'prod']);
  const values = box.read('prod/.terragrunt-stack/db/terragrunt.values.hcl');
  box.write({ 'prod/terragrunt.stack.hcl': unit('db', 2) });
  expect(await diff('dev', 'prod')).toEqual([
    '.terragrunt-stack/db inputs.key (sensitive)',
    '.terragrunt-stack/db inputs.size 2',
  ]);
  expect(box.exists('dev/.terragrunt-stack')).toBe(false);
  await box.run(['stack', 'generate', '--working-dir', 'dev']);
  expect(await diff('dev/.terragrunt-stack/db', 'prod/.terragrunt-stack/db')).toContain('. inputs.size 2');
  expect(box.read('prod/.terragrunt-stack/db/terragrunt.values.hcl')).toBe(values);
});

test.each(['resources', 'versions', 'diff dev dev', 'hcl validate'])(
  '%s warns of a filter that matches nothing',
  async (command) => {
    const box = sandbox({ 'dev/db/terragrunt.hcl': '' });
    const { exitCode, stderr } = await box.run([...command.split(' '), '--filter', 'nosuch']);
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining('Warning: No unit is selected')]);
  },
);
