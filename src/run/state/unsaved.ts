import { renameSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LOCAL, readStateFile, type StateFile, stateFileOf } from '../../backends/local/local.ts';
import { describeState, isBlank, type State, wasApplied } from '../../engine/state/state.ts';
import { ifValid, orElse } from '../../support/diagnostic.ts';
import { statOf } from '../../support/fs/files.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import type { Log } from '../../support/log.ts';
import { fromShell, shellCommand } from '../../support/shell/suggested-command.ts';
import { initialisedBackendOf, selectedWorkspace } from '../../workdir/init-record.ts';
import { writtenStateFile } from '../../workdir/states/named.ts';
import { holdsWholeState, retireUnsavedFile, unsavedFilesOf } from '../../workdir/states/unsaved.ts';
import type { EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import { restoringCommand } from '../calls/unsaved-watch.ts';
import type { Workdir } from '../setup/workdir.ts';
import type { StateReader } from './reader.ts';

const wholeStatesIn = (files: readonly string[]): StateFile[] =>
  files.flatMap((file) => ifValid(() => readStateFile(file)) ?? []);

/** Serials prove nothing, since any other write raises them. */
function recordTheSame(one: State, other: State | undefined): boolean {
  if (!other) return isBlank(one);
  const recorded = ({ text, content }: State): unknown => {
    const { resources, outputs } = (jsonIfValid(text) ?? {}) as Record<string, unknown>;
    return content ? { resources, outputs } : text;
  };
  return isDeepStrictEqual(recorded(one), recorded(other));
}

/** Retires the copies of a state that is saved now, and with the last of them any marker. Returns the files that still count. */
function settle(files: readonly string[], saved: State | undefined): readonly string[] {
  const states = wholeStatesIn(files);
  const settled = states.filter((state) => recordTheSame(state, saved)).map((state) => state.path);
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
  const files = current === 'unreadable' ? found : settle(found, current);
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
  const held = current !== 'unreadable' && wasApplied(current) ? current : undefined;
  const hasMovedOn = held !== undefined && (held.lineage !== state.lineage || held.serial >= state.serial);
  const isLocal = (initialisedBackendOf(call.cwd, call.env)?.type ?? LOCAL) === LOCAL;
  const named = isLocal ? writtenStateFile(call.command, call.cwd) : undefined;
  const restore = restoringCommand(state.path, prepared, named, hasMovedOn);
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

/** The local state in use, if a write to it was cut short. */
function damagedStateOf({ cwd, env }: EngineCall, { localState }: Workdir): string | undefined {
  const file = localState && stateFileOf(localState, selectedWorkspace(cwd, env));
  return file && statOf(file)?.size && !holdsWholeState(file) ? file : undefined;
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

/** If the call pushes an unsaved state, clears its way, and returns what to do once it has succeeded. */
export function prepareRestoring(call: EngineCall, prepared: Workdir, log: Log): (() => void) | undefined {
  const { command, cwd } = call;
  const [operand] = command.title === 'state push' ? command.operands : [];
  const [pushed] = operand ? wholeStatesIn([path.resolve(cwd, operand)]) : [];
  if (!pushed || !wholeStatesIn(unsavedFilesOf(prepared)).some((state) => recordTheSame(state, pushed)))
    return undefined;
  const local = damagedStateOf(call, prepared);
  // An engine pushes over no state that it cannot read.
  if (local) {
    const aside = `${local}.${Date.now()}.damaged`;
    renameSync(local, aside);
    log('warn', `The state file was cut short, and is now ${aside}`);
  }
  return () => {
    if (settle(unsavedFilesOf(prepared), pushed).length === 0)
      log('info', 'The unsaved state is in its place, so the unit can be planned and applied again.');
  };
}
