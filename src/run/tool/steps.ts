import type { MockUse } from '../../config/dependencies/mocks.ts';
import { NO_CHANGES } from '../../engine/plan/changes.ts';
import { ProcessFailure, Refusal, throwAsRefusal, TooEarly } from '../calls/failures.ts';
import type { Stage } from '../calls/hooks.ts';
import { accuracyOf } from '../plan/accuracy.ts';
import type { PlanOptions } from '../plan/gates.ts';
import { planFileOf } from '../plan/plan-file.ts';
import { type MadePlan, publishPlan } from '../plan/made-plan.ts';
import { clearPlan, recordPlan } from '../saved-plans/record.ts';
import { changesExitCode, type Tool } from './command.ts';
import { type Intent, intentJson, writeJson } from './intent.ts';

/** One plan, apply or destroy of a tool unit. */
export class ToolStep {
  constructor(
    private readonly tool: Tool,
    private readonly intent: Intent,
    private readonly stage: Stage,
    private readonly moduleVersion: string | undefined,
  ) {}

  /** Runs the `plan` command between its hooks. */
  async plan(mocks: readonly MockUse[], jsonPlan?: string, speculative?: boolean): Promise<MadePlan> {
    const { unit, hooks } = this.tool.needs;
    const { command } = this.stage;
    const saved = planFileOf(this.stage);
    if (saved) clearPlan(saved);
    const json = intentJson(this.intent);
    const inexactReason = await hooks.around(this.stage, async () => {
      const reason = await this.#runPlanCommand().catch((error: unknown) => {
        // A tool looks at real machines, and those that the planned outputs name may not exist yet.
        if (!speculative || !(error instanceof ProcessFailure)) throw error;
        throw new TooEarly({ summary: 'its plan command fails before its dependencies are applied' });
      });
      if (!saved) return reason;
      writeJson(saved, json);
      recordPlan(unit, saved, command.destroys, mocks, [], { moduleVersion: this.moduleVersion });
      return reason;
    });
    if (jsonPlan) writeJson(jsonPlan, json);
    const exitCode = inexactReason && command.isSet('detailed-exitcode') ? 2 : 0;
    return { ...this.#planOf(inexactReason), exitCode, mocks, saved };
  }

  /** Runs the `apply` or `destroy` command between its hooks, once the gates and the user have agreed. */
  apply({ gates, confirm }: PlanOptions): Promise<void> {
    const { needs } = this.tool;
    const { command } = this.stage;
    return needs.hooks.around(this.stage, async () => {
      const made = this.#planOf('its tool has no plan to check, only its command and inputs');
      if (gates?.length) await publishPlan(needs, made, accuracyOf(made), gates);
      if (!command.isSet('auto-approve') && !command.savedPlan) await this.#approve(confirm);
      await this.#run(this.intent.action);
    });
  }

  /** An engine shows its plan and asks. A tool may not, so we do. */
  async #approve(confirm: PlanOptions['confirm']): Promise<void> {
    const { action } = this.intent;
    if (!confirm) {
      const summary = `The ${action} command needs your approval, and there is no terminal to ask on`;
      throw new Refusal({ summary, fix: 'Pass -auto-approve.' });
    }
    await this.#runPlanCommand();
    await confirm(`Run the ${action} command of this unit?`).catch(throwAsRefusal);
  }

  /** Resolves to why changes cannot be ruled out, or to undefined when there are none. */
  async #runPlanCommand(): Promise<string | undefined> {
    const { tool, intent } = this;
    if (intent.action === 'destroy') return intent.words && "its tool's destroy command cannot be previewed";
    const onChanges = await tool.needs.unit.resolve(() => changesExitCode(tool.block()));
    const exitCode = await this.#run('plan', onChanges);
    if (exitCode === undefined) return 'its tool has no plan command';
    if (onChanges === undefined) return "only its tool's own output tells what would change";
    if (exitCode === onChanges) return "its tool has changes, which only the tool's own output lists";
    return undefined;
  }

  #run(action: Intent['action'] | 'plan', alsoFine?: number): Promise<number | undefined> {
    // Under `-json` our standard output is for programs, and a tool prints for people.
    const stdout = this.stage.command.isSet('json') ? 'aside' : 'result';
    return this.tool.run(action, this.stage, { stdout }, alsoFine);
  }

  #planOf(inexactReason: string | undefined): MadePlan {
    return {
      exitCode: 0,
      changes: inexactReason ? undefined : NO_CHANGES,
      readsOtherState: false,
      mocks: [],
      json: intentJson(this.intent),
      takesInput: () => true,
      tool: { inexactReason },
    };
  }
}
