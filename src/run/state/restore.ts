import { renameSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pullState } from '../../backends/engine/commands.ts';
import type { StateFile } from '../../backends/local/local.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import { inScratchFolder } from '../../support/fs/scratch-folder.ts';
import type { Log } from '../../support/log.ts';
import type { UnitPlace } from '../../support/shell/suggested-command.ts';
import { withPreviewCopy } from '../../workdir/preview/copy.ts';
import { destinationOf, otherDestinationOf } from '../../workdir/states/destination.ts';
import { unsavedFilesOf } from '../../workdir/states/unsaved.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import { Refusal } from '../calls/failures.ts';
import type { Workdir } from '../setup/workdir.ts';
import { withStateInCopy } from './pending.ts';
import { damagedStateOf, meantFor, recordTheSame, settle, wholeStatesIn } from './unsaved.ts';

function pushedBy({ command, cwd }: EngineCall): StateFile | undefined {
  const [operand] = command.title === 'state push' ? command.operands : [];
  return wholeStatesIn(operand ? [path.resolve(cwd, operand)] : [])[0];
}

/** Pushed anywhere else, it would stop nothing any more, and two states would track its resources. Call it after `init`. */
export function refuseMisplacedPush(call: EngineCall, unit: UnitPlace): void {
  const pushed = pushedBy(call);
  if (!pushed || call.command.isSet('force')) return;
  const here = destinationOf(unit.unitDir, call);
  const other = otherDestinationOf(pushed, here);
  if (other) throw new Refusal({ summary: 'Nothing was pushed', ...meantFor(other, pushed, here, unit) });
}

/** If the call pushes an unsaved state, clears its way, and returns what to do once it has succeeded. */
export function prepareRestoring(call: EngineCall, prepared: Workdir, log: Log): (() => void) | undefined {
  const pushed = pushedBy(call);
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
    if (settle(unsavedFilesOf(prepared), (state) => recordTheSame(state, pushed)).length === 0)
      log('info', 'The unsaved state is in its place, so the unit can be planned and applied again.');
  };
}

/** OpenTofu encrypts an unsaved state, and pushes only a plain one. So `run` gets a call that pushes a private plain copy. */
export async function withPushedStateDecrypted<T>(
  engine: Engine,
  call: EngineCall,
  run: (step: EngineCall) => Promise<T>,
): Promise<T> {
  const pushed = pushedBy(call);
  // A state in an old format has no content either, and the engine takes that as it is.
  if (!pushed || pushed.content || !Object.hasOwn(jsonIfValid(pushed.text) ?? {}, 'encrypted_data'))
    return run(call);
  const text = await withPreviewCopy(call, new Map(), ({ cwd, env }) => {
    const copy = { cwd, env: { ...call.env, ...env, TF_WORKSPACE: 'default' } };
    const pull = (): Promise<string | undefined> =>
      pullState({ ...copy, run: (...words) => engine.capture(...words) });
    return withStateInCopy(engine, copy, pushed, pull);
  });
  return inScratchFolder(async (scratch) => {
    const plain = path.join(scratch, 'plain.tfstate');
    await writeFile(plain, text ?? pushed.text, { mode: 0o600 });
    const command = call.command.replacing(({ flag, value, words }) =>
      flag === undefined && value === call.command.operands[0] ? [plain] : words,
    );
    return run({ ...call, command });
  });
}
