import path from 'node:path';
import { text as readStream } from 'node:stream/consumers';
import { filesToFormat, formatFile } from '../../../app/validate/format.ts';
import { formatHcl } from '../../../hcl/syntax/format.ts';
import { formattingDiff } from '../../../report/formatting-diff.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { admitSignals, unlessStopped } from '../../../support/stoppable.ts';
import { flag } from '../../flags/flag.ts';
import { IDLE_QUEUE_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';
import { reportFailure } from '../../terminal/terminal.ts';

export const hclFmt = defineCommand({
  summary: 'Format the .hcl files below this folder',
  operands: '[.]',
  flags: {
    check: flag.switch('Change nothing, and fail if a file needs formatting'),
    diff: flag.switch('Print the changes'),
    file: flag.text('path', 'Format only this file'),
    excludeDir: flag.list('name', 'Leave out folders of this name'),
    stdin: flag.switch('Format standard input, and print the result'),
    filter: flag.list('query', 'Take the files that match, by name or path'),
    filtersFile: flag.text('file', 'Read such filters from this file'),
    noFiltersFile: flag.switch(),
    filterAffected: flag.switch(),
    filterAllowDestroy: flag.switch(),
    recursive: flag.switch(undefined, { env: [] }),
    ...IDLE_QUEUE_FLAGS,
    all: flag.switch(undefined, { short: '-a' }),
  },
  examples: ['terrafold hcl fmt', 'terrafold hcl fmt --check --diff'],
  run: async (terminal, options, operands) => {
    const { cwd, log } = terminal;
    if (operands.some((word) => path.resolve(cwd, word) !== cwd))
      log('warn', 'As in Terragrunt, a path here chooses nothing. Use --file or --working-dir.');
    if (options.stdin) {
      if (options.file) throw new Diagnostic({ summary: '--stdin and --file cannot be used together' });
      if (options.check || options.diff) log('warn', '--check and --diff have no effect with --stdin');
      const text = await unlessStopped(readStream(process.stdin), terminal.processes.stopped);
      print(formatHcl({ path: '<stdin>', text }));
      return 0;
    }
    if (options.filterAffected)
      throw new Diagnostic({
        summary: '--filter-affected chooses units, and this command works on files',
        fix: 'Use --filter with a name or a path, such as ./prod/**.',
      });
    const files = filesToFormat(cwd, {
      file: options.file,
      excludeDirs: options.excludeDir,
      filters: options.filter,
      filtersFile: options.noFiltersFile ? undefined : options.filtersFile,
    });
    let exitCode = 0;
    for (const file of files) {
      await admitSignals(true);
      const showDiff = (before: string, after: string): void => {
        if (options.diff) print(formattingDiff(file, before, after));
      };
      try {
        if (!formatFile(terminal, file, options.check, showDiff)) exitCode = 1;
      } catch (error) {
        exitCode = await reportFailure(error, terminal);
      }
    }
    return exitCode;
  },
});

export const hclFormat = { ...hclFmt, summary: 'The same as hcl fmt' };
