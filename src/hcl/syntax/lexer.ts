import { Diagnostic, locate, type Problem } from '../../support/diagnostic.ts';
import { requireMemory } from '../../support/memory.ts';
import type { SourceRange } from '../../support/source.ts';
import { strayCharacter } from './stray-character.ts';
import { trimEnd, trimStart } from './template-text.ts';
import { matchEnd, nameEnd, punctuationAt, type TokenKind } from './token.ts';

/** Turns offsets in the scanned text into a range. The two differ for a string inside a JSON file. */
export type Locator = (start: number, end: number) => SourceRange;

type Mode =
  | { readonly kind: 'code' | 'sequence'; openBraces: number }
  | { readonly kind: 'quoted' | 'bare'; readonly start: number }
  | { readonly kind: 'heredoc'; readonly start: number; readonly marker: string };

const NUMBER = /\d(?:[\d.]*\d)?(?:\.*[eE][+-]?\d(?:[\d.]*\d)?)?/y;
const CONFLICT_MARKER = /(?<![^\n])(?:<{7}|={7}|>{7}|\|{7})/y;
const PLAIN_STRING = /[^"\\$%\r\n]*"/y;
const SPACES = /[ \t]+/y;
const LINE_BREAK = /\r?\n/y;

/** A syntax tree may take a hundred times the memory of its text. */
const CHARACTERS_BETWEEN_MEMORY_CHECKS = 100_000;

export const unclosedHeredoc = (marker: string): Problem => ({
  summary: 'This heredoc is never closed',
  fix: `End it with a line that holds only ${marker}, and a line break after that.`,
});

/** Yields one token at a time in `kind`, `start` and `end`, so that scanning allocates next to nothing. */
export class Lexer {
  kind: TokenKind = 'end';
  start = 0;
  end = 0;
  private mode: Mode;
  private nextMemoryCheck = CHARACTERS_BETWEEN_MEMORY_CHECKS;
  private readonly outerModes: Mode[] = [];

  constructor(
    readonly text: string,
    readonly range: Locator,
    content: 'code' | 'template',
  ) {
    this.mode = content === 'code' ? { kind: 'code', openBraces: 0 } : { kind: 'bare', start: 0 };
  }

  scan(): TokenKind {
    const { mode } = this;
    this.start = this.end;
    if (this.start > this.nextMemoryCheck) this.checkMemory();
    switch (mode.kind) {
      case 'code':
      case 'sequence':
        return this.scanCode(mode);
      case 'quoted':
        return this.scanQuoted(mode.start);
      case 'heredoc':
        return this.scanHeredoc(mode.start, mode.marker);
      case 'bare':
        return this.start === this.text.length ? this.emit('end', 0) : this.scanTemplate(false);
    }
  }

  /** Just after an opening quote, goes straight to the closing one if only plain text lies between. */
  scanPlainString(): boolean {
    const end = matchEnd(PLAIN_STRING, this.text, this.end);
    if (end === this.end) return false;
    this.start = end - 1;
    this.leave('close-quote', 1);
    return true;
  }

  /** Gives a function that goes on from any offset as if inside the same strings and braces as now. */
  checkpoint(): (offset: number) => void {
    const mode = { ...this.mode };
    const depth = this.outerModes.length;
    return (offset) => {
      this.mode = { ...mode };
      this.outerModes.length = depth;
      this.end = offset;
    };
  }

  fail(problem: Problem, start = this.start, end = this.end): never {
    throw new Diagnostic({ ...problem, range: this.range(start, end) });
  }

  private checkMemory(): void {
    locate(this.range(this.start, this.start), requireMemory);
    this.nextMemoryCheck = this.start + CHARACTERS_BETWEEN_MEMORY_CHECKS;
  }

  private scanCode(mode: Mode & { openBraces: number }): TokenKind {
    const { text } = this;
    let at = this.start;
    if (text[at] === ' ') at++;
    if (text[at] === ' ' || text[at] === '\t') at = matchEnd(SPACES, text, at);
    this.start = at;
    if (at === text.length) return this.emit('end', 0);
    const first = text.charAt(at);
    if (first === '\n') return this.emit('newline', 1);
    const afterName = nameEnd(text, at);
    if (afterName > at) return this.emit('name', afterName - at);

    const second = text[at + 1];
    if (first === '\r' && second === '\n') return this.emit('newline', 2);
    if (first === '"') return this.enter({ kind: 'quoted', start: at }, 'open-quote', 1);
    if (first === '#' || (first === '/' && second === '/')) {
      return this.emit('line-comment', (text.indexOf('\n', at) + 1 || text.length) - at);
    }
    if (first === '/' && second === '*') return this.scanBlockComment();
    if (first >= '0' && first <= '9') return this.emit('number', matchEnd(NUMBER, text, at) - at);
    if (mode.kind === 'sequence' && mode.openBraces === 0) {
      if (first === '}') return this.leave('close-sequence', 1);
      if (first === '~' && second === '}') return this.leave('close-sequence', 2);
    }
    if (first === '{' || first === '}') {
      mode.openBraces += first === '{' ? 1 : -1;
      return this.emit(first, 1);
    }
    if (first === second && matchEnd(CONFLICT_MARKER, text, at) > at) {
      const fix = 'Finish the merge: keep one version of these lines and delete the markers.';
      this.fail({ summary: 'The file has an unresolved merge conflict', fix }, at, at + 7);
    }
    if (first === '<' && second === '<') return this.scanHeredocOpener();
    const punctuation = punctuationAt(text, at);
    if (punctuation) return this.emit(punctuation, punctuation.length);
    const [character = first] = text.slice(at, at + 2);
    return this.fail(strayCharacter(character), at, at + character.length);
  }

  private scanBlockComment(): TokenKind {
    const close = this.text.indexOf('*/', this.start + 2);
    if (close >= 0) return this.emit('block-comment', close + 2 - this.start);
    const problem = { summary: 'This comment is never closed', fix: 'End it with */.' };
    return this.fail(problem, this.start, this.start + 2);
  }

  private scanHeredocOpener(): TokenKind {
    const { text, start } = this;
    const markerStart = start + (text[start + 2] === '-' ? 3 : 2);
    const markerEnd = nameEnd(text, markerStart);
    const end = matchEnd(LINE_BREAK, text, markerEnd);
    if (markerEnd === markerStart || end === markerEnd) {
      const fix = 'Write <<EOT or <<-EOT with no quotes, and nothing after it on the line, not even a space.';
      this.fail({ summary: 'A heredoc starts with a marker and then a line break', fix }, start, markerEnd);
    }
    const marker = text.slice(markerStart, markerEnd);
    return this.enter({ kind: 'heredoc', start, marker }, 'open-heredoc', end - start);
  }

  private scanQuoted(opener: number): TokenKind {
    const first = this.text[this.start];
    if (first === '"') return this.leave('close-quote', 1);
    if (first === undefined || first === '\n' || first === '\r') {
      const fix = 'Add the closing ". For text of several lines, write \\n or use a heredoc (<<EOT).';
      this.fail({ summary: 'This string is not closed on its line', fix }, opener, this.start);
    }
    return this.scanTemplate(true);
  }

  private scanHeredoc(opener: number, marker: string): TokenKind {
    const { text, start } = this;
    if (start === text.length) {
      const openerEnd = text.indexOf(marker, opener) + marker.length;
      this.fail(unclosedHeredoc(marker), opener, openerEnd);
    }
    if (this.scanTemplate(false) !== 'text') return this.kind;
    const line = text.slice(start, this.end);
    const stray = line.search(/\r(?!\n)/);
    if (stray >= 0) this.fail(strayCharacter('\r'), start + stray, start + stray + 1);
    const isWholeLine = text[start - 1] === '\n' && line.endsWith('\n');
    if (!isWholeLine || trimEnd(trimStart(line)) !== marker) return 'text';
    return this.leave('close-heredoc', line.length - (line.endsWith('\r\n') ? 2 : 1));
  }

  private scanTemplate(quoted: boolean): TokenKind {
    const { text, start } = this;
    let at = start;
    for (; at < text.length; at++) {
      const character = text[at];
      if (character === '$' || character === '%') {
        if (text[at + 1] === '{') {
          if (at > start) break;
          const length = text[at + 2] === '~' ? 3 : 2;
          return this.enter({ kind: 'sequence', openBraces: 0 }, character === '$' ? '${' : '%{', length);
        }
        if (text[at + 1] === character && text[at + 2] === '{') at += 2;
      } else if (!quoted) {
        if (character === '\n') return this.emit('text', at + 1 - start);
      } else if (character === '"' || character === '\n' || character === '\r') {
        break;
      } else if (character === '\\' && text[at + 1] !== '\n' && text[at + 1] !== '\r') {
        at++;
      }
    }
    return this.emit('text', Math.min(at, text.length) - start);
  }

  private enter(mode: Mode, kind: TokenKind, length: number): TokenKind {
    this.outerModes.push(this.mode);
    this.mode = mode;
    return this.emit(kind, length);
  }

  private leave(kind: TokenKind, length: number): TokenKind {
    this.mode = this.outerModes.pop() ?? this.mode;
    return this.emit(kind, length);
  }

  private emit(kind: TokenKind, length: number): TokenKind {
    this.end = this.start + length;
    return (this.kind = kind);
  }
}
