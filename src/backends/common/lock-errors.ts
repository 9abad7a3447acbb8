import { entriesOf } from '../../config/schema/setting.ts';
import { isLockId } from '../../engine/state/held-lock.ts';
import { fromJson } from '../../hcl/values/json.ts';
import { Diagnostic, ifValid, type Problem } from '../../support/diagnostic.ts';
import { suggestedUnitCommand, type UnitPlace } from '../../support/shell/suggested-command.ts';
import { textIn } from './settings.ts';

/** `info` is the JSON that an engine keeps with a lock, and `keptIn` names the lock itself. */
export function lockedState(shown: string, info = '', keptIn?: string, unlockId?: string): Diagnostic {
  const fields = entriesOf(ifValid(() => fromJson(info)));
  const [who, id] = ['Who', 'ID'].map((name) => textIn(fields, name));
  return new LockedState(
    shown,
    unlockId ?? id,
    `The state ${shown} is locked${who ? ` by ${who}` : ''}`,
    keptIn,
  );
}

class LockedState extends Diagnostic {
  constructor(
    readonly shown: string,
    readonly id: string | undefined,
    summary: string,
    keptIn: string | undefined,
  ) {
    const unlock = `run force-unlock${id ? ` with the ID ${id}` : ''} in a unit that has this state`;
    const byHand = keptIn ? ` If no unit has it any more, delete ${keptIn}.` : '';
    super({ summary, fix: `Wait for that run to end. If it has died, ${unlock}.${byHand}` });
  }
}

/** For a `catch`: where a state is locked and `unitOf` knows its unit, adds the command that frees it. */
export function throwWithUnlockCommand(
  error: unknown,
  unitOf: (shown: string) => UnitPlace | undefined,
): never {
  if (!(error instanceof LockedState)) throw error;
  const unit = unitOf(error.shown);
  if (!unit || !isLockId(error.id)) throw error;
  const unlock = suggestedUnitCommand(['force-unlock', error.id], unit);
  throw new Diagnostic({ ...error.problem, fix: `Wait for that run to end. If it has died, run: ${unlock}` });
}

/** The work under a lock is finished, and only the unlock has failed. `done` says what the work was. */
export class LockLeft extends Diagnostic {
  constructor(
    problem: Problem,
    readonly done: string | undefined,
  ) {
    super(problem);
  }
}
