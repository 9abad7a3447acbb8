import type { Emit, RunEvent } from '../../run/events/events.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { type Channel, createLogWriter, type LogOptions } from '../log/writer.ts';
import { sharedFolder } from '../paths.ts';
import type { Summary, SummaryOptions } from '../summary/summary.ts';
import { RunRecord, type UnitRecord } from '../run/record.ts';
import type { ReportFileOptions } from '../run/report-file.ts';
import { describeOutcome, durationOf } from '../run/wording.ts';
import { printable } from '../text.ts';
import { errorsOf, resumeHint } from './ending.ts';
import { hasNothingToShow, HeldOutput, type HoldOptions } from './held-output.ts';
import type { Progress } from './progress.ts';

export interface ReporterOptions extends LogOptions, ReportFileOptions, SummaryOptions, HoldOptions {
  readonly stdout: NodeJS.WriteStream;
  readonly stderr: NodeJS.WriteStream;
  readonly colors: boolean;
  /** Whether a terminal may show live progress. Turn it off when a child writes to the terminal itself. */
  readonly progress?: boolean;
  readonly summaryDisable?: boolean;
  /** The command takes `--resume`. */
  readonly offersResume?: boolean;
  /** The engine's command has `-refresh-only`. */
  readonly onlyRefreshes?: boolean;
  /** Absolute, or relative to `cwd`. */
  readonly summaryFile?: readonly string[];
  /** The engine's arguments. With them, the summary files are written even if the run never starts. */
  readonly args?: readonly string[];
  /** Milliseconds since the epoch. */
  readonly now?: () => number;
}

export interface Reporter {
  readonly emit: Emit;
  /** After a run, prints its summary and errors and writes its report. Call it once, also after a failure. */
  close(): Promise<void>;
}

/** What only a run of many units needs is imported once it starts, to keep a single command's start-up short. */
export function createReporter(options: ReporterOptions): Reporter {
  const { cwd, stdout, stderr, colors, now = Date.now, summaryFile = [] } = options;
  const relativeName = (unit: string): string => relativePath(cwd, unit);
  const nameOf = options.showAbsPaths ? String : relativeName;
  const forPeople = (options.logFormat ?? 'pretty') === 'pretty' && !options.logCustomFormat;
  let run: RunRecord | undefined;
  let progress: Progress | undefined;
  let progressLoaded: Promise<void> | undefined;
  let held: (() => void)[] | undefined;
  /** On a terminal, units are named from here. */
  let shared = cwd;

  const isRead = (stream: NodeJS.WriteStream): boolean => forPeople && stream.isTTY;
  const widthOf = (stream: NodeJS.WriteStream): number | undefined =>
    (isRead(stream) && stream.columns) || undefined;
  const shortName = options.showAbsPaths ? String : (unit: string): string => relativePath(shared, unit);
  const shownName = isRead(stderr) ? shortName : nameOf;
  const sharedLine = (): string =>
    shared !== cwd && isRead(stderr) ? `Units in ${printable(relativeName(shared))}/\n` : '';

  const channel = (stream: NodeJS.WriteStream): Channel => ({
    // With only stdout redirected, the colours were meant for the terminal.
    colors: colors && (stream.isTTY || !stderr.isTTY),
    shortName: isRead(stream) ? shortName : undefined,
    write: (text) => {
      progress?.hide();
      if (held) held.push(() => stream.write(text));
      else stream.write(text);
    },
  });
  const log = createLogWriter(options, channel(stdout), channel(stderr), now);
  const output = new HeldOutput(
    { changesOnly: options.changesOnly, followsReview: options.followsReview && forPeople },
    (event, time) => log.write(event, time),
  );
  const isQuiet = (record: UnitRecord): boolean =>
    options.changesOnly === true && hasNothingToShow(record, options.onlyRefreshes === true);

  const startProgress = (record: RunRecord): void => {
    // A program that reads our stdout may print to the same terminal, where a redraw would erase its lines.
    const isTerminal = stdout.isTTY && stderr.isTTY && stderr.columns > 0 && process.env.TERM !== 'dumb';
    if (!isTerminal || !forPeople || options.logDisable || options.progress === false) return;
    progressLoaded = import('./progress.ts').then(({ showProgress }) => {
      if (record.endedAt === undefined && !held)
        progress ??= showProgress(record, stderr, now, { colors, nameOf: shortName });
    });
  };

  const announceEnd = (unit: string): void => {
    const record = run?.get(unit);
    const duration = record && durationOf(record);
    if (!duration || isQuiet(record)) return;
    const message = `${describeOutcome(record.outcome, shownName)} after ${duration}`;
    log.write({ type: 'message', unit, level: 'info', message });
  };

  const emit = (event: RunEvent): void => {
    if (event.type === 'run-started') {
      const { args, units, graph, origins, removed } = event;
      run = new RunRecord(args, units, now(), {
        graph,
        origins,
        removed,
        keepsPlans: summaryFile.length > 0,
      });
      if (!options.showAbsPaths) shared = sharedFolder(cwd, units);
      if (!options.logDisable && sharedLine()) stderr.write(sharedLine());
      startProgress(run);
    }
    if (event.type === 'question') {
      for (const write of held ?? []) write();
      held = undefined;
      // A redraw would erase the question.
      progress?.stop();
      progress = undefined;
      if (event.open) {
        output.show(event.unit);
        held = [];
      } else if (run) startProgress(run);
    }
    run?.take(event, now());
    const record = 'unit' in event && event.unit !== undefined ? run?.get(event.unit) : undefined;
    if (record && event.type === 'unit-ended') output.end(record, isQuiet(record));
    if (record && !record.outcome) output.take(record.unit, event, now());
    else log.write(event);
    if (event.type === 'unit-ended') announceEnd(event.unit);
    if (event.type === 'run-ended') progress?.stop();
  };

  const printSummary = async (summary: Summary, { units }: RunRecord): Promise<void> => {
    const { findingMessages, renderForTerminal } = await import('../summary/terminal.ts');
    const omitted = new Set(units.filter(isQuiet).map(({ unit }) => shownName(unit)));
    const layout = { columns: widthOf(stderr), omitted };
    const heading = sharedLine() && `${sharedLine()}\n`;
    if (forPeople) return void stderr.write(`\n${heading}${renderForTerminal(summary, colors, layout)}`);
    for (const message of [...findingMessages(summary), summary.totals])
      log.write({ type: 'message', level: 'info', message });
  };

  const summarise = async (record: RunRecord, name: (unit: string) => string = shownName): Promise<Summary> =>
    (await import('../summary/summary.ts')).summaryOf(record, name, options);

  const printErrors = async (record: RunRecord): Promise<void> => {
    for (const text of await errorsOf(record, { cwd, colors: colors && forPeople, columns: widthOf(stderr) }))
      stderr.write(forPeople ? `\n${text}` : log.formatError(text.trimEnd()));
    const hint = options.offersResume && forPeople && !options.logDisable && resumeHint(record);
    if (hint) stderr.write(`\n${hint}\n`);
  };

  const close = async (): Promise<void> => {
    if (run && run.endedAt === undefined) emit({ type: 'run-ended' });
    await progressLoaded;
    output.flush();
    log.flush();
    const summary = run && (await summarise(run));
    if (run && summary && !options.summaryDisable) await printSummary(summary, run);
    if (run) await printErrors(run);
    // A file that an earlier run left must not pass for this one's.
    const record = run ?? (options.args && new RunRecord(options.args, [], now()));
    if (record && summaryFile.length > 0) {
      const { writeSummaryFiles } = await import('../summary-files/files.ts');
      const portable =
        summary && shownName === relativeName ? summary : await summarise(record, relativeName);
      await writeSummaryFiles(portable, summaryFile, cwd);
    }
    if (!run || (!options.reportFile && !options.reportSchemaFile)) return;
    const { writeReportFiles } = await import('../run/report-file.ts');
    await writeReportFiles(run, options);
  };

  return { emit, close };
}
