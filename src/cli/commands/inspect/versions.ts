import { promoteVersions } from '../../../app/versions/promote.ts';
import { listVersions } from '../../../app/versions/versions.ts';
import { abridge, count } from '../../../report/text.ts';
import { renderPromotion } from '../../../report/values/promotion.ts';
import { renderVersions } from '../../../report/values/versions.ts';
import { suggestedStateCommand } from '../../../support/shell/suggested-command.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, SELECTION_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';

const FLAGS = {
  format: flag.choice(['table', 'json'], 'The format, by default table', { env: [] }),
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};

export const versions = defineCommand({
  summary: 'Show which version of each module each environment uses',
  operands: '[environment...]',
  flags: FLAGS,
  examples: ['terrafold versions', 'terrafold versions dev prod --filter vpc'],
  run: async (terminal, options, operands) => {
    const { table, problems } = await listVersions(terminal, unitsRequest(options, true), operands);
    if (options.format === 'json') printJson({ version: 1, ...table });
    else if (table.modules.length > 0) print(renderVersions(table, terminal.stdoutColors));
    else if (problems.length === 0) terminal.log('info', 'None of these units has a source');
    await terminal.report(problems);
    return problems.length > 0 ? 1 : 0;
  },
});

export const promote = defineCommand({
  summary: "Give one environment another's module versions",
  operands: '<from> <to>',
  flags: { write: flag.switch('Make the edits', { env: [] }), ...FLAGS },
  examples: ['terrafold promote dev prod', 'terrafold promote dev prod --filter vpc --write'],
  run: async (terminal, options, operands) => {
    const { log } = terminal;
    const promotion = await promoteVersions(terminal, unitsRequest(options, true), operands, options.write);
    const { from, to, changes, skipped, alsoAffected, written } = promotion;
    if (options.format === 'json') printJson({ version: 1, ...promotion });
    else if (changes.length > 0) print(renderPromotion(promotion, terminal.stdoutColors));
    for (const { unit, reason } of skipped) log('warn', `Left ${unit} as it is: ${reason}`);
    if (alsoAffected.length > 0)
      log('warn', `These use an edited value in another setting: ${abridge(alsoAffected, 5)}`);
    const files = count(new Set(changes.map(({ edit }) => edit.file)).size, 'file');
    const check = suggestedStateCommand(['check']);
    if (changes.length === 0) log('info', `Nothing to promote from ${from} to ${to}`);
    else if (written)
      log('info', `Edited ${files}. To hold the inputs against the new versions, run: ${check}`);
    else log('info', `Pass --write to edit ${files}, then run: ${check}`);
  },
});
