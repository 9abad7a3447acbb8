import path from 'node:path';
import { MovesHistory } from '../graph/moves/history.ts';
import { movesFileFor } from '../graph/moves/moves.ts';
import { renamedFrom } from '../graph/moves/renames.ts';
import { Session, type SessionOptions } from '../run/unit/session.ts';
import type { Environment } from '../support/environment.ts';
import type { Project } from './project.ts';
import type { RunRequest } from './request.ts';

type SessionUse = Pick<
  SessionOptions,
  'showsConfigOnly' | 'skipUnchanged' | 'allowSharedState' | 'announcesSecrets'
>;

/** For use cases that run engines, or may need to for a dependency's outputs. */
export async function withSession<T>(
  { loader, emit, locations, cwd, sessionRequest }: Project,
  use: SessionUse,
  action: (session: Session) => Promise<T>,
): Promise<T> {
  const defaults = { engine: {}, providers: {}, bootstrap: {}, workdirs: {} };
  const session = new Session(loader, emit, {
    cwd,
    locations,
    findPending,
    ...defaults,
    ...sessionRequest,
    ...use,
  });
  return action(session).finally(() => session.close());
}

/** The session of a run of engine commands. */
export function withRunSession<T>(
  project: Project,
  { history, safeguards, plans }: RunRequest,
  action: (session: Session) => Promise<T>,
): Promise<T> {
  const use = {
    skipUnchanged: history?.skipUnchanged,
    allowSharedState: safeguards?.allowSharedState,
    announcesSecrets: plans?.detailed,
  };
  return withSession(project, use, action);
}

/** An engine notes its backend in that folder, so one unit's `init` would point another's engine at the wrong state. */
export const sharesDataDir = (env: Environment): boolean => path.isAbsolute(env.TF_DATA_DIR ?? '');

const findPending: SessionOptions['findPending'] = async (session, unit, only) => {
  const file = await movesFileFor(session.loader, unit.dir);
  const pending =
    file && (await (await import('../moves/pending.ts')).pendingMovesOf(session, unit, file, only));
  if (pending || only || !['plan', 'apply'].includes(unit.context.command)) return pending;
  const history = MovesHistory.of(session.loader, unit.dir);
  const [origins, isShallow] = await Promise.all([
    renamedFrom(session.loader, unit.dir),
    history?.isShallow(),
  ]);
  if (origins.length === 0 && !isShallow) return undefined;
  const { refuseLikelyRename, refuseUnrecordedRename } = await import('../moves/unrecorded.ts');
  const moves = file?.moves ?? [];
  await refuseUnrecordedRename(session, unit, origins, moves);
  if (history && isShallow) await refuseLikelyRename(session, unit, history.top, moves);
  return undefined;
};
