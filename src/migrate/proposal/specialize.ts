import type { Attribute, Block, Expression } from '../../hcl/syntax/ast.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { references } from '../../hcl/syntax/walk.ts';
import type { Value } from '../../hcl/values/value.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { attributesOf, blockOf, type Items, itemsOf, referencesOf } from '../model/items.ts';
import { argumentOf } from '../model/syntax.ts';
import { repetitionOf, targetOf } from '../model/graph.ts';
import type { Module } from './compare.ts';

/** What one environment runs, with each switch set as it is there. */
interface Specialized {
  readonly code: string;
  /** Blocks that have an index now, as their `count` was a switch and nothing more. */
  readonly indexed: ReadonlySet<string>;
  /** Addresses that the code declares, but that are off. */
  readonly off: ReadonlySet<string>;
}

type Settings = ReadonlyMap<string, boolean>;

const NOTHING = /^(null|0|\[\]|\{\}|toset\(\[\]\))$/;

/** What a switch makes of the expression. `absent` if it is off, and leaves an empty value. */
function chosen(expression: Expression | undefined, settings: Settings): Expression | 'absent' | undefined {
  const settingOf = (condition: Expression | undefined): boolean | undefined =>
    condition && settings.get(textOf(condition.range));
  if (expression?.kind === 'for' && expression.key) {
    const { key, value, keyName, valueName, condition, collection } = expression;
    const isOn = settingOf(condition);
    if (isOn === undefined || textOf(key.range) !== keyName || textOf(value.range) !== valueName)
      return undefined;
    return isOn ? collection : 'absent';
  }
  if (expression?.kind !== 'conditional') return undefined;
  const isOn = settingOf(expression.condition);
  if (isOn === undefined) return undefined;
  const branch = isOn ? expression.whenTrue : expression.whenFalse;
  if (!isOn && NOTHING.test(textOf(branch.range))) return 'absent';
  return branch.kind === 'parentheses' ? branch.inner : branch;
}

function editsIn(node: Block | Attribute, settings: Settings): Edit[] {
  if (!('body' in node)) {
    const value = chosen(node.expression, settings);
    if (!value) return [];
    return [
      value === 'absent'
        ? { ...node.range, text: '' }
        : { ...node.expression.range, text: textOf(value.range) },
    ];
  }
  const [content] = node.body.blocks;
  const elements = node.type === 'dynamic' ? chosen(argumentOf(node.body, 'for_each'), settings) : undefined;
  if (elements === 'absent') return [{ ...node.range, text: '' }];
  if (content && elements && textOf(elements.range) === '[1]') {
    const body = splice({ ...content.range, start: content.headerRange.end }, editsIn(content, settings));
    return [{ ...node.range, text: `${node.labels[0]}${body}` }];
  }
  return [...node.body.attributes.values(), ...node.body.blocks].flatMap((each) => editsIn(each, settings));
}

/** Takes the switches out of the code. `settings` is by reference, such as `var.enable_cdn`. */
export function specialize(text: string, settings: Settings, original: Items): Specialized {
  const file = { path: 'module.tf', text };
  const [indexed, off] = [new Set<string>(), new Set<string>()];
  const edits = [...(settings.size > 0 ? itemsOf([file]).values() : [])].flatMap((item): Edit[] => {
    const { node, address } = item;
    const body = blockOf(item)?.body;
    const decisive = blockOf(item)?.type === 'output' ? 'value' : (repetitionOf(item) ?? '');
    const value = chosen('body' in node ? argumentOf(body, decisive) : node.expression, settings);
    if (value === 'absent') return (off.add(address), [{ ...node.range, text: '' }]);
    const count = body?.attributes.get('count');
    const inside = editsIn(node, settings);
    if (!count || !value || textOf(value.range) !== '1' || repetitionOf(original.get(address))) return inside;
    indexed.add(address);
    return [
      { ...count.range, text: '' },
      ...inside.filter(({ start }) => start !== count.expression.range.start),
    ];
  });
  return { code: splice(wholeOf(file), edits), indexed, off };
}

/** The code without the index of each block in `indexed`. A reference that lacks one is spoilt, to show as a difference. */
export function withoutIndexes(text: string, indexed: ReadonlySet<string>): string {
  if (indexed.size === 0) return text;
  const file = { path: 'module.tf', text };
  const edits = parseHcl(file)
    .blocks.filter(({ type }) => type !== 'moved')
    .flatMap((node) => attributesOf({ node }))
    .flatMap(({ name, expression }) =>
      references(expression).flatMap((reference) => {
        const [target, written] = [targetOf(reference), textOf(reference.range)];
        if (!indexed.has(target) || (name === 'depends_on' && written === target)) return [];
        const isIndexed = reference.path[target.split('.').length - 1] === '0';
        return { ...reference.range, text: isIndexed ? written.replace('[0]', '') : `unindexed.${written}` };
      }),
    );
  return splice(wholeOf(file), edits);
}

export function settingsOf(
  switches: readonly string[],
  valueOf: (name: string) => Value | undefined,
): Settings {
  return new Map(
    switches.flatMap((name) => {
      const value = valueOf(name);
      return value?.kind === 'bool' ? [[`var.${name}`, value.value]] : [];
    }),
  );
}

/** What other copies declare and this code refers to, but lacks. The engine checks blocks that are off, too. */
export function undeclaredIn(items: Items, copy: EnvCopy, copies: readonly EnvCopy[]): string[] {
  const targetsIn = (some: Items): string[] => [...some.values()].flatMap(referencesOf).map(targetOf);
  const before = new Set(targetsIn(copy.items));
  return [...new Set(targetsIn(items))].filter(
    (address) =>
      !items.has(address) && !before.has(address) && copies.some((each) => each.items.has(address)),
  );
}

/**
 * Takes out of `folded` what changes nothing for this copy: the moves of switched blocks, and the variables and plain
 * locals of other copies. Returns the blocks that gained an index and have no move.
 */
export function removeInert(
  folded: Module,
  original: Module,
  { indexed, off }: Specialized,
  copies: readonly EnvCopy[],
): string[] {
  const moveOf = (address: string): string =>
    `moved ${JSON.stringify({ from: `\${${address}}`, to: `\${${address}[0]}` })}`;
  for (const address of off) if (!original.has(moveOf(address))) folded.delete(moveOf(address));
  for (const [key, body] of folded) {
    const address = key.replace(/^variable\./, 'var.').replace(/^locals\./, 'local.');
    if (address === key || copies.every(({ items }) => items.has(address))) continue;
    const before = original.get(key);
    const isInert = address.startsWith('var.') ? 'default' in body : !JSON.stringify(body).includes('${');
    if (!before && isInert && copies.some(({ items }) => items.has(address))) folded.delete(key);
    // It was required, and the other copies cannot give it a value.
    if (before && !('default' in before) && body.default === null) delete body.default;
  }
  return [...indexed].filter((address) => !address.startsWith('data.') && !folded.delete(moveOf(address)));
}
