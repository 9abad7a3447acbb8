import type { Caches } from '../../support/cache.ts';
import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { readText } from '../../support/fs/files.ts';
import type { Log } from '../../support/log.ts';
import { Interrupted } from '../../support/process/processes.ts';
import { unlessStopped } from '../../support/stoppable.ts';
import { expandHome, profilesOf } from './profiles.ts';
import type { Transport } from './transport.ts';

export interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** How to reach AWS. Each optional field beats what `env` says. */
export interface AwsAccess {
  readonly env: Environment;
  readonly region?: string;
  readonly profile?: string;
  readonly keys?: AwsKeys;
  readonly endpoints?: Readonly<Partial<Record<AwsService, string>>>;
  readonly stsRegion?: string;
  readonly fips?: boolean;
  readonly dualStack?: boolean;
  /** Accepts any certificate. */
  readonly insecure?: boolean;
  /** Proxy variables for AWS's services alone: a container's credentials are fetched by those of `env`. */
  readonly proxies?: Environment;
  readonly maxAttempts?: number;
  readonly askMfaCode?: (device: string) => Promise<string>;
}

/** What the calls of one command share. */
export interface AwsContext {
  readonly caches: Caches;
  readonly log: Log;
  readonly stopped: AbortSignal;
}

export type AwsService = 'sts' | 'iam' | 's3' | 'dynamodb' | 'sso' | 'sso_oidc' | 'signin';

export interface Connection {
  readonly region: string;
  readonly endpoint: string | undefined;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
  readonly ignoreConfiguredEndpointUrls: true;
  readonly maxAttempts: number | undefined;
  readonly requestHandler: Transport;
}

interface ClientConfig extends Connection {
  readonly credentials: () => Promise<AwsKeys>;
}

/** The options of a request that must be left to end, even when the run is stopped. */
export const UNINTERRUPTIBLE = { abortSignal: new AbortController().signal };

export function keysIn(env: Environment): AwsKeys | undefined {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const sessionToken = env.AWS_SESSION_TOKEN || undefined;
  return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
}

/** Empty text hides a token that belonged to other keys. */
export function keyVariables({ accessKeyId, secretAccessKey, sessionToken = '' }: AwsKeys): Environment {
  return {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
    AWS_SECURITY_TOKEN: sessionToken,
  };
}

/**
 * Equal for two accesses only if AWS takes them for the same caller, while `profileTexts` stay the same.
 * Holds secrets: for keys in memory alone.
 */
export function accessKey({ env, ...rest }: AwsAccess): string {
  return JSON.stringify([
    rest,
    Object.entries(env).filter(([name]) => /^(AWS_|SSL_CERT_)|_proxy$/i.test(name)),
  ]);
}

/** Left alone, the SDK would read our own environment, and would prefer a profile to keys as no engine does. */
export async function clientConfig(
  access: AwsAccess,
  service: AwsService,
  stopped: AbortSignal,
): Promise<ClientConfig> {
  // The notice is about the Node.js that future releases of the SDK will need.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { transportFor } = await import('./transport.ts');
  const { env } = access;
  const shared = await profilesOf(access);
  const { files, profiles } = shared;
  const profile = profiles[files.profile];
  const region =
    access.region ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION || profile?.region || 'us-east-1');
  const caBundle = env.AWS_CA_BUNDLE || profile?.ca_bundle;
  const trust = {
    ca: caBundle && readText(expandHome(caBundle)),
    insecure: access.insecure,
  };
  const requestHandler = transportFor({ ...env, ...access.proxies }, trust, stopped);
  const isOn = (setting: string): boolean =>
    (env[`AWS_${setting.toUpperCase()}`] || profile?.[setting])?.toLowerCase() === 'true';
  const connection = (to: AwsService): Connection => {
    const inProfile =
      profiles[`services.${profile?.services}`]?.[`${to}.endpoint_url`] ?? profile?.endpoint_url;
    const configured = env[`AWS_ENDPOINT_URL_${to.toUpperCase()}`] || env.AWS_ENDPOINT_URL || inProfile;
    const endpoint =
      access.endpoints?.[to] ?? (isOn('ignore_configured_endpoint_urls') ? undefined : configured);
    return {
      region: (to === 'sts' && access.stsRegion) || region,
      endpoint,
      // The SDK refuses these beside an endpoint, which an engine prefers to them.
      useFipsEndpoint: !endpoint && (access.fips || isOn('use_fips_endpoint')),
      useDualstackEndpoint: !endpoint && (access.dualStack || isOn('use_dualstack_endpoint')),
      // Or the SDK would take the endpoint of the default profile, whichever counts.
      ignoreConfiguredEndpointUrls: true,
      maxAttempts: access.maxAttempts,
      requestHandler,
    };
  };

  const credentials = async (): Promise<AwsKeys> => {
    const keys = access.keys ?? (access.profile ? undefined : keysIn(env));
    // The SDK writes to the object that it is given.
    if (keys) return { ...keys };
    const signedIn = import('./sign-in.ts').then(({ signIn }) =>
      signIn({ ...shared, access, connect: connection, stopped }),
    );
    // The SDK cannot cancel a credential_process.
    return unlessStopped(signedIn, stopped);
  };
  return { ...connection(service), credentials };
}

/** The code of an error that AWS answered with, such as `NoSuchBucket`. */
export const awsCode = (error: unknown): string => (error instanceof Error ? error.name : '');

/** Undefined when AWS answers with one of these codes. */
export function unless<T>(request: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (codes.includes(awsCode(error))) return undefined;
    throw error;
  });
}

export function awsFailure(summary: string, error: unknown, fix: string): Diagnostic | Interrupted {
  if (error instanceof Diagnostic || error instanceof Interrupted) return error;
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = awsCode(cause);
  // An answer to HEAD has no body to give the reason in.
  const status = (cause as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
  const reason = /^Unknown/.test(code) ? `The server answered with status ${status}.` : messageOf(cause);
  return new Diagnostic({
    summary,
    detail: /Error$|^Unknown/.test(code) ? reason : `${code}: ${reason}`,
    fix:
      code === 'CredentialsProviderError'
        ? 'Log in to AWS, or set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'
        : fix,
  });
}
