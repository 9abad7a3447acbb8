import path from 'node:path';
import { isBarredFrom } from '../../config/dependencies/mock-outputs.ts';
import type { MockUse } from '../../config/dependencies/mocks.ts';
import type { Section } from '../../config/schema/section.ts';
import { type EngineCommand, VARIABLE_FLAGS } from '../../engine/command/command.ts';
import { type CleanupStack, withCleanup } from '../../support/cleanup.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { ProcessFailure } from '../calls/failures.ts';
import { describeToolRun, type Description } from '../history/fingerprint.ts';
import { UnitHistory } from '../history/unit-history.ts';
import type { Executed, MadePlan } from '../plan/made-plan.ts';
import { beyondTool, refuseUnknownFlags, Tool } from '../tool/command.ts';
import { intentOf, intentText, savedIntent, writeInputs } from '../tool/intent.ts';
import { outputsText, readToolOutputs } from '../tool/outputs.ts';
import { ToolStep } from '../tool/steps.ts';
import { type Admitted, excludedBy, succeeded, type UnitOptions } from './execution.ts';
import { hasEmptyState } from './inspect.ts';
import type { Session, UnitParts } from './session.ts';

const SUCCEEDED = succeeded({});

/** Pipelines run these in every unit before a plan. */
const PRELUDES = ['init', 'get', 'validate'];

/** Runs a command in a unit with a `tool` block. */
export async function runTool(
  session: Session,
  parts: UnitParts,
  admitted: Admitted,
  options: UnitOptions,
): Promise<Executed> {
  const { unit, typed, events, hooks, children, setup } = parts;
  const { command, mocks } = admitted;
  const tool = new Tool(parts);
  const { range } = await unit.resolve(() => tool.block());
  const beyond = await unit.resolve(() => beyondTool(unit, typed));
  if (beyond) {
    if (!PRELUDES.includes(beyond)) {
      const summary = `This unit runs a tool of its own, which has no ${beyond}`;
      const fix = 'Such a unit takes plan, apply, destroy and output, each as a whole.';
      throw new Diagnostic({ summary, fix, range });
    }
    events.log('info', `This unit runs a tool of its own, which needs no ${beyond}`);
    return SUCCEEDED;
  }
  if (command.name !== 'show') refuseUnknownFlags(typed);
  if (VARIABLE_FLAGS.some((flag) => typed.value(flag) !== undefined))
    events.log('warn', "-var and -var-file do not reach a tool. It gets the unit's inputs alone.");

  const mocked = command.destroys && (await unit.resolve(() => mockAimedAt(tool.block(), command, mocks)));
  if (mocked) {
    if (command.name === 'plan' || !(await hasEmptyState(session, unit))) throw refusalToDestroy(mocked);
    events.log('info', 'There is nothing to destroy');
    return SUCCEEDED;
  }

  const run = async (): Promise<Executed> => {
    await hooks.configRead('');
    if (command.is('hasPlan'))
      return withCleanup((cleanup) => planOrApply(session, tool, admitted, options, cleanup));
    const shown = path.resolve(unit.dir, command.operands[0] ?? '');
    const text =
      command.name === 'output'
        ? outputsText(await readToolOutputs(parts), command)
        : intentText(await unit.resolve(() => savedIntent(tool.block(), shown)), command);
    children.print('tool', text);
    return SUCCEEDED;
  };
  return setup.locked(run).catch((error: unknown) => {
    // As our exit code, a tool's 2 would say "succeeded, with changes".
    if (!(error instanceof ProcessFailure) || error.ended.exitCode !== 2) throw error;
    throw new ProcessFailure(error.problem, { ...error.ended, exitCode: 1 });
  });
}

async function planOrApply(
  { keyedDigest }: Session,
  tool: Tool,
  { command, mocks, plan }: Admitted,
  options: UnitOptions,
  cleanup: CleanupStack,
): Promise<Executed> {
  const { unit, events, rules, setup } = tool.needs;
  const intent = plan
    ? await unit.resolve(() => savedIntent(tool.block(), plan.file))
    : await intentOf(unit, tool, command.destroys ? 'destroy' : 'apply');
  if (!intent.words) {
    events.log('warn', 'Its tool has no destroy command, so whatever that made is left as it is.');
    if (command.name !== 'plan')
      return options.inRun ? { outcome: excludedBy('no destroy command') } : SUCCEEDED;
  }
  const location = await setup.prepare();
  const describe = (): Promise<Description> =>
    unit.resolve(() => describeToolRun(unit, location, tool.stage(command), intent.words ?? []));
  // Its state is hidden from us, so only `--resume` can skip it, and never its plan.
  const history = command.is('writesState')
    ? new UnitHistory(
        { location, command, describe },
        { finished: options.finished },
        keyedDigest,
        events.log,
      )
    : undefined;
  const skipped = await history?.skipped();
  if (skipped) return { outcome: skipped };
  history?.start(cleanup);

  const inputs = writeInputs(unit.dir, intent, cleanup);
  const stage = await unit.resolve(() => tool.stage(command, { TERRAFOLD_INPUTS: inputs }));
  const step = new ToolStep(tool, intent, stage, location.moduleVersion);
  let made: MadePlan | undefined;
  const rescue = await rules.recover(async () => {
    if (command.name === 'plan') made = await step.plan(mocks, options.jsonPlan, options.speculative);
    else await step.apply(options);
  });
  const executed = succeeded({ exitCode: made?.exitCode, made }, rescue);
  return history?.finish(executed) ?? executed;
}

/** An engine destroys what its state lists, so mocks do no harm there. A tool destroys whatever its inputs name. May suspend. */
function mockAimedAt(tool: Section, command: EngineCommand, mocks: readonly MockUse[]): MockUse | undefined {
  if ((command.name === 'plan' && command.value('out') === undefined) || !tool.value('destroy'))
    return undefined;
  return mocks.find(({ mock }) => isBarredFrom(mock, 'destroy'));
}

function refusalToDestroy({ place, mock, range }: MockUse): Diagnostic {
  return new Diagnostic({
    summary: `Refusing to destroy with a mock: ${place} would come from the mock_outputs of dependency "${mock.block.name}"`,
    detail: 'The destroy command would be aimed at a made-up value.',
    fix: 'If that is meant, add "destroy" to mock_outputs_allowed_terraform_commands.',
    range,
  });
}
