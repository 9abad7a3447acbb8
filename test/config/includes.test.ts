import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { dependenciesOf } from '../../src/config/dependencies/edges.ts';
import { warnOfDroppedFiles } from '../../src/config/dropped-files.ts';
import { UnitConfig } from '../../src/config/load/unit.ts';
import { runs } from '../hcl/syntax/grammar.ts';
import { configTree } from './rig.ts';

const UNIT = 'unit/terragrunt.hcl';
const AUTO = 'unit/terragrunt.autoinclude.hcl';
const include = (label, path, more = '') => `include "${label}" {\npath = "${path}"\n${more}\n}\n`;
const above = (name) => `include "up" { path = find_in_parent_folders("${name}") }\n`;
const dependency = (label, path) => `dependency "${label}" { config_path = "${path}" }\n`;
const generate = (path) => `generate "g" {\npath = "${path}"\nif_exists = "skip"\ncontents = ""\n}\n`;
const DEEP = 'merge_strategy = "deep"';
const inputsOf = async (files, dir = 'unit') => (await configTree(files).render(dir)).inputs;

async function edgesOf({ loader, box, context }) {
  const { targets, problems } = await dependenciesOf(new UnitConfig(loader, box.path(UNIT), context));
  expect(problems).toEqual([]);
  return targets.map(({ configPath }) => configPath.split(/[\\/]/).at(-2));
}

describe('the autoinclude file', () => {
  test('beats the unit by top-level key, and is no include', async () => {
    const config = await configTree({
      'root.hcl': 'inputs = { a = "root", b = "root" }',
      [UNIT]: `${above('root.hcl')}locals { n = "unit" }\nskip = true
        inputs = { b = local.n, c = { old = 1 }, key = path_relative_to_include() }`,
      [AUTO]: 'locals { n = "auto" }\ninputs = { c = { new = local.n } }\nprevent_destroy = true',
    }).render();
    expect(config.inputs).toEqual({ a: 'root', b: 'unit', c: { new: 'auto' }, key: 'unit' });
    expect(config).toMatchObject({ locals: { n: 'unit' }, prevent_destroy: true, skip: true });
  });

  test('replaces a dependency whole, adds paths, and shares its blocks', async () => {
    const tree = configTree(
      {
        ...Object.fromEntries(['new', 'p', 'q'].map((name) => [`${name}/terragrunt.hcl`, ''])),
        [UNIT]: `${dependency('d', '../gone')}dependencies { paths = ["../p"] }\nfeature "f" { default = 1 }
          inputs = { id = dependency.d.outputs.id, f = feature.f.value }`,
        [AUTO]: `${dependency('d', '../new')}dependencies { paths = ["../q"] }\nfeature "f" { default = 2 }`,
      },
      { outputs: { new: { id: 'real' } } },
    );
    expect(await edgesOf(tree)).toEqual(['new', 'p', 'q']);
    expect((await tree.render()).inputs).toEqual({ id: 'real', f: 2 });
  });

  test('spares only the inputs that it replaces from being evaluated', async () => {
    const files = { [UNIT]: 'inputs = merge({ a = values.a }, { b = values.b })' };
    expect(await inputsOf({ ...files, [AUTO]: 'inputs = { a = 1, b = 2 }' })).toEqual({ a: 1, b: 2 });
    expect(await configTree({ ...files, [AUTO]: 'inputs = { a = 1 }' }).error()).toContain('no values here');
  });

  test('is seen by a read of the unit, and not by an include or a read of another file', async () => {
    const inputs = await inputsOf({
      'other/terragrunt.hcl': 'inputs = { a = "own" }',
      'other/env.hcl': 'inputs = { a = "env" }',
      'other/terragrunt.autoinclude.hcl': 'inputs = { a = "auto" }',
      'extra.hcl': 'inputs = { b = "extra" }',
      [UNIT]: `${include('o', '../other/terragrunt.hcl')}inputs = {
        b = "unit", unit = read_config("../other").inputs.a, env = read_config("../other/env.hcl").inputs.a }`,
      [AUTO]: include('e', '../extra.hcl'),
    });
    expect(inputs).toEqual({ a: 'own', b: 'extra', unit: 'auto', env: 'env' });
  });
});

describe('nested includes', () => {
  test.each([
    ['', DEEP, { root: 1, mid: 1 }, { unit: 1 }],
    [DEEP, '', { mid: 1 }, { root: 1, unit: 1 }],
    [DEEP, 'merge_strategy = "no_merge"', { mid: 1 }, { unit: 1 }],
    ['merge_strategy = "no_merge"', DEEP, undefined, { unit: 1 }],
  ])('each block has its own strategy: [%s] over [%s]', async (outer, inner, a, b) => {
    const inputs = await inputsOf({
      'root.hcl': 'inputs = { a = { root = 1 }, b = { root = 1 } }',
      'mid.hcl': `${include('r', 'root.hcl', inner)}inputs = { a = { mid = 1 } }`,
      [UNIT]: `${include('m', '../mid.hcl', outer)}inputs = { b = { unit = 1 } }`,
    });
    expect(inputs).toEqual({ a, b });
  });

  test('each level may have one name, and paths are those of a direct include', async () => {
    const level = (name) =>
      `inputs = { ${name} = [path_relative_to_include(), path_relative_from_include()] }`;
    const files = {
      'common.hcl': `${level('top')}\nlocals { self = find_in_parent_folders("common.hcl") }`,
      'prod/common.hcl': above('common.hcl') + level('prod'),
      'prod/eu/common.hcl': `${above('common.hcl')}inputs = { up = path_relative_to_include("up") }`,
      'prod/eu/app/terragrunt.hcl': above('common.hcl'),
    };
    expect(await inputsOf(files, 'prod/eu/app')).toEqual({
      top: ['prod/eu/app', '../../..'],
      prod: ['eu/app', '../..'],
      up: 'eu/app',
    });
  });

  test('a file outside the parents finds those of the unit, and exposes what it has merged', async () => {
    const files = {
      'prod/env.hcl': 'locals { name = "prod" }\ninputs = { a = 1 }',
      'shared/app.hcl': `include "env" {\npath = find_in_parent_folders("env.hcl")\nexpose = true\n}
        locals { env = include.env.locals.name }`,
      'prod/app/terragrunt.hcl': `${include('app', '../../shared/app.hcl', 'expose = true')}
        inputs = { seen = [include.app.locals.env, include.app.inputs.a] }`,
    };
    expect(await inputsOf(files, 'prod/app')).toEqual({ a: 1, seen: ['prod', 1] });
  });

  test('a dependency at any depth is an edge, unless it is neither merged nor used', async () => {
    const tree = configTree({
      'vpc/terragrunt.hcl': '',
      'db/terragrunt.hcl': '',
      'vpc.hcl': dependency('vpc', '../vpc'),
      'db.hcl': dependency('db', '../db'),
      'mid.hcl': include('v', 'vpc.hcl') + include('d', 'db.hcl', 'merge_strategy = "no_merge"'),
      [UNIT]: above('mid.hcl'),
    });
    expect(await edgesOf(tree)).toEqual(['vpc']);
  });

  test('a cycle is named, also where the unit includes two of its files', async () => {
    const { error } = configTree({
      'a.hcl': include('b', 'b.hcl'),
      'b.hcl': include('a', 'a.hcl'),
      [UNIT]: include('a', '../a.hcl') + include('b', '../b.hcl'),
    });
    expect(await error()).toContain('in a cycle: a.hcl → b.hcl → a.hcl');
  });

  test('a chain may be longer than a chain of values', async () => {
    const link = (at) => [`${at}.hcl`, at === 300 ? 'inputs = { a = 1 }' : include('n', `${at + 1}.hcl`)];
    const files = Object.fromEntries(Array.from({ length: 301 }, (_, at) => link(at)));
    expect(await inputsOf({ ...files, [UNIT]: above('0.hcl') })).toEqual({ a: 1 });
  });

  test('any graph of includes with one strategy merges as the flat list of its files', async () => {
    const file = fc.record({
      keys: fc.subarray(['a', 'b', 'c']),
      includes: fc.shuffledSubarray([1, 2, 3, 4, 5], { maxLength: 3 }),
    });
    const settingsOf = (at, keys) => `
      inputs = { key${at} = path_relative_to_include(), ${keys.map((key) => `${key} = { all = [${at}], f${at} = 1 }`)} }
      terraform {
        ${[...keys, at].map((key) => `before_hook "${key}" {\ncommands = ["plan"]\nexecute = ["${at}"]\n}\n`).join('')}
      }`;
    const graphs = fc.array(file, { minLength: 6, maxLength: 6 });
    const property = fc.asyncProperty(graphs, fc.constantFrom('', DEEP), async (graph, strategy) => {
      const blocks = (list, folder) =>
        list.map((at) => include(at, `../${folder}/${at}.hcl`, strategy)).join('');
      const below = (at) => graph[at].includes.filter((other) => other > at);
      const order = new Set();
      const visit = (at) => (below(at).forEach(visit), order.add(at));
      below(0).forEach(visit);
      const files = {
        'a/nested/terragrunt.hcl': blocks(below(0), '../a'),
        'b/nested/terragrunt.hcl': blocks([...order], '../b'),
      };
      for (const at of order) {
        files[`a/${at}.hcl`] = blocks(below(at), 'a') + settingsOf(at, graph[at].keys);
        files[`b/${at}.hcl`] = settingsOf(at, graph[at].keys);
      }
      const { open, render } = configTree(files);
      const hooksOf = (dir) =>
        open(dir)
          .settings()
          .block('terraform')
          ?.blocks('before_hook')
          .map(({ name }) => name);
      expect(await render('a/nested')).toEqual(await render('b/nested'));
      expect(hooksOf('a/nested')).toEqual(hooksOf('b/nested'));
    });
    await fc.assert(property, runs(60));
  });
});

test('a repeated label merges both files and names the last, with a warning', async () => {
  const { render, messages } = configTree({
    'one.hcl': 'locals { n = 1 }\ninputs = { p = 1, q = 1 }',
    'two.hcl': 'inputs = { q = 2 }',
    [UNIT]: `${include('x', '../one.hcl', 'expose = true')}${include('x', '../two.hcl')}
      inputs = { n = try(include.x.locals.n, "hidden") }`,
  });
  expect((await render()).inputs).toEqual({ p: 1, q: 2, n: 'hidden' });
  expect(messages).toEqual([expect.stringContaining('hcl:5: This file has more than one include "x"')]);
});

test.each([
  ['two includes', { 'two.hcl': generate('two.tf') }, 1],
  ['two includes with one path', { 'two.hcl': generate('./one.tf') }, 0],
  ['a file and its own include', { 'two.hcl': include('o', 'one.hcl') + generate('two.tf') }, 0],
  ['an include and the autoinclude file', { 'two.hcl': '', [AUTO]: generate('two.tf') }, 0],
])('one generate name in %s', async (_, files, count) => {
  const { open, messages } = configTree({
    'one.hcl': generate('one.tf'),
    [UNIT]: include('one', '../one.hcl') + include('two', '../two.hcl'),
    ...files,
  });
  const unit = open();
  await unit.resolve(() => warnOfDroppedFiles(unit));
  expect(messages).toEqual(Array(count).fill(expect.stringContaining('so one.tf is not generated')));
});
