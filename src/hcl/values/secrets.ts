import { isOpaqueKey, keysNotIn, secretsInJson } from '../../support/secrets/keys.ts';
import { LazyEntries } from './lazy-entries.ts';
import { SENSITIVE } from './marks.ts';
import { numberToText } from './number.ts';
import { childrenOf, isMapping, isSequence, type Value } from './value.ts';

/** The text of every sensitive value that an evaluation has come across, and the keys of its sensitive maps. */
export class SecretsSeen {
  readonly texts = new Set<string>();
  /** A large secret collection may be referred to once for each of its items. */
  #walked: WeakSet<object> | undefined;
  #keys: Set<string> | undefined;
  #publicTexts: Set<string> | undefined;

  get isEmpty(): boolean {
    return this.texts.size === 0 && !this.#walked;
  }

  add(text: string | undefined): void {
    if (text) this.texts.add(text);
  }

  /** Takes what is marked in the value, at any depth. Computes no lazy entry. */
  note(value: Value, within = false): void {
    const secret = within || value.marks?.has(SENSITIVE) === true;
    if (secret && value.kind === 'string') this.add(value.value);
    if (secret && value.kind === 'number') this.add(numberToText(value.value));
    const parts = isMapping(value) ? value.entries : isSequence(value) && value.items;
    const plainKeys = plainKeysOf(value, within);
    if (!parts || this.#walked?.has(plainKeys ?? parts)) return;
    if (secret) (this.#walked ??= new WeakSet()).add(plainKeys ?? parts);
    if (parts instanceof LazyEntries) {
      if (secret) parts.watch((child, key) => this.note(child, !plainKeys?.has(key)));
    } else if (secret && isMapping(value)) {
      for (const [key, child] of value.entries) {
        const isSecret = !plainKeys?.has(key);
        if (isSecret && isOpaqueKey(key)) this.add(key);
        this.note(child, isSecret);
      }
    } else for (const child of childrenOf(value)) this.note(child, secret);
  }

  /**
   * For a value that leaves the evaluation whole, and so takes along the keys of its sensitive maps. Those of a map
   * that the config only picks from stay behind.
   */
  noteKeys(value: Value, within = false): void {
    const secret = within || value.marks?.has(SENSITIVE) === true;
    if (secret && value.kind === 'string')
      for (const text of secretsInJson(value.value, true)) this.#addKey(text);
    if (!isMapping(value)) for (const child of childrenOf(value)) this.noteKeys(child, secret);
    else {
      for (const [key, child] of value.entries) {
        const isSecret = secret && !plainKeysOf(value, within)?.has(key);
        if (isSecret) this.#addKey(key);
        this.noteKeys(child, isSecret);
      }
    }
  }

  /** The same for an input, whose other parts are there for all to read. */
  noteInput(value: Value): void {
    if (this.isEmpty) return;
    this.noteKeys(value);
    for (const text of plainTextsIn(value)) if (!this.texts.has(text)) this.notePublic(text);
  }

  /** A key that this text spells out, such as `name` or `prod`, is no secret. */
  notePublic(text: string): void {
    (this.#publicTexts ??= new Set()).add(text);
  }

  /** The keys that are to be hidden, beside the opaque ones in `texts`. */
  keys(): string[] {
    return this.#keys ? keysNotIn(this.#publicTexts ?? [], this.#keys) : [];
  }

  #addKey(key: string): void {
    if (key) (this.#keys ??= new Set()).add(key);
  }
}

const plainKeysOf = (value: Value, within: boolean): ReadonlySet<string> | undefined =>
  isMapping(value) && !within ? value.plainKeys : undefined;

function plainTextsIn(value: Value): string[] {
  if (value.marks?.has(SENSITIVE)) return [];
  if (value.kind === 'string') return [value.value];
  return [...(isMapping(value) ? value.entries.keys() : []), ...[...childrenOf(value)].flatMap(plainTextsIn)];
}
