import { readdirSync, renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { localStore } from '../../src/backends/local/local.ts';
import { moveState } from '../../src/backends/move.ts';
import { addressOf } from '../../src/backends/registry.ts';
import { startConsul } from '../support/consul.ts';
import { describeWith, sandbox } from '../support/index.ts';
import { httpRoot, project, reader, remoteState, stateServer, stateText, unit } from './rig.ts';

// The fewest iterations that OpenTofu takes: it derives the key for each command.
const ENCRYPTED =
  'encryption = { key_provider = "pbkdf2", passphrase = "long enough to be accepted", iterations = 200000 }';
const localRoot = (more = '') => ({
  'root.hcl': remoteState(
    'local',
    'path = "${get_parent_terragrunt_dir()}/states/${path_relative_to_include()}.tfstate"',
    more,
  ),
});
const idSeen = async (box) => (await box.ok('exec -- printenv TF_VAR_id', 'reader')).stdout.trim();

describeWith(['tofu'], 'backends', () => {
  it('http: serves outputs, never mocks after a refusal, and moves through the engine', async () => {
    const server = await stateServer();
    const box = project({ ...httpRoot(server), ...unit('old'), ...reader('reader', 'old') });
    expect(await idSeen(box)).toBe('mock');
    await box.ok('apply -auto-approve', 'old');
    expect(await idSeen(box)).toBe('real');
    server.status = 403;
    expect(await box.cli('plan', 'reader')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/Cannot read the outputs[^]*invalid auth/),
    });
    server.status = undefined;

    renameSync(box.path('old'), box.path('new'));
    await box.ok('backend migrate old new');
    expect(JSON.parse(server.states.get('/old')).resources).toEqual([]);
    await box.ok('plan -detailed-exitcode', 'new');
  });

  it.each(['cloud', 'backend "remote"'])(
    '%s: is left to the engine, whose failure selects no mocks',
    async (block) => {
      const { url } = await stateServer();
      const box = project({
        'a/terragrunt.hcl': 'terraform { source = "../module" }',
        'a/terraform.tfstate': stateText(),
        'module/main.tf': `terraform {\n${block} {\nhostname = "${new URL(url).host}"\norganization = "o"\nworkspaces { name = "w" }\n}\n}`,
        ...reader('reader', 'a'),
      });
      expect(await box.cli('plan', 'reader')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/Cannot read the outputs[^]*discovery document/),
      });
    },
  );

  it('encrypts a state, reads its outputs, and moves it to a unit without encryption', async () => {
    const server = await stateServer();
    const box = project({ ...localRoot(ENCRYPTED), ...unit('a'), ...unit('b'), ...reader('reader', 'a') });
    box.write('b/terragrunt.hcl', remoteState('http', `address = "${server.url}/b"`));
    await box.ok('apply -auto-approve', 'a');
    expect(box.read('states/a.tfstate')).toContain('encrypted_data');
    expect(await idSeen(box)).toBe('real');
    await box.ok('backend migrate a b');
    expect(JSON.parse(server.states.get('/b')).outputs.id.value).toBe('real');
  });

  it('local: finds and moves a state, and keeps a backup', async () => {
    const box = project({ ...localRoot(), ...unit('old') });
    await box.ok('apply -auto-approve', 'old');
    renameSync(box.path('old'), box.path('new'));
    expect((await box.ok('backend orphans')).stdout).toBe('states/old.tfstate\t1 resource\n');
    await box.ok('backend migrate old new');
    expect(readdirSync(box.path('states')).join()).toMatch(/^new\.tfstate,old\.tfstate\.\d+\.backup$/);
    await box.ok('plan -detailed-exitcode', 'new');
    expect((await box.ok('backend orphans')).stdout).toBe('');
    expect((await box.cli('backend migrate old new')).stderr).toContain('no state to move');
  });

  it.each([
    ['gcs', 'universe_domain = "a"\nproject = "p"', 'universe_domain'],
    ['azurerm', 'key = "k"\nlocation = "l"\nskip_container_creation = true', 'key'],
  ])('%s: gets only its own keys, and is not bootstrapped', async (type, config, kept) => {
    const box = project({ 'root.hcl': remoteState(type, config), ...unit('a') });
    await box.ok('info print', 'a');
    expect(box.read('a/backend.tf').match(/\w+(?= +=)/g)).toEqual([kept]);
    expect(await box.cli('backend bootstrap', 'a')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('yourself'),
    });
  });
});

it.each([
  ['https://me:p@ss@host/state', 'https://host/state'],
  ['https://host/state?user=me@example.com&token=secret', 'https://host/state'],
  ['https://host/app@prod/state', 'https://host/app@prod/state'],
])('shows the http state %s as %s', (TF_HTTP_ADDRESS, shown) => {
  expect(addressOf('http', new Map(), undefined, { TF_HTTP_ADDRESS }).shown).toBe(shown);
});

describeWith(['tofu', 'consul'], 'a backend whose workspaces only the engine can list', () => {
  it('has each of them moved', async () => {
    const address = await startConsul();
    const root = remoteState(
      'consul',
      `address = "${address}"\nscheme = "http"\npath = path_relative_to_include()`,
    );
    const box = project({ 'root.hcl': root, ...unit('new') });
    const at = (key) => `http://${address}/v1/kv/${key}?raw`;
    const held = async (key) => (await (await fetch(at(key))).json()).outputs.id?.value;
    await fetch(at('old'), { method: 'PUT', body: stateText('first') });
    await fetch(at('old-env:blue'), { method: 'PUT', body: stateText('second') });
    await box.ok('backend migrate old new');
    const keys = ['new', 'new-env:blue', 'old', 'old-env:blue'];
    expect(await Promise.all(keys.map(held))).toEqual(['first', 'second', undefined, undefined]);
  });
});

describe('moving a state', () => {
  it('keeps the original when the copy reads back otherwise', async () => {
    const box = sandbox({ old: stateText('a') });
    const target = localStore(box.path('new'));
    const faulty = { ...target, write: () => target.write(stateText('b')) };
    await expect(moveState({ from: localStore(box.path('old')), to: faulty })).rejects.toThrow(
      'does not read back',
    );
    expect(box.read('old')).toBe(stateText('a'));
  });

  it('lists no orphan while a unit cannot be evaluated', async () => {
    const box = project({ ...localRoot(), ...unit('a', 'inputs = {'), 'states/a.tfstate': stateText() });
    expect(await box.cli('backend orphans')).toMatchObject({ exitCode: 1, stdout: '' });
  });
});
