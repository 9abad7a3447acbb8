import { describeUnits, renderConfigs } from '../../../app/inspect/resolve.ts';
import { explainValues } from '../../../app/inspect/values.ts';
import { parsePath } from '../../../config/origins/explanation.ts';
import { renderExplanations } from '../../../report/values/explanation.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { projectRequest, unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, EACH_UNIT_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';

export const render = defineCommand({
  summary: "Print this unit's config with includes merged and every value resolved",
  flags: {
    format: flag.choice(['hcl', 'json'], 'The format, by default hcl', { env: ['TG_RENDER_FORMAT'] }),
    json: flag.switch('The same as --format json', { env: ['TG_RENDER_JSON'] }),
    write: flag.switch("Write it to a file in the unit's folder", { short: '-w', env: ['TG_RENDER_WRITE'] }),
    out: flag.text('file', 'The name of that file', { env: ['TG_RENDER_OUT'] }),
    withMetadata: flag.switch('In JSON, name the file that each value comes from', {
      env: ['TG_RENDER_WITH_METADATA', 'TERRAGRUNT_WITH_METADATA'],
    }),
    ...EACH_UNIT_FLAGS,
    all: { ...EACH_UNIT_FLAGS.all, env: ['TG_RENDER_ALL', 'TG_ALL'] },
  },
  examples: ['terrafold render', 'terrafold render --format json | jq .inputs'],
  run: (terminal, options) => {
    const format = options.json ? 'json' : (options.format ?? 'hcl');
    if (options.withMetadata && format !== 'json')
      throw new Diagnostic({ summary: '--with-metadata needs --format json' });
    const file = options.out ?? (options.write ? `terragrunt.rendered.${format}` : undefined);
    const rendering = { format, metadata: options.withMetadata, file };
    return renderConfigs(terminal, unitsRequest(options), rendering, print);
  },
});

export const explain = defineCommand({
  summary: "Show where the values of this unit's config come from",
  operands: '[value...]',
  flags: { noOutputs: flag.switch("Read no dependency's state, and leave outputs unknown"), ...CONFIG_FLAGS },
  examples: ['terrafold explain inputs.tags', 'terrafold explain terraform.source --working-dir prod/vpc'],
  run: async (terminal, options, operands) => {
    const paths = (operands.length > 0 ? operands : ['inputs']).map(parsePath);
    const colors = terminal.stdoutColors;
    const text = await explainValues(
      terminal,
      projectRequest(options),
      { paths, withOutputs: !options.noOutputs },
      (leaves, inputs, variables) =>
        renderExplanations(leaves, { cwd: terminal.cwd, colors, inputs, variables }),
    );
    print(text);
  },
});

export const infoPrint = defineCommand({
  summary: "Print, as JSON, this unit's working folder, engine and role",
  flags: EACH_UNIT_FLAGS,
  examples: ['terrafold info print | jq -r .working_dir'],
  run: (terminal, options) => describeUnits(terminal, unitsRequest(options), 'print', printJson),
});

const pascalCase = (key: string): string =>
  key.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());

export const oldInfo = defineCommand({
  summary: "The same as info print, with Terragrunt 0.67's keys",
  flags: EACH_UNIT_FLAGS,
  examples: ['terrafold terragrunt-info | jq -r .WorkingDir'],
  run: (terminal, options) =>
    describeUnits(terminal, unitsRequest(options), 'terragrunt-info', (info) =>
      printJson(Object.fromEntries(Object.entries(info).map(([key, value]) => [pascalCase(key), value]))),
    ),
});
