import { getDefaultRoleAssumer, getDefaultRoleAssumerWithWebIdentity } from '@aws-sdk/client-sts';
import { fromLoginCredentials, fromProcess, fromSSO, fromTokenFile } from '@aws-sdk/credential-providers';
import { CredentialsProviderError } from '@smithy/core/config';
import { type AwsAccess, type AwsKeys, type AwsService, type Connection, keysIn } from './client.ts';
import type { Profiles } from './profiles.ts';
import { containerKeys, instanceKeys } from './machine.ts';

/** What one attempt to sign in works with. Each service that is asked on the way has a connection of its own. */
interface SignIn extends Profiles {
  readonly access: AwsAccess;
  readonly connect: (service: AwsService) => Connection;
  readonly stopped: AbortSignal;
}

/**
 * Keys for an access that brings none. The SDK's own chain would read our environment and not the unit's, forget which
 * files it was told to read, and pass over a role beside a profile's keys.
 */
export async function signIn(context: SignIn): Promise<AwsKeys> {
  const { access, profiles, connect } = context;
  const { env, askMfaCode } = access;
  const tokenFile = env.AWS_WEB_IDENTITY_TOKEN_FILE;
  if (tokenFile && !access.profile)
    return webIdentityKeys(context, tokenFile, env.AWS_ROLE_ARN, env.AWS_ROLE_SESSION_NAME);

  const { source, roles } = chainOf(context);
  let keys = await keysOf(source, context);
  if (!keys) throw new CredentialsProviderError(`Found no credentials for the AWS profile "${source}".`);
  for (const role of roles.map((name) => profiles[name] ?? {})) {
    if (role.mfa_serial && !askMfaCode)
      throw new CredentialsProviderError(`The role ${role.role_arn} needs an MFA code.`);
    keys = await getDefaultRoleAssumer(connect('sts'))(keys, {
      RoleArn: role.role_arn,
      RoleSessionName: role.role_session_name ?? `terrafold-${Date.now()}`,
      ExternalId: role.external_id,
      DurationSeconds: role.duration_seconds ? Number(role.duration_seconds) : undefined,
      SerialNumber: role.mfa_serial,
      TokenCode: role.mfa_serial && (await askMfaCode?.(role.mfa_serial)),
    });
  }
  return keys;
}

/** The profile that gives the first keys, and those whose roles are then assumed, in order. */
function chainOf({ files, profiles }: Profiles): { source: string; roles: string[] } {
  const names = new Set([files.profile]);
  const roles: string[] = [];
  let source = files.profile;
  for (const name of names) {
    const { role_arn, source_profile, aws_access_key_id, web_identity_token_file } = profiles[name] ?? {};
    const next = role_arn && !(aws_access_key_id && name !== files.profile) ? source_profile : undefined;
    if (role_arn && (next ?? aws_access_key_id ?? !web_identity_token_file)) roles.unshift(name);
    if (next) names.add((source = next));
  }
  return { source, roles };
}

/** In the engines' order. */
async function keysOf(name: string, context: SignIn): Promise<AwsKeys | undefined> {
  const { access, named, files, profiles, connect, stopped } = context;
  const { env } = access;
  const profile = profiles[name] ?? {};
  const init = { ...files, profile: name };
  const { aws_access_key_id: accessKeyId, aws_secret_access_key: secretAccessKey } = profile;
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: profile.aws_session_token };
  if (profile.credential_source === 'Environment') return keysIn(env);
  if (profile.credential_source === 'EcsContainer') return containerKeys(env, stopped);
  if (profile.credential_source === 'Ec2InstanceMetadata') return instanceKeys(env);
  if (profile.web_identity_token_file)
    return webIdentityKeys(
      context,
      profile.web_identity_token_file,
      profile.role_arn,
      profile.role_session_name,
    );
  if (profile.sso_session ?? profile.sso_start_url) return ssoKeys(name, context);
  if (profile.login_session) return fromLoginCredentials({ ...init, clientConfig: connect('signin') })();
  if (profile.credential_process) return fromProcess(init)();

  // A misspelled profile, source or secret must not end at the machine's own role.
  const namesSource = accessKeyId ?? profile.credential_source ?? profiles[files.profile]?.source_profile;
  if (namesSource ?? (named && !profiles[name])) return undefined;
  return containerKeys(env, stopped) ?? instanceKeys(env);
}

function webIdentityKeys(
  { connect }: SignIn,
  webIdentityTokenFile: string,
  roleArn: string | undefined,
  roleSessionName: string | undefined,
): Promise<AwsKeys> {
  const roleAssumerWithWebIdentity = getDefaultRoleAssumerWithWebIdentity(connect('sts'));
  return fromTokenFile({ webIdentityTokenFile, roleArn, roleSessionName, roleAssumerWithWebIdentity })();
}

async function ssoKeys(profile: string, { files, profiles, connect }: SignIn): Promise<AwsKeys> {
  const { SSOClient } = await import('@aws-sdk/nested-clients/sso');
  const { sso_session: session, sso_region: legacyRegion } = profiles[profile] ?? {};
  const region = profiles[`sso-session.${session}`]?.sso_region ?? legacyRegion;
  return fromSSO({
    ...files,
    profile,
    ssoClient: new SSOClient({ ...connect('sso'), region }),
    // Renews the token.
    clientConfig: { ...connect('sso_oidc'), region },
  })();
}
