import { existsSync } from 'node:fs';
import { Cache } from '../../support/cache.ts';
import { readText } from '../../support/fs/files.ts';
import {
  accessKey,
  type AwsAccess,
  type AwsContext,
  awsFailure,
  type AwsKeys,
  clientConfig,
} from './client.ts';
import { profileTexts } from './profiles.ts';
import { withMfa } from './mfa.ts';

export interface Role {
  readonly arn: string;
  readonly seconds?: number;
  readonly sessionName?: string;
  /** The token itself, or the path of a file that holds it. */
  readonly webIdentityToken?: string;
  readonly externalId?: string;
  readonly sourceIdentity?: string;
  /** With `policyArns`, narrows what the session may do. */
  readonly policy?: string;
  readonly policyArns?: string[];
  readonly transitiveTagKeys?: string[];
  readonly tags?: { Key: string; Value: string }[];
}

interface Lease {
  readonly keys: AwsKeys;
  readonly renewAt: number;
  readonly expiresAt: number;
}

const LEASES = new Cache<{ lease?: Promise<Lease> }>('command');
const DEFAULT_SECONDS = 3600;

/** A role's keys. Units share them for the first half of their life, so that each starts with time in hand. */
export async function assumeRole(context: AwsContext, role: Role, access: AwsAccess): Promise<AwsKeys> {
  const signer = role.webIdentityToken ? '' : profileTexts(context.caches, access);
  const key = JSON.stringify([role, accessKey(access), signer]);
  const slot = context.caches.get(LEASES, key, () => ({}));
  const renewed = async (last: Lease): Promise<Lease> => {
    if (Date.now() < last.renewAt) return last;
    try {
      return await request(context, role, access);
    } catch (error) {
      // A CI system's token often expires long before the keys that it bought.
      if (Date.now() >= last.expiresAt || context.stopped.aborted) throw error;
      const until = new Date(last.expiresAt).toISOString();
      context.log('warn', `Cannot renew the credentials of ${role.arn}. They expire at ${until}.`);
      return { ...last, renewAt: (Date.now() + last.expiresAt) / 2 };
    }
  };
  slot.lease = slot.lease?.then(renewed) ?? request(context, role, access);
  return (await slot.lease).keys;
}

async function request(context: AwsContext, role: Role, access: AwsAccess): Promise<Lease> {
  const { log, stopped } = context;
  const { arn, seconds = DEFAULT_SECONDS, webIdentityToken: token } = role;
  const startedAt = Date.now();
  log('debug', `Assuming the role ${arn}`);
  try {
    const { STS } = await import('@aws-sdk/client-sts');
    const sts = new STS(await clientConfig(token ? access : await withMfa(context, access), 'sts', stopped));
    const input = {
      RoleArn: arn,
      DurationSeconds: seconds,
      Policy: role.policy,
      PolicyArns: role.policyArns?.map((policy) => ({ arn: policy })),
      // Trust policies may ask for Terragrunt's prefix.
      RoleSessionName: role.sessionName ?? `terragrunt-${startedAt}`,
    };
    const { Credentials: given } = await (token
      ? sts.assumeRoleWithWebIdentity({ ...input, WebIdentityToken: tokenOf(token) })
      : sts.assumeRole({
          ...input,
          ExternalId: role.externalId,
          SourceIdentity: role.sourceIdentity,
          Tags: role.tags,
          TransitiveTagKeys: role.transitiveTagKeys,
        }));
    if (!given?.AccessKeyId || !given.SecretAccessKey) throw new Error('The answer holds no credentials.');
    const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, SessionToken: sessionToken } = given;
    const expiresAt = given.Expiration?.getTime() ?? startedAt + seconds * 1000;
    const keys = { accessKeyId, secretAccessKey, sessionToken };
    return { keys, renewAt: (startedAt + expiresAt) / 2, expiresAt };
  } catch (error) {
    stopped.throwIfAborted();
    const fix = "Check the role's name, its trust policy and its longest session.";
    throw awsFailure(`Cannot assume the role ${arn}`, error, fix);
  }
}

function tokenOf(tokenOrFile: string): string {
  return existsSync(tokenOrFile) ? readText(tokenOrFile).trim() : tokenOrFile;
}
