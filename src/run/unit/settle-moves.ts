import type { EngineCommand } from '../../engine/command/command.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { withPreviewCopy } from '../../workdir/preview/copy.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import { endsOf } from '../events/unit-plan.ts';
import { accuracyOf } from '../plan/accuracy.ts';
import { approve, planOfApply } from '../plan/apply-step.ts';
import { type Executed, publishPlan } from '../plan/made-plan.ts';
import { MOVE_FIRST } from '../saved-plans/record.ts';
import { type PendingMoves, withStateInCopy } from '../state/pending.ts';
import type { UnitOptions } from './execution.ts';
import type { Session, UnitParts } from './session.ts';

/** Runs a command in the unit's working folder, with more options. */
type Run = (command: EngineCommand, more: UnitOptions) => Promise<Executed>;

/** An apply makes the unit's pending moves here. Resolves to what the command has to know of them. */
export async function settleMoves(
  session: Session,
  parts: UnitParts,
  command: EngineCommand,
  { gates = [], confirm }: UnitOptions,
  run: Run,
): Promise<UnitOptions> {
  if (!command.is('comparesState') && command.name !== 'output') return {};
  const pending = await session.options.findPending?.(session, parts.unit);
  if (!pending) return {};
  for (const move of pending.moves) {
    const [from, to] = endsOf(move, (unit) => relativePath(session.options.cwd, unit));
    parts.events.log('info', `A move is pending, from ${from} to ${to}`);
  }
  if (!command.is('writesState')) return { pending };
  if (command.savedPlan) throw new Diagnostic(MOVE_FIRST);
  if (!command.is('appliesPlan'))
    throw new Diagnostic({
      summary: `${command.name} would write to a state that is about to move`,
      fix: `Make the move first:\n\n  ${suggestedStateCommand(['apply'], parts.unit.dir)}`,
    });

  const asks = !command.isSet('auto-approve');
  // A plan that is refused must leave the states as they are.
  if (asks || gates.length > 0) {
    const { made } = await run(planOfApply(command), { pending });
    if (!made) throw new Diagnostic({ summary: 'Nothing was moved, since the plan failed' });
    await publishPlan(parts, made, accuracyOf(made), gates);
    if (asks) await approve(confirm, 'Make the pending moves?');
  }
  await pending.carryOut();
  return { moved: pending.moves };
}

/** Runs a command that only reads, on the state as the moves will leave it. */
export function asIfMoved<T>(
  engine: Engine,
  call: EngineCall,
  { state }: PendingMoves,
  run: (step: EngineCall) => Promise<T>,
): Promise<T> {
  return withPreviewCopy(call, new Map(), ({ cwd, env }) => {
    const step = { ...call, cwd, env: { ...call.env, ...env } };
    return withStateInCopy(engine, step, state, () => run(step));
  });
}
