import type { Problem } from '../../support/diagnostic.ts';
import type { Value } from './value.ts';

/** An object's entries, each computed only when it is read. `compute` does its own memoising. */
export class LazyEntries implements ReadonlyMap<string, Value> {
  #watchers: ((value: Value, name: string) => void)[] | undefined;

  constructor(
    private readonly names: Pick<ReadonlyMap<string, unknown>, 'has' | 'keys' | 'size'>,
    private readonly compute: (name: string) => Value,
    /** Replaces the general error for an attribute that is not there. */
    readonly explainMissing?: (name: string) => Problem | undefined,
  ) {}

  get size(): number {
    return this.names.size;
  }

  has(name: string): boolean {
    return this.names.has(name);
  }

  get(name: string): Value | undefined {
    return this.names.has(name) ? this.#read(name) : undefined;
  }

  /** Shows `watcher` each entry that is read from now on. */
  watch(watcher: (value: Value, name: string) => void): void {
    (this.#watchers ??= []).push(watcher);
  }

  #read(name: string): Value {
    const value = this.compute(name);
    this.#watchers?.forEach((watcher) => watcher(value, name));
    return value;
  }

  keys(): MapIterator<string> {
    return this.names.keys();
  }

  *values(): MapIterator<Value> {
    for (const name of this.keys()) yield this.#read(name);
  }

  *entries(): MapIterator<[string, Value]> {
    for (const name of this.keys()) yield [name, this.#read(name)];
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }

  forEach(visit: (value: Value, name: string, map: this) => void): void {
    for (const [name, value] of this) visit(value, name, this);
  }
}
