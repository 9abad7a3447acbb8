import type { Attribute, Block, Body } from '../../hcl/syntax/ast.ts';
import type { BodyShape } from '../../hcl/syntax/json.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { type BlockSchema, schemaEntry } from './definitions.ts';
import { aBlock, knows } from './leniency.ts';

/** Checks the names, labels and repeats in a body. Values are checked when they are evaluated. */
export function checkStructure(body: Body, schema: BlockSchema, place = 'at the top level'): void {
  checkBody(body, schema, () => place);
}

function checkBody(body: Body, schema: BlockSchema, place: () => string): void {
  for (const attribute of body.attributes.values()) checkAttribute(attribute, schema, place);
  if (body.blocks.length === 0) return;
  const seen = new Map<string, Block>();
  for (const block of body.blocks) {
    const inner = schemaEntry(schema.blocks, block.type);
    if (schema.ignoresUnknown && !knows(schema, block.type)) continue;
    if (!inner) throw unexpectedBlock(block, schema, place());
    checkLabels(block, inner);
    if (block.labels.length === 0 || inner.uniqueLabels) {
      const identity = `${block.type} ${block.labels[0]?.normalize() ?? ''}`;
      const first = seen.get(identity);
      if (first) throw repeated(block, first.headerRange);
      seen.set(identity, block);
    }
    checkBody(block.body, inner, () => `in ${aBlock(block.type)}`);
    checkRequired(inner, block.body.attributes, block.type, block.headerRange);
  }
}

export function checkRequired(
  schema: BlockSchema,
  present: Pick<ReadonlySet<string>, 'has'>,
  what: string,
  range: SourceRange,
): void {
  for (const name in schema.attributes) {
    if (schema.attributes[name]?.required && !present.has(name)) {
      throw new Diagnostic({
        summary: `${what} lacks the required argument "${name}"`,
        fix: `Add ${name} = ... to it.`,
        range,
      });
    }
  }
}

function unexpectedArgument(
  name: string,
  schema: BlockSchema,
  place: string,
  range: SourceRange,
): Diagnostic {
  const known = [...Object.keys(schema.attributes), ...Object.keys(schema.blocks)];
  return new Diagnostic({
    summary: `There is no argument named "${name}" ${place}`,
    fix:
      didYouMean(name, known) ??
      ('inputs' in schema.attributes
        ? 'Move it into inputs to pass it to the module, or into locals to use it in this file.'
        : `The arguments here are ${known.join(', ')}.`),
    range,
  });
}

/** Which of a JSON file's properties are blocks. */
export function shapeOf(schema: BlockSchema): BodyShape {
  return new Map(
    Object.entries(schema.blocks).map(([type, inner]) => [
      type,
      {
        labels: { none: 0, required: 1, optional: 'optional' as const }[inner.label],
        blocks: shapeOf(inner),
        asAttribute: inner.asAttribute && Object.keys({ ...inner.attributes, ...inner.blocks }),
      },
    ]),
  );
}

function checkAttribute({ name, nameRange }: Attribute, schema: BlockSchema, place: () => string): void {
  if (schema.open || schemaEntry(schema.attributes, name)) return;
  if (schema.ignoresUnknown && !knows(schema, name)) return;
  const asBlock = schemaEntry(schema.blocks, name);
  if (!asBlock) throw unexpectedArgument(name, schema, place(), nameRange);
  if (!asBlock.asAttribute) {
    throw new Diagnostic({
      summary: `${name} is a block, not an argument`,
      fix: `Write ${name} { ... } with no "=".`,
      range: nameRange,
    });
  }
}

function unexpectedBlock(
  { type, headerRange: range }: Block,
  schema: BlockSchema,
  place: string,
): Diagnostic {
  if (schema.open || schemaEntry(schema.attributes, type)) {
    return new Diagnostic({
      summary: `${type} is an argument, not a block`,
      fix: `Write ${type} = { ... }.`,
      range,
    });
  }
  return new Diagnostic({
    summary: `There is no block type named "${type}" ${place}`,
    fix:
      didYouMean(type, [...Object.keys(schema.blocks), ...Object.keys(schema.attributes)]) ??
      'If this is Terraform code, move it to a .tf file or into the contents of a generate block.',
    range,
  });
}

function checkLabels({ type, labels, headerRange: range }: Block, { label }: BlockSchema): void {
  if (labels.length === 0 ? label !== 'required' : labels.length === 1 && label !== 'none') return;
  const [takes, header] = label === 'none' ? ['no', type] : ['one', `${type} "name"`];
  throw new Diagnostic({
    summary: `${aBlock(type).replace('a', 'A')} takes ${takes} label`,
    fix: `Write ${header} { ... }.`,
    range,
  });
}

export function repeated({ type, labels, headerRange }: Block, first: SourceRange): Diagnostic {
  return new Diagnostic({
    summary: `This file has more than one ${[type, ...labels.map((label) => `"${label}"`)].join(' ')} block`,
    fix: labels.length > 0 || type === 'include' ? 'Give each its own label.' : 'Join them into one.',
    range: headerRange,
    notes: [{ message: 'The other is here', range: first }],
  });
}
