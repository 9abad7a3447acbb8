import { expect, it, onTestFinished, vi } from 'vitest';
import { signIn } from '../../src/cloud/google/sign-in.ts';
import { corporateNetwork } from '../support/corporate-network.ts';
import { sandbox, serve } from '../support/index.ts';

const giveToken = (_request, response) =>
  response
    .writeHead(200, { 'content-type': 'application/json', 'metadata-flavor': 'Google' })
    .end('{"access_token":"given","expires_in":3600}');

/** The library's own way leads to a closed port on this machine. */
async function authorization(credentials, env, ownEnv = {}) {
  for (const [name, value] of Object.entries({ HTTPS_PROXY: '127.0.0.1:9', ...ownEnv }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = await signIn(credentials, undefined, env);
  return (await client.getRequestHeaders()).get('authorization');
}

it("exchanges a federated token through the unit's proxy, and trusts its authority", async () => {
  const { proxy, ca, seen } = await corporateNetwork(giveToken);
  const json = JSON.stringify({
    type: 'external_account',
    audience: 'pool',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: 'https://corp.test/exchange',
    credential_source: { file: sandbox({ token: 'own' }).path('token') },
  });
  expect(await authorization({ json }, { HTTPS_PROXY: proxy, SSL_CERT_FILE: ca })).toBe('Bearer given');
  expect(seen).toEqual(['CONNECT corp.test:443']);
});

it("shows a federated workload's certificate through the unit's proxy", async () => {
  const { proxy, ca, key, seen } = await corporateNetwork((request, response) =>
    request.socket.getPeerCertificate().subject
      ? giveToken(request, response)
      : response.writeHead(401).end(),
  );
  const box = sandbox({
    config: JSON.stringify({ cert_configs: { workload: { cert_path: ca, key_path: key } } }),
  });
  const json = JSON.stringify({
    type: 'external_account',
    audience: 'pool',
    subject_token_type: 'urn:ietf:params:oauth:token-type:mtls',
    token_url: 'https://corp.test/exchange',
    credential_source: { certificate: { certificate_config_location: box.path('config') } },
  });
  expect(await authorization({ json }, { HTTPS_PROXY: proxy, SSL_CERT_FILE: ca })).toBe('Bearer given');
  expect(seen).toEqual(['CONNECT corp.test:443']);
});

it('asks the metadata server through no proxy, as an engine does', async () => {
  const { host } = await serve(giveToken);
  const machine = { GCE_METADATA_HOST: host, METADATA_SERVER_DETECTION: 'assume-present' };
  expect(await authorization({}, {}, machine)).toBe('Bearer given');
});
