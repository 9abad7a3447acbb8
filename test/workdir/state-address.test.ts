import { expect, it } from 'vitest';
import { UnitConfig } from '../../src/config/load/unit.ts';
import { stateAddressOf } from '../../src/workdir/states/address.ts';
import { configTree } from '../config/rig.ts';

const block = (type, body = '') => `terraform {\nbackend "${type}" {\n${body}\n}\n}\n`;
const remote = (type, config) =>
  `remote_state {\nbackend = "${type}"\ngenerate = { path = "b.tf", if_exists = "overwrite" }\nconfig = { ${config} }\n}\n`;
const generate = (contents) =>
  `generate "b" {\npath = "b.tf"\nif_exists = "overwrite"\ncontents = <<E\n${contents}E\n}\n`;
const extra = (body) => `terraform {\nextra_arguments "a" {\ncommands = ["init"]\n${body}\n}\n}\n`;
const S3 = 'bucket = "b"\nkey = "k"';
const DEPENDENCY = 'dependency "d" { config_path = "../d" }\n';
const UNREADABLE_CODE = DEPENDENCY + generate('${dependency.d.outputs.code}\n');
const generateFrom = (expression) =>
  `${DEPENDENCY}generate "b" {\npath = "b.tf"\nif_exists = "overwrite"\ncontents = ${expression}\n}\n`;
const template = (name) => generateFrom(`templatefile("../${name}.tpl", { r = dependency.d.outputs.r })`);
const LOCAL_STATE = '<root>/unit/terraform.tfstate';

it.each([
  ['remote_state', remote('s3', S3), '', 's3://b/k'],
  ['a generate block', generate(block('s3', S3)), '', 's3://b/k'],
  ['the module', '', block('s3', S3), 's3://b/k'],
  [
    'both halves',
    'remote_state {\nbackend = "s3"\nconfig = { key = "k" }\n}',
    block('s3', 'bucket = "b"'),
    's3://b/k',
  ],
  ['arguments of init', extra('arguments = ["-backend-config=key=other"]'), block('s3', S3), 's3://b/other'],
  ['a workspace', remote('s3', S3) + extra('env_vars = { TF_WORKSPACE = "blue" }'), '', 's3://b/env:/blue/k'],
  ['gcs', remote('gcs', 'bucket = "b", prefix = "p/"'), '', 'gs://b/p/default.tfstate'],
  [
    'azurerm',
    remote('azurerm', 'storage_account_name = "a", container_name = "c", key = "k"'),
    '',
    'azurerm://a/c/k',
  ],
  [
    'http, without secrets',
    remote('http', 'address = "http://me:pw@localhost/s?token=t"'),
    '',
    'http://localhost/s',
  ],
  ['no backend', '', '', '<root>/unit/terraform.tfstate'],
  ['a cloud block', '', 'terraform {\ncloud {}\n}', undefined],
  ['a variable', '', block('s3', 'bucket = "b"\nkey = var.key'), undefined],
  ['outputs', DEPENDENCY + remote('s3', 'bucket = "b", key = dependency.d.outputs.key'), '', undefined],
  [
    'outputs in generated code',
    DEPENDENCY + generate(block('s3', 'key = "${dependency.d.outputs.key}"')),
    '',
    undefined,
  ],
  [
    'a known backend beside outputs in generated code',
    DEPENDENCY +
      generate(`${block('s3', S3)}provider "aws" { region = "\${dependency.d.outputs.region}" }\n`),
    '',
    's3://b/k',
  ],
  ['generated code that cannot be read yet', UNREADABLE_CODE, '', undefined],
  ['a provider from a template file with outputs', template('provider'), '', LOCAL_STATE],
  ['a backend from a template file with outputs', template('backend'), '', undefined],
  [
    'providers for each item of an output',
    DEPENDENCY + generate('%{ for r in dependency.d.outputs.all }provider "aws" {}\n%{ endfor }\n'),
    '',
    LOCAL_STATE,
  ],
  [
    'a backend with outputs in a local',
    `locals {\ncode = <<E\n${block('s3', 'key = "${dependency.d.outputs.k}"')}E\n}\n${generateFrom('local.code')}`,
    '',
    undefined,
  ],
  ['a comment on a backend in such a file', template('comment'), '', LOCAL_STATE],
  ['code that such a file takes from outputs', template('code'), '', undefined],
  [
    'code that a function takes from outputs',
    generateFrom('trimspace(dependency.d.outputs.c)'),
    '',
    undefined,
  ],
  ['a provider as JSON', generateFrom('jsonencode({ provider = dependency.d.outputs.p })'), '', LOCAL_STATE],
  ['settings as JSON', generateFrom('jsonencode({ terraform = dependency.d.outputs.t })'), '', undefined],
  ['the module, beside such code', UNREADABLE_CODE, block('s3', S3), 's3://b/k'],
  [
    'TF_CLI_ARGS_init, which gives way to extra_arguments',
    extra(
      'arguments = ["-backend-config", "key=a"]\nenv_vars = { TF_CLI_ARGS_init = "-backend-config=key=z -backend-config=bucket=c" }',
    ),
    block('s3', S3),
    's3://c/a',
  ],
  [
    'outputs in the arguments of init',
    DEPENDENCY + extra('arguments = [dependency.d.outputs.flag]'),
    block('s3', S3),
    undefined,
  ],
  [
    'outputs in TF_CLI_ARGS_init',
    DEPENDENCY + extra('env_vars = { TF_CLI_ARGS_init = dependency.d.outputs.flag }'),
    block('s3', S3),
    undefined,
  ],
  ['a module that is not fetched', 'terraform { source = "git::file:///nowhere" }', '', undefined],
  [
    'a hook that selects a workspace',
    `${remote('s3', S3)}terraform {\nafter_hook "w" {\ncommands = ["init"]\nexecute = ["tofu", "workspace", "select", "a"]\n}\n}`,
    '',
    undefined,
  ],
])('the address from %s', async (_, config, code, shown) => {
  const { box, loader, context } = configTree({
    'unit/terragrunt.hcl': config,
    'unit/main.tf': code,
    'd/terragrunt.hcl': '',
    'provider.tpl': 'provider "aws" { region = "${r}" }',
    'comment.tpl': '# No backend "s3" here.\nlocals { r = "${r}" }',
    'code.tpl': 'terraform {\n${r}\n}',
    'backend.tpl': block('s3', 'key = "${r}"'),
  });
  const unit = new UnitConfig(loader, box.path('unit/terragrunt.hcl'), context);
  const address = await unit.resolve(() => stateAddressOf(unit, { sourceMap: new Map() }));
  expect(address?.shown.replace(box.root, '<root>')).toBe(shown);
});
