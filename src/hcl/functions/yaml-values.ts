import { Diagnostic } from '../../support/diagnostic.ts';
import { lineAt } from '../../support/source.ts';
import { asString } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { convert } from '../values/convert.ts';
import { STRING } from '../values/type.ts';
import type { Value } from '../values/value.ts';
import { MAX_ITEMS, pastLimit, refuse } from './result.ts';
import { refuseTag, scalarValue, type Scalar } from './yaml-resolve.ts';

/** What stands before a node's content. */
export interface Properties {
  readonly anchor?: string;
  readonly tag?: string;
}

/** A node as it was read, before its tag and anchor apply. */
export interface Content {
  readonly read: Scalar | Value;
  readonly start: number;
  /** `NodeValues.count` when the node began. */
  readonly countBefore: number;
}

const MOST_SHARED = 2000;

/** Gives nodes their meaning: tags, anchors, aliases and merges. */
export class NodeValues {
  /** The nodes so far, with aliases expanded. */
  count = 0;
  #repeated = 0;
  readonly #plain = new Map<string, Value>();
  readonly #anchors = new Map<string, { readonly value: Value; readonly count: number }>();

  constructor(private readonly text: string) {}

  of({ read, start, countBefore }: Content, { anchor, tag }: Properties): Value {
    let value: Value;
    try {
      value = 'style' in read ? this.#scalar(read, tag) : collectionValue(read, tag);
    } catch (error) {
      throw this.#placed(error, start);
    }
    spend(value.kind === 'number' ? 7 : 3);
    this.count++;
    if (anchor) this.#anchors.set(anchor, { value, count: this.count - countBefore });
    return value;
  }

  alias(name: string, start: number): Value {
    try {
      const { value, count } =
        this.#anchors.get(name) ?? refuse(`The alias *${name} follows no complete anchor of that name`);
      this.count += count - 1;
      this.#repeated += count;
      return this.#repeated > MAX_ITEMS
        ? pastLimit(`Aliases expand to more than ${MAX_ITEMS} values`)
        : value;
    } catch (error) {
      throw this.#placed(error, start);
    }
  }

  /** The last entry for a key wins, also where it comes from `<<`. */
  put(entries: Map<string, Value>, key: Value, value: Value, start: number): void {
    try {
      const name = key.kind === 'string' ? key.value : asString(convert(key, STRING));
      if (name !== '<<') entries.set(name, value);
      else if (value.kind === 'object') value.entries.forEach((item, merged) => entries.set(merged, item));
      else refuse('<< takes one mapping', 'To merge several, give each a << line of its own.');
    } catch (error) {
      throw this.#placed(error, start);
    }
  }

  /** Most keys and many values recur, and values are immutable, so they are shared. */
  #scalar(scalar: Scalar, tag: string | undefined): Value {
    if (tag || scalar.style !== 'plain') return scalarValue(scalar, tag);
    let value = this.#plain.get(scalar.text);
    if (value) return value;
    if (this.#plain.size === MOST_SHARED) this.#plain.clear();
    this.#plain.set(scalar.text, (value = scalarValue(scalar, tag)));
    return value;
  }

  #placed(error: unknown, start: number): unknown {
    if (!(error instanceof Diagnostic)) return error;
    const summary = `${error.problem.summary} (YAML line ${lineAt(this.text, start)})`;
    return new Diagnostic({ ...error.problem, summary });
  }
}

function collectionValue(value: Value, tag: string | undefined): Value {
  return tag && tag !== (value.kind === 'object' ? '!!map' : '!!seq') ? refuseTag(tag) : value;
}
