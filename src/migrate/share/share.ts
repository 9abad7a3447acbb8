import { sharedProse, withAllComments } from '../fold/comments.ts';
import { itemDrift } from '../fold/drift.ts';
import { foldItem } from '../fold/item.ts';
import type { Unit } from '../model/unit.ts';
import type { Variables } from '../fold/variables/variables.ts';
import type { CopySet, Drift, EnvCopy } from '../model/env-copy.ts';
import { asWritten, blockOf, fileNameOf, isBackend, type Item, itemsOf, type Piece } from '../model/items.ts';
import { type Move, movedBlock } from '../model/moves.ts';
import { argumentOf, bodyStartOf } from '../model/syntax.ts';
import { ItemGraph } from '../model/graph.ts';
import { moveOf, needsSwitch, withSwitches } from './rewrite.ts';
import { Scope } from '../fold/scope.ts';
import { isDeclaredInAll, planSharing, type SharedItems } from './sharing.ts';
import { Switches } from '../fold/variables/switches.ts';

interface Shared {
  readonly shared: Piece[];
  readonly drift: Drift[];
  /** For each copy. */
  readonly moves: readonly (readonly Move[])[];
}

const MOVES_HEADING =
  '# A switch gives its block an index. These keep what exists, and can go once every environment is applied.\n';

export const INDEX_REMARK =
  "A resource or call that gets a switch also gets the index [0], which each unit's first apply records. Mend any script that has its old address.";

export const gainsAnIndex = ({ moves = [] }: EnvCopy): boolean =>
  moves.some(({ from, to }) => to === `${from}[0]`);

/** Writes each item once for the copies that can share it, and gives each unit what is left. */
export function shareItems(
  { copies, moduleDir }: CopySet,
  units: readonly Unit[],
  variables: Variables,
  types: Map<string, string | undefined>,
): Shared {
  const graph = new ItemGraph(copies);
  const switches = new Switches(variables, graph);
  const sharing: SharedItems = new Map();
  const scope = new Scope({
    moduleDir,
    variables,
    switches,
    graph,
    isDeclaredInAll: (address) => isDeclaredInAll(address, sharing, graph),
  });
  planSharing(sharing, graph, units, scope, moduleDir);
  switches.addFor([...sharing.keys()].filter((address) => needsSwitch(address, graph)));
  const { ofItem } = switches;
  const code = copies.map(({ items }) => (ofItem.size > 0 ? withSwitches(items, ofItem, graph) : items));

  const drift: Drift[] = [];
  const pieces = new Map<string, Piece>();
  // Providers go first, so that theirs is the region that gets the plain name, in every set alike.
  // What all share comes next, so that its words serve the rest.
  const rank = ([address, { length }]: [string, readonly number[]]): number =>
    address.startsWith('provider.') ? 0 : length === copies.length ? 1 : 2;
  for (const [address, sharers] of [...sharing].sort((a, b) => rank(a) - rank(b))) {
    const items = sharers.flatMap((at) => code[at]?.get(address) ?? []);
    const rows: Drift[] = [];
    const some = sharers.flatMap((at) => units[at] ?? []);
    const piece = foldPiece(items, some, scope.among(sharers), rows, types);
    const widened = (cells: readonly string[]): string[] =>
      copies.map((_, at) => cells[sharers.indexOf(at)] ?? '-');
    drift.push(...rows.map((row) => ({ ...row, cells: widened(row.cells) })));
    if (piece)
      pieces.set(address, address.startsWith('var.') && !graph.isInAll(address) ? withDefault(piece) : piece);
  }

  const shared: Piece[] = [];
  for (const address of inOrder(code)) {
    const items = code.map((each) => each.get(address));
    const piece = pieces.get(address);
    if (!piece) {
      for (const [at, { copy, own }] of units.entries()) {
        const item = items[at];
        if (item && (!isBackend(address) || copy.state.inCode)) own.push(asWritten(item));
      }
      if (!isBackend(address)) drift.push(itemDrift(address, items));
      continue;
    }
    const isApart = (at: number): boolean => items[at] !== undefined && !sharing.get(address)?.includes(at);
    const apart = units.filter((_, at) => isApart(at));
    shared.push(
      apart.length > 0
        ? replaceable(
            piece,
            apart.map(({ copy }) => copy.env),
          )
        : piece,
    );
    for (const [at, item] of items.entries())
      if (item && isApart(at)) units[at]?.replacements.push(replacement(item));
    const cells = items.map((item, at) => (isApart(at) ? 'its own' : item ? 'present' : '-'));
    const becomes = [
      ...(ofItem.has(address) ? [`var.${ofItem.get(address)}`] : []),
      ...(apart.length > 0 ? ['a file that the unit replaces'] : []),
    ];
    if (cells.some((cell) => cell !== 'present'))
      drift.push({ subject: address, cells, becomes: becomes.join(', ') || 'part of the module' });
  }
  const movesIn = (itemAt: (address: string) => Item | undefined): Move[] =>
    [...ofItem.keys()].map(itemAt).flatMap(moveOf);
  return {
    shared: [...shared, ...movedBlocks(movesIn((address) => graph.itemsAt(address)[0]))],
    drift: [...drift, ...switches.drift],
    moves: copies.map(({ items }) => movesIn((address) => items.get(address))),
  };
}

function foldPiece(
  items: readonly Item[],
  units: readonly Unit[],
  scope: Scope,
  drift: Drift[],
  types: Map<string, string | undefined>,
): Piece | undefined {
  const [item] = items;
  const edits = foldItem(items, { units, scope }, drift, types);
  if (!item || !edits) return undefined;
  const apart = units.map(({ overrides, inputs }) => {
    const input = item.address.startsWith('var.') ? inputs.get(item.address.slice('var.'.length)) : undefined;
    return [overrides.at(-1), input?.lead, input?.code, input?.trail].join('\n');
  });
  const headings = items.map(({ wrapper }) => wrapper?.heading ?? '');
  const text = withAllComments(items, edits, scope.envs, apart);
  return { item, text, file: usualFileOf(items), heading: sharedProse(headings, scope.envs) };
}

function usualFileOf(items: readonly Item[]): string | undefined {
  const names = items.map(fileNameOf);
  const votes = (name: string): number => names.filter((each) => each === name).length;
  return names.toSorted((a, b) => votes(b) - votes(a))[0];
}

/** The addresses of all copies. One that the first lacks stays behind its neighbour. */
function inOrder(code: readonly ReadonlyMap<string, Item>[]): string[] {
  const order: string[] = [];
  for (const items of code) {
    let next = order.length;
    for (const address of items.keys()) {
      const known = order.indexOf(address);
      if (known < 0) order.splice(next++, 0, address);
      else next = known + 1;
    }
  }
  return order;
}

/** The environments that lacked a variable give it no value. */
function withDefault(piece: Piece): Piece {
  const { text } = piece;
  const block = blockOf([...itemsOf([{ path: 'variables.tf', text }]).values()][0]);
  if (!block || argumentOf(block.body, 'default')) return piece;
  const [open, close] = [bodyStartOf(block), block.range.end - 1];
  const body = text
    .slice(open, close)
    .replace(/^(?![ \t]*(\n|#|\/\/|$))/, '\n')
    .trimEnd();
  return { ...piece, text: `${text.slice(0, open)}${body}\ndefault = null\n${text.slice(close)}` };
}

/** The item gets a file to itself, as a unit's file replaces the module's file of the same name. */
const fileFor = ({ address }: Item): string => `${address}.replaceable.tf`;

function replaceable(piece: Piece, envs: readonly string[]): Piece {
  const note = `# Not used in ${envs.join(', ')}, where the unit's file of the same name replaces this one.\n`;
  return { ...piece, text: note + piece.text.trimStart(), file: fileFor(piece.item) };
}

function replacement(item: Item): Piece {
  const text = `# Replaces the module's file of the same name.\n${asWritten(item).text.trimStart()}`;
  return { item, text, file: fileFor(item) };
}

function movedBlocks(moves: readonly Move[]): Piece[] {
  const blocks = moves.map((move) => `${movedBlock(move)}\n`);
  const file = { path: 'moved_by_switches.tf', text: MOVES_HEADING + blocks.join('\n') };
  return [...itemsOf([file]).values()].map(asWritten);
}
