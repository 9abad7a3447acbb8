import { chmodSync } from 'node:fs';
import AdmZip from 'adm-zip';
import { expect, test } from 'vitest';
import { packedProvider } from '../../scripts/packed-provider.js';
import { describeWith, programPath, sandbox } from '../support/index.ts';
import { serveProviders } from '../support/provider-registry.ts';

const LOCK = '.terraform.lock.hcl';

const code = (version) => `terraform {
  required_providers {
    null = { source = "registry.test/acme/null", version = "${version}" }
  }
}
resource "null_resource" "it" {}`;

for (const engine of ['tofu', 'terraform'] as const) {
  describeWith([engine, 'providers'], `units with no lock file, on ${engine}`, () => {
    test('download each release once, and get the lock files that the bare engine writes', async () => {
      const registry = await serveProviders(['1.0.0', '2.0.0']);
      const constraints = {
        newest: '>= 1.0',
        pinned: '2.0.0',
        older: '< 2.0',
        later: '~> 1.0',
        own: '>= 1.0',
      };
      const box = sandbox({ '../home/.terraformrc': registry.settings });
      for (const [name, version] of Object.entries(constraints))
        box.write({
          [`units/${name}/terragrunt.hcl`]: '',
          [`units/${name}/main.tf`]: code(version),
          [`bare/${name}/main.tf`]: code(version),
        });
      const after = (name) => `dependencies { paths = ["../${name}"] }`;
      box.write({
        'units/older/terragrunt.hcl': after('newest'),
        'units/later/terragrunt.hcl': after('older'),
        'units/own/terragrunt.hcl': after('newest'),
      });
      // A unit's own mirror has another build of a release that the others share.
      const { file, archive } = packedProvider(programPath('providers'), 'null');
      const zip = new AdmZip(archive);
      zip.addFile('NOTICE', 'Ours');
      const build = zip.toBuffer();
      const inMirror = file.replace('hashicorp', 'acme').replace(/_[\d.]+_/, '_2.0.0_');
      for (const side of ['units', 'bare'])
        box.write(`${side}/own/terraform.d/plugins/registry.test/${inMirror}`, build);

      const { exitCode, stdout, stderr } = await box.run(['run-all', 'plan', '--tf-path', engine], {
        cwd: 'units',
      });
      expect(exitCode, stderr).toBe(0);
      expect(registry.downloads()).toEqual(['1.0.0', '2.0.0']);
      expect(stdout + stderr).not.toContain('Warning');
      for (const name of Object.keys(constraints)) {
        await box[engine](['init'], { cwd: `bare/${name}` });
        expect(box.read(`units/${name}/${LOCK}`), name).toBe(box.read(`bare/${name}/${LOCK}`));
      }
      expect(box.read(`units/later/${LOCK}`).match(/"zh:/g)).toHaveLength(2);
    });

    test.each([
      ['our cache', ''],
      ["the user's cache", 'plugin_cache_dir = "$HOME/mine"'],
    ])('get a whole lock file from the run after one that was killed, with %s', async (_, cache) => {
      const registry = await serveProviders(['1.0.0']);
      const box = sandbox({
        '../home/.terraformrc': `${cache}\n${registry.settings}`,
        '../home/mine/': '',
        'first/terragrunt.hcl': '',
        'first/main.tf': code('1.0.0'),
        'lent/terragrunt.hcl': 'dependencies { paths = ["../first"] }',
        'lent/main.tf': code('1.0.0'),
        'lent/doomed': '',
        [`../${engine}`]: `#!/bin/sh\n"${programPath(engine)}" "$@" || exit\nif [ -e doomed ]; then rm doomed; kill -9 $PPID; fi`,
      });
      chmodSync(box.path('..', engine), 0o755);
      const plan = () => box.run(['run-all', 'plan', '--tf-path', box.path('..', engine)]);
      await expect(plan()).rejects.toThrow('SIGKILL');
      expect(box.read(`lent/${LOCK}`)).not.toContain('"zh:');
      expect((await plan()).exitCode).toBe(0);
      expect(box.read(`lent/${LOCK}`).match(/"zh:/g)).toHaveLength(2);
      expect(box.read(`lent/${LOCK}`)).toBe(box.read(`first/${LOCK}`));
      expect(box.exists('lent/.terraform/terrafold-providers')).toBe(false);
    });
  });
}

describeWith(['tofu', 'providers'], 'an init that may not write its lock file', () => {
  test('does not keep a later one from adding checksums', async () => {
    const registry = await serveProviders(['1.0.0']);
    const box = sandbox({ '../home/.terraformrc': registry.settings, 'bare/main.tf': code('1.0.0') });
    await box.tofu(['init'], { cwd: 'bare' });
    const whole = box.read(`bare/${LOCK}`);
    // It lacks the checksum of another platform's archive.
    const partial = whole.replace(/.*"zh:.*\n(?=\s*\])/, '');
    expect(partial).not.toBe(whole);
    for (const name of ['first', 'later'])
      box.write({
        [`${name}/terragrunt.hcl`]: '',
        [`${name}/main.tf`]: code('1.0.0'),
        [`${name}/${LOCK}`]: partial,
      });
    await box.run(['init', '-lockfile=readonly', '--tf-path', 'tofu'], { cwd: 'first' });
    await box.run(['init', '--tf-path', 'tofu'], { cwd: 'later' });
    expect(['first', 'later'].map((name) => box.read(`${name}/${LOCK}`))).toEqual([partial, whole]);
  });
});
