import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import fastGlob from 'fast-glob';
import { provideProgram } from '../scripts/programs.js';
import { inEach, prints, runAll } from './commands.js';
import { execute } from './measure.js';

const UNITS = Array.from({ length: 6 }, (_, index) => `unit-${index}`);
const LOCK_FILE = '.terraform.lock.hcl';
const SECRET = 'the password of the benchmark';

const MODULE = `terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region     = "eu-west-1"
  access_key = "test"
  secret_key = "test"
}

variable "names" { type = set(string) }
variable "description" { type = string }

resource "aws_ssm_parameter" "this" {
  for_each    = var.names
  name        = each.key
  description = var.description
  type        = "String"
  value       = "${SECRET}"
}
`;

const backendAt = (file) => `terraform {\n  backend "local" { path = ${JSON.stringify(file)} }\n}\n`;
const inputsOf = (names, description) => `names = ${JSON.stringify(names)}\ndescription = "${description}"\n`;

/** A pull request's job: states and lock files exist, nothing is initialised, and one unit's input has changed. */
export async function awsPullRequest(rig) {
  const [provider, moto] = [await provideProgram('awsProvider'), await provideProgram('moto')];
  if (!provider || !moto) throw new Error('This row needs micromamba, to install the AWS provider and moto.');
  // Every side links to it, as to a warm cache, so that none spends its time unpacking.
  const [program] = fastGlob.sync('hashicorp/aws/*/*/*', { cwd: provider });
  const inMirror = rig.at('unpacked/registry.opentofu.org', program);
  mkdirSync(path.dirname(inMirror), { recursive: true });
  symlinkSync(path.join(provider, program), inMirror);
  const mirror = JSON.stringify(rig.at('unpacked'));
  rig.write('tofurc', `provider_installation {\n  filesystem_mirror { path = ${mirror} }\n}\n`);
  const url = await startMoto(rig, moto);
  const onMoto = (command) => ({ ...command, env: { ...command.env, AWS_ENDPOINT_URL: url } });
  const lockFile = await applyOnce(rig, onMoto);

  const checkOut = (side) => () => {
    rmSync(rig.at(side), { recursive: true, force: true });
    for (const unit of UNITS) {
      const inputs = inputsOf([unit], unit === UNITS[0] ? 'changed' : 'applied');
      rig.write(`${side}/${unit}/main.tf`, MODULE + backendAt(rig.at('states', unit)));
      rig.write(`${side}/${unit}/${LOCK_FILE}`, lockFile);
      if (side === 'floor') rig.write(`${side}/${unit}/terraform.tfvars`, inputs);
      else rig.write(`${side}/${unit}/terragrunt.hcl`, `inputs = {\n${inputs}}\n`);
    }
  };
  const plansOne = (output) => prints('1 to change', 1)(output) && prints('No changes.', 5)(output);
  const summarizing = (side) => {
    const files = ['plan.json', 'plan.md'];
    const isWhole = (summary) => summary.includes('aws_ssm_parameter.this') && !summary.includes(SECRET);
    return onMoto(
      rig[side](runAll('plan', ...files.map((file) => `--summary-file=${file}`)), {
        before: checkOut(side),
        isRight: (output) =>
          plansOne(output) && files.every((file) => isWhole(readFileSync(rig.at(side, file), 'utf8'))),
      }),
    );
  };
  return {
    ours: summarizing('ours'),
    // Terragrunt writes no such summary.
    ...(rig.isAgainstBuild && { theirs: summarizing('theirs') }),
    baseline: { ...onMoto(inEach(rig, UNITS, 'init', 'plan')), before: checkOut('floor'), isRight: plansOne },
  };
}

/** One apply makes the parameters of all units, and each gets its share of the state. Resolves to the lock file. */
async function applyOnce(rig, onMoto) {
  rig.write('floor/all/main.tf', MODULE);
  rig.write('floor/all/terraform.tfvars', inputsOf(UNITS, 'applied'));
  await execute(onMoto(inEach(rig, ['all'], 'init', 'apply -auto-approve')));
  const state = JSON.parse(readFileSync(rig.at('floor/all/terraform.tfstate'), 'utf8'));
  for (const unit of UNITS) {
    const resources = state.resources.map((resource) => ({
      ...resource,
      instances: resource.instances.filter(({ index_key }) => index_key === unit),
    }));
    rig.write(`states/${unit}`, JSON.stringify({ ...state, lineage: randomUUID(), resources }));
  }
  return readFileSync(rig.at('floor/all', LOCK_FILE), 'utf8');
}

/** On port 0 the system picks a free port, which the server then prints. */
function startMoto(rig, program) {
  const options = { env: { PATH: process.env.PATH }, stdio: ['ignore', 'ignore', 'pipe'], signal: rig.ended };
  const server = spawn(program, ['-H', '127.0.0.1', '-p', '0'], options);
  return new Promise((resolve, reject) => {
    let log = '';
    server.stderr.on('data', (text) => {
      const url = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec((log += text))?.[1];
      if (url) resolve(url);
    });
    server.on('error', reject).on('exit', () => reject(new Error(`moto did not start:\n${log}`)));
  });
}
