import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { backupOf } from '../../backends/local/backups.ts';
import { LOCAL, readStateFile, type StateFile, stateFileOf } from '../../backends/local/local.ts';
import { describeState, isBlank, type State, wasApplied } from '../../engine/state/state.ts';
import { ifValid, orElse, type Problem } from '../../support/diagnostic.ts';
import { statOf } from '../../support/fs/files.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import type { Log } from '../../support/log.ts';
import { fromShell, shellCommand, type UnitPlace } from '../../support/shell/suggested-command.ts';
import { initialisedBackendOf, selectedWorkspace } from '../../workdir/init-record.ts';
import type { Location } from '../../workdir/location.ts';
import {
  type Destination,
  destinationOf,
  notedDestinationOf,
  otherDestinationOf,
} from '../../workdir/states/destination.ts';
import { writtenStateFile } from '../../workdir/states/named.ts';
import { holdsWholeState, retireUnsavedFile, unsavedFilesOf } from '../../workdir/states/unsaved.ts';
import type { EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import { restoringCommand } from '../calls/unsaved-watch.ts';
import type { Workdir } from '../setup/workdir.ts';
import type { StateReader } from './reader.ts';

export const wholeStatesIn = (files: readonly string[]): StateFile[] =>
  files.flatMap((file) => ifValid(() => readStateFile(file)) ?? []);

/** Serials prove nothing, since any other write raises them. */
export function recordTheSame(one: State, other: State | undefined): boolean {
  if (!other) return isBlank(one);
  const recorded = ({ text, content }: State): unknown => {
    const { resources, outputs } = (jsonIfValid(text) ?? {}) as Record<string, unknown>;
    return content ? { resources, outputs } : text;
  };
  return isDeepStrictEqual(recorded(one), recorded(other));
}

/** Retires the copies of a state that is saved now, and with the last of them any marker. Returns the files that still count. */
export function settle(files: readonly string[], isSaved: (state: State) => boolean): readonly string[] {
  const states = wholeStatesIn(files);
  const settled = states.filter(isSaved).map((state) => state.path);
  const retired = settled.length > 0 && settled.length === states.length ? files : settled;
  retired.forEach(retireUnsavedFile);
  return files.filter((file) => !retired.includes(file));
}

/** Refuses for as long as a state that an earlier run could not save is neither in its place nor deleted. */
export async function checkNothingUnsaved(
  reader: StateReader,
  call: EngineCall,
  prepared: Workdir,
): Promise<void> {
  const found = unsavedFilesOf(prepared);
  if (found.length === 0) return;
  // The same full disk may have cut the state in use short.
  const current = await orElse<State | undefined | 'unreadable'>('unreadable', reader.current(call));
  const here = destinationOf(prepared.unitDir, call);
  const files = settle(
    found,
    (state) => current !== 'unreadable' && !otherDestinationOf(state, here) && recordTheSame(state, current),
  );
  if (files.length === 0) return;

  const summary = 'An earlier run could not save its state';
  const discard = shellCommand('rm', ...files.map(fromShell));
  const [state] = wholeStatesIn(files);
  if (!state) {
    throw new Refusal({
      summary,
      detail: `${files[0]} is empty or cut short, and no whole copy was found. What that run made would be created again.`,
      fix: `If that run printed the state or named a copy, save it as that file and run this again. Otherwise import or remove what it made, and then run:\n\n  ${discard}`,
    });
  }
  const other = otherDestinationOf(state, here);
  if (other) throw new Refusal({ summary, ...meantFor(other, state, here, prepared) });
  const held = current !== 'unreadable' && wasApplied(current) ? current : undefined;
  const hasMovedOn = held !== undefined && (held.lineage !== state.lineage || held.serial >= state.serial);
  const isLocal = (initialisedBackendOf(call.cwd, call.env)?.type ?? LOCAL) === LOCAL;
  const named = isLocal ? writtenStateFile(call.command, call.cwd) : undefined;
  const restore = restoringCommand(state.path, prepared, {
    named,
    workspace: selectedWorkspace(call.cwd, call.env),
    force: hasMovedOn,
  });
  throw new Refusal({
    summary,
    detail: `${state.path} (${describeState(state)}) records what would otherwise be created again.${
      hasMovedOn
        ? ` The state in use (${describeState(held)}) is not older, and what only that records would be lost.`
        : ''
    }`,
    fix: `${hasMovedOn ? 'Compare the two. To go on from the unsaved state' : 'To put it in its place'}:\n\n  ${restore}\n\nIf it is obsolete:\n\n  ${discard}`,
  });
}

export function meantFor(
  { workspace, address = `the workspace ${workspace}` }: Destination,
  state: StateFile,
  here: Destination,
  unit: UnitPlace,
): Pick<Problem, 'detail' | 'fix'> {
  const restore = restoringCommand(state.path, unit, workspace === here.workspace ? {} : { workspace });
  return {
    detail: `${state.path} (${describeState(state)}) was meant for ${address}, which this run does not use.`,
    fix: `With the variables and flags of the run that failed:\n\n  ${restore}\n\nIf that state has moved here since, add -force. If the file is obsolete, delete it.`,
  };
}

/** For what moves or removes a unit's state, and would go by an outdated one. The unit may be only a folder that is gone. */
export function refuseUnsaved(unit: Location | string): void {
  const location =
    typeof unit === 'string'
      ? { unitDir: unit, workdir: unit, downloadDir: path.join(unit, '.terragrunt-cache') }
      : unit;
  const files = unsavedFilesOf(location);
  if (files.length === 0) return;
  const [state] = wholeStatesIn(files);
  const workspace = state && notedDestinationOf(state)?.workspace;
  const restore = state
    ? `put it in its place:\n\n  ${restoringCommand(state.path, location, workspace === 'default' ? {} : { workspace })}`
    : 'import or remove what that run made.';
  throw new Refusal({
    summary: `An earlier run could not save the state of ${location.unitDir}`,
    detail: `Without ${state?.path ?? files[0]}, what that run made would be left behind or created again.`,
    fix: `Restore the unit's folder from git if it is gone, and ${restore}\n\nOnce it is obsolete:\n\n  ${shellCommand('rm', ...files.map(fromShell))}`,
  });
}

/** The local state in use, if a write to it was cut short. */
export function damagedStateOf({ cwd, env }: EngineCall, { localState }: Workdir): string | undefined {
  const file = localState && stateFileOf(localState, selectedWorkspace(cwd, env));
  return file && statOf(file)?.size && !holdsWholeState(file) ? file : undefined;
}

/** An engine whose `state mv` meets a full disk says that it has changed nothing, and made no backup. */
export function warnOfDamagedState(call: EngineCall, prepared: Workdir, log: Log): void {
  const file = damagedStateOf(call, prepared);
  const backup = file && unsavedFilesOf(prepared).length === 0 && backupOf(file);
  if (backup)
    log(
      'warn',
      `The state file ${file} is damaged, as after a crash or on a full disk. To go back to its newest whole backup (${describeState(backup)}), run: ${shellCommand('cp', fromShell(backup.path), fromShell(file))}`,
    );
}

/** `init` fails on a damaged state, and would not say that a whole one is waiting. */
export async function checkBeforeInit(
  reader: StateReader,
  call: EngineCall,
  prepared: Workdir,
): Promise<void> {
  const isDue = call.command.is('comparesState') && unsavedFilesOf(prepared).length > 0;
  if (isDue && damagedStateOf(call, prepared)) await checkNothingUnsaved(reader, call, prepared);
}
