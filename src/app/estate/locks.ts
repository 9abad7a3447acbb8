import { directStore, obstacleTo } from '../../backends/access.ts';
import type { HeldLock } from '../../backends/common/backend-type.ts';
import { textIn } from '../../backends/common/settings.ts';
import { backendType } from '../../backends/registry.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isLockId } from '../../engine/state/held-lock.ts';
import { fromJson } from '../../hcl/values/json.ts';
import { realAddress } from '../../moves/ends.ts';
import { isInUse } from '../../run/state/reader.ts';
import type { UnitParts } from '../../run/unit/session.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import {
  fromShell,
  shellCommand,
  suggestedStateCommand,
  suggestedUnitCommand,
} from '../../support/shell/suggested-command.ts';
import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { adoptSelectedWorkspace } from '../../workdir/states/stranded.ts';
import type { FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { type Answer, askEachState } from './each-state.ts';

/** Null stands for what the lock does not say. */
export interface StateLock {
  readonly state: string;
  readonly id: string | null;
  readonly who: string | null;
  readonly operation: string | null;
  readonly since: string | null;
  readonly keptIn: readonly string[];
  /** The command that frees it. */
  readonly unlock: string | null;
}

/** Gives the command line that runs these words in the unit. */
type Suggest = (...words: string[]) => string;

const ASK_THE_SERVICE = "No engine shows a lock without taking it. Use the storage service's own tools.";

/** The locks on the selected units' states. Takes none. */
export function findLocks(frontEnd: FrontEnd, request: UnitsRequest): Promise<Answer<StateLock>> {
  return askEachState(frontEnd, request, (parts) => locksOfUnit(parts, frontEnd.cwd));
}

async function locksOfUnit({ unit, state, setup, events }: UnitParts, cwd: string): Promise<StateLock[]> {
  const location = await unit.resolve(() => setup.location());
  adoptSelectedWorkspace(location, events.log);
  const address = await realAddress(state);
  const suggest: Suggest = (...words) => {
    const command = suggestedUnitCommand(words, { ...location, workspace: address?.workspace });
    if (isFile(unit.file.path)) return command;
    // The unit of a stack that is not generated has no folder to run in yet.
    const home = stackHomeOf(unit.dir);
    return `${suggestedStateCommand(['stack', 'generate'], home === unit.dir ? cwd : home)} && ${command}`;
  };
  const access = address && (await state.access(address));
  if (!address || !access || !isInUse(address, location.workdir, access.env)) {
    throw new Diagnostic({
      summary: 'Cannot look for a lock, since the config alone does not tell where the state is',
      fix: `If its module is not fetched yet, or its backend has changed, run: ${suggest('init')}`,
    });
  }
  const store = await directStore('name', address, access);
  if (!store?.heldLocks) {
    const summary = backendType(address.type).direct
      ? `Cannot look for a lock, because of ${obstacleTo('name', address, access)}`
      : `Terrafold cannot see the locks of the ${address.type} backend`;
    throw new Diagnostic({ summary, fix: ASK_THE_SERVICE });
  }
  const held = await store.heldLocks();
  if (!held)
    events.log('warn', 'Its backend has no locking turned on, so a run that is under way would not show.');

  // One run may hold both a lock file and an item in a table.
  const locks = new Map<string, StateLock>();
  for (const one of held ?? []) {
    const lock = described(address.shown, one, suggest);
    const key = lock.id ?? one.keptIn;
    locks.set(key, { ...lock, keptIn: [...(locks.get(key)?.keptIn ?? []), one.keptIn] });
  }
  return [...locks.values()];
}

function described(
  state: string,
  { info, unlockId, note }: HeldLock,
  suggest: Suggest,
): Omit<StateLock, 'keptIn'> {
  const fields = entriesOf(ifValid(() => fromJson(info)));
  const field = (name: string): string | null => textIn(fields, name) || null;
  const id = unlockId ?? field('ID');
  const forced = isLockId(id) ? suggest('force-unlock', id) : null;
  return {
    state,
    id,
    who: field('Who'),
    operation: field('Operation')?.replace('OperationType', '').toLowerCase() ?? null,
    since: field('Created'),
    unlock: note ? shellCommand('rm', fromShell(note)) : forced,
  };
}
