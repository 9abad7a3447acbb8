import { readdirSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Processes } from '../../src/support/process/processes.ts';
import { canMount } from '../faults/small-disk.ts';
import { cliPath, describeWith, sandbox } from '../support/index.ts';
import { logOf, start, units, until } from './units.ts';

/** Runs a shell script in which `"$@"` is Terrafold with these words. */
const inShell = async (box, script, words, options?) =>
  box.exec('sh', ['-c', script, '-', process.execPath, await cliPath(), ...words.split(' ')], options);

const onLinux = test.runIf(process.platform === 'linux');
const errorsIn = ({ stderr }) => stderr.match(/^Error: .*/gm) ?? [];
const STACK = /^\s+at .*:\d+:\d+\)?$/m;
const APPLY = 'run-all apply --non-interactive';
const HOMELESS = `require('os').homedir = () => { throw Object.assign(new Error('no home'), { code: 'ERR_SYSTEM_ERROR' }) }`;

/** The environment of a Terrafold that first runs this code. */
function preloading(box, code) {
  box.write('preload.cjs', code);
  return { NODE_OPTIONS: `--require ${JSON.stringify(box.path('preload.cjs'))}` };
}

describeWith(['tofu'], 'standard output that cannot be written', () => {
  onLinux('is a failure, and the engine still saves its state', async () => {
    const box = sandbox(units({ a: [] }));
    const commands = [
      'apply -auto-approve',
      'state pull',
      'version',
      'render --json',
      'find',
      '--version',
      '--help',
    ];
    for (const words of commands) {
      const result = await inShell(box, '"$@" > /dev/full', words, { cwd: 'a' });
      expect([result.exitCode, errorsIn(result)], words).toEqual([
        1,
        [expect.stringMatching(/output.*ENOSPC/)],
      ]);
    }
    expect(JSON.parse(box.read('a/terraform.tfstate')).outputs.id.value).toBe('a()');
  });

  onLinux('ends the language server plainly', async () => {
    const box = sandbox();
    const request = '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}';
    box.write('request', `Content-Length: ${request.length}\r\n\r\n${request}`);
    // Opened for writing too, the pipe never ends.
    const result = await inShell(
      box,
      'mkfifo in; exec 3<> in; cat request > in; "$@" <&3 > /dev/full',
      'lsp',
    );
    expect([result.exitCode, errorsIn(result)]).toEqual([1, [expect.stringMatching(/output.*ENOSPC/)]]);
  });

  test('is a failure when only a part fits, and none when the reader leaves', async () => {
    const box = sandbox({ 'terragrunt.hcl': 'inputs = { a = format("%300000s", "") }' });
    const cut = await inShell(box, 'ulimit -f 1; "$@" > out', 'render --json');
    expect([cut.exitCode, errorsIn(cut)]).toEqual([1, [expect.stringContaining('EFBIG')]]);
    expect((await inShell(box, '("$@"; echo $? >&2) | true', 'render --json')).stderr).toBe('0\n');
  });
});

describeWith(['tofu'], 'a machine that lacks something', () => {
  test('applies with no home folder, or one that cannot be written', async () => {
    const box = sandbox({ ...units({ a: [] }), file: '' });
    for (const env of [{ ...preloading(box, HOMELESS), HOME: undefined }, { HOME: box.path('file') }]) {
      const { exitCode, stderr } = await box.run(APPLY.split(' '), { env });
      expect(exitCode, stderr).toBe(0);
    }
    expect(logOf(box)).toEqual(['apply a']);
  });

  test('calls AWS with no home folder', async () => {
    const sts = createHttpServer((_request, response) =>
      response.end('<R><GetCallerIdentityResult><Account>42</Account></GetCallerIdentityResult></R>'),
    );
    await new Promise<void>((resolve) => sts.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void sts.close());
    const box = sandbox({ 'terragrunt.hcl': 'inputs = { id = get_aws_account_id() }' });
    const env = {
      ...preloading(box, HOMELESS),
      HOME: undefined,
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(sts.address() as { port: number }).port}`,
      AWS_ACCESS_KEY_ID: 'a',
      AWS_SECRET_ACCESS_KEY: 'b',
    };
    const { stdout, stderr } = await box.run(['render', '--json'], { env });
    expect(stdout, stderr).toContain('"42"');
  });

  test.runIf(canMount)('names a disk that is read-only or full, and blames nothing else', async () => {
    const box = sandbox({ 'disk/': '', 'seed/u/terragrunt.hcl': '', 'seed/u/main.tf': '' });
    const script = `mount -t tmpfs -o size=1m none disk && cp -r seed/u disk && cd disk && git init -q && git add -A &&
      git -c user.name=t -c user.email=t@example.test commit -qm first && touch -t 200001010000 u/* || exit
      cat /dev/zero > filler; "$@" rm u; "$@" find --filter '[HEAD...HEAD]'; echo $?
      mount -o remount,bind,ro . && "$@" scaffold u --output-folder new/unit
      cd "$PWD" && XDG_DATA_HOME=$PWD/data "$@" engine install --mirror http://127.0.0.1:9`;
    const cli = [process.execPath, await cliPath()];
    const { stdout, stderr } = await box.exec('unshare', ['-Urm', 'sh', '-c', script, '-', ...cli]);
    expect(stderr).toMatch(/Git cannot show that u is committed[^]*space[^]*EROFS[^]*is read-only/);
    expect(stderr).toMatch(/Cannot install OpenTofu[^]*EROFS[^]*is read-only/);
    expect(stdout).toBe('0\n');
  });

  test('does not blame a program for a folder that has gone', async () => {
    const command = { program: process.execPath, args: [], cwd: sandbox().path('gone'), env: {} };
    await expect(new Processes().capture(command)).rejects.toMatchObject({
      problem: { detail: `chdir ${command.cwd}: no such file or directory` },
    });
  });

  test('names a missing TMPDIR', async () => {
    const box = sandbox(units({ a: [], b: ['a'] }));
    const result = await box.run(['run-all', 'plan'], { env: { TMPDIR: box.path('gone') } });
    expect([result.exitCode, errorsIn(result)]).toEqual([1, [expect.stringContaining('temporary folder')]]);
    expect(result.stderr).toContain('Set TMPDIR');
  });

  test('names a current folder that has been deleted', async () => {
    const result = await inShell(sandbox(), 'mkdir gone; cd gone; rmdir ../gone; "$@"', 'plan');
    expect([result.exitCode, errorsIn(result)]).toEqual([1, ['Error: The current folder has been deleted']]);
  });

  test('says so when there are too few descriptors to start a program', async () => {
    const box = sandbox({ 'terragrunt.hcl': 'inputs = { a = try(run_cmd("true"), "failed") }' });
    const env = preloading(
      box,
      `require('diagnostics_channel').subscribe('child_process', () => {
        try { for (;;) require('fs').openSync(__filename) } catch {}
      })`,
    );
    const result = await inShell(box, 'ulimit -n 64; "$@"', 'render --json', { env });
    expect([result.exitCode, errorsIn(result)]).toEqual([1, [expect.stringMatching(/spawn.* EMFILE/)]]);
    expect(result.stderr).not.toMatch(STACK);
  });

  test('never takes a file that it cannot open for want of descriptors as absent', async () => {
    const box = sandbox({ 'terragrunt.hcl': 'inputs = { a = try(file("data"), "absent") }', data: 'there' });
    const env = preloading(
      box,
      `const fs = require('fs'), read = fs.readFileSync;
      fs.readFileSync = (file, ...rest) => {
        const taken = [];
        if (String(file).endsWith('/data')) try { for (;;) taken.push(fs.openSync(__filename)) } catch {}
        try { return read(file, ...rest) } finally { taken.forEach((each) => fs.closeSync(each)) }
      }`,
    );
    const result = await inShell(box, 'ulimit -n 64; "$@"', 'render --json', { env });
    expect([result.exitCode, result.stdout, errorsIn(result)]).toEqual([
      1,
      '',
      [expect.stringContaining('EMFILE')],
    ]);
    expect(result.stderr).toContain('ulimit -n');
    expect(result.stderr).not.toMatch(STACK);
  });
});

describeWith(['tofu'], 'a report file that is no regular file', () => {
  onLinux('is written to, and not replaced', async () => {
    const box = sandbox(units({ a: [] }));
    const script = 'mkfifo pipe; timeout 500 cat pipe > got & "$@" && test -p pipe && wait';
    const { exitCode } = await inShell(box, script, 'run-all plan --report-file pipe');
    expect([exitCode, box.read('got')]).toEqual([0, expect.stringMatching(/^a,.*succeeded/m)]);
  });
});

describeWith(['tofu'], 'an uncaught error', () => {
  test('lets the engine save its state, and leaves no lock', async () => {
    const box = sandbox({
      'terragrunt.hcl': '',
      'main.tf': `resource "terraform_data" "made" {}
        resource "terraform_data" "slow" {
          provisioner "local-exec" { command = "echo \${terraform_data.made.id} > id; mv id begun; sleep 100" }
        }`,
    });
    const env = preloading(box, `process.on('SIGUSR2', () => { throw new Error('Surprise') })`);
    const { child } = await start(box, ['apply', '-auto-approve'], { env });
    await until(() => box.exists('begun'));
    child.kill('SIGUSR2');
    const { exitCode, stderr } = await child;
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('Terrafold has a bug: Surprise')]);
    expect(box.read('terraform.tfstate')).toContain(box.read('begun').trim());
    expect(locksIn(box)).toEqual([]);
  });
});

const locksIn = (box) =>
  readdirSync(box.root, { recursive: true, encoding: 'utf8' }).filter((name) => /\.lock[./]/.test(name));

describe('a signal during an evaluation', () => {
  const BEGIN = 'run_cmd("--terragrunt-quiet", "touch", "begun")';

  const loop = `anytrue([for a in range(${BEGIN} == "" ? 300 : 0) : anytrue([for b in range(300) : a < 0])])`;
  const locals = Array.from({ length: 5000 }, (_, n) => `n${n} = ${loop}`);

  test.each([
    ['SIGINT', 130, `inputs = { hashes = [for n in range(1000) : bcrypt(${BEGIN}, 14)] }`],
    ['SIGTERM', 143, `locals {\n${locals.join('\n')}\n}`],
  ] as const)('%s ends one that would take many minutes', async (signal, code, config) => {
    const box = sandbox({ 'main.tf': '', 'terragrunt.hcl': config });
    const { child } = await start(box, ['plan']);
    await until(() => box.exists('begun'));
    // Most often the work has then begun. An earlier signal must end the run too.
    await new Promise((resolve) => setTimeout(resolve, 700));
    child.kill(signal);
    expect((await child).exitCode).toBe(code);
    expect(locksIn(box)).toEqual([]);
  });

  test('one hash that would take days is refused', async () => {
    const box = sandbox({ 'terragrunt.hcl': 'inputs = { hash = try(bcrypt("a", 31), "") }' });
    const { exitCode, stderr } = await inShell(box, '"$@"', 'render --json');
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/too much work[^]*terragrunt.hcl/)]);
  });
});

describe('a signal during work on many files', () => {
  const unit = (name) => `unit "${name}" {\nsource = "../module"\npath = "${name}"\n}\n`;
  const files = {
    'module/a.tf': '',
    'module/terragrunt.hcl': '',
    'module/z.tf': '',
    'u/terragrunt.hcl': 'terraform { source = "../module" }',
    'stack/terragrunt.stack.hcl': unit('a') + unit('z'),
    'ugly/a.hcl': 'a=1',
    'ugly/z.hcl': 'z=1',
  };

  // The signal comes in the middle of synchronous work, when a path with `during` is first touched.
  test.each([
    ['hcl fmt --working-dir ugly', 'renameSync', 'a.hcl', (box) => box.read('ugly/z.hcl') !== 'z=1'],
    ['exec --working-dir u -- true', 'copyFileSync', 'a.tf', (box) => namesBelow(box, 'u').includes('z.tf')],
    [
      'stack generate --working-dir stack',
      'renameSync',
      'a.tf',
      (box) => namesBelow(box, 'stack').includes('z'),
    ],
    ['scaffold module --output-folder new', 'readFileSync', 'a.tf', (box) => box.exists('new')],
    ['mv u v', 'readFileSync', 'a.tf', (box) => box.exists('v')],
  ])('ends %s', async (words, call, during, wentOn) => {
    const box = sandbox(files);
    const env = preloading(
      box,
      `const fs = require('fs'), real = fs.${call};
      fs.${call} = (file, ...rest) => {
        if (String(file).includes('/${during}')) process.kill(process.pid, 'SIGINT');
        return real(file, ...rest);
      }`,
    );
    const result = await box.run(words.split(' '), { env });
    expect([result.exitCode, errorsIn(result), wentOn(box), locksIn(box)]).toEqual([130, [], false, []]);
  });
});

const namesBelow = (box, folder) =>
  readdirSync(box.path(folder), { recursive: true, withFileTypes: true }).map(({ name }) => name);

describe('a signal during a wait', () => {
  test.each([
    ['a download', 'terraform { source = "URL/m.zip" }', 'exec -- true'],
    ['the download of scaffold', '', 'scaffold URL/m.zip --output-folder new'],
    ['the download of an engine', '', 'engine install --mirror URL'],
    [
      'a look at a lock',
      `remote_state {
        backend  = "s3"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config   = { bucket = "b", key = "k", region = "us-east-1", use_lockfile = true }
      }`,
      'backend locks',
    ],
    ['a call to AWS', 'inputs = { id = get_aws_account_id() }', 'render --json'],
    ['a credential_process', 'inputs = { id = get_aws_account_id() }', 'render --json'],
  ])('ends %s', async (wait, config, words) => {
    let isAsked = false;
    const silent = createServer((socket) => {
      isAsked = true;
      socket.on('error', () => {});
      onTestFinished(() => void socket.destroy());
    });
    await new Promise<void>((resolve) => silent.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void silent.close());
    const { port } = silent.address() as { port: number };
    const url = `http://127.0.0.1:${port}`;
    const keys =
      wait === 'a credential_process'
        ? `credential_process = "${process.execPath}" -e "net.connect(${port}, '127.0.0.1')"`
        : 'aws_access_key_id = a\naws_secret_access_key = b';
    const box = sandbox({
      'main.tf': '',
      'terragrunt.hcl': config.replace('URL', url),
      aws: `[profile p]\n${keys}\n`,
    });
    const env = {
      AWS_CONFIG_FILE: box.path('aws'),
      AWS_PROFILE: 'p',
      AWS_ACCESS_KEY_ID: '',
      AWS_ENDPOINT_URL: url,
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    const { child } = await start(box, words.replace('URL', url).split(' '), { env });
    await until(() => isAsked);
    child.kill('SIGTERM');
    const result = await child;
    expect([result.exitCode, errorsIn(result), locksIn(box)]).toEqual([143, [], []]);
  });
});
