import { checkOfPipeline } from '../../../app/ci/check.ts';
import { addToJobPage, type JobSystem, summaryOfJob } from '../../../app/ci/job.ts';
import { jobCommand, performJob } from '../../../app/ci/jobs.ts';
import { pipelineFile, readSetup } from '../../../app/ci/pipeline.ts';
import type { RunRequest } from '../../../app/request.ts';
import { EngineCommand } from '../../../engine/command/command.ts';
import type { CiSetup, System } from '../../../pipelines/pipeline.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag, readSwitch } from '../../flags/flag.ts';
import { runReporting, runRequest } from '../../flags/request.ts';
import { RUN_COMMAND_FLAGS } from '../../flags/tables.ts';
import { type Command, defineCommand, print } from '../../terminal/command.ts';
import { cwdOf, type Terminal, withTerminal } from '../../terminal/terminal.ts';
import { runCheck } from '../code/check.ts';

const SUMMARIES: Record<System, string> = {
  github: 'Print a GitHub Actions workflow that plans, applies in order and looks for drift',
  gitlab: 'Print a GitLab CI pipeline that plans, applies in order and looks for drift',
  atlantis: "Print atlantis.yaml, with each unit's watched files and place in the order",
};

export const ciCommand = (system: System): Command =>
  defineCommand({
    summary: SUMMARIES[system],
    flags: {
      write: flag.switch('Write it to its place in the repository', { env: [] }),
      check: flag.switch('Fail if the file in the repository is stale', { env: [] }),
    },
    variables: RUN_COMMAND_FLAGS,
    examples: [
      `terrafold ci ${system} --write --working-dir live`,
      `terrafold ci ${system} --check --working-dir live`,
    ],
    run: async (terminal, options) => {
      if (options.write && options.check)
        throw new Diagnostic({
          summary: '--write and --check do not go together',
          fix: 'Use one of them.',
        });
      const setup = readSetup(terminal.cwd);
      const request = runRequest(options, EngineCommand.of(['apply']), true);
      const mode = options.write ? 'write' : options.check ? 'check' : undefined;
      const text = await pipelineFile(terminal, system, setup, request, mode);
      if (!mode) print(text);
    },
  });

function checkJob(terminal: Terminal, system: JobSystem, setup: CiSetup, given: RunRequest): Promise<number> {
  const { env, request, strict } = checkOfPipeline(terminal.env, system, setup, given);
  return runCheck({ ...terminal, env }, request, { format: system === 'github' ? 'github' : 'text', strict });
}

export const ciJob = defineCommand({
  summary: 'Do one job of a generated pipeline. The pipeline calls this',
  operands: '<github | gitlab> <check | plan | report | drift | start | apply-NAME>',
  flags: {
    shard: flag.shard('Do this part of a plan or a search for drift'),
    stage: flag.text('name', 'Plan, or look for drift, in this stage', { env: [] }),
  },
  variables: RUN_COMMAND_FLAGS,
  examples: ['terrafold ci job github plan --shard 1/4', 'terrafold ci job gitlab apply-dev-vpc'],
  start: async (options, [system, task = '', ...more]) => {
    const isTask = /^(check|plan|report|drift|start|apply-[\w-]+)$/.test(task);
    if ((system !== 'github' && system !== 'gitlab') || !isTask || more.length > 0)
      throw new Diagnostic({
        summary: 'This is not a job of a pipeline',
        fix: 'See terrafold ci job --help.',
      });
    const setup = readSetup(cwdOf(options));
    const command = jobCommand(task);
    const request = runRequest(options, command, true);
    if (task === 'check')
      return withTerminal(options, (terminal) => checkJob(terminal, system, setup, request), {}, true);
    const shard = options.shard ?? { index: 1, count: 1 };
    const { stage } = options;
    const { part, summary } = summaryOfJob(setup, task, stage, shard);
    const summaryFile = [`${summary}.json`, `${summary}.md`];
    const appliesAll = (): boolean =>
      readSwitch(process.env.TERRAFOLD_APPLY_ALL || 'false', 'TERRAFOLD_APPLY_ALL');
    const perform = (terminal: Terminal): Promise<number> =>
      performJob(terminal, { system, task, stage, shard, setup, summary, request, appliesAll });
    const shown =
      task === 'drift'
        ? { shard: part, checksDrift: true }
        : { shard: undefined, progress: false, forwardStdout: false };
    const runsUnits = task !== 'start' && task !== 'report';
    const reporting = runsUnits ? { ...runReporting(options, command), summaryFile, ...shown } : {};
    // Nobody is there to be asked.
    const exitCode = await withTerminal(options, perform, reporting, true);
    addToJobPage(process.env, summary);
    return exitCode;
  },
});
