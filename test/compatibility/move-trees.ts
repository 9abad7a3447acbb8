// The trees for the stored formats of moves. In each, `db` becomes `pg` and gives `jobs` to `api`, and `cache` is forgotten.
import { expect } from 'vitest';
import type { Sandbox } from '../support/index.ts';
import type { Tree } from './stored-trees.ts';

const ROOT = `remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "\${get_parent_terragrunt_dir()}/states/\${path_relative_to_include()}/terraform.tfstate" }
}`;

export const stateOf = (unit: string) => `states/${unit}/terraform.tfstate`;

const unit = (dir: string, ...names: string[]) => ({
  [`${dir}/terragrunt.hcl`]: 'include { path = find_in_parent_folders("root.hcl") }\n',
  [`${dir}/main.tf`]: names.map((name) => `resource "terraform_data" "${name}" {}\n`).join(''),
});

const state = (dir: string, ...names: string[]) => ({
  [stateOf(dir)]: JSON.stringify({
    version: 4,
    serial: 3,
    lineage: dir,
    outputs: {},
    resources: names.map((name) => ({
      mode: 'managed',
      type: 'terraform_data',
      name,
      provider: 'provider["terraform.io/builtin/terraform"]',
      instances: [{ schema_version: 0, attributes: { id: `${name}-id` } }],
    })),
  }),
});

const COMMON = { 'root.hcl': ROOT, '.gitignore': 'states\n.terra*-cache\n.terraform\nbackend.tf\n' };
export const AFTER = { ...COMMON, ...unit('pg', 'db'), ...unit('api', 'api', 'jobs') };
const BEFORE = {
  ...COMMON,
  ...unit('db', 'db', 'jobs'),
  ...unit('api', 'api'),
  ...unit('cache', 'cache'),
  ...state('db', 'db', 'jobs'),
  ...state('api', 'api'),
  ...state('cache', 'cache'),
};

const RECORD: Tree['commands'] = [
  (box) => box.commit(),
  'mv db pg',
  'mv pg:terraform_data.jobs api:terraform_data.jobs',
  'rm cache --forget',
  (box) => box.write(AFTER),
  (box) => box.commit(),
];

const KEPT = ['repo/.terrafold-moves.yml', 'repo/states/**/*.tfstate{,.moves}'];

/** Each write of a state ends in a rename. */
const KILLER = `const fs = require('fs'), { renameSync } = fs;
  let left = Number(process.env.WRITES);
  fs.renameSync = (from, to) => {
    renameSync(from, to);
    if (to.endsWith('/terraform.tfstate') && to.includes('/states/') && --left === 0) process.kill(process.pid, 9);
  };`;

const killedAfter = (writes: number): Tree => ({
  files: BEFORE,
  commands: [
    ...RECORD,
    async (box, run) => {
      box.write('kill.cjs', KILLER);
      const env = { NODE_OPTIONS: `--require ${box.path('kill.cjs')}`, WRITES: String(writes) };
      await expect(run('apply -auto-approve --working-dir api', env)).rejects.toMatchObject({
        signal: 'SIGKILL',
      });
    },
  ],
  keep: KEPT,
});

async function renameWithGit(box: Sandbox) {
  await box.commit();
  await box.git(['mv', 'db', 'pg']);
}

export const MOVE_TREES = {
  recordedMoves: { files: BEFORE, commands: RECORD, keep: ['repo/.terrafold-moves.yml'] },
  doneMoves: {
    files: BEFORE,
    commands: [...RECORD, 'run-all apply'],
    keep: KEPT,
  },
  // The state is at both of its addresses.
  halfMovedState: killedAfter(1),
  // The resource is in both states.
  halfMovedResource: killedAfter(3),
  gitAnswer: {
    files: BEFORE,
    commands: [renameWithGit, 'plan --working-dir pg'],
    keep: ['home/.cache/terrafold/git/<question>.json'],
    placeholders: ['<question>', '<stamp>'],
  },
} satisfies Record<string, Tree>;
