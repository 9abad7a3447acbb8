import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gzip } from '../../../src/hcl/functions/gzip/gzip.ts';
import { describeWith, outsideEnv, sandbox } from '../../support/index.ts';
import { askTerragrunt, ourAnswer } from '../recorded.ts';
import { evaluateText, testHost } from './host.ts';

/** FUZZ=20 makes a run twenty times as long. */
const scale = Number(outsideEnv.FUZZ ?? 1);
const sample = (arbitrary, count) => fc.sample(arbitrary, { seed: 7, numRuns: count * scale });
const one = fc.constantFrom;
const textOf = (units, maxLength) =>
  fc.array(one(...units), { maxLength, size: 'max' }).map((parts) => parts.join(''));

async function expectAgreement(expressions, files = {}) {
  const box = sandbox(files);
  const theirs = await askTerragrunt(box, expressions);
  const host = testHost(box.root);
  const differences = [];
  for (const [index, expression] of expressions.entries()) {
    const ours = await ourAnswer(() => evaluateText(expression, {}, host));
    if (ours !== theirs[index]) differences.push({ expression, ours, theirs: theirs[index] });
  }
  expect(differences).toEqual([]);
  expect(theirs.filter((answer) => answer !== 'error').length).toBeGreaterThan(expressions.length / 10);
}

/** Words from a small vocabulary repeat often, and those from a large one seldom. */
const prose = fc
  .tuple(fc.nat(), one(1, 3, 40, 2000, 1e6), one(2, 30, 300, 3000, 30_000), one(2, 16, 36))
  .map(([seed, vocabulary, words, radix]) => {
    let state = seed + 1;
    const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    const word = () =>
      (Math.floor(random() ** 3 * vocabulary) * 7919).toString(radix) +
      ' \n=é'[Math.floor(random() ** 4 * 4)];
    return Array.from({ length: words }, word).join('');
  });

test('gzip output decompresses to its input', () => {
  const inputs = [
    ...sample(prose, 5).map((text) => Buffer.from(text)),
    ...sample(fc.uint8Array({ maxLength: 40_000, size: 'max' }), 5).map((bytes) => Buffer.from(bytes)),
  ];
  for (const input of inputs) expect(gunzipSync(gzip(input)).equals(input)).toBe(true);
});

describeWith(['terragrunt'], 'generated calls give the same result as in Terragrunt', () => {
  test('base64gzip', async () => {
    const files = Object.fromEntries(sample(prose, 20).map((text, index) => [`${index}.txt`, text]));
    await expectAgreement(
      Object.keys(files).map((name) => `md5(base64gzip(file("${name}")))`),
      files,
    );
  });

  test('yamlencode, and yamldecode of its result', async () => {
    const text = fc
      .oneof(
        textOf(['word', ' ', ' ', '\\n', 'é', '#', ': ', '\\"'], 6),
        textOf(['word', 'a', ' ', ' ', '😀', '\\t'], 90),
        textOf(['a line', '\\n', '\\n '], 5),
      )
      .map((inner) => `"${inner}"`);
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        text,
        one('1', 'null', 'true'),
        fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items}]`),
        fc
          .array(fc.tuple(text, tie('value')), { maxLength: 3 })
          .map((pairs) => `{${pairs.map((pair) => pair.join('='))}}`),
      ),
    }));
    await expectAgreement(
      sample(value, 200).flatMap((data) => [`yamlencode(${data})`, `yamldecode(yamlencode(${data}))`]),
    );
  });

  test('yamldecode of any text that Terragrunt accepts', async () => {
    const parts =
      'a;b;c: ;d:;\n;\n;\n ;\n  ; ;- ;-;: ;? ;[;];{;};, ;";\';|;>-;|+1; # c;&x ;*x;\t;\n---\n'.split(';');
    const texts = sample(textOf(parts, 10), 3000).map((text) => `yamldecode(${JSON.stringify(text)})`);
    const theirs = await askTerragrunt(sandbox(), texts);
    const accepted = texts.flatMap((text, index) =>
      theirs[index] === 'error' ? [] : [[text, theirs[index]]],
    );
    expect(accepted.length).toBeGreaterThan(texts.length / 10);
    for (const [text, answer] of accepted)
      expect(await ourAnswer(() => evaluateText(text)), text).toBe(answer);
  });

  test('format', async () => {
    const number = fc
      .tuple(fc.integer({ min: -99999, max: 99999 }), one('', '', '.5', '.125', '.005', '.45', 'e-7', 'e9'))
      .map((parts) => parts.join(''));
    const verb = fc.tuple(
      textOf([...'0#+- '], 2),
      one('', '3', '12'),
      one('', '.0', '.1', '.2', '.7'),
      one(...'vsqdboxXeEfgG'),
    );
    await expectAgreement(
      sample(fc.tuple(verb, number), 400).map(([parts, value]) => `format("%${parts.join('')}|", ${value})`),
    );
  });

  test('unification and set order', async () => {
    const nest = (inner) =>
      fc.oneof(
        fc.array(inner, { maxLength: 2 }).map((items) => `[${items}]`),
        fc
          .array(fc.tuple(one('a', 'b'), inner), { maxLength: 2 })
          .map((pairs) => `{${pairs.map((pair) => pair.join('='))}}`),
      );
    const leaf = one('9', '10', '"a"', '"9"', 'true');
    const items = fc.oneof(
      ...[leaf, nest(leaf), nest(nest(leaf))].map((item) => fc.array(item, { minLength: 1, maxLength: 3 })),
    );
    await expectAgreement(
      sample(items, 200).flatMap((all) => [`tolist([${all}])`, `toset([${all}])`, `coalesce(${all})`]),
    );
  });

  test('regular expressions', async () => {
    const pattern = textOf(['a', 'b', '.', '*', '?', '|', '(a)', '(b*)', '^', '$', '\\\\b', '😀'], 4);
    await expectAgreement(
      sample(fc.tuple(pattern, textOf([...'ab 😀'], 5)), 200).flatMap(([regex, text]) => [
        `regexall("${regex}", "${text}")`,
        `replace("${text}", "/${regex}/", "<$1>")`,
      ]),
    );
  });

  test('whole powers, and logarithms that are rounded', async () => {
    const powers = sample(
      fc.tuple(fc.integer({ min: -999, max: 999 }), fc.integer({ min: -6, max: 6 })),
      100,
    );
    const exact = [2, 3, 4, 5, 6, 7, 8, 10, 16].flatMap((base) =>
      Array.from({ length: 17 }, (_, exponent) => `log(${base ** exponent}, ${base})`),
    );
    await expectAgreement([
      ...powers.map(([a, b]) => `pow(${a / 100}, ${b})`),
      ...exact.map((log) => `[floor(${log}), ceil(${log})]`),
    ]);
  });
});
