import path from 'node:path';
import { describeState, isBlank } from '../../engine/state/state.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { namesIn, statOf } from '../../support/fs/files.ts';
import { readStateFile, type StateFile } from './local.ts';

/** The newest whole one that an engine has made. A `state` command puts the time in its name, in seconds. */
export function backupOf(file: string): StateFile | undefined {
  const writtenAt = (backup: string): number => statOf(backup)?.mtimeMs ?? 0;
  return namesIn(path.dirname(file))
    .map((name) => path.join(path.dirname(file), name))
    .filter((one) => one.startsWith(file) && /^(\.\d{10})?\.backup$/.test(one.slice(file.length)))
    .sort((a, b) => writtenAt(b) - writtenAt(a))
    .flatMap((backup) => ifValid(() => readStateFile(backup)) ?? [])[0];
}

/**
 * An engine empties its state file before it writes, so a crash or a full disk can leave nothing in it. It then takes
 * that for a fresh start. Call this only for a state that is in use: one that has migrated away is left empty too.
 */
export function refuseEmptiedState(file: string): void {
  if (statOf(file)?.size !== 0) return;
  const backup = backupOf(file) ?? readStateFile(`${file}.backup`);
  if (!backup || isBlank(backup)) return;
  throw new Diagnostic({
    summary: `The state file ${file} is empty, as after a crash or on a full disk`,
    detail: `${backup.path} (${describeState(backup)}) is its newest whole backup.`,
    fix: 'Copy that over it. To start with no state, delete the empty file.',
  });
}
