import { Diagnostic } from '../../support/diagnostic.ts';
import type { Splat } from '../syntax/ast.ts';
import { convert } from '../values/convert.ts';
import { withMarks } from '../values/marks.ts';
import { ANY, listOf } from '../values/type.ts';
import { isSequence, listValue, tupleValue, typeOf, unknownValue, type Value } from '../values/value.ts';
import type { Context } from './context.ts';
import { valueOf } from './evaluate.ts';
import { spend } from './steps.ts';

export function evaluateSplat(source: Value, { each }: Splat, context: Context): Value {
  const visit = (item: Value): Value =>
    valueOf(each, { ...context, splatItem: withMarks(item, source.marks) });
  if (isSequence(source)) spend(2 * source.items.length);
  const errorsBefore = context.errors.length;
  const result = mapItems(source, visit);
  return withMarks(
    context.errors.length > errorsBefore ? unknownValue(typeOf(result)) : result,
    source.marks,
  );
}

/** A value that is no sequence counts as a sequence of one, or of none if it is null. */
function mapItems(source: Value, visit: (item: Value) => Value): Value {
  if (source.kind === 'unknown') {
    const { type } = source;
    const isList = type.kind === 'list' || type.kind === 'set';
    return unknownValue(isList ? listOf(typeOf(visit(unknownValue(type.element)))) : ANY);
  }
  if (source.kind === 'null') {
    if (!['list', 'set', 'tuple'].includes(source.type.kind)) return tupleValue([]);
    throw new Diagnostic({
      summary: `Cannot apply a splat to a ${source.type.kind} that is null`,
      fix: 'Test for null first, or use an empty list in its place.',
    });
  }
  if (!isSequence(source)) return tupleValue([visit(source)]);
  const results = tupleValue(source.items.map(visit));
  if (source.kind === 'tuple') return results;
  if (source.items.length > 0) return convert(results, listOf(ANY));
  return listValue(typeOf(visit(unknownValue(source.element))), []);
}
