import { readFileSync, type Stats, statSync } from 'node:fs';
import { sha256 } from '../digest.ts';
import { ignoreFsErrors } from './files.ts';

/** Every run pays for these digests, so a larger file goes by its size and time. */
const MAX_READ_BYTES = 4 * 1024 * 1024;

/** Empty unless a file is there. */
export function digestOfFile(file: string, stats = statIfReadable(file)): string {
  if (!stats?.isFile()) return '';
  if (stats.size > MAX_READ_BYTES) return `${stats.size} ${stats.mtimeMs}`;
  return ignoreFsErrors(() => `${sha256(readFileSync(file))} ${stats.mode & 0o100}`) ?? '';
}

/** Undefined for whatever cannot be looked at. */
export function statIfReadable(place: string): Stats | undefined {
  return ignoreFsErrors(() => statSync(place, { throwIfNoEntry: false }));
}
