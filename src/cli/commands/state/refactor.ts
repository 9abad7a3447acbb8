import path from 'node:path';
import { moveFolder } from '../../../app/refactor/move-folder.ts';
import { moveResource } from '../../../app/refactor/move-resource.ts';
import { removeUnit } from '../../../app/refactor/remove.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { isDirectory } from '../../../support/fs/files.ts';
import { flag } from '../../flags/flag.ts';
import { projectRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS } from '../../flags/tables.ts';
import { defineCommand } from '../../terminal/command.ts';

const RESOURCE_EXAMPLE = 'terrafold mv db:aws_sqs_queue.jobs api:aws_sqs_queue.jobs';

export const mv = defineCommand({
  summary: 'Move a unit, a folder of units or a resource, and record that for the next apply',
  operands: '<old> <new>',
  flags: CONFIG_FLAGS,
  examples: ['terrafold mv db postgres', 'terrafold mv live/eu live/eu-west-1', RESOURCE_EXAMPLE],
  run: async (terminal, options, [from, to, ...more]) => {
    if (!from || !to || more.length > 0)
      throw new Diagnostic({
        summary: 'mv takes two arguments: the old place and the new one',
        fix: 'For example: terrafold mv db postgres',
      });
    const [source, target] = [split(terminal.cwd, from), split(terminal.cwd, to)];
    const request = projectRequest(options);
    if (source.address === undefined && target.address === undefined)
      return moveFolder(terminal, request, { from, to });
    if (source.address === undefined)
      throw new Diagnostic({
        summary: 'A folder cannot move to the address of a resource',
        fix: `For example: ${RESOURCE_EXAMPLE}`,
      });
    const { address } = source;
    await moveResource(terminal, request, {
      from: source.unit,
      to: target.unit,
      address,
      newAddress: target.address ?? address,
    });
  },
});

export const rm = defineCommand({
  summary: 'Delete a unit, and record that the next apply destroys its resources',
  operands: '<unit>',
  flags: { forget: flag.switch('Leave its resources standing', { env: [] }), ...CONFIG_FLAGS },
  examples: ['terrafold rm api', 'terrafold rm api --forget'],
  run: async (terminal, options, [unit, ...more]) => {
    if (!unit || more.length > 0)
      throw new Diagnostic({
        summary: "rm takes one argument: a unit's folder",
        fix: 'For example: terrafold rm api',
      });
    await removeUnit(terminal, projectRequest(options), {
      unit,
      resources: options.forget ? 'forget' : 'destroy',
    });
  },
});

/** Reads `UNIT:ADDRESS`. A folder's name, a drive and a key may each hold a colon too. */
function split(cwd: string, word: string): { unit: string; address?: string } {
  const at = word.replace(/\[".*/s, '').lastIndexOf(':');
  const isFolder = at < path.parse(word).root.length || isDirectory(path.resolve(cwd, word));
  return isFolder ? { unit: word } : { unit: word.slice(0, at), address: word.slice(at + 1) };
}
