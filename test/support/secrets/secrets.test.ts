import { expect, test } from 'vitest';
import { concealersOf } from '../../../src/report/run/concealers.ts';
import { PlanLines } from '../../../src/report/run/plan-lines.ts';
import { RunRecord } from '../../../src/report/run/record.ts';
import { failureDetail } from '../../../src/run/calls/failures.ts';
import { isOpaqueKey } from '../../../src/support/secrets/keys.ts';
import { concealer, SecretIndex } from '../../../src/support/secrets/secrets.ts';

test.each([
  ['wrapped', 'amber river stone', 'is amber\n\x1b[31m│\x1b[0m \x1b[0mriver stone.', 'is (sensitive).'],
  ['with the escapes of Go', 'be\x07ll\u200b😀-word', '"be\\all\\u200b\\U0001f600-word"', '"(sensitive)"'],
  ['as JSON in ASCII', 'é😀<password', '"\\u00e9\\ud83d\\ude00\\u003cpassword"', '"(sensitive)"'],
  ['quoted twice', 'pass"wo\\rd-1', '"pass\\\\\\"wo\\\\\\\\rd-1"', '"(sensitive)"'],
  ['as a template', 'pass${word}', '"pass$${word}"', '"(sensitive)"'],
  ['after a backslash', 'never-tell', 'C:\\never-tell', 'C:\\(sensitive)'],
  ['inside Base64', 'correct-horse', btoa('me:correct-horse!!'), 'bWU6(sensitive)ZSEh'],
  ['as a number', '0012345.60', 'pin = 12345.6', 'pin = (sensitive)'],
  ['in a URL', 'p@ss word!', '?p=p%40ss+word%21&', '?p=(sensitive)&'],
  ['overlapping itself', 'A'.repeat(1000), `(${'A'.repeat(1500)})`, '((sensitive))'],
])('hides a secret that is printed %s', (_how, secret, text, shown) => {
  expect(concealer([secret])(text)).toBe(shown);
});

test('a key is opaque unless it is made of words', () => {
  const names =
    'password db_username AWS_SECRET_ACCESS_KEY oauth2ClientId clientID DBPassword .dockerconfigjson us-east-1a ' +
    'k8s/ca.crt connectionstring contraseña パスワードファイル 0';
  const secrets =
    'ghp_16C7e42F292c6912E7 AKIAIOSFODNN7EXAMPLE 0f8fad5b-d9cb-469f-a165 ann@example.com 123456789012 10.20.30.40 ' +
    'xKqWmZrTvBnL p4ssw0rd!';
  expect(`${names} ${secrets}`.split(' ').filter(isOpaqueKey)).toEqual(secrets.split(' '));
});

test('hides the secret keys of a secret in JSON, and leaves its names', () => {
  const conceal = concealer(['{"password": {"tok-9f8e7d6c": true}}']);
  expect(conceal('password of tok-9f8e7d6c')).toBe('password of (sensitive)');
});

test('tells many secrets with one prefix from their neighbours', () => {
  const names = Array.from({ length: 2000 }, (_, at) => `the-password-${at}-end`);
  const conceal = concealer(names.filter((_, at) => at % 2 === 0));
  expect(conceal(names.join(',')).split(',')).toEqual(
    names.map((name, at) => (at % 2 ? name : '(sensitive)')),
  );
});

test('an index hides only the secrets of the holders that are asked for', () => {
  const index = new SecretIndex([
    ['a', ['only-in-a', 'in-both-of-them']],
    ['b', ['only-in-b', 'in-both-of-them']],
  ]);
  const conceal = index.concealer((holders) => holders.has('b'));
  expect(conceal('only-in-a, only-in-b, in-both-of-them')).toBe('only-in-a, (sensitive), (sensitive)');
});

test.each([
  ['ver stone\n│ candle\n│ \n│ Error: no\n╵\n', 'Error: no'],
  ['ver stone candle\nlast line\n\n', 'last line'],
])('the end of a secret is dropped where standard error was cut: %j', (stderr, detail) => {
  expect(failureDetail({ stderr, stderrIsCut: true }, ['amber river stone candle'])).toBe(detail);
});

test('hides what a secret replaces in each list that has one, and in no other', () => {
  const list = (name, added) => [
    `  ~ ${name} = [`,
    `      - "was-in-${name}",`,
    `      + "${added}",`,
    '    ]',
  ];
  const plan = new PlanLines();
  for (const line of [
    'Changes to Outputs:',
    ...list('a', 'the-secret'),
    ...list('b', 'plain'),
    ...list('c', 'the-secret'),
  ])
    plan.take('tofu', line);
  expect(plan.text(concealer(['the-secret']), true).match(/was-in-./g)).toEqual(['was-in-b']);
});

test('hides a secret that reads like a name in the values of a plan, and not in its code', () => {
  const lines = (one, two, three, old) => [
    `  # random_password.password["${one}"] will be updated in-place`,
    '  ~ resource "random_password" "password" {',
    '      ~ password = "old" -> "new"',
    '      + id       = (sensitive value)',
    '      ~ users    = {',
    `          + ${two}      = 1`,
    `          ~ ${one} = "${old}" -> "${three}-db"`,
    '        }',
    '      + script   = <<-EOT',
    `            # ${one}`,
    `            ${one} {`,
    '        EOT',
    '        # (2 unchanged attributes hidden)',
    '',
    '      + password {',
    `          + value = "${three}"`,
    '        }',
    '    }',
  ];
  const plan = new PlanLines();
  for (const line of lines('password', 'id', 'value', 'former')) plan.take('tofu', line);
  expect(plan.text(concealer(['password', 'id', 'value', 'hidden', 'resource']), true)).toBe(
    lines(...Array(4).fill('(sensitive)')).join('\n'),
  );
});

test('hides a short key of a sensitive map in its own unit, and a long one in dependents too', () => {
  const run = new RunRecord(['plan'], ['db', 'app'], 0, { graph: new Map([['app', [{ to: 'db' }]]]) });
  run.take(
    { type: 'secrets-found', unit: 'db', secrets: () => [], keys: () => ['web', 'acme corporation'] },
    0,
  );
  expect(['db', 'app'].map((unit) => concealersOf(run)(unit)('"web" of acme corporation'))).toEqual([
    '"(sensitive)" of (sensitive)',
    '"web" of (sensitive)',
  ]);
});
