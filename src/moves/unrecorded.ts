import path from 'node:path';
import { stateIn } from '../backends/common/backend-type.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import { isToolUnit } from '../config/tool.ts';
import { instancesOf, isBlank, type State } from '../engine/state/state.ts';
import { isLive } from '../engine/state/tombstone.ts';
import { MOVES_FILE, placeAfter, type RecordedMove } from '../graph/moves/moves.ts';
import { declaredIn, rootBlockOf } from '../module/declared.ts';
import type { Session } from '../run/unit/session.ts';
import { asFailure, Diagnostic, orElse } from '../support/diagnostic.ts';
import { relativePath } from '../support/fs/paths.ts';
import { fromFolder, suggestedStateCommand } from '../support/shell/suggested-command.ts';
import { moduleFolderOf } from '../workdir/location.ts';
import { storeAt, tryToPrepare, unitEnd } from './ends.ts';
import { formerEnd } from './former.ts';
import { vacatedFolders } from './vacated.ts';

/** For a shallow clone, which shows no rename. A storage that cannot be listed stops no plan. */
export async function refuseLikelyRename(
  session: Session,
  unit: UnitConfig,
  top: string,
  moves: readonly RecordedMove[],
): Promise<void> {
  const origins = await orElse([], vacatedFolders(session, unit, top));
  await refuseUnrecordedRename(session, unit, origins, moves, 'guess');
}

/**
 * Refuses to plan as new a unit that comes from one of `origins`, where its state still is. Git has shown those,
 * unless they are a `guess`.
 */
export async function refuseUnrecordedRename(
  session: Session,
  unit: UnitConfig,
  origins: readonly string[],
  moves: readonly RecordedMove[],
  guess?: 'guess',
): Promise<void> {
  const isRemoved = (dir: string): boolean =>
    moves.some(({ kind, from }) => kind === 'removal' && from === dir);
  // An entry with a mistyped `to` leads to no unit, and so accounts for nothing.
  const isRecorded = (dir: string): boolean => {
    const today = placeAfter(moves, dir);
    return isRemoved(dir) || isRemoved(today) || unit.loader.configAt(today) !== undefined;
  };
  const open = origins.filter((dir) => !isRecorded(dir));
  if (open.length === 0 || (await unit.resolve(isToolUnit))) return;
  const now = await unitEnd(session, unit.file.path);
  const own = await stateIn(await storeAt(now));
  if (own && !isBlank(own)) return;
  const { setup } = now.parts;
  const location = await now.parts.unit.resolve(() => setup.location());
  const prepared = await tryToPrepare(setup);
  const code = declaredIn(prepared?.workdir ?? moduleFolderOf(location));
  const found: { dir: string; cause: string; matches: number }[] = [];
  for (const dir of open) {
    try {
      const before = await formerEnd(session, now, {
        dir,
        since: [{ kind: 'folder', from: dir, to: unit.dir }],
      });
      const store = before && (await storeAt(before));
      const state = store && (await stateIn(store));
      if (!isLive(state)) continue;
      const blocks = blocksIn(state);
      const matches = blocks.filter((block) => code?.blocks.has(block) || code?.former.has(block)).length;
      // Git also takes one unit removed and another added for a rename, if their configs are alike.
      if (guess ? matches > blocks.length / 2 : matches > 0 || !prepared || !code || !state.content)
        found.push({ dir, matches, cause: `Its state is still at ${store?.shown}.` });
    } catch (error) {
      if (!guess) found.push({ dir, matches: 0, cause: `${asFailure(error).message}.` });
    }
  }
  const likeness = (dir: string): number =>
    dir.split(path.sep).filter((name) => unit.dir.split(path.sep).includes(name)).length;
  const [best, ...others] = found.sort((a, b) => b.matches - a.matches || likeness(b.dir) - likeness(a.dir));
  if (!best) return;
  const { cwd } = session.options;
  const places = [best.dir, unit.dir].map((dir) => fromFolder(cwd, dir));
  const otherOrigins = others.map(({ dir }) => relativePath(cwd, dir)).join(', ');
  throw new Diagnostic({
    summary: `${guess ? 'This unit may have been' : 'Git shows that this unit was'} renamed from ${relativePath(cwd, best.dir)}, and no move is recorded`,
    detail: `${best.cause} Without it, everything would be created again.${otherOrigins && ` It may also come from ${otherOrigins}.`}`,
    fix: [
      'Record the move, and commit that:',
      `  ${suggestedStateCommand(['mv', ...places], cwd)}`,
      'Or move the state now:',
      `  ${suggestedStateCommand(['backend', 'migrate', ...places], cwd, location.sourceFlag)}`,
      `If this is a new unit, ${guess ? 'run git fetch --unshallow, since this clone is too shallow to tell. Or ' : ''}record the removal of the other in ${MOVES_FILE}. See docs/refactoring.md.`,
    ].join('\n\n'),
  });
}

const blocksIn = (state: State): string[] =>
  (state.content ? instancesOf(state) : [])
    .filter(({ isManaged }) => isManaged)
    .map(({ address }) => rootBlockOf(address));
