import type { State } from 'js-yaml';
import { Diagnostic } from '../../support/diagnostic.ts';
import { lineAt } from '../../support/source.ts';
import { asString } from '../eval/param.ts';
import { paced, spend } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { STRING } from '../values/type.ts';
import { NULL, objectValue, tupleValue, type Value } from '../values/value.ts';
import { MAX_ITEMS, pastLimit, refuse } from './result.ts';
import { contentStart, parseYaml, unambiguous } from './yaml-parse.ts';
import { refuseTag, scalarValue } from './yaml-scalar.ts';

/** What the parser holds for a node that has been read. */
class Node {
  /** The parser calls `toString` on a key only if it is no plain object. */
  get [Symbol.toStringTag](): string {
    return 'Node';
  }

  constructor(
    private readonly reader: Reader,
    readonly value: Value,
    /** How many nodes it stands for, with its aliases expanded. */
    readonly size: number,
    readonly start: number,
    /** The text of a scalar, to which a tag on the line before may yet apply. */
    readonly text?: string,
  ) {}

  toString(): string {
    return this.reader.keyOf(this);
  }
}

type Pairs = Record<string, Node | null>;

class Reader {
  /** How far the parser has come. */
  position = 0;
  #repeated = 0;
  #merges = 0;

  constructor(private readonly text: string) {}

  build(state: State, start: number): Node {
    this.position = state.position;
    try {
      return this.#nodeOf(state, start);
    } catch (error) {
      throw this.#placed(error, start);
    }
  }

  /**
   * The parser gathers entries in a plain object. The prefix keeps them in order there, and keeps a key after a `<<`
   * apart from the same key before it.
   */
  keyOf({ value, start }: Node): string {
    try {
      const key = asString(convert(value, STRING));
      return key === '<<' ? `${++this.#merges} ${key}` : `${this.#merges}:${key}`;
    } catch (error) {
      throw this.#placed(error, start);
    }
  }

  #placed(error: unknown, start: number): unknown {
    if (!(error instanceof Diagnostic)) return error;
    const line = lineAt(this.text, contentStart(this.text, start));
    return new Diagnostic({ ...error.problem, summary: `${error.problem.summary} (YAML line ${line})` });
  }

  #nodeOf({ kind, tag: written, result, position }: State, start: number): Node {
    const tag = written === null || written === '?' ? undefined : written.replace('tag:yaml.org,2002:', '!!');
    if (kind === null && result !== null) return this.#alias(result);
    // A value that might have been a key is reported again when it proves not to be one.
    if (result instanceof Node && (!tag || result.text === undefined)) {
      if (tag) checkCollectionTag(tag, kind);
      return result;
    }
    if (kind === 'sequence' || kind === 'mapping') {
      if (tag) checkCollectionTag(tag, kind);
      return kind === 'sequence'
        ? this.#sequence(result as (Node | Pairs | null)[], start)
        : this.#mapping(result as Pairs, start);
    }
    const whole = result instanceof Node ? (result.text ?? '') : ((result as string | null) ?? '');
    const style = written === '?' || kind === null ? '' : this.#styleAt(start, position, tag);
    // The parser ends a block with a line break even where the text stops without one. Terragrunt does not.
    const isCutShort =
      (style === '|' || style === '>') && position > this.text.length && this.#endsWithin(whole);
    const text = isCutShort ? whole.slice(0, -1) : whole;
    const value = scalarValue(text, !/["'|>]/.test(style), tag);
    spend(value.kind === 'number' ? 7 : 3);
    return new Node(this, value, 1, start, text);
  }

  /** The first character of a scalar, where that can matter. */
  #styleAt(start: number, end: number, tag: string | undefined): string {
    return tag || end > this.text.length ? this.text.charAt(contentStart(this.text, start)) : '"';
  }

  #endsWithin(block: string): boolean {
    const lastLine = this.text.slice(this.text.lastIndexOf('\n') + 1);
    if (/^ +$/.test(lastLine)) return /(^|\n) *\n$/.test(block);
    return lastLine !== '' && block.endsWith(`${lastLine.trimStart()}\n`);
  }

  #alias(anchored: unknown): Node {
    if (!(anchored instanceof Node)) refuse('An alias is inside the value that it names');
    this.#repeated += anchored.size;
    spend(2);
    return this.#repeated > MAX_ITEMS
      ? pastLimit(`Aliases expand to more than ${MAX_ITEMS} values`)
      : anchored;
  }

  #sequence(written: readonly (Node | Pairs | null)[], start: number): Node {
    spend(6);
    // The parser does not report the mapping in [key: value].
    const items = written.map((item) => (!item || item instanceof Node ? item : this.#mapping(item, start)));
    const size = items.reduce((total, item) => total + (item?.size ?? 1), 1);
    return new Node(this, tupleValue(items.map((item) => item?.value ?? NULL)), size, start);
  }

  /** The last entry for a key wins, also where it comes from `<<`. */
  #mapping(written: Pairs, start: number): Node {
    spend(10);
    const entries = new Map<string, Value>();
    let size = 1;
    for (const key of Object.keys(written)) {
      const item = written[key];
      const value = item?.value ?? NULL;
      size += 1 + (item?.size ?? 1);
      const colon = key.indexOf(':');
      if (colon >= 0) entries.set(key.slice(colon + 1), value);
      else if (!key.endsWith('<<')) refuse('A key is missing');
      else if (value.kind === 'object') value.entries.forEach((merged, name) => entries.set(name, merged));
      else refuse('<< takes one mapping', 'To merge several, give each a << line of its own.');
    }
    return new Node(this, objectValue(entries), size, start);
  }
}

function checkCollectionTag(tag: string, kind: State['kind']): void {
  if (tag !== (kind === 'mapping' ? '!!map' : '!!seq')) refuseTag(tag);
}

export function fromYaml(source: string): Value {
  spend(source.length / 16);
  const text = unambiguous(source.replace(/\r\n?/g, '\n'));
  const reader = new Reader(text);
  return paced(
    () => reader.position / text.length,
    () => parseYaml(text, (state, start) => reader.build(state, start)).value,
  );
}
