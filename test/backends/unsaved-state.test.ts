import { readdirSync, readFileSync, statSync } from 'node:fs';
import { split } from 'shlex';
import { expect, it, onTestFinished, vi } from 'vitest';
import { withoutStateDump } from '../../src/engine/state/dump.ts';
import { keepUnsavedState, reserveMarker, unsavedFilesOf } from '../../src/workdir/states/unsaved.ts';
import { logOf, start, units, until } from '../e2e/units.ts';
import { LOCAL_ROOT, record, resource, unitWith } from '../moves/rig.ts';
import { cloudStorage } from '../support/cloud-storage.ts';
import { encrypting } from '../support/encryption.ts';
import { cliPath, describeWith, programPath, sandbox } from '../support/index.ts';
import { httpRoot, project, remoteState, stateServer, stateText, unit } from './rig.ts';

const SECRET = 'only-in-the-state';
/** A limit on the size of files fails writes as a full disk does, and needs no privileges. */
const limited = (program) => `#!/bin/sh\n[ -z "$FULL" ] || ulimit -f 40\nexec ${program} "$@"\n`;
const LARGE = `resource "terraform_data" "large" { input = sensitive("${SECRET}\${format("%60000s", terraform_data.it.id)}") }`;
const suggested = (text) => split(/^ +terrafold (.*)/m.exec(text)[1]);

for (const [engine, flags] of [
  ['tofu', ['-json']],
  ['terraform', []],
] as const) {
  describeWith([engine], `a state that ${[engine, ...flags].join(' ')} can write to no file`, () => {
    it('is kept out of all output, and stops the unit until the suggested command has restored it', async () => {
      const { 'a/terragrunt.hcl': config, ...module } = units({ a: [] });
      const box = sandbox({
        ...module,
        'my db/terragrunt.hcl': config,
        'module/large.tf': LARGE,
        [`bin/${engine}`]: limited(programPath(engine)),
      });
      const apply = [
        'run',
        '--all',
        '--non-interactive',
        '--tf-path',
        `bin/${engine}`,
        '--summary-file',
        'summary.json',
        '--',
        'apply',
        ...flags,
      ];
      const failed = await box.run(apply, { env: { FULL: '1' } });
      expect(failed.stderr).toContain('its only copy is my db/errored.tfstate');
      expect(failed.stdout + failed.stderr + box.read('summary.json')).not.toContain('"lineage');
      expect(box.read('summary.json')).not.toMatch(new RegExp(`${SECRET}|${box.root}`));
      expect(box.read('my db/errored.tfstate')).toContain(SECRET);
      expect(statSync(box.path('my db/errored.tfstate')).mode & 0o077).toBe(0);

      box.remove('my db/.terragrunt-cache');
      const refused = await box.run(apply);
      expect(refused.stderr).toContain('An earlier run could not save its state');
      expect(suggested(refused.stderr)).toEqual(suggested(failed.stderr));
      expect(await box.run(suggested(refused.stderr))).toMatchObject({ exitCode: 0 });
      expect(await box.run(apply)).toMatchObject({ exitCode: 0 });
      expect(logOf(box)).toEqual(['apply a']);
    });
  });
}

describeWith(['tofu'], 'an unsaved state', () => {
  it('goes to standard error alone when no disk has room', async () => {
    const box = sandbox({
      ...units({ a: [] }),
      'module/large.tf': LARGE,
      full: limited(`'${process.execPath}' '${await cliPath()}'`),
    });
    const { stderr } = await box.exec(box.path('full'), ['apply', '-auto-approve'], {
      cwd: 'a',
      env: { FULL: '1' },
    });
    expect(stderr).toMatch(new RegExp(`${SECRET}[^]*its only copy is the JSON on standard error`));
    expect((await box.run(['plan'], { cwd: 'a' })).stderr).toContain('no whole copy was found');
  });

  it('is restored by a command that repeats how each unit was reached', async () => {
    const config = `feature "env" { default = "dev" }\nterraform { source = "../absent//db" }\n${remoteState(
      'local',
      'path = "${get_terragrunt_dir()}/${feature.env.value}-${get_env("WHO", "")}.tfstate"',
    )}`;
    const box = sandbox({
      'live/my db/unit.hcl': config,
      'live/my db/errored.tfstate': stateText(),
      'modules/db/main.tf': '',
      who: `#!/bin/sh\necho '{"envs":{"WHO":"'$1'"}}'\n`,
    });
    const env = { TG_DOWNLOAD_DIR: 'cache' };
    const flags = ['--working-dir', 'live', '--config', './unit.hcl', '--feature', 'env=prod'];
    const paths = ['--source', box.path('modules'), '--auth-provider-cmd', `${box.path('who')} me`];
    const token = ['--iam-assume-role-web-identity-token', SECRET];
    const summary = `--summary-file=${box.path('s.json')}`;
    const { stderr } = await box.run(['run-all', 'plan', ...flags, ...paths, ...token, summary], { env });
    expect(stderr).not.toContain(SECRET);

    // A summary has variables in place of the values, and its command does nothing until they are set.
    const [, words] = /^ +terrafold (.*)/m.exec(JSON.parse(box.read('s.json')).units[0].error.fix);
    const pasted = (more) => box.exec('sh', ['-c', `printf '%s\\n' ${words}`], { env: more });
    expect(await pasted({})).toMatchObject({ stdout: '', stderr: expect.stringContaining('FEATURE_ENV') });
    const { stdout } = await pasted({ FEATURE_ENV: 'prod', TG_AUTH_PROVIDER_CMD: paths[3] });
    expect(stdout.split('\n').slice(-6, -3)).toEqual(['env=prod', '--auth-provider-cmd', paths[3]]);

    expect(await box.run(suggested(stderr), { env })).toMatchObject({ exitCode: 0 });
    expect(box.read('live/my db/prod-me.tfstate')).toContain('"real"');
    expect(box.exists('live/my db/cache')).toBe(false);
  });

  it('of a unit that git shows as removed outlives the old checkout, and stops the next run', async () => {
    const server = await stateServer();
    const box = project({ ...httpRoot(server), ...unit('gone'), '.gitignore': '.terra*\nbackend.tf' });
    const git = (line) =>
      box.exec('git', ['-c', 'user.name=t', '-c', 'user.email=t@t.test', ...line.split(' ')]);
    for (const line of ['init', 'add .', 'commit -m one']) await git(line);
    await box.ok('apply -auto-approve', 'gone');
    box.remove('gone');
    await git('commit -am two');
    server.readOnly = true;
    const destroy = 'run --all --filter [HEAD~1...HEAD] --filter-allow-destroy --non-interactive apply';
    expect((await box.cli(destroy)).stderr).toContain('could not save is now in gone/errored.tfstate');
    expect(box.read('gone/errored.tfstate')).toContain('"lineage"');
    expect((await box.cli(destroy)).stderr).toContain('could not save the state of gone');
  });

  it('goes back only to its own workspace, though it is encrypted', async () => {
    const gcs = await cloudStorage();
    gcs.create('b');
    const root = remoteState('gcs', 'bucket = "b"');
    const box = project(
      { 'root.hcl': root, ...unit('a') },
      { ...gcs.env, TF_ENCRYPTION: encrypting(['state']) },
    );
    const blue = { TF_WORKSPACE: 'blue' };
    gcs.intercept = (request) =>
      request === 'POST blue.tfstate' && gcs.get('b', 'blue.tfstate') ? 403 : undefined;
    const restore = 'TF_WORKSPACE=blue terrafold state push errored.tfstate\n';
    expect((await box.cli('apply -auto-approve', 'a', blue)).stderr).toContain(restore);
    gcs.intercept = undefined;
    for (const line of ['plan', 'state push errored.tfstate'])
      expect(await box.cli(line, 'a')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(restore),
      });
    await box.ok('state push errored.tfstate', 'a', blue);
    expect(gcs.get('b', 'blue.tfstate').text).toContain('encrypted_data');
    await box.ok('plan -detailed-exitcode', 'a', blue);
  });

  it('stops whatever would move or remove its unit, and outlasts stack clean', async () => {
    const box = project({
      'root.hcl': LOCAL_ROOT,
      ...unitWith('a', '#'),
      ...unitWith('b', resource('it')),
      'a/errored.tfstate': stateText(),
      'old/errored.tfstate': '',
      'copies/dev/main.tf': resource('it'),
      'copies/prod/main.tf': resource('it'),
      'copies/dev/errored.tfstate': stateText(),
      'stack/.terragrunt-stack/a/errored.tfstate': '',
    });
    const refuses = async (line, cwd = '.') =>
      expect(await box.cli(line, cwd)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('could not save'),
      });
    for (const line of [
      'rm a',
      'mv a c',
      'backend migrate a b',
      'backend migrate old b',
      'migrate copies/dev copies/prod',
    ])
      await refuses(line);
    for (const move of [{ from: 'a', address: 'terraform_data.it' }, { from: 'old' }]) {
      record(box, { ...move, to: 'b' });
      await refuses('apply -auto-approve', 'b');
    }
    await box.ok('stack clean', 'stack');
    expect(box.exists('stack/.terragrunt-stack/a/errored.tfstate')).toBe(true);
  });

  it('is in the backup of a state command that a full disk has cut short', async () => {
    const backup = 'terraform.tfstate.1700000000.backup';
    const box = project({ 'terragrunt.hcl': '', 'main.tf': resource('it'), [backup]: stateText() });
    box.write({ 'terraform.tfstate': '{"version":', 'terraform.tfstate.backup': '' });
    expect((await box.cli('state list')).stderr).toContain(`cp ${backup} terraform.tfstate`);
    box.write('terraform.tfstate', '');
    expect(await box.cli('plan')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(backup) });
  });

  it('still counts when the state in use has a higher serial', async () => {
    const box = project({
      ...units({ a: [] }),
      'a/errored.tfstate': stateText(),
      'a/terraform.tfstate': JSON.stringify({ ...JSON.parse(stateText()), serial: 5, outputs: {} }),
    });
    const { stderr } = await box.cli('apply -auto-approve --working-dir a');
    expect(stderr).toContain('terrafold state push -force errored.tfstate --working-dir a\n');
    expect(stderr).toContain('rm a/errored.tfstate\n');
    expect(logOf(box)).toEqual([]);
  });
});

describeWith(['tofu'], 'a state that a flag names', () => {
  it('is never in the cache alone, also when we are killed', async () => {
    const box = project({
      ...units({ a: [] }),
      'module/wait.tf':
        'resource "terraform_data" "wait" {\nprovisioner "local-exec" {\nworking_dir = var.root\ncommand = "until [ -e go ]; do sleep 0.05; done"\n}\n}',
    });
    const env = { TF_CLI_ARGS_apply: '-state=own.tfstate' };
    const { child } = await start(box, ['apply', '-auto-approve'], { cwd: 'a', env });
    await until(() => logOf(box).length > 0);
    child.kill('SIGKILL');
    box.write('go');
    await until(() => !box.exists('a/.own.tfstate.lock.info'));
    box.remove('a/.terragrunt-cache');
    await box.ok(
      'state mv -state=own.tfstate -state-out=../b/b.tfstate -backup=before terraform_data.it terraform_data.it',
      'a',
    );
    expect(box.read('b/b.tfstate')).toContain('"name":"it"');
    expect(box.read('a/before')).toContain('"name":"it"');
  });
});

it("keeps a state outside the unit's folder where that cannot take it, and finds it again", () => {
  const box = sandbox({ 'a/errored.tfstate': stateText('earlier'), 'b/cache/': '' });
  vi.stubEnv('XDG_STATE_HOME', box.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const at = (name) => ({
    unitDir: box.path(name),
    workdir: box.path(name),
    downloadDir: box.path(name, 'cache'),
  });
  const kept = keepUnsavedState(at('a'), stateText());
  expect([readFileSync(kept, 'utf8'), statSync(kept).mode & 0o077]).toEqual([stateText(), 0]);
  expect(unsavedFilesOf(at('a'))).toEqual([box.path('a/errored.tfstate'), kept]);

  const reserve = reserveMarker(at('b'));
  expect(unsavedFilesOf(at('b'))).toEqual([]);
  const { ino } = statSync(box.path('b/cache', readdirSync(box.path('b/cache'))[0]));
  reserve.mark();
  expect(unsavedFilesOf(at('b')).map((file) => statSync(file).ino)).toEqual([ino]);
});

it('takes a printed state out of a stream, wherever the stream is cut', () => {
  const line = '{"serial":1,"lineage":"x","big":9007199254740993}';
  const indented = `${JSON.stringify(JSON.parse(stateText()), undefined, 2)}\n`;
  const others = ['{"@level":"debug"}\n', '{\n  "a": 1\n}\n', '{\nError\n', 'Enter a value: '];
  const text = [
    others[0],
    `${line}\n`,
    others[1],
    indented,
    others[2],
    `{"@message":"dump","state":${line},"type":"log"}\n`,
    others[3],
  ].join('');
  for (const size of [1, 7, text.length]) {
    const [passed, states] = [[], []];
    const filter = withoutStateDump(
      (piece) => passed.push(piece),
      (state) => states.push(state),
    );
    for (let at = 0; at < text.length; at += size) filter.write(text.slice(at, at + size));
    expect([passed.join(''), states]).toEqual([others.join(''), [`${line}\n`, indented, `${line}\n`]]);
  }
});
