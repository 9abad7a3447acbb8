import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../diagnostic.ts';

const BROKEN_CONNECTION =
  /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|UND_ERR_(SOCKET|PRX_CONN|\w+_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;

const UNKNOWN_AUTHORITY =
  /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF_SIGNATURE)|^CERT_UNTRUSTED/;

/** undici gives a proxy's answer to CONNECT only in its message. */
const TUNNEL_REFUSED = /^Proxy response \((\d+)\)/;

const LONGEST_PAUSE_SECONDS = 15;

/** An answer that is no success. */
export class StatusError extends Error {
  readonly status: number;
  /** How long the server asks to be left alone. */
  readonly pauseSeconds: number;

  constructor({ status, statusText, headers }: Response) {
    super(`The server answered ${`${status} ${statusText}`.trim()}.`);
    this.status = status;
    const after = headers.get('retry-after') ?? '';
    const seconds = /^\d*$/.test(after) ? Number(after) : (Date.parse(after) - Date.now()) / 1000;
    this.pauseSeconds = Math.min(seconds > 0 ? seconds : 0, LONGEST_PAUSE_SECONDS);
  }
}

/** The error and its causes. fetch says only "fetch failed", and keeps the reason below. */
function chainOf(error: unknown): unknown[] {
  const cause: unknown =
    error instanceof AggregateError ? error.errors[0] : (error as Error | undefined)?.cause;
  return [error, ...(cause ? chainOf(cause) : [])];
}

function hasCode(error: unknown, codes: RegExp): boolean {
  return chainOf(error).some((one) => one instanceof Error && 'code' in one && codes.test(String(one.code)));
}

/** Whether the same request may well succeed in a moment. */
export function isTransient(error: unknown): boolean {
  const status =
    error instanceof StatusError ? error.status : Number(TUNNEL_REFUSED.exec(causeOf(error))?.[1]);
  return (
    [408, 429].includes(status) || (status >= 500 && status !== 501) || hasCode(error, BROKEN_CONNECTION)
  );
}

export const isUntrusted = (error: unknown): boolean => hasCode(error, UNKNOWN_AUTHORITY);

/** Google's library gives the body of an answer as a cause, which has no message to show. */
export const causeOf = (error: unknown): string =>
  messageOf(chainOf(error).findLast((one) => one instanceof Error || typeof one === 'string') ?? error);

export function trustFix(variable = 'SSL_CERT_FILE or NODE_EXTRA_CA_CERTS'): string {
  return `To trust a private certificate authority, set ${variable} to a PEM file that holds its certificate.`;
}

/** Makes up to four attempts, with growing pauses. */
export async function retrying<T>(
  attempt: () => Promise<T>,
  signal: AbortSignal | undefined,
  mayRetry: (error: unknown) => boolean = isTransient,
): Promise<T> {
  const { default: retry } = await import('p-retry');
  const shouldRetry = async ({ error }: { error: Error }): Promise<boolean> => {
    if (!mayRetry(error)) return false;
    if (error instanceof StatusError) await sleep(error.pauseSeconds * 1000, undefined, { signal });
    return true;
  };
  return retry(attempt, { retries: 3, minTimeout: 300, randomize: true, signal, shouldRetry });
}
