import { isOpaqueKey, secretsInJson } from '../../support/secrets/keys.ts';
import { LazyEntries } from './lazy-entries.ts';
import { SENSITIVE } from './marks.ts';
import { numberToText } from './number.ts';
import { childrenOf, isMapping, isSequence, type Value } from './value.ts';

/** The text of every sensitive value that an evaluation has come across. */
export class SecretsSeen {
  readonly texts = new Set<string>();
  /** A large secret collection may be referred to once for each of its items. */
  #walked: WeakSet<object> | undefined;

  add(text: string | undefined): void {
    if (text) this.texts.add(text);
  }

  /** Takes what is marked in the value, at any depth. Computes no lazy entry. */
  note(value: Value, within = false): void {
    const secret = within || value.marks?.has(SENSITIVE) === true;
    if (secret && value.kind === 'string') this.add(value.value);
    if (secret && value.kind === 'number') this.add(numberToText(value.value));
    const parts = isMapping(value) ? value.entries : isSequence(value) && value.items;
    if (!parts || this.#walked?.has(parts)) return;
    if (secret) (this.#walked ??= new WeakSet()).add(parts);
    if (parts instanceof LazyEntries) {
      if (secret) parts.watch((child) => this.note(child, true));
      return;
    }
    if (secret && isMapping(value))
      for (const key of value.entries.keys()) if (isOpaqueKey(key)) this.add(key);
    for (const child of childrenOf(value)) this.note(child, secret);
  }

  /**
   * For a value that leaves the evaluation whole, and so takes along the keys of its sensitive maps. Those of a map
   * that the config only picks from stay behind. `names` are no secrets.
   */
  noteKeys(value: Value, within = false, names?: ReadonlySet<string>): void {
    const secret = within || value.marks?.has(SENSITIVE) === true;
    const hides = (key: string): boolean => !names?.has(key);
    if (secret && value.kind === 'string') for (const text of secretsInJson(value.value, hides)) this.add(text);
    if (secret && isMapping(value)) for (const key of value.entries.keys()) if (hides(key)) this.add(key);
    for (const child of childrenOf(value)) this.noteKeys(child, secret, names);
  }
}
