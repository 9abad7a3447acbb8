import { backendCode } from '../../backends/backend.ts';
import { pullState, pushState } from '../../backends/engine/commands.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { messageOf } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { Processes } from '../../support/process/processes.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { Context } from '../model/context.ts';
import { type Changes, originOf } from '../model/env-copy.ts';
import { partsOf, type Proposal, unitsOf } from '../proposal/propose.ts';
import { identityOf, localFileOf } from '../read/state.ts';
import { Backup } from './backup.ts';
import { proveCommit } from './commit.ts';
import { divideState, fingerprintOf, isEmptyState } from './divide-state.ts';
import { stateText, withRemoteState } from './engine.ts';
import { movingUnits } from './recorded-moves.ts';
import { undo } from './undo.ts';
import { type Plans, verify } from './verify.ts';

/** All or nothing. With `plans` it verifies, and resolves to a line about each folder. */
export async function write(
  context: Context,
  proposal: Proposal,
  plans: Plans | undefined,
): Promise<string[]> {
  const { root } = context;
  const units = unitsOf(proposal);
  const changes: Changes = new Map(proposal.changes);
  const pushes: { name: string; backend: string; text: string }[] = [];
  for (const dir of plans ? proposal.originals.map(originOf) : []) {
    const before = plans?.get(dir);
    const parts = partsOf(proposal, dir);
    const isSplit = parts.length > 0;
    if (!before || isSplit !== (before.state !== undefined))
      refuse(`${dir} changed while it was being planned`, 'Nothing was changed. Migrate again.');
    if (!isSplit) continue;
    for (const [part, text] of await divideState(context, parts, before)) {
      const file = localFileOf(part.newState);
      const name = relativePath(root, part.unitDir);
      if (!isEmptyState(await stateText(context, part.newState, name), name))
        refuse(
          `There is already a state at ${identityOf(part.newState)}, the address for ${name}`,
          'Nothing was changed. Move that state away, or rename the module call with a moved block and apply.',
        );
      if (file) changes.set(file, { text });
      else pushes.push({ name, backend: backendCode(part.newState), text });
    }
  }

  context.processes.stopped.throwIfAborted();
  const expected = units.flatMap((unit) => localFileOf(unit.newState) ?? []);
  const unitDirs = units.map(({ unitDir }) => unitDir);
  const backup = Backup.begin(root, changes, unitDirs, expected);
  try {
    // What the engine has decrypted must not stay on disk.
    for (const [dir, { state }] of plans ?? [])
      if (state && !context.env.TF_ENCRYPTION) backup.keep(`${relativePath(root, dir)}.tfstate`, state);
    backup.write(changes);
    await proveCommit(context, proposal);
    for (const { text, ...remote } of pushes) {
      backup.keep(`${remote.name}.tf`, remote.backend);
      backup.journal.states.push({ name: remote.name, fingerprint: fingerprintOf(text) });
      backup.save();
      await withRemoteState(context, remote, async (folder) => {
        const there = await pullState(folder);
        if (!isEmptyState(there, remote.name))
          refuse(`A state has just appeared at the address for ${remote.name}`);
        // An emptied state has a lineage of its own, which only force replaces.
        await pushState(folder, text, ...(there ? ['-force'] : []));
      });
    }
    const lines = plans ? await verify(context, units, plans) : [];
    // What an apply added to the old state after it was divided would belong to no unit.
    for (const { dir, state } of proposal.originals) {
      const [name, divided] = [relativePath(root, dir), plans?.get(dir)?.state];
      if (divided === undefined) continue;
      if (fingerprintOf(await stateText(context, state, name)) !== fingerprintOf(divided))
        refuse(
          `The state of ${name} changed while it was being split`,
          'Make sure that nobody applies the old code, and migrate again.',
        );
    }
    backup.journal.moving = movingUnits(root, units);
    backup.finish();
    return lines;
  } catch (error) {
    await rollBack(context);
    throw error;
  }
}

export async function rollBack(context: Context): Promise<void> {
  // After Ctrl-C the invocation starts no more processes, and emptying the new states needs some.
  await undo({ ...context, processes: new Processes() }).then(
    () => context.log('warn', 'Rolled back: everything is as it was.'),
    (failure: unknown) =>
      context.log(
        'error',
        `Could not roll back (${messageOf(failure)}). Run: ${suggestedStateCommand(['migrate', '--undo'], context.root)}`,
      ),
  );
}
