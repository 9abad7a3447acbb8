import { unescape } from 'node:querystring';
import { createSecureContext, type SecureContext, type SecureContextOptions } from 'node:tls';
import { Agent, buildConnector, type Dispatcher, Pool, ProxyAgent } from 'undici';
import type { Environment } from '../environment.ts';
import { trustedCertificates } from './certificates.ts';
import { proxyFor } from './proxy.ts';

export interface Trust {
  /** The only authorities to trust, in PEM. */
  readonly ca?: string;
  readonly insecure?: boolean;
  /** A client certificate, in PEM. */
  readonly identity?: Pick<SecureContextOptions, 'cert' | 'key'>;
}

const CONNECT_MILLISECONDS = 20_000;

/** Parsing some hundred certificates takes too long to do for each connection. */
const contexts = new Map<string, SecureContext>();

/** Carries every request of ours. Each origin, also after a redirect, gets the proxy that `env` names for it. */
export function dispatcherFor(env: Environment, { ca, insecure, identity }: Trust = {}): Dispatcher {
  return new Agent({
    factory(origin) {
      const target = new URL(origin);
      const proxy = proxyFor(target, env);
      const isSecure = target.protocol === 'https:' || proxy?.protocol === 'https:';
      const connect = {
        timeout: CONNECT_MILLISECONDS,
        ...(isSecure && {
          secureContext: contextOf({ ca: ca ? [ca] : trustedCertificates(env), ...identity }),
        }),
        ...(insecure && { rejectUnauthorized: false }),
      };
      if (!proxy) return new Pool(origin, { connect });
      const token = basicAuthentication(proxy);
      // Many proxies allow CONNECT to port 443 alone, and ProxyAgent can do without it only on an `http` proxy.
      if (target.protocol === 'http:' && proxy.protocol !== 'socks5:')
        return poolOf(proxy, connect).compose(forwardingTo(target, token));
      const clientFactory = (): Dispatcher => poolOf(proxy, connect);
      // For SOCKS5, to which undici would send them still encoded.
      const login = { username: unescape(proxy.username), password: unescape(proxy.password) };
      return new ProxyAgent({ uri: proxy.href, token, ...login, clientFactory, requestTls: connect });
    },
  });
}

/** Left alone, undici would check the proxy's certificate against the name in the request. */
function poolOf(proxy: URL, options: buildConnector.BuildOptions): Dispatcher {
  const connect = buildConnector(options);
  return new Pool(proxy.origin, { connect: (to, done) => connect({ ...to, servername: undefined }, done) });
}

function forwardingTo({ origin, host }: URL, token?: string): Dispatcher.DispatcherComposeInterceptor {
  return (dispatch) => (request, handler) => {
    const headers = { host, ...(request.headers as Record<string, string>), 'proxy-authorization': token };
    return dispatch({ ...request, path: origin + request.path, headers }, handler);
  };
}

function contextOf(options: SecureContextOptions): SecureContext {
  const key = JSON.stringify(options);
  // As for Go, a trusted certificate need not be a root.
  const context = contexts.get(key) ?? createSecureContext({ ...options, allowPartialTrustChain: true });
  contexts.set(key, context);
  return context;
}

/** The header's value for the user and password in an address. */
export function basicAuthentication({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}
