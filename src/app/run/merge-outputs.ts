import { documentIn } from '../../engine/state/outputs.ts';
import type { Emit } from '../../run/events/events.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { FrontEnd } from '../front-end.ts';
import type { RunRequest } from '../request.ts';
import { runUnits } from './run-units.ts';

/** Runs `output -json` in many units, and joins what those that succeed give into one JSON object, keyed by unit. */
export async function mergeOutputs(
  frontEnd: FrontEnd,
  request: RunRequest,
): Promise<{ json: string; exitCode: number }> {
  const command = request.command.completed(frontEnd.env);
  if (
    !request.selection ||
    command.name !== 'output' ||
    !command.isSet('json') ||
    command.operands.length > 0
  ) {
    throw new Diagnostic({
      summary: '--merge is for all the outputs of many units, as JSON',
      fix: `Write: ${suggestedStateCommand(['run-all', 'output', '-json', '--merge'])}`,
    });
  }
  const printed = new Map<string, string[]>();
  const succeeded: string[] = [];
  const emit: Emit = (event) => {
    if (event.type === 'unit-ended' && event.outcome.result === 'succeeded') succeeded.push(event.unit);
    if (event.type !== 'output') frontEnd.emit(event);
    else if (event.raw) remember(printed, event.unit, () => []).push(event.line);
    // What a hook prints would spoil the document.
    else frontEnd.emit({ ...event, stream: 'stderr' });
  };
  const exitCode = await runUnits({ ...frontEnd, emit }, request);

  // Joined as text, so that large numbers keep their digits.
  const members = succeeded.sort().flatMap((unit) => {
    const name = JSON.stringify(relativePath(frontEnd.cwd, unit));
    const document = documentIn(printed.get(unit) ?? []);
    if (document) return `\n${name}: ${document}`.replaceAll('\n', '\n  ');
    const message = 'It printed no outputs, and is left out.';
    frontEnd.emit({ type: 'message', unit, level: 'warn', message });
    return [];
  });
  return { json: `{${members.join(',')}\n}\n`, exitCode };
}
