import { createHash } from 'node:crypto';
import { Diagnostic } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import type { Node } from '../graph/drawing.ts';
import { renderSvg } from '../graph/svg.ts';
import { formatDuration } from '../run/wording.ts';
import { escapeHtml, printable } from '../text.ts';
import { detailsOf } from './details.ts';
import { type Findings, findingsOf, headingOf, isGrave } from '../summary/findings.ts';
import { PAGE_SCRIPT, PAGE_STYLE } from './page-assets.ts';
import { accuracyName, byAttention, gistOf, STATUSES, statusOf, upstreamOf } from '../summary/status.ts';
import type { Summary, UnitSummary } from '../summary/summary.ts';
import { timeOf } from '../summary/totals.ts';

const text = (value: string): string => escapeHtml(printable(value));

const SIGN_CLASSES = { '+': 'added', '-': 'removed', '~': 'changed' };
const HEADING = /^( {2}# |Plan: |Changes to Outputs:|Error: )/;
/** More open errors than this would bury the other units. */
const MOST_OPEN_ERRORS = 3;
const MOST_AT_A_GLANCE = 30;

/** One page that loads nothing, and that reads whole without its script. */
export function renderPage(summary: Summary): string {
  const page = new Page(summary);
  const lists = findingsOf(summary);
  const title = text(`Terrafold ${summary.command}`);
  const scriptHash = createHash('sha256').update(PAGE_SCRIPT).digest('base64');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>${title}</title>
<style>${PAGE_STYLE}</style>
<header><h1>${title} <small>${text(summary.args.join(' '))}</small></h1>
<p>${text(summary.totals)} <small>Started ${summary.startedAt.slice(0, 19).replace('T', ' ')} UTC</small></p></header>
${page.filter(lists)}
${lists.map((findings) => page.findings(findings)).join('\n')}
${summary.units.length > 0 ? page.graph() : ''}
<section id="units"><h2>Units</h2>${byAttention(summary)
    .map((unit) => page.unit(unit))
    .join('\n')}</section>
${page.timeline()}
<script>${PAGE_SCRIPT}</script>
</html>
`;
}

class Page {
  readonly #byPath: ReadonlyMap<string, { readonly id: string; readonly unit: UnitSummary }>;
  readonly #opensErrors: boolean;

  constructor(private readonly summary: Summary) {
    this.#byPath = new Map(summary.units.map((unit, index) => [unit.path, { id: `unit-${index}`, unit }]));
    this.#opensErrors = summary.units.filter(({ error }) => error).length <= MOST_OPEN_ERRORS;
  }

  filter(lists: readonly Findings[]): string {
    const statuses = this.summary.units.map((unit) => statusOf(unit, this.summary));
    const chips = STATUSES.filter((status) => statuses.includes(status)).map(
      (status) =>
        `<label class="chip" data-status="${status}"><input type="checkbox" name="status" value="${status}"> ${status} ${statuses.filter((other) => other === status).length}</label>`,
    );
    const links = [
      ...lists.map(({ kind, title }) => [kind, title]),
      ['graph', 'Graph'],
      ['units', 'Units'],
      ['timeline', 'Timeline'],
    ].map(([id, title]) => `<a href="#${id}">${title}</a>`);
    return `<form><input type="search" name="text" aria-label="Filter" placeholder="Filter by unit or plan text">${chips.join('')}<nav>${links.join('')}<output name="shown"></output></nav></form>`;
  }

  findings(findings: Findings): string {
    const rows = findings.items.map(
      ({ unit, verb, subject, note }) =>
        `<tr ${this.#marks(unit)}><td>${this.#byPath.has(unit) ? `<a href="#${this.#id(unit)}">${text(unit)}</a>` : text(unit)}<td class="verb">${verb}<td>${isGrave(findings) ? `<code>${text(subject)}</code>` : text(subject)} <small>${text(note ?? '')}</small>`,
    );
    return `<section id="${findings.kind}"><h2>${headingOf(findings)}</h2><div class="box${isGrave(findings) ? ' whole' : ' short'}" tabindex="0"><table>${rows.join('\n')}</table></div></section>`;
  }

  graph(): string {
    const { units } = this.summary;
    const notable = units.filter((unit) => statusOf(unit, this.summary) !== 'no changes');
    // Among hundreds of quiet units, the few that change are hard to find.
    const focuses =
      units.length > MOST_AT_A_GLANCE && notable.length > 0 && notable.length <= units.length / 2;
    const focus = focuses
      ? `<h3>Without the units that have no changes</h3>${this.#picture(notable, new Set(notable.map(({ path }) => path)))}<h3>All units</h3>`
      : '';
    return `<section id="graph"><h2>Graph <small>Arrows point to dependencies. <label><input type="checkbox" checked> Fit to the page</label></small></h2>${focus}${this.#picture(units)}</section>`;
  }

  unit(unit: UnitSummary): string {
    const status = statusOf(unit, this.summary);
    const gist = gistOf(unit, this.summary);
    const lines = detailsOf(unit).map(({ text: line, sign }) => {
      const kind = sign ? SIGN_CLASSES[sign] : HEADING.test(line) && 'heading';
      const html = text(line).replace(/# forces replacement$/, '<mark>$&</mark>');
      return kind ? `<span class="${kind}">${html}</span>` : html;
    });
    const upstream = upstreamOf(unit.plan);
    const facts = [
      unit.plan?.reason && `The plan is ${accuracyName(unit)}: ${unit.plan.reason}.`,
      upstream.length > 0 && `It uses outputs that change in ${upstream.join(', ')}.`,
      unit.plan?.preview && 'This is a preview: some inputs are known only after apply.',
      unit.mocks.length > 0 && `Mocks used: ${unit.mocks.join(', ')}.`,
      unit.policy?.denials.length === 0 && 'It passed the policy check.',
    ].filter(Boolean);
    const plan = lines.join('\n');
    return (
      `<details id="${this.#id(unit.path)}" ${this.#marks(unit.path)}${unit.error && this.#opensErrors ? ' open' : ''}>` +
      `<summary><span class="chip">${status}</span> <code>${text(unit.path)}</code> <small>${gist === status ? '' : text(gist.replace(/^failed:? /, ''))}</small> <small>${timeOf(unit)}</small></summary>` +
      `\n<p class="soft">${text(facts.join(' ') || (plan ? '' : 'There is nothing to show.'))}</p>\n${plan && `<pre>${plan}</pre>`}</details>`
    );
  }

  timeline(): string {
    const start = Date.parse(this.summary.startedAt);
    const length = Math.max(1, Date.parse(this.summary.endedAt) - start);
    const percent = (milliseconds: number): string => `${((100 * milliseconds) / length).toFixed(2)}%`;
    const lanes = this.summary.units
      .flatMap((unit) =>
        unit.startedAt && unit.endedAt
          ? { unit, from: Date.parse(unit.startedAt), to: Date.parse(unit.endedAt) }
          : [],
      )
      .sort((a, b) => a.from - b.from)
      .map(
        ({ unit, from, to }) =>
          `<a class="lane" href="#${this.#id(unit.path)}" ${this.#marks(unit.path)}><span class="name">${text(unit.path)}</span>` +
          `<span><i style="margin-left:${percent(from - start)};width:${percent(to - from)}"></i></span><small>${timeOf(unit)}</small></a>`,
      );
    const ticks = [0, 1, 2, 3].map((quarter) => `<small>${formatDuration((length * quarter) / 4)}</small>`);
    const axis = `<div class="axis"><span></span><span>${ticks.join('')}</span><small>${timeOf(this.summary)}</small></div>`;
    return `<section id="timeline"><h2>Timeline</h2><div class="box">${axis}${lanes.join('\n')}</div></section>`;
  }

  #picture(units: readonly UnitSummary[], only?: ReadonlySet<string>): string {
    const nodes = new Map<string, Node>();
    const nodeOf = (name: string): Node =>
      remember(nodes, name, () => ({ name, selected: true, excluded: false, dependencies: [] }));
    for (const { path, dependencies } of units)
      nodeOf(path).dependencies.push(...dependencies.filter((name) => only?.has(name) ?? true).map(nodeOf));
    const link = ({ name }: Node, box: string): string => {
      const unit = this.#byPath.get(name)?.unit;
      return unit
        ? `<a href="#${this.#id(name)}" ${this.#marks(name)}><title>${text(`${name}: ${gistOf(unit, this.summary)}`)}</title>${box}</a>`
        : `<a data-status="outside"><title>Not in this run</title>${box}</a>`;
    };
    try {
      return `<div class="box">${renderSvg([...nodes.values()], link)}</div>`;
    } catch (error) {
      if (!(error instanceof Diagnostic)) throw error;
      return '<p class="soft">The graph is too large to draw.</p>';
    }
  }

  #id(path: string): string {
    return this.#byPath.get(path)?.id ?? '';
  }

  /** What the filter and the colours go by. */
  #marks(path: string): string {
    const found = this.#byPath.get(path);
    return found ? `data-unit="${found.id}" data-status="${statusOf(found.unit, this.summary)}"` : '';
  }
}
