import { stackOutputs } from '../../../app/inspect/stack-outputs.ts';
import { generateStacks } from '../../../app/select/stacks.ts';
import { entriesOf } from '../../../config/schema/setting.ts';
import { formatHcl } from '../../../hcl/syntax/format.ts';
import { attributeLines, toHcl } from '../../../hcl/syntax/write.ts';
import { type Entries, isMapping, type Value } from '../../../hcl/values/value.ts';
import { indentedJson } from '../../../report/values/text.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import { cleanStacks } from '../../../workdir/stacks/clean.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, STACK_FILTER_FLAGS, STACK_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';

export const stackGenerate = defineCommand({
  summary: 'Write the units that the stack files below this folder declare',
  flags: { noStackValidate: STACK_FLAGS.noStackValidate, ...STACK_FILTER_FLAGS, ...CONFIG_FLAGS },
  examples: ['terrafold stack generate', "terrafold stack generate --filter './prod | type=stack'"],
  run: (terminal, options) => generateStacks(terminal, unitsRequest(options, true)),
});

export const stackClean = defineCommand({
  summary: 'Remove the .terragrunt-stack folders below this folder, except for state that holds resources',
  flags: {},
  examples: ['terrafold stack clean'],
  run: ({ cwd, log }) => {
    for (const file of cleanStacks(cwd))
      log('warn', `Kept ${relativePath(cwd, file)}: this state may still hold resources`);
    return Promise.resolve(0);
  },
});

export const stackOutput = defineCommand({
  summary: "Print the outputs of a stack's units",
  operands: '[unit.output]',
  flags: {
    format: flag.choice(['hcl', 'json', 'raw'], 'The format, by default hcl'),
    json: flag.switch('The same as --format json', { env: [] }),
    raw: flag.switch('The same as --format raw', { env: [] }),
    ...STACK_FLAGS,
    ...STACK_FILTER_FLAGS,
    ...CONFIG_FLAGS,
  },
  examples: ['terrafold stack output', 'terrafold stack output --format raw vpc.id'],
  run: async (terminal, options, [key = '', ...extra]) => {
    if (extra.length > 0) throw new Diagnostic({ summary: 'stack output takes one key at most' });
    const { value, nested } = await stackOutputs(terminal, unitsRequest(options, true), key);
    const format = (options.json && 'json') || (options.raw && 'raw') || options.format;
    if (format === 'raw') print(raw(value));
    else print(format === 'json' ? `${indentedJson(nested)}\n` : hcl(entriesOf(nested)));
  },
});

function raw(value: Value): string {
  if (value.kind === 'string') return value.value;
  if (value.kind === 'number' || value.kind === 'bool') return toHcl(value);
  const [only, ...others] = isMapping(value) ? value.entries.values() : [];
  if (only && others.length === 0) return raw(only);
  throw new Diagnostic({
    summary: 'The raw format takes one string, number or bool',
    fix: 'Name one output, as in unit.output, or use --format json.',
  });
}

const hcl = (entries: Entries): string => formatHcl({ path: '<outputs>', text: attributeLines(entries) });
