import { Diagnostic } from '../../support/diagnostic.ts';
import { lineAt } from '../../support/source.ts';

const isSpace = (character: string): boolean => character === ' ' || character === '\t';

/** A place in a YAML text whose line breaks are all `\n`. */
export class YamlCursor {
  position = 0;
  lineStart = 0;
  /** The spaces that start the line. */
  indent = 0;
  /** Where the line's spaces and tabs end. */
  contentStart = 0;

  /** Whether the text holds U+2028 or U+2029 anywhere. */
  readonly hasSeparators: boolean;

  constructor(readonly text: string) {
    this.hasSeparators = /[\u2028\u2029]/.test(text);
    this.#startLine(0);
  }

  /** Empty at the end of the text. */
  get next(): string {
    return this.text.charAt(this.position);
  }

  get column(): number {
    return this.position - this.lineStart;
  }

  get isFirstOnLine(): boolean {
    return this.position === this.contentStart;
  }

  get atLineEnd(): boolean {
    return this.next === '\n' || this.next === '';
  }

  get atDocumentEnd(): boolean {
    return this.next === '' || this.atMarker('---') || this.atMarker('...');
  }

  /** A sign such as `-` has its meaning only before a space or the end of a line. */
  atSign(sign: string): boolean {
    if (!this.#startsWith(sign)) return false;
    const after = this.text.charAt(this.position + sign.length);
    return isSpace(after) || after === '\n' || after === '';
  }

  atMarker(marker: string): boolean {
    return this.column === 0 && this.atSign(marker);
  }

  skip(sign: string): boolean {
    const isThere = this.#startsWith(sign);
    if (isThere) this.position += sign.length;
    return isThere;
  }

  /** Passes and gives what a sticky pattern matches, which must not span lines. */
  take(pattern: RegExp): string {
    const start = (pattern.lastIndex = this.position);
    if (pattern.test(this.text)) this.position = pattern.lastIndex;
    return this.text.slice(start, this.position);
  }

  skipSpaces(): void {
    while (isSpace(this.next)) this.position++;
  }

  takeRestOfLine(): string {
    const [start, end] = [this.position, this.text.indexOf('\n', this.position)];
    this.position = end < 0 ? this.text.length : end;
    return this.text.slice(start, this.position);
  }

  /** Passes one line break and the next line's spaces and tabs. */
  skipBreak(): boolean {
    if (this.next !== '\n') return false;
    this.#startLine(this.position + 1);
    return true;
  }

  /** Passes spaces, comments and line breaks. Terragrunt needs no space before a comment here. */
  skipBlank(): void {
    this.skipSpaces();
    do if (this.next === '#') this.takeRestOfLine();
    while (this.skipBreak());
  }

  fail(detail: string, position = this.position): never {
    const line = lineAt(this.text, Math.min(position, this.text.length - 1));
    throw new Diagnostic({ summary: `The text is not valid YAML at line ${line}`, detail });
  }

  /** The first character settles most cases, and costs no call. */
  #startsWith(sign: string): boolean {
    return this.next === sign.charAt(0) && this.text.startsWith(sign, this.position);
  }

  #startLine(start: number): void {
    this.position = this.lineStart = start;
    while (this.next === ' ') this.position++;
    this.indent = this.column;
    this.skipSpaces();
    this.contentStart = this.position;
  }
}
