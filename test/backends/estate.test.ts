import { describe, expect, it } from 'vitest';
import { inventoryOf } from '../../src/engine/state/inventory.ts';
import { parseState } from '../../src/engine/state/state.ts';
import { cloudStorage } from '../support/cloud-storage.ts';
import { describeWith } from '../support/index.ts';
import { httpRoot, project, remoteState, stateServer, unit } from './rig.ts';

const resource = (type, instance, mode = 'managed') => ({
  mode,
  type,
  name: 'it',
  provider: 'provider["terraform.io/builtin/terraform"]',
  instances: [instance],
});
const stateOf = (resources, outputs = {}) =>
  JSON.stringify({ version: 4, serial: 1, lineage: 'l', outputs, resources });
const withId = (id) => stateOf([resource('terraform_data', { attributes: { id, input: 'other' } })]);
const attr = (value) => ({ type: 'get_attr', value });
const listed = (...given) => inventoryOf(parseState(stateOf(...given), 'state'));

describe('the inventory of a state', () => {
  it.each([
    ['is marked', 'x_y', { id: '!' }, [[attr('id')]]],
    ['holds a marked value', 'x_y', { id: 'db:hunter22', name: 'hunter22' }, [[attr('name')]]],
    [
      'holds a marked part of a dynamic value',
      'x_y',
      { id: 'a/hunter22', input: { value: { k: 'hunter22' }, type: ['map', 'string'] } },
      [[attr('input'), { type: 'index', value: { value: 'k', type: 'string' } }]],
    ],
    ['is a key of a marked map', 'x_y', { id: 'tok-9f8e7d6c', by: { 'tok-9f8e7d6c': true } }, [[attr('by')]]],
    ['holds an unmarked password', 'x_y', { id: 'u:hunter22', auth: [{ password: 'hunter22' }] }, undefined],
    ['is the generated value', 'random_string', { id: 'hunter22' }, []],
    ['is a signed URL', 'x_y', { id: 'https://host/a?sig=hunter22' }, []],
  ])('hides an id that %s', (_, type, attributes, sensitive_attributes) => {
    expect(listed([resource(type, { attributes, sensitive_attributes })])).toEqual([
      { address: `${type}.it`, id: null, sensitive: true },
    ]);
  });

  it('hides the secrets of outputs and data sources, in keys too, and no other id', () => {
    const resources = [
      resource('vault', { attributes: { id: 'v', token: 'hunter22' } }, 'data'),
      resource('a', { index_key: 'hunter22', attributes: { id: 'x-swordfish' } }),
      resource('b', {
        index_key: 'k',
        attributes: { id: 'db-1', password: 'p' },
        sensitive_attributes: [[attr('password')]],
      }),
    ];
    expect(listed(resources, { o: { value: 'swordfish', type: 'string', sensitive: true } })).toEqual([
      { address: 'a.it[(sensitive)]', id: null, sensitive: true },
      { address: 'b.it["k"]', id: 'db-1', sensitive: false },
    ]);
  });
});

const INFO = JSON.stringify({
  ID: 'abc',
  Who: 'me@host',
  Operation: 'OperationTypeApply',
  Created: '2020-01-02T03:04:05Z',
});

describeWith(['tofu'], 'resources and backend locks', () => {
  it('search local states, and name one that is damaged', async () => {
    const box = project({
      'root.hcl': '',
      ...unit('a'),
      ...unit('b'),
      ...unit('new'),
      ...unit(
        'c',
        'terraform {\nextra_arguments "s" {\ncommands = ["apply"]\narguments = ["-state=x"]\n}\n}',
      ),
      'a/terraform.tfstate': withId('VPC-1'),
      'a/.terraform.tfstate.lock.info': INFO,
      'b/terraform.tfstate': '{"password": hunter22',
    });
    const found = await box.cli('resources vpc-1');
    expect(found).toMatchObject({ exitCode: 1, stdout: 'a  terraform_data.it  VPC-1\n' });
    expect(found.stderr).toContain('leaves out 2 units: b, c');
    expect(found.stderr).not.toContain('hunter22');
    expect((await box.ok('resources other --filter a')).stdout).toBe('');
    expect((await box.ok('backend locks --filter a')).stdout).toMatch(
      /by me@host, for apply\n.*2020-01-02 03:04:05 UTC[^]*rm a\/.terraform.tfstate.lock.info\n$/,
    );
  });

  it('read through the engine, where no lock can be seen', async () => {
    const server = await stateServer();
    server.states.set('/a', withId('i-1'));
    const box = project({ ...httpRoot(server), ...unit('a') });
    expect(JSON.parse((await box.ok('resources --format json')).stdout)).toEqual({
      version: 1,
      complete: true,
      resources: [{ unit: 'a', address: 'terraform_data.it', id: 'i-1', sensitive: false }],
      unread: [],
    });
    const locks = await box.cli('backend locks --format json');
    expect([locks.exitCode, JSON.parse(locks.stdout)]).toMatchObject([
      1,
      { complete: false, unread: [{ unit: 'a', reason: expect.stringContaining('the http backend') }] },
    ]);
  });

  it('name a GCS lock by its generation, and write nothing', async () => {
    const gcs = await cloudStorage();
    gcs.create('b');
    gcs.put('b', 'a/default.tflock', INFO);
    const methods = new Set();
    gcs.intercept = (request) => void methods.add(request.split(' ')[0]);
    const root = remoteState('gcs', 'bucket = "b"\nprefix = path_relative_to_include()');
    const box = project({ 'root.hcl': root, ...unit('a'), ...unit('free') }, gcs.env);
    const { generation } = gcs.get('b', 'a/default.tflock');
    expect(JSON.parse((await box.ok('backend locks --format json')).stdout).locks).toMatchObject([
      { unit: 'a', who: 'me@host', unlock: `terrafold force-unlock ${generation} --working-dir a` },
    ]);
    expect([...methods]).toEqual(['GET']);
  });

  it('give a command that frees the lock of a unit that is not generated', async () => {
    const gcs = await cloudStorage();
    gcs.create('b');
    gcs.put('b', 'live/.terragrunt-stack/a/default.tfstate', stateOf([]));
    gcs.put('b', 'live/.terragrunt-stack/a/default.tflock', INFO);
    const root = remoteState('gcs', 'bucket = "b"\nprefix = path_relative_to_include()');
    const stack = 'unit "a" {\nsource = "../template"\npath = "a"\n}';
    const box = project(
      { 'root.hcl': root, ...unit('template'), 'live/terragrunt.stack.hcl': stack },
      gcs.env,
    );
    const locks = async () => JSON.parse((await box.ok('backend locks --format json')).stdout).locks;
    const [{ unlock }] = await locks();
    for (const command of unlock.split(' && '))
      await box.ok(command.replace('terrafold ', '').replace('force-unlock', 'force-unlock -force'));
    expect(await locks()).toEqual([]);
  });
});
