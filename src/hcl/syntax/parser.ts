import { asFailure, Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { OUT_OF_MEMORY } from '../../support/memory.ts';
import type { SourceFile, SourceRange } from '../../support/source.ts';
import type { Attribute, Block, Body, Expression } from './ast.ts';
import { Cursor, type ItemList } from './cursor.ts';
import { readExpression } from './expression.ts';
import { RecoveringCursor } from './recovery.ts';
import { decodeText } from './template-text.ts';
import { readTemplate } from './template.ts';

/** Parses a file in HCL's native syntax. Throws a diagnostic for the first error. */
export function parseHcl(file: SourceFile): Body {
  return readFile(cursorOver(file, 'code'));
}

export interface TolerantParse {
  readonly body: Body;
  /** One for each mistake, in the order in which they were met. */
  readonly problems: readonly Problem[];
}

/** Parses any text, as an editor needs: after an error it goes on at the next attribute, block or object item. */
export function parseTolerantly(file: SourceFile): TolerantParse {
  try {
    return { body: parseHcl(file), problems: [] };
  } catch (error) {
    const { problem } = asFailure(error);
    if (problem.summary === OUT_OF_MEMORY.summary) {
      const nothing = { attributes: new Map(), blocks: [], incomplete: true as const };
      return { body: bodyOf(nothing, { file, start: 0, end: 0 }, true), problems: [problem] };
    }
  }
  const read = (trustsIndentation: boolean): TolerantParse => {
    const cursor = new RecoveringCursor(file, trustsIndentation);
    return { body: readFile(cursor), problems: cursor.problems };
  };
  // Only indentation tells where a brace is missing, but a file need not be indented.
  const byIndentation = read(true);
  const byBraces = read(false);
  return byBraces.problems.length < byIndentation.problems.length ? byBraces : byIndentation;
}

function readFile(cursor: Cursor): Body {
  const items = readItems(cursor, 'end', cursor.itemList?.('file'));
  return bodyOf(items, cursor.range(0, cursor.text.length), false);
}

function bodyOf({ attributes, blocks, incomplete }: Items, range: SourceRange, isCut: boolean): Body {
  return incomplete || isCut
    ? { attributes, blocks, range, incomplete: true }
    : { attributes, blocks, range };
}

/** Parses text that is one expression, which may span lines. */
export function parseExpression(file: SourceFile): Expression {
  const cursor = cursorOver(file, 'code');
  cursor.ignoreNewlines();
  const expression = readExpression(cursor);
  if (cursor.peek() !== 'end') cursor.unexpected('the end of the expression', 'Write one expression only.');
  return expression;
}

/** Parses text that is one template with no quotes around it, as `templatefile` reads. */
export function parseTemplate(file: SourceFile): Expression {
  return readTemplate(cursorOver(file, 'template'), 'end');
}

export function addAttribute(attributes: Map<string, Attribute>, attribute: Attribute): void {
  const earlier = attributes.get(attribute.name);
  if (earlier) throw setTwice(attribute.name, attribute.nameRange, earlier.nameRange);
  attributes.set(attribute.name, attribute);
}

export function setTwice(name: string, range: SourceRange, earlier: SourceRange): Diagnostic {
  return new Diagnostic({
    summary: `"${name}" is set twice`,
    fix: 'Remove one of the two, or combine their values.',
    range,
    notes: [{ message: 'It is first set here', range: earlier }],
  });
}

function cursorOver(file: SourceFile, content: 'code' | 'template'): Cursor {
  return new Cursor(file.text, (start, end) => ({ file, start, end }), content);
}

type Items = Omit<Body, 'range'>;

function readItems(cursor: Cursor, closer: '}' | 'end', list: ItemList | undefined): Items {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  while (list?.next() ?? hasItem(cursor, closer)) {
    const item = cursor.attempt(readItem);
    if (!item) {
      if (list) list.incomplete = true;
    } else if ('body' in item) {
      blocks.push(item);
      endLine(cursor, item.type);
    } else {
      const earlier = attributes.get(item.name);
      if (earlier) cursor.report(setTwice(item.name, item.nameRange, earlier.nameRange));
      endLine(cursor, item.name);
      if (!earlier) attributes.set(item.name, unknownIfStalled(cursor, item));
    }
  }
  return list?.incomplete ? { attributes, blocks, incomplete: true } : { attributes, blocks };
}

function hasItem(cursor: Cursor, closer: '}' | 'end'): boolean {
  cursor.skipNewlines();
  return cursor.peek() !== closer;
}

function readItem(cursor: Cursor): Attribute | Block {
  const { start } = cursor;
  const name = readItemName(cursor);
  return cursor.peek() === '=' ? readAttribute(cursor, name, start) : readBlock(cursor, name, start);
}

function endLine(cursor: Cursor, name: string): void {
  if (cursor.peek() === 'newline' || cursor.peek() === 'end') return;
  cursor.lacks(
    `a new line after "${name}"`,
    cursor.peek() === ','
      ? 'Remove the comma: line breaks separate attributes and blocks.'
      : 'Put each attribute, block and closing brace on a line of its own.',
  );
}

function unknownIfStalled(cursor: Cursor, attribute: Attribute): Attribute {
  if (!cursor.stalled) return attribute;
  const expression = cursor.missing(attribute.expression.range.start, attribute.expression);
  return { ...attribute, expression, range: cursor.rangeFrom(attribute.range.start) };
}

function readItemName(cursor: Cursor): string {
  return cursor.expectName(
    'an attribute or a block',
    cursor.peek() === 'open-quote'
      ? 'Write the name without quotes.'
      : 'Write name = value, or name { ... }. To continue an expression here, put all of it in parentheses.',
  );
}

function readAttribute(cursor: Cursor, name: string, start: number): Attribute {
  const nameRange = cursor.rangeFrom(start);
  cursor.take();
  const valueStart = cursor.peekStart();
  const expression = cursor.attempt(readExpression) ?? cursor.missing(valueStart);
  return { name, nameRange, expression, range: cursor.rangeFrom(start) };
}

function readBlock(cursor: Cursor, type: string, start: number): Block {
  const labels: string[] = [];
  while (cursor.peek() !== '{') labels.push(readLabel(cursor, type));
  const headerRange = cursor.rangeFrom(start);
  const bodyStart = cursor.start;
  cursor.take();
  cursor.open('}', true);
  cursor.descend();
  const list = cursor.itemList?.('block');
  const isOneLine = cursor.peek() !== 'newline' && cursor.peek() !== '}' && cursor.peek() !== 'end';
  const items = isOneLine
    ? (cursor.attempt(readOnlyAttribute) ?? { attributes: new Map(), blocks: [] })
    : readItems(cursor, '}', list);
  cursor.ascend();
  cursor.close('"}"', ONE_LINE_BLOCK);
  const body = bodyOf(items, cursor.rangeFrom(bodyStart), cursor.stalled);
  return { type, labels, headerRange, body, range: cursor.rangeFrom(start) };
}

const ONE_LINE_BLOCK = 'Start a new line after the "{". A block on one line holds one attribute and no more.';

function readOnlyAttribute(cursor: Cursor): Items {
  const { start } = cursor;
  const name = readItemName(cursor);
  if (cursor.peek() !== '=') cursor.unexpected('"="', ONE_LINE_BLOCK);
  return {
    attributes: new Map([[name, unknownIfStalled(cursor, readAttribute(cursor, name, start))]]),
    blocks: [],
  };
}

function readLabel(cursor: Cursor, type: string): string {
  if (!cursor.accept('open-quote')) {
    return cursor.expectName(
      cursor.peek() === '=' ? '"{" after the labels of a block' : `"=" or "{" after "${type}"`,
      `Write ${type} = value for an attribute, or ${type} { for a block, with the brace on the same line.`,
    );
  }
  const label = cursor.accept('text') ? decodeText(cursor, true) : '';
  if (!cursor.accept('close-quote')) {
    cursor.fail({
      summary: 'The label of a block cannot be computed',
      fix: `Write the label as plain text. If this is an attribute, add "=" after ${type}.`,
    });
  }
  return label;
}
