import type { DynamoDB } from '@aws-sdk/client-dynamodb';
import type { S3 } from '@aws-sdk/client-s3';
import { accessKey, type AwsAccess, awsFailure, clientConfig, keysIn } from '../../cloud/aws/client.ts';
import { profileTexts } from '../../cloud/aws/profiles.ts';
import { withMfa } from '../../cloud/aws/mfa.ts';
import { assumeRole } from '../../cloud/aws/role.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { Cache } from '../../support/cache.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { proxyVariable } from '../../support/net/proxy.ts';
import { satisfies } from '../../support/version-constraint.ts';
import type { Requester } from '../common/backend-type.ts';
import { isOn, textIn, textOf, textsIn } from '../common/settings.ts';
import { filesOf } from './files.ts';
import { rolesOf } from './roles.ts';
import { ACCESS_FIX, s3EndpointOf } from './settings.ts';

const S3_CLIENTS = new Cache<Promise<S3>>('command');

const DYNAMODB_CLIENTS = new Cache<Promise<DynamoDB>>('command');

/** AWS as an s3 backend with some settings reaches it. */
export interface S3Connection {
  readonly access: AwsAccess;
  readonly stopped: AbortSignal;
  readonly s3: S3;
  readonly dynamoDb: () => Promise<DynamoDB>;
  readonly account: () => Promise<string>;
}

/** Units that reach AWS in the same way share their clients, and so log in once. */
export async function connectS3(settings: Entries, requester: Requester): Promise<S3Connection> {
  const { loader } = requester;
  const env = { ...(await variablesOf(requester)) };
  for (const { variable, file } of filesOf(settings, requester.env, requester.findFile)) env[variable] = file;
  const { stopped } = loader.options.processes;
  let access = accessOf(settings, env);
  if (access.profile && keysIn(env) && (await prefersVariables(settings, requester)))
    access = { ...access, keys: access.keys ?? keysIn(env) };
  const roles = rolesOf(settings, env);
  if (roles.length === 0) access = await withMfa(loader.aws, access);
  for (const role of roles) {
    access = { ...access, keys: await assumeRole(loader.aws, role, access) };
  }
  const plain = isOn(settings, 'skip_s3_checksum') || isOn(settings, 'disable_aws_client_checksums');
  const checksums = plain ? 'WHEN_REQUIRED' : 'WHEN_SUPPORTED';
  const options = {
    forcePathStyle: isOn(settings, 'use_path_style') || isOn(settings, 'force_path_style'),
    requestChecksumCalculation: checksums,
    responseChecksumValidation: checksums,
  } as const;
  const key = JSON.stringify([accessKey(access), profileTexts(loader.caches, access), options]);
  const s3 = await loader.caches.get(S3_CLIENTS, key, async () => {
    const config = await clientConfig(access, 's3', stopped);
    return new (await import('@aws-sdk/client-s3')).S3({ ...config, ...options });
  });
  const dynamoDb = (): Promise<DynamoDB> =>
    loader.caches.get(DYNAMODB_CLIENTS, key, async () => {
      const config = await clientConfig(access, 'dynamodb', stopped);
      return new (await import('@aws-sdk/client-dynamodb')).DynamoDB(config);
    });
  const account = async (): Promise<string> => {
    const { STS } = await import('@aws-sdk/client-sts');
    return (await new STS(await clientConfig(access, 'sts', stopped)).getCallerIdentity({})).Account ?? '';
  };
  await checkAccount(settings, account);
  return { access, stopped, s3, dynamoDb, account };
}

async function isTerraformBefore(release: string, { terraformVersion }: Requester): Promise<boolean> {
  const version = await terraformVersion?.();
  return version !== undefined && satisfies(version, `< ${release}`);
}

/** Before 1.6, Terraform knows no `AWS_ENDPOINT_URL`, and so keeps its state elsewhere than that says. */
async function variablesOf(requester: Requester): Promise<Environment> {
  const all = Object.entries(requester.env);
  const older = all.filter(([name]) => !name.startsWith('AWS_ENDPOINT_URL'));
  const differs = older.length < all.length && (await isTerraformBefore('1.6', requester));
  return differs ? Object.fromEntries(older) : requester.env;
}

/** Before 1.7, keys in the environment beat the backend's `profile`. */
async function prefersVariables(settings: Entries, requester: Requester): Promise<boolean> {
  if (textIn(settings, 'use_legacy_workflow')) return isOn(settings, 'use_legacy_workflow');
  return isTerraformBefore('1.7', requester);
}

/** No engine stands guard when we create a bucket, list one or delete a state. */
async function checkAccount(settings: Entries, account: () => Promise<string>): Promise<void> {
  const allowed = textsIn(settings, 'allowed_account_ids');
  const forbidden = textsIn(settings, 'forbidden_account_ids');
  if (allowed.length + forbidden.length === 0) return;

  const id = await account().catch((error: unknown) => {
    throw awsFailure('Cannot tell which AWS account is in use', error, ACCESS_FIX);
  });
  if (forbidden.includes(id) || (allowed.length > 0 && !allowed.includes(id))) {
    const setting = forbidden.includes(id) ? 'forbidden_account_ids' : 'allowed_account_ids';
    const summary = `The backend's ${setting} rules out the AWS account ${id}`;
    throw new Diagnostic({ summary, fix: ACCESS_FIX });
  }
}

function accessOf(settings: Entries, env: Environment): AwsAccess {
  const text = (name: string): string | undefined => textIn(settings, name);
  const endpoint = (service: string): string | undefined =>
    withScheme(
      textIn(entriesOf(settings.get('endpoints')), service) ??
        text(`${service}_endpoint`) ??
        (env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] || env[`AWS_${service.toUpperCase()}_ENDPOINT`]),
    );
  const [accessKeyId, secretAccessKey] = [text('access_key'), text('secret_key')];
  return {
    env: isOn(settings, 'skip_metadata_api_check') ? { ...env, AWS_EC2_METADATA_DISABLED: 'true' } : env,
    proxies: proxiesOf(settings, env),
    // The engines count the first attempt among these.
    maxAttempts: Number(text('max_retries')) || undefined,
    stsRegion: text('sts_region'),
    fips: isOn(settings, 'use_fips_endpoint') || undefined,
    dualStack: isOn(settings, 'use_dualstack_endpoint') || undefined,
    insecure: isOn(settings, 'insecure'),
    region: text('region'),
    profile: text('profile'),
    keys:
      accessKeyId && secretAccessKey
        ? { accessKeyId, secretAccessKey, sessionToken: text('token') }
        : undefined,
    endpoints: {
      // The profile has a say in whether the endpoint of all services counts.
      s3: withScheme(s3EndpointOf(settings, { ...env, AWS_ENDPOINT_URL: undefined })),
      dynamodb: endpoint('dynamodb'),
      sts: endpoint('sts'),
      sso: endpoint('sso'),
    },
  };
}

/** An empty `http_proxy` or `https_proxy` turns off the environment's. */
function proxiesOf(settings: Entries, env: Environment): Environment {
  const http = textOf(settings.get('http_proxy'));
  return {
    HTTP_PROXY: http ?? proxyVariable(env, 'HTTP_PROXY'),
    // A backend's only proxy is never bypassed.
    HTTPS_PROXY: textOf(settings.get('https_proxy')) ?? (proxyVariable(env, 'HTTPS_PROXY') || http),
    NO_PROXY: textIn(settings, 'no_proxy') ?? env.NO_PROXY,
    http_proxy: undefined,
    https_proxy: undefined,
  };
}

function withScheme(endpoint: string | undefined): string | undefined {
  return endpoint ? endpoint.replace(/^(?!https?:\/\/)/, 'https://') : undefined;
}
