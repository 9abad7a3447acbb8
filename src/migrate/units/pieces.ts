import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import { expressionsIn } from '../../hcl/syntax/walk.ts';
import type { SourceRange } from '../../support/source.ts';
import { keysOf } from '../model/syntax.ts';

/** An attribute, a block or an input: the smallest thing that moves. */
export interface ConfigPiece {
  /** Such as `inputs.cidr` or `dependency.vpc`. */
  readonly address: string;
  /** The attribute's name or the block's type. */
  readonly type: string;
  readonly syntax: unknown;
  readonly expressions: readonly Expression[];
  readonly code: SourceRange;
  /** With the comments above it and beside it. */
  readonly extent: SourceRange;
  /** For `locals`, `terraform` and `inputs`, whose parts move one by one. */
  readonly parts?: readonly ConfigPiece[];
}

type Bare = Omit<ConfigPiece, 'extent'>;

const REST_OF_LINE = /[ \t]*,?(?:[ \t]*\/\*.*?\*\/)*[ \t]*(?:(?:#|\/\/).*)?\n?/y;

function endOfLine(text: string, at: number): number {
  if (text[at - 1] === '\n') return at;
  REST_OF_LINE.lastIndex = at;
  return at + (REST_OF_LINE.exec(text)?.[0].length ?? 0);
}

function withExtents(pieces: readonly Bare[], start: number): ConfigPiece[] {
  return pieces
    .toSorted((a, b) => a.code.start - b.code.start)
    .map((piece) => {
      const { file, end } = piece.code;
      const extent = { file, start, end: endOfLine(file.text, end) };
      start = extent.end;
      return { ...piece, extent };
    });
}

const afterBrace = ({ text }: SourceRange['file'], from: number): number =>
  endOfLine(text, text.indexOf('{', from) + 1);

function inputsIn(object: Expression): ConfigPiece[] | undefined {
  if (object.kind !== 'object' || !keysOf(object)) return undefined;
  const inputs = object.items.map(({ key, value }) => {
    const type = key.kind === 'string' ? key.value : '';
    const code = { ...key.range, end: value.range.end };
    return { address: `inputs.${type}`, type, syntax: value, expressions: [value], code };
  });
  return withExtents(inputs, afterBrace(object.range.file, object.range.start));
}

function itemsOf({ attributes, blocks }: Body, prefix: string): Bare[] {
  return [
    ...[...attributes.values()].map(({ name, expression, range }) => ({
      address: prefix + name,
      type: name,
      syntax: expression,
      expressions: [expression],
      code: range,
      parts: prefix + name === 'inputs' ? inputsIn(expression) : undefined,
    })),
    ...blocks.map(({ type, labels, body, range, headerRange }) => ({
      address: prefix + [type, ...labels].join('.'),
      type,
      syntax: body,
      expressions: expressionsIn(body),
      code: range,
      parts: /^(locals|terraform)$/.test(prefix + type)
        ? withExtents(itemsOf(body, `${type}.`), afterBrace(range.file, headerRange.end))
        : undefined,
    })),
  ];
}

/** The top level of a config. Comments at its head, up to a blank line, speak of the file and belong to no piece. */
export function piecesOf(body: Body): ConfigPiece[] {
  const items = itemsOf(body, '');
  const head = body.range.file.text.slice(0, Math.min(...items.map(({ code }) => code.start)));
  const blank = head.lastIndexOf('\n\n');
  const isInComment = head.lastIndexOf('*/') > blank;
  return withExtents(items, blank < 0 || isInComment ? 0 : blank + 1);
}

export const leavesOf = (pieces: readonly ConfigPiece[]): ConfigPiece[] =>
  pieces.flatMap((each) => each.parts ?? each);
