import { expect, onTestFinished, test, vi } from 'vitest';
import { concealed } from '../../src/check/places.ts';
import { ConfigFile } from '../../src/config/load/config-file.ts';
import { explainPath } from '../../src/config/origins/explanation.ts';
import { mergeValues } from '../../src/config/schema/merge.ts';
import { evaluateQueries } from '../../src/graph/filter/evaluate.ts';
import { parseFilter } from '../../src/graph/filter/parse.ts';
import { unfinishedSteps, withOwnSteps } from '../../src/hcl/eval/steps.ts';
import { formatHcl } from '../../src/hcl/syntax/format.ts';
import { Lexer } from '../../src/hcl/syntax/lexer.ts';
import { fromJson } from '../../src/hcl/values/json.ts';
import { wrapped } from '../../src/report/columns.ts';
import { renderFindings } from '../../src/report/check/findings.ts';
import { positionOf } from '../../src/support/source.ts';
import { block, check } from '../check/tree.ts';
import { cliPath, sandbox } from '../support/index.ts';
import { configTree } from './rig.ts';

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const inputs = (count, value) => `inputs = {\n${lines(count, (i) => `v${i} = ${value(i)}`)}}\n`;
const numberVariables = (count) => lines(count, (i) => `variable "v${i}" { type = number }`);

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy.mock;
}

/** How many times as many characters are evaluated, and tokens read, at ten times the size. */
async function growthOf(work) {
  const [evaluated, scanned] = [spyOn(ConfigFile.prototype, 'evaluate'), spyOn(Lexer.prototype, 'scan')];
  const count = () =>
    evaluated.calls.reduce((sum, [{ range }]) => sum + range.end - range.start, scanned.calls.length);
  await work(10);
  const small = count();
  await work(100);
  return (count() - small) / small;
}

test.for([
  ['literals', (n) => ({ 'unit/terragrunt.hcl': inputs(n, (i) => i) })],
  [
    'a unit with an autoinclude file',
    (n) => ({
      'unit/terragrunt.hcl': inputs(n, (i) => i),
      'unit/terragrunt.autoinclude.hcl': 'inputs = { v0 = 1 }',
    }),
  ],
  [
    'values',
    (n) => ({
      'unit/terragrunt.hcl': inputs(n, (i) => `values.v${i}`),
      'unit/terragrunt.values.hcl': lines(n, (i) => `v${i} = ${i}`),
    }),
  ],
])('explaining many inputs from %s takes linear work', async ([, filesOf]) => {
  const explain = async (count) => {
    const unit = configTree(filesOf(count)).open();
    expect(await unit.resolve(() => explainPath(unit.file, ['inputs']))).toHaveLength(count);
  };
  expect(await growthOf(explain)).toBeLessThan(15);
});

test.for([
  ['inputs', (n) => ({ 'terragrunt.hcl': inputs(n, () => '"a"'), 'main.tf': numberVariables(n) })],
  [
    'a var file',
    (n) => ({
      'terragrunt.hcl': '',
      'terraform.tfvars': lines(n, (i) => `v${i} = "a"`),
      'main.tf': numberVariables(n),
    }),
  ],
  [
    "a stack's values",
    (n) => ({
      'catalog/terragrunt.hcl': 'inputs = values',
      'catalog/main.tf': numberVariables(n),
      'terragrunt.stack.hcl': block(
        'unit "app"',
        'source = "./catalog"',
        'path = "app"',
        inputs(n, () => '"a"').replace('inputs', 'values'),
      ),
    }),
  ],
])('placing many findings in %s takes linear work', async ([, filesOf]) => {
  const place = async (count) => {
    const { findings } = await check(sandbox(filesOf(count)));
    expect(findings.filter(({ rule }) => rule === 'type-mismatch')).toHaveLength(count);
  };
  expect(await growthOf(place)).toBeLessThan(15);
});

test('a filter that names one folder is tried on that folder alone', async () => {
  const components = Array.from({ length: 100 }, (_, index) => ({ type: 'unit', dir: `/repo/u${index}` }));
  const queries = components.slice(50).map(({ dir }) => parseFilter(`.${dir.slice(5)}`));
  let reads = 0;
  const counted = components.map((each) => new Proxy(each, { get: (target, key) => (reads++, target[key]) }));
  const chosen = await evaluateQueries(queries, { components: counted, cwd: '/repo', graph: new Map() });
  expect(reads).toBeLessThan(1000);
  expect([...chosen.keys()].map(({ dir }) => dir)).toEqual(components.slice(50).map(({ dir }) => dir));
});

test('features and merged inputs are built once, however often they are read', async () => {
  const unit = configTree({
    'root.hcl': 'inputs = { a = 1 }\nfeature "f" { default = 1 }',
    'unit/terragrunt.hcl': 'include { path = "../root.hcl" }\ninputs = { b = 1 }',
  }).open();
  await unit.resolve((settings) => {
    expect(settings.value('inputs')).toBe(settings.value('inputs'));
    expect(unit.file.features).toBe(unit.file.features);
  });
});

test('a deep merge counts the keys that it copies at any depth', () => {
  const keys = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`k${index}`, 1]));
  const [base, over] = [{ a: keys }, { a: { b: 1 } }].map((each) => fromJson(JSON.stringify(each)));
  expect(withOwnSteps(() => (mergeValues(base, over, 'deep'), unfinishedSteps()))).toBeGreaterThan(300);
});

test('findings about secrets share the lines of their file', () => {
  const file = { path: 'terragrunt.hcl', text: lines(50, () => 'a = "secret"') };
  const findings = Array.from({ length: 50 }, (_, index) => {
    const range = concealed({ file, start: 13 * index + 4, end: 13 * index + 12 });
    return { rule: 'type-mismatch', severity: 'error', units: [], problem: { summary: 'Wrong', range } };
  });
  const { contexts } = spyOn(String.prototype, 'matchAll');
  const text = renderFindings(findings, 'text', { cwd: '/', colors: false, unitCount: 1 });
  expect(contexts.filter(({ length }) => length === file.text.length)).toHaveLength(1);
  expect(text).toContain('50 | a = ********');
  expect(positionOf(findings[49].problem.range).line).toBe(50);
});

test('a long line is never given whole to the segmenter, which would copy it for each character', () => {
  const { calls } = spyOn(Intl.Segmenter.prototype, 'segment');
  const long = 'e\u0301'.repeat(3000);
  const formatted = formatHcl({ path: 'a.hcl', text: `a = "${long}" # one\nb = 1 # two\n` });
  expect(formatted).toContain(`b = 1${' '.repeat(3002)}# two`);
  expect(wrapped(long, 80)).toBe(long);
  expect(Math.max(...calls.map(([text]) => text.length))).toBeLessThan(1000);
});

const MEGABYTES = 'locals {\nk = format("%1000000s", "x")\nm = join("", [for i in range(5) : local.k])\n';

test.for([
  [
    'values that add up',
    `${MEGABYTES}${lines(40, (i) => `l${i} = upper("${i}\${local.m}")`)}}`,
    'more memory',
  ],
  ['a shared value', `${MEGABYTES}${lines(40, (i) => `l${i} = local.m`)}}`, 'more memory'],
  ['more text than a string holds', `${MEGABYTES}${lines(120, (i) => `l${i} = local.m`)}}`, 'to write out'],
])('render refuses %s with a line, and does not crash', async ([, config, words]) => {
  const box = sandbox({ 'terragrunt.hcl': config });
  // `box.run` would keep the CLI from setting V8's flags.
  const env = { NODE_OPTIONS: '--max-old-space-size=200' };
  const { exitCode, stderr } = await box.exec(process.execPath, [await cliPath(), 'render'], { env });
  expect(stderr).toContain(words);
  expect(stderr).toMatch(/terragrunt\.hcl:\d/);
  expect(exitCode).toBe(1);
});
