import type { Block, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, references, staticSteps } from '../../hcl/syntax/walk.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { literalOf, sameSyntax } from '../fold/expression.ts';
import { bracketsFor } from '../fold/members.ts';
import { attributesOf, blockOf, type Item, type Items, itemsOf } from '../model/items.ts';
import type { Move } from '../model/moves.ts';
import { argumentOf, bodyStartOf, groupedBy } from '../model/syntax.ts';
import { type ItemGraph, repetitionOf, targetOf } from '../model/graph.ts';
import { emptyFormOf } from './switchable.ts';

const inserted = (at: number, text: string): Edit => ({ start: at, end: at, text });

/** A variable, or a local that is a plain value, does no harm where nothing reads it. */
export function needsSwitch(address: string, graph: ItemGraph): boolean {
  const nodes = graph.itemsAt(address).map(({ node }) => node);
  const isPlain = nodes.every((node) => !('body' in node) && literalOf(node.expression)) && sameSyntax(nodes);
  return !graph.isInAll(address) && !address.startsWith('var.') && !isPlain;
}

/** Whether a switch gives the block `count`, and with it the index `[0]`. */
const gainsIndex = (item: Item | undefined): boolean =>
  /^(resource|data|module)$/.test(blockOf(item)?.type ?? '') && !repetitionOf(item);

/** A data source needs none, as it is read anew. */
export const moveOf = (item: Item | undefined): Move[] =>
  item && gainsIndex(item) && blockOf(item)?.type !== 'data'
    ? [{ from: item.address, to: `${item.address}[0]` }]
    : [];

/** One copy's items with their switches, and with an index in each reference to a block that gains one. */
export function withSwitches(items: Items, switches: ReadonlyMap<string, string>, graph: ItemGraph): Items {
  const indexed = new Set([...switches.keys()].filter((address) => gainsIndex(items.get(address))));
  const rewritten = [...groupedBy(items.values(), ({ range }) => range.file)].map(([file, inFile]) => {
    const edits = inFile.flatMap((item) => {
      const name = switches.get(item.address);
      // At the end of an expression, the index comes before what closes the conditional.
      return [...indexEdits(item, indexed), ...(name ? switchEdits(item, `var.${name}`, graph) : [])];
    });
    return { ...file, text: splice(wholeOf(file), edits) };
  });
  return itemsOf(rewritten);
}

function indexEdits(item: Item, indexed: ReadonlySet<string>): Edit[] {
  if (/^(moved|removed)$/.test(blockOf(item)?.type ?? '')) return [];
  return attributesOf(item).flatMap(({ name, expression }) =>
    references(expression).flatMap((reference) => {
      const target = targetOf(reference);
      const steps = target.split('.').length - 1;
      if (!indexed.has(target) || (name === 'depends_on' && reference.path.length === steps)) return [];
      const block = descendantsOf([expression]).find(
        (node) =>
          node.kind === 'attribute' &&
          node.range.start === reference.range.start &&
          node.range.end <= reference.range.end &&
          staticSteps(node).path.length === steps,
      );
      return block ? [inserted(block.range.end, '[0]')] : [];
    }),
  );
}

function switchEdits(item: Item, condition: string, graph: ItemGraph): Edit[] {
  const { node, address } = item;
  if (!('body' in node)) return guarded(node.expression, condition, 'null');
  const [value, count, forEach] = ['value', 'count', 'for_each'].map((name) => argumentOf(node.body, name));
  if (node.type === 'output' && value) return guarded(value, condition, 'null');
  if (count) return guarded(count, condition, '0');
  if (!forEach) return withFirstLine(node, `count = ${condition} ? 1 : 0\n`);
  const empty = emptyFormOf(address, graph) ?? '';
  if (empty !== 'filter') return guarded(forEach, condition, empty);
  const { start, end } = forEach.range;
  return [inserted(start, '{ for key, value in '), inserted(end, ` : key => value if ${condition} }`)];
}

function guarded(expression: Expression, condition: string, otherwise: string): Edit[] {
  const [open, close] = bracketsFor(expression);
  const { start, end } = expression.range;
  return [inserted(start, `${condition} ? ${open}`), inserted(end, `${close} : ${otherwise}`)];
}

function withFirstLine(block: Block, line: string): Edit[] {
  const { range, body } = block;
  const { text } = range.file;
  const open = bodyStartOf(block);
  const isEmpty = body.attributes.size + body.blocks.length === 0;
  const rest = /^[ \t]*(?:(?:#|\/\/).*)?\n/.exec(text.slice(open, range.end))?.[0];
  if (rest)
    return [inserted(open + rest.length, isEmpty || text[open + rest.length] === '\n' ? line : `${line}\n`)];
  return isEmpty
    ? [inserted(open, `\n${line}`)]
    : [inserted(open, `\n${line}\n`), inserted(range.end - 1, '\n')];
}
