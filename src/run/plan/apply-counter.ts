import path from 'node:path';
import { changesBetween } from '../../engine/plan/applied.ts';
import {
  type Action,
  type ChangeCounts,
  countChanges,
  isDestructive,
  type PlanChanges,
  type ResourceChange,
} from '../../engine/plan/changes.ts';
import { ClosingLine } from '../../engine/plan/closing-line.ts';
import type { Plan } from '../../engine/plan/plan.ts';
import { instancesOf, type State } from '../../engine/state/state.ts';
import { installedModules } from '../../module/files.ts';
import { refactoringsIn } from '../../module/refactorings.ts';
import { messageOf } from '../../support/diagnostic.ts';
import { dataDirOf } from '../../workdir/init-record.ts';
import type { EngineCall } from '../calls/engine.ts';
import { UnsavedState } from '../calls/failures.ts';
import type { UnitEvents } from '../events/unit-events.ts';
import { EMPTY_PLAN } from '../events/unit-plan.ts';
import type { StateReader } from '../state/reader.ts';

/**
 * Tells the run what a unit's apply did, over all its attempts. A plan that is applied whole says so exactly. Without
 * one, the engine's closing line has the totals, and the states before and after have the rest. After a failure, only
 * the states are left.
 */
export class ApplyCounter {
  #before: Promise<State | null | undefined> | undefined;

  constructor(
    private readonly state: StateReader,
    private readonly events: UnitEvents,
    private readonly call: EngineCall,
  ) {}

  /** Call it between the hooks, which may choose the state. `plan` is the one that `apply` is given, if any. */
  async around(
    plan: Plan | undefined,
    apply: (onLine: (line: string) => void) => Promise<unknown>,
  ): Promise<void> {
    const isFirstAttempt = !this.#before;
    // A saved plan may be stale, and what has happened since it was made is not this apply's doing.
    const planned = this.call.command.savedPlan ? undefined : plan?.stateBefore();
    const before = await (this.#before ??= Promise.resolve(planned ?? this.#read()));
    const count = async (totals?: ChangeCounts): Promise<void> => {
      const changes = before === undefined ? undefined : await this.#changesSince(before);
      const resources = changes?.resources.flatMap((change) =>
        totals ? reconciled(change, totals) : change,
      );
      const counts = changes && resources && countChanges({ ...changes, resources });
      if (!plan) this.events.planned({ ...EMPTY_PLAN, ...changes, resources: resources ?? [] });
      this.events.applied(totals ? { counts: { ...counts, ...totals } } : { counts, inState: resources });
    };
    const closing = new ClosingLine('apply');
    await apply(closing.take).catch(async (error: unknown) => {
      // The backend does not know of all that was done.
      if (error instanceof UnsavedState) this.events.applied({});
      else await count();
      throw error;
    });
    if (!isFirstAttempt) await count();
    else if (plan) this.events.applied({ counts: countChanges(plan.changes) });
    // An engine may count two objects at one address as one.
    else
      await count(
        before?.content && instancesOf(before).some(({ deposed }) => deposed) ? undefined : closing.totals(),
      );
  }

  /** Null where there is none, and undefined where it cannot be read. No count is worth failing an apply for. */
  async #read(): Promise<State | null | undefined> {
    // That file may be left from an earlier apply.
    if (this.call.command.value('state-out')) return undefined;
    try {
      return (await this.state.current(this.call)) ?? null;
    } catch (error) {
      this.events.log('debug', `Cannot read the state to count changes: ${messageOf(error)}`);
      return undefined;
    }
  }

  async #changesSince(before: State | null): Promise<PlanChanges | undefined> {
    const after = await this.#read();
    if (after === undefined) return undefined;
    const { engine, command, cwd, env } = this.call;
    const modules = (): Map<string, string> => installedModules(cwd, dataDirOf(cwd, env)).set('', cwd);
    const changes = changesBetween(
      before,
      after,
      refactoringsIn(modules, path.basename(engine).includes('tofu')),
    );
    // In these modes an engine does no such thing, so the difference was there already, and it has only found it.
    const found: Action[] = command.isSet('refresh-only')
      ? ['update', 'replace', 'delete']
      : command.destroys
        ? ['update']
        : [];
    return (
      changes && { ...changes, resources: changes.resources.filter(({ action }) => !found.includes(action)) }
    );
  }
}

/** Two states also differ by what the engine only found. Where its totals rule a change out, that is not listed. */
function reconciled(change: ResourceChange, totals: ChangeCounts): ResourceChange | [] {
  // An import block with computed keys seems to cover every instance.
  if (change.action === 'import' && !totals.import) return { ...change, action: 'create' };
  if (change.action === 'update' && !change.also && totals.change === 0) return [];
  if (!isDestructive(change) || totals.destroy > 0) return change;
  return change.action === 'replace' && totals.add > 0 ? { ...change, action: 'create' } : [];
}
