import type { Block } from '../../hcl/syntax/ast.ts';
import { isOverride } from '../../module/files.ts';
import type { Edit } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import type { Drift } from '../model/env-copy.ts';
import { blockOf, type Item } from '../model/items.ts';
import { allEqual, argumentOf } from '../model/syntax.ts';
import type { Scope } from './scope.ts';
import { foldBlock } from './block.ts';
import { sharedProse } from './comments.ts';
import { foldVariable } from './declared.ts';
import { overrideDrift } from './drift.ts';
import { foldExpression, sameSyntax } from './expression.ts';
import type { Unit } from '../model/unit.ts';
import type { TypeVisibility } from './types/visibility.ts';

/** The copies that an item is folded for. */
interface Sharers {
  readonly units: readonly Unit[];
  readonly scope: Scope;
}

/** Whether `foldItem` would succeed. */
export const canFold = (items: readonly Item[], sharers: Sharers): boolean =>
  prepare(items, sharers) !== undefined;

/** The edits that make the first copy serve all. Undefined, and nothing is touched, when there are none. */
export const foldItem = (
  items: readonly Item[],
  sharers: Sharers,
  drift: Drift[],
  types: Map<string, string | undefined>,
): readonly Edit[] | undefined => prepare(items, sharers)?.(drift, types);

/** Nothing is touched until the result is called. */
function prepare(
  items: readonly Item[],
  { units, scope }: Sharers,
): ((drift: Drift[], types: Map<string, string | undefined>) => readonly Edit[]) | undefined {
  const address = items[0]?.address ?? '';
  const blocks = items.flatMap((item) => blockOf(item) ?? []);
  const [first] = blocks;
  const visibility = (): TypeVisibility => scope.visibilities.ofReference(address);
  if (first?.type === 'variable') {
    const [name = ''] = first.labels;
    const given = units.flatMap(({ inputs }) => inputs.get(name)?.value ?? []);
    const isSetInFile = units.some((unit) => unit.isSetInFile(name));
    const folded = foldVariable(blocks, given, isSetInFile ? undefined : visibility);
    if (!folded) return undefined;
    return (drift, types) => {
      types.set(name, folded.type);
      for (const [index, { inputs }] of units.entries()) {
        const fallback = folded.defaults[index];
        if (fallback && !inputs.has(name)) inputs.set(name, fallback);
      }
      return [...folded.edits, ...foldDescriptions(address, blocks, scope.envs, drift)];
    };
  }
  if (sameSyntax(items.map(({ node }) => node))) return () => [];
  if (address.startsWith('local.')) {
    const values = items.flatMap(({ node }) => ('body' in node ? [] : node.expression));
    const position = { trail: [address], visibility: visibility() };
    const folding = foldExpression(values, position, scope);
    return folding && (() => folding.map((edit) => edit()));
  }
  if (!first || !/^(resource|data|module|provider|required_providers|output)$/.test(first.type))
    return undefined;
  // Two override files for one block would depend on the order of their names.
  const mayOverride = first.type !== 'output' && !units.some(({ copy }) => copy.files.some(isOverride));
  const folded = foldBlock(blocks, [address], scope, mayOverride);
  if (!folded) return undefined;
  const isRequirements = first.type === 'required_providers';
  if (isRequirements && [...first.body.attributes.keys()].every((name) => folded.apart.has(name)))
    return undefined;
  return (drift) => {
    for (const [name, { texts }] of folded.apart) drift.push(overrideDrift(`${address}.${name}`, texts));
    for (const [index, { overrides }] of units.entries()) {
      const texts = [...folded.apart.values()].flatMap((each) => each.overriding[index] || []);
      const alias = first.type === 'provider' ? first.body.attributes.get('alias') : undefined;
      const lines = [...(alias ? [textOf(alias.range)] : []), ...texts];
      const block = `${textOf(first.headerRange)} {\n${lines.join('\n')}\n}`;
      if (texts.length > 0) overrides.push(isRequirements ? `terraform {\n${block}\n}` : block);
    }
    const edits = folded.folding.map((edit) => edit());
    return first.type === 'output'
      ? [...edits, ...foldDescriptions(address, blocks, scope.envs, drift)]
      : edits;
  };
}

/** The first description serves all. If they differ only in naming their environment, it names none. */
function foldDescriptions(
  address: string,
  blocks: readonly Block[],
  envs: readonly string[],
  drift: Drift[],
): Edit[] {
  const ranges = blocks.map(({ body }) => argumentOf(body, 'description')?.range);
  const cells = ranges.map((range) => (range ? textOf(range) : '-'));
  if (allEqual(cells)) return [];
  const text = sharedProse(cells, envs);
  if (ranges[0] && text !== undefined) return [{ ...ranges[0], text }];
  drift.push({ subject: `${address} description`, cells, becomes: `${envs[0]}'s` });
  return [];
}
