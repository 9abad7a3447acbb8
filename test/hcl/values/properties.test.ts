import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convert } from '../../../src/hcl/values/convert.ts';
import { equals, fingerprint } from '../../../src/hcl/values/equals.ts';
import { fromJson, toJson } from '../../../src/hcl/values/json.ts';
import { deepMarks, SENSITIVE, withMarks } from '../../../src/hcl/values/marks.ts';
import { numberValue } from '../../../src/hcl/values/number.ts';
import { compareText, sortTexts } from '../../../src/hcl/values/order.ts';
import { setValue } from '../../../src/hcl/values/set.ts';
import { ANY, listOf, NUMBER, sameType, setOf, STRING } from '../../../src/hcl/values/type.ts';
import { unifyTypes } from '../../../src/hcl/values/unify.ts';
import {
  isWhollyKnown,
  NULL,
  nullValue,
  stringValue,
  tupleValue,
  typeOf,
  unknownValue,
} from '../../../src/hcl/values/value.ts';
import { Diagnostic, ifValid } from '../../../src/support/diagnostic.ts';
import { anyNumber, anyText, anyType, plainLeaf, SEEDED, treeOf } from './arbitraries.ts';

const holds = (...args) => fc.assert(fc.property(...args), SEEDED);
const plain = treeOf(plainLeaf);

/** Discards the sample unless it converts. */
function converted(value, type) {
  try {
    return convert(value, type);
  } catch (error) {
    if (!(error instanceof Diagnostic)) throw error;
    return fc.pre(false);
  }
}

test('JSON round trips', () => holds(plain, (value) => equals(fromJson(toJson(value)), value)));

test('a number round trips through text', () =>
  holds(anyNumber, (number) => equals(convert(convert(number, STRING), NUMBER), number)));

test('two values are equal exactly when their types and their texts are', () => {
  const leaf = fc.constantFrom(NULL, nullValue(STRING), stringValue('1'), numberValue(1), numberValue('1.0'));
  const typed = fc
    .tuple(treeOf(leaf), anyType)
    .map(([value, type]) => ifValid(() => convert(value, type)) ?? value);
  holds(fc.array(typed, { minLength: 8, maxLength: 8 }), (values) => {
    const wrapped = values.map((value) => tupleValue([value]));
    for (const a of wrapped)
      for (const b of wrapped)
        if (equals(a, b) !== (sameType(typeOf(a), typeOf(b)) && fingerprint(a) === fingerprint(b)))
          return false;
    return true;
  });
});

test('a set orders numbers that no float tells apart', () => {
  const numbers = ['9007199254740993', '1e400', '9007199254740992', '-1e400', '2e400', '0.5'].map(
    numberValue,
  );
  expect(setValue(NUMBER, numbers).items).toEqual([3, 5, 2, 0, 1, 4].map((index) => numbers[index]));
});

test('converting again changes nothing', () =>
  holds(plain, anyType, (value, type) => {
    const once = converted(value, type);
    expect(toJson(convert(once, type))).toBe(toJson(once));
    expect(toJson(convert(once, typeOf(once)))).toBe(toJson(once));
  }));

test('conversion keeps marks and unknowns', () => {
  const secret = plainLeaf.map((leaf) => withMarks(leaf, new Set([SENSITIVE])));
  holds(treeOf(fc.oneof(plainLeaf, secret, fc.constant(unknownValue()))), anyType, (value, type) => {
    const result = converted(value, type);
    expect(isWhollyKnown(result)).toBe(isWhollyKnown(value));
    expect(deepMarks(result)).toEqual(deepMarks(value));
  });
});

test('unification ignores order, and both values convert to its result', () =>
  holds(plain, plain, (a, b) => {
    const [forward, backward] = [unifyTypes([typeOf(a), typeOf(b)]), unifyTypes([typeOf(b), typeOf(a)])];
    expect(Boolean(backward)).toBe(Boolean(forward));
    if (!forward) return;
    expect(sameType(forward, backward)).toBe(true);
    // Below `any`, the values themselves may still disagree.
    if (/null/.test(toJson(tupleValue([a, b])))) return;
    for (const value of [a, b]) expect(sameType(typeOf(convert(value, forward)), forward)).toBe(true);
  }));

test('a set is the same whatever the order and repeats of its items', () =>
  holds(fc.array(plain, { maxLength: 4 }), (items) => {
    const set = converted(tupleValue(items), setOf(ANY));
    const { items: uniform } = convert(tupleValue(items), listOf(ANY));
    expect(toJson(setValue(set.element, [...uniform.toReversed(), ...uniform]))).toBe(toJson(set));
  }));

test('text sorts as its UTF-8 bytes do', () =>
  holds(anyText, anyText, anyText, (start, ...ends) => {
    const [a, b] = ends.map((end) => start.value + end.value);
    return Math.sign(compareText(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b));
  }));

test('a list of texts sorts as each pair of them does', () =>
  holds(fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '\uffff', '😀'), maxLength: 2 })), (texts) => {
    expect(sortTexts([...texts])).toEqual(texts.toSorted(compareText));
  }));
