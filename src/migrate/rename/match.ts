import path from 'node:path';
import { isCode, isOverride } from '../../module/files.ts';
import { isFile, readText } from '../../support/fs/files.ts';
import { type SourceFile, textOf } from '../../support/source.ts';
import { refuseEntry } from '../model/entry.ts';
import type { CopySet, EnvCopy, Remark } from '../model/env-copy.ts';
import { addressWithoutEnv } from '../model/env-names.ts';
import { attributesOf, blockOf, isSetting, type Item, itemsOf, referencesOf } from '../model/items.ts';
import type { Move } from '../model/moves.ts';
import { freeName, groupedBy } from '../model/syntax.ts';
import { editableOverrides } from './overrides.ts';
import { renamed } from './rewrite.ts';

/** One copy's name for a block. */
interface NamedBlock {
  readonly copy: EnvCopy;
  readonly address: string;
}

const lastName = (address: string): string => address.slice(address.lastIndexOf('.') + 1);

/** Gives one name to the blocks that the copies name after their environments. */
export function matchNames(set: CopySet, isPrivate: (file: string) => boolean, remark: Remark): CopySet {
  const { copies } = set;
  const overrides = new Map(copies.map((copy) => [copy, editableOverrides(copy, isPrivate)]));
  const overridesOf = (copy: EnvCopy): SourceFile[] => overrides.get(copy) ?? [];
  const renames = new Map(copies.map((copy) => [copy, [] as Move[]]));
  const given = new Set<string>();
  const groups = [...groupsIn(copies)].sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [plain, named] of groups) {
    const isVariable = plain.startsWith('var.');
    const holders = copies.filter(({ items }) => items.has(plain)).map((copy) => ({ copy, address: plain }));
    // Where a copy has both db and prod_db, they are two things.
    const isOther = holders.some((holder) => named.some(({ copy }) => copy === holder.copy));
    const members = isOther ? named : [...named, ...holders];
    const addresses = [...new Set(members.map(({ address }) => address))];
    if (addresses.length < 2 || members.every(({ copy }) => copy === members[0]?.copy)) continue;
    if (isVariable && !members.every(isRead)) continue;

    // Callers set a variable by its name, so it keeps that, and the code reads it through a local.
    const wanted = isVariable ? plain.replace('var', 'local') : plain;
    const isTaken = (address: string): boolean =>
      given.has(address) ||
      copies.some((copy) => {
        const isMember = members.some((each) => each.copy === copy && each.address === address);
        return !isMember && isInUse(copy, address);
      });
    const usual = freeName([wanted, wanted.replace(/[^.]+$/, 'env_$&')], isTaken);
    const chosen = set.addresses?.get(usual);
    const to = chosen?.value ?? usual;
    if (chosen && isTaken(to)) refuseEntry(chosen, `${to} is taken`, 'Choose another name.');
    const changing = members.filter(({ address }) => address !== to);
    const obstacle =
      new Set(members.map(({ copy }) => copy)).size < members.length
        ? 'one environment has two of them'
        : changing.map((member) => obstacleTo(member, overridesOf(member.copy))).find(Boolean);
    if (obstacle) {
      remark(`${addresses.join(', ')} keep their names and are not shared, as ${obstacle}.`);
      continue;
    }
    given.add(to);
    for (const { copy, address } of changing) renames.get(copy)?.push({ from: address, to });
  }
  return { ...set, copies: copies.map((copy) => renamed(copy, renames.get(copy) ?? [], overridesOf(copy))) };
}

/** Outputs are not among them, as other states and scripts read an output by its name. */
function isRenamable(item: Item): boolean {
  const type = blockOf(item)?.type ?? item.wrapper?.type ?? '';
  if (type === 'provider') return item.address.split('.').length === 3;
  return !isSetting(item) && /^(resource|module|data|ephemeral|action|check|locals|variable)$/.test(type);
}

/** The blocks that are named after an environment, by their address without it. */
function groupsIn(copies: readonly EnvCopy[]): Map<string, NamedBlock[]> {
  const members = copies.flatMap((copy) =>
    [...copy.items.values()].filter(isRenamable).map(({ address }) => ({ copy, address })),
  );
  const plain = new Map<string, string>();
  for (const { copy, address } of members) {
    const without = addressWithoutEnv(address, copy.env);
    if (without !== address) plain.set(address, without);
  }
  // A copy that was made from dev may still say dev_router.
  const named = members.filter(({ address }) => plain.has(address));
  const isEverywhere = ({ address }: NamedBlock): boolean => copies.every(({ items }) => items.has(address));
  return groupedBy(
    named.filter((member) => !isEverywhere(member)),
    ({ address }) => plain.get(address) ?? address,
  );
}

function isRead({ copy, address }: NamedBlock): boolean {
  return [...copy.items.values()]
    .filter((item) => !item.address.startsWith('var.'))
    .flatMap(referencesOf)
    .some(({ root, path: [name] }) => `${root}.${name}` === address);
}

/** Whether the address is declared, or belongs to the past that `moved` and `removed` blocks tell. */
function isInUse(copy: EnvCopy, address: string): boolean {
  const names = (item: Item): boolean => {
    const block = blockOf(item);
    if (block?.type === 'check')
      return block.body.blocks.some(({ type, labels }) => [type, ...labels].join('.') === address);
    if (block?.type !== 'moved' && block?.type !== 'removed') return false;
    return referencesOf(item).some(({ root, path: [name] }) => `${root}.${name}` === address);
  };
  return copy.items.has(address) || [...copy.items.values()].some(names) || declaredElsewhere(copy, address);
}

/** An override declares nothing. */
const declaredElsewhere = (copy: EnvCopy, address: string): boolean =>
  filesNaming(copy, address).some((name) => isCode(name) && !isOverride(name));

/** Code that moves as it is cannot follow a rename. A chance likeness only costs a fold. */
function filesNaming({ dir, files }: EnvCopy, address: string): string[] {
  return files
    .filter((name) => (isCode(name) && !name.includes('/')) || /\.(tf|tofu)test\.(hcl|json)$/.test(name))
    .filter((name) => {
      const file = path.join(dir, name);
      return (
        isFile(file) &&
        readText(file)
          .split(/[^\p{ID_Continue}-]+/u)
          .includes(lastName(address))
      );
    });
}

function obstacleTo({ copy, address }: NamedBlock, overrides: readonly SourceFile[]): string | undefined {
  const isFixed = (name: string): boolean => !overrides.some((each) => path.basename(each.path) === name);
  const file = filesNaming(copy, address).find(isFixed);
  if (file) return `${copy.env}'s ${file} names one, and that file moves unchanged`;
  const reference = address.replace(/^provider\./, '');
  for (const item of [copy.items, ...overrides.map((each) => itemsOf([each]))].flatMap((each) => [
    ...each.values(),
  ])) {
    for (const { name, expression } of attributesOf(item)) {
      const isStatic = /^(depends_on|providers?)$/.test(name);
      if (isStatic && textOf(expression.range).includes(`"${reference}"`))
        return `${copy.env}'s ${item.address} names one in quotes`;
    }
    const isNamed = referencesOf(item).some(({ root, path: [name] }) => `${root}.${name}` === reference);
    if (isSetting(item) && isNamed && !address.startsWith('var.'))
      return `${copy.env}'s terraform block names one`;
  }
  return undefined;
}
