import { Diagnostic } from '../../support/diagnostic.ts';

export const SUMMARY_FORMATS = ['json', 'markdown', 'html'] as const;

export type SummaryFormat = (typeof SUMMARY_FORMATS)[number];

export const FAIL_CONDITIONS = ['broken', 'approximate', 'deferred', 'destroy'] as const;

export type FailCondition = (typeof FAIL_CONDITIONS)[number];

export function summaryFormatOf(file: string): SummaryFormat {
  if (/\.json$/i.test(file)) return 'json';
  if (/\.(md|markdown)$/i.test(file)) return 'markdown';
  if (/\.html?$/i.test(file)) return 'html';
  throw new Diagnostic({
    summary: `--summary-file cannot tell the format of "${file}"`,
    fix: 'End its name with .json, .md or .html.',
  });
}

/** Refuses now what could otherwise fail only when the run is over. */
export function checkSummaryFiles(files: readonly string[], manyUnits: boolean): void {
  files.forEach(summaryFormatOf);
  if (files.length === 0 || manyUnits) return;
  throw new Diagnostic({
    summary: '--summary-file is for run-all and drift',
    fix: "For this unit alone, use run-all in the unit's folder.",
  });
}
