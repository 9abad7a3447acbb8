import { distinctProblems, findProblems } from '../../../app/validate/validate.ts';
import { diagnosticJson } from '../../../report/problem-json.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, IDLE_QUEUE_FLAGS, SELECTION_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';

const FLAGS = {
  json: flag.switch('Print the problems as JSON'),
  showConfigPath: flag.switch('Print only the paths of the files with problems'),
  inputs: flag.switch("Also hold each unit's inputs against its module's variables"),
  strict: flag.switch('With --inputs, fail on an input that no variable takes', {
    env: ['TG_STRICT', 'TG_STRICT_VALIDATE'],
  }),
  all: flag.switch(undefined, { short: '-a' }),
  // The old validate-inputs looks at one unit.
  ownUnit: flag.switch(undefined, { env: [] }),
  ...IDLE_QUEUE_FLAGS,
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};

export const hclValidate = defineCommand({
  summary: 'Find mistakes in the units and stack files below this folder',
  operands: '[-var name=value] [-var-file file]',
  passesThrough: true,
  flags: FLAGS,
  examples: ['terrafold hcl validate', 'terrafold hcl validate --inputs --strict'],
  run: async (terminal, options, args) => {
    const stray = args.find(
      (word, at) =>
        !options.inputs ||
        !(/^--?var(-file)?(=|$)/.test(word) || /^--?var(-file)?$/.test(args[at - 1] ?? '')),
    );
    if (stray)
      throw new Diagnostic({
        summary: `hcl validate does not take "${stray}"`,
        fix: 'See terrafold hcl validate --help.',
      });
    if (options.strict && !options.inputs) throw new Diagnostic({ summary: '--strict needs --inputs' });
    const request = unitsRequest(options, true);
    // The old validate-inputs takes no notice of filters.
    const scope = options.ownUnit && !options.all ? { project: request.project } : request;
    const inputs = options.inputs ? { args, strict: options.strict } : undefined;
    const found = await findProblems(terminal, scope, inputs);
    if (found.length === 0) return 0;
    const problems = distinctProblems(found.map(({ problem }) => problem));
    const files = [...new Set(found.map(({ unit, problem }) => problem.range?.file.path ?? unit))];
    if (options.json)
      print(`${JSON.stringify(options.showConfigPath ? files : problems.map(diagnosticJson))}\n`);
    else if (options.showConfigPath) print(`${files.join('\n')}\n`);
    else await terminal.report(found);
    return 1;
  },
});
