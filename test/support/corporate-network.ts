import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from './environment.ts';

/**
 * A server whose certificate is its own authority, and a proxy that leads every request to it and to nothing else.
 * The proxy tunnels to port 443 alone. `seen` has what it was asked, with the user and password.
 */
export async function corporateNetwork(answer, { secureProxy = false, host = 'corp.test' } = {}) {
  const [ca, key] = [temporaryFolder(), temporaryFolder()].map((dir) => path.join(dir, 'file.pem'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=corp -addext';
  const names = `subjectAltName=IP:127.0.0.1,DNS:${host}`;
  execFileSync('openssl', [...request.split(' '), names, '-keyout', key, '-out', ca], { stdio: 'pipe' });
  const identity = { cert: readFileSync(ca), key: readFileSync(key) };
  const server = createSecureServer({ ...identity, requestCert: true, rejectUnauthorized: false }, answer);

  const seen = [];
  const note = ({ method, url, headers }) =>
    seen.push(`${method} ${url} ${atob(headers['proxy-authorization']?.slice(6) ?? '')}`.trim());
  const proxy = (secureProxy ? createSecureServer(identity, answer) : createServer(answer)).on(
    'request',
    note,
  );
  proxy.on('connect', (asked, socket) => {
    note(asked);
    if (asked.url.endsWith(':443'))
      socket.write('HTTP/1.1 200 OK\r\n\r\n', () => server.emit('connection', socket));
    else socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });

  const listen = async (one) => {
    await once(one.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void one.close().closeAllConnections());
    return `127.0.0.1:${one.address().port}`;
  };
  return { url: `https://${await listen(server)}`, proxy: await listen(proxy), ca, key, seen };
}
