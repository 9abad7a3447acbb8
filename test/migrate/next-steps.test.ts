import { chmodSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { describeWith } from '../support/index.ts';
import { both, repository, s3, thing, variable } from './rig.ts';

const exec = (command) => `provisioner "local-exec" {\ncommand = "${command}"\n}`;
const archive = (file) => `data "archive_file" "fn" {\noutput_path = "\${path.module}/${file}"\n}\n`;
const PROTECTED = 'lifecycle {\nprevent_destroy = true\n}';
const TERRAGRUNT_PLAN = ['plan', '--non-interactive', '--no-color', '-detailed-exitcode'];

describeWith(['tofu', 'terragrunt'], 'the steps after a migration', () => {
  test('a clone plans alike, the old command fails, and undo restores all', async () => {
    const box = repository({
      ...both((env) => ({
        'db/main.tf':
          thing(`input = module.m.files\n${env === 'prod' ? PROTECTED : ''}`) +
          (env === 'prod' ? thing('', 'alarm') : '') +
          'module "m" {\nsource = "../../modules/m"\n}\n',
      })),
      'modules/m/main.tf': 'output "files" {\nvalue = fileset("${path.module}/src", "*ings")\n}\n',
      'modules/m/src/.settings': '',
      '.gitignore': '*_override.tf\nenv.hcl\n.terraform\n*.tfstate*\n',
    });
    await box.apply('prod/db');
    await box.commit();
    const before = box.snapshot();
    expect(await box.verified()).toContain('prod/db: no changes before and after');

    for (const args of [['plan'], ['destroy', '-auto-approve']]) {
      const { exitCode, stderr } = await box.tofu(args, { cwd: 'prod/db' });
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining('run_terrafold_in_this_folder')]);
    }

    const clone = repository({ 'prod/db/terraform.tfstate': box.read('prod/db/terraform.tfstate') });
    const committed = await box.git(['ls-files', '--cached', '--others', '--exclude-standard']);
    for (const name of committed.split('\n').filter((each) => box.exists(each)))
      clone.write(name, box.read(name));
    const planned = await clone.terragrunt(TERRAGRUNT_PLAN, { cwd: 'prod/db' });
    expect(planned.exitCode, planned.stdout + planned.stderr).toBe(0);
    expect((await clone.run(['plan', '-destroy'], { cwd: 'prod/db' })).stderr).toContain('prevent_destroy');

    await box.undo();
    expect(box.snapshot()).toEqual(before);
  });

  test('a saved plan applies what a run has built, and not an old build', async () => {
    const pack = thing(exec('cp code.txt out.zip'), 'pack');
    const box = repository({
      ...both(() => ({
        'fn/main.tf': pack + thing(exec('echo sent $(cat out.zip)')),
        'fn/code.txt': 'first',
        'fn/out.zip': 'first',
      })),
      '.gitignore': '*.zip',
    });
    await box.fold();
    box.write('modules/fn/code.txt', 'second');
    await box.run(['apply', '-auto-approve', '-target=terraform_data.pack'], { cwd: 'dev/fn' });
    const planned = await box.run(['plan', `-out=${box.path('saved')}`], { cwd: 'dev/fn' });
    expect(planned.exitCode, planned.stderr).toBe(0);
    expect((await box.run(['apply', box.path('saved')], { cwd: 'dev/fn' })).stdout).toContain('sent second');
  });

  test('a selected workspace stays with the person, and a switch is obeyed or refused', async () => {
    const box = repository(both(() => ({ 'main.tf': thing('input = terraform.workspace') })));
    for (const name of ['blue', 'mine']) await box.tofu(['workspace', 'new', name], { cwd: 'prod' });
    await box.fold();
    expect(box.read('prod/app/terragrunt.hcl')).not.toContain('mine');
    const run = (...args) => box.run(args, { cwd: 'prod/app' });
    expect((await run('plan')).stdout).toContain('"mine"');
    expect((await run('workspace', 'select', 'blue')).stderr).toContain('TF_WORKSPACE');

    box.remove('prod/.terraform');
    expect((await run('workspace', 'select', '-or-create', 'blue')).exitCode).toBe(0);
    expect((await run('plan')).stdout).toContain('"blue"');
  });
});

test('a workspace that tells two folders apart holds for everyone', async () => {
  const box = repository(both((env) => ({ 'main.tf': thing() + s3('one'), '.terraform/environment': env })));
  expect(await box.fold()).toContain('Only the workspace "prod"');
  expect(box.code('prod/app/terragrunt.hcl')).toContain('get_env("TF_WORKSPACE", "prod")');
});

describe('the engine', () => {
  const lock = (host) => `provider "${host}/hashicorp/random" {}\n`;
  const state = JSON.stringify({
    resources: [{ provider: 'provider["registry.terraform.io/hashicorp/random"]' }],
  });

  test.each([
    ['terraform', { '.terraform-version': '1.9.8' }],
    ['terraform', { 'prod/.terraform.lock.hcl': lock('registry.terraform.io') }],
    ['terraform', { 'prod/terraform.tfstate': state }],
    ['tofu', { 'prod/.terraform.lock.hcl': lock('registry.opentofu.org') }],
  ])('stays %s with %j', async (program, files) => {
    const box = repository({ ...both(() => ({ 'main.tf': thing() })), ...files });
    await box.fold();
    expect(box.code('root.hcl')).toContain(`terraform_binary = "${program}"`);
  });

  test('is that of each folder where they differ, and is asked for where nothing tells', async () => {
    const box = repository(both(() => ({ 'main.tf': thing() })));
    expect(await box.dryRun()).toContain('add --tf-path terraform');
    box.write({ 'dev/.opentofu-version': '1.11.5', 'prod/.terraform-version': '1.9.8' });
    await box.fold();
    expect(box.code('dev/app/terragrunt.hcl')).toContain('terraform_binary = "tofu"');
    expect(box.code('prod/app/terragrunt.hcl')).toContain('terraform_binary = "terraform"');
  });

  test('is the kind that --tf-path names, without the path', async () => {
    const box = repository({ ...both(() => ({ 'main.tf': thing() })), '.opentofu-version': '1.11.5' });
    const { stdout } = await box.run(['migrate', '--write', '--no-verify', '--tf-path', '/opt/terraform1.9']);
    expect(stdout).toContain('moves dev, prod from another engine to Terraform');
    expect(box.code('root.hcl')).toContain('terraform_binary = "terraform"');
  });
});

describe('files', () => {
  test('what a run writes stays behind, and what it only reads moves', async () => {
    const box = repository({
      ...both(() => ({
        'main.tf':
          archive('fn.zip') +
          thing(`input = filesha1("ready.zip")\n${exec('sh go.sh ready.zip key.pem')}`) +
          'module "m" {\nsource = "../modules/m"\n}\n',
        'go.sh': '. ./.settings\ndate > stamp.txt',
        ...Object.fromEntries(
          ['fn.zip', 'ready.zip', 'key.pem', 'stamp.txt', '.settings'].map((name) => [name, '']),
        ),
      })),
      'modules/m/main.tf': archive('${var.name}.zip'),
      'modules/m/old.zip': '',
      '.gitignore': '*.zip\n*.pem\nstamp.txt',
    });
    await box.fold();
    const names = ['fn.zip', 'stamp.txt', 'ready.zip', 'key.pem', '.settings'];
    expect(names.filter((name) => box.exists(`dev/app/${name}`))).toEqual(names.slice(2));
    expect(box.exists('dev/fn.zip')).toBe(true);
    expect(box.code('dev/app/terragrunt.hcl')).toContain('exclude_from_copy = ["m/old.zip"]');
  });

  test('an old build stays behind when a --var-file names it', async () => {
    const main = archive('${var.zip}') + thing() + variable('zip', 'string');
    const box = repository(both(() => ({ 'main.tf': main, 'own.tfvars': 'zip = "fn.zip"', 'fn.zip': '' })));
    await box.fold({ varFile: ['own.tfvars'] });
    expect(['dev/fn.zip', 'dev/app/fn.zip', 'modules/app/fn.zip'].filter(box.exists)).toEqual(['dev/fn.zip']);
  });

  test('a backend file is one file, however its path is spelled', async () => {
    for (const spell of [() => './backend.tfvars', (box) => box.path('{env}/backend.tfvars')]) {
      const box = repository(
        both((env) => ({
          'main.tf': thing() + s3('none'),
          'backend.tfvars': `# Ask before you move it.\nkey = "${env}"\n`,
        })),
      );
      expect(await box.fold({ backendConfig: [spell(box)] })).not.toContain('does not load');
      expect(box.read('root.hcl')).toContain('Ask before you move it.');
    }
  });

  test('code that reads the last build is refused', async () => {
    const main = archive('fn.zip') + thing('input = filesha1("fn.zip")');
    const box = repository(both(() => ({ 'main.tf': main, 'fn.zip': '' })));
    await expect(box.dryRun()).rejects.toThrow('dev/fn.zip is written by a run');
  });

  test('a script keeps its mode, and is named where git would lose it', async () => {
    const box = repository(both(() => ({ 'main.tf': thing(), 'go.sh': 'true' })));
    chmodSync(box.path('prod/go.sh'), 0o755);
    await box.commit();
    await box.git(['config', 'core.fileMode', 'false']);
    box.write('dev/draft.tf', thing('', 'draft'));
    const printed = await box.fold();
    expect(statSync(box.path('prod/app/go.sh')).mode & 0o100).toBe(0o100);
    expect(printed).toMatch(/--chmod=\+x:\n +prod\/app\/go.sh\n/);
    expect(printed).toContain('dev/draft.tf was never committed');
  });

  test('a new folder that git ignores rolls the migration back', async () => {
    const box = repository({ ...both(() => ({ 'main.tf': thing() })), '.gitignore': 'app/\n' });
    const before = box.snapshot();
    await expect(box.fold()).rejects.toMatchObject({
      problem: { detail: expect.stringContaining('modules/app/main.tf would be left out') },
    });
    expect(box.snapshot()).toEqual(before);
  });
});

test('provisioners, and the lines that name an old folder, are listed', async () => {
  const main =
    thing(exec('echo x > ${path.module}/../../hosts/x'), 'host') +
    thing(exec('echo x >/dev/null 2>&1'), 'quiet');
  const box = repository({
    'envs/dev/main.tf': main,
    'envs/prod/main.tf': main,
    'hosts/README': '',
    Makefile: '# envs/dev\nplan:\n\tcd envs/$(ENV)\n\tterraform plan\n\tls envs/development\n',
    '.github/workflows/ci.yml': 'branches: [dev]\nworking-directory: envs/${{ matrix.env }}\n',
    'envs/all.sh': 'echo dev >/dev/null\ncd prod\n',
  });
  const printed = await box.dryRun();
  expect(printed).toMatch(/terraform_data.host: writes files, leaves its folder\n +terraform_data.quiet\n/);
  expect(printed).toMatch(/engine:\n +.github\/workflows\/ci.yml:2\n +Makefile:3, 4\n +envs\/all.sh:2\n/);
});

test.each(['external', 'local_command', 'constructor'])('a block called %s runs no program', async (name) => {
  const box = repository(both(() => ({ 'main.tf': thing() + variable(name) })));
  expect(await box.dryRun()).not.toContain('provisioners and programs');
});

test.each([
  ['input = "${terraform.workspace}-db"', true],
  ['# Not terraform.workspace, as each folder has its own state.', false],
])('with %s, a unit follows the workspace: %s', async (line, follows) => {
  const box = repository(both(() => ({ 'main.tf': thing(line) })));
  await box.fold();
  expect(box.read('dev/app/terragrunt.hcl').includes('TF_WORKSPACE')).toBe(follows);
});
