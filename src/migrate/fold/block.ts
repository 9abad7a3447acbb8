import type { Attribute, Block, Expression } from '../../hcl/syntax/ast.ts';
import type { Edit } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { type BodyMember, membersIn, nameOf } from '../model/items.ts';
import { allDefined, allEqual, argumentOf, columnsOf } from '../model/syntax.ts';
import {
  asChoice,
  asDefaulted,
  asDynamic,
  asOptional,
  asUsual,
  expressionOf,
  type Members,
} from './members.ts';
import type { Scope } from './scope.ts';
import { foldExpression, type Folding, literalOf, sameSyntax, together } from './expression.ts';
import { entryLabel } from './variables/names.ts';

interface FoldedBlock {
  readonly folding: Folding;
  /** What the copies cannot all share, with each copy's text for it, and the text that its override needs. */
  readonly apart: ReadonlyMap<string, { texts: readonly string[]; overriding: readonly string[] }>;
}

/** The engine reads these before it knows any variable. */
const STATIC: Readonly<Record<string, RegExp>> = {
  resource: /^(depends_on|provider|lifecycle)$/,
  data: /^(depends_on|provider|lifecycle)$/,
  module: /^(depends_on|providers|source|version|lifecycle)$/,
  provider: /^(alias|version|for_each)$/,
  output: /^(?!value$)/,
  required_providers: /./,
  dynamic: /^(iterator|labels)$/,
  provisioner: /^(when|on_failure)$/,
};
const PINNED = '# Each unit pins its own ref, in its override file.\n';

/**
 * Undefined when the copies cannot share the block. With `mayOverride`, an argument or a kind of nested block that
 * they cannot share goes in override files, and a comment in the block says whose.
 */
export function foldBlock(
  blocks: readonly Block[],
  trail: readonly string[],
  scope: Scope,
  mayOverride = false,
): FoldedBlock | undefined {
  const [first] = blocks;
  if (!first) return undefined;
  const isTop = trail.length === 1;
  const { file, end } = first.range;
  const isOneLine = !textOf(first.range).includes('\n');
  const members = blocks.map(membersIn);
  const folding: Folding = [];
  const apart = new Map<string, { texts: string[]; overriding: string[] }>();
  for (const name of new Set(members.flat().map(nameOf))) {
    const named = members.map((each) => each.filter((member) => nameOf(member) === name));
    const nodes = named.map((each) => each.map(({ node }) => node));
    if (allEqual(nodes.map(({ length }) => length)) && columnsOf(nodes).every(sameSyntax)) continue;
    if (isTop && first.type === 'output' && name === 'description') continue;

    const isStatic =
      ((isTop || /^(dynamic|provisioner)$/.test(first.type)) && STATIC[first.type]?.test(name) === true) ||
      (/^(provisioner|connection)$/.test(name) && blocks.some(provisionsOnDestroy));
    const position = {
      trail: [...trail, name],
      visibility: scope.visibilities.ofArgument(trail[0] ?? '', name),
    };
    const at = members[0]?.findLast(({ node }) => !('body' in node))?.range.end ?? end - 1;
    const differing = { named, position, scope, end: at };
    const folded = isStatic ? undefined : foldMembers(differing, first, isTop);
    if (folded) {
      folding.push(...folded);
      continue;
    }
    const isPin =
      isStatic && name === 'source' && differOnlyInRef(blocks.map(({ body }) => argumentOf(body, name)));
    if (!mayOverride || isOneLine || !(isPin || named.flat().every(canOverride))) return undefined;
    const texts = named.map((each) => each.map(({ range }) => textOf(range).trim()).join('\n'));
    const usual = isPin ? undefined : asUsual(differing, isStatic);
    const overriding = texts.map((text, index) => (usual?.sharers.includes(index) ? '' : text));
    apart.set(name, { texts, overriding });
    const envs = scope.envs.filter((_, index) => overriding[index]);
    const place = named[0]?.[0];
    const start = usual && place ? place.node.range.start : end - 1;
    const note = `# ${name} is ${usual ? 'replaced' : 'added'} by the override file of ${envs.join(', ')}.\n`;
    if (!isPin) folding.push(() => ({ start, end: start, text: note }));
    if (usual) {
      folding.push(...usual.folding);
      continue;
    }
    for (const { node, range } of named[0] ?? []) {
      const { start } = node.range;
      const removal = { ...range, text: file.text[range.start - 1] === '{' ? '\n' : '' };
      // A call cannot do without a source, so the first one stays.
      folding.push(() => (isPin ? { start, end: start, text: PINNED } : removal));
    }
  }
  return { folding, apart };
}

/** One argument, or one kind of nested block, that differs between the copies of the block `first`. */
function foldMembers(members: Members, first: Block, isTop: boolean): Folding | undefined {
  const { named, position, scope, end } = members;
  const { trail } = position;
  const name = trail.at(-1) ?? '';
  const attributes = named.map((each) => each.map(expressionOf).find(Boolean));
  if (allDefined(attributes)) return foldExpression(attributes, position, scope) ?? asChoice(members);

  const isOneLine = !textOf(first.range).includes('\n');
  const byProvider = !/^(module|output)\./.test(trail[0] ?? '');
  if (attributes.every((each) => !each)) {
    const nested = foldNested(
      named.map((each) => each.map(({ node }) => node as Block)),
      trail,
      scope,
    );
    if (nested || !byProvider || isOneLine) return nested;
    const last = { ...members, end: named[0]?.at(-1)?.range.end ?? first.range.end - 1 };
    return asDynamic(last, (some, among) => foldBlock(some, trail, among)?.folding);
  }

  if (isOneLine) return undefined;
  // The null of a variable or a conditional has a type, which terraform_data takes for a change.
  const keepsTypes = isTop && first.labels[0] === 'terraform_data';
  if (!byProvider || keepsTypes || /^(count|for_each)$/.test(name))
    return isTop && first.type === 'module' ? asDefaulted(members) : undefined;
  // To a provider, null is the same as not set. To a module it is not.
  const inputs = attributes.map((each) => each && literalOf(each));
  const isPlain = inputs.every((input, index) => input ?? named[index]?.length === 0);
  const variable = isPlain ? scope.offer(inputs, position) : undefined;
  const own = attributes[0]?.range;
  const edit = (value: string): Edit =>
    own ? { ...own, text: value } : { start: end, end, text: `${name} = ${value}\n` };
  return variable ? [() => edit(`var.${variable()}`)] : asOptional(members);
}

/** Such a provisioner, and the connection that it uses, can read no variable. */
function provisionsOnDestroy({ body }: Block): boolean {
  return body.blocks.some((block) => block.type === 'provisioner' && block.body.attributes.has('when'));
}

function differOnlyInRef(sources: readonly (Expression | undefined)[]): boolean {
  const bare = sources.map((each) => each && textOf(each.range).replace(/\?ref=[^&"]*/, ''));
  return allDefined(bare) && allEqual(bare);
}

function foldNested(rows: Block[][], trail: readonly string[], scope: Scope): Folding | undefined {
  const headers = rows.map((row) => JSON.stringify(row.map(({ type, labels }) => [type, labels])));
  if (!allEqual(headers)) return undefined;
  return together(
    columnsOf(rows).map((column, index, { length }) => {
      const label = entryLabel((key) => column.map(({ body }) => argumentOf(body, key)), index);
      return foldBlock(column, length > 1 ? [...trail, label] : trail, scope)?.folding;
    }),
  );
}

/** Engines refuse the others in an override file, or drop them without a word. */
function canOverride({ node }: BodyMember): boolean {
  if (!('body' in node)) return !/^(depends_on|source|count|for_each|providers?)$/.test(node.name);
  if (node.type !== 'lifecycle') return !/^(dynamic|provisioner|connection)$/.test(node.type);
  const isHonoured = ({ name, expression }: Attribute): boolean =>
    name === 'ignore_changes' ? expression.kind === 'tuple' : /^(prevent|create_before)_destroy$/.test(name);
  return node.body.blocks.length === 0 && [...node.body.attributes.values()].every(isHonoured);
}
