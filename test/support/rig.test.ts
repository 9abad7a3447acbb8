import { expect, test } from 'vitest';
import { describeWith, sandbox, serve, useMoto } from './index.ts';

test('a child sees its own HOME and none of the settings outside', async () => {
  const box = sandbox();
  const { stdout } = await box.exec(process.execPath, ['-p', 'JSON.stringify(process.env)']);
  expect(JSON.parse(stdout)).toMatchObject(box.env);
  for (const env of [JSON.parse(stdout), process.env]) {
    expect(Object.keys(env).filter((name) => /^(TF_|TG_|TERRAGRUNT_|NODE_EXTRA|CI$)/.test(name))).toEqual([]);
  }
});

test('a sandbox commits its files', async () => {
  const box = sandbox({ 'a/terragrunt.hcl': '' });
  expect(await box.git(['ls-tree', '-r', '--name-only', await box.commit()])).toBe('a/terragrunt.hcl');
});

test('the HTTP server answers its routes and nothing else', async () => {
  const { url } = await serve({ '/a': 'text' });
  expect(await (await fetch(`${url}/a?b`)).text()).toBe('text');
  expect((await fetch(`${url}/b`)).status).toBe(404);
});

for (const engine of ['tofu', 'terraform'] as const) {
  describeWith([engine], `${engine} in a sandbox`, () => {
    test.each([
      ['provider', 'resource "null_resource" "it" {}', /no available releases match/],
      ['module', 'module "it" { source = "acme/thing/null" }', /does not provide a modules service/],
    ])('asks no registry for a %s', async (_, code, refusal) => {
      // Should the default break, the request ends at a closed port on this machine.
      const env = { HTTPS_PROXY: 'http://127.0.0.1:9' };
      const { stderr } = await sandbox({ 'main.tf': code })[engine](['init', '-no-color'], { env });
      expect(stderr.replace(/\s+/g, ' ')).toMatch(refusal);
    });
  });
}

describeWith(['terragrunt', 'terragruntOld'], 'the real Terragrunt', () => {
  test('comes in both versions', async () => {
    const box = sandbox();
    // conda-forge's builds do not know their own version, so the commands tell them apart.
    expect((await box.terragrunt(['--help'])).stdout).not.toContain('run-all');
    expect((await box.terragruntOld(['--help'])).stdout).toContain('run-all');
  });
});

describeWith(['moto'], 'moto', () => {
  const moto = useMoto();

  test('answers on loopback', async () => {
    expect((await fetch(`${moto.url}/moto-api/data.json`)).status).toBe(200);
  });
});
