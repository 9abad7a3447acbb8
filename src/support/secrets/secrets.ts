import { remember } from '../memo.ts';
import { DISTINCTIVE, formsOf, read, type Reading, UNESCAPED, UNWRAPPED } from './forms.ts';
import { type Span, StringSearch } from './string-search.ts';

export const HIDDEN = '(sensitive)';

/** Returns the text with every secret in it replaced. */
export type Conceal = (text: string) => string;

/** Shorter secrets, and `true` and `false`, count only as whole values. */
const WORD = 4;

// eslint-disable-next-line no-control-regex
const COLOR = /\x1b\[[\d;]*m/g;

/** Finds secrets also as engines print them: wrapped, escaped, a line at a time, or with JSON taken apart. */
export function concealer(secrets: Iterable<string>): Concealer {
  return concealerOf([]).and(secrets);
}

export interface Concealer extends Conceal {
  /** One that hides these too. One after the other would miss a secret that overlaps another. */
  and(secrets: Iterable<string>): Concealer;
  /** Leaves the parts of the text that cannot come from a value, though they read like a secret. */
  except(text: string, isCode: (span: Span) => boolean): string;
}

/** The secrets of many holders, prepared once for concealers that each hide only those of some. */
export class SecretIndex {
  /** By each form of a secret. */
  readonly #holders = new Map<string, Set<string>>();
  readonly #strings: StringSearch;

  constructor(secretsByHolder: Iterable<readonly [string, Iterable<string>]>) {
    const forms = new Map<string, string[]>();
    for (const [holder, secrets] of secretsByHolder)
      for (const secret of secrets)
        for (const form of remember(forms, secret, () => printedForms(secret)))
          remember(this.#holders, form, () => new Set<string>()).add(holder);
    this.#strings = new StringSearch(this.#holders.keys());
  }

  /** `hides` is asked only about a secret that a text holds, and only once. */
  concealer(hides: (holders: ReadonlySet<string>) => boolean): Concealer {
    const answers = new Map<string, boolean>();
    const applies = (form: string): boolean =>
      remember(answers, form, () => hides(this.#holders.get(form) ?? new Set()));
    return concealerOf(this.#holders.size > 0 ? [{ strings: this.#strings, applies }] : []);
  }
}

interface Search {
  readonly strings: StringSearch;
  readonly applies?: (form: string) => boolean;
}

const printedForms = (secret: string): string[] => formsOf(secret.replace(COLOR, ''));

function concealerOf(searches: readonly Search[]): Concealer {
  const except = (colored: string, isCode?: (span: Span) => boolean): string => {
    const text = colored.replace(COLOR, '');
    // Neither reading does alone: a backslash before a secret may look like an escape of its first letter.
    const spans = (/[\\$%]/.test(text) ? [UNWRAPPED, UNESCAPED] : [UNWRAPPED])
      .flatMap((reading) => searches.flatMap((search) => spansOf(search, text, reading)))
      .filter((span) => !isCode?.(span))
      .sort((a, b) => a.start - b.start);
    let result = '';
    let done = 0;
    for (const { start, end } of spans) {
      if (start >= done) result += text.slice(done, start) + HIDDEN;
      done = Math.max(done, end);
    }
    return spans.length > 0 ? result + text.slice(done) : colored;
  };
  const and = (more: Iterable<string>): Concealer => {
    const forms = new Set([...new Set(more)].flatMap(printedForms));
    return concealerOf(forms.size > 0 ? [...searches, { strings: new StringSearch(forms) }] : searches);
  };
  return Object.assign((text: string) => except(text), { and, except });
}

function spansOf({ strings, applies }: Search, text: string, reading: Reading): Span[] {
  const spans: Span[] = [];
  let origins: Origins | undefined;
  for (const found of strings.matchesIn(read(text, reading))) {
    if (applies && !applies(found.string)) continue;
    origins ??= originsOf(text, reading);
    const [start = 0, end = 0] = [origins.starts[found.start], origins.ends[found.end - 1]];
    const [before, after] = [text.slice(Math.max(0, start - 4), start), text.slice(end, end + 3)];
    if (!counts(found.string, before, after)) continue;
    const last = spans.at(-1);
    if (last && start >= last.start && start < last.end)
      spans[spans.length - 1] = { start: last.start, end: Math.max(last.end, end) };
    else spans.push({ start, end });
  }
  return spans;
}

/** For each character of a reading, the part of the text that it stands for. */
interface Origins {
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

function originsOf(text: string, { pattern, replace }: Reading): Origins {
  const [starts, ends] = [new Int32Array(text.length), new Int32Array(text.length)];
  let [at, next] = [0, 0];
  const add = (start: number, end: number): void => {
    starts[next] = start;
    ends[next++] = end;
  };
  for (const { 0: match, index } of text.matchAll(pattern)) {
    for (; at < index; at++) add(at, at + 1);
    at += match.length;
    for (let left = replace(match).length; left > 0; left--) add(index, at);
  }
  for (; at < text.length; at++) add(at, at + 1);
  return { starts, ends };
}

function counts(form: string, before: string, after: string): boolean {
  if (form.length >= DISTINCTIVE) return true;
  if (form.length >= WORD && !/^(true|false)$/.test(form))
    return (!/[\p{L}\p{N}]$/u.test(before) || /\\[nrt]$/.test(before)) && !/^[\p{L}\p{N}]/u.test(after);
  return (
    (before.endsWith('"') && /^\\*"/.test(after)) ||
    (/(=|->|[-+ ]) $/.test(before) && /^($|[\n,]| ->| #| =| {2})/.test(after))
  );
}

/** An address that is safe to show: without its user, password, or any query value that may be a secret. */
export function redactUrl(url: string): string {
  return url
    .replace(/(?<=:\/\/)(?!git@)(?:[^/]*|[^/:]*:(?!\d+\/)[^?]*)@/g, '***@')
    .replace(/(?<=[?&])(?!(?:ref|version|depth|archive|checksum|region)=)([^=&]*=)[^&]*/g, '$1***');
}
