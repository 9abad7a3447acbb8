import type { Block, Expression } from '../../../hcl/syntax/ast.ts';
import { childExpressions, references } from '../../../hcl/syntax/walk.ts';
import { isCode } from '../../../module/files.ts';
import { remember } from '../../../support/memo.ts';
import { textOf } from '../../../support/source.ts';
import { blocksIn, calledFolder } from '../../model/called-modules.ts';
import type { CopySet, EnvCopy } from '../../model/env-copy.ts';
import { attributesOf, blockOf, type Item, typeOf } from '../../model/items.ts';

/**
 * How much of a value's type its readers can tell. A type such as list(string) turns a tuple into a list, which
 * shows in a comparison, in an output and wherever the value is stored as it is.
 */
export type TypeVisibility = 'nothing' | 'elements' | 'all';

const TAKES_ANY_TYPE = /^(input|triggers_replace|manifest|body|config|defaults)$/;
const SEES_NOTHING = /^(jsonencode|yamlencode|length|keys|join)$/;
const SEES_ELEMENTS = /^(toset|tolist|tomap|element|contains|index)$/;

/** What a reader can tell of an element, given what it can tell of the whole, and the other way round. */
export const ofElement = (whole: TypeVisibility): TypeVisibility => (whole === 'nothing' ? whole : 'all');
const ofContainer = (element: TypeVisibility): TypeVisibility =>
  element === 'nothing' ? element : 'elements';

export function visibilityInside(
  parent: Expression,
  child: Expression,
  visibility: TypeVisibility,
): TypeVisibility {
  switch (parent.kind) {
    case 'parentheses':
      return visibility;
    case 'tuple':
    case 'object':
      return ofElement(visibility);
    case 'attribute':
    case 'index':
      return ofContainer(visibility);
    case 'for':
      return child === parent.collection ? 'elements' : ofElement(visibility);
    case 'call':
      if (parent.expandsLast) return 'all';
      if (parent.name === 'merge') return visibility;
      if (SEES_NOTHING.test(parent.name)) return 'nothing';
      return SEES_ELEMENTS.test(parent.name) && child === parent.args[0] ? 'elements' : 'all';
    default:
      return 'all';
  }
}

/** The widest visibility that any copy has. */
export class TypeVisibilities {
  readonly #ofReference = new Map<string, TypeVisibility>();
  readonly #collections = new Map<Block, Set<string>>();

  constructor(private readonly set: CopySet) {}

  /** Of an argument at any depth of the block with this address. */
  ofArgument(address: string, name: string): TypeVisibility {
    if (name === 'for_each') return 'elements';
    if (!address.startsWith('module.'))
      return /^(output|var)\./.test(address) || TAKES_ANY_TYPE.test(name) ? 'all' : 'nothing';
    const isConverted = this.set.copies.every((copy) => {
      const block = blockOf(copy.items.get(address));
      if (!block) return true;
      const converted = remember(this.#collections, block, () =>
        collectionsOf(calledFolder(block, copy, this.set.moduleDir)),
      );
      return converted.has(name);
    });
    return isConverted ? 'elements' : 'all';
  }

  /** Of all that reads a value such as `var.zones`, `local.tags` or `module.vpc.subnets`. */
  ofReference(reference: string): TypeVisibility {
    return remember(this.#ofReference, reference, () => {
      // Ends a cycle of locals.
      this.#ofReference.set(reference, 'all');
      const seen = this.set.copies.flatMap((copy) => this.#inCopy(copy, reference));
      return (['all', 'elements'] as const).find((visibility) => seen.includes(visibility)) ?? 'nothing';
    });
  }

  #inCopy({ items, files }: EnvCopy, reference: string): TypeVisibility[] {
    // Overrides, JSON and private code are not read.
    if (files.some(isCode)) return ['all'];
    const name = reference.slice(reference.lastIndexOf('.') + 1);
    return [...items.values()]
      .filter(({ node }) => textOf(node.range).includes(name))
      .flatMap((item) => this.#inItem(item, reference));
  }

  #inItem(item: Item, reference: string): TypeVisibility[] {
    return attributesOf(item).flatMap(({ name, expression }) => {
      const uses = references(expression).filter(({ root, path }) =>
        `${[root, ...path].join('.')}.`.startsWith(`${reference}.`),
      );
      return uses.map(({ root, path, range }) => {
        let visibility = blockOf(item) ? this.ofArgument(item.address, name) : this.ofReference(item.address);
        const holdsUse = (node: Expression): boolean =>
          node.range.start <= range.start && range.end <= node.range.end;
        for (let parent = expression; parent.range.start < range.start || range.end < parent.range.end;) {
          const child = childExpressions(parent).find(holdsUse);
          if (!child) return 'all';
          [visibility, parent] = [visibilityInside(parent, child, visibility), child];
        }
        const isWhole = [root, ...path].join('.') === reference;
        return isWhole ? visibility : ofContainer(visibility);
      });
    });
  }
}

/** The arguments that a called module converts to a list, set or map, as far as its code is at hand. */
function collectionsOf(folder: string | undefined): Set<string> {
  const names = (blocksIn(folder) ?? [])
    .filter((block) => /^(list|set|map)\((?!.*\bany\b)/s.test(typeOf(block) ?? ''))
    .flatMap(({ type, labels }) => (type === 'variable' ? labels : []));
  return new Set(names);
}
