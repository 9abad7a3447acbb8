import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { join } from 'shlex';
import { expect, test } from 'vitest';
import { stateText } from '../backends/rig.ts';
import { describeWith, sandbox, serve } from '../support/index.ts';

const SEED = 12;
const ODD = [' ', ' ', '"', '\\', '<&>', 'é', '密', '😀', '\u200b', '\t', '\n', "'", '%'];
const word = fc.stringMatching(/^[A-Za-z0-9]{8}$/).map((letters) => `Zq${letters}`);
/** Long enough to be wrapped. Each of its words starts with Zq, so any that gets out is found. */
const secret = fc
  .array(fc.tuple(word, fc.constantFrom(...ODD)), { minLength: 8, maxLength: 10 })
  .map((parts) => `${parts.flat().join('')}Zqend`);
/** Nothing but its mark tells that it is a secret. */
const phrase = fc
  .array(fc.stringMatching(/^Zq[a-z]{8}$/), { minLength: 1, maxLength: 3 })
  .map((words) => words.join(' '));

const KEY_ROUTES = ['key', 'outputKey', 'variableKey', 'encodedKey', 'jsonKey'];
const ROUTES = [
  'input',
  'generated',
  'argument',
  'env',
  'read',
  'output',
  'provided',
  'tfvars',
  'flag',
  'hook',
  'tool',
  'template',
  'constant',
  'stack',
  'sops',
  'role',
  'backend',
  'cut',
  'varFile',
  'spelled',
  'token',
  'edge',
  'program',
  'feature',
  'argv',
];
const PLAIN = ['input', 'argument', 'env', 'read', 'output', 'provided', 'varFile'];
const MAPS = [
  'var.key',
  'var.outputKey',
  'nonsensitive(var.variableKey)',
  'var.encodedKey',
  'jsondecode(var.jsonKey)',
];
const KEYS = [...MAPS, 'var.token'].map((map) => `keys(${map})[0]`);
const ALL = `[${[...PLAIN.map((name) => `var.${name}`), 'local.generated', 'nonsensitive(var.tfvars)', 'nonsensitive(var.flag[0])', 'var.spelled[0]', ...KEYS]}]`;

const CONFIG = `
dependency "vault" { config_path = "../vault" }
inputs = merge(dependency.vault.outputs, {
  input = "before \${sensitive(get_env("S_input"))} after"
  read  = read_terragrunt_config("../shared.hcl").locals.it
  key   = sensitive({ (get_env("S_key")) = true, password = true })
  token = merge(sensitive({ (get_env("S_token")) = true }), jsondecode(sops_decrypt_file("../sops/tenants.json")))
  typed = sensitive({ host = true })
  jsonKey = sensitive(jsonencode({ (get_env("S_jsonKey")) = true }))
  picked  = local.picked.open
})
locals { picked = sensitive({ open = true }) }
generate "vars" {
  path      = "it.auto.tfvars"
  if_exists = "overwrite"
  contents  = sensitive("varFile = \${jsonencode(get_env("S_varFile"))}")
}
generate "keys" {
  path      = "keys.tf"
  if_exists = "overwrite"
  contents  = "# \${nonsensitive(jsonencode(sensitive({ (get_env("S_key")) = true })))}"
}
generate "it" {
  path      = "it.tf"
  if_exists = "overwrite"
  contents  = "locals { generated = base64decode(\\"\${base64encode(sensitive(get_env("S_generated")))}\\") }"
}
terraform {
  extra_arguments "it" {
    commands  = ["plan"]
    arguments = ["-var=argument=\${sensitive(get_env("S_argument"))}", "-var=flag=[\${jsonencode(get_env("S_flag"))}]"]
    env_vars  = {
      TF_VAR_env        = sensitive(get_env("S_env"))
      TF_VAR_spelled    = sensitive("[\${jsonencode(get_env("S_spelled"))},]")
      TF_VAR_encodedKey = " \${jsonencode(sensitive({ (get_env("S_encodedKey")) = true }))} # no JSON"
    }
  }
}`;
const VARIABLES = `${PLAIN.map((name) => `variable "${name}" {}`).join('\n')}
variable "tfvars" { sensitive = true }
variable "variableKey" { sensitive = true }
variable "key" { type = map(bool) }
variable "outputKey" { type = map(bool) }
variable "encodedKey" { type = map(bool) }
variable "token" { type = map(bool) }
variable "jsonKey" {}
variable "spelled" { type = list(string) }
variable "typed" { type = object({ host = bool }) }
variable "flag" {\n  type = list(string)\n  sensitive = true\n}\n`;
const marked = (route) => `sensitive(get_env("S_${route}"))`;
const complain = (value, word = '$0') =>
  `["sh", "-c", "printf 'refused %s' \\"${word}\\" >&2; exit 1", ${value}]`;
const tool = (plan) => `tool {\nplan = ${plan}\napply = ["true"]\n}\n`;
/** Each of these units is a hook or a tool that fails, and prints its secret. */
const COMPLAINERS = ['constant', 'hook', 'role', 'sops', 'stack/.terragrunt-stack/it', 'template', 'tool'];
/** The engine's own record of its backend, a stack's values, and files that the config asks for. */
const HOLDS_SECRETS =
  /\.tfplan$|^backend\/\.terraform\/terraform\.tfstate$|\/terragrunt\.values\.hcl$|\/(it\.auto\.tfvars|keys\.tf)$/;

const assumedRole = (key) =>
  '<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>the-key-id</AccessKeyId>' +
  `<SecretAccessKey>${key}</SecretAccessKey><SessionToken>the-session-token</SessionToken>` +
  '<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>';

for (const [round, engine] of (['tofu', 'terraform'] as const).entries()) {
  describeWith([engine, 'sops', 'ageKeygen'], `secrets with ${engine}`, () => {
    test('reach no file that we write, by whatever route they come and however they are printed', async () => {
      const draw = (routes, kind) =>
        fc
          .sample(fc.noBias(kind), { seed: SEED + round, numRuns: routes.length })
          .map((drawn, at) => [routes[at], drawn]);
      const secrets = Object.fromEntries([...draw(ROUTES, secret), ...draw(KEY_ROUTES, phrase)]);
      const unit = (name, code) => ({
        [`${name}/terragrunt.hcl`]: CONFIG,
        [`${name}/main.tf`]: VARIABLES + code,
        [`${name}/terraform.tfvars.json`]: JSON.stringify({
          tfvars: secrets.tfvars,
          variableKey: { [secrets.variableKey]: true },
        }),
      });
      const server = await serve({
        '/': assumedRole(secrets.role.replace(/\W/g, '')),
        '/state': (_request, response) => response.writeHead(401).end(),
      });
      const given = {
        'shared.hcl': 'locals { it = "x${sensitive(get_env("S_read"))}" }',
        'auth.json': JSON.stringify({ envs: { TF_VAR_provided: secrets.provided } }),
        'vault/terragrunt.hcl': '',
        'vault/main.tf': '# Only its state is read.',
        'vault/terraform.tfstate': JSON.stringify({
          ...{ version: 4, terraform_version: '1.5.7', serial: 1, lineage: 'one', resources: [] },
          outputs: {
            output: { value: secrets.output, type: 'string', sensitive: true },
            outputKey: { value: { [secrets.outputKey]: true }, type: ['map', 'bool'], sensitive: true },
          },
        }),
        ...unit(
          'shown',
          `resource "terraform_data" "it" {
            input = [for it in ${ALL} : ["open", it, "is \${jsonencode(it)}", format("is %q", it), urlencode(it)]]
          }
          resource "terraform_data" "each" { for_each = merge(var.key, var.outputKey, var.token) }
          output "password" { value = [var.typed, ${MAPS}] }`,
        ),
        ...unit(
          'refused',
          `resource "terraform_data" "it" {
            lifecycle {
              precondition {
                condition     = var.input == 1
                error_message = "Not acceptable: \${join(" and ", ${ALL})}."
              }
            }
          }`,
        ),
        'hook/terragrunt.hcl': `terraform {\nbefore_hook "it" {\ncommands = ["init", "plan"]\nexecute = ${complain(marked('hook'))}\n}\n}`,
        'hook/main.tf': '# The hook fails first.',
        'tool/terragrunt.hcl': tool(complain(marked('tool'))),
        'template/it.tftpl': `<\${${marked('template')}}>`,
        'template/terragrunt.hcl': tool(
          complain('templatefile("it.tftpl", {})', '$(printf %s \\"$0\\" | sed \'1s/^<//; $s/>$//\')'),
        ),
        'constant.hcl': `locals { all = { it = sensitive(${JSON.stringify(secrets.constant)}) } }`,
        'constant/terragrunt.hcl': `inputs = read_terragrunt_config("../constant.hcl").locals.all
          terraform {\nbefore_hook "it" {\ncommands = ["init", "plan"]\nexecute = ${complain('"sh"', '$TF_VAR_it')}\n}\n}`,
        'constant/main.tf': 'variable "it" {}',
        '.catalog/terragrunt.hcl': tool(complain('values.all[0]')),
        'stack/terragrunt.stack.hcl': `unit "it" {\nsource = "../.catalog"\npath = "it"\nvalues = { all = [${marked('stack')}] }\n}`,
        'sops/it.json': JSON.stringify({ it: secrets.sops }),
        'sops/tenants.json': JSON.stringify({ tenant: true }),
        'sops/terragrunt.hcl': tool(complain('jsondecode(sops_decrypt_file("it.json")).it')),
        'role/terragrunt.hcl': `iam_role = "arn:aws:iam::123456789012:role/it"\n${tool(complain('"sh"', '$AWS_SECRET_ACCESS_KEY'))}`,
        'backend/main.tf': 'terraform {\nbackend "http" {}\n}',
        'backend/terragrunt.hcl': `remote_state {
          backend = "http"
          config  = { address = "${server.url}/state", username = "me", password = ${marked('backend')}, retry_max = 0 }
        }`,
        'edge/terragrunt.hcl': `dependency "it" { config_path = ${marked('edge')} }`,
        'program/terragrunt.hcl': tool(`[${marked('program')}]`),
        'unsaved/terragrunt.hcl': '',
        'unsaved/main.tf': '# The error suggests a command.',
        'unsaved/errored.tfstate': stateText(),
        'cut/terragrunt.hcl': tool(
          `["sh", "-c", "{ seq 38; printf %s \\"$0\\" | fold -w 20; } >&2; exit 1", replace(${marked('cut')}, "/\\\\W/", "")]`,
        ),
      };
      const box = sandbox(given);
      const { stdout: ageKey } = await box.exec('age-keygen', []);
      for (const file of ['sops/it.json', 'sops/tenants.json'])
        await box.exec('sops', ['--encrypt', '--in-place', '--age', /age1\w+/.exec(ageKey)[0], file]);
      const flags = [
        ...['s.json', 's.md', 's.html'].map((file) => `--summary-file=${file}`),
        ...[
          '--report-file=report.json',
          '--out-dir=plans',
          '--filter=!./vault',
          '--filter=!./.catalog',
          `--tf-path=${engine}`,
        ],
        `--auth-provider-cmd=${join(['sh', '-c', 'cat "$0"', box.path('auth.json'), secrets.argv])}`,
        `--feature=token=${secrets.feature}`,
      ];
      const env = {
        ...Object.fromEntries(Object.entries(secrets).map(([route, text]) => [`S_${route}`, text])),
        ...{ AWS_ENDPOINT_URL: server.url, AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test' },
        SOPS_AGE_KEY: ageKey,
      };
      const { stderr } = await box.run(['run', '--all', ...flags, '--', 'plan'], { env });

      const units = Object.fromEntries(JSON.parse(box.read('s.json')).units.map((one) => [one.path, one]));
      const { refused, shown, cut, unsaved } = units;
      expect(shown.plan?.text, stderr).toMatch(/"open",[^]*\(sensitive\)/);
      expect(shown.plan.text).toMatch(/\+ password = \[\s+\+ \{\s+\+ host = true/);
      // The module spells out one key, and the file that sops encrypted shows another.
      for (const key of ['password', 'tenant'])
        expect(shown.plan.text).toContain(`terraform_data.each["${key}"]`);
      expect(unsaved.error.fix).toContain('--feature token="${FEATURE_TOKEN:?}"');
      expect(refused.error.detail).toMatch(/Not acceptable:\s+\(sensitive\)/);
      for (const name of COMPLAINERS) expect(units[name].error.detail, name).toBe('refused (sensitive)');
      expect(units.edge.error.summary).toBe('The dependency edge/(sensitive) does not exist');
      expect(stderr).toContain('Cannot run "(sensitive)"');
      expect(cut.error.detail).toMatch(/\n38\n\(sensitive\)$/);
      const { authorization } = server.requests.find(({ url }) => url === '/state').headers;
      expect(atob(authorization.split(' ')[1])).toMatch(/^me:Zq/);
      const root = box.path('.');
      const written = readdirSync(root, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)))
        .filter((file) => !(file in given) && !HOLDS_SECRETS.test(file));
      expect(written.join()).toMatch(/\.jsonl/);
      expect(written.join()).toMatch(/plans\/shown\//);
      for (const file of written)
        expect(readFileSync(path.join(root, file), 'utf8'), file).not.toMatch(/Zq[A-Za-z0-9]{8}/);
    });
  });
}

describeWith(['tofu'], 'a 10 MB string among the variables', () => {
  test('can be planned', async () => {
    const box = sandbox({
      'terragrunt.hcl': '',
      'main.tf': 'variable "blob" { sensitive = true }',
      'big.auto.tfvars.json': JSON.stringify({ blob: 'A'.repeat(10_000_000) }),
    });
    expect((await box.run(['plan'])).exitCode).toBe(0);
  });
});
