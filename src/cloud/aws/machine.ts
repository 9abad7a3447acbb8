import { fromHttp, fromInstanceMetadata } from '@aws-sdk/credential-providers';
import type { Environment } from '../../support/environment.ts';
import { readText } from '../../support/fs/files.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import { downloadText } from '../../support/net/download.ts';
import type { AwsKeys } from './client.ts';

type ContainerAnswer = Partial<Record<'AccessKeyId' | 'SecretAccessKey' | 'Token' | 'Expiration', string>>;

const ANSWER_MILLISECONDS = 60_000;

/** Undefined outside a container that has a role. */
export function containerKeys(env: Environment, stopped: AbortSignal): Promise<AwsKeys> | undefined {
  const relative = env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI ?? '';
  const full = relative ? '' : (env.AWS_CONTAINER_CREDENTIALS_FULL_URI ?? '');
  if (!relative && !full) return undefined;
  const tokenFile = env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE;
  const token = tokenFile ? readText(tokenFile).trim() : (env.AWS_CONTAINER_AUTHORIZATION_TOKEN ?? '');
  // The SDK takes no proxy and no authority. Without TLS it needs neither, as it then allows only local addresses.
  if (/^https:/i.test(full)) return keysAt(full, token, env, stopped);
  // Empty text keeps the SDK from reading our own variables.
  return fromHttp({
    awsContainerCredentialsRelativeUri: relative,
    awsContainerCredentialsFullUri: full,
    awsContainerAuthorizationToken: token,
    awsContainerAuthorizationTokenFile: '',
  })();
}

async function keysAt(url: string, token: string, env: Environment, stopped: AbortSignal): Promise<AwsKeys> {
  const signal = AbortSignal.any([stopped, AbortSignal.timeout(ANSWER_MILLISECONDS)]);
  const { text } = await downloadText(url, { env, signal, headers: token ? { authorization: token } : {} });
  const { AccessKeyId, SecretAccessKey, Token, Expiration } = (jsonIfValid(text) ?? {}) as ContainerAnswer;
  if (!AccessKeyId || !SecretAccessKey)
    throw new Error('The answer from AWS_CONTAINER_CREDENTIALS_FULL_URI holds no credentials.');
  const expiration = Expiration ? new Date(Expiration) : undefined;
  return { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: Token, expiration };
}

/** Undefined off EC2, or where its metadata server is not to be asked. */
export async function instanceKeys(env: Environment): Promise<AwsKeys | undefined> {
  const isDisabled = [env, process.env].some((one) => (one.AWS_EC2_METADATA_DISABLED || 'false') !== 'false');
  return isDisabled ? undefined : fromInstanceMetadata()().catch(() => undefined);
}
