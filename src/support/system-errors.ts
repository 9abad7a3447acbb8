import { accessSync, constants, existsSync } from 'node:fs';
import path from 'node:path';
import { Diagnostic, messageOf, type Problem } from './diagnostic.ts';

const FIXES = new Map([
  ['EMFILE', 'Raise the limit on open files with ulimit -n, or lower --parallelism.'],
  ['ENFILE', 'The whole system is out of open files. End other programs, or lower --parallelism.'],
  ['ENOMEM', 'Free some memory, or lower --parallelism.'],
  ['EAGAIN', 'Raise the limit on processes with ulimit -u, or lower --parallelism.'],
  ['ENOSPC', 'Free some space on that disk, and run the command again.'],
  ['EDQUOT', 'Free some of your disk quota, and run the command again.'],
  ['EROFS', 'That disk is read-only. Work in a copy that can be written, or mount it for writing.'],
]);

/** The system could not even try, so the error says nothing about the file or program that was named. */
export function isShortage(code: string | undefined): boolean {
  return code === 'EMFILE' || code === 'ENFILE' || code === 'ENOMEM' || code === 'EAGAIN';
}

export const fixForCode = (code: string | undefined): string | undefined => FIXES.get(code ?? '');

/** Undefined unless the error is the system's answer to a call. */
export function systemProblem(error: unknown): Problem | undefined {
  if (!(error instanceof Error && 'syscall' in error)) return undefined;
  const { message, code } = trueError(error as NodeJS.ErrnoException);
  return { summary: message, fix: fixForCode(code) };
}

/** `fix` serves where the system's answer suggests none. */
export function systemFailure(summary: string, error: unknown, fix?: string): Diagnostic {
  const cause = systemProblem(error);
  return new Diagnostic({ summary, detail: cause?.summary ?? messageOf(error), fix: cause?.fix ?? fix });
}

/** Asked to make folders on a read-only disk, Node.js says that they do not exist. */
function trueError(error: NodeJS.ErrnoException): NodeJS.ErrnoException {
  if (error.code !== 'ENOENT' || error.syscall !== 'mkdir' || !error.path) return error;
  try {
    accessSync(nearestExisting(error.path), constants.W_OK);
    return error;
  } catch (refusal) {
    return refusal as NodeJS.ErrnoException;
  }
}

const nearestExisting = (place: string): string =>
  existsSync(place) || path.dirname(place) === place ? place : nearestExisting(path.dirname(place));
