import { expect, it } from 'vitest';
import { proxyFor } from '../../../src/support/net/proxy.ts';
import { describeWith, programPath, sandbox, serve } from '../index.ts';

it.each([
  ['http://h', { HTTP_PROXY: 'p:3128' }, 'http://p:3128/'],
  ['https://h', { https_proxy: 'me:pw@p:3128' }, 'http://me:pw@p:3128/'],
  ['https://h', { HTTPS_PROXY: 'https://upper', https_proxy: 'lower' }, 'https://upper/'],
  ['https://h', { HTTPS_PROXY: '', https_proxy: 'socks5h://p:1080' }, 'socks5://p:1080'],
  ['https://h', { HTTP_PROXY: 'p', ALL_PROXY: 'p', npm_config_proxy: 'p' }, undefined],
  ['http://h', { HTTPS_PROXY: 'p' }, undefined],
  ...['localhost:1', '127.8.0.1', '[::1]'].map((host) => [`http://${host}`, { HTTP_PROXY: 'p' }, undefined]),
])('reaches %s with %j through %s', (url, env, proxy) => {
  expect(proxyFor(new URL(url), env)?.href).toBe(proxy);
});

it.each([
  ['x, *', ['a.test', '10.0.0.1'], []],
  ['x , A.Test', ['a.test', 'b.a.test:8'], ['ba.test']],
  ['.a.test,*.b.test,', ['x.a.test', 'x.b.test'], ['a.test', 'b.test']],
  ['a.test:443,10.0.0.1:8', ['a.test', '10.0.0.1:8'], ['a.test:8', '10.0.0.1']],
  ['10.0.0.0/8,fd00::/8,11.0.0.0/99', ['10.2.3.4', '[fd00::1]'], ['11.0.0.0', '[fe00::1]', 'a.test']],
  ['fd00:0::1,[fd00::2]:8,0.1', ['[fd00::1]', '[fd00::2]:8'], ['[fd00::2]', '10.0.0.1']],
  ['a.test:,::/0', ['a.test:8', '[fd00::1]'], ['10.0.0.1']],
  ['bücher.test', ['bücher.test'], ['bucher.test']],
])('NO_PROXY=%s exempts %j and not %j', (no_proxy, exempt, others) => {
  const isDirect = (host) => !proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: 'p', no_proxy });
  expect([...exempt, ...others].filter(isDirect)).toEqual(exempt);
});

it('names the variable of a malformed proxy, and not its value', () => {
  expect(() => proxyFor(new URL('http://h'), { HTTP_PROXY: 'me:secret@p:port' })).toThrow(
    /^HTTP_PROXY is not the address of an HTTP, HTTPS or SOCKS5 proxy\.$/,
  );
});

describeWith(['tofu'], 'beside a real engine', () => {
  // To Go, 0.0.0.0 is no loopback address, yet on Linux and macOS it leads there, and no name is looked up.
  it.skipIf(process.platform === 'win32').each([
    ['0.0.0.0', { HTTP_PROXY: 'FIRST', http_proxy: 'SECOND' }],
    [
      '0.0.0.0',
      { HTTP_PROXY: '', http_proxy: 'http://SECOND', NO_PROXY: '0.0.0.0:1,.0.0,::/0', no_proxy: '*' },
    ],
    ['0.0.0.0', { ALL_PROXY: 'FIRST', HTTPS_PROXY: 'SECOND' }],
    ['0.0.0.0', { HTTP_PROXY: 'FIRST', no_proxy: 'a.test, 0.1.2.3/8' }],
    ['127.0.0.1', { HTTP_PROXY: 'FIRST' }],
  ])('takes the same way to %s with %j', async (host, variables) => {
    const [first, second, target] = [await serve({}), await serve({}), await serve({})];
    const env = JSON.parse(
      JSON.stringify(variables).replace('FIRST', first.host).replace('SECOND', second.host),
    );
    const address = target.url.replace('127.0.0.1', host);
    const box = sandbox({ 'main.tf': `terraform {\nbackend "http" { address = "${address}" }\n}` });
    await box.exec(programPath('tofu'), ['init'], { env });
    const asked = [first, second, target].filter(({ requests }) => requests.length > 0);
    expect(asked.map((server) => server.host)).toEqual([
      proxyFor(new URL(address), env)?.host ?? target.host,
    ]);
  });
});
