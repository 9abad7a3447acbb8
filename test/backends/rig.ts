import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { S3 } from '@aws-sdk/client-s3';
import { sandbox, serve } from '../support/index.ts';

export const remoteState = (backend, config, more = '') =>
  `remote_state {\nbackend = "${backend}"\ngenerate = { path = "backend.tf", if_exists = "overwrite" }\nconfig = {\n${config}\n}\n${more}\n}\n`;

export const INCLUDE = 'include { path = find_in_parent_folders("root.hcl") }\n';

/** A unit with one resource, and outputs of several types. */
export const unit = (dir, config = '') => ({
  [`${dir}/terragrunt.hcl`]: INCLUDE + config,
  [`${dir}/main.tf`]: `resource "terraform_data" "it" { input = "real" }
output "id" { value = terraform_data.it.output }
output "mixed" { value = { big = 9007199254740993, set = toset(["ü", "a"]), none = null } }
output "secret" {
  value     = "s"
  sensitive = true
}
`,
});

/** A unit with no state of its own, whose inputs are another's outputs. */
export const reader = (dir, other) => ({
  [`${dir}/terragrunt.hcl`]: `dependency "it" {\nconfig_path = "../${other}"\nmock_outputs = { id = "mock" }\n}\ninputs = dependency.it.outputs`,
  [`${dir}/main.tf`]: '',
});

export const stateText = (id = 'real') =>
  JSON.stringify({
    version: 4,
    serial: 1,
    lineage: id,
    outputs: { id: { value: id, type: 'string' } },
    resources: [],
  });

/** A sandbox whose `cli` takes a command line, and whose `ok` also insists that it succeeds. */
export function project(files, env = {}) {
  const box = sandbox(files);
  const cli = (line, cwd = '.', more = {}) => box.run(line.split(' '), { cwd, env: { ...env, ...more } });
  async function ok(...args) {
    const result = await cli(...args);
    if (result.exitCode !== 0) throw new Error(`${args[0]} failed:\n${result.stdout}${result.stderr}`);
    return result;
  }
  return { ...box, cli, ok };
}

let buckets = 0;

/** A project whose units keep their states in a bucket of its own, which does not exist yet. */
export function s3Project(moto, files, settings = '', more = '') {
  const Bucket = `state-${++buckets}`;
  const config = `bucket = "${Bucket}"\nkey = "\${path_relative_to_include()}/terraform.tfstate"\nregion = "eu-west-1"\nskip_bucket_enforced_tls = true\n${settings.replaceAll('BUCKET', Bucket)}`;
  const client = { endpoint: moto.url, region: 'eu-west-1' };
  const s3 = new S3(client);
  return {
    ...project({ 'root.hcl': remoteState('s3', config, more), ...files }, moto.env),
    Bucket,
    s3,
    dynamoDb: new DynamoDB(client),
    put: (Key, Body) => s3.putObject({ Bucket, Key, Body }),
    keys: async () => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key),
  };
}

/** The server side of the http backend. `status` makes it refuse every request, and `readOnly` every write. */
export async function stateServer() {
  const server = { states: new Map(), status: undefined, readOnly: false, url: '' };
  const { url } = await serve(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (server.status) return response.writeHead(server.status).end();
    if (server.readOnly && request.method === 'POST') return response.writeHead(403).end();
    if (request.method === 'POST') server.states.set(request.url, body);
    response.writeHead(server.states.has(request.url) ? 200 : 404).end(server.states.get(request.url));
  });
  return Object.assign(server, { url });
}

export const httpRoot = ({ url }, more = '') => ({
  'root.hcl': remoteState('http', `address = "${url}/\${path_relative_to_include()}"`, more),
});
