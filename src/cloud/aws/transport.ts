import { buildQueryString, type HttpRequest, HttpResponse } from '@smithy/core/protocols';
import type { Dispatcher } from 'undici';
import type { Environment } from '../../support/environment.ts';
import { dispatcherFor, type Trust } from '../../support/net/dispatcher.ts';
import { causeOf, isTransient, isUntrusted, trustFix } from '../../support/net/faults.ts';
import { UNINTERRUPTIBLE } from './client.ts';

const SILENCE_MILLISECONDS = 60_000;

export interface Transport {
  handle(request: HttpRequest, options?: { abortSignal?: unknown }): Promise<{ response: HttpResponse }>;
  updateHttpClientConfig(): void;
  httpHandlerConfigs(): Record<string, never>;
}

/**
 * The SDK by itself knows of no proxy, no private authority and no time limit.
 * Each request ends when the run is stopped, unless it is `UNINTERRUPTIBLE`.
 */
export function transportFor(env: Environment, trust: Trust, stopped: AbortSignal): Transport {
  const dispatcher = dispatcherFor(env, trust);
  return {
    async handle(request, { abortSignal: own } = {}) {
      const isUninterruptible = own === UNINTERRUPTIBLE.abortSignal;
      // The SDK brings a signal of its own when it fetches credentials.
      const signals = isUninterruptible ? [] : [stopped, ...(own instanceof AbortSignal ? [own] : [])];
      try {
        return { response: await exchange(dispatcher, request, AbortSignal.any(signals)) };
      } catch (error) {
        if (!isUninterruptible) stopped.throwIfAborted();
        // In the message, which is all that the SDK keeps of an error while signing in.
        const fix = trustFix(trust.ca ? 'AWS_CA_BUNDLE (custom_ca_bundle in a backend)' : undefined);
        if (isUntrusted(error)) throw new Error(`${causeOf(error)}. ${fix}`, { cause: error });
        // The name under which the SDK tries again.
        if (isTransient(error)) throw Object.assign(new Error(causeOf(error)), { name: 'TimeoutError' });
        throw error;
      }
    },
    updateHttpClientConfig() {},
    httpHandlerConfigs: () => ({}),
  };
}

async function exchange(
  dispatcher: Dispatcher,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const { protocol, hostname, port, path, method } = request;
  const query = buildQueryString(request.query);
  const { statusCode, headers, body } = await dispatcher.request({
    origin: `${protocol}//${hostname}${port ? `:${port}` : ''}`,
    path: query ? `${path}?${query}` : path,
    method,
    // undici refuses Expect, which the SDK adds to large uploads and does not sign.
    headers: Object.fromEntries(Object.entries(request.headers).filter(([name]) => !/^expect$/i.test(name))),
    body: request.body as Dispatcher.RequestOptions['body'],
    signal,
    headersTimeout: SILENCE_MILLISECONDS,
    bodyTimeout: SILENCE_MILLISECONDS,
  });
  const joined = Object.entries(headers).map(([name, value]) => [name, String(value)] as const);
  return new HttpResponse({ statusCode, headers: Object.fromEntries(joined), body });
}
