import { spend } from '../eval/steps.ts';
import { MAX_DATA_DEPTH } from '../values/json.ts';
import { NULL, objectValue, tupleValue, type Value } from '../values/value.ts';
import { pastLimit } from './result.ts';
import type { YamlCursor } from './yaml-cursor.ts';
import { readBlock, readPlain, readQuoted } from './yaml-scalars.ts';
import { NodeValues, type Content, type Properties } from './yaml-values.ts';

const NAME = /[^\s,[\]{}:?]*/y;
const TAG = /!<[^\s>]*>|[^\s,[\]{}]*/y;
const EMPTY = { style: 'plain', text: '' } as const;

/** Reads collections. `parent` is the column of the block collection around a node, or -1. */
export class NodeReader {
  #depth = 0;
  readonly #values: NodeValues;

  constructor(
    private readonly at: YamlCursor,
    /** What each tag handle, such as `!!`, stands for. */
    private readonly prefixes: ReadonlyMap<string, string>,
  ) {
    this.#values = new NodeValues(at.text);
  }

  /** `after` is what introduces the node. A block collection cannot start on the line of a `key:` or a `---`. */
  block(parent: number, after: '-' | '?' | ':' | 'key:' | '---'): Value {
    const { at } = this;
    let above: Properties = {};
    for (;;) {
      const start = at.position;
      at.skipBlank();
      if (this.#isOutside(parent, after !== '-'))
        return this.#values.of(
          this.#content(start, () => EMPTY),
          above,
        );
      const { column, lineStart, position } = at;
      const open = (read: () => Value): Value => {
        const isFirst = /^[ \t]*$/.test(at.text.slice(lineStart, position));
        if (!isFirst && after.length > 1)
          at.fail('A list or mapping cannot start here. Indent it on a new line, or quote the text.');
        if (isFirst && column > 0 && at.text.slice(lineStart, position).includes('\t')) this.#refuseTab();
        return this.#values.of(
          this.#content(position, () => this.#nested(read)),
          above,
        );
      };
      if (at.atSign('-')) return open(() => this.#sequence(column));
      if (at.atSign('?')) return open(() => this.#mapping(column));
      const own = this.#properties();
      const all = (): Properties => this.#joined(above, own);
      if (at.next === '|' || at.next === '>')
        return this.#values.of(
          this.#content(position, () => ({ style: 'block', text: readBlock(at, parent) })),
          all(),
        );
      if (at.atLineEnd || at.next === '#') above = all();
      else {
        const content = this.#inline(parent);
        if (!this.#atKeyEnd(lineStart)) return this.#values.of(content, all());
        return open(() => this.#mapping(column, this.#values.of(content, own)));
      }
    }
  }

  /** A block of text may stand in the column of its parent, and so may the list that is a key's value. */
  #isOutside(parent: number, isInMapping: boolean): boolean {
    const { at } = this;
    if (at.atDocumentEnd) return true;
    if (!at.isFirstOnLine || at.indent > parent) return false;
    return at.indent < parent || !(at.next === '|' || at.next === '>' || (isInMapping && at.atSign('-')));
  }

  #sequence(column: number): Value {
    const items: Value[] = [];
    do {
      this.at.position++;
      items.push(this.block(column, '-'));
    } while (this.#continuesIn(column) && this.at.atSign('-'));
    return tupleValue(items);
  }

  #mapping(column: number, firstKey?: Value): Value {
    const { at } = this;
    const entries = new Map<string, Value>();
    let key = firstKey;
    do {
      const start = at.position;
      let value: Value = NULL;
      if (!key && at.atSign('?')) {
        at.position++;
        key = this.block(column, '?');
        if (this.#continuesIn(column) && at.atSign(':') && at.skip(':')) value = this.block(column, ':');
      } else {
        key ??= this.#key(column);
        at.position++;
        value = this.block(column, 'key:');
      }
      this.#values.put(entries, key, value, start);
      key = undefined;
    } while (this.#continuesIn(column));
    return objectValue(entries);
  }

  #key(column: number): Value {
    const { at } = this;
    const { lineStart, position } = at;
    if (at.atSign('-')) at.fail('A list item stands among keys. Check its indentation.');
    const properties = this.#properties();
    const content = this.#inline(column);
    if (!this.#atKeyEnd(lineStart))
      at.fail('A key needs a colon and a space after it, on the same line.', position);
    return this.#values.of(content, properties);
  }

  #atKeyEnd(lineStart: number): boolean {
    this.at.skipSpaces();
    return this.at.lineStart === lineStart && this.at.atSign(':');
  }

  #continuesIn(column: number): boolean {
    const { at } = this;
    at.skipBlank();
    if (at.atDocumentEnd) return false;
    if (at.isFirstOnLine && at.column > at.indent) this.#refuseTab();
    if (!at.isFirstOnLine)
      at.fail('More follows the end of a value. Check the indentation, or quote the whole text.');
    if (at.indent > column) at.fail('The indentation matches no list or mapping above.');
    return at.indent === column;
  }

  #refuseTab(): never {
    return this.at.fail('A tab cannot indent a line. Use spaces.');
  }

  #inline(parent: number | 'flow'): Content {
    const { at } = this;
    const { position, next } = at;
    return this.#content(position, () => {
      if (next === '[' || next === '{') return this.#nested(() => this.#flow(next === '[' ? ']' : '}'));
      if (next === '"' || next === "'") return { style: 'quoted', text: readQuoted(at, next) };
      if (at.skip('*')) return this.#values.alias(at.take(NAME), position);
      if (at.atSign('-') || at.atSign('?'))
        at.fail(`A value cannot start with "${next} " here unless it is quoted.`);
      return { style: 'plain', text: readPlain(at, parent) };
    });
  }

  #flow(close: ']' | '}'): Value {
    const { at } = this;
    const start = at.position++;
    const items: Value[] = [];
    const entries = close === '}' ? new Map<string, Value>() : undefined;
    const skip = (sign: string): boolean => {
      at.skipBlank();
      if (at.atDocumentEnd) at.fail(`The ${at.text[start]} on this line is never closed.`, start);
      return at.skip(sign);
    };
    while (!skip(close)) {
      const { position } = at;
      if (at.next === ',') at.fail('A value is missing before a comma.');
      const isExplicit = at.skip('?');
      const first = this.#flowNode();
      const hasValue = skip(':');
      if (entries || isExplicit || hasValue) {
        const target = entries ?? new Map<string, Value>();
        this.#values.put(target, first, hasValue ? this.#flowNode() : NULL, position);
        if (!entries) items.push(this.#nested(() => objectValue(target)));
      } else items.push(first);
      if (!skip(',') && at.next !== close) at.fail(`A comma or ${close} is missing.`);
    }
    return entries ? objectValue(entries) : tupleValue(items);
  }

  #flowNode(): Value {
    const { at } = this;
    at.skipBlank();
    const properties = this.#properties(() => at.skipBlank());
    const isEmpty = at.atDocumentEnd || ',]}'.includes(at.next);
    return this.#values.of(
      isEmpty ? this.#content(at.position, () => EMPTY) : this.#inline('flow'),
      properties,
    );
  }

  #properties(skipGap = (): void => this.at.skipSpaces()): Properties {
    const { at } = this;
    let anchor: string | undefined;
    let tag: string | undefined;
    for (; ; skipGap()) {
      if (!anchor && at.skip('&')) anchor = at.take(NAME) || at.fail('An anchor needs a name after the &.');
      else if (!tag && at.next === '!') tag = this.#expand(at.take(TAG));
      else break;
    }
    if ((anchor ?? tag) && at.next === '*') at.fail('An alias cannot have an anchor or a tag.');
    return { anchor, tag };
  }

  #expand(tag: string): string {
    const whole = tag.startsWith('!<')
      ? tag.slice(2, -1)
      : tag.replace(/^!(?:[\w-]*!)?/, (handle) => this.prefixes.get(handle) ?? handle);
    return whole.replace('tag:yaml.org,2002:', '!!');
  }

  #joined(above: Properties, own: Properties): Properties {
    if ((above.anchor && own.anchor) ?? (above.tag && own.tag))
      this.at.fail('A value has two anchors or two tags.');
    return { anchor: above.anchor ?? own.anchor, tag: above.tag ?? own.tag };
  }

  #content(start: number, read: () => Content['read']): Content {
    return { start, countBefore: this.#values.count, read: read() };
  }

  #nested(read: () => Value): Value {
    if (++this.#depth > MAX_DATA_DEPTH)
      pastLimit(`The YAML text nests more than ${MAX_DATA_DEPTH} levels deep`);
    const value = read();
    spend(value.kind === 'object' ? 7 : 3);
    this.#depth--;
    return value;
  }
}
