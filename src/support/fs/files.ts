import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from 'node:fs';
import path from 'node:path';
import { Diagnostic, messageOf } from '../diagnostic.ts';
import { lineAt, type SourceFile } from '../source.ts';
import { isShortage, systemFailure } from '../system-errors.ts';

const MAX_SOURCE_BYTES = 16 * 1024 * 1024;

/** Where a byte that is not UTF-8 first does harm, or -1. In the text, each has become U+FFFD. */
type FindDamage = (text: string) => number;

const anywhere: FindDamage = (text) => text.indexOf('\uFFFD');

export function readBytes(file: string): Buffer {
  return reading(file, () => readFileSync(file));
}

/** A file's exact text, with any byte order mark. */
export function readText(file: string, findDamage = anywhere): string {
  const text = reading(file, () => readFileSync(file, { encoding: 'utf8' }));
  const at = findDamage(text);
  if (at < 0 || isUtf8(readBytes(file))) return text;
  throw new Diagnostic({
    summary: `${file} is not UTF-8 text`,
    detail: `Line ${lineAt(text, at)} is in another encoding, such as UTF-16 or Windows-1252.`,
    fix: 'Save the file as UTF-8.',
  });
}

/** Reads a configuration file, without its byte order mark. */
export function readSource(file: string, findDamage = anywhere): SourceFile {
  const text = readText(file, findDamage);
  if (Buffer.byteLength(text) <= MAX_SOURCE_BYTES) return { path: file, text: text.replace(/^\uFEFF/, '') };
  throw new Diagnostic({
    summary: `${file} is larger than the limit of ${MAX_SOURCE_BYTES / 1024 / 1024} MiB for a configuration file`,
    fix: 'Move large data into a file of its own and read it with file().',
  });
}

function reading<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    // try() and others pass over a diagnostic, and would go on as if there were no such file.
    if (isShortage(errorCode(error))) throw error;
    throw new Diagnostic({ summary: `Cannot read ${file}`, detail: messageOf(error) });
  }
}

/** Follows links. Undefined when nothing is there. */
export function statOf(target: string): Stats | undefined {
  return reading(target, () => unlessCode(['ENOTDIR'], () => statSync(target, { throwIfNoEntry: false })));
}

/** Undefined when the system answers with one of these codes. */
export function unlessCode<T>(codes: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function isFile(target: string): boolean {
  return statOf(target)?.isFile() ?? false;
}

export function isDirectory(target: string): boolean {
  return statOf(target)?.isDirectory() ?? false;
}

/** The code of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** The path without links, also where its last parts do not exist yet. */
export function realPath(target: string): string {
  if (existsSync(target) || path.dirname(target) === target) return realpathSync.native(target);
  return path.join(realPath(path.dirname(target)), path.basename(target));
}

/** For file operations that we can do without. Undefined when the system refuses, but a shortage is thrown on. */
export function ignoreFsErrors<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    return ignoreFsError(error);
  }
}

/** The same for a promise's `catch`. */
export function ignoreFsError(error: unknown): undefined {
  const code = errorCode(error);
  if (code === undefined || isShortage(code)) throw error;
  return undefined;
}

/** None for whatever cannot be listed. */
export function namesIn(folder: string): string[] {
  return ignoreFsErrors(() => readdirSync(folder).sort()) ?? [];
}

/** For a `catch`: a diagnostic for what the system has refused. Any other error is thrown on. */
export function fsFailure(summary: string, error: unknown): Diagnostic {
  ignoreFsError(error);
  return systemFailure(summary, error);
}
