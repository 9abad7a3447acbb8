import path from 'node:path';
import { UNKNOWN_VALUES } from '../../config/load/values-file.ts';
import { FROM_CATALOG } from '../../config/sources/catalog.ts';
import type { StackPart } from '../../config/stacks/stack.ts';
import { isFile, readBytes } from '../../support/fs/files.ts';
import { readRecord } from '../../support/fs/record.ts';
import { isSigned } from '../generate.ts';
import { LOCK_FILE } from '../init-record.ts';
import { staleFilesOf, UNKNOWN_CALL } from './added-files.ts';
import { type Contents, readContents, sourceMarkOf, STACK_RECORD, type StackRecord } from './copy.ts';

/** Whether generating would surely change the part's folder. Fetches nothing, so a remote source goes by its address. */
export function isStale(part: StackPart, added: Contents): boolean {
  const { source, dir } = part;
  const record = readRecord<StackRecord>(path.join(dir, STACK_RECORD));
  if (record?.source !== undefined && record.source !== sourceMarkOf(part)) return true;
  const differs = (name: string, bytes: Buffer): boolean => {
    const file = path.join(dir, name);
    if (!isFile(file)) return true;
    const now = readBytes(file);
    return !now.equals(bytes) && !isSigned(now.toString());
  };
  for (const [name, { bytes }] of added) {
    const isKnown = !bytes.includes(UNKNOWN_CALL) && !bytes.includes(UNKNOWN_VALUES.trim());
    if (isKnown && differs(name, bytes)) return true;
  }
  if (source.kind !== 'local') return staleFilesOf(part, added).length > 0;

  const copied = readContents(path.join(source.root, source.subdir), dir, undefined);
  const all = new Map([...copied, ...added]);
  if (staleFilesOf(part, all).length > 0 || record?.files.some((name) => !all.has(name))) return true;
  // The engine updates the lock file, and generating rewrites a catalog's sources.
  return [...copied].some(
    ([name, { bytes }]) =>
      !added.has(name) &&
      path.basename(name) !== LOCK_FILE &&
      !bytes.includes(FROM_CATALOG) &&
      differs(name, bytes),
  );
}
