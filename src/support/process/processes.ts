import { existsSync } from 'node:fs';
import { Diagnostic } from '../diagnostic.ts';
import type { Environment } from '../environment.ts';
import { ignoreFsErrors } from '../fs/files.ts';
import { isShortage } from '../system-errors.ts';
import { keepPace } from './pace.ts';

/** Where a child's output goes: straight to our own stream, or to a function that takes text as it comes. */
export type OutputSink = 'inherit' | ((text: string) => void);

/** Our standard output, for a child that would not notice a failed write, as an engine does not. */
export const checkedStdout = (): OutputSink =>
  process.stdout.isTTY ? 'inherit' : (text) => void process.stdout.write(text);

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** The child's whole environment. */
  readonly env: Environment;
  /** Whether the child reads our standard input. */
  readonly interactive?: boolean;
  /**
   * Keeps the child attached to our terminal, where it can ask for a passphrase or an MFA code. The
   * terminal then signals it directly, so this is not for a process that writes state.
   */
  readonly mayPrompt?: boolean;
  /** The child must be able to finish even if we are killed. This costs a second process. */
  readonly writesState?: boolean;
}

export interface Captured {
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** After a hang-up nothing new starts, but what runs is left to finish. */
export type StopSignal = 'SIGINT' | 'SIGTERM' | 'SIGHUP';

/** Thrown in place of starting a process once the user has asked us to stop. */
export class Interrupted extends Error {}

/** Starts every child process of one invocation, and passes stop signals on to each exactly once. */
export class Processes {
  readonly #running = new Set<(signal: StopSignal) => void>();
  readonly #abort = new AbortController();
  #stoppedBy: StopSignal | undefined;

  /** Aborts on the first stop, with `Interrupted` as its reason. */
  readonly stopped: AbortSignal = this.#abort.signal;

  get stoppedBy(): StopSignal | undefined {
    return this.#stoppedBy;
  }

  stop(signal: StopSignal): void {
    this.#stoppedBy ??= signal;
    this.#abort.abort(new Interrupted());
    if (signal !== 'SIGHUP') for (const forward of this.#running) forward(signal);
  }

  /** Resolves to the exit code, or to 128 plus the number of the signal that ended the child. */
  async run(command: Command, stdout: OutputSink, stderr: OutputSink): Promise<number> {
    const [{ execa }, { constants }, { lockEnvironment, shareLocks }, { standBy }, { trySpawn }] =
      await Promise.all([
        import('execa'),
        import('node:os'),
        import('../lock/lock.ts'),
        import('./drain.ts'),
        import('./spawn-error.ts'),
      ]);
    if (this.#stoppedBy) throw new Interrupted();
    if (
      [command.program, ...command.args, ...Object.values(command.env)].some((text) => text?.includes('\0'))
    ) {
      throw new Diagnostic({
        summary: `Cannot run "${command.program}": an argument or variable holds a NUL character`,
        fix: 'Remove it, or encode the value with base64encode().',
      });
    }
    const sharesTerminal =
      process.platform === 'win32' || (command.mayPrompt === true && process.stdin.isTTY);
    const spawned = trySpawn(() =>
      execa(command.program, command.args, {
        cwd: command.cwd,
        env: { ...command.env, ...lockEnvironment() },
        extendEnv: false,
        stdin: command.interactive ? 'inherit' : 'ignore',
        stdout: stdout === 'inherit' ? 'inherit' : 'pipe',
        stderr: stderr === 'inherit' ? 'inherit' : 'pipe',
        buffer: false,
        reject: false,
        // In our process group the child would get a Ctrl-C twice, and an engine aborts on the second.
        detached: !sharesTerminal,
        // Either kill could cut a state write short.
        cleanup: false,
        forceKillAfterDelay: false,
      }),
    );
    if ('failure' in spawned) throw await spawned.failure;
    const { child } = spawned;
    const pipes = [child.stdout, child.stderr].flatMap((pipe) => pipe ?? []);
    const endings =
      child.pid === undefined
        ? []
        : [shareLocks(child.pid), ...(command.writesState ? [standBy(pipes)] : [])];
    if (stdout !== 'inherit') child.stdout?.setEncoding('utf8').on('data', stdout);
    if (stderr !== 'inherit') child.stderr?.setEncoding('utf8').on('data', stderr);
    for (const pipe of pipes) keepPace(pipe, [process.stdout, process.stderr], this.stopped);

    const interruptGroup = (): void => {
      const { pid } = child;
      // A group that has just ended refuses the signal, which must still reach the other children.
      if (pid !== undefined && !sharesTerminal) ignoreFsErrors(() => process.kill(-pid, 'SIGINT'));
    };
    // What a shell or git has started would hold our pipes open. A state's writer may have been told already.
    const interruptLeftovers = (): void => {
      if (!command.writesState) interruptGroup();
    };
    const forward = (signal: StopSignal): void => {
      if (child.exitCode !== null || child.signalCode !== null) return interruptLeftovers();
      // Providers ignore SIGINT but die of SIGTERM, so only SIGINT goes to the whole group.
      if (signal === 'SIGINT') return interruptGroup();
      child.kill(signal);
      void child.once('exit', interruptLeftovers);
    };
    this.#running.add(forward);
    const result = await child;
    this.#running.delete(forward);
    for (const end of endings) end();

    if (result.signal) return 128 + constants.signals[result.signal];
    // Callers take a program that cannot run for one that is not installed.
    if (isShortage(result.code)) throw result.cause;
    if (result.exitCode === undefined) throw cannotStart(command, result.code, result.originalMessage);
    return result.exitCode;
  }

  async capture(command: Command): Promise<Captured> {
    let stdout = '';
    let stderr = '';
    const exitCode = await this.run(
      command,
      (text) => (stdout += text),
      (text) => (stderr += text),
    );
    return { exitCode, stdout, stderr };
  }
}

/** In Terragrunt's words, which users' patterns in `on_errors` and `errors` were written for. */
function causeOf(program: string, code: string | undefined): string | undefined {
  if (code === 'EACCES') return `fork/exec ${program}: permission denied`;
  if (code !== 'ENOENT') return undefined;
  return /[\\/]/.test(program)
    ? `fork/exec ${program}: no such file or directory`
    : `exec: "${program}": executable file not found in $PATH`;
}

function cannotStart(
  { program, cwd }: Command,
  code: string | undefined,
  message: string | undefined,
): Diagnostic {
  const fix = /^[\w.-]+ /.test(program)
    ? 'No shell splits it, so give each argument as a string of its own.'
    : 'Check that it is installed and on PATH.';
  const summary = `Cannot run "${program}"`;
  // The system blames the program for a folder that is missing.
  if (!existsSync(cwd)) return new Diagnostic({ summary, detail: `chdir ${cwd}: no such file or directory` });
  return new Diagnostic({
    summary,
    detail: causeOf(program, code) ?? message,
    fix: code === 'EACCES' ? 'Make the file executable.' : fix,
  });
}
