import { expect, test } from 'vitest';
import { withoutCredentials } from '../../../src/report/values/text.ts';
import { HIDDEN } from '../../../src/support/secrets/secrets.ts';

test.each([
  ['git::https://<>@host/m.git?ref=v1', 'token'],
  ['git::https://<>@host/m.git?ref=v1', 'me:hunter2'],
  ['git::https://<>@host/m.git?ref=v1', 'me:hun/ter2'],
  ['git::ssh://<>@host/m.git', 'me:hunter2'],
  ['https://host/m.zip?sv=2024&sig=<>', 'hunter2'],
  ['https://host/m.zip?api_key=<>&archive=zip', 'hunter2'],
  ['s3::https://host/m.zip?aws_access_key_id=<>', 'AKIA2'],
  ['git::ssh://git@host/m.git?sshkey=<>', 'hunter2'],
])('hides the secret in %s, as %s', (address, secret) => {
  expect(withoutCredentials(address.replace('<>', secret))).toBe(address.replace('<>', HIDDEN));
});

test.each([
  'git::ssh://git@host:22/m.git?ref=m@1',
  'https://host:8443/@scope/name?design=flat',
  'http://[::1]:80/@me',
])('leaves %s as it is', (address) => {
  expect(withoutCredentials(address)).toBe(address);
});
