import path from 'node:path';
import { refuseEmptiedState } from '../../backends/local/backups.ts';
import { LOCAL_DEFAULTS, readStateFile, type StateFile } from '../../backends/local/local.ts';
import { describeState, isBlank, wasApplied } from '../../engine/state/state.ts';
import { fromFolder, suggestedUnitCommand } from '../../support/shell/suggested-command.ts';
import { selectedWorkspace } from '../../workdir/init-record.ts';
import { declaresLocalBackend } from '../../workdir/states/local.ts';
import { terragruntFoldersOf } from '../../workdir/states/stranded.ts';
import type { EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import type { Workdir } from '../setup/workdir.ts';
import { namedStateFile, type StateReader } from './reader.ts';
import { refuseMisplacedPush } from './restore.ts';
import { checkNothingUnsaved } from './unsaved.ts';

/** Refuses to go by a backend that lacks what a state file of the unit's records. Call it after `init`. */
export async function checkNothingLeftBehind(
  state: StateReader,
  call: EngineCall,
  prepared: Workdir,
): Promise<void> {
  const { command, env } = call;
  refuseMisplacedPush(call, prepared);
  // In a new working folder, `init -migrate-state` does not see the unit's state, and succeeds with nothing moved.
  const migrated = command.name === 'init' && command.is('writesState');
  if (!command.is('comparesState') && !migrated) return;
  const { unitDir, workdir, module, localState } = prepared;
  await checkNothingUnsaved(state, call, prepared);
  const inUse = namedStateFile(call) ?? (selectedWorkspace(workdir, env) ? undefined : localState?.file);
  if (localState && inUse) refuseEmptiedState(inUse);
  const folders = [unitDir, ...terragruntFoldersOf(prepared)];
  const found = (name: string): StateFile[] =>
    folders
      .flatMap((folder) => readStateFile(path.join(folder, name)) ?? [])
      .filter((file) => !isBlank(file));
  const isRemote = module.backend && !declaresLocalBackend(module);
  const [local] = isRemote && !selectedWorkspace(workdir, env) ? found(LOCAL_DEFAULTS.path) : [];
  if (!local) return;

  if (wasApplied(await state.current(call))) return;
  const move = suggestedUnitCommand(['backend', 'migrate', fromFolder(unitDir, local.path), '.'], prepared);
  throw new Refusal({
    summary: 'The backend is empty, but the unit has a local state',
    detail: `${local.path} (${describeState(local)}) records what would otherwise be created again.`,
    fix: `Move it there, or delete the file if it is obsolete:\n\n  ${move}`,
  });
}
