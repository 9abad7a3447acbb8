import path from 'node:path';
import { compareFolders } from '../../../app/inspect/diff.ts';
import { parsePath } from '../../../config/origins/explanation.ts';
import { count } from '../../../report/text.ts';
import { differsByName, renderDifferences } from '../../../report/values/comparison.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { projectRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';

export const diff = defineCommand({
  summary: "Compare two environments' sources and resolved inputs, unit by unit",
  operands: '<folder> <folder>',
  flags: {
    format: flag.choice(['table', 'json'], 'The format, by default table', { env: [] }),
    only: flag.list('setting', 'Compare only this, such as source or inputs.tags', { env: [] }),
    noFold: flag.switch("Also show the rows that differ only by the environment's name", { env: [] }),
    filter: flag.list('query', 'Compare the units that match on either side', { env: [] }),
    exitCode: flag.switch('Exit with 2 if they differ', { env: [] }),
    noOutputs: flag.switch("Read no dependency's state, and leave out the values that come from outputs"),
    ...CONFIG_FLAGS,
  },
  examples: ['terrafold diff dev prod', 'terrafold diff staging/vpc prod/vpc --no-outputs'],
  run: async (terminal, options, operands) => {
    const [left, right] = operands;
    if (left === undefined || right === undefined || operands.length > 2)
      throw new Diagnostic({
        summary: 'diff compares two folders',
        fix: 'Name both, as in: terrafold diff dev prod',
      });
    const { differences, compared, problems } = await compareFolders(terminal, projectRequest(options), {
      folders: [left, right],
      withOutputs: !options.noOutputs,
      filters: options.filter,
      only: options.only.map(parsePath),
    });
    const folders = [left, right].map((folder) => path.resolve(terminal.cwd, folder));
    const folds = options.format !== 'json' && !options.noFold;
    const shown = differences.filter((row) => !(folds && differsByName(row, folders)));
    if (options.format === 'json') printJson({ version: 1, left, right, differences });
    else if (shown.length > 0) print(renderDifferences(shown, [left, right], terminal.stdoutColors));
    const folded = differences.length - shown.length;
    if (folded > 0)
      terminal.log(
        'info',
        `Folded ${count(folded, 'row')} where only the environment's name differs (--no-fold shows all)`,
      );
    await terminal.report(problems);
    if (problems.length > 0) return 1;
    const differing = new Set(differences.map(({ unit }) => unit));
    terminal.log('info', `Differences in ${differing.size} of ${count(compared, 'unit')}`);
    return options.exitCode && differences.length > 0 ? 2 : 0;
  },
});
