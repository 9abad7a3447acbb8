import { beforeAll, expect, test } from 'vitest';
import { describeWith, sandbox } from '../../support/index.ts';
import { COUNTS_X, dependent, HOLDS_X, printedBy, runner, upstream } from './rig.ts';

const DATABASE = 'variable "vpc" {}\nresource "terraform_data" "database" { triggers_replace = var.vpc }\n';
const each = (name, over) => `resource "terraform_data" "${name}" { for_each = ${over} }\n`;
const blocked = (name, inputs, code) =>
  dependent(name, `inputs = { vpc = UP.id, ${inputs} }`, DATABASE + code);
const KEEPS_ONE = 'validation {\ncondition = var.x == "name-1"\nerror_message = "The name must be known."\n}';

const ENCRYPTS_PLANS = `terraform {
  encryption {
    key_provider "pbkdf2" "it" {
      passphrase = "only for this one test"
      iterations = 200000
    }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    plan { method = method.aes_gcm.it }
  }
}`;

const COUNTED = ['--filter=up', '--filter=counted'];

const UNITS = {
  // One output feeds both inputs.
  ...blocked(
    'several',
    'a = UP.id, b = UP.id',
    `variable "a" {}\nvariable "b" {}\n${each('a', 'toset([var.a])')}resource "terraform_data" "b" { count = length(var.b) > 0 ? 1 : 0 }`,
  ),
  ...blocked(
    'child',
    'x = UP.list',
    'variable "x" { type = list(string) }\nlocals { all = { ids = var.x, vpc = var.vpc } }\nmodule "m" {\nsource = "./m"\nall = local.all\n}',
  ),
  'child/m/main.tf': `variable "all" {}\n${each('it', '{ for id in var.all.ids : id => var.all.vpc }')}`,
  ...dependent(
    'part',
    'inputs = { x = { vpc = UP.id, subnet = UP.id } }',
    `variable "x" { type = map(string) }\nresource "terraform_data" "database" { triggers_replace = var.x.vpc }\n${each('it', 'toset([var.x.subnet])')}`,
  ),
  ...dependent(
    'nested',
    'inputs = { x = { a = { vpc = UP.id, subnets = [UP.id] } } }',
    'variable "x" { type = map(any) }\nresource "terraform_data" "database" { triggers_replace = var.x.a.vpc }\nmodule "m" {\nsource = "./m"\nfor_each = { for name, net in var.x : name => net }\nnet = each.value\n}',
  ),
  'nested/m/main.tf': `variable "net" {}\n${each('it', 'toset(lookup(var.net, "subnets", []))')}`,
  ...dependent('keys', 'inputs = { x = UP.id }', COUNTS_X),
  ...blocked('same', '', each('it', 'toset([var.vpc])')),
  // The value is known, and what it names is not there yet.
  ...dependent(
    'named',
    'inputs = { vpc = UP.name }',
    `${DATABASE}data "terraform_remote_state" "it" {\nbackend = "local"\nconfig = { path = "\${var.vpc}.json" }\n}`,
  ),
  'named/name-1.json': '{ "version": 4, "serial": 1, "lineage": "a", "outputs": {}, "resources": [] }',
  ...blocked('counted', '', 'resource "terraform_data" "it" { count = length(var.vpc) > 0 ? 1 : 0 }'),
  ...dependent(
    'setting',
    'inputs = { vpc = UP.id }\ngenerate "id" {\npath = "id.txt"\nif_exists = "overwrite"\ncontents = UP.id\n}',
    DATABASE,
  ),
  ...dependent('masked', 'inputs = { x = UP.old }', HOLDS_X, {
    block: 'mock_outputs = { old = "mock" }\nmock_outputs_merge_strategy_with_state = "shallow"',
  }),
  ...dependent('relay', 'inputs = { x = UP.name }', 'variable "x" {}\noutput "x" { value = var.x }'),
  ...dependent('beyond', 'inputs = { x = UP.x }', `variable "x" {\n${KEEPS_ONE}\n}`, { on: 'relay' }),
  // Its error reads like one about an unknown.
  ...blocked(
    'worded',
    'x = UP.name',
    'variable "x" {}\noutput "it" { value = lookup({ "name-1 is unknown" = 1 }, "${var.x} is unknown") }',
  ),
  // The engine comes to the precondition only once for_each has passed.
  ...blocked(
    'behind',
    'a = UP.id, x = UP.name',
    `variable "a" {}\nvariable "x" {}\nresource "terraform_data" "it" {\nfor_each = toset([var.a])\nlifecycle {\n${KEEPS_ONE.replace('validation', 'precondition')}\n}\n}`,
  ),
};

describeWith(['tofu'], 'a plan that fails on planned outputs', () => {
  const run = runner('tofu');
  let box, plan, plans;
  beforeAll(async () => {
    box = sandbox({ ...upstream('1'), ...UNITS });
    const applied = await run(box, 'apply');
    expect(applied.exitCode, applied.stderr).toBe(0);
    box.write(upstream('2'));
    plan = await run(box, 'plan', '--fail-on=broken', '--summary-file=s.json', '--summary-file=s.md');
    plans = Object.fromEntries(JSON.parse(box.read('s.json')).units.map((unit) => [unit.path, unit.plan]));
  });

  test.each([
    [
      'several',
      /input "a".*several\/main.tf:5.*input "b".*main.tf:6|input "b".*main.tf:6.*input "a".*main.tf:5/,
    ],
    ['child', /input "x".*child\/m\/main.tf:2/],
    ['part', /input "x.subnet".*part\/main.tf:3/],
    ['nested', /input "x.a.subnets".*nested\/m\/main.tf:2/],
    ['setting', /contents of generate "id" \(setting\/terragrunt.hcl:9/],
  ])('falls back only where it must: %s', (unit, reason) => {
    expect(plans[unit]).toMatchObject({
      accuracy: 'approximate',
      reason: expect.stringMatching(reason),
      resources: [{ address: 'terraform_data.database', action: 'replace' }],
    });
    expect(plans[unit].broken).toBeUndefined();
  });

  test('names the replacement that one value forces while it blocks, and does not pass for safe', async () => {
    expect(plans.same.unseen).toMatchObject({
      resources: [{ address: 'terraform_data.database', action: 'replace' }],
      inputs: ['vpc'],
    });
    expect(plans.named.resources).toMatchObject([{ address: 'terraform_data.database', action: 'replace' }]);
    expect(plans.setting.unseen).toBeUndefined();
    expect(plan.stderr).toMatch(/same +replace +terraform_data.database \(forced by triggers_replace/);
    const { stderr } = await box.run(['report', 'merge', 's.json', '--fail-on=destroy']);
    expect(stderr).toContain('same destroys or replaces terraform_data.database');
    expect(stderr).toContain('keys may destroy something: the engine needs input "x"');
  });

  test('counts that replacement, and shows it to a policy', async () => {
    const { counts, plan: own } = JSON.parse(box.read('s.json')).units.find(({ path }) => path === 'same');
    expect(counts).toEqual({ add: 1, change: 0, destroy: 1 });
    expect(own.resources).toMatchObject([{ address: 'terraform_data.database', action: 'replace' }]);
    expect(own.values.resources).toMatchObject([{ attributes: { triggers_replace: { is: 'unknown' } } }]);
    box.write(
      'policy.cjs',
      `const { resource_changes: all, terrafold } = require(process.argv[2]);
      for (const { type, name, change } of all) console.log(type, name, change.actions.join());
      process.exitCode = terrafold.accuracy === 'exact' ? 0 : 1;`,
    );
    const { stderr } = await run(box, 'plan', ...COUNTED, '--policy-command=node policy.cjs');
    expect(stderr).toMatch(/terraform_data it no-op\s+terraform_data database delete,create/);
    expect(stderr).not.toContain('database no-op');
  });

  test('is broken, with its cause and line, ahead of all else', () => {
    const broken = (cause, place) => ({
      accuracy: 'approximate',
      broken: { cause: expect.stringContaining(cause), place },
    });
    expect(plans).toMatchObject({
      masked: broken('no output named "old"', 'masked/terragrunt.hcl:6'),
      beyond: broken('The name must be known', 'beyond/main.tf:1'),
      worded: broken('input "x"', 'worded/main.tf:4'),
      behind: broken('precondition failed', 'behind/main.tf:9'),
    });
    expect(/^### .*/m.exec(box.read('s.md'))?.[0]).toBe('### Broken by a dependency (4)');
    expect(plan.exitCode).toBe(1);
    expect(plan.stderr).toMatch(/does not pass --fail-on broken[^]*masked is broken/);
  });

  test('fails report merge only on what is asked', async () => {
    const merge = (TG_FAIL_ON) => box.run(['report', 'merge', 's.json'], { env: { TG_FAIL_ON } });
    expect((await merge('deferred')).exitCode).toBe(0);
    expect(await merge('deferred, destroy')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('up destroys or replaces terraform_data.it'),
    });
    expect((await merge('destory')).stderr).toContain('Did you mean "destroy"');
  });

  test('is not applied by a review, nor a replacement under --fail-on destroy', async () => {
    const state = box.read('up/terraform.tfstate');
    const alone = (...args) => box.run([...args, '--fail-on=destroy', '--working-dir=up']);
    const results = [
      await run(box, 'apply', '--review', '--filter=up', '--filter=masked'),
      await run(box, 'apply', '--reviewed=s.json'),
      await run(box, 'apply', '--review', '--fail-on=destroy', '--filter=up', '--filter=setting'),
      await alone('plan'),
      await alone('apply', '-auto-approve'),
    ];
    expect(results).toMatchObject(
      [
        'masked is broken',
        'masked is broken',
        'does not pass --fail-on destroy',
        'destroys or replaces terraform_data.it',
        'Stopped before applying',
      ].map((text) => ({ exitCode: 1, stderr: expect.stringContaining(text) })),
    );
    expect(results[2].stderr).toMatch(/not in this run: .*masked/);
    expect(results[2].stderr).toContain('may destroy more than their plans show: setting.');
    expect(results[2].stderr).toContain('Nothing was applied, as the plan did not pass');
    expect(box.read('up/terraform.tfstate')).toBe(state);
  });

  test('is applied by a review that has shown the replacement', async () => {
    const state = box.read('counted/terraform.tfstate');
    const { exitCode, stderr } = await run(box, 'apply', '--review', ...COUNTED);
    expect(exitCode, stderr).toBe(0);
    expect(box.read('counted/terraform.tfstate')).not.toBe(state);
  });

  test('is a change to -detailed-exitcode and passes --reviewed, even if the failed plan is encrypted', async () => {
    // Only this unit gets the flag, as its dependency has changes anyway.
    const detailed = 'extra_arguments "it" {\ncommands = ["plan"]\narguments = ["-detailed-exitcode"]\n}';
    const config = box.read('counted/terragrunt.hcl');
    box.write({
      ...upstream('3'),
      'counted/terragrunt.hcl': `${config}\nterraform {\n${detailed}\n}`,
      'counted/encryption.tf': ENCRYPTS_PLANS,
    });
    const planned = await run(box, 'plan', ...COUNTED, '--summary-file=counted.json');
    expect(printedBy('counted', planned.stdout)).toContain('No changes');
    expect(planned.exitCode, planned.stderr).toBe(2);

    const { exitCode, stderr } = await run(box, 'apply', ...COUNTED, '--reviewed=counted.json');
    expect(exitCode, stderr).toBe(0);
    expect(stderr).toMatch(/counted +replace +terraform_data.database/);
  });
});
