// The terms in which schema.ts describes a config.
import type { Type } from '../../hcl/values/type.ts';
import type { Value } from '../../hcl/values/value.ts';
import type { SourceRange } from '../../support/source.ts';

/** How an attribute of a unit combines with the same attribute of a file that it includes. */
export type AttributeMerge =
  | 'replace'
  /** As `replace`, but empty text counts as not set. */
  | 'nonempty'
  /** Top-level keys of both; the unit's win. */
  | 'keys'
  /** Maps merge at every level, and lists are joined. */
  | 'deep'
  /** The included list, then the unit's. */
  | 'append'
  /** As `append`, without repeats. */
  | 'union'
  /** The unit's list, then the included one, without repeats. */
  | 'prepend';

/** What becomes of two blocks with the same type and label. */
type BlockMerge = 'replace' | 'merge';

export interface AttributeSchema {
  readonly type: Type | 'mapping';
  readonly shallow: AttributeMerge;
  readonly deep: AttributeMerge;
  readonly required?: true;
  /** The keys that a mapping takes, if they are fixed. */
  readonly shape?: BlockSchema;
  /** The value when it is not set. Null otherwise. */
  readonly fallback?: Value;
  /** Left out of the rendered config when it is not set. */
  readonly hidesUnset?: true;
  /** Says whether an included file's value speaks of that file alone, and so is not inherited. */
  readonly staysBehind?: (written: SourceRange) => boolean;
  /** Its name in the rendered config, where that differs. */
  readonly renderedAs?: string;
}

export interface BlockSchema {
  readonly label: 'none' | 'required' | 'optional';
  readonly attributes: Readonly<Record<string, AttributeSchema>>;
  readonly blocks: Readonly<Record<string, BlockSchema>>;
  readonly shallow: BlockMerge;
  readonly deep: BlockMerge;
  /** Takes attributes of any name. */
  readonly open?: true;
  /** An attribute or block of another name gets a warning, and not an error. */
  readonly ignoresUnknown?: true;
  /** May be written as an attribute instead, to take its value from an expression. */
  readonly asAttribute?: true;
  /** A file may not hold two with the same label. */
  readonly uniqueLabels?: true;
  /** How the rendered config shows blocks of this type. By default, labelled ones form an object. */
  readonly rendered?: 'list' | 'nameless' | 'never';
  /** Left out of the rendered config when there is none. */
  readonly hidesUnset?: true;
}

export const attribute = (
  type: AttributeSchema['type'],
  more: Partial<AttributeSchema> = {},
): AttributeSchema => ({
  type,
  shallow: 'replace',
  deep: 'replace',
  ...more,
});

export const block = (
  label: BlockSchema['label'],
  attributes: BlockSchema['attributes'],
  more: Partial<BlockSchema> = {},
): BlockSchema => ({ label, attributes, blocks: {}, shallow: 'replace', deep: 'replace', ...more });

/** Looks up a name that came from the user, which may be `constructor` or `__proto__`. */
export function schemaEntry<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
