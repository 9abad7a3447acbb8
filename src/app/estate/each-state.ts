import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { extraArguments } from '../../engine/command/extra-arguments.ts';
import { reportPathShortener } from '../../report/paths.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { forEachUnit } from '../select/each-unit.ts';
import { sharesDataDir } from '../session.ts';

export interface Answer<Row> {
  /** In the order of their units' paths. */
  readonly rows: ({ readonly unit: string } & Row)[];
  /** How many states gave an answer. */
  readonly read: number;
  readonly unread: { readonly unit: string; readonly reason: string }[];
  /** False too when a stack's units could not be found. */
  readonly complete: boolean;
}

/** Any of them may need an engine, and its memory. */
const STATES_AT_ONCE = 8;

/** Asks about the state of each selected unit, and reports those that fail. */
export async function askEachState<Row extends object>(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  ask: (parts: UnitParts, session: Session) => Promise<Row[]>,
): Promise<Answer<Row>> {
  const answers: Answer<Row>['rows'][] = [];
  const unread: Answer<Row>['unread'] = [];
  const look = async (parts: UnitParts, session: Session): Promise<void> => {
    const unit = relativePath(frontEnd.cwd, parts.unit.dir);
    try {
      if (await parts.unit.resolve(isToolUnit))
        return frontEnd.log('info', `${unit} is left out: it runs another tool, which keeps its own state.`);
      await refuseNamedStateFile(parts);
      answers.push((await ask(parts, session)).map((row) => ({ unit, ...row })));
    } catch (error) {
      unread.push({ unit, reason: reportPathShortener(frontEnd.cwd)(asFailure(error).problem.summary) });
      throw error;
    }
  };
  const parallelism = sharesDataDir(frontEnd.env) ? 1 : (request.schedule?.parallelism ?? STATES_AT_ONCE);
  const exitCode = await forEachUnit(frontEnd, request, 'state', look, { needsFolders: false, parallelism });
  return {
    rows: answers.flat().sort(byUnit),
    read: answers.length,
    unread: unread.sort(byUnit),
    complete: exitCode === 0,
  };
}

/** The backend's own file would be absent, and pass for an empty state. */
async function refuseNamedStateFile({ unit, state }: UnitParts): Promise<void> {
  const address = await state.address();
  if (address && !address.local) return;
  const apply = await unit.resolve((settings) =>
    EngineCommand.of(['apply']).completed(unit.env(), extraArguments(settings, 'apply')),
  );
  if (apply.value('state') === undefined) return;
  throw new Diagnostic({
    summary: 'Cannot tell where the state is, since apply is given -state',
    fix: 'Name the file in the path of a local backend instead.',
  });
}

const byUnit = (a: { unit: string }, b: { unit: string }): number =>
  Number(a.unit > b.unit) - Number(a.unit < b.unit);
