import { expect, onTestFinished, test, vi } from 'vitest';
import { evaluatePart } from '../../../src/hcl/eval/evaluate.ts';
import { spend, unfinishedSteps, withOwnSteps } from '../../../src/hcl/eval/steps.ts';
import { graphemes } from '../../../src/hcl/functions/graphemes.ts';
import { parseExpression } from '../../../src/hcl/syntax/parser.ts';
import { toJson } from '../../../src/hcl/values/json.ts';
import { NULL, objectValue, stringValue, tupleValue } from '../../../src/hcl/values/value.ts';
import { ifValid } from '../../../src/support/diagnostic.ts';
import { controlStops } from '../../../src/support/stoppable.ts';
import { closestName, shortlister } from '../../../src/support/text/suggest.ts';
import { settle } from '../../../src/support/suspend.ts';
import { evaluateText, testHost } from '../functions/host.ts';
import { problemOf } from '../syntax/helpers.ts';

const big = stringValue('A'.repeat(10_000_000));

test.for([
  ['indent(1000000, replace(format("%1000s", ""), " ", "\\n"))', 'too large'],
  ['join("", formatlist("%1000000d", range(1000)))', 'too large'],
  ['join(big, range(1000))', 'too large'],
  ['replace(big, "A", big)', 'too large'],
  ['split("", big)', 'too large'],
  ['"%{for i in range(1000)}${big}%{endfor}"', 'too large'],
  ['[for i in range(1000) : big]', 'too large'],
  ['[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c if false]]]', 'steps'],
])('%s is refused, whatever is around it', ([text, words]) => {
  const problem = problemOf(() => evaluateText(`try(can(${text}), 1)`, { big }));
  expect(problem.summary).toContain(words);
  expect(problem.range.file.path).toBe('<test>');
});

test.for([
  ['[x, x]', 'too large'],
  ['{ a = x, b = x }', 'too large'],
  ['[x]', 'levels deep'],
])('%s cannot be repeated without end', ([text, words]) => {
  let x = evaluateText('1');
  const problem = problemOf(() => {
    for (let round = 0; round < 2000; round++) x = evaluateText(text, { x });
  });
  expect(problem.summary).toContain(words);
});

test.for(['toset(r)', 'contains(r, -1)', 'c > 0 ? r : []', 'assumeequal(r, r)'])(
  '%s costs steps for each item',
  (body) => {
    const r = evaluateText('range(1000)');
    const text = `[for b in range(20) : [for c in r : (${body}) == null]]`;
    expect(problemOf(() => evaluateText(text, { r })).summary).toContain('steps');
  },
);

test.for([
  ['sum(numbers)', 3],
  ['[] == numbers', 0.1],
  ['try(numbers, [])', 0.1],
])('%s counts at least %d steps for each item', ([text, least]) => {
  const scope = {
    variables: new Map([['numbers', evaluateText('[for i in range(1000) : i]')]]),
    functions: testHost().functions,
  };
  const steps = withOwnSteps(
    () => (evaluatePart(parseExpression({ path: '<test>', text }), scope), unfinishedSteps()),
  );
  expect(steps).toBeGreaterThan(1000 * least);
});

test('a search reads no more of what it looks for than each item holds', () => {
  let reads = 0;
  const { items } = evaluateText('[for i in range(1000) : [i]]');
  const counted = new Proxy(items, { get: (target, key) => (reads++, target[key]) });
  const [pairs, wanted] = [tupleValue(items), tupleValue(counted)];
  expect(toJson(evaluateText('contains(pairs, wanted)', { pairs, wanted }))).toBe('false');
  expect(reads).toBeLessThan(20 * items.length);
});

test.each(['lookup({}, big)', 'tonumber(big)'])(
  '%s quotes no part of a long text, as it may be a secret',
  (call) => {
    const { summary } = problemOf(() => evaluateText(call, { big }));
    expect(summary).toMatch(/ "\.\.\." \(\d+ characters\)$/);
  },
);

/** Evaluates with a function `work(steps)`, and gives the steps that it was asked for and any error. */
function withWork(text: string, variables = {}) {
  let steps = 0;
  const host = testHost();
  const { get } = host.functions;
  const work = ({ args }) => {
    const count = args[0].value().value.toNumber();
    steps += count;
    spend(count);
    return NULL;
  };
  const attribute = () => evaluateText('work(6000000)', {}, host);
  host.functions.get = (name) => ({ work, attribute })[name] ?? get(name);
  const isRefused = !ifValid(() => evaluateText(text, variables, host));
  return { millions: Math.round(steps / 1e6), isRefused };
}

test.for([
  ['a loop within the limit ends', '[for i in range(90) : work(100000)]', 9, false],
  ['one that would pass it stops early', '[for i in range(110) : work(100000)]', 2, true],
  ['so does one in a template', '"%{for i in range(110)}${work(100000) == null}%{endfor}"', 2, true],
  ['and one around short loops', '[for i in range(50) : [for j in range(50) : work(100000)]]', 2, true],
  [
    'a large item may take long',
    '[for l in [range(60), [], [], [], [], []] : [for i in l : work(100000)]]',
    6,
    false,
  ],
  ['arguments count together', '[try(work(6000000)), try(work(6000000))]', 12, true],
  ['each attribute has its own count', '[for i in range(3) : attribute()]', 18, false],
])('%s', ([, text, millions, isRefused]) => {
  expect(withWork(text)).toEqual({ millions, isRefused });
});

test.for([
  ['the first rounds do all the work', 'i < 3 ? 1000 : 0', 200, 3, false],
  ['each round does less than the last', '160 - 2 * i', 80, 6, false],
  ['all rounds are slow', '300', 5000, 2, true],
])('a loop around large data where %s', ([, work, rounds, millions, isRefused]) => {
  const data = evaluateText('[for i in range(10) : format("%10000d", i)]');
  const all = evaluateText(`flatten([for i in range(${rounds / 10}) : range(10)])`);
  const text = `[for i, _ in all : [for item in data : work(100 * (${work}))]]`;
  expect(withWork(text, { data, all })).toEqual({ millions, isRefused });
});

test('a million comparisons of text fit the limit', () => {
  const names = evaluateText('formatlist("n%d", range(1000))');
  const text = 'length(flatten([for a in names : [for b in names : b if a == b]]))';
  expect(toJson(evaluateText(text, { names }))).toBe('1000');
});

test('data that is decoded once does not set the pace of the loop around it', () => {
  const rows = stringValue(JSON.stringify(Array.from({ length: 200_000 }, () => ({}))));
  expect(toJson(evaluateText('sum([for i in range(20) : length(jsondecode(rows))])', { rows }))).toBe(
    '4000000',
  );
});

test.for(
  [
    ['jsondecode(text)', `[${'{},'.repeat(1_000_000)}1]`],
    ['csvdecode(text)', 'a\n'.repeat(1_000_000)],
    ['templatestring(text, { a = 1 })', '${a}'.repeat(500_000)],
    ['parseint(text, 10)', '1'.repeat(100_000)],
    ['toset(setproduct(range(1000), range(500)))', ''],
  ].map(([call, text]) => ({ call, text })),
)('$call counts its work before it begins', async ({ call, text }) => {
  const variables = { text: stringValue(text) };
  await expect(settle(() => evaluateText(call, variables))).rejects.toThrow('more than 10,000,000 steps');
});

test('a signal that comes during a long evaluation wins over its refusal', async () => {
  const stop = new AbortController();
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  controlStops(stop.signal);
  onTestFinished(() => {
    controlStops(undefined);
    clock.mockRestore();
  });
  const refused = settle(() => {
    clock.mockReturnValue(1000);
    setImmediate(() => stop.abort(new Error('Stopped')));
    return evaluateText('setproduct(range(999), range(999), range(999))');
  });
  await expect(refused).rejects.toThrow('Stopped');
});

test('a regular expression may match all through a long text', async () => {
  const text = stringValue('foo bar\n'.repeat(600_000));
  const length = await settle(() => evaluateText('length(replace(text, "/o+/", ""))', { text }));
  expect(toJson(length)).toBe('3600000');
});

test('a string of 10 MB is ordinary', () => {
  const text = 'length(substr(trimspace(upper(jsondecode(jsonencode(" ${big}é ")))), 1, -1))';
  expect(toJson(evaluateText(text, { big }))).toBe('10000000');
});

test('characters are whole wherever a long text is cut into pieces', () => {
  const characters = Array.from({ length: 300 }, () => ['a', '👩‍👩‍👧', '🇫🇷', '🇩🇪', '\r\n', 'x\u0301']).flat();
  characters.push(`x${'\u0301'.repeat(600)}`, 'z');
  expect(graphemes(characters.join(''))).toEqual(characters);
});

test('a missed lookup searches for a suggestion only if the error is shown', () => {
  const entries = new Map(Array.from({ length: 20 }, (_, index) => [`name${index}`, stringValue('')]));
  const keys = [...entries.keys()];
  let searches = 0;
  entries.keys = () => (searches++, keys.values());
  const names = objectValue(entries);
  expect(toJson(evaluateText('try(names.nme7, names["nme7"], lookup(names, "nme7"), 0)', { names }))).toBe(
    '0',
  );
  expect(searches).toBe(0);
  expect(problemOf(() => evaluateText('names.nme7', { names })).fix).toBe('Did you mean "name7"?');
});

test('a long list of names is narrowed to those one slip away', () => {
  const near = shortlister(Array.from({ length: 2000 }, (_, index) => `setting_${index}`));
  for (const name of ['seting_1234', 'settting_1234', 'setitng_1234', 'Satting_1234']) {
    expect(near(name).length).toBeLessThan(50);
    expect(closestName(name, near(name))).toBe('setting_1234');
  }
});
