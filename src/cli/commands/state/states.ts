import type { Answer } from '../../../app/estate/each-state.ts';
import { findLocks, type StateLock } from '../../../app/estate/locks.ts';
import { findResources } from '../../../app/estate/resources.ts';
import { aligned } from '../../../report/columns.ts';
import { abridge, count, printable } from '../../../report/text.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { HIDDEN } from '../../../support/secrets/secrets.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, SELECTION_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';
import type { Terminal } from '../../terminal/terminal.ts';

const FLAGS = {
  format: flag.choice(['text', 'json'], 'The format', { env: [] }),
  parallelism: flag.count('n', 'Read at most this many states at once (8)'),
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};

const WIDEST_COLUMN = 60;

export const resources = defineCommand({
  summary: 'List or search the resources in the states below this folder',
  operands: '[text]',
  flags: FLAGS,
  examples: ['terrafold resources vpc-0a1b', "terrafold resources --filter './prod/**' --format json"],
  run: async (terminal, options, [text, ...more]) => {
    if (more.length > 0)
      throw new Diagnostic({
        summary: 'resources looks for one text',
        fix: 'Put it in quotes. To choose units, use --filter.',
      });
    const answer = await findResources(terminal, unitsRequest(options, true), text);
    const { rows, complete, unread, unsearched } = answer;
    if (options.format === 'json') printJson({ version: 1, complete, resources: rows, unread });
    else {
      const cells = rows.map(({ unit, address, deposed, id, sensitive }) =>
        [unit, deposed ? `${address} (deposed)` : address, sensitive ? HIDDEN : (id ?? '-')].map((cell) => ({
          text: cell,
        })),
      );
      print(
        aligned(cells, WIDEST_COLUMN)
          .map((line) => `${line}\n`)
          .join(''),
      );
    }
    return conclude(
      terminal,
      answer,
      'resource',
      unsearched > 0 ? ` Did not search ${count(unsearched, 'sensitive id')}.` : '',
    );
  },
});

export const backendLocks = defineCommand({
  summary: 'Show who holds the states below this folder, and how to free them',
  flags: FLAGS,
  examples: ['terrafold backend locks', "terrafold backend locks --filter './prod/**' --format json"],
  run: async (terminal, options) => {
    const answer = await findLocks(terminal, unitsRequest(options, true));
    const { rows, complete, unread } = answer;
    if (options.format === 'json') printJson({ version: 1, complete, locks: rows, unread });
    else print(rows.map(lockText).join('\n'));
    return conclude(terminal, answer, 'lock');
  },
});

function lockText({
  unit,
  state,
  who,
  operation,
  since,
  keptIn,
  unlock,
}: Answer<StateLock>['rows'][number]): string {
  const lines = [
    unit,
    `  State: ${state}`,
    `  Held:  by ${who ?? 'an unknown run'}${operation ? `, for ${operation}` : ''}`,
    `  Since: ${sinceText(since)}`,
    '  If you are sure that the run has died:',
    ...(unlock ? [`    ${unlock}`] : keptIn.map((place) => `    Delete ${place}`)),
  ];
  return lines.map((line) => `${printable(line)}\n`).join('');
}

function sinceText(since: string | null): string {
  const time = new Date(since ?? '');
  if (Number.isNaN(time.getTime())) return 'an unknown time';
  const minutes = Math.max(0, Math.floor((Date.now() - time.getTime()) / 60_000));
  const hours = Math.floor(minutes / 60);
  const age =
    hours >= 48
      ? count(Math.floor(hours / 24), 'day')
      : hours >= 2
        ? count(hours, 'hour')
        : count(minutes, 'minute');
  return `${time.toISOString().slice(0, 19).replace('T', ' ')} UTC, ${age} ago`;
}

/** An answer with a gap must not pass for a whole one. */
function conclude(
  { log }: Terminal,
  { rows, read, unread, complete }: Answer<object>,
  noun: string,
  more = '',
): number {
  if (read > 0 || complete)
    log('info', `Found ${count(rows.length, noun)} in ${count(read, 'unit')}.${more}`);
  const units = unread.map(({ unit }) => unit);
  if (units.length > 0)
    log('error', `The answer leaves out ${count(units.length, 'unit')}: ${abridge(units, 5)}`);
  return complete ? 0 : 1;
}
