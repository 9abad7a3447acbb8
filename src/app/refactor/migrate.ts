import { undo } from '../../migrate/apply/undo.ts';
import { exclusively, migrate, type Mode } from '../../migrate/migrate.ts';
import type { Context, Request } from '../../migrate/model/context.ts';
import { Incomplete } from '../../migrate/model/refusals.ts';
import { realPath } from '../../support/fs/files.ts';
import type { FrontEnd } from '../front-end.ts';

interface MigrateRequest extends Request {
  readonly mode: Mode;
  readonly tfPath?: string;
}

/** `show` gets the account of the migration as it goes. Resolves to false if any set of copies was refused. */
export async function migrateCopies(
  frontEnd: FrontEnd,
  { mode, tfPath, ...request }: MigrateRequest,
  show: (text: string) => void,
): Promise<boolean> {
  const context = contextOf(frontEnd, tfPath);
  const run = (): Promise<void> => migrate(context, request, mode, show);
  try {
    await (mode === 'dry run' ? run() : exclusively(context, run));
    return true;
  } catch (error) {
    if (!(error instanceof Incomplete)) throw error;
    await frontEnd.report(error.problems.map((problem) => ({ problem })));
    show(`\n${error.outcome}\n`);
    return false;
  }
}

export function undoMigration(frontEnd: FrontEnd, tfPath: string | undefined): Promise<void> {
  const context = contextOf(frontEnd, tfPath);
  return exclusively(context, () => undo(context));
}

function contextOf({ cwd, env, processes, log }: FrontEnd, tfPath: string | undefined): Context {
  return { root: realPath(cwd), processes, env: { ...env }, log, tfPath };
}
