import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { sandbox } from '../support/index.ts';
import { distinct, keysInSchema, keysOf } from './interface.ts';

const INCLUDE = 'include "root" { path = find_in_parent_folders("root.hcl") }\n';
const MODULE = `variable "size" {}
resource "terraform_data" "it" { triggers_replace = var.size }
output "size" { value = var.size }
`;
const STATE = {
  version: 4,
  serial: 1,
  lineage: 'left-behind',
  outputs: {},
  resources: [
    { mode: 'managed', type: 'terraform_data', name: 'it', instances: [{ attributes: { id: 'a' } }] },
  ],
};
const LOCK = { ID: 'abc', Who: 'me@host', Operation: 'OperationTypeApply', Created: '2020-01-02T03:04:05Z' };
const pinned = (module: string, ref: string) =>
  `terraform { source = "git::https://git.invalid/modules.git//${module}?ref=${ref}" }`;

const TREE = {
  'live/root.hcl': `locals { size = 1 }
    remote_state {
      backend  = "local"
      generate = { path = "backend.tf", if_exists = "overwrite" }
      config   = { path = "\${get_terragrunt_dir()}/terraform.tfstate" }
    }
    generate "note" {
      path      = "note.txt"
      if_exists = "overwrite"
      contents  = "note"
    }`,
  'live/net/terragrunt.hcl': `${INCLUDE}inputs = { size = get_env("SIZE", "1") }`,
  'live/net/main.tf': MODULE,
  'live/app/terragrunt.hcl': `${INCLUDE}locals { name = "app" }
    terraform {
      source = "../../module"
      extra_arguments "quiet" {
        commands  = ["plan"]
        arguments = ["-compact-warnings"]
      }
      after_hook "done" {
        commands = ["plan"]
        execute  = ["true"]
      }
    }
    dependency "net" {
      config_path  = "../net"
      mock_outputs = { size = "0" }
    }
    exclude {
      if      = false
      actions = ["destroy"]
    }
    inputs = { size = dependency.net.outputs.size, name = local.name }`,
  'live/gone/terraform.tfstate': JSON.stringify(STATE),
  'module/main.tf': MODULE,
  'broken/bad/terragrunt.hcl': 'inputs = { a = local.missing }',
  'broken/after/terragrunt.hcl': 'dependencies { paths = ["../bad"] }',
  'broken/bad/main.tf': '',
  'broken/after/main.tf': '',
  'stack/terragrunt.stack.hcl': 'unit "one" {\n  source = "../unit"\n  path = "one"\n}',
  'unit/terragrunt.hcl': 'inputs = { size = 1 }',
  'unit/main.tf': MODULE,
  // Keeps of a plan only what Terrafold adds to the engine's JSON.
  'policy.cjs': `const { terrafold } = require(process.argv[2]);
    require('fs').appendFileSync(__dirname + '/facts.jsonl', JSON.stringify({ terrafold }) + '\\n');`,
};

/** Written last, so that they do not change what the commands before them find. */
const MORE_UNITS = {
  'pinned/dev/app/terragrunt.hcl': pinned('app', 'v2.0.0'),
  'pinned/dev/new/terragrunt.hcl': pinned('new', 'v2.0.0'),
  'pinned/dev/own/terragrunt.hcl': 'terraform { source = "../../../module" }',
  'pinned/prod/app/terragrunt.hcl': pinned('app', 'v1.0.0'),
  'pinned/prod/own/terragrunt.hcl': 'terraform { source = "../../../module" }',
  'faulty/unset/terragrunt.hcl': 'terraform { source = "../../module" }\ninputs = { sise = 1 }',
  'faulty/typed/terragrunt.hcl': 'inputs = { size = "large" }',
  'faulty/typed/main.tf': 'variable "size" { type = number }',
  'held/locked/terragrunt.hcl': '',
  'held/locked/main.tf': '',
  'held/locked/terraform.tfstate': JSON.stringify(STATE),
  'held/locked/.terraform.tfstate.lock.info': JSON.stringify(LOCK),
  'held/unread/terragrunt.hcl': 'remote_state { backend = local.missing }',
  'held/unread/main.tf': '',
};

const linesOf = (text: string) => text.trim().split('\n');

/** Runs each command that gives JSON or CSV with a checkout's build, and describes what it gives. */
export async function printedJsonOf(checkout: string): Promise<Record<string, string[]>> {
  const box = sandbox(TREE);
  await box.commit();
  const run = async (command: string, { cwd = 'live', exitCode = 0, env = {}, more = [] } = {}) => {
    const args = [path.join(checkout, 'dist/cli.js'), ...command.split(' '), ...more];
    const result = await box.exec(process.execPath, args, {
      cwd,
      env: { TG_NON_INTERACTIVE: 'true', ...env },
    });
    expect(result.exitCode, `${command}: ${result.stderr}`).toBe(exitCode);
    return result;
  };
  const found: Record<string, string[]> = {};
  const note = (name: string, keys: string[]) => (found[name] = distinct([...(found[name] ?? []), ...keys]));
  const noteJson = (name: string, ...texts: string[]) =>
    note(
      name,
      texts.flatMap((text) => keysOf(JSON.parse(text))),
    );
  const print = async (command: string, options?) => noteJson(command, (await run(command, options)).stdout);
  const runWithFiles = async (command: string, options?) => {
    const files = ['--summary-file', box.path('summary.json'), '--report-file', box.path('report.json')];
    const result = await run(command, { ...options, more: [...files, ...(options?.more ?? [])] });
    noteJson('--summary-file', box.read('summary.json'));
    noteJson('--report-file', box.read('report.json'));
    return result;
  };

  const { stdout, stderr } = await runWithFiles('run-all apply --log-format json');
  noteJson('--log-format json', ...linesOf(stdout), ...linesOf(stderr));
  await runWithFiles('run-all plan --shard 1/1', {
    env: { SIZE: '2' },
    more: ['--policy-command', `node ${box.path('policy.cjs')}`],
  });
  noteJson('the input of a policy', ...linesOf(box.read('facts.jsonl')));
  await print('report merge ../summary.json');
  await runWithFiles('run-all plan -lock=false', { cwd: 'broken', exitCode: 1 });
  await run('run-all plan --report-file ../report.csv --report-schema-file ../schema.json', {
    cwd: 'broken',
    exitCode: 1,
  });
  note(
    'the columns of a CSV report',
    linesOf(box.read('report.csv'))[0]
      .split(',')
      .map((name, at) => `${at}: ${name}`),
  );
  note('--report-schema-file', keysInSchema(JSON.parse(box.read('schema.json'))));
  const schema = readFileSync(path.join(checkout, 'docs/summary.schema.json'), 'utf8');
  note('the schema of a summary', keysInSchema(JSON.parse(schema)));

  await print('dag graph --format json');
  await print('find --json --dependencies --include --exclude --reading');
  await print('output-module-groups');
  await print('diff net app --format json');
  await print('backend orphans --json');
  await print('run-all output -json --merge');
  for (const command of ['info print', 'terragrunt-info', 'render --json', 'render --json --with-metadata'])
    await print(command, { cwd: 'live/app' });
  await print('hcl validate --json', { cwd: 'broken', exitCode: 1 });
  await print('hcl validate --json --show-config-path', { cwd: 'broken', exitCode: 1 });
  await run('stack run apply', { cwd: 'stack' });
  await print('stack output --json', { cwd: 'stack' });

  box.write(MORE_UNITS);
  await print('check --format json', { cwd: 'faulty', exitCode: 1 });
  await print('check --format sarif', { cwd: 'faulty', exitCode: 1 });
  await print('versions --format json', { cwd: 'pinned' });
  await print('promote dev prod --format json', { cwd: 'pinned' });
  await print('resources --format json', { cwd: 'held', exitCode: 1 });
  await print('backend locks --format json', { cwd: 'held', exitCode: 1 });

  await run('mv net:terraform_data.it app:terraform_data.moved');
  box.write('live/net/main.tf', 'variable "size" {}\noutput "size" { value = var.size }');
  box.write('module/moved.tf', 'resource "terraform_data" "moved" {}');
  await runWithFiles('run-all plan', { more: ['--policy-command', `node ${box.path('policy.cjs')}`] });
  noteJson('the input of a policy', ...linesOf(box.read('facts.jsonl')));
  return found;
}
