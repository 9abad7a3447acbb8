export const PAGE_STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --soft: #59636e; --line: #d8dee4; --panel: #f6f8fa;
  --red: #c1202e; --orange: #b14a00; --yellow: #876200; --purple: #7a45d6; --blue: #0b63cc; --green: #1a7536; }
@media (prefers-color-scheme: dark) { :root { --page: #0f1318; --ink: #e6edf3; --soft: #9aa4af; --line: #333b45;
  --panel: #171d25; --red: #ff7b72; --orange: #f5a05a; --yellow: #dcb83f; --purple: #c0a0ff; --blue: #6cb6ff; --green: #62c874; } }
[data-status] { --tone: var(--green); --tint: color-mix(in srgb, var(--tone) 14%, var(--page)); }
[data-status="broken"], [data-status="failed"] { --tone: var(--red); --tint: var(--red); --label: var(--page); }
[data-status="destroys"] { --tone: var(--orange); }
[data-status="drifted"], [data-status="not known"], [data-status="approximate"] { --tone: var(--yellow); }
[data-status="deferred"] { --tone: var(--purple); }
[data-status="changes"] { --tone: var(--blue); }
[data-status="not run"], [data-status="outside"] { --tone: var(--soft); }
* { box-sizing: border-box; }
html { scroll-padding-top: 6rem; }
body { max-width: 78rem; margin: 0 auto; padding: 1rem 1.25rem 4rem; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
h1 { margin: .5rem 0 0; font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { margin: 1.75rem 0 .5rem; font-size: 1.1rem; }
h3 { margin: .75rem 0 .25rem; color: var(--soft); font-size: 13px; }
header p { margin: .25rem 0; }
code, pre, td a, .name { font: 13px/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
a { color: inherit; text-decoration: none; }
nav a:hover, td a:hover, .lane:hover .name { text-decoration: underline; }
small, .soft { color: var(--soft); font-size: 13px; font-weight: normal; }
form { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: .5rem; align-items: center; padding: .6rem 0; background: var(--page); border-bottom: 1px solid var(--line); }
input[type="search"] { flex: 1 1 16rem; padding: .35rem .6rem; border: 1px solid var(--line); border-radius: 6px; background: var(--panel); color: inherit; font: inherit; }
.chip { padding: .1rem .6rem; border-radius: 1rem; background: var(--tint); color: var(--label, var(--tone)); font-size: 13px; font-weight: 600; white-space: nowrap; }
label.chip { cursor: pointer; padding: .25rem .7rem .25rem .4rem; }
label input { accent-color: var(--tone); vertical-align: -2px; }
.box { overflow: auto; max-height: 70vh; border: 1px solid var(--line); border-radius: 6px; }
.box.whole { max-height: none; }
.box.short { max-height: 13.5rem; }
nav { display: flex; flex: 1 1 100%; flex-wrap: wrap; gap: 0 1.25rem; color: var(--soft); font-size: 13px; }
nav a { color: var(--blue); }
nav output { margin-left: auto; }
mark { padding: 0 .25rem; border-radius: 3px; background: var(--red); color: var(--page); }
td small { margin-left: .75rem; }
table { font-size: 14px; width: 100%; border-collapse: collapse; }
td { padding: .25rem .75rem; border-top: 1px solid var(--line); vertical-align: baseline; overflow-wrap: anywhere; }
tr:first-child td { border-top: 0; }
td:nth-child(-n + 2) { width: 1%; white-space: nowrap; }
.verb { font-size: 13px; font-weight: 600; color: var(--soft); }
#broken .verb, #destroys .verb, #removed .verb, .removed { color: var(--red); }
#drift .verb, .changed { color: var(--yellow); }
.added { color: var(--green); }
.heading { font-weight: bold; }
svg { display: block; margin: auto; }
#graph:has(input:checked) svg { max-width: 100%; height: auto; }
svg > rect { fill: none; }
svg a rect { fill: var(--tint); stroke: var(--tone); stroke-width: 1.5; }
svg a text { fill: var(--label, var(--ink)); }
svg a[data-status="destroys"] rect, svg a:hover rect { stroke-width: 3; }
svg a[data-status="outside"] rect { stroke-dasharray: 4 3; }
svg .filtered { opacity: .2; }
.filtered:not(svg *) { display: none; }
details { border-bottom: 1px solid var(--line); }
summary { display: flex; flex-wrap: wrap; gap: 0 .75rem; align-items: baseline; padding: .4rem 0; cursor: pointer; overflow-wrap: anywhere; }
summary::before { content: "▸"; color: var(--soft); }
details[open] > summary::before { content: "▾"; }
summary .chip { min-width: 6.5rem; text-align: center; }
summary small:last-child { margin-left: auto; }
details p { margin: 0 0 .5rem; }
pre { margin: 0 0 .75rem; padding: .75rem; overflow-x: auto; border-radius: 6px; background: var(--panel); }
.lane, .axis { display: grid; grid-template-columns: min(20rem, 40%) 1fr 4rem; gap: .75rem; align-items: center; padding: 0 .75rem; }
.lane:hover { background: var(--panel); }
.lane .name { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.axis { position: sticky; top: 0; background: var(--panel); border-bottom: 1px solid var(--line); }
.axis span { display: flex; }
.axis span small { flex: 1; padding-left: .25rem; border-left: 1px solid var(--soft); }
.lane small, .axis > small { text-align: right; }
@media (max-width: 50rem) { form { position: static; } table, tbody { display: block; } td small { display: block; margin: 0; }
  tr { display: flex; flex-wrap: wrap; padding: .25rem 0; } tr + tr { border-top: 1px solid var(--line); }
  tr td:nth-child(n) { width: auto; padding-block: 0; border: 0; white-space: normal; } tr td:last-child { width: 100%; } }
.lane i { display: block; min-width: 2px; height: .7rem; border-radius: 2px; background: var(--tone); }
`;

export const PAGE_SCRIPT = `
const form = document.querySelector('form');
const units = [...document.querySelectorAll('details')].map((element) => ({ element, text: element.textContent.toLowerCase() }));
function filter() {
  const words = form.elements.text.value.toLowerCase().split(/\\s+/);
  const statuses = new FormData(form).getAll('status');
  const shown = new Set(units
    .filter(({ element }) => statuses.length === 0 || statuses.includes(element.dataset.status))
    .filter(({ text }) => words.every((word) => text.includes(word)))
    .map(({ element }) => element.id));
  for (const element of document.querySelectorAll('[data-unit]')) element.classList.toggle('filtered', !shown.has(element.dataset.unit));
  for (const section of document.querySelectorAll('section:not(#graph)')) section.hidden = !section.querySelector('[data-unit]:not(.filtered)');
  for (const box of document.querySelectorAll('#graph .box')) {
    const first = shown.size < units.length && box.querySelector('[data-unit]:not(.filtered)');
    if (first) box.scrollTop += first.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  }
  form.elements.shown.value = shown.size + ' of ' + units.length + ' units';
}
function reveal(hash) {
  const unit = document.getElementById(hash.slice(1));
  if (!unit?.matches('details')) return;
  if (unit.matches('.filtered')) { form.reset(); filter(); }
  unit.open = true;
}
form.addEventListener('input', filter);
form.addEventListener('submit', (event) => event.preventDefault());
document.addEventListener('click', ({ target }) => reveal(target.closest('a')?.getAttribute('href') ?? ''));
filter();
reveal(location.hash);
`;
