import { listComponents, type Listing } from '../../../app/inspect/listing.ts';
import { renderGraph } from '../../../report/graph/render.ts';
import {
  renderColumns,
  renderDependentTree,
  renderFolderTree,
  renderLong,
  renderPaths,
} from '../../../report/listing.ts';
import { flag } from '../../flags/flag.ts';
import { listingRequest } from '../../flags/request.ts';
import { LISTING_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';

export const find = defineCommand({
  summary: 'Print the units and stacks below this folder, for scripts',
  flags: {
    format: flag.choice(['text', 'json'], 'The format'),
    json: flag.switch('Short for --format json', { short: '-j' }),
    exclude: flag.switch("In JSON, show each unit's exclude block"),
    include: flag.switch('In JSON, show the files that each unit includes'),
    reading: flag.switch('In JSON, show the files that each unit reads'),
    ...LISTING_FLAGS,
  },
  examples: ["terrafold find --filter '...[main...HEAD]'", 'terrafold find --json --dag --dependencies'],
  run: async (terminal, options) => {
    const described = options.json || options.format === 'json' ? options : undefined;
    const listing = await listComponents(terminal, { ...listingRequest(options), described });
    if (described) printJson(listing.records);
    else print(renderPaths(listing.items));
    return listing.exitCode;
  },
});

export const list = defineCommand({
  summary: 'Show the units and stacks below this folder',
  flags: {
    format: flag.choice(['text', 'tree', 'long', 'dot'], 'The format', { env: ['TG_LIST_FORMAT'] }),
    long: flag.switch('Short for --format long', { short: '-l', env: ['TG_LIST_LONG'] }),
    tree: flag.switch('Short for --format tree', { short: '-T', env: ['TG_LIST_TREE'] }),
    ...LISTING_FLAGS,
    feature: { ...LISTING_FLAGS.feature, env: ['TG_LIST_FEATURE', 'TG_FEATURE'] },
    dag: { ...LISTING_FLAGS.dag, env: ['TG_LIST_DAG'] },
    dependencies: { ...LISTING_FLAGS.dependencies, env: ['TG_LIST_DEPENDENCIES'] },
    queueConstructAs: { ...LISTING_FLAGS.queueConstructAs, env: ['TG_LIST_QUEUE_CONSTRUCT_AS'] },
    noHidden: { ...LISTING_FLAGS.noHidden, env: ['TG_LIST_NO_HIDDEN'] },
  },
  examples: ['terrafold list --long --dependencies', 'terrafold list --tree --dag'],
  run: async (terminal, options) => {
    const request = listingRequest(options);
    const listing = await listComponents(terminal, request);
    const { items } = listing;
    const { ordered } = request;
    const renderers = {
      text: () => renderColumns(items, process.stdout.columns || 80),
      long: () => renderLong(items, options.dependencies),
      tree: () => (ordered ? renderDependentTree(items) : renderFolderTree(items)),
      dot: () => renderDot(terminal.cwd, listing, options.dependencies || ordered),
    };
    print(await renderers[options.tree ? 'tree' : options.long ? 'long' : (options.format ?? 'text')]());
    return listing.exitCode;
  },
});

function renderDot(cwd: string, { tree, items }: Listing, withEdges: boolean): Promise<string> {
  const selected = new Set(items.map(({ dir }) => dir));
  const folders = new Set([...tree.graph.keys(), ...selected]);
  const graph = new Map([...folders].map((dir) => [dir, withEdges ? (tree.graph.get(dir) ?? []) : []]));
  return renderGraph(graph, 'dot', { cwd, selected });
}
