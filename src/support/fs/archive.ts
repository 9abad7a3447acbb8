import { createReadStream } from 'node:fs';
import { copyFile, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ReadEntry } from 'tar';
import { Diagnostic, messageOf } from '../diagnostic.ts';
import { fixForCode } from '../system-errors.ts';
import { errorCode } from './files.ts';
import { isWithin } from './paths.ts';

interface Link {
  readonly name: string;
  readonly target: string;
  readonly hard?: boolean;
}

type Chunks = AsyncIterable<Uint8Array>;

/** Writes an archive's files and folders, and returns its links without making them. */
type Unpacker = (file: string, destination: string) => Promise<Link[]>;

const UNPACKERS = new Map<string, Unpacker>([
  ['zip', unzip],
  // The tar reader takes off gzip itself.
  ...['tar', 'tar.gz', 'tgz'].map((format) => [format, untar(createReadStream)] as const),
  ...['tar.bz2', 'tbz2'].map((format) => [format, untar(readBzip2)] as const),
  ...['tar.xz', 'txz'].map((format) => [format, untar(readXz)] as const),
]);

/**
 * Unpacks `file` into a folder that holds no links yet. `format` is an extension without its dot, such as
 * `zip` or `tar.gz`. An entry or link that leads outside the folder fails the whole archive.
 */
export async function extractArchive(file: string, format: string, destination: string): Promise<void> {
  const unpack = UNPACKERS.get(format);
  if (!unpack) {
    throw new Diagnostic({
      summary: `Archives in the format "${format}" are not supported`,
      fix: `Use one of these formats: ${[...UNPACKERS.keys()].join(', ')}.`,
    });
  }
  try {
    await mkdir(destination, { recursive: true });
    // Links come last, so that nothing is ever written through one.
    await makeLinks(await unpack(file, destination), destination);
  } catch (error) {
    throw new Diagnostic({
      summary: `Cannot unpack the ${format} archive`,
      detail: messageOf(error),
      fix:
        fixForCode(errorCode(error)) ??
        `Check that it is a complete ${format} archive whose paths all stay inside it.`,
    });
  }
}

async function unzip(file: string, destination: string): Promise<Link[]> {
  const { default: AdmZip } = await import('adm-zip');
  const links: Link[] = [];
  for (const entry of new AdmZip(await readFile(file), { noSort: true }).getEntries()) {
    const name = entry.entryName.replaceAll('\\', '/');
    const target = inside(destination, name);
    const mode = entry.attr >>> 16;
    if (name.endsWith('/')) {
      await mkdir(target, { recursive: true });
    } else if ((mode & 0o170000) === 0o120000) {
      links.push({ name, target: entry.getData().toString() });
    } else {
      await mkdir(path.dirname(target), { recursive: true });
      await writeFile(target, entry.getData(), { mode: mode & 0o777 || 0o644 });
    }
  }
  return links;
}

function untar(read: (file: string) => Chunks | Promise<Chunks>): Unpacker {
  return async (file, destination) => unpackTar(await read(file), destination);
}

async function readBzip2(file: string): Promise<Chunks> {
  const { default: unbzip2 } = await import('unbzip2-stream');
  // Its stream is of a kind too old to iterate. A failure reaches the reader through the last stream.
  const output = new PassThrough();
  pipeline(createReadStream(file), unbzip2(), output).catch(() => {});
  return output;
}

async function readXz(file: string): Promise<Chunks> {
  const { default: xz } = await import('xz-decompress');
  return new xz.XzReadableStream(Readable.toWeb(createReadStream(file)));
}

async function unpackTar(chunks: Chunks, destination: string): Promise<Link[]> {
  const { UnpackSync } = await import('tar');
  const links: Link[] = [];
  const unpack = new UnpackSync({
    cwd: destination,
    strict: true,
    preserveOwner: false,
    filter: (name, header) => {
      const entry = header as ReadEntry;
      inside(destination, name);
      entry.mode &&= entry.mode & 0o777;
      if (entry.type !== 'SymbolicLink' && entry.type !== 'Link') return true;
      links.push({ name, target: entry.linkpath ?? '', hard: entry.type === 'Link' });
      return false;
    },
  });
  // With no listener for its errors, the synchronous unpacker throws them from these calls.
  for await (const chunk of chunks) unpack.write(Buffer.from(chunk));
  unpack.end();
  return links;
}

async function makeLinks(links: readonly Link[], destination: string): Promise<void> {
  for (const { name, target, hard } of links) {
    await mkdir(path.dirname(inside(destination, name)), { recursive: true });
    if (hard) await copyFile(inside(destination, target), inside(destination, name));
  }
  for (const { name, target } of links.filter(({ hard }) => !hard)) {
    const link = inside(destination, name);
    const resolved = path.resolve(path.dirname(link), target);
    if (path.isAbsolute(target) || !isWithin(destination, resolved)) {
      throw new Error(`The link "${name}" points outside the archive, to "${target}".`);
    }
    // Normalised, a target climbs only through real folders, so a chain of links cannot get out either.
    await symlink(path.relative(path.dirname(link), resolved) || '.', link);
  }
}

function inside(destination: string, name: string): string {
  if (path.isAbsolute(name) || name.split(/[/\\]/).includes('..')) {
    throw new Error(`The entry "${name}" lies outside the archive's folder.`);
  }
  return path.resolve(destination, name);
}
