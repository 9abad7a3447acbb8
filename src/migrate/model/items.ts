import path from 'node:path';
import type { Attribute, Block, Body, Expression } from '../../hcl/syntax/ast.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { type Reference, references } from '../../hcl/syntax/walk.ts';
import { mapEntries } from '../../hcl/values/value.ts';
import { asTf } from '../../module/files.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { type SourceFile, type SourceRange, textOf } from '../../support/source.ts';
import { argumentOf, bodyStartOf, canonical, constantOf, fileOf, groupedBy, stringIn } from './syntax.ts';

/** What is matched between copies: a top-level block, one local, or one setting of the `terraform` block. */
export interface Item {
  /** As a reference spells it: `var.region`, `local.tags`, `module.vpc`, `aws_vpc.main`. */
  readonly address: string;
  readonly node: Block | Attribute;
  /** With the comments above it and beside it. */
  readonly range: SourceRange;
  /** The block that it is written in, with the comments above that. */
  readonly wrapper?: { readonly type: string; readonly heading: string };
}

export type Items = ReadonlyMap<string, Item>;

/** An item as it will be written. */
export interface Piece {
  readonly item: Item;
  readonly text: string;
  /** The name of its file, where that is not the item's. */
  readonly file?: string;
  /** The comments above its wrapper, where those are not the item's. */
  readonly heading?: string;
}

/** How many labels each kind of block has. The others have none. */
export const LABELS: Readonly<Record<string, number>> = {
  resource: 2,
  data: 2,
  ephemeral: 2,
  action: 2,
  module: 1,
  provider: 1,
  variable: 1,
  output: 1,
  check: 1,
};

export const blockOf = (item: Item | undefined): Block | undefined =>
  item && 'body' in item.node ? item.node : undefined;

export function attributesOf({ node }: Pick<Item, 'node'>): Attribute[] {
  if (!('body' in node)) return [node];
  return [
    ...node.body.attributes.values(),
    ...node.body.blocks.flatMap((inner) => attributesOf({ node: inner })),
  ];
}

export const referencesOf = (item: Pick<Item, 'node'>): Reference[] =>
  attributesOf(item).flatMap(({ expression }) => references(expression));

/** An argument of the block that declares a variable, such as its `default`. */
export const declaredFor = (items: Items, variable: string, argument: string): Expression | undefined =>
  argumentOf(blockOf(items.get(`var.${variable}`))?.body, argument);

/** The type of a variable, as it is written. */
export function typeOf(block: Block | undefined): string | undefined {
  const type = argumentOf(block?.body, 'type');
  return type && textOf(type.range);
}

/** No variable may have such a name, as the engine takes it for an argument of the module's call. */
export const isReservedName = (name: string): boolean =>
  /^(source|version|providers|count|for_each|lifecycle|depends_on|locals)$/.test(name);

export const isBackend = (address: string): boolean => /^terraform\.(backend|cloud)$/.test(address);

export const variablesIn = (items: Items): string[] =>
  [...items.keys()]
    .filter((address) => address.startsWith('var.'))
    .map((address) => address.slice('var.'.length));

/** Whether it is written in a `terraform` block. */
export const isSetting = ({ wrapper }: Item): boolean => wrapper?.type === 'terraform';

export const fileNameOf = ({ range }: Item): string => asTf(path.basename(range.file.path));

export const asWritten = (item: Item): Piece => ({ item, text: textOf(item.range) });

export function itemsOf(files: readonly SourceFile[]): Items {
  const items = new Map<string, Item>();
  for (const item of files.flatMap(itemsIn)) {
    const earlier = items.get(item.address);
    if (earlier && item.address !== 'terraform.required_version') {
      throw new Diagnostic({
        summary: `${item.address} is declared twice`,
        fix: 'Remove one of them.',
        range: item.node.range,
        notes: [{ message: 'It is first declared here', range: earlier.node.range }],
      });
    }
    const address = earlier ? `${item.address} ${items.size}` : item.address;
    items.set(address, { ...item, address });
  }
  return items;
}

function itemsIn(file: SourceFile): Item[] {
  return membersOf(parseHcl(file), 0).flatMap(({ node, range }): Item[] => {
    if (!('body' in node))
      throw new Diagnostic({ summary: `"${node.name}" is set outside any block`, range: node.range });
    checkLabels(node);
    if (node.type !== 'locals' && node.type !== 'terraform')
      return [{ address: addressOf(node), node, range }];
    const wrapper = { type: node.type, heading: file.text.slice(range.start, node.range.start) };
    return membersIn(node).map((member) => {
      const name = 'body' in member.node ? member.node.type : member.node.name;
      return { ...member, wrapper, address: `${node.type === 'locals' ? 'local' : node.type}.${name}` };
    });
  });
}

function checkLabels({ type, labels, headerRange }: Block): void {
  const wanted = LABELS[type] ?? 0;
  if (labels.length === wanted) return;
  const header = [type, ...['"TYPE"', '"NAME"'].slice(2 - wanted)].join(' ');
  throw new Diagnostic({
    summary: `This ${type} block has too ${labels.length < wanted ? 'few' : 'many'} labels`,
    range: headerRange,
    fix: wanted > 0 ? `Write it as ${header} { ... }.` : 'Check the type of the block, or remove its labels.',
  });
}

export type BodyMember = Pick<Item, 'node' | 'range'>;

export const membersIn = (block: Block): BodyMember[] => membersOf(block.body, bodyStartOf(block));

/** A dynamic block counts among the blocks that it makes. */
export function nameOf({ node }: BodyMember): string {
  return 'body' in node ? (node.type === 'dynamic' ? (node.labels[0] ?? '') : node.type) : node.name;
}

/** The attributes and blocks in source order. Each takes the comments since the one before, and the rest of its line. */
export function membersOf(body: Body, start: number): BodyMember[] {
  const { file } = body.range;
  const restOfLine = /[ \t]*(?:(?:#|\/\/)[^\n]*)?(?:\n|$)/y;
  return [...body.attributes.values(), ...body.blocks]
    .sort((a, b) => a.range.start - b.range.start)
    .map((node) => {
      restOfLine.lastIndex = node.range.end;
      const range = { file, start, end: restOfLine.test(file.text) ? restOfLine.lastIndex : node.range.end };
      start = range.end;
      return { node, range };
    });
}

function addressOf({ type, labels, body }: Block): string {
  if (labels.length === 0) return `${type} ${canonical(body)}`;
  if (type === 'resource') return labels.join('.');
  const alias = type === 'provider' ? stringIn(constantOf(argumentOf(body, 'alias'))) : undefined;
  return [type === 'variable' ? 'var' : type, ...labels, ...(alias ? [alias] : [])].join('.');
}

/** Puts locals and settings back into blocks. */
export function codeOf(pieces: readonly Piece[]): string {
  const groups = groupedBy(pieces, (piece) =>
    isSetting(piece.item) ? 'terraform' : (piece.item.wrapper ?? piece),
  );
  const blocks = [...groups.values()].map((group) => {
    const wrapper = group[0]?.item.wrapper;
    const text = group.map((piece) => piece.text.replace(/\n?$/, '\n')).join('');
    return wrapper ? `${group[0]?.heading ?? wrapper.heading}${wrapper.type} {\n${text.trim()}\n}` : text;
  });
  return fileOf(...blocks);
}

/** The code by the name of the file that it came from. */
export function filesOf(pieces: readonly Piece[]): Map<string, string> {
  const nameFor = ({ item, file }: Piece): string =>
    isSetting(item) ? 'versions.tf' : (file ?? fileNameOf(item));
  return mapEntries(groupedBy(pieces, nameFor), codeOf);
}
