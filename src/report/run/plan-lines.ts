import { remember } from '../../support/memo.ts';
import type { Concealer } from '../../support/secrets/secrets.ts';
import { printableLines, withoutColors } from '../text.ts';
import { codeOf, indentOf, isCodeIn } from './plan-code.ts';

const SECTION = /^( {2}# \S.* (will|must|has|is) |Changes to Outputs:$)/;
const WITHIN_SECTION = /^($|\s|[-+]\/[-+] |Plan: \d)/;
const RESOURCE_START = /^.{3} (resource|data) ".*\{$/;
const RESOURCE_END = '    }';
const MARKED_SENSITIVE = /\(sensitive( value)?\)|so its contents will not be displayed/;
const MOST_LINES = 20_000;

/** Keeps the plan out of all that a unit prints. The rest, from hooks and provisioners, may hold anything. */
export class PlanLines {
  #lines: string[] = [];
  #omitted = 0;
  readonly #concealers = new Map<Concealer, Concealer>();
  /** The program that is in the middle of printing a plan. */
  #printing: string | undefined;
  #hasTotals = false;

  take(program: string, coloured: string): void {
    const line = withoutColors(coloured);
    if (SECTION.test(line)) {
      // A retry prints the plan again.
      if (this.#hasTotals && line.startsWith(' '))
        [this.#lines, this.#omitted, this.#hasTotals] = [[], 0, false];
      this.#printing = program;
    } else if (program !== this.#printing || !WITHIN_SECTION.test(line)) this.#printing = undefined;
    if (this.#printing === undefined) return;
    this.#hasTotals ||= line.startsWith('Plan: ');
    if (this.#lines.length < MOST_LINES) this.#lines.push(line);
    else this.#omitted++;
  }

  /** Also hides what the plan shows a secret to take the place of. Ask once the plan is whole. */
  withFormerSecrets(conceal: Concealer): Concealer {
    return remember(this.#concealers, conceal, () => conceal.and(formerSecrets(this.#lines, conceal)));
  }

  /** `detailed` says that `conceal` knows all that the plan's JSON flags as sensitive. */
  text(conceal: Concealer, detailed: boolean): string {
    const lines = detailed ? this.#lines : withoutSensitiveBodies(this.#lines);
    const text = this.withFormerSecrets(conceal).except(lines.join('\n'), isCodeIn(codeOf(lines).join('\n')));
    const omitted = this.#omitted > 0 ? [`(${this.#omitted} more lines)`] : [];
    return [...printableLines(text), ...omitted].join('\n').trimEnd();
  }
}

/** A provider may copy a sensitive attribute into a plain one, and the text alone does not tell which. */
function withoutSensitiveBodies(lines: readonly string[]): string[] {
  const kept: string[] = [];
  let body: number | undefined;
  for (const line of lines) {
    if (body !== undefined && line === RESOURCE_END) {
      if (kept.slice(body).some((attribute) => MARKED_SENSITIVE.test(attribute)))
        kept.splice(body, Infinity, '        # (hidden, as some of its values are sensitive)');
      body = undefined;
    }
    kept.push(line);
    if (body === undefined && RESOURCE_START.test(line)) body = kept.length;
  }
  // A body without an end was cut short, and cannot be judged.
  return kept.slice(0, body);
}

/** What a secret takes the place of was a secret too, though the config no longer knows it. */
function formerSecrets(lines: readonly string[], conceal: Concealer): string[] {
  const indents = lines.map(indentOf);
  const code = codeOf(lines);
  const suspects = new Set<number>();
  /** The latest at each depth, so that a long list is read once and not for each of its items. */
  const blocks = new Map<number, Block>();
  for (const [at, line] of lines.entries()) {
    if (!/^\s*[-+~] /.test(line) || conceal.except(line, isCodeIn(code[at] ?? '')) === line) continue;
    suspects.add(at);
    if (!/^\s*\+ /.test(line)) continue;
    // In a list, a heredoc or JSON, the old value has lines of its own. Other attributes are left alone.
    const key = /^\s*[-+~] (\S+) += /.exec(line)?.[1];
    const depth = line.search(/\S/) + 2;
    let block = blocks.get(depth);
    if (!block || at >= block.end) blocks.set(depth, (block = blockAround(at, depth, lines, indents)));
    for (const removed of block.removed.get(key) ?? []) suspects.add(removed);
    block.removed.delete(key);
  }
  return [...suspects].flatMap((at) => {
    const [, sign, rest = ''] = /^\s*([-+~]) (?:(?:"[^"]*"|\S+) += )?(.*)$/s.exec(lines[at] ?? '') ?? [];
    if (sign === '+') return [];
    const old = /^"((?:[^"\\]|\\.)*)"(?:,| ->|$)/.exec(rest)?.[1] ?? rest.replace(/ -> .*|,$/s, '');
    return /^([[{(]|<<-?EOT|jsonencode\(|null$)/.test(rest) ? [] : [old];
  });
}

/** The lines next to each other that are indented at least so far. */
interface Block {
  readonly end: number;
  /** Its removed lines by their key, and all of them under `undefined`. */
  readonly removed: Map<string | undefined, number[]>;
}

function blockAround(at: number, depth: number, lines: readonly string[], indents: readonly number[]): Block {
  const isInside = (near: number): boolean => lines[near] === '' || (indents[near] ?? 0) >= depth;
  let near = at;
  while (isInside(near - 1)) near--;
  const removed: Block['removed'] = new Map();
  for (; isInside(near); near++) {
    const found = /^\s*- (?:(\S+) += )?/.exec(lines[near] ?? '');
    if (found) for (const key of new Set([found[1], undefined])) remember(removed, key, () => []).push(near);
  }
  return { end: near, removed };
}
