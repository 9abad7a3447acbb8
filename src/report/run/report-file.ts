import path from 'node:path';
import { stringify } from 'csv-stringify/sync';
import type { Outcome } from '../../run/events/events.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { reportPathShortener } from '../paths.ts';
import { save } from '../save.ts';
import { hideArgumentValues, jsonText } from '../text.ts';
import { concealersOf } from './concealers.ts';
import type { RunRecord } from './record.ts';

// The names of these fields and their words are Terragrunt's, so that whatever reads its report reads ours.
const RESULTS = ['succeeded', 'failed', 'early exit', 'excluded'] as const;
const REASONS = ['retry succeeded', 'error ignored', 'run error', 'exclude block', 'ancestor error'] as const;

interface Ending {
  readonly Result: (typeof RESULTS)[number];
  readonly Reason?: (typeof REASONS)[number];
  readonly Cause?: string;
}

interface Row extends Ending {
  readonly Name: string;
  readonly Started: string;
  readonly Ended: string;
  readonly Ref?: string;
  readonly Cmd?: string;
  readonly Args?: readonly string[];
}

export const REPORT_SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  $id: 'urn:terrafold:run-report:v4',
  title: 'Run report',
  description: 'One item for each unit of a run.',
  type: 'array',
  items: {
    type: 'object',
    required: ['Started', 'Ended', 'Name', 'Result'],
    additionalProperties: false,
    properties: {
      Name: { type: 'string' },
      Started: { type: 'string', format: 'date-time' },
      Ended: { type: 'string', format: 'date-time' },
      Result: { type: 'string', enum: RESULTS },
      Reason: { type: 'string', enum: REASONS },
      Cause: { type: 'string' },
      Ref: { type: 'string' },
      Cmd: { type: 'string' },
      Args: { type: 'array', items: { type: 'string' } },
    },
  },
};

const COLUMNS = Object.keys(REPORT_SCHEMA.items.properties) as (keyof Row)[];

function reportRows(run: RunRecord, cwd: string): Row[] {
  const shorten = reportPathShortener(cwd);
  const concealerOf = concealersOf(run);
  const nameOf = (unit: string): string => (unit === cwd ? path.basename(unit) : relativePath(cwd, unit));
  return run.units.map(
    ({ unit, outcome, origin, endedAt = run.endedAt ?? run.startedAt, startedAt = endedAt }) => {
      const [command, ...args] = hideArgumentValues(origin?.args ?? run.args).map(shorten);
      return {
        Name: nameOf(unit),
        Started: new Date(startedAt).toISOString(),
        Ended: new Date(endedAt).toISOString(),
        ...endingOf(outcome, nameOf, (text) => shorten(concealerOf(unit)(text))),
        Ref: origin?.ref,
        Cmd: command,
        Args: args.length > 0 ? args : undefined,
      };
    },
  );
}

function endingOf(
  outcome: Outcome | undefined,
  nameOf: (unit: string) => string,
  shorten: (text: string) => string,
): Ending {
  switch (outcome?.result) {
    case 'succeeded': {
      const { rescue } = outcome;
      if (!rescue) return { Result: 'succeeded' };
      const Reason = rescue.kind === 'retried' ? 'retry succeeded' : 'error ignored';
      return { Result: 'succeeded', Reason, Cause: rescue.rule };
    }
    case 'failed':
      // Never the detail: it quotes the engine, which may quote a secret.
      return { Result: 'failed', Reason: 'run error', Cause: shorten(outcome.problem.summary) };
    case 'skipped':
      if (outcome.reason.kind === 'done') return { Result: 'excluded', Cause: '--resume' };
      if (outcome.reason.kind === 'unchanged') return { Result: 'excluded', Cause: '--skip-unchanged' };
      return outcome.reason.kind === 'blocked'
        ? { Result: 'early exit', Reason: 'ancestor error', Cause: nameOf(outcome.reason.by) }
        : { Result: 'excluded', Reason: 'exclude block' };
    default:
      return { Result: 'early exit', Cause: outcome?.by };
  }
}

export interface ReportFileOptions {
  readonly cwd: string;
  /** Absolute, or relative to `cwd`, as is `reportSchemaFile`. */
  readonly reportFile?: string;
  /** By default JSON for a file that ends in `.json`, and CSV for any other. */
  readonly reportFormat?: 'csv' | 'json';
  readonly reportSchemaFile?: string;
}

export async function writeReportFiles(run: RunRecord, options: ReportFileOptions): Promise<void> {
  const { cwd, reportFile, reportSchemaFile } = options;
  if (reportFile) {
    const rows = reportRows(run, cwd);
    const format = options.reportFormat ?? (/\.json$/i.test(reportFile) ? 'json' : 'csv');
    await save(path.resolve(cwd, reportFile), format === 'json' ? jsonText(rows) : toCsv(rows));
  }
  if (reportSchemaFile) await save(path.resolve(cwd, reportSchemaFile), jsonText(REPORT_SCHEMA));
}

/** A spreadsheet takes a cell that starts with one of these for a formula. */
const FORMULA = /^[=+\-@\t\r]/;
/** These start with a dash too, but can call nothing, and scripts compare them. */
const PLAIN_FLAGS = /^-[\w=|./-]*$/;

function toCsv(rows: readonly Row[]): string {
  const toSeconds = (time: string): string => time.replace(/\.\d+/, '');
  const records = rows.map((row) => {
    const cells = {
      ...row,
      Started: toSeconds(row.Started),
      Ended: toSeconds(row.Ended),
      Args: row.Args?.join('|'),
    };
    return COLUMNS.map((column) => {
      const text = cells[column] ?? '';
      return FORMULA.test(text) && !(column === 'Args' && PLAIN_FLAGS.test(text)) ? `'${text}` : text;
    });
  });
  return stringify([COLUMNS, ...records], { quoted_match: /\r/ });
}
