import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import type { Environment } from '../environment.ts';

const LOOPBACK = ['127.0.0.0/8', '::1'];

/**
 * The proxy for an address, by the rules of Go's `net/http`, which the engines and Terragrunt follow. undici's
 * `EnvHttpProxyAgent` and `proxy-from-env` know no address ranges, proxy loopback and prefer the lower-case names.
 */
export function proxyFor(target: URL, env: Environment): URL | undefined {
  const isSecure = target.protocol === 'https:';
  const name = isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const given = proxyVariable(env, name);
  const host = withoutBrackets(target.hostname);
  if (!given || host === 'localhost') return undefined;

  const port = target.port || (isSecure ? '443' : '80');
  const exempt = [...LOOPBACK, ...proxyVariable(env, 'NO_PROXY').toLowerCase().split(',')];
  if (exempt.some((entry) => covers(entry.trim(), host, port))) return undefined;

  const address = given.includes('://') ? given.replace(/^socks5h:/i, 'socks5:') : `http://${given}`;
  // The value may hold a password, so it is not shown.
  if (!/^(https?|socks5):/i.test(address) || !URL.canParse(address))
    throw new Error(`${name} is not the address of an HTTP, HTTPS or SOCKS5 proxy.`);
  return new URL(address);
}

export function proxyVariable(env: Environment, name: 'HTTP_PROXY' | 'HTTPS_PROXY' | 'NO_PROXY'): string {
  return env[name] || env[name.toLowerCase()] || '';
}

/** Whether one entry of `NO_PROXY` applies. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInNetwork(host, network, Number(bits));

  const [, name = entry, onlyPort = port] = /^(\[.+\]|[^:]+):(\d+)?$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host)) return isInNetwork(host, withoutBrackets(name));
  const domain = domainToASCII(name.replace(/^\*?\./, ''));
  const isSubdomainsOnly = /^\*?\./.test(name);
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !isSubdomainsOnly));
}

function isInNetwork(host: string, network: string, bits?: number): boolean {
  const length = isIP(network) === 4 ? 32 : 128;
  if (!isIP(host) || !isIP(network) || (bits ?? length) > length) return false;
  // BlockList finds an IPv4 address in ::/0, and Go does not.
  if (isIP(host) === 4 && isIP(network) === 6 && !network.startsWith('::ffff:')) return false;
  const family = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 4 ? 'ipv4' : 'ipv6');
  const list = new BlockList();
  list.addSubnet(network, bits ?? length, family(network));
  return list.check(host, family(host));
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');
