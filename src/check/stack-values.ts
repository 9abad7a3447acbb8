import path from 'node:path';
import type { ConfigFile } from '../config/load/config-file.ts';
import { VALUES_NAME, valuesBody } from '../config/load/values-file.ts';
import type { ValuePath } from '../config/origins/value-path.ts';
import { autoincludeNameOf } from '../config/stacks/autoinclude.ts';
import type { StackPart } from '../config/stacks/stack.ts';
import type { Block, Body, Expression } from '../hcl/syntax/ast.ts';
import { parseTolerantly } from '../hcl/syntax/parser.ts';
import { amend } from '../support/diagnostic.ts';
import type { SourceFile, SourceRange } from '../support/source.ts';
import type { Finding } from './finding.ts';
import { concealed, partAt, placeInValue } from './places.ts';

/** Leads from the values and autoinclude files that stacks generate, which nobody edits, to the stack files. */
export class StackValues {
  readonly #owners = new Map<string, { readonly part: StackPart; readonly stack: ConfigFile }>();

  /** For `onPart` of `expandStacks`. */
  readonly add = (part: StackPart, stack: ConfigFile): void => {
    if (part.values) this.#owners.set(path.join(part.dir, VALUES_NAME), { part, stack });
    if (part.autoinclude) this.#owners.set(path.join(part.dir, autoincludeNameOf(part)), { part, stack });
  };

  /** May suspend. */
  placed(finding: Finding): Finding {
    const { range, notes } = finding.problem;
    if (this.#owners.size === 0) return finding;
    const problem = amend(finding.problem, {
      range: range && this.#written(range),
      notes: notes?.map((note) => (note.range ? { ...note, range: this.#written(note.range) } : note)),
    });
    return { ...finding, problem };
  }

  #written(range: SourceRange): SourceRange {
    const owner = this.#owners.get(range.file.path);
    if (owner?.part.autoinclude && path.basename(range.file.path) !== VALUES_NAME) {
      const source = owner.stack.unit.loader.readHcl(range.file.path);
      const written = this.#written(placeInAutoinclude(owner.part.autoinclude, source, range));
      return source.text === range.file.text ? written : concealed(written);
    }
    const layer = owner?.part.block.setting('values')?.layers[0];
    if (!owner || !layer) return range;
    // The range's own text may have been concealed.
    const source = owner.stack.unit.loader.readHcl(range.file.path);
    const attribute = [...valuesBody(owner.stack, range.file.path).attributes.values()].find((each) =>
      holds(each.range, range),
    );
    if (!attribute || !layer.expression) return layer.range;
    const inValues = [attribute.name, ...pathTo(range, attribute.expression)];
    const written = this.#written(placeInValue(owner.stack, layer.expression, inValues));
    return source.text === range.file.text ? written : concealed(written);
  }
}

const holds = (outer: SourceRange, { start }: SourceRange): boolean =>
  outer.start <= start && start < outer.end;

/** Where a place in a generated file comes from, in the `autoinclude` block that the file is made of. */
export const placeInAutoinclude = (block: Block, generated: SourceFile, range: SourceRange): SourceRange =>
  twinIn(block.body, parseTolerantly(generated).body, range) ?? block.headerRange;

function twinIn(written: Body, generated: Body, range: SourceRange): SourceRange | undefined {
  const attribute = [...generated.attributes.values()].find((each) => holds(each.range, range));
  const expression = attribute && written.attributes.get(attribute.name)?.expression;
  if (expression) return partAt(expression, pathTo(range, attribute.expression)).range;
  const block = generated.blocks.find((each) => holds(each.range, range));
  const twin = written.blocks.findLast(
    ({ type, labels }) => type === block?.type && labels[0] === block.labels[0],
  );
  return block && twin && (twinIn(twin.body, block.body, range) ?? twin.headerRange);
}

function pathTo(range: SourceRange, constant: Expression): ValuePath {
  if (constant.kind === 'tuple') {
    const item = constant.items.find((each) => holds(each.range, range));
    return item ? [constant.items.indexOf(item), ...pathTo(range, item)] : [];
  }
  const item =
    constant.kind === 'object' &&
    constant.items.find(({ key, value }) => holds({ ...key.range, end: value.range.end }, range));
  return item && item.key.kind === 'string' ? [item.key.value, ...pathTo(range, item.value)] : [];
}
