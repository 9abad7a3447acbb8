/** OpenTofu's `assume` family. Each checks a known value, and lets an unknown pass until it is known. */
import { defineFunction } from '../eval/function.ts';
import { spendOnConverting } from '../eval/limits.ts';
import { param, type Param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { convert } from '../values/convert.ts';
import { equals } from '../values/equals.ts';
import { MarkedDiagnostic, deepMarks, SENSITIVE, withMarks } from '../values/marks.ts';
import { ANY, listOf, mapOf, setOf, STRING, type Type } from '../values/type.ts';
import { childrenOf, isWhollyKnown, typeOf, type Value } from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse } from './result.ts';

const BOUNDS = { min: param.integer('min length'), max: param.integer('max length') };

function assumeLength(type: Type, ...bounds: (keyof typeof BOUNDS)[]): HclFunction {
  return defineFunction<[Value, ...number[]]>({
    params: [
      param.value(type.kind, { type, reach: 'surface', nullable: true }),
      ...bounds.map((b) => BOUNDS[b]),
    ],
    returns: type,
    run(value, ...given) {
      const limit = (bound: keyof typeof BOUNDS): number | undefined =>
        bounds.includes(bound) ? (given[bounds.indexOf(bound)] as number) : undefined;
      const [min, max] = [limit('min') ?? 0, limit('max') ?? Infinity];
      if (min < 0 || max < min) refuse('No length lies within these bounds');
      if (value.kind === 'null') return value;
      const { length } = [...childrenOf(value)];
      // Unknown items of a set may turn out to be equal.
      const mayShrink = value.kind === 'set' && !isWhollyKnown(value);
      if (length < min) refuse(`The ${type.kind} has a length of ${length}, but at least ${min} was assumed`);
      if (length > max && !mayShrink)
        refuse(`The ${type.kind} has a length of ${length}, but at most ${max} was assumed`);
      return value;
    },
  });
}

const lengthFunctions = (type: Type): Builtins => ({
  [`assume${type.kind}length`]: () => assumeLength(type, 'min', 'max'),
  [`assume${type.kind}lengthmin`]: () => assumeLength(type, 'min'),
  [`assume${type.kind}lengthmax`]: () => assumeLength(type, 'max'),
});

/** As in OpenTofu, only `assumed` decides whether the result is sensitive. */
function assumeEqual(actual: Value, assumed: Value): Value {
  spendOnConverting(actual);
  spendOnConverting(assumed);
  const marks = deepMarks(actual);
  if (equals(convert(actual, typeOf(assumed)), assumed) === false)
    throw new MarkedDiagnostic(
      { summary: 'The value is not equal to the assumed one' },
      deepMarks(assumed, marks),
    );
  marks.delete(SENSITIVE);
  return withMarks(assumed, marks);
}

const whole = (name: string): Param<Value> => param.value(name, { reach: 'none', nullable: true });

export const ASSUMPTION_FUNCTIONS: Builtins = {
  ...lengthFunctions(listOf(ANY)),
  ...lengthFunctions(setOf(ANY)),
  ...lengthFunctions(mapOf(ANY)),
  assumeequal: () =>
    defineFunction({ params: [whole('value'), whole('assumed')], returns: ANY, run: assumeEqual }),
  assumenotnull: () =>
    defineFunction({
      params: [param.value('value', { reach: 'surface' })],
      returns: ANY,
      run: (value) => value,
    }),
  assumestringprefix: () =>
    defineFunction({
      params: [param.value('text', { type: STRING, nullable: true }), param.string('prefix')],
      returns: STRING,
      run: (text, prefix) =>
        text.kind === 'string' && !text.value.startsWith(prefix)
          ? refuse('The text does not start with the assumed prefix')
          : text,
    }),
};
