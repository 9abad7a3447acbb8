// Work that must stay linear. Each row runs at its size and at a tenth of it.
import { execFileSync } from 'node:child_process';
import { chainEstate } from './estate.js';

/** `commandAt(rig, size, cwd)` fills a folder for that size, and returns our command. */
export function scalingCase(name, size, commandAt) {
  const at = (rig, count) => commandAt(rig, count, rig.at(`size-${count}`));
  return {
    name,
    runs: 3,
    baselineName: (size / 10).toLocaleString('en-US'),
    prepare: (rig) => ({ ours: at(rig, size), baseline: at(rig, size / 10) }),
  };
}

export const SCALING_CASES = [
  scalingCase('30,000 missed lookups in `try`', 30_000, missedLookups),
  scalingCase('20,000 misspelled inputs', 20_000, misspelledInputs),
  scalingCase('A loop over 50,000 YAML records', 50_000, yamlRecords),
  scalingCase('`ci atlantis`, a chain with 500,000 watches', 500_000, atlantisChain),
];

const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

function missedLookups(rig, size, cwd) {
  rig.write(
    `size-${size}/terragrunt.hcl`,
    `locals {\n  names = {\n${lines(size, (index) => `account-${index} = 1`)}\n}\n}\n` +
      'inputs = { found = [for name, n in local.names : try(local.names["x${name}"], "absent")] }\n',
  );
  const isRight = ({ text }) =>
    JSON.parse(text).inputs.found.filter((one) => one === 'absent').length === size;
  return rig.ours(['render', '--json'], { cwd, isRight });
}

function misspelledInputs(rig, size, cwd) {
  rig.write(
    `size-${size}/terragrunt.hcl`,
    `inputs = {\n${lines(size, (index) => `seting_${index} = 1`)}\n}\n`,
  );
  rig.write(
    `size-${size}/main.tf`,
    lines(size, (index) => `variable "setting_${index}" { default = 0 }`),
  );
  return rig.ours(['exec', '--', 'true'], { cwd });
}

function yamlRecords(rig, size, cwd) {
  rig.write(
    `size-${size}/hosts.yaml`,
    lines(size, (index) => `- name: host-${index}\n  port: ${index}\n  tags: [a, b]`),
  );
  rig.write(
    `size-${size}/terragrunt.hcl`,
    'inputs = { count = length({ for host in yamldecode(file("hosts.yaml")) : host.name => host.port }) }\n',
  );
  return rig.ours(['render', '--json'], {
    cwd,
    isRight: ({ text }) => JSON.parse(text).inputs.count === size,
  });
}

function atlantisChain(rig, watches, cwd) {
  // Atlantis needs each unit to watch all before it, so the size is that of the output.
  const size = Math.round(Math.sqrt(2 * watches));
  chainEstate(cwd, size);
  execFileSync('git', ['init', '--quiet'], { cwd });
  const isRight = ({ text }) => text.split('when_modified').length - 1 === size;
  return rig.ours(['ci', 'atlantis'], { cwd, isRight });
}
