import type { RunRequest } from '../../../app/request.ts';
import { checkDrift, driftCommand } from '../../../app/run/drift.ts';
import { mergeOutputs } from '../../../app/run/merge-outputs.ts';
import { runUnits } from '../../../app/run/run-units.ts';
import { execInUnit } from '../../../app/run/selected/exec.ts';
import { typedCommand } from '../../../engine/command/typed.ts';
import { checkSummaryFiles } from '../../../report/summary/options.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag, type OptionsOf } from '../../flags/flag.ts';
import { projectRequest, runReporting, runRequest } from '../../flags/request.ts';
import {
  CONFIG_FLAGS,
  type GlobalOptions,
  RUN_COMMAND_FLAGS,
  RUN_FLAGS,
  SELECTION_FLAGS,
  STACK_FLAGS,
} from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';
import { type Terminal, withTerminal } from '../../terminal/terminal.ts';

export const run = defineCommand({
  summary: 'Run an engine command in this unit, or with --all in every unit',
  operands: '[--] <engine command> [arguments]',
  passesThrough: true,
  flags: RUN_COMMAND_FLAGS,
  examples: [
    'terrafold plan -out=tfplan',
    'terrafold run -- state list',
    'terrafold run --all -- plan -detailed-exitcode',
  ],
  start: (options, operands) => execute(options, operands, options.all),
});

export const runAll = defineCommand({
  summary: 'Run an engine command in every unit below this folder, in dependency order',
  operands: '<engine command> [arguments]',
  passesThrough: true,
  flags: { ...RUN_COMMAND_FLAGS, all: flag.switch() },
  examples: [
    'terrafold run-all plan',
    'terrafold run-all apply --working-dir prod --parallelism 4',
    'terrafold run-all destroy --non-interactive',
  ],
  start: (options, operands) => execute(options, operands, true),
});

export const stackRun = {
  ...runAll,
  summary: 'Generate the stacks below this folder, and run an engine command in every unit',
  examples: ['terrafold stack run plan', 'terrafold stack run apply --no-stack-generate'],
};

type Options = OptionsOf<typeof RUN_COMMAND_FLAGS> & GlobalOptions;

async function execute(options: Options, operands: readonly string[], all: boolean): Promise<number> {
  const request = runRequest(options, typedCommand(operands), all);
  if (!options.review || options.reviewed.length > 0) return start(options, request);
  const { withReview } = await import('../../../app/run/review.ts');
  const { planned, exitCode } = await withReview(request, process.env, (stage) => start(options, stage));
  if (!planned) process.stderr.write('\nNothing was applied, as the plan did not pass.\n');
  return exitCode;
}

function start(options: Options, request: RunRequest): Promise<number> {
  const many = request.selection !== undefined;
  if (options.shard && !many)
    throw new Diagnostic({
      summary: '--shard splits many units, and this command runs one',
      fix: 'Use run-all, or leave out --shard and TG_SHARD.',
    });
  checkSummaryFiles(options.summaryFile, many);
  const followsReview = options.review && request.command.is('appliesPlan');
  const isHeld = options.reviewed.length > 0;
  const canHold = many && request.command.is('hasPlan') && !options.noAutoApprove;
  const action = async (terminal: Terminal): Promise<number> => {
    if (options.changesOnly && !canHold)
      terminal.log(
        'warn',
        '--changes-only works only on run-all plan, apply and destroy, without --no-auto-approve',
      );
    if (isHeld) {
      const { heldToFiles } = await import('../../../app/run/reviewed.ts');
      return runUnits(terminal, await heldToFiles(terminal, request, options.reviewed));
    }
    if (!options.merge) return runUnits(terminal, request);
    const { json, exitCode } = await mergeOutputs(terminal, request);
    print(json);
    return exitCode;
  };
  return withTerminal(options, action, {
    ...runReporting(options, request.command),
    progress: !options.noAutoApprove,
    ...(!canHold && { changesOnly: false }),
    onlyRefreshes: options.changesOnly && request.command.completed(process.env).isSet('refresh-only'),
    followsReview,
    // A review plans every unit, whatever an earlier run has finished.
    offersResume: followsReview || !options.review,
    // After a no, the summary files keep the plans that were reviewed.
    args: followsReview ? undefined : request.command.args,
  });
}

const { parallelism, summaryFile, summaryDisable, allowSharedState, tfForwardStdout } = RUN_FLAGS;

export const drift = defineCommand({
  summary: 'Report what changed outside the code in every unit, and exit with 2 if anything did',
  operands: '[arguments of plan]',
  passesThrough: true,
  flags: {
    summaryFile,
    summaryDisable,
    parallelism,
    allowSharedState,
    tfForwardStdout,
    ...STACK_FLAGS,
    ...SELECTION_FLAGS,
    ...CONFIG_FLAGS,
  },
  examples: [
    'terrafold drift --working-dir prod',
    'terrafold drift --summary-file drift.md -lock-timeout=5m',
  ],
  start: (options, operands) => {
    const command = driftCommand(operands);
    checkSummaryFiles(options.summaryFile, true);
    const request = runRequest(options, command, true);
    const reporting = { ...runReporting(options, command), checksDrift: true };
    return withTerminal(options, (terminal) => checkDrift(terminal, request), reporting);
  },
});

export const exec = defineCommand({
  summary: "Run any program with this unit's inputs and credentials in its environment",
  operands: '-- <program> [arguments]',
  passesThrough: true,
  flags: { inDownloadDir: flag.switch("Run it in the working folder, not the unit's own"), ...CONFIG_FLAGS },
  examples: ['terrafold exec -- printenv TF_VAR_region', 'terrafold exec --in-download-dir -- tflint'],
  run: (terminal, options, [program, ...args]) => {
    if (!program)
      throw new Diagnostic({
        summary: 'There is no program to run',
        fix: 'Name one, as in: terrafold exec -- printenv',
      });
    const request = { program, args, inWorkdir: options.inDownloadDir };
    return execInUnit(terminal, projectRequest(options), request);
  },
});
