import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { extractArchive } from '../../../src/support/fs/archive.ts';
import { tarGzOf, tarOf, zipOf } from '../archives.ts';

function extract(bytes, format) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'archive test '));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  fs.writeFileSync(path.join(dir, 'archive'), typeof bytes === 'function' ? bytes(dir) : bytes);
  const out = path.join(dir, 'out');
  return { dir, out, done: extractArchive(path.join(dir, 'archive'), format, out) };
}

describe.each([
  ['zip', zipOf],
  ['tar', tarOf],
  ['tar.gz', tarGzOf],
])('%s', (format, build) => {
  it('keeps content, names, modes and inner links', async () => {
    const entries = {
      'a/модуль 1.tf': 'x',
      'empty/': '',
      run: { text: 'y', mode: 0o4755 },
      'b/link': { link: '../a/модуль 1.tf' },
    };
    const { out, done } = extract(build(entries), format);
    await done;
    expect(fs.readFileSync(`${out}/b/link`, 'utf8')).toBe('x');
    expect(fs.statSync(`${out}/run`).mode & 0o7100).toBe(0o100);
    expect(fs.statSync(`${out}/a/модуль 1.tf`).mode & 0o100).toBe(0);
    expect(fs.readdirSync(`${out}/empty`)).toEqual([]);
  });

  it.each([
    ['a parent path', () => ({ '../escaped': 'x' })],
    ['an absolute path', (dir) => ({ [`${dir}/escaped`]: 'x' })],
    ['a link to the parent', () => ({ up: { link: '..' } })],
    ['an absolute link', (dir) => ({ up: { link: dir } })],
    ['a file below a link', () => ({ up: { link: '..' }, 'up/escaped': 'x' })],
    ['a link below a link', () => ({ here: { link: '.' }, 'here/up': { link: '..' } })],
  ])('refuses %s', async (_, entries) => {
    const { dir, done } = extract((dir) => build(entries(dir)), format);
    await expect(done).rejects.toThrow(`Cannot unpack the ${format} archive`);
    expect(fs.readdirSync(dir).sort()).toEqual(['archive', 'out']);
  });

  it('keeps a chain of links inside', async () => {
    const { out, done } = extract(build({ here: { link: '.' }, up: { link: 'here/../archive' } }), format);
    await done;
    expect(fs.existsSync(`${out}/up`)).toBe(false);
  });

  it('refuses a cut file, a web page and an empty file', async () => {
    const whole = build({ a: 'x'.repeat(5000) });
    for (const bytes of [whole.subarray(0, whole.length / 2), '<html>'.repeat(200), '']) {
      await expect(extract(bytes, format).done).rejects.toThrow('Cannot unpack');
    }
  });
});

it('copies a hard link, and only from inside the archive', async () => {
  const { out, done } = extract(tarOf({ a: 'x', b: { hardLink: 'a' } }), 'tar');
  await done;
  expect(fs.readFileSync(`${out}/b`, 'utf8')).toBe('x');
  await expect(extract(tarOf({ b: { hardLink: '../archive' } }), 'tar').done).rejects.toThrow(
    'Cannot unpack',
  );
});

// Each holds a file "f" with the text "x", as GNU tar, bzip2 and xz write it.
it.each([
  [
    'tar.bz2',
    'QlpoOTFBWSZTWf5oHG8AADf7kOmAAEBAAGcAAADhAJ5ABAAACCAAVEIANA0aaBIqZNNDJpo0H2C+0oo9kkKsWyuKTkIYmuMkIvCzFCzmaI3RHR3BASxK8FXxCPxdyRThQkP5oHG8',
  ],
  [
    'tar.xz',
    '/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4Af/AENdADMAM1AYaImDAdzibiEFRld8lRnhkdFD5QcACsbO2aOTRkgizcIAiBnWZ6AD0OvEX3WOZnJkhaipqk0Cn5KeEHIvbAAAABihYMuI6397AAFfgBAAAADyiXLfscRn+wIAAAAABFla',
  ],
])('reads %s, and refuses it when cut or in another format', async (format, base64) => {
  const bytes = Buffer.from(base64, 'base64');
  const { out, done } = extract(bytes, format);
  await done;
  expect(fs.readFileSync(`${out}/f`, 'utf8')).toBe('x');
  for (const bad of [bytes.subarray(0, 60), '<html>'.repeat(200), '']) {
    await expect(extract(bad, format).done).rejects.toThrow('Cannot unpack');
  }
});

it('names a format that it cannot read', async () => {
  await expect(extract('', 'rar').done).rejects.toThrow('Archives in the format "rar" are not supported');
});
