import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { dependenciesOf } from '../../src/config/dependencies/edges.ts';
import { mockUsesIn, refusalToApply } from '../../src/config/dependencies/mocks.ts';
import { outputReadsOf } from '../../src/config/dependencies/output-reads.ts';
import { renderHcl } from '../../src/config/render.ts';
import { outputMatcher } from '../../src/graph/filter/uses.ts';
import { configTree } from './rig.ts';

const part = (kind, name, more = '') =>
  `${kind} "${name}" {\nsource = "../x"\npath = "at-${name}"\n${more}\n}\n`;
const DB = 'net/.terragrunt-stack/at-db';
const VPC = 'net/.terragrunt-stack/at-vpc';
const DNS = 'net/.terragrunt-stack/at-edge/.terragrunt-stack/at-dns';
const STACK = {
  'net/terragrunt.stack.hcl': part('unit', 'vpc') + part('unit', 'db') + part('stack', 'edge'),
  'net/.terragrunt-stack/at-edge/terragrunt.stack.hcl': part('unit', 'dns'),
  ...Object.fromEntries([DB, VPC, DNS].map((dir) => [`${dir}/terragrunt.hcl`, ''])),
};
const PARTLY = { [VPC]: { id: 'v' }, [DNS]: { id: 'n' } };
const MOCKS =
  'mock_outputs = { vpc = { id = "mock", more = "mock" }, db = { id = "mock" }, off = { id = "mock" } }';
const strategy = (name) => `${MOCKS}\nmock_outputs_merge_strategy_with_state = "${name}"`;

const onStack = (settings, value, options = {}, files = {}) =>
  configTree(
    {
      ...STACK,
      'unit/terragrunt.hcl': `dependency "net" {\nconfig_path = "../net"\n${settings}\n}\ninputs = { x = ${value} }`,
      ...files,
    },
    options,
  );

async function edges({ open, box }) {
  const unit = open('unit', { readOutputs: undefined });
  const { targets, problems } = await dependenciesOf(unit);
  return {
    to: targets.map(({ configPath }) => path.relative(box.root, path.dirname(configPath))),
    said: [...problems, ...unit.warnings].map(({ summary }) => summary),
  };
}

const refusal = ({ open }, more = {}) =>
  open('unit', more).resolve((settings) => refusalToApply(mockUsesIn(settings))?.summary);

describe('a dependency on a stack', () => {
  test.each([
    'dependency "net" { config_path = "../net" }',
    'dependency "net" { config_path = "../net/terragrunt.stack.hcl" }',
    'dependencies { paths = ["../net"] }',
  ])('waits for each of its units: %s', async (text) => {
    expect(await edges(configTree({ ...STACK, 'unit/terragrunt.hcl': text }))).toEqual({
      to: [VPC, DB, DNS],
      said: [],
    });
  });

  const edge = { dns: { id: 'n' } };
  test.each([
    ['', { vpc: { id: 'v' }, edge }],
    [MOCKS, { vpc: { id: 'v' }, db: { id: 'mock' }, edge }],
    [`${MOCKS}\nmock_outputs_allowed_terraform_commands = ["init"]`, { vpc: { id: 'v' }, edge }],
    [strategy('shallow'), { vpc: { id: 'v' }, db: { id: 'mock' }, off: { id: 'mock' }, edge }],
    [
      strategy('deep_map_only'),
      { vpc: { id: 'v', more: 'mock' }, db: { id: 'mock' }, off: { id: 'mock' }, edge },
    ],
  ])('that is partly applied gives outputs by label, with %j', async (settings, x) => {
    const { render } = onStack(settings, 'dependency.net.outputs', { outputs: PARTLY });
    expect((await render()).inputs).toEqual({ x });
  });

  test.each([
    ['', 'try(dependency.net.outputs.vpc.id, "")', {}, 'net has no outputs'],
    ['', 'dependency.net.outputs.db.id', PARTLY, 'at-db has no outputs'],
    ['', 'dependency.net.outputs.vcp.id', PARTLY, 'has no unit "vcp"'],
    ['', 'dependency.net.outputs.vpc.ip', PARTLY, 'keeps no output whose value is null'],
    ['', 'dependency.net.inputs', PARTLY, 'is a stack, which has no inputs'],
    ['mock_outputs = { db = "x" }', 'dependency.net.outputs.db', PARTLY, 'unit "db" must be an object'],
  ])('explains %j with %s', async (settings, value, outputs, message) => {
    expect(await onStack(settings, value, { outputs }).error()).toContain(message);
  });

  test('refuses a unit and a stack of one name', async () => {
    const clash = part('unit', 'vpc') + 'stack "vpc" {\nsource = "../x"\npath = "at-edge"\n}';
    const { error } = onStack('', 'dependency.net.outputs.vpc', {}, { 'net/terragrunt.stack.hcl': clash });
    expect(await error()).toContain('both a unit and a stack named "vpc"');
  });

  test('lets an apply take real outputs, and no mock beside them', async () => {
    const options = { command: 'apply', outputs: PARTLY };
    expect(await refusal(onStack(MOCKS, 'dependency.net.outputs.vpc.id', options))).toBeUndefined();
    expect(await refusal(onStack(MOCKS, 'dependency.net.outputs.db.id', options))).toContain('a mock');
  });

  test('never takes a unit that is not generated for one with no outputs', async () => {
    const bare = onStack('', 'try(dependency.net.outputs.db.id, "")', { outputs: PARTLY });
    bare.box.remove(DB);
    expect(await bare.error()).toMatch(/terrafold stack generate --working-dir .*net/);
    expect(await edges(bare)).toEqual({
      to: [VPC, DNS],
      said: [expect.stringContaining('is not generated')],
    });

    const allowed = `${MOCKS}\nmock_outputs_allowed_terraform_commands = ["apply"]`;
    const mocked = onStack(allowed, 'dependency.net.outputs.db.id', { command: 'apply' });
    mocked.box.remove(DB);
    expect(await refusal(mocked)).toContain('without the outputs of dependency "net"');
  });

  test('is found by uses=', async () => {
    const { open, box } = onStack('', 'dependency.net.outputs.edge.dns.id');
    const unit = open('unit', { readOutputs: undefined });
    const reads = await unit.resolve(() => outputReadsOf(unit));
    const uses = (value) => reads.some((read) => outputMatcher(value, box.root)(read) === 'yes');
    const found = ['net', './net', 'net.id', 'net.edge', 'dependency.net.outputs.edge.dns.id', 'at-dns.id'];
    expect([...found, 'net.vpc', 'at-vpc', 'net.edge.dns.name'].filter(uses)).toEqual(found);
  });
});

describe('a dependency with an expansion', () => {
  const outputs = { 'db-0': { id: 'zero' }, 'db-1': { id: 'one' } };
  const block = (expansion, index, more = '') =>
    `dependency "db" {\nexpansion {\n${expansion}\n}\nconfig_path = "../db-\${${index}}"\n${more}\n}\n`;
  const tree = (text, files = {}) =>
    configTree(
      { 'db-0/terragrunt.hcl': '', 'db-1/terragrunt.hcl': '', 'unit/terragrunt.hcl': text, ...files },
      { outputs },
    );
  const ALL = 'inputs = { for key, db in dependency.db : key => try(db.outputs.id, "off") }';

  test.each([
    [block('count = 2', 'count.index'), { 0: 'zero', 1: 'one' }, ['db-0', 'db-1']],
    [block('for_each = { a = 1 }', 'each.value'), { a: 'one' }, ['db-1']],
    [
      block('for_each = toset(["0", "9"])', 'each.key', 'enabled = each.key == "0"'),
      { 0: 'zero', 9: 'off' },
      ['db-0'],
    ],
    [block('count = 0', 'count.index'), {}, []],
  ])('gives instances by key, also once rendered: %s', async (text, inputs, to) => {
    const { open, render, box } = tree(text + ALL);
    expect((await render()).inputs).toEqual(inputs);
    const unit = open();
    const rendered = await unit.resolve(() => renderHcl(unit.file));
    expect(await edges({ open, box })).toEqual({ to, said: [] });
    expect(await edges(tree(rendered))).toEqual({ to, said: [] });
  });

  test('takes mocks for each instance from a deep merge', async () => {
    const { render } = tree(
      `include {\npath = "../root.hcl"\nmerge_strategy = "deep"\n}\ndependency "db" {\nskip_outputs = true\nmock_outputs = { id = "m\${count.index}" }\n}\n${ALL}`,
      { 'root.hcl': block('count = 2', 'count.index') },
    );
    expect((await render()).inputs).toEqual({ 0: 'm0', 1: 'm1' });
  });

  test('reads only the instance that is named', async () => {
    const unit = tree(
      `${block('count = 2', 'count.index')}inputs = { x = dependency.db[1].outputs.id }`,
    ).open();
    const reads = await unit.resolve(() => outputReadsOf(unit));
    expect(reads).toMatchObject([{ configPath: expect.stringContaining('db-1'), output: 'id' }]);
  });

  test('has no outputs of its own', async () => {
    const { error } = tree(`${block('count = 2', 'count.index')}inputs = dependency.db.outputs`);
    expect(await error()).toContain('Read one as dependency.db[KEY].outputs');
  });

  test('may not share its label', async () => {
    const { said } = await edges(
      tree(`${block('count = 1', 'count.index')}dependency "db" { config_path = "../db-1" }`),
    );
    expect(said).toEqual(['There is more than one dependency "db" block']);
  });
});

test('a repeated label is warned of, and both blocks order the run', async () => {
  const text = ['a', 'b'].map((dir) => `dependency "d" { config_path = "../${dir}" }\n`).join('');
  expect(
    await edges(configTree({ 'a/terragrunt.hcl': '', 'b/terragrunt.hcl': '', 'unit/terragrunt.hcl': text })),
  ).toEqual({
    to: ['a', 'b'],
    said: ['There is more than one dependency "d" block'],
  });
});

test('a disabled dependency needs no path', async () => {
  const tree = configTree({
    'unit/terragrunt.hcl':
      'dependency "d" {\nenabled = false\nconfig_path = find_in_parent_folders("absent")\n}',
  });
  expect((await tree.render()).dependency.d.config_path).toBeNull();
  expect(await tree.open().resolve(mockUsesIn)).toEqual([]);
});

test('try() catches a dependency of a read file that leads nowhere', async () => {
  const { render } = configTree({
    'shared/common.hcl':
      'dependency "d" { config_path = "../absent" }\ninputs = { x = dependency.d.outputs.id }',
    'unit/terragrunt.hcl':
      'inputs = try(read_terragrunt_config("../shared/common.hcl").inputs, { x = "none" })',
  });
  expect((await render()).inputs).toEqual({ x: 'none' });
});

test.each([
  ['', 'dependency.d.outputs.id'],
  ['', 'try(dependency.d.outputs.id, "default")'],
  ['', '[for id in dependency.d.outputs.ids : upper(id)]'],
  [
    'mock_outputs = { id = "m" }\nmock_outputs_allowed_terraform_commands = ["apply"]',
    'dependency.d.outputs.id',
  ],
])('no apply takes a skipped output: %j %s', async (settings, value) => {
  const text = `dependency "d" {\nconfig_path = "../d"\n${settings}\n}\ninputs = { x = ${value} }`;
  const tree = configTree({ 'd/terragrunt.hcl': '', 'unit/terragrunt.hcl': text }, { command: 'apply' });
  expect(await refusal(tree, { skipsOutputs: true })).toContain('input "x" would be set without the outputs');
});
