import { isMockMark } from '../../config/dependencies/mock-outputs.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { encodeOutputs } from '../../engine/state/outputs.ts';
import { toHcl } from '../../hcl/syntax/write.ts';
import { fromJson, toJson } from '../../hcl/values/json.ts';
import { deepMarks, SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { sortedEntries } from '../../hcl/values/order.ts';
import {
  describeValue,
  type Entries,
  isMapping,
  mapEntries,
  NULL,
  type Value,
} from '../../hcl/values/value.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { generatedFilesOf } from '../../workdir/generate.ts';
import { matchesAny } from '../calls/error-rules.ts';
import { Tool, type ToolNeeds } from './command.ts';

const OUTPUT = EngineCommand.of(['output']);

/** What the unit's `outputs` command prints. The caller holds the unit's lock. */
export async function readToolOutputs(needs: ToolNeeds): Promise<Entries> {
  const { unit, setup, rules, hooks, events } = needs;
  const program = new Tool(needs);
  if (!(await canAsk(unit, program))) return new Map();
  await setup.prepare();
  const { tool, stage } = await unit.resolve(() => ({ tool: program.block(), stage: program.stage(OUTPUT) }));
  let text: string | undefined;
  await rules.recover(() =>
    hooks.around(stage, async () => {
      const lines: string[] = [];
      try {
        await program.run('outputs', stage, { stdout: 'hidden', onLine: (line) => lines.push(line) });
        text = lines.join('\n');
      } catch (error) {
        if (!(await unit.resolve(() => matchesAny(asFailure(error), tool, 'no_outputs_errors')))) throw error;
        text = '';
      }
    }),
  );
  return unit.resolve(() => {
    if (text === undefined)
      throw new Diagnostic({ summary: 'The outputs command failed, with an error that the unit ignores' });
    const outputs = parseOutputs(text, tool.rangeOf('outputs'));
    const sensitive = tool.strings('sensitive_outputs') ?? [];
    const absent = outputs.size > 0 ? sensitive.filter((name) => !outputs.has(name)) : [];
    if (absent.length > 0)
      events.log('warn', `sensitive_outputs names what is no output: ${absent.join(', ')}`);
    return mapEntries(outputs, (value, name) =>
      sensitive.includes(name) ? withMarks(value, new Set([SENSITIVE])) : value,
    );
  });
}

/** Not while the command needs what a dependency has yet to give: an answer made from a mock would pass for real. */
async function canAsk(unit: UnitConfig, program: Tool): Promise<boolean> {
  const waits = (): boolean => [...unit.outputsUsed.values()].some(({ outputs }) => outputs.size === 0);
  try {
    return await unit.resolve((settings) => {
      const tool = program.block();
      if (!tool.value('outputs')) return false;
      generatedFilesOf(settings, undefined);
      program.stage(OUTPUT);
      const marks = ['outputs', 'env_vars'].flatMap((name) => [...deepMarks(tool.value(name) ?? NULL)]);
      return !waits() && !marks.some((mark) => isMockMark(mark) && !mark.applicable);
    });
  } catch (error) {
    if (error instanceof Diagnostic && waits()) return false;
    throw error;
  }
}

function parseOutputs(printed: string, range: SourceRange): Entries {
  const text = printed.replace(/^\uFEFF/, '').trim();
  const refuse = (detail: string | undefined): Diagnostic =>
    new Diagnostic({
      summary: 'The outputs command did not print a JSON object',
      detail,
      fix: 'Make it print one object and nothing else, as in {"url": "..."}. Messages belong on standard error.',
      range,
    });
  let value: Value;
  try {
    value = fromJson(text || 'null');
  } catch (error) {
    throw refuse(asFailure(error).problem.detail);
  }
  if (value.kind === 'null') return new Map();
  if (!isMapping(value)) throw refuse(`It printed ${describeValue(value)}.`);
  return value.entries;
}

/** What the engine's `output` would print for these outputs and arguments. */
export function outputsText(outputs: Entries, command: EngineCommand): string {
  const [name] = command.operands;
  if (name === undefined) {
    if (command.isSet('raw'))
      throw new Diagnostic({ summary: '-raw needs the name of an output', fix: 'Name one, or use -json.' });
    if (command.isSet('json')) return `${encodeOutputs(outputs)}\n`;
    const hides = (value: Value): boolean =>
      deepMarks(value).has(SENSITIVE) && !command.isSet('show-sensitive');
    return sortedEntries(outputs)
      .map(([key, value]) => `${key} = ${hides(value) ? '<sensitive>' : toHcl(value)}\n`)
      .join('');
  }
  const value = outputs.get(name);
  if (!value)
    throw new Diagnostic({
      summary: `There is no output "${name}"`,
      fix:
        didYouMean(name, [...outputs.keys()]) ??
        'Check that the unit is applied, and has an outputs command.',
    });
  if (command.isSet('json')) return `${toJson(value)}\n`;
  if (!command.isSet('raw')) return `${toHcl(value)}\n`;
  if (value.kind === 'string') return value.value;
  if (value.kind === 'number' || value.kind === 'bool') return toHcl(value);
  throw new Diagnostic({ summary: '-raw takes a string, a number or a bool', fix: 'Use -json.' });
}
