import { mkdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { SIGNATURE } from '../../src/config/schema/schema.ts';
import { record } from '../moves/rig.ts';
import { describeWith, serve, useMoto } from '../support/index.ts';
import { project, remoteState, s3Project, stateText, unit } from './rig.ts';

const part = (kind, name, source, values = '{}') =>
  `${kind} "${name}" {\nsource = "\${get_env("CATALOG")}/${source}"\npath = "${name}"\nvalues = ${values}\n}\n`;
const REFUSED = { exitCode: 1, stdout: '' };
const UNSURE = { exitCode: 0, stdout: '', stderr: expect.stringContaining('Cannot tell which states') };

describeWith(['tofu', 'moto'], 'backend orphans', () => {
  const moto = useMoto();

  it('spares the units of nested stacks that are not generated, and those beside the folder', async () => {
    const box = s3Project(moto, {
      ...unit('base'),
      'app/terragrunt.stack.hcl': part('stack', 'inner', 'inner', '{ name = "jobs" }'),
      'catalog/queue/suffix': '-1',
    });
    const config = `bucket = "${box.Bucket}"\nregion = "eu-west-1"\nskip_bucket_enforced_tls = true\nkey =`;
    box.write({
      'root.hcl': remoteState('s3', `${config} "\${basename(get_terragrunt_dir())}.tfstate"`),
      '../inner/terragrunt.stack.hcl': part('unit', 'queue', 'repo/catalog/queue', '{ name = values.name }'),
      'catalog/queue/terragrunt.hcl': remoteState(
        's3',
        `${config} fileexists("suffix") ? "\${values.name}\${file("suffix")}.tfstate" : values.other`,
      ),
    });
    const env = { CATALOG: box.path('..') };
    await box.ok('backend bootstrap', 'base');
    for (const key of ['base', 'jobs-1', 'env:/blue/jobs-1', 'gone'])
      await box.put(`${key}.tfstate`, stateText());
    for (const cwd of ['.', 'base'])
      expect((await box.ok('backend orphans', cwd, env)).stdout).toBe(
        `s3://${box.Bucket}/gone.tfstate\t0 resources\n`,
      );
    expect(box.exists('app/.terragrunt-stack')).toBe(false);

    box.remove('../inner');
    expect(await box.cli('backend orphans', '.', env)).toMatchObject(REFUSED);
  });

  it('claims nothing when the listing is denied', async () => {
    const { url } = await serve((_, response) =>
      response.writeHead(403).end('<Error><Code>AccessDenied</Code></Error>'),
    );
    const result = await s3Project(moto, unit('a')).cli('backend orphans', '.', { AWS_ENDPOINT_URL: url });
    expect(result).toMatchObject({ ...REFUSED, stderr: expect.stringContaining('Cannot list') });
  });

  it('claims nothing of a backend that it cannot list, and neither does backend locks', async () => {
    const box = project({
      'a/terragrunt.hcl': remoteState(
        'azurerm',
        'storage_account_name = "s"\ncontainer_name = "c"\nkey = "k"',
      ),
      'b/terragrunt.hcl': remoteState('http', 'address = "http://127.0.0.1:9/b"'),
      'c/terragrunt.hcl': remoteState('http', ''),
      ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/main.tf`, '# Nothing runs.'])),
    });
    const { stderr } = await box.ok('backend orphans');
    expect(stderr.match(/(?<=cannot list the states in the )\w+/g).sort()).toEqual(['azurerm', 'http']);
    expect(stderr).not.toContain('Found no state');

    const locks = await box.cli('backend locks');
    expect(locks).toMatchObject(REFUSED);
    expect(locks.stderr).toContain('Terrafold cannot see the locks of the azurerm backend');
    expect(locks.stderr).not.toContain('Found');
  });

  // Permissions would not stop root. Node.js cannot open a name that is not UTF-8, which only Linux allows.
  it.runIf(process.platform === 'linux')(
    'names a local folder that it cannot list, and claims nothing',
    async () => {
      const box = project({ 'a/terragrunt.hcl': remoteState('local', 'path = "a.tfstate"') });
      mkdirSync(Buffer.concat([Buffer.from(box.path('.terragrunt-cache/old')), Buffer.from([0xff])]), {
        recursive: true,
      });
      const { stderr } = await box.ok('backend orphans');
      expect(stderr).toMatch(/Cannot list \S*old.*That place is not searched/);
      expect(stderr).not.toContain('Found no state');
    },
  );

  it('reads the code of a unit that is not generated, and claims nothing while that is not fetched', async () => {
    const box = project({
      'terragrunt.stack.hcl': part('unit', 'a', 'template'),
      '../template/terragrunt.hcl': '',
      '../template/main.tf': 'terraform {\nbackend "local" { path = "../../a.tfstate" }\n}',
      'a.tfstate': stateText(),
      'gone.tfstate': stateText(),
    });
    const env = { CATALOG: box.path('..') };
    expect((await box.ok('backend orphans', '.', env)).stdout).toBe('gone.tfstate\t0 resources\n');

    box.write('../template/terragrunt.hcl', 'terraform { source = "git::https://127.0.0.1:9/m.git" }');
    box.remove('../template/main.tf');
    const result = await box.cli('backend orphans', '.', env);
    expect(result).toMatchObject(UNSURE);
    expect(result.stderr).not.toContain('Found no state');
  });

  it('claims nothing while a template that a unit depends on cannot be placed', async () => {
    const box = project({
      'live/terragrunt.stack.hcl':
        'unit "a" {\nsource = "../part"\npath = "a"\nvalues = { at = "a.tfstate" }\n}',
      'part/terragrunt.hcl': remoteState('local', 'path = "${get_env("TOP")}/${values.at}"'),
      'gone.tfstate': stateText(),
    });
    const env = { TOP: box.path('.') };
    box.write('other/a.tfstate', stateText());
    const { stdout, stderr } = await box.ok('backend orphans', '.', env);
    expect(stdout).toBe('gone.tfstate\t0 resources\n');
    expect(stderr).toContain('These may be theirs, and are not listed: other/a.tfstate\n');
    box.write('app/terragrunt.hcl', 'dependencies { paths = ["../part"] }');
    expect(await box.cli('backend orphans', '.', env)).toMatchObject(REFUSED);
  });

  it('claims nothing beside a key that a variable or a feature chooses, by whatever route', async () => {
    const box = s3Project(moto, unit('fixed'), 'acl = get_env("ACL", "private")');
    await box.ok('backend bootstrap', 'fixed');
    await box.put('prod.tfstate', stateText());
    expect((await box.ok('backend orphans')).stdout).toContain('prod.tfstate');

    const place = `bucket = "${box.Bucket}"\nregion = "eu-west-1"\n`;
    const key = '${get_env("STAGE", "dev")}.tfstate';
    const read = remoteState('s3', `${place}key = read_terragrunt_config("../stage.hcl").locals.key`);
    const units = {
      feature: `feature "prod" { default = false }\n${remoteState('s3', `${place}key = feature.prod.value ? "prod.tfstate" : "a"`)}`,
      flag: `terraform {\nextra_arguments "x" {\ncommands = ["init"]\narguments = ["-backend-config=key=${key}"]\n}\n}\n${remoteState('s3', `${place}key = "b"`)}`,
      generated: `generate "b" {\npath = "b.tf"\nif_exists = "overwrite"\ncontents = <<E\nterraform {\nbackend "s3" {\n${place}key = "${key}"\n}\n}\nE\n}`,
      read,
      reread: read,
    };
    box.write('stage.hcl', `locals { key = "${key}" }`);
    for (const [name, config] of Object.entries(units)) box.write(`${name}/terragrunt.hcl`, config);
    const result = await box.cli('backend orphans');
    expect(result).toMatchObject(UNSURE);
    expect(result.stderr).toContain(`is for: ${Object.keys(units).join(', ')}\n`);
  });

  it('spares what a recorded removal or move has yet to reach, in every workspace', async () => {
    const box = s3Project(moto, {
      ...unit('kept'),
      ...unit('live/removed'),
      'local/terragrunt.hcl': remoteState('local', 'path = "../local.tfstate"'),
    });
    await box.commit();
    await box.ok('backend bootstrap', 'kept');
    for (const dir of ['gone', 'before', 'first', 'live/removed', 'env:/blue/live/removed'])
      await box.put(`${dir}/terraform.tfstate`, stateText());
    box.write('local.tfstate', stateText());
    const moves = [
      { from: 'before', to: 'kept' },
      { from: 'first', to: 'live/removed' },
    ];
    record(box, ...moves);
    await box.commit();
    for (const dir of ['live', 'local']) box.remove(dir);
    moves.push(...['live/removed', 'local'].map((from) => ({ from, resources: 'destroy' })));
    record(box, ...moves);
    expect((await box.ok('backend orphans')).stdout).toBe(
      `s3://${box.Bucket}/gone/terraform.tfstate\t0 resources\n`,
    );

    record(
      box,
      { from: 'gone', address: 'terraform_data.it', to: 'kept' },
      { from: 'x', resources: 'forget' },
    );
    const result = await box.cli('backend orphans');
    expect(result).toMatchObject(UNSURE);
    expect(result.stderr).toContain('is for: x, gone\n');
  });

  it('spares unsaved states, those of plain modules, and those that a flag may name', async () => {
    const live = ['a/prod', 'plain/terraform', 'plain/terraform.tfstate.d/blue/terraform', 'gone/errored'];
    const box = project({
      'a/terragrunt.hcl': remoteState('local', 'path = "dev.tfstate"'),
      'plain/main.tf': '',
      'gone/backend.tf': `# ${SIGNATURE}\n`,
      ...Object.fromEntries([...live, 'gone/terraform'].map((name) => [`${name}.tfstate`, stateText()])),
    });
    const { stdout, stderr } = await box.ok('backend orphans');
    expect(stdout).toBe('gone/terraform.tfstate\t0 resources\n');
    for (const name of live) expect(stderr).toContain(`${name}.tfstate`);
    const env = { TF_CLI_ARGS_apply: '-state=../gone/terraform.tfstate' };
    expect(await box.cli('backend orphans', '.', env)).toMatchObject(UNSURE);
  });

  it('spares the units of the whole repository, whatever the filters leave out', async () => {
    const at = (name) => remoteState('local', `path = "\${get_terragrunt_dir()}/../../ours/${name}.tfstate"`);
    const box = project({
      '.git/HEAD': '',
      'ours/.terragrunt-filters': '!./b\n',
      'ours/a/terragrunt.hcl': at('a'),
      'ours/b/terragrunt.hcl': at('b'),
      'theirs/c/terragrunt.hcl': at('c'),
      ...Object.fromEntries(['a', 'b', 'c', 'gone'].map((name) => [`ours/${name}.tfstate`, stateText()])),
    });
    const env = { TG_FILTER: './a', TG_QUEUE_EXCLUDE_DIR: 'b' };
    expect((await box.ok('backend orphans', 'ours', env)).stdout).toBe('gone.tfstate\t0 resources\n');
    expect(await box.cli('backend orphans --tf-path wrapper.sh', 'ours')).toMatchObject(UNSURE);

    box.write('theirs/c/terragrunt.hcl', 'inputs = {');
    expect(await box.cli('backend orphans', 'ours')).toMatchObject(UNSURE);
    box.remove('theirs/c');
    box.write('theirs/terragrunt.stack.hcl', 'unit {');
    expect(await box.cli('backend orphans', 'ours')).toMatchObject(UNSURE);
  });
});
