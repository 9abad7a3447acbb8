import type { Block } from '../../hcl/syntax/ast.ts';
import type { Value } from '../../hcl/values/value.ts';
import type { Edit } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import type { Input } from '../model/env-copy.ts';
import { type BodyMember, membersIn, nameOf, typeOf } from '../model/items.ts';
import { allDefined, allEqual, argumentOf, bodyStartOf, canonical, constantOf } from '../model/syntax.ts';
import { commentsAround } from '../read/tfvars.ts';
import type { TypeVisibility } from './types/visibility.ts';
import { typeFor } from './types/infer.ts';
import { arrivesIntact } from './types/as-input.ts';

interface FoldedVariable {
  readonly edits: readonly Edit[];
  readonly type: string | undefined;
  /** Defaults that differ become inputs. */
  readonly defaults: readonly (Input | undefined)[];
}

function inputOf(member: BodyMember | undefined): Input | undefined {
  if (!member || 'body' in member.node) return undefined;
  const { expression } = member.node;
  return { code: textOf(expression.range), value: constantOf(expression), ...commentsAround(member) };
}

/**
 * Folds a variable that every copy declares. `given` holds the values from tfvars files. There is no `visibility` if the
 * variable may have further values.
 */
export function foldVariable(
  blocks: readonly Block[],
  given: readonly Value[],
  visibility?: () => TypeVisibility,
): FoldedVariable | undefined {
  const [first] = blocks;
  const essence = ({ body }: Block): string =>
    canonical([
      new Map([...body.attributes].filter(([name]) => !/^(default|description)$/.test(name))),
      body.blocks,
    ]);
  if (!first || !allEqual(blocks.map(essence))) return undefined;
  const written = blocks.map(({ body }) => argumentOf(body, 'default'));
  const differs = !allEqual(written.map(canonical));
  const members = blocks.map((block) => membersIn(block).find((member) => nameOf(member) === 'default'));
  const inputs = members.map((member) => (differs ? inputOf(member) : undefined));
  // No input can be null, so null becomes the default of all. That needs each to have had a default.
  const keepsNull = allDefined(inputs) && inputs.some(({ value }) => value?.kind === 'null');
  const defaults = inputs.map((input) => (keepsNull && input?.value?.kind === 'null' ? undefined : input));

  const values = [...given, ...defaults.flatMap((input) => input?.value ?? [])];
  const shared = written[0] && !differs ? [constantOf(written[0])] : [];
  const added = typeOf(first) || values.length === 0 ? undefined : newType(values, shared, visibility);
  const type = added ?? typeOf(first);
  if (defaults.some((input) => input && !(input.value && arrivesIntact(input.value, type)))) return undefined;

  const edits: Edit[] = [];
  const { file, end } = first.range;
  const isOneLine = !textOf(first.range).includes('\n');
  const own = differs ? members[0] : undefined;
  if (own && keepsNull) edits.push({ ...own.node.range, text: 'default = null' });
  else if (own)
    edits.push({ ...own.range, text: !isOneLine && file.text[own.range.start - 1] === '{' ? '\n' : '' });
  if (added) {
    const open = bodyStartOf(first);
    edits.push({ start: open, end: open, text: `\ntype = ${added}${isOneLine ? '\n' : ''}` });
    if (isOneLine && (!own || keepsNull) && first.body.attributes.size > 0)
      edits.push({ start: end - 1, end: end - 1, text: '\n' });
  }
  return { edits, type, defaults };
}

/** The type for a variable that has none, and whose `inputs` used to be defaults or tfvars. */
function newType(
  inputs: Value[],
  shared: (Value | undefined)[],
  visibility?: () => TypeVisibility,
): string | undefined {
  const values = [...inputs, ...shared].filter((value) => value?.kind !== 'null');
  const evident =
    visibility && allDefined(values) && values.length > 0 ? typeFor(values, visibility()) : undefined;
  // With no type, the engine would take any input as a string.
  return evident ?? (inputs.every(({ kind }) => kind !== 'string') ? 'any' : undefined);
}
