import { expect, test } from 'vitest';
import { obstacleTo, type Purpose } from '../../src/backends/access.ts';
import { addressOf } from '../../src/backends/registry.ts';
import { fromJson } from '../../src/hcl/values/json.ts';

const PURPOSES: Purpose[] = ['contents', 'bytes', 'namedBytes', 'name', 'storage'];
const STOPS = {
  nothing: [],
  encryption: ['contents'],
  request: ['contents', 'bytes', 'namedBytes'],
  place: ['contents', 'bytes', 'name'],
  connection: PURPOSES,
};
const role_arn = 'arn:aws:iam::123456789012:role/r';

function obstacles({ type = 's3', settings = {}, env = {}, access = {} }) {
  const place = { local: { path: '/s.tfstate' }, gcs: { bucket: 'b' } }[type] ?? { bucket: 'b', key: 'a/k' };
  const given = { ...place, ...settings };
  const address = addressOf(type, fromJson(JSON.stringify(given)).entries, undefined, {});
  const found = PURPOSES.map((purpose) => [purpose, obstacleTo(purpose, address, { env, ...access })]);
  return Object.fromEntries(found.filter(([, cause]) => cause));
}

test.each([
  ['nothing', '', { settings: { encrypt: true, use_lockfile: true, http_proxy: null, state_tags: [] } }],
  ['nothing', '', { settings: { assume_role: { role_arn, tags: { a: 'b' } }, endpoints: { s3: 'x' } } }],
  ['nothing', '', { settings: { assume_role: { role_arn, policy: '{}' }, endpoints: { sso: 'x' } } }],
  ['nothing', '', { settings: { shared_config_files: ['~/one'], workspace_key_prefix: '' } }],
  ['nothing', '', { env: { AWS_PROFILE: 'p', AWS_PAGER: 'less', AWS_SSE_CUSTOMER_KEY: '' } }],
  ['nothing', '', { env: { TF_CLI_ARGS: '-no-color -input=false', TF_CLI_ARGS_plan: '-parallelism=2' } }],
  ['nothing', '', { type: 'local', env: { AWS_SSE_CUSTOMER_KEY: 'k', TF_CLI_ARGS_init: '-upgrade' } }],
  ['encryption', 'TF_ENCRYPTION', { env: { TF_ENCRYPTION: 'state {}' } }],
  ['encryption', 'remote_state.encryption', { type: 'local', access: { encryption: new Map() } }],
  ['request', 'sse_customer_key', { settings: { sse_customer_key: 'secret' } }],
  ['request', 'allowed_account_ids', { settings: { allowed_account_ids: ['1'] } }],
  ['request', 'AWS_SSE_CUSTOMER_KEY', { env: { AWS_SSE_CUSTOMER_KEY: 'secret' } }],
  ['request', 'AWS_OF_NEXT_YEAR', { env: { AWS_OF_NEXT_YEAR: 'secret' } }],
  ['connection', 'relative path in shared_config_file', { settings: { shared_config_files: ['secret'] } }],
  ['connection', 'relative path in AWS_CONFIG_FILE', { env: { AWS_CONFIG_FILE: 'secret' } }],
  ['request', 'relative path in AWS_CA_BUNDLE', { env: { AWS_CA_BUNDLE: 'secret.pem' } }],
  ['request', 'SERVICE_ENDPOINT', { env: { AWS_EC2_METADATA_SERVICE_ENDPOINT: 'http://secret' } }],
  ['request', 'HTTPS_PROXY', { env: { HTTPS_PROXY: 'http://secret' } }],
  ['request', 'http_proxy', { settings: { endpoint: 'http://s3' }, env: { http_proxy: 'http://secret' } }],
  ['request', 'TF_CLI_ARGS', { type: 'local', env: { TF_CLI_ARGS: '-no-color -state=secret' } }],
  ['request', 'TF_CLI_ARGS_init', { env: { TF_CLI_ARGS_init: '-backend-config=token=secret' } }],
  ['request', 'TF_CLI_ARGS_state_pull', { env: { TF_CLI_ARGS_state_pull: '-x' } }],
  ...['a//k', './k', '/k', 'k/', 'a/../k', 'a/./k'].map((key) => ['place', key, { settings: { key } }]),
  ['place', 'workspace_key_prefix', { settings: { workspace_key_prefix: 'env/' } }],
  ['place', 'not named tofu', { type: 'local', access: { isWrapper: true } }],
  ['request', 'https_proxy', { settings: { https_proxy: 'http://secret' } }],
  ['connection', 'http_proxy', { settings: { http_proxy: 'http://secret' } }],
  ['connection', 'assume_role.next', { settings: { assume_role: { role_arn, next: 'secret' } } }],
  ['connection', 'assume_role', { settings: { assume_role: '{ role_arn = "secret" }' } }],
  ['connection', 'endpoints.next', { settings: { endpoints: { next: 'x' } } }],
  ['connection', 'shared_config_files', { settings: { shared_config_files: ['one', 'two'] } }],
  ['connection', 'skip_what_comes_next', { settings: { skip_what_comes_next: true } }],
  ['connection', 'the consul backend', { type: 'consul' }],
  ...[
    ['nothing', '', { prefix: '/a//b/', access_token: 'secret', credentials: 'unused.json' }],
    ['nothing', '', { credentials: '{"secret":1}', storage_custom_endpoint: 'https://h.test/storage/v1/b' }],
    ['nothing', '', {}, { GOOGLE_PROJECT: 'p', GOOGLE_CREDENTIALS: '~/k.json', CLOUDSDK_CONFIG: '/c' }],
    ['request', 'encryption_key', { encryption_key: 'secret' }],
    ['request', 'kms_encryption_key', { kms_encryption_key: 'secret' }],
    ['request', 'GOOGLE_ENCRYPTION_KEY', {}, { GOOGLE_ENCRYPTION_KEY: 'secret' }],
    ['request', 'GOOGLE_OF_NEXT_YEAR', {}, { GOOGLE_OF_NEXT_YEAR: 'secret' }],
    ['request', 'HTTPS_PROXY', {}, { HTTPS_PROXY: 'http://secret' }],
    ['place', 'prefix', { prefix: 'a/../../b' }],
    ['nothing', '', { impersonate_service_account: 'secret' }],
    [
      'connection',
      'an empty',
      { impersonate_service_account: '' },
      { GOOGLE_IMPERSONATE_SERVICE_ACCOUNT: 'secret' },
    ],
    ['connection', 'STORAGE_EMULATOR_HOST', {}, { STORAGE_EMULATOR_HOST: 'secret' }],
    ['connection', 'CLOUDSDK_CONFIG', {}, { CLOUDSDK_CONFIG: '/secret' }],
    ['connection', 'relative path', { credentials: 'secret.json' }],
    ['connection', 'endpoint', { storage_custom_endpoint: 'https://h.test/secret/storage/v1/' }],
    ['connection', 'what_comes_next', { what_comes_next: true }],
  ].map(([affected, cause, settings, env]) => [affected, cause, { type: 'gcs', settings, env }]),
])('direct access meets an obstacle to %s: %s %j', (affected, cause, given) => {
  const found = obstacles(given);
  expect(found).toEqual(
    Object.fromEntries(STOPS[affected].map((purpose) => [purpose, expect.stringContaining(cause)])),
  );
  expect(JSON.stringify(found)).not.toContain('secret');
});
