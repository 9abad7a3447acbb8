// Mistakes that Terragrunt lets pass. Each gets a warning, and the meaning that it has there.
import type { Block } from '../../hcl/syntax/ast.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import {
  describeValue,
  type Entries,
  isMapping,
  isSequence,
  objectValue,
  type Value,
} from '../../hcl/values/value.ts';
import type { Problem } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { closestName, didYouMean } from '../../support/text/suggest.ts';
import { type AttributeSchema, type BlockSchema, schemaEntry } from './definitions.ts';
import { entriesOf, type Layer } from './setting.ts';

export type Warning = Problem & { readonly range: SourceRange };
export type Warn = (warning: Warning) => void;

const namesIn = ({ attributes, blocks }: BlockSchema): string[] => Object.keys({ ...attributes, ...blocks });

/** As in "an include block" and "a unit block". */
export const aBlock = (type: string): string => `${/^[aeio]/.test(type) ? 'an' : 'a'} ${type} block`;

/** What follows when a misspelling leaves one of these settings unset. */
const WITHOUT = new Map([
  ['encryption', 'this does not encrypt the state'],
  ['config', 'the backend gets none of these settings, and may use another state'],
  ['generate', 'no backend file is generated'],
  ['disable', 'the file is still generated'],
  ['disable_init', 'the backend is still initialised'],
]);

function unknownName(
  name: string,
  schema: BlockSchema,
  what: string,
  range: SourceRange,
  written: readonly string[],
): Warning {
  const meant = closestName(name, namesIn(schema));
  const isUnset = meant && !written.some((other) => other.toLowerCase() === meant);
  const loss = isUnset && (WITHOUT.get(meant) ?? `${meant} is not set`);
  return {
    summary: `There is no setting named "${name}" in ${what}`,
    detail: loss ? `It is ignored, so ${loss}.` : 'It is ignored.',
    fix: didYouMean(name, namesIn(schema)) ?? 'Remove it.',
    range,
  };
}

export function warnOfUnknownNames({ type, body }: Block, schema: BlockSchema, warn: Warn): void {
  const written = [
    ...[...body.attributes.values()].map(({ name, nameRange }) => [name, nameRange] as const),
    ...body.blocks.map((block) => [block.type, block.headerRange] as const),
  ];
  const names = written.map(([name]) => name);
  for (const [name, range] of written)
    if (!knows(schema, name)) warn(unknownName(name, schema, aBlock(type), range, names));
}

export const knows = ({ attributes, blocks }: BlockSchema, name: string): boolean =>
  Object.hasOwn(attributes, name) || Object.hasOwn(blocks, name);

/** The settings in an object that stands for a block. The case of its keys does not matter. */
export function knownEntries(
  object: Value,
  schema: BlockSchema,
  what: string,
  range: SourceRange,
  warn: Warn,
): Entries {
  const written = entriesOf(object);
  const known = new Map<string, Value>();
  for (const [key, value] of written) {
    const name = key.toLowerCase();
    if (!schemaEntry(schema.attributes, name) || (name !== key && (written.has(name) || known.has(name)))) {
      warn(unknownName(key, schema, what, range, [...written.keys()]));
      continue;
    }
    if (name !== key)
      warn({ summary: `"${key}" in ${what} is read as "${name}"`, fix: 'Write it in lower case.', range });
    known.set(name, value);
  }
  return known;
}

/** What the value of an attribute that takes an object means. Undefined if it counts as not set. */
export function meaningOf(
  name: string,
  { shape }: AttributeSchema,
  { value, range }: Layer,
  warn: Warn,
): Value | undefined {
  if (value.kind === 'unknown') return value;
  if (isMapping(value)) {
    if (shape) return withMarks(objectValue(knownEntries(value, shape, name, range, warn)), value.marks);
    if (name !== 'encryption' || value.entries.size > 0) return value;
    const fix = 'Name a key_provider, or write null.';
    warn({ summary: 'encryption is empty', detail: 'It does not encrypt the state.', fix, range });
    return undefined;
  }
  const isEmptyList = isSequence(value) && value.items.length === 0;
  if (name !== 'mock_outputs' && !(name === 'config' && isEmptyList)) return value;
  // [] is a common way to write that there are no mocks.
  if (name === 'config' || !isEmptyList) {
    warn({
      summary: `${name} should be an object, but it is ${describeValue(value)}`,
      detail: 'It counts as an empty one.',
      fix: `Write ${name} = { key = value }.`,
      range,
    });
  }
  return objectValue(new Map());
}
