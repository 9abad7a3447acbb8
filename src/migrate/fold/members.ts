import type { Block, Expression } from '../../hcl/syntax/ast.ts';
import { type Edit, splice } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { foldExpression, type Folding, literalOf, sameSyntax, together } from './expression.ts';
import type { ValuePosition } from './variables/variables.ts';
import { type BodyMember, referencesOf } from '../model/items.ts';
import { allDefined, allEqual } from '../model/syntax.ts';
import type { Scope } from './scope.ts';

/** The members of one name in each copy of a block. */
export interface Members {
  readonly named: readonly (readonly BodyMember[])[];
  readonly position: ValuePosition;
  readonly scope: Scope;
  /** Where the first copy would get a member that it lacks. */
  readonly end: number;
}

interface Version {
  readonly member: BodyMember;
  readonly expression: Expression;
  readonly code: () => string;
}

/** What goes around a branch of a conditional. The proof takes one pair of parentheses away again. */
export function bracketsFor({ kind, range }: Expression): readonly [string, string] {
  if (textOf(range).startsWith('<<')) return ['(', '\n)'];
  return kind === 'conditional' || kind === 'parentheses' ? ['(', ')'] : ['', ''];
}

/** Each copy joins the first group that it fits. */
export function largestGroup(all: readonly number[], fits: (some: readonly number[]) => boolean): number[] {
  const groups: number[][] = [];
  for (const at of all) {
    const group = groups.find((each) => fits([...each, at]));
    if (group) group.push(at);
    else groups.push([at]);
  }
  return groups.toSorted((a, b) => b.length - a.length)[0] ?? [];
}

export const expressionOf = (member: BodyMember | undefined): Expression | undefined =>
  member && !('body' in member.node) ? member.node.expression : undefined;

/** The one expression that serves some of the copies, if it is valid in all. */
function versionOf({ named, position, scope }: Members, some: readonly number[]): Version | undefined {
  const member = named[some[0] ?? -1]?.[0];
  const all = some.map((at) => expressionOf(named[at]?.[0]));
  if (!member || !allDefined(all) || !scope.suitsAll(member, position.trail[0] ?? '')) return undefined;
  const [expression] = all;
  const folding = foldExpression(all, position, scope.among(some));
  const code = (range: Expression['range']): string => splice(range, folding?.map((edit) => edit()) ?? []);
  return expression && folding && { member, expression, code: () => code(expression.range) };
}

const asBranch = ({ expression, code }: Version): string => bracketsFor(expression).join(code());

function setting({ named, position, end }: Members, value: string): Edit {
  const own = expressionOf(named[0]?.[0]);
  return own
    ? { ...own.range, text: value }
    : { start: end, end, text: `${position.trail.at(-1)} = ${value}\n` };
}

/** A provider's argument that only some copies set. */
export function asOptional(members: Members): Folding | undefined {
  const { named, position, scope } = members;
  const holders = [...named.keys()].filter((at) => named[at]?.length);
  const version = versionOf(members, holders);
  if (!version) return undefined;
  const name = scope.switchFor('enable', position.trail, holders, version.member);
  return [() => setting(members, `var.${name()} ? ${asBranch(version)} : null`)];
}

/** A literal that only some calls pass. The others get the called module's default. */
export function asDefaulted(members: Members): Folding | undefined {
  const { named, position, scope } = members;
  const [address = '', name = ''] = position.trail;
  const defaults = scope.callDefaults(address, name);
  const inputs = named.map(([member], at) => {
    const expression = expressionOf(member);
    return expression ? literalOf(expression) : defaults[at];
  });
  if (!allDefined(inputs) || !allEqual(inputs.map(({ value }) => value?.kind))) return undefined;
  const usual = defaults[named.findIndex(({ length }) => length === 0)];
  const variable = scope.offer(inputs, { ...position, usual });
  return variable && [() => setting(members, `var.${variable()}`)];
}

function usualOf(members: Members): number[] {
  return largestGroup([...members.named.keys()], (some) => versionOf(members, some) !== undefined);
}

/** One of two strings. A conditional would convert other values to a common type. */
export function asChoice(members: Members): Folding | undefined {
  const { named, position, scope } = members;
  const isString = (each: Expression | undefined): boolean =>
    !!each &&
    !textOf(each.range).includes('\n') &&
    (each.kind === 'string' || (each.kind === 'template' && each.parts.some(({ kind }) => kind === 'text')));
  if (!named.every(([member]) => isString(expressionOf(member)))) return undefined;
  const most = usualOf(members);
  const rest = [...named.keys()].filter((at) => !most.includes(at));
  const [usual, other] = [versionOf(members, most), versionOf(members, rest)];
  if (!usual || !other) return undefined;
  const name = scope.switchFor('use_other', position.trail, rest, other.member);
  return [() => setting(members, `var.${name()} ? ${other.code()} : ${usual.code()}`)];
}

/** The value that most copies have, for the others to override. */
export function asUsual(
  members: Members,
  isStatic: boolean,
): { folding: Folding; sharers: readonly number[] } | undefined {
  const all = members.named.map(([member]) => expressionOf(member));
  if (!allDefined(all)) return undefined;
  const areSame = (some: readonly number[]): boolean => sameSyntax(some.flatMap((at) => all[at] ?? []));
  const sharers = isStatic ? largestGroup([...all.keys()], areSame) : usualOf(members);
  const version = sharers.length > 1 ? versionOf(members, sharers) : undefined;
  return version && { folding: [() => setting(members, version.code())], sharers };
}

/** Nested blocks of which some copies have fewer. Each that not all have becomes a `dynamic` block. */
export function asDynamic(
  { named, position: { trail }, scope, end }: Members,
  fold: (blocks: readonly Block[], scope: Scope) => Folding | undefined,
): Folding | undefined {
  const type = trail.at(-1) ?? '';
  const rows = named.map((row) => row.flatMap(({ node }) => ('body' in node ? node : [])));
  const isPlain = (node: Block): boolean =>
    node.type === type &&
    node.labels.length === 0 &&
    // The iterator takes the name of the block.
    !referencesOf({ node }).some(({ root }) => root === type);
  if (trail.some((step) => /^(lifecycle|provisioner|connection|content)$/.test(step))) return undefined;
  if (!rows.flat().every(isPlain)) return undefined;
  const columns = Array.from({ length: Math.max(...rows.map(({ length }) => length)) }, (_, column) => {
    const holders = [...rows.keys()].filter((at) => rows[at]?.[column]);
    const blocks = rows.flatMap((row) => row[column] ?? []);
    const [block] = blocks;
    const folding = fold(blocks, scope.among(holders));
    if (holders.length === rows.length) return folding;
    if (!block || !folding) return undefined;
    const member = { node: block, range: block.range };
    if (!scope.suitsAll(member, trail[0] ?? '')) return undefined;
    const name = scope.switchFor('enable', trail, holders, member);
    const edit = (): Edit => {
      const content = splice(
        { ...block.range, start: block.headerRange.end },
        folding.map((each) => each()),
      );
      const text = `dynamic "${type}" {\nfor_each = var.${name()} ? [1] : []\n\ncontent${content}\n}`;
      return holders[0] === 0 ? { ...block.range, text } : { start: end, end, text: `\n${text}\n` };
    };
    return [edit];
  });
  return together(columns);
}
