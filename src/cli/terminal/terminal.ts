import path from 'node:path';
import { AlreadyReported, type Approval, type FrontEnd } from '../../app/front-end.ts';
import { createReporter, type ReporterOptions } from '../../report/live/reporter.ts';
import type { ProblemOptions } from '../../report/problem.ts';
import { printable } from '../../report/text.ts';
import { ProcessFailure } from '../../run/calls/failures.ts';
import { Diagnostic, messageOf, type Problem } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { currentFolder } from '../../support/fs/tree-path.ts';
import type { Log } from '../../support/log.ts';
import { Interrupted, Processes } from '../../support/process/processes.ts';
import { readAnswer } from '../../support/process/prompt.ts';
import { noteGivenFlags } from '../../support/shell/suggested-command.ts';
import { systemProblem } from '../../support/system-errors.ts';
import type { GlobalOptions } from '../flags/tables.ts';
import { forwardSignals } from './signals.ts';

export interface Terminal extends FrontEnd {
  /** For messages, which go to standard error. */
  readonly colors: boolean;
  /** For what a command prints, which may go to a pipe. */
  readonly stdoutColors: boolean;
}

const SIGNAL_EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** Sets up messages and signals around a command, and turns its failure into a message and an exit code. */
export async function withTerminal(
  options: GlobalOptions,
  action: (terminal: Terminal) => Promise<number>,
  reporting: Partial<ReporterOptions> = {},
  nonInteractive = options.nonInteractive,
): Promise<number> {
  const cwd = cwdOf(options);
  noteGivenFlags({ ...options, folder: cwd });
  const colors = wantsColors(options.noColor);
  const { env, stdout, stderr } = process;
  const stdoutColors = colors && (stdout.isTTY || Boolean(env.FORCE_COLOR));
  const { logLevel, logFormat, logCustomFormat, logDisable, logShowAbsPaths: showAbsPaths } = options;
  const logging = { logLevel, logFormat, logCustomFormat, logDisable, showAbsPaths };
  const reporter = createReporter({ ...logging, ...reporting, cwd, colors, stdout, stderr });
  const { emit } = reporter;
  const log: Log = (level, message) => emit({ type: 'message', level, message });
  const processes = new Processes();
  const stopForwarding = forwardSignals(processes, log);

  const report: FrontEnd['report'] = async (problems, from = cwd) => {
    if (problems.length === 0) return;
    const { renderProblems } = await import('../../report/problem.ts');
    stderr.write(renderProblems(problems, { cwd: from, colors }));
  };
  const ask: Approval['confirm'] = (question, preface) => confirm(question, preface, processes.stopped);
  const approval: Approval = {
    confirm: nonInteractive ? undefined : ask,
    // Node.js sets up stdin when it is first touched, which most commands can do without.
    get confirmForEngine() {
      return process.stdin.isTTY ? ask : undefined;
    },
    showOrder: async (groups, command, finished) => {
      if (nonInteractive && ((logFormat ?? 'pretty') !== 'pretty' || logDisable)) return;
      const { renderOrder } = await import('../../report/run/order.ts');
      stderr.write(`${renderOrder(groups, command, { cwd, colors }, finished)}\n`);
    },
  };
  const exitCode = await action({ cwd, env, colors, stdoutColors, processes, emit, log, report, approval })
    .finally(() => reporter.close())
    .catch((error: unknown) => reportFailure(error, { cwd, colors }));
  // A review is two runs, and the second forwards for itself.
  if (!processes.stoppedBy) stopForwarding();
  return processes.stoppedBy ? SIGNAL_EXIT_CODES[processes.stoppedBy] : exitCode;
}

/** The folder that a command works in. */
export function cwdOf(options: GlobalOptions): string {
  const cwd = path.resolve(currentFolder(), options.workingDir ?? '.');
  if (!isDirectory(cwd))
    throw new Diagnostic({
      summary: `The folder ${cwd} does not exist`,
      fix: 'Check --working-dir and TG_WORKING_DIR.',
    });
  return cwd;
}

export function wantsColors(noColor: boolean): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return (
    !noColor && !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : process.stderr.isTTY && TERM !== 'dumb')
  );
}

async function confirm(
  question: string,
  preface: readonly string[] | undefined,
  stopped: AbortSignal,
): Promise<void> {
  if (!process.stdin.isTTY) {
    throw new Diagnostic({
      summary: 'Nothing was run: this needs your approval, and there is no terminal to ask on',
      fix: 'Pass --non-interactive to approve in advance.',
    });
  }
  if (preface) process.stderr.write(['', ...preface].map((line) => `${printable(line)}\n`).join(''));
  const answer = await readAnswer(
    stopped,
    () => process.stderr.write(`${question} (y/n) `),
    () => process.stderr.write('\n'),
  );
  stopped.throwIfAborted();
  if (!/^y(es)?$/i.test(answer ?? ''))
    throw new Diagnostic({ summary: 'Nothing was run, as you did not approve' });
}

/** Prints why a command ended, and returns the exit code. */
export async function reportFailure(error: unknown, options: ProblemOptions): Promise<number> {
  if (error instanceof Interrupted || error instanceof AlreadyReported) return 1;
  const { renderProblem } = await import('../../report/problem.ts');
  const ofChild = error instanceof ProcessFailure;
  if (!ofChild || !error.selfExplanatory) process.stderr.write(renderProblem(problemOf(error), options));
  return ofChild ? error.ended.exitCode : 1;
}

function problemOf(error: unknown): Problem {
  if (error instanceof Diagnostic) return error.problem;
  return (
    systemProblem(error) ?? {
      summary: `Terrafold has a bug: ${messageOf(error)}`,
      detail: error instanceof Error ? error.stack : undefined,
      fix: 'Please report this, with the command that you ran.',
    }
  );
}
