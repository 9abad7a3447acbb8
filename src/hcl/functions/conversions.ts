import { Diagnostic } from '../../support/diagnostic.ts';
import { defineFunction } from '../eval/function.ts';
import { spendOnConverting } from '../eval/limits.ts';
import { param } from '../eval/param.ts';
import type { HclFunction } from '../eval/scope.ts';
import { filterMarks, SENSITIVE, withMarks } from '../values/marks.ts';
import { ANY, BOOL, listOf, mapOf, NUMBER, setOf, STRING, type Type } from '../values/type.ts';
import { boolValue, type Mark, unknownValue, type Value } from '../values/value.ts';
import type { Builtins } from './host.ts';

function passThrough(type: Type, run: (value: Value) => Value = (value) => value): HclFunction {
  return defineFunction({
    params: [param.value('value', { type, reach: 'none', nullable: true })],
    returns: type,
    run,
  });
}

/**
 * Undoes one `sensitive()`. With no mark on the outside it clears the parts, because our collection
 * functions leave marks there that Terragrunt's move to the outside.
 */
function reveal(value: Value): Value {
  spendOnConverting(value);
  const keep = (mark: Mark): boolean => mark !== SENSITIVE;
  const { marks, ...bare } = value;
  return marks?.has(SENSITIVE) ? withMarks(bare, new Set([...marks].filter(keep))) : filterMarks(value, keep);
}

/** An unknown may yet turn out to be sensitive. */
function isSensitive({ kind, marks }: Value): Value {
  const others = new Set(marks);
  const sensitive = others.delete(SENSITIVE);
  return withMarks(kind === 'unknown' && !sensitive ? unknownValue(BOOL) : boolValue(sensitive), others);
}

/** Terragrunt knows these names, and fails on every call. */
function retired(fix: string): HclFunction {
  return ({ name, range }) => {
    throw new Diagnostic({ summary: `${name}() is no longer part of the language`, fix, range });
  };
}

export const CONVERSION_FUNCTIONS: Builtins = {
  tostring: () => passThrough(STRING),
  tonumber: () => passThrough(NUMBER),
  tobool: () => passThrough(BOOL),
  tolist: () => passThrough(listOf(ANY)),
  toset: () => passThrough(setOf(ANY)),
  tomap: () => passThrough(mapOf(ANY)),
  sensitive: () => passThrough(ANY, (value) => withMarks(value, new Set([SENSITIVE]))),
  nonsensitive: () => passThrough(ANY, reveal),
  issensitive: () =>
    defineFunction({
      params: [param.value('value', { reach: 'none', nullable: true })],
      returns: BOOL,
      run: isSensitive,
    }),
  // Nothing in a config is ephemeral.
  ephemeralasnull: () => passThrough(ANY),
  list: () => retired('Write tolist([a, b]).'),
  map: () => retired('Write tomap({ key = value }).'),
  defaults: () => retired('Use merge(), or optional() in the type of the variable.'),
};
