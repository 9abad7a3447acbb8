import type { SourceFile } from '../../support/source.ts';
import { clusters, MAY_JOIN } from '../../support/text/clusters.ts';
import { bracketChange, spaceBetween, wouldFuse, type Token } from './format-spacing.ts';
import { Lexer } from './lexer.ts';
import { parseHcl } from './parser.ts';

/** A line has three cells, and the last two each line up with those of the lines around it. */
interface Line {
  text: string;
  /** From the `=` on, when the value opens no bracket that it leaves open. */
  readonly assignment: string | undefined;
  readonly comment: string | undefined;
}

/** Lays a file out as `terragrunt hcl fmt` does: only spaces change. Throws if the file is not valid. */
export function formatHcl(file: SourceFile): string {
  parseHcl(file);
  return formatValidHcl(file);
}

/** For text that we wrote. Its syntax tree would take many times the memory of the text. */
export function formatValidHcl(file: SourceFile): string {
  const { lines, trailingSpaces } = scanLines(file);
  appendAligned(lines, 'assignment');
  appendAligned(lines, 'comment');
  return lines.map(({ text }) => text).join('') + ' '.repeat(trailingSpaces);
}

/** A heredoc's own line breaks do not count: all of it belongs to the line that opens it. */
function scanLines(file: SourceFile): { lines: Line[]; trailingSpaces: number } {
  const lexer = new Lexer(file.text, (start, end) => ({ file, start, end }), 'code');
  const lines: Line[] = [];
  const indents: number[] = [];
  const tokens: Token[] = [];
  let lastEnd = 0;
  while (lexer.scan() !== 'end') {
    const { kind, start, end } = lexer;
    tokens.push({ kind, text: file.text.slice(start, end) });
    if (kind === 'newline' || kind === 'line-comment') lines.push(toLine(tokens.splice(0), indents));
    lastEnd = end;
  }
  lines.push(toLine(tokens, indents));
  return { lines, trailingSpaces: file.text.length - lastEnd };
}

function toLine(tokens: Token[], indents: number[]): Line {
  const endsInComment = tokens.length > 1 && tokens.at(-1)?.kind.endsWith('comment');
  const comment = endsInComment ? tokens.pop()?.text : undefined;
  const equals = tokens.findIndex(({ kind }, index) => index > 0 && kind === '=');
  const aligns = equals > 0 && netBrackets(tokens.slice(equals)) === 0;
  const assignment = aligns ? join(tokens.splice(equals)) : undefined;
  const heredoc = tokens.findIndex(({ kind }) => kind === 'open-heredoc');
  const level = indentLevel(netBrackets(heredoc < 0 ? tokens : tokens.slice(0, heredoc)), indents);
  const isBlank = tokens[0] === undefined || tokens[0].kind === 'newline';
  return { text: (isBlank ? '' : '  '.repeat(level)) + join(tokens), assignment, comment };
}

function netBrackets(tokens: readonly Token[]): number {
  return tokens.reduce((net, { kind }) => net + bracketChange(kind), 0);
}

/** A line adds one level however many brackets it opens. `indents` holds how many each level still has open. */
function indentLevel(net: number, indents: number[]): number {
  if (net > 0) return indents.push(net) - 1;
  while (net < 0 && indents.length > 0) {
    net += indents.pop() ?? 0;
    if (net > 0) indents.push(net);
  }
  return indents.length;
}

function join(tokens: readonly Token[]): string {
  const words = tokens.map((token, index) => {
    const next = tokens[index + 1];
    const isSpaced =
      next && (spaceBetween(tokens[index - 1], token, next) || wouldFuse(token, next, tokens[index + 2]));
    return isSpaced ? `${token.text} ` : token.text;
  });
  return words.join('');
}

function appendAligned(lines: readonly Line[], cell: 'assignment' | 'comment'): void {
  let run: { line: Line; width: number }[] = [];
  for (const line of [...lines, undefined]) {
    if (line?.[cell] !== undefined) {
      run.push({ line, width: widthOf(line.text) });
      continue;
    }
    const widest = run.reduce((most, { width }) => Math.max(most, width), 0);
    for (const { line, width } of run) line.text += `${' '.repeat(widest - width + 1)}${line[cell]}`;
    run = [];
  }
}

const widthOf = (text: string): number => (MAY_JOIN.test(text) ? [...clusters(text)].length : text.length);
