import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { discoverUnits } from '../../src/app/select/discover.ts';
import { selectUnits } from '../../src/app/select/selection.ts';
import { excludedUnits } from '../../src/graph/exclusions.ts';
import { relativePath } from '../../src/support/fs/paths.ts';
import { configTree } from '../config/rig.ts';
import { describeWith, sandbox } from '../support/index.ts';

const after = (...paths) => `dependencies { paths = ${JSON.stringify(paths)} }\n`;
const block = (kind, name, source, more = '') =>
  `${kind} "${name}" {\nsource = "${source}"\npath = "${name}"\n${more}\n}\n`;
const units = (configs) =>
  Object.fromEntries(Object.entries(configs).map(([dir, text]) => [`${dir}/terragrunt.hcl`, text]));

function projectOf(files) {
  const { box, loader, context, messages } = configTree(files);
  const project = { cwd: box.root, loader, context, log: loader.options.log };
  const names = (dirs) => [...dirs].map((dir) => relativePath(box.root, dir)).sort();
  const select = async (request) => names((await selectUnits(project, request)).selected);
  return { box, project, messages, names, select, tree: () => discoverUnits(project, box.root) };
}

test('a template is no unit, unless it holds state or a unit depends on it', async () => {
  const { select, messages } = projectOf({
    ...units({
      plain: '',
      applied: '',
      needed: '',
      spare: 'inputs = { a = values.a }',
      app: after('../needed'),
    }),
    'applied/terraform.tfstate': JSON.stringify({
      version: 4,
      serial: 1,
      lineage: 'l',
      resources: [{ mode: 'managed', instances: [{}] }],
    }),
    'live/terragrunt.stack.hcl': ['plain', 'applied', 'needed']
      .map((name) => block('unit', name, `../${name}`))
      .join(''),
  });
  expect(await select({})).toEqual(['app', 'applied', 'needed']);
  expect(await select({ filters: ['*'] })).toEqual(['app', 'applied', 'needed']);
  expect(messages.filter((message) => message.startsWith('Left out'))).toEqual([
    'Left out as templates of stacks: plain',
    'Left out as templates, since they read values and no stack here uses them: spare',
  ]);
});

test.each(['path = "a"\nenabled = false', 'path = run_cmd("echo", "a")'])(
  'the source of a block with %j is a template',
  async (settings) => {
    const stack = `unit "a" {\nsource = "../part"\n${settings}\n}`;
    const { select } = projectOf({ ...units({ part: '', app: '' }), 'live/terragrunt.stack.hcl': stack });
    expect(await select({})).toEqual(['app']);
  },
);

test.each([
  [
    'a missing include',
    `include { path = "none.hcl" }\n${after('../a')}dependency "b" { config_path = "../b" }`,
  ],
  ['a syntax error', `${after('../a')}inputs = { x = 1 + }\ndependency "b" { config_path = "../b" }`],
  ['a missing dependency', after('../a', '../none', '../b')],
])('a unit with %s keeps its other edges', async (_, app) => {
  const { box, tree, names } = projectOf(units({ a: '', b: '', app }));
  const { graph, units: found } = await tree();
  expect(names(graph.get(box.path('app')).map(({ to }) => to))).toEqual(['a', 'b']);
  expect(found.get(box.path('app')).problems).toHaveLength(1);
});

test.each([
  ['apply', false, ['off', 'own']],
  ['destroy', true, ['base', 'off', 'own', 'shared']],
])('exclude_dependencies in %s leaves what the remaining units need', async (command, destroys, expected) => {
  const off = `${after('../shared', '../own')}exclude {\nif = true\nactions = ["all"]\nexclude_dependencies = true\n}`;
  const { tree, names } = projectOf(
    units({ base: '', own: '', shared: after('../base'), off, app: after('../shared', '../off') }),
  );
  expect(names((await excludedUnits(await tree(), command, destroys)).keys())).toEqual(expected);
});

const ENVIRONMENTS = units({
  'p/vpc': after('../../s/dns'),
  'p/app': after('../vpc'),
  's/dns': '',
  's/peer': after('../../p/vpc'),
});

test.each([
  [['...vpc...'], undefined, 'p/app p/vpc s/dns s/peer'],
  [['...vpc...'], 'p', 'p/app p/vpc'],
  [['(./p)...vpc...'], undefined, 'p/app p/vpc s/dns'],
  [['(.)...vpc...(p)'], 's', 'p/app p/vpc s/peer'],
  [[], 'p', 'p/app p/vpc s/dns s/peer'],
])('%j within %s takes %s', async (filters, boundary, expected) => {
  expect((await projectOf(ENVIRONMENTS).select({ filters, boundary })).join(' ')).toBe(expected);
});

test('a query that starts with a negation still applies its other terms', async () => {
  expect(await projectOf(ENVIRONMENTS).select({ filters: ['!vpc | ./p/*'] })).toEqual(['p/app']);
});

test('a boundary must be a folder', async () => {
  await expect(projectOf(ENVIRONMENTS).select({ filters: ['(q)...vpc'] })).rejects.toThrow('is not a folder');
});

test('uses= warns of a name that fits nothing, and not of a unit that nobody reads', async () => {
  const { select, messages } = projectOf(ENVIRONMENTS);
  expect(await select({ filters: ['uses=peerr.id', 'uses=app.id'] })).toEqual([]);
  expect(messages).toEqual([expect.stringMatching(/^uses=peerr.id names no unit.*"?peer"?\?/)]);
});

test('commands that only look see the units of a stack that is not generated', async () => {
  const nested = (...names) =>
    names.map((name) => block('stack', name, '../catalog/env', 'values = { n = 1 }')).join('');
  const part = (name, off) =>
    block('unit', name, `\${get_repo_root()}/catalog/${name}`, `values = { n = values.n, off = ${off} }`);
  const common = 'inputs = { n = values.n }\nexclude {\nif = values.off\nactions = ["all"]\n}\n';
  const box = sandbox({
    ...units({
      'catalog/db': common,
      'catalog/old': '',
      'catalog/app': `${common}dependency "db" { config_path = "../db" }`,
    }),
    'catalog/db/main.tf': '',
    'catalog/env/terragrunt.stack.hcl': part('db', false) + part('app', true),
    'live/terragrunt.stack.hcl': nested('dev') + block('unit', 'old', '../catalog/old'),
  });
  await box.commit();
  box.write('live/terragrunt.stack.hcl', nested('dev', 'qa'));
  box.remove('catalog/old/terragrunt.hcl');
  await box.commit();
  const at = (env, name) => `live/.terragrunt-stack/${env}/.terragrunt-stack/${name}`;
  const [graph, changed, listed, rendered] = await Promise.all(
    [
      ['dag', 'graph'],
      ['find', '--filter', '[HEAD~1]'],
      ['find'],
      ['render', '--all', '--format', 'json'],
    ].map((args) => box.run(args)),
  );
  expect(graph.stdout).toContain(`"${at('dev', 'app')}" -> "${at('dev', 'db')}"`);
  expect(graph.stdout).not.toContain('catalog');
  expect(changed.stdout.trim().split('\n')).toEqual([
    'live',
    'live/.terragrunt-stack/old',
    at('qa', 'app'),
    at('qa', 'db'),
  ]);
  expect(listed.stdout).toBe('live\n');
  expect(listed.stderr).toContain('missing: live. To generate them, run: terrafold stack generate');
  expect(
    rendered.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).inputs),
  ).toEqual(Array(4).fill({ n: 1 }));
  expect([graph, changed, listed, rendered].map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0]);
  expect(existsSync(box.path('live/.terragrunt-stack'))).toBe(false);

  const outputs = await box.run(['stack', 'output', '--format', 'json']);
  expect(JSON.parse(outputs.stdout)).toEqual({ dev: { db: {} }, qa: { db: {} } });
  expect(existsSync(box.path('catalog/env/.terragrunt-stack'))).toBe(false);
});

test('find names the units of a stack that is not generated as dependencies, and diff no template', async () => {
  const box = sandbox({
    ...units({ 'dev/part': '', 'dev/app': after('../net'), 'qa/app': '' }),
    'dev/net/terragrunt.stack.hcl': block('unit', 'a', '../part'),
  });
  const found = await box.run(['find', '--json', '--dependencies'], { cwd: 'dev' });
  expect(JSON.parse(found.stdout)).toEqual([
    { type: 'unit', path: 'app', dependencies: ['net/.terragrunt-stack/a'] },
    { type: 'stack', path: 'net' },
  ]);
  const compared = await box.run(['diff', 'dev', 'qa', '--no-outputs']);
  expect(compared.stdout).not.toContain('part');
  expect(compared.stdout).toContain('net/.terragrunt-stack/a');
});

describeWith(['tofu'], 'the safeguards', () => {
  test('pass over a template, and see the units of a stack that is not generated', async () => {
    const state = `remote_state {
      backend = "local"
      generate = { path = "b.tf", if_exists = "overwrite" }
      config = { path = "\${get_repo_root()}/only.tfstate" }
    }\n`;
    const box = sandbox({
      ...units({ base: '', part: state + after('../../../base') }),
      'base/main.tf': '',
      'part/main.tf': 'resource "terraform_data" "a" {}',
      'live/terragrunt.stack.hcl': block('unit', 'a', '../part'),
    });
    await box.commit();
    const applied = await box.run(['stack', 'run', 'apply', '--non-interactive'], { cwd: 'live' });
    expect(applied.exitCode, applied.stderr).toBe(0);
    box.remove('live/.terragrunt-stack');
    const destroyed = await box.run(['destroy', '-auto-approve', '--non-interactive'], { cwd: 'base' });
    expect(destroyed.stderr).toMatch(/left standing: \.\.\/live\/\.terragrunt-stack\/a \([^)]*\)\n/);
  });
});
