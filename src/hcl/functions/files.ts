import path from 'node:path';
import { ifValid } from '../../support/diagnostic.ts';
import { fsFailure, isDirectory, statOf } from '../../support/fs/files.ts';
import { relativePath, resolvePath } from '../../support/fs/paths.ts';
import { onDemand } from '../../support/suspend.ts';
import { defineFunction } from '../eval/function.ts';
import { checkSize } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { quote } from '../values/quote.ts';
import { setValue } from '../values/set.ts';
import { BOOL, setOf, STRING } from '../values/type.ts';
import { boolValue, stringValue, type Value } from '../values/value.ts';
import type { Builtins, FunctionHost } from './host.ts';
import { expandHome } from './paths.ts';
import { refuse, textFunction } from './result.ts';

const glob = onDemand(async () => (await import('fast-glob')).default);
const matcher = onDemand(async () => (await import('picomatch')).default);

const STEPS_PER_FILE = 60;

export function resolveFile(host: FunctionHost, file: string): string {
  spend(STEPS_PER_FILE);
  return resolvePath(host.baseDir, expandHome(file));
}

export const readFileBytes = (host: FunctionHost, file: string): Buffer =>
  host.readBytes(resolveFile(host, file));

/** Refuses a file that is too large to be a value, before it fills the memory. */
function fileWithinLimit(host: FunctionHost, name: string, charactersPerByte: number): string {
  const file = resolveFile(host, name);
  checkSize((ifValid(() => statOf(file))?.size ?? 0) * charactersPerByte);
  return file;
}

function fileExists(host: FunctionHost, file: string): Value {
  host.noteRead(file);
  if (host.unwrittenFilesAt?.(file).includes(file)) return boolValue(true);
  const stats = statOf(host.originalOf?.(file) ?? file);
  if (stats && !stats.isFile())
    refuse(`${file} exists, but is not a file`, 'To test for a folder, test for a file in it.');
  return boolValue(stats !== undefined);
}

function fileSet(host: FunctionHost, location: string, written: string): Value {
  if (/\[[^\]]*$/.test(written.replace(/\\./g, '')))
    refuse(`The pattern ${quote(written)} opens a [ and does not close it`);
  const folder = path.resolve(host.baseDir, location);
  // Terragrunt reads the folder as a pattern too, and so finds nothing in one named "[old]".
  const isPattern = /[*?[{]/.test(location) && !isDirectory(folder);
  const base = isPattern ? host.baseDir : folder;
  const pattern = toGlob(path.posix.join(relativePath(base, folder), written));
  host.noteGlob(base, pattern);
  const found = isDirectory(base) ? findFiles(base, pattern) : [];
  spend(STEPS_PER_FILE * (20 + found.length));
  for (const file of host.unwrittenFilesAt?.(base) ?? []) {
    const name = relativePath(base, file);
    if (matcher().isMatch(name, pattern, { dot: true, noextglob: true })) found.push(name);
  }
  return setValue(
    STRING,
    found.map((file) => stringValue(relativePath(folder, path.resolve(base, file)))),
  );
}

/** Terragrunt's patterns have no negation or parentheses, `{a}` is a choice of one, and `**` must stand alone. */
function toGlob(pattern: string): string {
  return pattern
    .replace(/(?<![^/{,])\*\*(?![^/},])|(\*)\*+/g, (whole, star: string | undefined) => star ?? whole)
    .replace(/\\.|\{([^{},]*)\}/g, (whole, only: string | undefined) => only ?? whole)
    .replace(/\\.|[!()|]/g, (token) => token.padStart(2, '\\'));
}

function findFiles(folder: string, pattern: string): string[] {
  const library = glob();
  try {
    return library.sync(pattern, { cwd: folder, dot: true, extglob: false });
  } catch (error) {
    throw fsFailure(`Cannot list the files in ${folder}`, error);
  }
}

export const FILE_FUNCTIONS: Builtins = {
  file: (host) => textFunction(['path'], (file) => host.readText(fileWithinLimit(host, file, 1 / 3))),
  filebase64: (host) =>
    textFunction(['path'], (file) => host.readBytes(fileWithinLimit(host, file, 4 / 3)).toString('base64')),
  fileexists: (host) =>
    defineFunction({
      params: [param.string('path')],
      returns: BOOL,
      run: (file) => fileExists(host, resolveFile(host, file)),
    }),
  fileset: (host) =>
    defineFunction({
      params: [param.string('path'), param.string('pattern')],
      returns: setOf(STRING),
      run: (folder, pattern) => fileSet(host, folder, pattern),
    }),
};
