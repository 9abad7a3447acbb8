import type { Graph } from '../../graph/graph.ts';
import { jsonText, printable } from '../text.ts';
import { nodesOf, type GraphOptions, type Node } from './drawing.ts';

export const GRAPH_FORMATS = ['dot', 'mermaid', 'json', 'tree', 'svg'] as const;

type GraphFormat = (typeof GRAPH_FORMATS)[number];

const RENDERERS: Readonly<Record<GraphFormat, (nodes: readonly Node[]) => string | Promise<string>>> = {
  dot: renderDot,
  mermaid: renderMermaid,
  json: renderJson,
  tree: renderTree,
  svg: async (nodes) => (await import('./svg.ts')).renderSvg(nodes),
};

/** Edges lead from a unit to its dependencies. The text ends with a newline. */
export async function renderGraph(graph: Graph, format: GraphFormat, options: GraphOptions): Promise<string> {
  return RENDERERS[format](nodesOf(graph, options));
}

function renderDot(nodes: readonly Node[]): string {
  const ids = new Map(nodes.map((node) => [node, `"${printable(node.name.replace(/["\\]/g, '\\$&'))}"`]));
  let statements = '';
  for (const node of nodes.filter(({ selected }) => selected)) {
    const id = ids.get(node);
    statements += `\t${id} ${node.excluded ? '[color=red]' : ''};\n`;
    for (const dependency of node.dependencies) statements += `\t${id} -> ${ids.get(dependency)};\n`;
  }
  return `digraph {\n${statements}}\n`;
}

function renderMermaid(nodes: readonly Node[]): string {
  const ids = new Map(nodes.map((node, index) => [node, `u${index}`]));
  // Mermaid reads HTML, Markdown and directives even between quotes, so other punctuation becomes an entity.
  const label = (name: string): string =>
    printable(name).replace(
      /[^\p{L}\p{M}\p{N} ./_-]|(?<![a-z\d])_|_(?![a-z\d])/giu,
      (mark) => `#${mark.codePointAt(0)};`,
    );
  const lines = [
    ...nodes.map((node) => `${ids.get(node)}["${label(node.name)}"]`),
    ...nodes.flatMap((node) =>
      node.dependencies.map((dependency) => `${ids.get(node)} --> ${ids.get(dependency)}`),
    ),
    ...nodes.filter(({ excluded }) => excluded).map((node) => `style ${ids.get(node)} stroke:red`),
  ];
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join('')}`;
}

function renderJson(nodes: readonly Node[]): string {
  const units = nodes
    .filter(({ selected }) => selected)
    .map(({ name, excluded, dependencies }) => ({
      path: name,
      dependencies: dependencies.map((dependency) => dependency.name),
      excluded,
    }));
  return jsonText({ version: 1, units });
}

/** A deeper branch goes on as a tree of its own, or a long chain would be mostly indentation. */
const MAX_DEPTH = 16;

interface Branch {
  readonly node: Node;
  readonly depth: number;
  /** What comes before the unit's name, and before its dependencies' lines. */
  readonly lead: string;
  readonly indent: string;
}

/** Each unit that nothing depends on, with its dependencies below it. Those of a unit are listed only once. */
function renderTree(nodes: readonly Node[]): string {
  const needed = new Set(nodes.flatMap(({ dependencies }) => dependencies));
  const listed = new Set<Node>();
  const lines: string[] = [];

  const list = (root: Node): void => {
    const roots = new Set([root]);
    for (const next of roots) {
      const stack: Branch[] = listed.has(next) ? [] : [{ node: next, depth: 0, lead: '', indent: '' }];
      for (let branch = stack.pop(); branch; branch = stack.pop()) {
        const { node, depth, lead } = branch;
        const line = lead + printable(node.name) + (node.excluded ? ' (excluded)' : '');
        if (node.dependencies.length > 0 && listed.has(node)) {
          lines.push(`${line} (see above)\n`);
        } else if (node.dependencies.length > 0 && depth === MAX_DEPTH) {
          lines.push(`${line} (see below)\n`);
          roots.add(node);
        } else {
          lines.push(`${line}\n`);
          listed.add(node);
          for (const child of branchesOf(branch).reverse()) stack.push(child);
        }
      }
    }
  };

  for (const node of nodes) if (!needed.has(node)) list(node);
  // Whatever is left lies on a cycle or below one.
  for (const node of nodes) if (node.dependencies.length > 0) list(node);
  return lines.join('');
}

function branchesOf({ node: { dependencies }, depth, indent }: Branch): Branch[] {
  return dependencies.map((node, index) => {
    const last = index === dependencies.length - 1;
    return {
      node,
      depth: depth + 1,
      lead: indent + (last ? '└── ' : '├── '),
      indent: indent + (last ? '    ' : '│   '),
    };
  });
}
