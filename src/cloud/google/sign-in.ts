import type { Agent } from 'node:https';
import {
  type AuthClient,
  BaseExternalAccountClient,
  Compute,
  gaxios,
  gcpMetadata,
  GoogleAuth,
  Impersonated,
  type JWTInput,
  OAuth2Client,
  type OAuth2ClientOptions,
} from 'google-auth-library';
import { fetch, type RequestInit } from 'undici';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import { dispatcherFor } from '../../support/net/dispatcher.ts';
import type { CredentialSource, Impersonation } from './credentials.ts';

const scopes = ['https://www.googleapis.com/auth/cloud-platform'];
const TOKEN_MILLISECONDS = 10_000;

type CredentialsJson = JWTInput & { readonly token_uri?: string };

/** An engine follows a key's `token_uri`, which the library passes over. */
function routed(
  env: Environment,
  tokenUri?: string,
): Pick<OAuth2ClientOptions, 'transporterOptions' | 'useAuthRequestParameters'> {
  const fetchImplementation = ((url: URL, { agent, ...init }: RequestInit & { agent?: Agent }) =>
    fetch(tokenUri && String(url).endsWith('/token') ? tokenUri : url, {
      ...init,
      // The library's agent holds the certificate of a federated workload.
      dispatcher: dispatcherFor(env, { identity: { cert: agent?.options.cert, key: agent?.options.key } }),
    })) as typeof globalThis.fetch;
  // The library would still parse the proxy variables, and fail on an address with no scheme.
  const transporterOptions = { fetchImplementation, timeout: TOKEN_MILLISECONDS, noProxy: [/./] };
  // Without its own request parameters, the library also logs no answers, which hold tokens.
  return { transporterOptions, useAuthRequestParameters: false };
}

/** Gives our proxy and certificates to every client, also to one that the library makes for another to use. */
class RoutedAuth extends GoogleAuth {
  constructor(private readonly env: Environment) {
    super({ scopes });
  }

  override fromJSON(json: CredentialsJson): ReturnType<GoogleAuth['fromJSON']> {
    const client = super.fromJSON(json, routed(this.env, json.token_uri));
    if (!(client instanceof BaseExternalAccountClient)) return client;
    const retrieve = client.retrieveSubjectToken.bind(client);
    client.retrieveSubjectToken = async () => {
      const token = await retrieve();
      // For the exchange the library makes a transporter that takes no options, and with a certificate does so here.
      client['stsCredential']['transporter'] = client.transporter;
      return token;
    };
    return client;
  }
}

/** The client keeps its token, and renews it. */
export async function signIn(
  credentials: CredentialSource,
  impersonation: Impersonation | undefined,
  env: Environment,
): Promise<AuthClient> {
  const sourceClient = await clientOf(credentials, env);
  if (!impersonation) return sourceClient;
  return new Impersonated({
    sourceClient,
    targetPrincipal: impersonation.account,
    delegates: impersonation.delegates.map((account) => `projects/-/serviceAccounts/${account}`),
    targetScopes: scopes,
  });
}

async function clientOf({ token, json, origin }: CredentialSource, env: Environment): Promise<AuthClient> {
  if (token) return new OAuth2Client({ ...routed(env), credentials: { access_token: token } });
  if (json === undefined) {
    // Only the machine itself can reach its metadata server, and the library would ask through any proxy.
    gaxios.instance.defaults.noProxy = [/\/computeMetadata\/v1\//];
    if (await gcpMetadata.isAvailable()) return new Compute({ ...routed(env), scopes });
    throw new Diagnostic({
      summary: 'Found no Google credentials',
      fix: 'Set GOOGLE_APPLICATION_CREDENTIALS, or run: gcloud auth application-default login',
    });
  }
  const parsed = jsonIfValid(json.trim());
  if (parsed && typeof parsed === 'object') return new RoutedAuth(env).fromJSON(parsed);
  throw new Diagnostic({
    summary: `The Google credentials from ${origin} are not a JSON object`,
    fix: 'Give a key or a credential configuration just as Google Cloud wrote it.',
  });
}
