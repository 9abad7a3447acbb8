import type { AuthClient } from 'google-auth-library';
import type { Dispatcher } from 'undici';
import { Cache, type Caches } from '../../support/cache.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import {
  causeOf,
  isTransient,
  isUntrusted,
  retrying,
  StatusError,
  trustFix,
} from '../../support/net/faults.ts';
import { Interrupted } from '../../support/process/processes.ts';
import { unlessStopped } from '../../support/stoppable.ts';
import { type CredentialSource, type Impersonation, loadCredentials } from './credentials.ts';

const SILENCE_MILLISECONDS = 60_000;

export interface GoogleRequest {
  readonly method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly origin: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  /** JSON. */
  readonly body?: string;
  /** Without it, the request is left to end even when the run is stopped. */
  readonly signal?: AbortSignal;
}

export interface GoogleAnswer {
  readonly text: string;
  readonly headers: Dispatcher.ResponseData['headers'];
}

/** Sends a request again after a transient fault, so each must be safe to repeat. */
export type GoogleClient = (request: GoogleRequest) => Promise<GoogleAnswer>;

/** The request certainly had no effect: it was never sent, or its only attempt was refused. */
const withoutEffect = new WeakSet<object>();

export const hadNoEffect = (error: unknown): boolean => error instanceof Error && withoutEffect.has(error);

const CLIENTS = new Cache<GoogleClient>('command');

export async function googleClient(
  source: CredentialSource,
  impersonation: Impersonation | undefined,
  env: Environment,
  caches: Caches,
): Promise<GoogleClient> {
  const { dispatcherFor } = await import('../../support/net/dispatcher.ts');
  const credentials = loadCredentials(source, env);
  refuseUnitsOwnAwsIdentity(credentials, env);
  const network = Object.entries(env).filter(([name]) => /^SSL_CERT_|_proxy$/i.test(name));
  return caches.get(CLIENTS, JSON.stringify([credentials, impersonation, network]), () =>
    clientFor(credentials, impersonation, env, dispatcherFor(env)),
  );
}

/** The library reads only our own variables, so it would sign in as another, or wait for an absent metadata server. */
function refuseUnitsOwnAwsIdentity({ json = '', origin }: CredentialSource, env: Environment): void {
  const parsed = jsonIfValid(json.trim()) as { credential_source?: { environment_id?: string } } | undefined;
  const isUnitsOwn = ([name, text]: [string, unknown]): boolean =>
    name.startsWith('AWS_') && text !== process.env[name];
  if (!parsed?.credential_source?.environment_id || !Object.entries(env).some(isUnitsOwn)) return;
  throw new Diagnostic({
    summary: `The Google credentials from ${origin} rest on AWS variables that only the unit has`,
    fix: 'Set those variables before you run Terrafold.',
  });
}

function clientFor(
  credentials: CredentialSource,
  impersonation: Impersonation | undefined,
  env: Environment,
  dispatcher: Dispatcher,
): GoogleClient {
  let auth: Promise<AuthClient> | undefined;
  let refusal: ReturnType<AuthClient['getRequestHeaders']> | undefined;
  let hasSignedIn = false;
  const authorise = async (): Promise<Record<string, string>> => {
    if (credentials.token && !impersonation) return { authorization: `Bearer ${credentials.token}` };
    auth ??= import('./sign-in.ts').then(({ signIn }) => signIn(credentials, impersonation, env));
    const asking = refusal ?? (await auth).getRequestHeaders();
    const headers = await asking.catch((error: unknown) => {
      // Each further unit would wait as long, only to leave it to its engine too.
      if (!hasSignedIn && !isTransient(error)) refusal = asking;
      throw error;
    });
    hasSignedIn = true;
    return Object.fromEntries(headers);
  };
  return async (request) => {
    const { signal } = request;
    let sent = 0;
    const attempt = async (): Promise<GoogleAnswer> => {
      const headers = await (signal ? unlessStopped(authorise(), signal) : authorise());
      sent++;
      return exchange(dispatcher, request, headers);
    };
    return retrying(attempt, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      const isRefusal = error instanceof StatusError && error.status < 500;
      if (error instanceof Error && (sent === 0 || (sent === 1 && isRefusal))) withoutEffect.add(error);
      throw error;
    });
  };
}

async function exchange(
  dispatcher: Dispatcher,
  { method = 'GET', origin, path, query = {}, body, signal }: GoogleRequest,
  authorisation: Record<string, string>,
): Promise<GoogleAnswer> {
  const answer = await dispatcher.request({
    method,
    origin,
    path,
    query: Object.fromEntries(Object.entries(query).filter(([, value]) => value !== undefined)),
    headers: {
      ...authorisation,
      'user-agent': 'terrafold',
      ...(body && { 'content-type': 'application/json' }),
    },
    body,
    signal,
    headersTimeout: SILENCE_MILLISECONDS,
    bodyTimeout: SILENCE_MILLISECONDS,
  });
  const { statusCode: status, headers } = answer;
  const text = await answer.body.text();
  if (status < 300) return { text, headers };
  const pause = { 'retry-after': String(headers['retry-after']) };
  const error = new StatusError(new Response(null, { status, headers: pause }));
  // A download is refused in plain text, and any other request in JSON.
  const reason = String(headers['content-type']).includes('json')
    ? (jsonIfValid(text) as { error?: { message?: string } } | undefined)?.error?.message
    : /^[^<\n]{1,500}$/.exec(text.trim())?.[0];
  if (reason) error.message += ` ${reason}`;
  throw error;
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof StatusError && statuses.includes(error.status);

/** Undefined if the answer has one of these statuses. */
export function unlessStatus<T>(asking: Promise<T>, ...statuses: number[]): Promise<T | undefined> {
  return asking.catch((error: unknown) => {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  });
}

/** Takes only a message from the error, as the auth library's also hold their requests. */
export function googleFailure(summary: string, error: unknown, fix: string): Error {
  if (error instanceof Diagnostic || error instanceof Interrupted) return error;
  return new Diagnostic({ summary, detail: causeOf(error), fix: isUntrusted(error) ? trustFix() : fix });
}
