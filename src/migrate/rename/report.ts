import type { CopySet, Drift, EnvCopy } from '../model/env-copy.ts';
import { movedBlock } from '../model/moves.ts';
import { fileOf } from '../model/syntax.ts';
import { isStored } from './rewrite.ts';

const HEADING = `# These had the environment in their names. The first apply records the moves in the state,
# and destroys nothing. Delete this file once every workspace of this unit has been applied.`;

export const MOVES_REMARK =
  "Renamed resources and calls have moved blocks in their units, and each unit's first apply records the moves. Mend any script that has an old address in -target or a state command.";

/** The old names are one environment's past, so their `moved` blocks go in its unit. Undefined with none. */
export function movedFileOf({ renames = [] }: EnvCopy): string | undefined {
  const blocks = renames.filter(({ from }) => isStored(from)).map(movedBlock);
  return blocks.length > 0 ? fileOf(HEADING, ...blocks) : undefined;
}

/** A row for each new name. */
export function renameDrift({ copies }: CopySet): Drift[] {
  const all = copies.flatMap(({ renames = [] }) => renames);
  return [...new Map(all.map(({ from, to }) => [to, from]))].map(([to, from]) => ({
    subject: `the name of ${to}`,
    cells: copies.map(({ renames, items }) => {
      const old = renames?.find((each) => each.to === to)?.from ?? (items.has(to) ? to : '-');
      return old.startsWith('var.') ? old : old.slice(old.lastIndexOf('.') + 1);
    }),
    becomes: from.startsWith('var.')
      ? 'a local that reads the variable'
      : `${to.slice(to.lastIndexOf('.') + 1)}${isStored(to) ? ', by a moved block' : ''}`,
  }));
}
