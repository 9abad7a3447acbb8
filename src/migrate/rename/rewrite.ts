import type { Attribute, Expression } from '../../hcl/syntax/ast.ts';
import { childExpressions, references, staticSteps } from '../../hcl/syntax/walk.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { type SourceFile, textOf } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { attributesOf, blockOf, isSetting, type Item, itemsOf } from '../model/items.ts';
import type { Move } from '../model/moves.ts';
import { argumentOf } from '../model/syntax.ts';

type Names = ReadonlyMap<string, string>;

/** Whether a state has objects under the address. */
export const isStored = (address: string): boolean =>
  !/^(var|local|data|ephemeral|action|check|provider)\./.test(address);

/** The copy with its blocks under their new names, and with a move for each that a state holds. */
export function renamed(copy: EnvCopy, renames: readonly Move[], overrides: readonly SourceFile[]): EnvCopy {
  if (renames.length === 0) return copy;
  const names: Names = new Map(renames.map(({ from, to }) => [from, to]));
  const rewritten = (file: SourceFile): SourceFile => {
    const items = [...itemsOf([file]).values()];
    const edits = items.flatMap((item) => [...declarationEdits(item, names), ...referenceEdits(item, names)]);
    const locals = items.flatMap(({ address }) => {
      const local = address.startsWith('var.') ? names.get(address) : undefined;
      return local ? `  ${local.slice('local.'.length)} = ${address}\n` : [];
    });
    const added = locals.length > 0 ? `\n\nlocals {\n${locals.join('')}}\n` : '';
    return { ...file, text: splice(wholeOf(file), edits) + added };
  };
  const sources = copy.sources.map(rewritten);
  const moves = renames.filter(({ from }) => isStored(from));
  const renamedOverrides = overrides.map(rewritten).filter(({ text }, at) => text !== overrides[at]?.text);
  return { ...copy, sources, items: itemsOf(sources), renames, renamedOverrides, moves };
}

function declarationEdits({ address, node }: Item, names: Names): Edit[] {
  const name = names.get(address)?.split('.').at(-1);
  if (!name || address.startsWith('var.')) return [];
  if (!('body' in node)) return [{ ...node.nameRange, text: name }];
  const alias = node.type === 'provider' ? argumentOf(node.body, 'alias') : undefined;
  if (alias) return [{ ...alias.range, text: hclString(name) }];
  const labels = [...node.labels.slice(0, -1), name].map((label) => hclString(label));
  return [{ ...node.headerRange, text: [node.type, ...labels].join(' ') }];
}

function referenceEdits(item: Item, names: Names): Edit[] {
  const block = blockOf(item);
  // An older move still ends at the old name, and ours goes on from there. Two moves cannot end at one address.
  if (block?.type === 'moved') return [];
  const keepsVariables = block?.type === 'variable' || isSetting(item);
  const nameFor = (address: string): string | undefined =>
    keepsVariables && address.startsWith('var.') ? undefined : names.get(address);
  const aliasFor = (address: string): string | undefined =>
    names.get(`provider.${address}`)?.slice('provider.'.length);
  const editsIn = ({ name, expression }: Attribute): Edit[] => {
    // The keys of `providers` are the called module's own names.
    if (block?.type === 'module' && name === 'providers' && expression.kind === 'object')
      return expression.items.flatMap(({ value }) => replacements(value, aliasFor));
    const isProvider = block !== undefined && name === 'provider';
    return replacements(
      expression,
      (address) => nameFor(address) ?? (isProvider ? aliasFor(address) : undefined),
    );
  };
  return attributesOf(item).flatMap(editsIn);
}

function replacements(expression: Expression, nameFor: (address: string) => string | undefined): Edit[] {
  // A name that a `for` binds is no reference.
  const starts = new Set(references(expression).map(({ range }) => range.start));
  const edits: Edit[] = [];
  const pending = [expression];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const { root, path } = staticSteps(node);
    const isReference = root.kind === 'variable' && starts.has(root.range.start);
    const text = isReference ? nameFor([textOf(root.range), ...path].join('.')) : undefined;
    if (text) edits.push({ ...node.range, text });
    else pending.push(...childExpressions(node));
  }
  return edits;
}
