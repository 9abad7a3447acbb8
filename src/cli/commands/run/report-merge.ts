import { mergeSummaryFiles } from '../../../app/run/merge-summaries.ts';
import { failOnProblem } from '../../../report/summary/fail-on.ts';
import { renderSummary } from '../../../report/summary-files/files.ts';
import { SUMMARY_FORMATS } from '../../../report/summary/options.ts';
import { renderForTerminal } from '../../../report/summary/terminal.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { RUN_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';

export const reportMerge = defineCommand({
  summary: 'Join the JSON summaries of shards or CI jobs into one',
  operands: '<file or folder>...',
  flags: {
    summaryFile: RUN_FLAGS.summaryFile,
    format: flag.choice(SUMMARY_FORMATS, 'Print it, by default as json unless a file is written', {
      env: [],
    }),
    failOn: RUN_FLAGS.failOn,
    summaryDisable: RUN_FLAGS.summaryDisable,
  },
  examples: [
    'terrafold report merge shard-1.json shard-2.json --summary-file plan.md --summary-file plan.html',
    'terrafold report merge summaries --format markdown',
  ],
  run: async (terminal, options, operands) => {
    const { summaryFile, format } = options;
    const summary = await mergeSummaryFiles(terminal, operands, summaryFile);
    if (format ?? summaryFile.length === 0) print(await renderSummary(summary, format ?? 'json'));
    else if (!options.summaryDisable)
      process.stderr.write(
        renderForTerminal(summary, terminal.colors, { columns: process.stderr.columns || undefined }),
      );
    const problem = failOnProblem(summary, options.failOn);
    if (problem) throw new Diagnostic(problem);
  },
});
