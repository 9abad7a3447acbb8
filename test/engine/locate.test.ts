import { expect, test } from 'vitest';
import { hasOtherName, installedEnginePath, locateEngine } from '../../src/engine/locate.ts';
import { sandbox } from '../support/index.ts';

const INSTALLED = 'data/terrafold/opentofu/1.11.5/tofu';

function locateAmong(programs, choice = {}, otherFiles = {}) {
  const box = sandbox({ ...Object.fromEntries(programs.map((file) => [file, '#!/bin/sh'])), ...otherFiles });
  const env = { PATH: `${box.path('first')}:${box.path('second')}`, XDG_DATA_HOME: box.path('data') };
  const found = locateEngine({ unitDir: box.path('unit'), cwd: box.root, env, ...choice });
  return found.replace(`${box.root}/`, '');
}

test.each([
  ['--tf-path first', ['first/a', 'first/b', 'first/tofu'], { tfPath: 'a', terraformBinary: 'b' }, 'first/a'],
  ['then terraform_binary', ['first/b', 'first/tofu'], { terraformBinary: 'b' }, 'first/b'],
  ['then tofu, wherever it is on PATH', ['first/terraform', 'second/tofu'], {}, 'second/tofu'],
  ['then terraform', ['second/terraform', INSTALLED], {}, 'second/terraform'],
  ['then the installed copy', [INSTALLED], {}, INSTALLED],
  ['the installed copy for "tofu"', ['first/terraform', INSTALLED], { terraformBinary: 'tofu' }, INSTALLED],
  ['an empty setting as none', ['first/tofu'], { tfPath: '', terraformBinary: '' }, 'first/tofu'],
  [
    '--tf-path from the working folder',
    ['my bin/tf', 'unit/my bin/tf'],
    { tfPath: './my bin/tf' },
    'my bin/tf',
  ],
  ['--tf-path from the unit, as 0.67 does', ['unit/bin/tf'], { tfPath: 'bin/tf' }, 'unit/bin/tf'],
  ['terraform_binary from the unit', ['tf', 'unit/tf'], { terraformBinary: './tf' }, 'unit/tf'],
])('takes %s', (_, programs, choice, expected) => {
  expect(locateAmong(programs, choice)).toBe(expected);
});

test('passes over a folder or a plain file named tofu', () => {
  expect(locateAmong(['second/terraform'], {}, { 'first/tofu/': '', 'second/tofu': 'notes' })).toBe(
    'second/terraform',
  );
});

test.each([
  [{ tfPath: 'tofo' }, 'The engine "tofo" from --tf-path is not on PATH'],
  [{ terraformBinary: './tf' }, 'The engine "./tf" from terraform_binary was not found'],
  [{ tfPath: './notes' }, /notes from --tf-path is not executable/],
])('never falls back from %j', (choice, message) => {
  expect(() => locateAmong(['first/tofu'], choice, { notes: 'text' })).toThrow(message);
});

test('says how to get an engine when there is none', () => {
  const problem = expect.objectContaining({ fix: expect.stringContaining('terrafold engine install') });
  expect(() => locateAmong([])).toThrow(expect.objectContaining({ problem }));
});

test('keeps the installed copy under HOME by default', () => {
  expect(installedEnginePath({ HOME: '/home/me' })).toBe(
    '/home/me/.local/share/terrafold/opentofu/1.11.5/tofu',
  );
});

test.each([
  [{}, undefined, false],
  [{}, '/bin/terraform1.9.8', false],
  [{}, '/bin/with-vault.sh', true],
  [{ tfPath: 'tofu' }, '/bin/with-vault.sh', false],
  [{ terraformBinary: 'terraform' }, '/bin/with-vault.sh', false],
  [{ terraformBinary: 'terraform' }, '/bin/terraform-with-vault', true],
  [{ terraformBinary: './wrapper' }, '/bin/tofu', true],
])('%j with TERRAFOLD_ENGINE=%s may be a wrapper: %s', (choice, TERRAFOLD_ENGINE, expected) => {
  expect(hasOtherName({ ...choice, env: { TERRAFOLD_ENGINE } })).toBe(expected);
});
