import { dependencyGraph, unitGroups } from '../../../app/inspect/graph.ts';
import { GRAPH_FORMATS, renderGraph } from '../../../report/graph/render.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, SELECTION_FLAGS } from '../../flags/tables.ts';
import { type Command, defineCommand, print, printJson } from '../../terminal/command.ts';

const graphCommand = (name: string, summary: string): Command =>
  defineCommand({
    summary,
    flags: {
      format: flag.choice(GRAPH_FORMATS, 'The format, by default dot', { env: ['TG_GRAPH_FORMAT'] }),
      ...SELECTION_FLAGS,
      ...CONFIG_FLAGS,
      queueIgnoreErrors: flag.switch(),
      queueIgnoreDagOrder: flag.switch(),
    },
    examples: [`terrafold ${name} --format tree`, `terrafold ${name} --format svg > graph.svg`],
    run: async (terminal, options) => {
      const { graph, selected, whole } = await dependencyGraph(terminal, unitsRequest(options, true));
      print(await renderGraph(graph, options.format ?? 'dot', { cwd: terminal.cwd, selected }));
      return whole ? 0 : 1;
    },
  });

export const graphDependencies = graphCommand(
  'graph-dependencies',
  'Print the dependency graph, and fail on a cycle',
);
export const dagGraph = graphCommand('dag graph', 'The same as graph-dependencies');

export const moduleGroups = defineCommand({
  summary: 'Print, as JSON, the groups of units that can run together',
  operands: '[apply | destroy]',
  flags: { ...SELECTION_FLAGS, ...CONFIG_FLAGS },
  examples: ['terrafold output-module-groups destroy'],
  run: async (terminal, options, [command = 'apply', ...more]) => {
    if ((command !== 'apply' && command !== 'destroy') || more.length > 0) {
      throw new Diagnostic({
        summary: `There is no order for "${[command, ...more].join(' ')}"`,
        fix: 'Name apply or destroy.',
      });
    }
    const groups = await unitGroups(terminal, unitsRequest(options, true), command);
    printJson(Object.fromEntries(groups.map((units, index) => [`Group ${index + 1}`, units])));
  },
});
