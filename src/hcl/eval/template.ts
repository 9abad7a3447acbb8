import type { Template, TemplateFor, TemplateIf, TemplatePart } from '../syntax/ast.ts';
import { withMarks } from '../values/marks.ts';
import { STRING } from '../values/type.ts';
import { stringValue, unknownValue, type Mark, type Value } from '../values/value.ts';
import { attempt, commit, recover, toPrimitive, type Context } from './context.ts';
import { ascend, descend, valueOf } from './evaluate.ts';
import { forEachElement } from './iteration.ts';
import { checkSize } from './limits.ts';
import { spend, spendOnText } from './steps.ts';

/** A template that is one interpolation and nothing else gives that value, of whatever type. */
export function evaluateTemplate({ parts }: Template, context: Context): Value {
  const [first] = parts;
  if (parts.length === 1 && first?.kind === 'interpolation') return valueOf(first.expression, context);
  return render(parts, context);
}

function render(parts: readonly TemplatePart[], context: Context): Value {
  return concatenate(parts.map((part) => renderPart(part, context)));
}

function renderBody(parts: readonly TemplatePart[], context: Context): Value {
  descend();
  try {
    return render(parts, context);
  } finally {
    ascend();
  }
}

function renderPart(part: TemplatePart, context: Context): Value {
  try {
    switch (part.kind) {
      case 'text':
        return { kind: 'string', value: part.text };
      case 'interpolation':
        return toPrimitive(
          context,
          valueOf(part.expression, context),
          'string',
          'value in a string',
          part.expression.range,
        );
      case 'if':
        return renderIf(part, context);
      case 'for':
        return renderFor(part, context);
    }
  } catch (error) {
    return recover(context, error, part.range, STRING);
  }
}

/** Renders both branches, as a conditional expression evaluates both. */
function renderIf(part: TemplateIf, context: Context): Value {
  const whenTrue = attempt(context, () => renderBody(part.whenTrue, context));
  const whenFalse = attempt(context, () => renderBody(part.whenFalse, context));
  const condition = toPrimitive(
    context,
    valueOf(part.condition, context),
    'bool',
    'condition',
    part.condition.range,
  );
  if (condition.kind === 'unknown') return concatenate([condition, whenTrue.value, whenFalse.value]);
  return withMarks(commit(context, condition.value ? whenTrue : whenFalse), condition.marks);
}

function renderFor(part: TemplateFor, context: Context): Value {
  const collection = valueOf(part.collection, context);
  const pieces: Value[] = [];
  let size = 0;
  const count = forEachElement(part, collection, context, (inner) => {
    const piece = renderBody(part.body, inner);
    if (piece.kind === 'string') size = checkSize(size + piece.value.length);
    pieces.push(piece);
  });
  return withMarks(count === undefined ? unknownValue(STRING) : concatenate(pieces), collection.marks);
}

/** Each piece is a string or unknown. */
function concatenate(pieces: readonly Value[]): Value {
  let text = '';
  let known = true;
  const marks = new Set<Mark>();
  for (const piece of pieces) {
    if (piece.kind === 'string') text += piece.value;
    else known = false;
    checkSize(text.length);
    for (const mark of piece.marks ?? []) marks.add(mark);
  }
  spend(1 + pieces.length / 2);
  spendOnText(text.length);
  return withMarks(known ? stringValue(text) : unknownValue(STRING), marks);
}
