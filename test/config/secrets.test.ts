import { expect, test } from 'vitest';
import { entriesOf } from '../../src/config/schema/setting.ts';
import { configTree } from './rig.ts';

const SECRET = 'sensitive({ acme = { globex = true } })';
const MERGED = 'merge(sensitive({ pin = "hush", env = "stage" }), { env = "prod", size = "small" })';

async function secretsOf(inputs) {
  const root = inputs.includes('included') ? 'inputs = { included = sensitive({ initech = "hush" }) }' : '';
  const unit = configTree({
    'root.hcl': root,
    'unit/terragrunt.hcl': `include {\npath = "../root.hcl"\nmerge_strategy = "deep"\n}\ninputs = ${inputs}`,
  }).open();
  const given = await unit.resolve((settings) => entriesOf(settings.value('inputs')));
  for (const input of given.values()) {
    unit.secrets.note(input);
    unit.secrets.noteInput(input);
  }
  return [...unit.secrets.texts, ...unit.secrets.keys()].filter((text) => /^[a-z]+$/.test(text)).join(' ');
}

test.each([
  ['passed whole', `{ a = ${SECRET} }`, 'acme globex'],
  ['picked from', `{ a = ${SECRET}.acme }`, 'globex'],
  ['made into inputs', SECRET, 'globex'],
  ['encoded', `{ a = length(yamlencode({ plain = ${SECRET}.acme })) > 0 }`, 'globex'],
  [
    'beside a plain input with one of its keys',
    `{ a = ${SECRET}, b = "acme-prod", c = "globexes" }`,
    'globex',
  ],
  ['merged with an included one', `{ included = { plain = "open" } }`, 'hush initech'],
  ['merged into inputs', MERGED, 'hush stage'],
  ['merged twice', `{ a = merge(${MERGED}, { more = "open" }) }`, 'hush stage pin'],
  ['merged and picked from', `{ a = "\${${MERGED}.env}db", b = "\${${MERGED}.pin}db" }`, 'hush stage hushdb'],
  ['merged over a plain one', '{ a = merge({ pin = "none" }, sensitive({ pin = "hush" })) }', 'hush pin'],
  ['merged and marked again', `sensitive(${MERGED})`, 'hush stage prod small'],
  ['merged inside another', `sensitive({ a = ${MERGED} })`, 'hush stage prod small pin env size'],
])('the secrets of a sensitive map that is %s', async (_how, inputs, secrets) => {
  expect(await secretsOf(inputs)).toBe(secrets);
});
