import { type Entries, NULL, type Value } from './value.ts';

/** Orders by code point, as Go does. JavaScript's own order puts emoji before U+E000 to U+FFFF. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) ?? 0) - (b.codePointAt(i) ?? 0);
  }
  return a.length - b.length;
}

/** Sorts in place. Without emoji, JavaScript's own order is the same, and several times as fast. */
export function sortTexts(texts: string[]): string[] {
  return texts.some((text) => /[\ud800-\udfff]/.test(text)) ? texts.sort(compareText) : texts.sort();
}

/** Computes no lazy entry. */
export function sortedKeys(entries: Entries): string[] {
  return sortTexts([...entries.keys()]);
}

export function sortedEntries(entries: Entries): [string, Value][] {
  return sortedKeys(entries).map((key) => [key, entries.get(key) ?? NULL]);
}
