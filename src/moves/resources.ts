import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { StateAccess } from '../backends/access.ts';
import { stateIn } from '../backends/common/backend-type.ts';
import type { RunEngine } from '../backends/engine/commands.ts';
import { isSame, type Move } from '../backends/move.ts';
import { scratchEnvironment } from '../engine/command/arguments.ts';
import { holds, objectsAt, parseState, type State } from '../engine/state/state.ts';
import { MOVES_FILE, type ResourceMove } from '../graph/moves/moves.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import type { Environment } from '../support/environment.ts';
import { inScratchFolder } from '../support/fs/scratch-folder.ts';

/** The states of the two units of a move. */
interface States {
  readonly from: State | undefined;
  readonly to: State | undefined;
}

/** Whether both states have something at the move's addresses, and not the same. */
export function isTaken({ address, newAddress }: ResourceMove, { from, to }: States): boolean {
  const [leaving, arrived] = [objectsAt(from, address), objectsAt(to, newAddress)];
  return leaving.length > 0 && arrived.length > 0 && !isDeepStrictEqual(arrived, leaving);
}

/** Sends what has moved several times straight to its last place. Otherwise one that came back would never rest. */
export function shortened(moves: readonly ResourceMove[]): ResourceMove[] {
  return moves.flatMap((move, index) => {
    let { to, newAddress } = move;
    for (const next of moves.slice(index + 1))
      if (next.from === to && next.address === newAddress) ({ to, newAddress } = next);
    if (to !== move.from) return { ...move, to, newAddress };
    return newAddress === move.address ? [] : move;
  });
}

/** The two states after the move, as the engine's own `state mv` leaves them. Undefined if there is nothing to move. */
export async function statesAfter(
  move: ResourceMove,
  { from, to }: States,
  run: RunEngine,
  env: Environment,
): Promise<{ from: State; to: State } | undefined> {
  const { address, newAddress } = move;
  if (!from || !holds(from, address)) return undefined;
  if (isTaken(move, { from, to }))
    throw new Diagnostic({
      summary: `Cannot move ${address}: the other unit's state has a different ${newAddress} already`,
      fix: `Remove the one that is wrong with state rm. If the move was made long ago, remove its entry from ${MOVES_FILE}.`,
    });
  // After a kill between the two writes, all that is left is to take it out of the first state.
  const finished = holds(to, newAddress) ? to : undefined;

  return inScratchFolder(async (scratch) => {
    const [source, target] = ['from.tfstate', 'to.tfstate'];
    await writeFile(path.join(scratch, source), from.text, { mode: 0o600 });
    if (to && !finished) await writeFile(path.join(scratch, target), to.text, { mode: 0o600 });
    const words = ['state', 'mv', `-state=${source}`, `-state-out=${target}`, address, newAddress];
    await run(words, scratch, { ...scratchEnvironment(env), TF_ENCRYPTION: undefined });
    const read = async (name: string): Promise<State> =>
      parseState(await readFile(path.join(scratch, name), 'utf8'), name);
    return { from: await read(source), to: finished ?? (await read(target)) };
  });
}

/**
 * Adds to the second state before it takes from the first, so that a kill loses nothing. `first` runs under both
 * locks, before either write. Resolves to the sentence `done` if it moved.
 */
export function moveResource(
  move: ResourceMove,
  { from, to }: Move,
  { run, env }: Pick<StateAccess, 'run' | 'env'>,
  first: () => Promise<void>,
  done: string,
): Promise<string | undefined> {
  return from.locked(() =>
    to.locked(async () => {
      const before = { from: await stateIn(from), to: await stateIn(to) };
      const after = await statesAfter(move, before, run, env);
      if (!after) return undefined;
      await first();
      if (after.to !== before.to) await to.write(after.to.text);
      if (!isSame(after.to, await stateIn(to)) || (await from.read()) !== before.from?.text)
        throw new Diagnostic({
          summary: `${from.shown} or ${to.shown} changed while ${move.address} was moved`,
          fix: 'The first still has it. Apply again.',
        });
      await from.write(after.from.text);
      return done;
    }),
  );
}
