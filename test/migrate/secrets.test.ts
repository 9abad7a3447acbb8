import { readlinkSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { backend, both, repository, thing, variable } from './rig.ts';

const code = (env) =>
  thing() + variable('password', 'string') + backend('s3', `bucket = "b"\nkey = "${env}"`);

/** The files with the secret that the next commit would hold. */
async function leaks(box, request?) {
  expect(await box.fold(request)).not.toContain('hunter');
  await box.commit();
  return (await box.exec('git', ['grep', '-l', 'hunter'])).stdout.split('\n').filter(Boolean);
}

test('secrets stay in ignored files, also those that only colleagues have', async () => {
  const box = repository({
    ...both((env) => ({ 'main.tf': code(env), 'backend.hcl': 'secret_key = "hunter"' })),
    'prod/terraform.tfvars': 'password = "hunter"',
    'prod/my keys/a[1]': 'hunter',
    '.gitignore': '/*/terraform.tfvars\nbackend.hcl\n/prod/my*',
  });
  await box.commit();
  expect(await leaks(box)).toEqual([]);
  expect(box.read('prod/app/terraform.tfvars')).toBe('password = "hunter"');
  expect((await box.exec('git', ['check-ignore', 'dev/app/terraform.tfvars'])).exitCode).toBe(0);
});

test('a link to an ignored file is neither copied nor folded', async () => {
  const box = repository({
    ...both((env) => ({ 'main.tf': code(env) })),
    'prod/db.pem': 'hunter',
    'vault/keys.tf': 'locals {\nkey = "hunter"\n}',
    '.gitignore': '/prod/db.pem\n/vault',
  });
  symlinkSync('../prod/db.pem', box.path('dev/db.pem'));
  for (const env of ['dev', 'prod']) symlinkSync('../vault/keys.tf', box.path(env, 'keys.tf'));
  await box.commit();
  expect(await leaks(box)).toEqual([]);
  expect(readlinkSync(box.path('dev/app/db.pem'))).toBe('../../prod/app/db.pem');
  expect(box.read('dev/app/keys.tf')).toContain('hunter');
});

test.each(['../config/s3.hcl', '../../s3.hcl'])(
  'private backend settings in %s are read from there',
  async (file) => {
    const box = repository({ ...both((env) => ({ 'main.tf': code(env) })), '.gitignore': '/config' });
    box.write(`dev/${file}`, 'secret_key = "hunter"');
    await box.commit();
    expect(await leaks(box, { backendConfig: [file] })).toEqual([]);
    expect(box.read('root.hcl')).toContain(`read_tfvars_file("\${get_terragrunt_dir()}/../${file}")`);
  },
);

test('root.hcl finds the private file that is all of each backend', async () => {
  const settings = (key) => `bucket = "hunter"\nkey = "${key}"\n`;
  const files = { 'dev.tfbackend': settings('a'), 'prod.tfbackend': settings('b') };
  const box = repository({ 'main.tf': backend('s3', '') + thing(), ...files, '.gitignore': '*.tfbackend' });
  await box.commit();
  expect(await leaks(box)).toEqual([]);
  expect(box.code('root.hcl')).toContain('config = jsondecode(read_tfvars_file(');
  expect(box.code('envs/dev/env.hcl')).toContain('"envs/dev/app" = "../../../dev.tfbackend"');
});

test('a file that git encrypts, or that was never committed, stays a file', async () => {
  const box = repository({
    ...both((env) => ({ 'main.tf': code(env) })),
    'prod/terraform.tfvars': 'password = "hunter"',
    '.gitattributes': '/prod/*.tfvars filter=git-crypt diff=git-crypt',
  });
  await box.commit();
  box.write('dev/mine.auto.tfvars', 'password = "hunter"');
  expect(await leaks(box)).toEqual(['dev/app/mine.auto.tfvars', 'prod/app/terraform.tfvars']);
  expect((await box.exec('git', ['check-attr', 'filter', 'prod/app/terraform.tfvars'])).stdout).toContain(
    'git-crypt',
  );
});

test.each(['passphrase', 'conn_str', 'client_key', 'credentials'])('the table hides a %s', async (name) => {
  const box = repository(both((env) => ({ 'main.tf': thing(`input = { ${name} = "x9 ${env.length}" }`) })));
  const printed = await box.dryRun();
  expect(printed).toContain('(sensitive)');
  expect(printed).not.toContain('x9');
});

test.each(['client_private_key_pem=x9', 'private_key=x9', 'lock_address=http://ci:x9@127.0.0.1/lock'])(
  '--backend-config %s is not written into the repository',
  async (entry) => {
    const box = repository(
      both((env) => ({ 'main.tf': thing() + backend('http', `address = "http://127.0.0.1/${env}"`) })),
    );
    await expect(box.dryRun({ backendConfig: [entry] })).rejects.toThrow('into the repository');
  },
);

test('the comments of a private backend file stay in it, also behind a link', async () => {
  const box = repository({
    ...both((env) => ({ 'main.tf': code(env) })),
    'vault/s3.hcl': '# secret_key = "hunter"\nregion = "us-east-1"\n',
    '.gitignore': '/vault',
  });
  for (const env of ['dev', 'prod']) symlinkSync('../vault/s3.hcl', box.path(env, 'backend.hcl'));
  await box.commit();
  expect(await leaks(box)).toEqual([]);
});
