import { dispatch } from './dispatch.ts';

/** Runs a command line, reports a failure, and resolves to the exit code. */
export function start(argv: readonly string[]): Promise<number> {
  hideExperimentalWarnings();
  // The terminal stops the engines, and the process ends when they have. A first error often causes more.
  let hasFailed = false;
  process.on('uncaughtException', (error) => {
    if (hasFailed) return;
    hasFailed = true;
    process.once('exit', () => (process.exitCode = 1));
    void report(error);
  });
  return dispatch(argv)
    .catch(report)
    .then((exitCode) => {
      if (exitCode > 128) setInterval(exitIfWritten, 300).unref();
      return exitCode;
    });
}

/** Such as undici's about SOCKS5. They are for those who chose the library, and would break a log of JSON lines. */
function hideExperimentalWarnings(): void {
  const printers = process.listeners('warning');
  process.removeAllListeners('warning').on('warning', (warning) => {
    if (warning.name !== 'ExperimentalWarning') for (const print of printers) print(warning);
  });
}

/** After a signal, a wait that the command gave up on but could not cancel would keep the process alive. */
function exitIfWritten(): void {
  if (process.stdout.writableLength + process.stderr.writableLength === 0) process.exit();
}

async function report(error: unknown): Promise<number> {
  const [{ reportFailure, wantsColors }, { shownFolder }] = await Promise.all([
    import('./terminal/terminal.ts'),
    import('../support/fs/tree-path.ts'),
  ]);
  return reportFailure(error, { cwd: shownFolder(), colors: wantsColors(false) });
}
