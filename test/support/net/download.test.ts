import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { download } from '../../../src/support/net/download.ts';
import { StatusError } from '../../../src/support/net/faults.ts';
import { send } from '../../../src/support/net/send.ts';
import { redactUrl } from '../../../src/support/secrets/secrets.ts';
import { corporateNetwork, sandbox, serve } from '../index.ts';

const problemOf = (promise) => promise.catch((error) => Object.values(error.problem).join('\n'));

it('sends credentials to the server that the URL names, and not on to another', async () => {
  const box = sandbox();
  const other = await serve({ '/b': 'content' });
  const first = await serve((_, response) => response.writeHead(302, { location: `${other.url}/b` }).end());
  await download(`http://me:p%40ss@${first.host}/a`, box.path('new/file'), { headers: { 'x-a': '1' } });
  expect(box.read('new/file')).toBe('content');
  expect(first.requests[0].headers).toMatchObject({ authorization: `Basic ${btoa('me:p@ss')}`, 'x-a': '1' });
  expect(other.requests[0].headers.authorization).toBeUndefined();
});

it('goes through the proxy that the environment names, hop by hop', async () => {
  const box = sandbox();
  const { proxy, ca, seen } = await corporateNetwork(({ url }, response) =>
    url === '/b'
      ? response.end('content')
      : response.writeHead(302, { location: 'https://corp.test/b' }).end(),
  );
  const { url } = await serve({
    '/direct': 'content',
    '/away': (_, response) => response.writeHead(302, { location: 'http://corp.test/a' }).end(),
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('HTTP_PROXY', `me:p%40ss@${proxy}`);
  vi.stubEnv('HTTPS_PROXY', `http://token@${proxy}`);
  vi.stubEnv('NO_PROXY', 'other.test');
  vi.stubEnv('SSL_CERT_FILE', ca);
  await download(`${url}/direct`, box.path('direct'));
  expect(seen).toEqual([]);
  await download(`${url}/away`, box.path('proxied'));
  expect([seen, box.read('proxied')]).toEqual([
    ['GET http://corp.test/a me:p@ss', 'CONNECT corp.test:443 token:'],
    'content',
  ]);
});

it("trusts the system's authorities, or names the variable that adds one", async () => {
  const box = sandbox();
  const { url, ca } = await corporateNetwork((_, response) => response.end('content'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await problemOf(download(url, box.path('f')))).toContain('SSL_CERT_FILE or NODE_EXTRA_CA_CERTS');
  box.write('bundle', `-----BEGIN CERTIFICATE-----\ndamaged\n-----END CERTIFICATE-----\n${readFileSync(ca)}`);
  const variables = {
    SSL_CERT_FILE: box.path('bundle'),
    SSL_CERT_DIR: path.dirname(ca),
    NODE_EXTRA_CA_CERTS: ca,
  };
  for (const [name, value] of Object.entries(variables)) {
    vi.stubEnv(name, value);
    await download(url, box.path(name));
    expect(box.read(name)).toBe('content');
    vi.unstubAllEnvs();
  }
});

it('tries again after transient faults, but repeats no POST that may have taken effect', async () => {
  const box = sandbox();
  const answers = [
    (response) => response.writeHead(503).end(),
    (response) => response.socket.resetAndDestroy(),
    (response) => response.writeHead(200, { 'content-length': 99 }).write('a', () => response.socket.end()),
    (response) => response.end('content'),
    (response) => response.writeHead(429, { 'retry-after': 0 }).end(),
    (response) => response.writeHead(500).end(),
  ];
  const { url, requests } = await serve((_, response) => answers.shift()(response));
  await download(url, box.path('f'));
  expect(box.read('f')).toBe('content');
  await expect(send(new URL(url), { method: 'POST' }, (response) => response.text())).rejects.toThrow('500');
  expect(requests).toHaveLength(6);
});

/** A proxy that gives each answer to whatever it hears next, and hangs up after the last. */
async function scriptedProxy(answers) {
  const heard = [];
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (data) => {
        heard.push(data.toString('latin1'));
        socket[answers.length > 1 ? 'write' : 'end'](answers.shift() ?? '');
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${server.address().port}`, heard };
}

it('tries again when a proxy cannot open a tunnel, but not when it refuses to', async () => {
  const { host } = await scriptedProxy(['HTTP/1.1 503 Busy\r\n\r\n', 'HTTP/1.1 403 No\r\n\r\n']);
  const env = { HTTPS_PROXY: host };
  expect(await problemOf(download('https://corp.test', sandbox().path('f'), { env }))).toContain('(403)');
});

it('gives a SOCKS5 proxy its password decoded', async () => {
  const { host, heard } = await scriptedProxy(['\x05\x02', '\x01\x01']);
  const env = { HTTPS_PROXY: `socks5://me:p%40ss@${host}` };
  await problemOf(download('https://corp.test', sandbox().path('f'), { env }));
  expect(heard[1]).toBe('\x01\x02me\x04p@ss');
});

it('shows no warning of Node.js about SOCKS5', async () => {
  const { host, heard } = await scriptedProxy(['\x05\xff']);
  const env = { HTTPS_PROXY: `socks5://${host}` };
  const { stderr } = await sandbox().run(['engine', 'install', '--mirror', 'https://corp.test'], { env });
  expect([heard.length > 0, stderr]).toEqual([true, expect.not.stringContaining('ExperimentalWarning')]);
});

it.each([
  ['3', 3],
  ['Fri, 01 Jan 2100 00:00:00 GMT', 15],
  ['Mon, 01 Jan 2001 00:00:00 GMT', 0],
  ['soon', 0],
])('takes Retry-After: %s for %d seconds', (after, seconds) => {
  const answer = new Response(null, { status: 429, headers: { 'retry-after': after } });
  expect(new StatusError(answer).pauseSeconds).toBe(seconds);
});

it('names the status, and no secret', async () => {
  const { host } = await serve({});
  expect(await problemOf(download(`http://me:secret@${host}/a?token=secret`, sandbox().path('f')))).toBe(
    `Cannot download http://***@${host}/a?token=***\nThe server answered 404 Not Found.\nCheck the address.`,
  );
});

it('does not quote a malformed token', async () => {
  const { url } = await serve({});
  const problem = await problemOf(
    download(url, sandbox().path('f'), { headers: { authorization: 'sec\nret' } }),
  );
  expect(problem).toContain('line break');
  expect(problem).not.toContain('sec');
});

it('leaves no file when the transfer is cut', async () => {
  const box = sandbox();
  const { url } = await serve((_, response) =>
    response.writeHead(200, { 'content-length': 99 }).write('a', () => response.socket.end()),
  );
  expect(await problemOf(download(url, box.path('f')))).toContain('did not finish');
  expect(box.exists('f')).toBe(false);
});

it.each([
  ['https://token@h/a', 'https://***@h/a'],
  ['https://me:p@ss@h/a', 'https://***@h/a'],
  ['https://me:p/ss@h/a', 'https://***@h/a'],
  ['https://me:p?s#s@h/a', 'https://***@h/a'],
  ['https://h:8443/a@1.zip', 'https://h:8443/a@1.zip'],
  ['ssh://git@h/a?ref=v1&sshkey=a==', 'ssh://git@h/a?ref=v1&sshkey=***'],
  ['https://h/a?checksum=file:https://me:p@h/sums', 'https://h/a?checksum=file:https://***@h/sums'],
  ['https://u:p@h/a?checksum=file:https://me:p@h/sums', 'https://***@h/a?checksum=file:https://***@h/sums'],
])('shows %s as %s', (url, shown) => {
  expect(redactUrl(url)).toBe(shown);
});
