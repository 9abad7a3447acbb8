import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import fastGlob from 'fast-glob';
import { expect, test } from 'vitest';
import { packedProvider } from '../../scripts/packed-provider.js';
import { describeWith, programPath, sandbox } from '../support/index.ts';

const LOCK = '.terraform.lock.hcl';

const code = (version) => `terraform {
  required_providers {
    random = { source = "hashicorp/random", version = "${version}" }
  }
}
resource "random_pet" "it" {}`;

/** Units with one lock file, and an engine that notes the kind of each `init` in the unit's folder. */
async function estate(engine, units: Record<string, string>, isPacked: boolean) {
  const mirror = `../mirror/registry.${engine === 'tofu' ? 'opentofu.org' : 'terraform.io'}`;
  const program = `../bin/${engine}`;
  const box = sandbox({
    [program]: `#!/bin/sh
[ "$1" != init ] || { [ -n "$TF_REATTACH_PROVIDERS" ] && echo unmanaged || echo ordinary; } >> inits
exec "${programPath(engine)}" "$@"`,
    '../bare/main.tf': code('>= 3.0'),
  });
  const plugins = `${programPath('providers')}/registry.terraform.io`;
  if (isPacked) {
    const { file, archive } = packedProvider(programPath('providers'), 'random');
    box.write(`${mirror}/${file}`, archive);
  } else {
    const [file] = fastGlob.sync('hashicorp/random/*/*/*', { cwd: plugins });
    box.write(`${mirror}/${file.replace(/[^/]*$/, '')}`);
    writeFileSync(box.path(mirror, file), readFileSync(`${plugins}/${file}`), { mode: 0o755 });
  }
  const rc = `provider_installation {\n filesystem_mirror {\n path = "${box.path('../mirror')}"\n}\n}\n`;
  box.write('../home/.terraformrc', rc);
  box.env.TG_TF_PATH = box.path(program);
  await box.exec(programPath(engine), ['init'], { cwd: '../bare' });
  const lock = box.read(`../bare/${LOCK}`);
  for (const [name, text] of Object.entries(units))
    box.write({ [`${name}/terragrunt.hcl`]: '', [`${name}/main.tf`]: text, [`${name}/${LOCK}`]: lock });
  /** Since the last call. */
  const initsOf = (name) => {
    const kinds = box.exists(`${name}/inits`) ? box.read(`${name}/inits`) : '';
    rmSync(box.path(name, 'inits'), { force: true });
    return kinds.trim().replaceAll('\n', ' ');
  };
  const runAll = (command, names, ...more) =>
    box.run(['run-all', command, ...names.map((name) => `--filter=${name}`), ...more]);
  return { box, lock, initsOf, runAll };
}

for (const engine of ['tofu', 'terraform'] as const) {
  describeWith([engine, 'providers'], `an automatic init on ${engine}`, () => {
    test('checks a provider in one unit, and leaves the check to plan in the others', async () => {
      const same = code('>= 3.0');
      const units = { a: same, b: same, unused: 'locals {}', unmet: code('< 3.0'), late: same };
      const { box, lock, initsOf, runAll } = await estate(engine, units, false);

      const first = await runAll('plan', ['a', 'b']);
      expect(first.exitCode, first.stderr).toBe(0);
      expect(['a', 'b'].map(initsOf).sort()).toEqual(['ordinary', 'unmanaged']);
      expect(['a', 'b'].map((name) => box.read(`${name}/${LOCK}`))).toEqual([lock, lock]);

      const second = await runAll('plan', ['unused', 'unmet']);
      expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('init -upgrade') });
      expect(['unused', 'unmet'].map(initsOf)).toEqual(['unmanaged ordinary', 'unmanaged']);
      expect(box.read(`unused/${LOCK}`)).not.toContain('random');
      expect(second.stderr).not.toContain('read-only');

      const [file] = fastGlob.sync('**/terraform-provider-*', { cwd: box.path('../mirror'), absolute: true });
      writeFileSync(file, `#!/bin/sh\ntouch "${box.path('started')}"\n`);
      const third = await runAll('plan', ['late']);
      expect(third).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('checksums') });
      expect([initsOf('late'), box.exists('started')]).toEqual(['unmanaged', false]);
    });
  });
}

describeWith(['tofu', 'providers'], 'a provider that the cache holds', () => {
  test('is checked by init wherever more than the lock file decides, or nothing else would check', async () => {
    const same = code('>= 3.0');
    const ordinary = {
      hook: 'after_hook "it" {\ncommands = ["init"]\nexecute = ["true"]\n}',
      upgrade: 'extra_arguments "it" {\ncommands = ["init"]\narguments = ["-upgrade"]\n}',
    };
    const units = { first: same, plain: same, unmet: code('< 3.0'), hook: same, upgrade: same, tested: same };
    const { box, initsOf, runAll } = await estate('tofu', units, true);
    for (const [name, block] of Object.entries(ordinary))
      box.write(`${name}/terragrunt.hcl`, `terraform {\n${block}\n}`);
    box.write({
      'tested/tests/it.tftest.hcl': 'run "it" {\nmodule { source = "./setup" }\n}',
      'tested/setup/main.tf': code('< 3.0'),
    });
    await box.run(['init'], { cwd: 'first' });

    const names = ['plain', 'unmet', 'hook', 'upgrade', 'tested'];
    expect((await runAll('plan', names)).stderr).toMatch(/^tested +failed/m);
    expect(names.map(initsOf)).toEqual(['unmanaged', 'unmanaged', 'ordinary', 'ordinary', 'ordinary']);
    const [linked] = fastGlob.sync('plain/.terraform/providers/*/*/*/*/*', {
      cwd: box.root,
      onlyDirectories: true,
    });
    expect(realpathSync(box.path(linked))).toContain('.cache/terrafold/providers');

    expect((await runAll('validate', ['unmet'])).exitCode).toBe(1);
    expect(initsOf('unmet')).toBe('ordinary');
  });
});
