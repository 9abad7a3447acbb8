import { generateKeyPairSync } from 'node:crypto';
import { renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { lockOwner } from '../../src/backends/common/lock-owner.ts';
import { gcsBackend } from '../../src/backends/gcs/gcs.ts';
import { moveState } from '../../src/backends/move.ts';
import { addressOf, parseAddress } from '../../src/backends/registry.ts';
import { fromJson } from '../../src/hcl/values/json.ts';
import { Caches } from '../../src/support/cache.ts';
import { record } from '../moves/rig.ts';
import { cloudStorage } from '../support/cloud-storage.ts';
import { corporateNetwork } from '../support/corporate-network.ts';
import { describeWith, sandbox, serve } from '../support/index.ts';
import { project, reader, remoteState, stateText, unit } from './rig.ts';

const entries = (settings) => fromJson(JSON.stringify(settings)).entries;
const problem = (fields) => ({ problem: fields });
const containing = (text) => expect.stringContaining(text);

/** The backend in process, with a bucket `b` unless `resource` is null. */
async function rig(resource = {}) {
  const gcs = await cloudStorage();
  if (resource) gcs.create('b', resource);
  const requester = (env) => ({
    loader: { caches: new Caches(), options: { processes: { stopped: new AbortController().signal } } },
    // Whatever is not meant for the stand-in meets a proxy that is not there.
    env: { ...gcs.env, HTTPS_PROXY: 'http://127.0.0.1:9', ...env },
  });
  const address = (settings) => addressOf('gcs', entries({ bucket: 'b', ...settings }), undefined, {});
  const logged = [];
  const log = (level, text) => logged.push(`${level}: ${text}`);
  return Object.assign(gcs, {
    logged,
    open: (prefix, settings = {}, env = {}) =>
      gcsBackend.direct.open(address({ prefix, ...settings }), requester(env)),
    bootstrap: (config, options = {}) =>
      gcsBackend.bootstrap(entries({ bucket: 'b', ...config }), requester({}), options, log),
  });
}

/** Carries out the first request of each kind that changes something, and answers it with 500. */
function failingAfterwards() {
  const seen = new Set();
  const intercept = (request, carryOut) => {
    if (request.startsWith('GET') || seen.has(request)) return undefined;
    seen.add(request);
    carryOut();
    return 500;
  };
  return { seen, intercept };
}

function keyFor({ url }) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  return { type: 'service_account', client_email: 'a@example.com', private_key, token_uri: `${url}/token` };
}

/** The IAM credentials API, behind a proxy that leads nowhere else. It takes only the token `own`. */
async function iamCredentials(gcs, own) {
  const asked = [];
  const answer = async (request, response) => {
    const { delegates } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    asked.push({ url: request.url, delegates });
    const isAllowed = request.headers.authorization === `Bearer ${own}`;
    const body = isAllowed
      ? { accessToken: gcs.token, expireTime: new Date(Date.now() + 3_600_000).toISOString() }
      : { error: { code: 403, status: 'PERMISSION_DENIED', message: 'getAccessToken is denied' } };
    response
      .writeHead(isAllowed ? 200 : 403, { 'content-type': 'application/json' })
      .end(JSON.stringify(body));
  };
  const { proxy, ca } = await corporateNetwork(answer, { host: 'iamcredentials.googleapis.com' });
  return { asked, env: { HTTPS_PROXY: `http://${proxy}`, SSL_CERT_FILE: ca } };
}

describe('a state in GCS', () => {
  it('is found after an empty page of a listing', async () => {
    const gcs = Object.assign(await rig(), { startsWithEmptyPage: true });
    gcs.put('b', 'a/default.tfstate', 'state');
    expect(await (await gcs.open('a')).delete()).toContain('is deleted');
    expect(gcs.names('b')).toEqual([]);
  });

  it.runIf(process.platform === 'linux')(
    'is freed of the lock of a killed run, and of no other',
    async () => {
      const gcs = await rig();
      const store = await gcs.open('a');
      const lock = (Terrafold) => gcs.put('b', 'a/default.tflock', JSON.stringify({ Terrafold }));
      const dead = { ...lockOwner(), started: '1' };
      for (const owner of [lockOwner(), { ...dead, space: 'elsewhere' }, undefined]) {
        lock(owner);
        await store.freeAbandonedLocks();
        await expect(store.locked(async () => {})).rejects.toThrow('is locked');
      }
      for (const free of [() => store.freeAbandonedLocks(), () => store.locked(async () => {})]) {
        lock(dead);
        await free();
        expect(gcs.names('b')).toEqual([]);
      }
    },
  );

  it('is absent only where its bucket can be seen', async () => {
    const gcs = await rig();
    expect(await (await gcs.open('a')).read()).toBeUndefined();
    await expect((await gcs.open('a', { bucket: 'none' })).read()).rejects.toMatchObject(
      problem({ detail: containing('bucket does not exist'), fix: containing('--backend-bootstrap') }),
    );
    await expect((await gcs.open('a', { access_token: 'wrong' })).read()).rejects.toMatchObject(
      problem({ detail: 'The server answered 401. Invalid Credentials' }),
    );
  });

  it('is neither replaced nor deleted once another has written it', async () => {
    const gcs = await rig();
    const store = await gcs.open('ü &+%?#');
    await store.write('first');
    gcs.put('b', 'ü &+%?#/default.tfstate', 'theirs');
    for (const change of [() => store.write('ours'), () => store.write('ours'), () => store.retire()])
      await expect(change()).rejects.toMatchObject(problem({ fix: containing('has changed it') }));
    expect(await store.read()).toBe('theirs');
  });

  it('moves although every change is carried out and then answered with 500', async () => {
    const gcs = await rig();
    gcs.put('b', 'old/default.tfstate', stateText());
    const { seen, intercept } = failingAfterwards();
    gcs.intercept = intercept;
    await moveState({ from: await gcs.open('old'), to: await gcs.open('new') });
    expect(seen.size).toBe(6);
    expect(gcs.names('b')).toEqual(['new/default.tfstate']);
    expect(gcs.get('b', 'new/default.tfstate').text).toBe(stateText());
  });

  it('keeps the lock that another takes while our unlock is retried', async () => {
    const gcs = await rig();
    gcs.intercept = (request, carryOut) => {
      if (!request.startsWith('DELETE')) return undefined;
      gcs.intercept = undefined;
      carryOut();
      gcs.put('b', 'a/default.tflock', 'theirs');
      return 500;
    };
    await (await gcs.open('a')).locked(async () => {});
    expect(gcs.get('b', 'a/default.tflock').text).toBe('theirs');
  });

  it('is not said to be left locked when the lock was refused', async () => {
    const store = await (await rig()).open('a', { access_token: 'wrong' });
    await expect(store.locked(async () => {})).rejects.toMatchObject(
      problem({ summary: containing('Cannot lock'), detail: 'The server answered 401. Invalid Credentials' }),
    );
  });

  it('is named by its address, with its workspace', () => {
    for (const text of ['gs://b/default.tfstate', 'gs://b/a/b/blue.tfstate'])
      expect(parseAddress(text, '/', undefined, {}).shown).toBe(text);
    for (const text of ['gs://b/a', 'gs://b/a//default.tfstate', 'gs://b/../default.tfstate'])
      expect(() => parseAddress(text, '/', undefined, {})).toThrow('is not the address');
  });
});

describe('Google credentials', () => {
  const noToken = { GOOGLE_OAUTH_ACCESS_TOKEN: undefined };

  it('come from a key, a user or a federated identity, and are exchanged once', async () => {
    const gcs = await rig();
    gcs.put('b', 'a/default.tfstate', 'state');
    const token_uri = `${gcs.url}/token`;
    const key = keyFor(gcs);
    const user = {
      type: 'authorized_user',
      client_id: 'i',
      client_secret: 's',
      refresh_token: 'r',
      token_uri,
    };
    const box = sandbox({ 'my key.json': `\uFEFF${JSON.stringify(key)}\r\n`, oidc: 'subject' });
    const federated = {
      type: 'external_account',
      audience: 'pool',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: token_uri,
      credential_source: { file: box.path('oidc') },
    };
    box.write('federated.json', JSON.stringify(federated));
    for (const [settings, env, grant] of [
      [{ credentials: box.path('my key.json') }, { GOOGLE_CREDENTIALS: JSON.stringify(user) }, 'jwt-bearer'],
      [{}, { GOOGLE_BACKEND_CREDENTIALS: JSON.stringify(user), GOOGLE_CREDENTIALS: '{' }, 'refresh_token'],
      [{}, { GOOGLE_APPLICATION_CREDENTIALS: box.path('federated.json') }, 'token-exchange'],
    ]) {
      const store = await gcs.open('a', settings, { ...noToken, ...env });
      expect([await store.read(), await store.read()]).toEqual(['state', 'state']);
      expect(gcs.tokenRequests.splice(0)).toMatchObject([{ grant_type: containing(grant) }]);
    }
  });

  it("impersonate an account, with the key's token_uri kept for its own token", async () => {
    const gcs = await rig();
    gcs.put('b', 'a/default.tfstate', 'state');
    const iam = await iamCredentials(gcs, 'own');
    const { url } = await serve((_, response) =>
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end('{"access_token":"own","expires_in":3600}'),
    );
    const user = {
      type: 'authorized_user',
      client_id: 'i',
      client_secret: 's',
      refresh_token: 'r',
      token_uri: url,
    };
    const ofGcloud = {
      type: 'impersonated_service_account',
      source_credentials: user,
      service_account_impersonation_url:
        'https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/a@p:generateAccessToken',
    };
    const other = { GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: 'other@p' };
    for (const [settings, env] of [
      [{ access_token: 'own', impersonate_service_account: 'a@p' }, other],
      [
        { credentials: JSON.stringify(user) },
        { ...other, GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT: 'a@p' },
      ],
      [{ credentials: JSON.stringify(ofGcloud) }, {}],
    ]) {
      const store = await gcs.open('a', settings, { ...noToken, ...iam.env, ...env });
      expect([await store.read(), await store.read()]).toEqual(['state', 'state']);
      expect(iam.asked.splice(0)).toMatchObject([{ url: containing('/a@p:generateAccessToken') }]);
    }

    const refused = await gcs.open('a', {}, { ...iam.env, ...other });
    for (const attempt of [refused.read, refused.read])
      await expect(attempt()).rejects.toMatchObject(
        problem({ detail: containing('getAccessToken is denied') }),
      );
    expect(iam.asked).toHaveLength(1);
  });

  it("are not sought where they rest on the unit's own AWS variables", async () => {
    const credentials = JSON.stringify({ credential_source: { environment_id: 'aws1' } });
    const opening = (await rig()).open('a', { credentials }, { ...noToken, AWS_ACCESS_KEY_ID: 'own' });
    await expect(opening).rejects.toThrow('only the unit has');
  });

  it.each([
    [{ credentials: '{ "private_key": hush }' }, 'not a JSON object'],
    [{ credentials: '/hush' }, 'no Google credentials in the file'],
    [{ credentials: '{ "type": "service_account", "private_key": "hush" }' }, 'client_email'],
    [{ access_token: 'hush\nhush' }, 'authorization'],
  ])('stay out of the error for %j', async (settings, cause) => {
    const reading = (await rig()).open('a', settings, noToken).then((store) => store.read());
    const shown = JSON.stringify((await reading.catch((error) => error)).problem);
    expect(shown).toContain(cause);
    expect(shown).not.toContain('hush');
  });
});

describe('bootstrap of GCS', () => {
  const place = { project: 'p', location: 'eu' };

  it('creates the bucket as configured, though the answer is 500', async () => {
    const gcs = await rig(null);
    gcs.intercept = failingAfterwards().intercept;
    await gcs.bootstrap({ ...place, enable_bucket_policy_only: true, gcs_bucket_labels: { team: 'a' } });
    expect(gcs.buckets.get('b').resource).toEqual({
      ...place,
      name: 'b',
      labels: { team: 'a' },
      versioning: { enabled: true },
      iamConfiguration: { uniformBucketLevelAccess: { enabled: true } },
    });
  });

  it('creates nothing where it may not, or does not know where', async () => {
    const gcs = await rig(null);
    await gcs.bootstrap({ ...place, skip_bucket_creation: true });
    expect(gcs.requests).toEqual([]);
    await expect(gcs.bootstrap({ project: 'p' })).rejects.toThrow('names no location');
    await expect(gcs.bootstrap(place, { backendRequireBootstrap: true })).rejects.toThrow('forbids');
    expect(gcs.buckets.size).toBe(0);
  });

  it('adds versioning, without which a deletion is refused', async () => {
    const gcs = await rig();
    const store = await gcs.open('a');
    await gcs.bootstrap({ skip_bucket_versioning: true });
    await gcs.bootstrap({}, { disableBucketUpdate: true });
    await expect(store.requireVersions()).rejects.toThrow('keeps no versions');
    await gcs.bootstrap({});
    await expect(store.requireVersions()).resolves.toBeUndefined();
  });

  it('goes on for a caller who may use the objects alone', async () => {
    const gcs = await rig();
    gcs.intercept = (request) => request === 'GET bucket' && 403;
    await gcs.bootstrap({});
    expect(gcs.logged).toEqual([containing('warn: The bucket b exists')]);
    gcs.intercept = (request) => request === 'PATCH bucket' && 403;
    await gcs.bootstrap({});
    expect(gcs.logged.at(-1)).toContain('warn: The bucket b keeps no versions');
    gcs.intercept = () => 403;
    await expect(gcs.bootstrap({})).rejects.toThrow('Cannot bootstrap');
  });
});

describeWith(['tofu'], 'GCS with an engine', () => {
  const config =
    'bucket = "b"\nprefix = "/live//${path_relative_to_include()}"\nproject = "p"\nlocation = "eu"';
  const root = { 'root.hcl': remoteState('gcs', config) };

  it('bootstraps, reads outputs, finds orphans, migrates each workspace and deletes', async () => {
    const gcs = await cloudStorage();
    const box = project({ ...root, ...unit('old'), ...reader('reader', 'old') }, gcs.env);
    expect((await box.cli('plan', 'old')).stderr).toContain('The GCS bucket for the state does not exist');
    await box.ok('apply -auto-approve --backend-bootstrap', 'old');
    gcs.requests.length = 0;
    expect((await box.ok('exec -- printenv TF_VAR_id', 'reader')).stdout).toBe('real\n');
    expect(gcs.requests.map(({ headers }) => headers['user-agent'])).toEqual(['terrafold']);

    for (const name of ['live/old/blue', 'live/old/below/red', 'other/default'])
      gcs.put('b', `${name}.tfstate`, stateText(name));
    box.remove('reader');
    renameSync(box.path('old'), box.path('new'));
    expect((await box.ok('backend orphans')).stdout.match(/^\S+/gm)).toEqual(
      ['below/red', 'blue', 'default'].map((name) => `gs://b/live/old/${name}.tfstate`),
    );
    await box.ok('backend migrate old new');
    await box.ok('plan -detailed-exitcode', 'new');
    await box.ok('backend delete --non-interactive', 'new');
    await box.ok('backend migrate gs://b/live/old/below/red.tfstate new');
    expect(gcs.names('b')).toEqual([
      'live/new/blue.tfstate',
      'live/new/default.tfstate',
      'other/default.tfstate',
    ]);
    expect(gcs.get('b', 'live/new/default.tfstate').text).toBe(stateText('live/old/below/red'));
  });

  it('impersonates by way of the same delegates as the engine', async () => {
    const gcs = await rig();
    const iam = await iamCredentials(gcs, 'own');
    const settings = {
      access_token: 'own',
      impersonate_service_account: 'a@p',
      impersonate_service_account_delegates: ['d@p'],
    };
    const box = sandbox({
      'main.tf.json': JSON.stringify({ terraform: { backend: { gcs: { bucket: 'b', ...settings } } } }),
    });
    await box.tofu(['init'], { env: { ...gcs.env, ...iam.env } });
    const [theirs] = iam.asked.splice(0);
    expect(await (await gcs.open('', settings, iam.env)).read()).toContain('lineage');
    expect(iam.asked).toEqual([theirs]);
  });

  it('leaves to the engine the credentials that only it can use, and warns where no engine can help', async () => {
    // An engine may sign its own token with a key.
    const gcs = Object.assign(await rig(), { isOpen: true });
    const box = project(
      {
        'root.hcl': remoteState('gcs', `${config}\ncredentials = "key.json"`),
        ...unit('a'),
        'a/key.json': JSON.stringify(keyFor(gcs)),
      },
      { ...gcs.env, GOOGLE_OAUTH_ACCESS_TOKEN: '', HTTPS_PROXY: 'http://127.0.0.1:9' },
    );
    await box.ok('plan', 'a');
    expect((await box.ok('backend delete --non-interactive', 'a')).stderr).toContain('Nothing was deleted');
    const { stderr } = await box.ok('backend orphans');
    expect(stderr).toMatch(/relative path.*not searched/);
    expect(stderr).not.toContain('Found no state');
    expect(gcs.names('b')).toEqual(['live/a/default.tfstate']);
    expect(gcs.requests.filter(({ headers }) => headers['user-agent'] === 'terrafold')).toEqual([]);
  });

  it('shares its lock with the engine, which frees it by the ID that we name', async () => {
    const gcs = await rig();
    const box = sandbox({ 'main.tf': 'terraform {\nbackend "gcs" {\nbucket = "b"\nprefix = "a"\n}\n}' });
    const tofu = (...args) => box.tofu(args, { env: gcs.env });
    let enginesLock;
    gcs.intercept = (request) => {
      if (request === 'DELETE a/default.tflock') enginesLock ??= gcs.get('b', 'a/default.tflock').text;
    };
    await tofu('init');
    const store = await gcs.open('a');
    expect((await store.locked(() => tofu('plan'))).stderr).toMatch(/state lock[^]*Who: +terrafold@/);

    gcs.put('b', 'a/default.tflock', enginesLock);
    const refusal = await store.locked(async () => {}).catch((error) => error);
    expect(refusal.message).toContain(`is locked by ${JSON.parse(enginesLock).Who}`);
    await tofu('force-unlock', '-force', /the ID (\S+)/.exec(refusal.problem.fix)[1]);
    expect(gcs.names('b')).toEqual(['a/default.tfstate']);
  });

  it('frees a lock beside no state, which no engine can, by the command that the error gives', async () => {
    const gcs = await rig();
    const box = project({ ...root, ...unit('a') }, gcs.env);
    gcs.put('b', 'live/a/default.tflock', '{"ID":"x","Who":"me"}');
    const [, id] = /terrafold force-unlock (\d+)/.exec((await box.cli('plan', 'a')).stderr);
    expect((await box.cli(`force-unlock ${id}`, 'a')).exitCode).toBe(1);
    expect(gcs.names('b')).toEqual(['live/a/default.tflock']);
    await box.ok(`force-unlock -force ${id}`, 'a');
    expect(gcs.names('b')).toEqual([]);
  });

  it('says that a recorded move is made when only the unlock fails', async () => {
    const gcs = await rig();
    const box = project({ ...root, ...unit('b') }, gcs.env);
    gcs.put('b', 'live/a/default.tfstate', stateText());
    record(box, { from: 'a', to: 'b' });
    gcs.intercept = (request) => (request === 'DELETE live/a/default.tflock' ? 403 : undefined);
    expect((await box.cli('apply -auto-approve', 'b')).stderr).toMatch(/left locked\s+Moved the state/);
  });

  it('makes the recorded moves of a unit and of a resource', async () => {
    const gcs = await rig({ versioning: { enabled: true } });
    const box = project(
      { ...root, ...unit('a'), ...unit('b'), 'a/x.tf': 'resource "terraform_data" "x" {}' },
      gcs.env,
    );
    await box.commit();
    await box.ok('run --all apply --non-interactive');
    const ids = (dir) =>
      JSON.parse(gcs.get('b', `live/${dir}/default.tfstate`).text).resources.map(
        ({ instances }) => instances[0].attributes.id,
      );
    const before = [...ids('a'), ...ids('b')].sort();
    await box.ok('mv b c');
    await box.ok('mv a:terraform_data.x c:terraform_data.x');
    renameSync(box.path('a/x.tf'), box.path('c/x.tf'));
    await box.ok('run --all apply --non-interactive');
    expect(ids('c')).toHaveLength(2);
    expect([...ids('a'), ...ids('c')].sort()).toEqual(before);
    expect(gcs.names('b').filter((name) => !name.endsWith('.tfstate'))).toEqual([
      'live/a/default.tfstate.moves',
      'live/c/default.tfstate.moves',
    ]);
  });
});

describeWith(['terragrunt', 'tofu'], 'bootstrap of GCS beside Terragrunt', () => {
  it.each([
    'enable_bucket_policy_only = true\ngcs_bucket_labels = { team = "a" }',
    'skip_bucket_versioning = true',
  ])('creates the same bucket for %j', async (more) => {
    const gcs = await cloudStorage();
    const config = `bucket = "b"\nprefix = "a"\nproject = "p"\nlocation = "EU"\n${more}`;
    const box = sandbox({ 'terragrunt.hcl': remoteState('gcs', config), 'main.tf': '' });
    const env = { ...gcs.env, HTTPS_PROXY: 'http://127.0.0.1:9' };
    const created = async (running) => {
      expect(await running).toMatchObject({ exitCode: 0 });
      const { project, location, labels, versioning, iamConfiguration = {} } = gcs.buckets.get('b').resource;
      gcs.buckets.clear();
      const isUniform = Object.values(iamConfiguration).some(({ enabled }) => enabled);
      return { project, location, labels: { ...labels }, keepsVersions: !!versioning?.enabled, isUniform };
    };
    const args = ['backend', 'bootstrap', '--non-interactive'];
    // Terragrunt finds the stand-in by this variable, and then sends no token.
    gcs.isOpen = true;
    const theirs = await created(box.terragrunt(args, { env: { ...env, STORAGE_EMULATOR_HOST: gcs.url } }));
    expect(await created(box.run(args, { env }))).toEqual(theirs);
  });
});
