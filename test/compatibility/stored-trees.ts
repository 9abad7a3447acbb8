// The trees in which releases wrote their stored formats. What they wrote is restored into the same tree, so add new
// trees, and leave the files of the old ones as they are.
import AdmZip from 'adm-zip';
import { zipOf } from '../support/archives.ts';
import { cloudStorage } from '../support/cloud-storage.ts';
import { corporateNetwork, type Files, type Sandbox, serve } from '../support/index.ts';
import { MOVE_TREES } from './move-trees.ts';

export const PLATFORM = 'linux_amd64';
export const PROVIDER = `example.com/test/tiny/1.0.0/${PLATFORM}`;

const RESOURCE = 'resource "terraform_data" "it" {}\n';
export const generate = (name: string) =>
  `generate "${name}" {\npath = "${name}.txt"\nif_exists = "overwrite"\ncontents = "${name}"\n}\n`;
export const SOURCE = 'terraform { source = "../module" }\n';

const PAIR = {
  'net/terragrunt.hcl': '',
  'net/main.tf': 'output "id" { value = "first" }',
  'app/terragrunt.hcl': `dependency "net" {\nconfig_path = "../net"\nmock_outputs = { id = "mock" }\n}
    inputs = { id = dependency.net.outputs.id }`,
  'app/main.tf': 'variable "id" {}\noutput "id" { value = var.id }',
};

/** init runs no provider, so a script will do. */
function tinyProvider() {
  const zip = new AdmZip();
  zip.addFile('terraform-provider-tiny_v1.0.0', Buffer.from('#!/bin/sh\n'), '', 0o755);
  return zip.toBuffer();
}

export const MIRRORED = `mirror/example.com/test/tiny/terraform-provider-tiny_1.0.0_${PLATFORM}.zip`;
const WITH_PROVIDER = {
  'terragrunt.hcl': '',
  'main.tf': 'terraform {\nrequired_providers {\ntiny = { source = "example.com/test/tiny" }\n}\n}',
  '../home/.terraformrc': 'provider_installation {\nfilesystem_mirror { path = "mirror" }\n}\n',
  [MIRRORED]: tinyProvider(),
};
const CACHED_PROVIDER = [
  'repo/.terraform.lock.hcl',
  'home/.cache/**/.terrafold/+([0-9a-f]).json',
  `home/.cache/**/${PROVIDER}/*`,
];

/** The variables that lead to a registry at corp.test. Each version of its module has a file that names it. */
export async function registryWith(...versions: string[]) {
  const answers = {
    '/.well-known/terraform.json': '{"modules.v1": "/api/"}',
    '/api/n/m/aws/versions': JSON.stringify({
      modules: [{ versions: versions.map((version) => ({ version })) }],
    }),
  };
  for (const version of versions) {
    answers[`/api/n/m/aws/${version}/download`] = `{"location": "/${version}.zip"}`;
    answers[`/${version}.zip`] = zipOf({ 'main.tf': 'variable "size" {}\n', 'version.txt': version });
  }
  const { proxy, ca } = await corporateNetwork(({ url }, response) =>
    response.writeHead(url in answers ? 200 : 404).end(answers[url]),
  );
  return { HTTPS_PROXY: `http://${proxy}`, NODE_EXTRA_CA_CERTS: ca };
}

/** The variables that lead to an http backend which has no state, and takes none. */
export async function refusingBackend() {
  const { url } = await serve(({ method }, response) =>
    response.writeHead(method === 'GET' ? 404 : 403).end(),
  );
  return { TF_HTTP_ADDRESS: url, TF_HTTP_RETRY_MAX: '0' };
}

const TWO_STAGES =
  'version: 1\nengine: tofu 1.11.5\nstages:\n  - { name: dev, filters: [./dev/**], approval: false }\n  - { name: prod, filters: [./prod/**] }\n';

export interface Tree {
  readonly files: Files;
  /** What the release is asked to do, or a step with more to it. A command may fail. */
  readonly commands: (string | ((box: Sandbox, run: (command: string, env?) => Promise<void>) => unknown))[];
  /** The files to keep, from the folder above the tree. */
  readonly keep: string[];
  /** Those of placeholders.ts that the files have, besides `<base>`. */
  readonly placeholders?: string[];
}

export const TREES = {
  history: {
    files: {
      'good/terragrunt.hcl': '',
      'good/main.tf': RESOURCE,
      'bad/terragrunt.hcl': 'dependencies { paths = ["../good"] }\ntool { apply = ["test", "-e", "mended"] }',
    },
    commands: ['run-all apply --summary-file summary.json'],
    keep: ['repo/**/terrafold-*.json{,l}', 'repo/good/*.tfstate', 'repo/summary.json', 'home/**/journal-key'],
  },
  workdir: {
    files: {
      'unit/terragrunt.hcl': SOURCE + generate('stays') + generate('goes'),
      'module/main.tf': RESOURCE,
      'module/old.txt': 'old',
    },
    commands: ['run-all init'],
    keep: ['repo/unit/.terragrunt-cache/*/**'],
  },
  stack: {
    files: {
      'live/terragrunt.stack.hcl': 'unit "one" {\nsource = "../unit"\npath = "one"\n}',
      'unit/terragrunt.hcl': '',
      'unit/old.txt': 'old',
    },
    commands: ['stack generate --working-dir live'],
    keep: ['repo/live/.terragrunt-stack/**'],
  },
  plan: {
    files: PAIR,
    commands: ['apply -auto-approve --working-dir net', 'plan -out=saved --working-dir app'],
    keep: ['repo/net/*.tfstate', 'repo/app/saved*'],
  },
  mockedPlan: { files: PAIR, commands: ['plan -out=saved --working-dir app'], keep: ['repo/app/saved*'] },
  toolPlan: {
    files: {
      'terragrunt.hcl': `inputs = { day = get_env("DAY", "planned") }
        tool { apply = ["cp", ".terragrunt-cache/inputs.json", "applied.json"] }`,
    },
    commands: ['plan -out=saved'],
    keep: ['repo/saved*'],
  },
  claim: {
    files: {
      'terragrunt.hcl': 'tool { apply = ["sh", "-c", "mkdir held && cp -R .terragrunt-cache/*.lock held"] }',
    },
    commands: ['apply -auto-approve'],
    keep: ['repo/held/**/*.json'],
  },
  provider: {
    files: WITH_PROVIDER,
    commands: ['init'],
    keep: [...CACHED_PROVIDER, 'home/.cache/**/.terrafold/<download>.known'],
    placeholders: ['<download>'],
  },
  acceptedProvider: {
    files: WITH_PROVIDER,
    commands: ['init'],
    keep: [...CACHED_PROVIDER, 'home/.cache/**/.terrafold/<entry>.link.json'],
    placeholders: ['<entry>'],
  },
  engineVersion: {
    files: { 'terragrunt.hcl': 'terraform_version_constraint = "< 1"', 'main.tf': '' },
    commands: ['init'],
    keep: ['home/**/engines/<engine>.json'],
    placeholders: ['<engine>'],
  },
  migration: {
    files: {
      'dev/main.tf': 'resource "terraform_data" "it" {\n  input = "small"\n}\n',
      'prod/main.tf': 'resource "terraform_data" "it" {\n  input = "large"\n}\n',
    },
    commands: ['migrate --write --no-verify'],
    keep: ['repo/**'],
  },
  pipelines: {
    files: {
      '.terrafold-ci.yml':
        'version: 1\nname: infra\nbranch: trunk\nmax_jobs: 5\ngitlab:\n  file: ci/infra.yml\n',
      'net/terragrunt.hcl': 'tool { apply = ["true"] }',
      'app/terragrunt.hcl': 'tool { apply = ["true"] }\ndependencies { paths = ["../net"] }',
    },
    commands: [(box) => box.commit(), 'ci github --write', 'ci gitlab --write', 'ci atlantis --write'],
    keep: ['repo/.github/**', 'repo/ci/*', 'repo/atlantis.yaml'],
  },
  stages: {
    files: {
      '.terrafold-ci.yml': TWO_STAGES,
      'dev/app/terragrunt.hcl': 'tool { apply = ["true"] }',
      'prod/app/terragrunt.hcl': 'tool { apply = ["true"] }',
    },
    commands: [(box) => box.commit(), 'ci github --write', 'ci gitlab --write'],
    keep: ['repo/.terrafold-ci.yml', 'repo/.github/**', 'repo/.gitlab-ci.yml'],
  },
  reviewed: {
    files: {
      'unit/terragrunt.hcl': 'inputs = { size = get_env("SIZE", "small") }',
      'unit/main.tf': 'variable "size" {}\nresource "terraform_data" "it" { input = var.size }\n',
    },
    commands: ['run-all plan --summary-file plan.json'],
    keep: ['repo/plan.json'],
  },
  proposal: {
    files: {
      'dev/main.tf': 'resource "terraform_data" "dev" {\n  input = "small"\n}\n',
      'prod/main.tf': 'resource "terraform_data" "prod" {\n  input = "large"\n}\n',
    },
    commands: ['migrate --name shop --proposal migration.yml'],
    keep: ['repo/migration.yml'],
  },
  renamingMigration: {
    files: {
      'dev/main.tf': 'resource "terraform_data" "dev_db" {\n  input = "small"\n}\n',
      'prod/main.tf': 'resource "terraform_data" "prod_db" {\n  input = "large"\n}\n',
    },
    commands: ['migrate --write --no-verify'],
    keep: ['repo/**'],
  },
  registry: {
    files: {
      'exact/terragrunt.hcl': 'terraform { source = "tfr://corp.test/n/m/aws?version=1.0.0" }',
      'newest/terragrunt.hcl': 'terraform { source = "tfr://corp.test/n/m/aws" }',
    },
    commands: [
      async (_, run) => {
        const env = await registryWith('1.0.0');
        await run('check --working-dir exact', env);
        await run('init --working-dir newest', env);
      },
    ],
    keep: ['home/.cache/terrafold/sources/**', 'repo/newest/.terragrunt-cache/*/**'],
  },
  unsaved: {
    files: {
      'unit/terragrunt.hcl': SOURCE,
      // A folder in the place of errored.tfstate sends the state to a spare folder.
      'module/main.tf': `terraform {\nbackend "http" {}\n}
        resource "terraform_data" "it" {
          provisioner "local-exec" {
            command = "cd ../../.. && mkdir errored.tfstate ../held && cp .terragrunt-cache/*.reserve ../held"
          }
        }`,
    },
    commands: [async (_, run) => run('apply -auto-approve --working-dir unit', await refusingBackend())],
    keep: ['home/.local/state/terrafold/unsaved/*', 'repo/held/*'],
    placeholders: ['<unit>'],
  },
  remoteLock: {
    files: {
      'terragrunt.hcl': 'remote_state {\nbackend = "gcs"\nconfig = { bucket = "b", prefix = "unit" }\n}',
      'main.tf': 'terraform {\nbackend "gcs" {}\n}',
    },
    commands: [
      async (box, run) => {
        const gcs = await cloudStorage();
        gcs.create('b');
        gcs.put('b', 'unit/default.tfstate', '{"version": 4, "serial": 1, "lineage": "l"}');
        gcs.intercept = (request) => {
          if (request === 'DELETE unit/default.tflock')
            box.write('default.tflock', gcs.get('b', 'unit/default.tflock').text);
        };
        await run('backend delete --force', gcs.env);
      },
    ],
    keep: ['repo/default.tflock'],
    placeholders: ['<space>'],
  },
  ...MOVE_TREES,
} satisfies Record<string, Tree>;
