import { backticksFor, count, entity, escapeHtml, printable } from '../text.ts';
import { detailsOf } from './details.ts';
import { findingsOf, headingOf, isGrave } from '../summary/findings.ts';
import { byAttention, gistOf, statusOf } from '../summary/status.ts';
import type { Summary, UnitSummary } from '../summary/summary.ts';
import { timeOf } from '../summary/totals.ts';

/** GitHub takes 65,536 characters in a comment. Counting bytes errs on the safe side, and the rest is for a bot's own words. */
const LIMIT = 65_000;
/** For the headings and notices of the sections that come after one has filled the room. */
const RESERVE = 1500;
/** A plan cut shorter than this tells nothing. */
const LEAST_PLAN = 600;

/** A diff is coloured by its first column. */
const withMarkFirst = (line: string): string =>
  line.replace(/^(\s*)(\S+)/, (_all, indent: string, mark: string) => (mark === '~' ? '!' : mark) + indent);

const sizeOf = (text: string): number => Buffer.byteLength(text);

/** A comment for a pull request. When all does not fit, the later sections give way, and each says so. */
export function renderMarkdown(summary: Summary): string {
  const parts = [`## Terrafold ${code(summary.command)}\n\n${summary.totals}\n`];
  const room = (): number => LIMIT - RESERVE - sizeOf(parts.join(''));
  const add = (opening: string, lines: readonly string[], closing = '', share = 1): void => {
    if (lines.length === 0) return;
    const kept = fitting(lines, room() * share - sizeOf(opening));
    const left = lines.length - kept.length;
    parts.push(
      `\n${opening}${kept.join('')}${left > 0 ? `\n_${left} more left out, for lack of room._\n` : ''}${closing}`,
    );
  };

  const units = byAttention(summary);
  for (const findings of findingsOf(summary)) {
    const lines = findings.items.map(
      ({ unit, verb, subject, note }) =>
        `- ${code(unit)} **${verb}** ${isGrave(findings) ? code(subject) : prose(subject)}${note ? ` (${prose(note)})` : ''}\n`,
    );
    if (isGrave(findings) || lines.length <= 10) add(`### ${headingOf(findings)}\n\n`, lines);
    else add(`<details><summary>${headingOf(findings)}</summary>\n\n`, lines, '\n</details>\n', 0.15);
  }

  const header = '| Unit | Result | Time |\n| --- | --- | ---: |\n';
  const row = (unit: UnitSummary): string =>
    `| ${cell(unit.path)} | ${prose(gistOf(unit, summary), cell)} | ${timeOf(unit)} |\n`;
  const isQuiet = (unit: UnitSummary): boolean => statusOf(unit, summary) === 'no changes';
  add(`### Units\n\n${header}`, units.filter((unit) => !isQuiet(unit)).map(row), '', 0.5);
  const quiet = units.filter(isQuiet).map(({ path }) => `- ${code(path)}\n`);
  add(
    `<details><summary>${count(quiet.length, 'unit')} with no changes</summary>\n\n`,
    quiet,
    '\n</details>\n',
    0.1,
  );

  const detailed = units.filter((unit) => !isQuiet(unit) && detailsOf(unit).length > 0);
  const each = fairShare(
    detailed.map((unit) => sizeOf(fold(unit, summary, Infinity))),
    room() - 100,
  );
  add(
    '### Plans and errors\n',
    detailed.map((unit) => fold(unit, summary, Math.max(each, LEAST_PLAN))),
  );
  return parts.join('');
}

function fitting(lines: readonly string[], room: number): readonly string[] {
  let used = 0;
  const end = lines.findIndex((line) => (used += sizeOf(line)) > room);
  return end < 0 ? lines : lines.slice(0, end);
}

/** The most that any one may take, when those that need less leave the rest to the others. */
function fairShare(sizes: readonly number[], room: number): number {
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = room / (sizes.length - at);
    if (size > share) return share;
    room -= size;
  }
  return Infinity;
}

function fold(unit: UnitSummary, summary: Summary, room: number): string {
  const title = `<code>${escapeHtml(printable(unit.path))}</code>: <code>${escapeHtml(printable(gistOf(unit, summary)))}</code>`;
  const lines = detailsOf(unit).map(({ text, sign }) => `${sign ? withMarkFirst(text) : text}\n`);
  const fence = backticksFor(lines.join(''), 3);
  const wrap = (body: string): string =>
    `\n<details${unit.error ? ' open' : ''}><summary>${title}</summary>\n\n${fence}diff\n${body}${fence}\n\n</details>\n`;
  if (sizeOf(wrap(lines.join(''))) <= room) return wrap(lines.join(''));
  const notice = (left: number): string => `(${count(left, 'more line')} left out, for lack of room)\n`;
  const kept = fitting(lines, room - sizeOf(wrap(notice(lines.length))));
  return wrap(kept.join('') + notice(lines.length - kept.length));
}

/** In code, nothing is markup, a mention or a link. */
export function code(text: string): string {
  const line = printable(text);
  const ticks = backticksFor(line, 1);
  const gap = /^$|^[` ]|[` ]$/.test(line) ? ' ' : '';
  return `${ticks}${gap}${line}${gap}${ticks}`;
}

/** Plain words stay plain. Anything else could be markup, and is quoted. */
function prose(text: string, quote = code): string {
  return text.replace(/[^ ,;()]+/g, (word) => (/^[a-z\d]+[.:]?$/i.test(word) ? word : quote(word)));
}

/** Renderers disagree on a pipe or a backslash in a table's code span. */
function cell(text: string): string {
  return /[|\\]/.test(text)
    ? `<code>${printable(text).replace(/[!-/:-@[-`{-~]/g, entity)}</code>`
    : code(text);
}
