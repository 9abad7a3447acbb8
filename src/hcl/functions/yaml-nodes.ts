import { spend } from '../eval/steps.ts';
import { MAX_DATA_DEPTH } from '../values/json.ts';
import { NULL, objectValue, tupleValue, type Value } from '../values/value.ts';
import { pastLimit } from './result.ts';
import type { YamlCursor } from './yaml-cursor.ts';
import type { Scalar } from './yaml-resolve.ts';
import { readBlock, readPlain, readQuoted } from './yaml-scalars.ts';
import { NodeValues, type Content, type Properties } from './yaml-values.ts';

const NAME = /[^\s,[\]{}:?]*/y;
const TAG = /!<[^\s>]*>|[^\s,[\]{}]*/y;
const EMPTY = { style: 'plain', text: '' } as const;
const NO_PROPERTIES: Properties = {};

/** An array that has grown by `push` keeps room for 16 more items, and a copy keeps none. */
const tupleOf = (items: Value[]): Value => tupleValue(items.slice());

type Introducer = '-' | '?' | ':' | 'key:' | '---';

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
  block(parent: number, after: Introducer): Value {
    const { at } = this;
    const values = this.#values;
    let above = NO_PROPERTIES;
    for (;;) {
      const start = at.position;
      at.skipBlank();
      if (this.#isOutside(parent, after !== '-')) return values.of(this.#scalar(start, EMPTY), above);
      const { lineStart, position } = at;
      if (at.atSign('-') || at.atSign('?')) return values.of(this.#collection(position, after), above);
      const own = this.#properties();
      if (at.next === '|' || at.next === '>') {
        const content = this.#scalar(position, { style: 'block', text: readBlock(at, parent) });
        return values.of(content, this.#joined(above, own));
      }
      if (at.atLineEnd || at.next === '#') above = this.#joined(above, own);
      else {
        const content = this.#inline(parent);
        if (!this.#atKeyEnd(lineStart)) return values.of(content, this.#joined(above, own));
        return values.of(this.#collection(position, after, values.of(content, own)), above);
      }
    }
  }

  /** Reads the block collection that begins at `start`, on the cursor's line. */
  #collection(start: number, after: Introducer, firstKey?: Value): Content {
    const { at } = this;
    const column = start - at.lineStart;
    const isFirst = start === at.contentStart;
    if (!isFirst && after.length > 1)
      at.fail('A list or mapping cannot start here. Indent it on a new line, or quote the text.');
    if (isFirst && column > at.indent) this.#refuseTab();
    const countBefore = this.#enter();
    const read = !firstKey && at.next === '-' ? this.#sequence(column) : this.#mapping(column, firstKey);
    return { start, countBefore, read: this.#leave(read) };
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
    return tupleOf(items);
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
    if (next === '[' || next === '{') {
      const countBefore = this.#enter();
      return { start: position, countBefore, read: this.#leave(this.#flow(next === '[' ? ']' : '}')) };
    }
    if (next === '"' || next === "'")
      return this.#scalar(position, { style: 'quoted', text: readQuoted(at, next) });
    if (at.skip('*')) {
      const countBefore = this.#values.count;
      return { start: position, countBefore, read: this.#values.alias(at.take(NAME), position) };
    }
    if (at.atSign('-') || at.atSign('?'))
      at.fail(`A value cannot start with "${next} " here unless it is quoted.`);
    return this.#scalar(position, { style: 'plain', text: readPlain(at, parent) });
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
        if (!entries) {
          this.#enter();
          items.push(this.#leave(objectValue(target)));
        }
      } else items.push(first);
      if (!skip(',') && at.next !== close) at.fail(`A comma or ${close} is missing.`);
    }
    return entries ? objectValue(entries) : tupleOf(items);
  }

  #flowNode(): Value {
    const { at } = this;
    at.skipBlank();
    const properties = this.#properties('flow');
    const isEmpty = at.atDocumentEnd || ',]}'.includes(at.next);
    return this.#values.of(isEmpty ? this.#scalar(at.position, EMPTY) : this.#inline('flow'), properties);
  }

  #properties(style: 'block' | 'flow' = 'block'): Properties {
    const { at } = this;
    if (at.next !== '&' && at.next !== '!') return NO_PROPERTIES;
    let anchor: string | undefined;
    let tag: string | undefined;
    for (;;) {
      if (!anchor && at.skip('&')) anchor = at.take(NAME) || at.fail('An anchor needs a name after the &.');
      else if (!tag && at.next === '!') tag = this.#expand(at.take(TAG));
      else break;
      if (style === 'flow') at.skipBlank();
      else at.skipSpaces();
    }
    if (at.skip('*')) at.fail('An alias cannot have an anchor or a tag.');
    return { anchor, tag };
  }

  #expand(tag: string): string {
    const whole = tag.startsWith('!<')
      ? tag.slice(2, -1)
      : tag.replace(/^!(?:[\w-]*!)?/, (handle) => this.prefixes.get(handle) ?? handle);
    return whole.replace('tag:yaml.org,2002:', '!!');
  }

  #joined(above: Properties, own: Properties): Properties {
    if (above === NO_PROPERTIES) return own;
    if ((above.anchor && own.anchor) ?? (above.tag && own.tag))
      this.at.fail('A value has two anchors or two tags.');
    return { anchor: above.anchor ?? own.anchor, tag: above.tag ?? own.tag };
  }

  #scalar(start: number, read: Scalar): Content {
    return { start, countBefore: this.#values.count, read };
  }

  /** Begins a collection, and gives the count of nodes before it. */
  #enter(): number {
    if (++this.#depth > MAX_DATA_DEPTH)
      pastLimit(`The YAML text nests more than ${MAX_DATA_DEPTH} levels deep`);
    return this.#values.count;
  }

  #leave(collection: Value): Value {
    spend(collection.kind === 'object' ? 7 : 3);
    this.#depth--;
    return collection;
  }
}
