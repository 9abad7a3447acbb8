import { expect, test } from 'vitest';
import { entriesOf } from '../../src/config/schema/setting.ts';
import { configTree } from './rig.ts';

const SECRET = 'sensitive({ acme = { globex = true } })';

test.each([
  ['passed whole', `{ a = ${SECRET} }`, ['acme', 'globex']],
  ['picked from', `{ a = ${SECRET}.acme }`, ['globex']],
  ['made into inputs', SECRET, ['globex']],
  ['encoded', `{ a = length(yamlencode({ plain = ${SECRET}.acme })) > 0 }`, ['globex']],
  ['merged with an included one', `{ included = { plain = true } }`, ['initech', 'plain']],
])('the keys of a sensitive map that is %s', async (_how, inputs, keys) => {
  const root = inputs.includes('included') ? 'inputs = { included = sensitive({ initech = true }) }' : '';
  const unit = configTree({
    'root.hcl': root,
    'unit/terragrunt.hcl': `include {\npath = "../root.hcl"\nmerge_strategy = "deep"\n}\ninputs = ${inputs}`,
  }).open();
  const given = await unit.resolve((settings) => entriesOf(settings.value('inputs')));
  for (const input of given.values()) unit.secrets.noteKeys(input);
  expect([...unit.secrets.texts].filter((text) => /^[a-z]+$/.test(text))).toEqual(keys);
});
