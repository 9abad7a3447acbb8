import { expect, test, vi } from 'vitest';
import { PATH_FUNCTIONS } from '../../../src/config/functions/paths.ts';
import { isWithin, relativePath, rerooted, resolvePath } from '../../../src/support/fs/paths.ts';
import { copyFilter } from '../../../src/workdir/sync/tree.ts';

vi.mock('node:path', async (original) => ({ default: (await original()).win32 }));

test('paths with a drive are compared, joined and put below another folder', () => {
  expect(relativePath('C:\\live', 'C:\\live\\dev\\vpc')).toBe('dev/vpc');
  expect(resolvePath('C:\\live\\dev', '../root.hcl')).toBe('C:\\live\\root.hcl');
  expect([isWithin('C:\\live', 'C:/live/dev'), isWithin('C:\\live', 'D:\\live')]).toEqual([true, false]);
  expect(rerooted('C:\\scratch', 'D:/repo/live')).toBe('C:\\scratch\\repo\\live');
});

test.each([
  ['get_terragrunt_dir', 'C:/live/new'],
  ['get_original_terragrunt_dir', 'C:/live/new'],
  ['get_parent_terragrunt_dir', 'C:/live/new'],
  ['get_working_dir', 'C:/live/new'],
  ['get_repo_root', 'C:/live/new'],
  ['find_in_parent_folders', 'C:/live/terragrunt.hcl'],
])('%s() has no backslash, which generated code would read as an escape', (name, expected) => {
  const dir = 'C:\\live\\new';
  const loader = {
    kindOf: (file) => !file.endsWith('.json'),
    caches: { get: (_cache, _key, make) => make() },
  };
  const unit = { dir, loader, context: { workdirOf: () => dir } };
  expect(PATH_FUNCTIONS[name]({ file: { dir, unit }, includes: () => [] })({ args: [] }).value).toBe(
    expected,
  );
});

test('a pattern made from such a path matches', () => {
  expect(copyFilter('C:\\live\\new', ['C:/live/new/.env'], [])('.env', false)).toBe(true);
});
