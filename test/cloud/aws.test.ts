import { createHash } from 'node:crypto';
import { expect, it, onTestFinished, vi } from 'vitest';
import { clientConfig } from '../../src/cloud/aws/client.ts';
import { fetchS3 } from '../../src/workdir/sources/s3.ts';
import { project, remoteState } from '../backends/rig.ts';
import { corporateNetwork, sandbox, serve } from '../support/index.ts';

const { signal } = new AbortController();
const KEYS = { AWS_ACCESS_KEY_ID: 'a', AWS_SECRET_ACCESS_KEY: 's' };
const ROLE = 'arn:aws:iam::222222222222:role/r';
const json = (value) => (_, response) => response.end(JSON.stringify(value));

/** Answers as STS, and notes the parameters of each call. Refuses what is meant for another service. */
const sts =
  (calls = []) =>
  async (request, response) => {
    const call = Object.fromEntries(new URLSearchParams(Buffer.concat(await request.toArray()).toString()));
    if (!call.Action) return response.writeHead(403).end();
    calls.push(call);
    const keys = '<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>';
    const result = `<Account>222222222222</Account><Credentials>${keys}</Credentials>`;
    response.end(`<Response><${call.Action}Result>${result}</${call.Action}Result></Response>`);
  };

async function account(env) {
  const config = await clientConfig({ env: { ...KEYS, ...env } }, 'sts', signal);
  const { STS } = await import('@aws-sdk/client-sts');
  return (await new STS(config).getCallerIdentity({})).Account;
}

it('signs in to SSO at its own endpoints, renews the token, and goes on to a role', async () => {
  const cache = (name) => `.aws/sso/cache/${createHash('sha1').update(name).digest('hex')}.json`;
  const place = 'sso_region = us-east-2\nsso_start_url = https://corp.test';
  const who = 'sso_account_id = 222222222222\nsso_role_name = Dev';
  const renewable = { clientId: 'c', clientSecret: 's', refreshToken: 'r' };
  const box = sandbox({
    config: `[profile dev]\nsso_session = corp\n${who}\n[sso-session corp]\n${place}\n[profile legacy]\n${place}\n${who}
[profile admin]\nrole_arn = ${ROLE}\nsource_profile = legacy\nexternal_id = outer`,
    [cache('corp')]: JSON.stringify({ accessToken: 'old', expiresAt: '2001-01-01T00:00:00Z', ...renewable }),
    [cache('https://corp.test')]: '{"accessToken":"legacy","expiresAt":"2099-01-01T00:00:00Z"}',
  });
  vi.stubEnv('HOME', box.path('.'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const roleCredentials = { accessKeyId: 'SSO', secretAccessKey: 's', sessionToken: 't', expiration: 4e12 };
  const sso = await serve(json({ roleCredentials }));
  const oidc = await serve(json({ accessToken: 'renewed', expiresIn: 3600 }));
  const calls = [];
  const roles = await serve(sts(calls));
  const signIn = async (profile, env) => {
    const access = { env: { ...env, AWS_CONFIG_FILE: box.path('config') }, profile, region: 'eu-west-1' };
    return (await (await clientConfig(access, 's3', signal)).credentials()).accessKeyId;
  };
  const env = {
    AWS_ENDPOINT_URL_SSO: sso.url,
    AWS_ENDPOINT_URL_SSO_OIDC: oidc.url,
    AWS_ENDPOINT_URL: roles.url,
  };
  expect([await signIn('dev', env), await signIn('admin', env)]).toEqual(['SSO', 'ROLE']);
  expect(sso.requests.map(({ headers }) => headers['x-amz-sso_bearer_token'])).toEqual(['renewed', 'legacy']);
  expect(calls).toMatchObject([{ RoleArn: ROLE, ExternalId: 'outer' }]);
  expect(roles.requests[0].headers.authorization).toMatch(/Credential=SSO\/\d+\/eu-west-1\//);

  // With no endpoint, the proxy hears which host is meant, and its certificate ends the call.
  vi.stubEnv('AWS_ENDPOINT_URL', undefined);
  const { proxy, seen } = await corporateNetwork(sts());
  await expect(signIn('legacy', { HTTPS_PROXY: proxy })).rejects.toThrow('SSL_CERT_FILE');
  expect(seen).toEqual(['CONNECT portal.sso.us-east-2.amazonaws.com:443']);
});

it('follows the proxy and the authorities that an engine would, and ignores ALL_PROXY', async () => {
  const { url, proxy, ca, seen } = await corporateNetwork(sts());
  const other = await corporateNetwork(sts());
  for (const env of [
    { AWS_ENDPOINT_URL: url, AWS_CA_BUNDLE: ca, ALL_PROXY: `socks5://${proxy}` },
    { AWS_ENDPOINT_URL: 'https://corp.test', SSL_CERT_FILE: ca, HTTPS_PROXY: `me:pw@${proxy}` },
    { AWS_ENDPOINT_URL: 'http://corp.test', http_proxy: proxy },
  ])
    expect(await account(env)).toBe('222222222222');
  expect(seen).toEqual(['CONNECT corp.test:443 me:pw', 'POST http://corp.test/']);
  await expect(account({ AWS_ENDPOINT_URL: url })).rejects.toThrow('set SSL_CERT_FILE');
  await expect(account({ AWS_ENDPOINT_URL: url, AWS_CA_BUNDLE: other.ca })).rejects.toThrow(
    'set AWS_CA_BUNDLE',
  );
});

it('speaks TLS to an HTTPS proxy, and trusts it no more than a server', async () => {
  const { proxy, ca, seen } = await corporateNetwork(sts(), { secureProxy: true });
  const env = { HTTPS_PROXY: `https://me:pw@${proxy}`, AWS_ENDPOINT_URL: 'https://corp.test' };
  await expect(account(env)).rejects.toThrow('SSL_CERT_FILE');
  expect(await account({ ...env, SSL_CERT_FILE: ca })).toBe('222222222222');
  const plain = { HTTP_PROXY: env.HTTPS_PROXY, AWS_ENDPOINT_URL: 'http://other.test', SSL_CERT_FILE: ca };
  expect(await account(plain)).toBe('222222222222');
  expect(seen).toEqual(['CONNECT corp.test:443 me:pw', 'POST http://other.test/ me:pw']);
});

const CONTAINER = {
  AccessKeyId: 'CONTAINER',
  SecretAccessKey: 's',
  Token: 't',
  Expiration: '2099-01-01T00:00:00Z',
};
const keyOf = async (access) => (await (await clientConfig(access, 's3', signal)).credentials()).accessKeyId;

it("fetches a container's credentials through the unit's proxy, and not the backend's", async () => {
  const { proxy, ca, seen } = await corporateNetwork(({ headers }, response) =>
    response.end(headers.authorization === 'own' ? JSON.stringify(CONTAINER) : ''),
  );
  const env = {
    AWS_CONTAINER_CREDENTIALS_FULL_URI: 'https://corp.test/keys',
    AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: sandbox({ token: 'own\n' }).path('token'),
    HTTPS_PROXY: proxy,
  };
  const proxies = { HTTPS_PROXY: '127.0.0.1:9' };
  expect(await keyOf({ env: { ...env, SSL_CERT_FILE: ca }, proxies })).toBe('CONTAINER');
  expect(seen).toEqual(['CONNECT corp.test:443']);
  await expect(keyOf({ env })).rejects.toMatchObject({
    problem: { fix: expect.stringContaining('SSL_CERT_FILE') },
  });
});

const WITH_ROLE = `role_arn = ${ROLE}\n`;
const WITH_KEYS = 'aws_access_key_id = FILE\naws_secret_access_key = s\n';

// Who signs each call to STS, and whose keys result, as under OpenTofu 1.11.
it.each([
  [WITH_KEYS, 'FILE'],
  [WITH_KEYS.toUpperCase(), 'FILE'],
  ['aws_access_key_id = FILE', 'Found no credentials for the AWS profile "p".'],
  ['region = us-east-1', 'CONTAINER'],
  [WITH_ROLE, 'CONTAINER ROLE'],
  [WITH_ROLE + WITH_KEYS, 'FILE ROLE'],
  [`${WITH_ROLE}credential_process = cat BOX/process`, 'PROCESS ROLE'],
  [`${WITH_ROLE}credential_source = Environment`, 'a ROLE'],
  [`${WITH_ROLE}credential_source = EcsContainer`, 'CONTAINER ROLE'],
  [`${WITH_ROLE}web_identity_token_file = BOX/process`, 'unsigned ROLE'],
  [`${WITH_ROLE}${WITH_KEYS}source_profile = p`, 'FILE ROLE'],
  [
    `${WITH_ROLE}source_profile = q\n[profile q]\n${WITH_ROLE}${WITH_KEYS}source_profile = r`,
    'FILE ROLE ROLE',
  ],
  [
    `${WITH_ROLE}source_profile = q\n[profile q]\nregion = us-east-1`,
    'Found no credentials for the AWS profile "q".',
  ],
  [
    `${WITH_ROLE}source_profile = q\n[profile q]\n${WITH_ROLE}source_profile = p`,
    'Found no credentials for the AWS profile "p".',
  ],
])('signs in with the profile %j as %s', async (profile, signers) => {
  const box = sandbox({ process: '{"Version":1,"AccessKeyId":"PROCESS","SecretAccessKey":"s"}' });
  box.write({ config: `[profile p]\n${profile.replace('BOX', box.path('.'))}` });
  const [roles, container] = [await serve(sts()), await serve(json(CONTAINER))];
  const env = { ...KEYS, AWS_ENDPOINT_URL: roles.url, AWS_CONTAINER_CREDENTIALS_FULL_URI: container.url };
  const last = await keyOf({ env: { ...env, AWS_CONFIG_FILE: box.path('config') }, profile: 'p' }).catch(
    ({ message }) => message,
  );
  const earlier = roles.requests.map(
    ({ headers }) => /=(\w+)/.exec(headers.authorization)?.[1] ?? 'unsigned',
  );
  expect([...earlier, last].join(' ')).toBe(signers);
});

it.each([
  ['', 'sts.us-east-1'],
  ['use_fips_endpoint = true', 'sts-fips.us-east-1'],
  ['endpoint_url = http://127.0.0.1:9\nignore_configured_endpoint_urls = true', 'sts.us-east-1'],
])("follows a profile with %j to %s, and not to the default profile's endpoint", async (settings, host) => {
  const box = sandbox({ config: `[default]\nendpoint_url = http://127.0.0.1:9\n[profile p]\n${settings}` });
  vi.stubEnv('AWS_CONFIG_FILE', box.path('config'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { proxy, seen } = await corporateNetwork(sts());
  // The proxy hears which host is meant, and its certificate ends the call.
  const env = { AWS_CONFIG_FILE: box.path('config'), AWS_PROFILE: 'p', HTTPS_PROXY: proxy };
  await expect(account(env)).rejects.toThrow('SSL_CERT_FILE');
  expect(seen).toEqual([`CONNECT ${host}.amazonaws.com:443`]);
});

it('fetches an S3 source in spite of a reset and a body that is cut short', async () => {
  const box = sandbox();
  const answers = [
    (response) => response.socket.destroy(),
    (response) => response.writeHead(200, { 'content-length': 9 }).write('a', () => response.socket.end()),
    (response) => response.end('whole'),
  ];
  const { url } = await serve((_, response) => answers.shift()(response));
  await fetchS3({ bucket: 'b', key: 'm.zip', archive: 'zip', endpoint: url }, box.path('f'), KEYS, signal);
  expect(box.read('f')).toBe('whole');
});

it('uploads a body so large that the SDK asks leave to send it', async () => {
  const { url } = await serve(async (request, response) => {
    response.writeHead(200, { etag: Buffer.concat(await request.toArray()).length }).end();
  });
  const config = await clientConfig({ env: { ...KEYS, AWS_ENDPOINT_URL: url } }, 's3', signal);
  const { S3 } = await import('@aws-sdk/client-s3');
  const { ETag } = await new S3(config).putObject({ Bucket: 'b', Key: 'k', Body: Buffer.alloc(5e6) });
  expect(ETag).toBe('5000000');
});

const backend = (settings) =>
  project({
    'terragrunt.hcl': remoteState('s3', `bucket = "b"\nkey = "k"\nregion = "eu-west-1"\n${settings}`),
    'main.tf': '',
  });

it("bootstraps through the backend's proxy, with all of assume_role", async () => {
  const calls = [];
  const { proxy, seen } = await corporateNetwork(sts(calls));
  const box = backend(`https_proxy = "${proxy}"\ninsecure = true\nuse_path_style = true
endpoints = { sts = "https://corp.test", s3 = "https://s3.corp.test" }
assume_role = { role_arn = "${ROLE}", duration = "1h30m", policy = "{}", policy_arns = ["arn:p"], source_identity = "me", tags = { a = "b" }, transitive_tag_keys = ["a"] }`);
  expect((await box.cli('backend bootstrap --non-interactive')).stderr).toContain('status 403');
  expect([...new Set(seen)]).toEqual(['CONNECT corp.test:443', 'CONNECT s3.corp.test:443']);
  expect(calls[0]).toMatchObject({
    DurationSeconds: '5400',
    Policy: '{}',
    'PolicyArns.member.1.arn': 'arn:p',
    SourceIdentity: 'me',
    'Tags.member.1.Key': 'a',
    'TransitiveTagKeys.member.1': 'a',
  });
});

it.each(['delete --force', 'orphans'])(
  "backend %s takes the backend's proxy and sts_region",
  async (command) => {
    const scopes = new Set();
    const { proxy, seen } = await corporateNetwork((request, response) => {
      scopes.add(/\/\d+\/(.*)\/aws4_request/.exec(request.headers.authorization)[1]);
      return sts()(request, response);
    });
    const box =
      backend(`https_proxy = "${proxy}"\nhttp_proxy = "${proxy}"\ninsecure = true\nuse_path_style = true
endpoints = { sts = "https://corp.test", s3 = "https://s3.corp.test" }
sts_region = "us-west-2"\nassume_role = { role_arn = "${ROLE}" }`);
    await box.cli(`backend ${command} --non-interactive`);
    expect([...new Set(seen)]).toEqual(['CONNECT corp.test:443', 'CONNECT s3.corp.test:443']);
    expect([...scopes]).toEqual(['us-west-2/sts', 'eu-west-1/s3']);
  },
);

it("expands a backend's paths, counts its retries, and takes an empty proxy for none", async () => {
  const [s3, proxy] = [await serve((_, response) => response.writeHead(500).end()), await serve({})];
  const box =
    backend(`profile = "p"\nshared_credentials_files = ["$KEYS/file"]\nmax_retries = 1\nhttp_proxy = ""
use_path_style = true\nendpoints = { s3 = "${s3.url.replace('127.0.0.1', '0.0.0.0')}" }`);
  await box.cli('backend orphans', '.', {
    KEYS: sandbox({ file: `[p]\n${WITH_KEYS}` }).path('.'),
    http_proxy: proxy.url,
  });
  expect(s3.requests.map(({ headers }) => headers.authorization)).toEqual([
    expect.stringContaining('=FILE/'),
  ]);
});

it.each([
  ['../keys', '', '=OUTER/'],
  ['keys', '../module', '=FILE/'],
  ['../keys', '../module', 'a relative path in shared_credentials_file'],
])(
  'takes the credentials file %s of a unit with the source %j as its engine would',
  async (file, source, expected) => {
    const s3 = await serve((_, response) => response.writeHead(403).end());
    const config = `bucket = "b"\nkey = "k"\nregion = "eu-west-1"\nprofile = "p"\nshared_credentials_files = ["${file}"]
    use_path_style = true\nendpoints = { s3 = "${s3.url}" }`;
    const box = project({
      'u/terragrunt.hcl': `${remoteState('s3', config)}\n${source && `terraform { source = "${source}" }`}`,
      'u/main.tf': '',
      'u/keys': `[p]\n${WITH_KEYS}`,
      keys: `[p]\n${WITH_KEYS.replace('FILE', 'OUTER')}`,
      'module/main.tf': '',
    });
    const { stderr } = await box.cli('backend orphans');
    expect(s3.requests[0]?.headers.authorization ?? stderr).toContain(expected);
  },
);

it('does not sign in as the machine with skip_metadata_api_check', async () => {
  const metadata = await serve({});
  const env = {
    AWS_ACCESS_KEY_ID: '',
    AWS_EC2_METADATA_DISABLED: 'false',
    AWS_EC2_METADATA_SERVICE_ENDPOINT: metadata.url,
  };
  const { stderr } = await backend('skip_metadata_api_check = true').cli('backend orphans', '.', env);
  expect([stderr, metadata.requests]).toEqual([expect.stringContaining('Found no credentials'), []]);
});

it.each([
  ['bootstrap', 'shared_config_files = ["a", "b"]', 'because of the setting shared_config_files'],
  ['delete --force', 'allowed_account_ids = ["999999999999"]', 'rules out the AWS account 222222222222'],
])('backend %s leaves S3 alone with %s', async (command, setting, message) => {
  const s3 = await serve({});
  const env = { AWS_ENDPOINT_URL: s3.url, AWS_ENDPOINT_URL_STS: (await serve(sts())).url };
  const { exitCode, stderr } = await backend(setting).cli(`backend ${command} --non-interactive`, '.', env);
  expect([exitCode, stderr, s3.requests]).toEqual([1, expect.stringContaining(message), []]);
});
