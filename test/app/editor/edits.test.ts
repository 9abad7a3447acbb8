import path from 'node:path';
import { expect, test } from 'vitest';
import { EditorProject } from '../../../src/app/editor/editor-project.ts';
import { sandbox } from '../../support/sandbox.ts';

const include = (file, rest = '') =>
  `include "${file}" {\n path = find_in_parent_folders("${file}.hcl")\n${rest}\n}\n`;
const dependency = (target, rest = '') => `dependency "d" {\n config_path = ${target}\n${rest}\n}\n`;
const read = (file) => `read_terragrunt_config(find_in_parent_folders("${file}.hcl"))`;
const ROOT = include('root');
const OUTPUTS = `inputs = { a = ${read('needs-db')}.dependency.d.outputs.a }\n`;

/** A project that has checked every unit, and is then asked before it can check any again. */
async function checked(files, shared) {
  const box = sandbox(files);
  const project = new EditorProject(box.root, box.env);
  const findings = async (name) => {
    let last;
    for await (const list of project.findingsOf(box.path(name))) last = list;
    return last.map(({ rule }) => rule);
  };
  await findings(shared);
  const names = (units) => units.map(({ dir }) => path.relative(box.root, dir));
  return {
    findings,
    type: (name, text) => project.setText(box.path(name), text),
    dependents: async (dir) => names(await project.dependentsOf([box.path(`${dir}/terragrunt.hcl`)])),
    users: async (name) => names(await project.unitsOf(box.path(name))),
  };
}

const TREE = {
  'db/terragrunt.hcl': '',
  'other/terragrunt.hcl': '',
  'needs-db.hcl': dependency('"${dirname(find_in_parent_folders("root.hcl", "./x"))}/db"'),
  'env.hcl': 'locals { to = "../db" }',
};
const toDb = dependency('"../db"');
const feature = (value) => `feature "f" { default = ${value} }\n`;

test.each([
  ['a path', dependency('"../other"'), toDb, ROOT],
  ['a path to a file', '', dependency('"../db/terragrunt.hcl"'), ROOT],
  ['a nested include', '', include('needs-db'), ROOT],
  [
    'a file that a path reads',
    '',
    `locals { to = ${read('env')}.locals.to }\n${dependency('local.to')}`,
    ROOT,
  ],
  ['a block that overrode another', dependency('"../other"'), '', include('needs-db') + ROOT],
  [
    'a block that was disabled',
    'dependency "d" { enabled = false }',
    '',
    include('root', 'merge_strategy = "deep"') + toDb,
  ],
  [
    'a feature that enables a block',
    feature(false),
    feature(true),
    ROOT + dependency('"../db"', 'enabled = feature.f.value'),
  ],
  ['a feature in a path', feature('"../other"'), feature('"../db"'), ROOT + dependency('feature.f.value')],
  [
    'an exposed local that enables a block',
    'locals { on = false }',
    'locals { on = true }',
    include('root', 'expose = true') + dependency('"../db"', 'enabled = include.root.locals.on'),
  ],
  ['an expansion', '', dependency('each.value', 'expansion { for_each = { a = "../db" } }'), ROOT],
  ['the outputs of a file that is read', '', OUTPUTS.replace('needs-db', 'reads-db'), ROOT],
  ['an include that was broken', include('nowhere'), '', include('needs-db') + ROOT],
])('an edge comes and goes with an edit to a shared file: %s', async (_, without, withEdge, unit) => {
  const files = {
    ...TREE,
    'reads-db.hcl': dependency('"db"'),
    'root.hcl': without,
    'app/terragrunt.hcl': unit,
  };
  const { type, dependents, findings } = await checked(files, 'root.hcl');
  expect(await dependents('db')).toEqual([]);
  type('root.hcl', withEdge);
  expect(await dependents('db')).toEqual(['app']);
  await findings('root.hcl');
  type('root.hcl', without);
  expect(await dependents('db')).toEqual([]);
});

test.each([
  ['reads it', `locals { a = ${read('env')} }`],
  ['includes it', include('env')],
  ['includes a file that reads it', include('middle')],
])('a file has a unit for as long as the root file %s', async (_, text) => {
  const files = {
    ...TREE,
    'middle.hcl': `locals { a = ${read('env')} }`,
    'root.hcl': '',
    'app/terragrunt.hcl': ROOT,
  };
  const { type, users, findings } = await checked(files, 'root.hcl');
  type('root.hcl', text);
  expect(await users('env.hcl')).toEqual(['app']);
  await findings('root.hcl');
  type('root.hcl', text + toDb);
  expect(await users('env.hcl')).toEqual(['app']);
  type('root.hcl', '');
  expect(await users('env.hcl')).toEqual([]);
});

test('an edit to one stack changes its units, their templates and their dependents, and no other stack', async () => {
  const unit = (name) =>
    `unit "${name}" {\n source = "../units/${name}"\n path = "${name}"\n values = { a = 1 }\n}\n`;
  const [dev, prod] = ['dev/terragrunt.stack.hcl', 'prod/terragrunt.stack.hcl'];
  const { type, users, dependents, findings } = await checked(
    {
      [dev]: unit('a'),
      [prod]: unit('a'),
      'units/a/terragrunt.hcl': 'locals { a = values.a }',
      'units/b/terragrunt.hcl': '',
      'app/terragrunt.hcl': dependency('"../dev/.terragrunt-stack/b"'),
    },
    dev,
  );
  expect(await users('units/b/terragrunt.hcl')).toEqual(['units/b']);
  type(dev, unit('b'));
  expect(await users('units/a/terragrunt.hcl')).toEqual(['prod/.terragrunt-stack/a']);
  expect(await users('units/b/terragrunt.hcl')).toEqual(['dev/.terragrunt-stack/b']);
  expect(await dependents('dev/.terragrunt-stack/b')).toEqual(['app']);
  expect(await findings('units/a/terragrunt.hcl')).toEqual([]);
  type(prod, '');
  type(dev, unit('a'));
  expect(await users('units/a/terragrunt.hcl')).toEqual(['dev/.terragrunt-stack/a']);
  expect(await findings('app/terragrunt.hcl')).toEqual(['invalid-config']);
});

test('an answer is the same before and after the units are checked', async () => {
  const box = sandbox({
    'env.hcl': 'locals { a = 1 }',
    'self/terragrunt.hcl': dependency('"."'),
    'branch/terragrunt.hcl': `inputs = { a = true ? 1 : ${read('env')}.locals.a }`,
    'dev/terragrunt.stack.hcl': `unit "a" {\n source = "../units/a"\n path = "a"\n values = ${read('env')}.locals\n}\n`,
    'units/a/terragrunt.hcl': '',
  });
  const project = new EditorProject(box.root, box.env);
  const names = (units) => units.map(({ dir }) => path.relative(box.root, dir));
  const answers = async () => [
    names(await project.unitsOf(box.path('env.hcl'))),
    names(await project.dependentsOf([box.path('self/terragrunt.hcl')])),
  ];
  const expected = [['dev', 'branch', 'dev/.terragrunt-stack/a'], []];
  expect(await answers()).toEqual(expected);
  for await (const findings of project.findingsOf(box.path('env.hcl'))) expect(findings).toEqual([]);
  expect(await answers()).toEqual(expected);
});
