import type { Environment } from '../environment.ts';
import { isTransient, retrying, StatusError } from './faults.ts';

export interface RequestOptions {
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** Names the proxy and the authorities. Our own by default. */
  readonly env?: Environment;
}

/**
 * Makes a request, follows redirects, and gives a successful answer to `read`. A transient fault, also in the
 * body, starts both again. A user and password in the URL go as basic authentication.
 */
export async function send<T>(
  url: URL,
  init: RequestOptions & { readonly method?: string; readonly body?: string },
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const { fetch } = await import('undici');
  const { basicAuthentication, dispatcherFor } = await import('./dispatcher.ts');
  const authorization = basicAuthentication(url);
  const headers = { 'user-agent': 'terrafold', ...(authorization && { authorization }), ...init.headers };
  const target = Object.assign(new URL(url), { username: '', password: '' });
  const dispatcher = dispatcherFor(init.env ?? process.env);
  const attempt = async (): Promise<T> => {
    const response = await fetch(target, { ...init, headers, dispatcher });
    if (response.ok) return read(response);
    await response.body?.cancel();
    throw new StatusError(response);
  };
  try {
    // A POST that failed in any other way may have taken effect.
    return await retrying(attempt, init.signal, init.method === 'POST' ? isThrottled : isTransient);
  } finally {
    await dispatcher.destroy();
  }
}

const isThrottled = (error: unknown): boolean => error instanceof StatusError && error.status === 429;
