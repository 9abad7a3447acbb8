import { type Entries, isSequence, type Value } from '../../hcl/values/value.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { AttributeSchema, BlockSchema } from './definitions.ts';
import { type Instance, instancesOf } from './expansion.ts';
import type { Setting } from './setting.ts';
import { SKIPPED } from './skipped.ts';

/**
 * A file's top level or one of its blocks, evaluated an attribute at a time. Values already have their
 * schema's type. Reading one may suspend: see support/suspend.ts.
 */
export abstract class Section {
  constructor(
    readonly schema: BlockSchema,
    /** The block's label, or empty. */
    readonly name: string,
    readonly range: SourceRange,
  ) {}

  /** Whether an attribute or block type is written down. Evaluates nothing. */
  abstract declares(name: string): boolean;

  /** Undefined when the attribute is absent or null. */
  abstract setting(name: string): Setting | undefined;

  /** In declared order, an included file's first. */
  abstract blocks(type: string): readonly Section[];

  /** The same section, whose expressions also see these variables. */
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- only a section with expressions needs them
  withVariables(_variables: Entries): Section {
    return this;
  }

  block(type: string): Section | undefined {
    return this.blocks(type).at(-1);
  }

  rangeOf(name: string): SourceRange {
    return this.setting(name)?.layers[0].range ?? this.range;
  }

  /** The attribute's value, or else its schema's fallback. */
  value(name: string): Value | undefined {
    return this.setting(name)?.value ?? this.attributeSchema(name).fallback;
  }

  /** Empty when not set. */
  string(name: string): string {
    const value = this.known(name);
    return value?.kind === 'string' ? value.value : '';
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const text = this.string(name);
    const chosen = choices.find((choice) => choice === text);
    if (chosen ?? text === '') return chosen;
    throw new Diagnostic({
      summary: `${name} must be one of ${choices.map((choice) => `"${choice}"`).join(', ')}`,
      fix: didYouMean(text, choices),
      range: this.rangeOf(name),
    });
  }

  bool(name: string): boolean | undefined {
    const value = this.known(name);
    return value?.kind === 'bool' ? value.value : undefined;
  }

  number(name: string): number | undefined {
    const value = this.known(name);
    return value?.kind === 'number' ? value.value.toNumber() : undefined;
  }

  strings(name: string): string[] | undefined {
    const value = this.known(name);
    if (!value || !isSequence(value)) return undefined;
    return value.items.map((item) => {
      if (item.kind === 'string') return item.value;
      this.known(name, item);
      throw new Diagnostic({
        summary: `${name} holds a null`,
        fix: 'Remove it, for example with compact().',
        range: this.rangeOf(name),
      });
    });
  }

  protected attributeSchema(name: string): AttributeSchema {
    const schema = this.schema.attributes[name];
    if (!schema) throw new Error(`The schema has no attribute ${name}`);
    return schema;
  }

  /** As `value`, but an unknown is an error. */
  known(name: string, value = this.value(name)): Value | undefined {
    if (value?.kind !== 'unknown') return value;
    if (value.marks?.has(SKIPPED))
      throw new Diagnostic({
        summary: `${name} is not known without running a command or asking a cloud`,
        range: this.rangeOf(name),
        undecided: true,
      });
    throw new Diagnostic({
      summary: `${name} cannot depend on another unit's outputs`,
      detail: 'It decides which units run and in what order, so it is needed before any of them has run.',
      fix: 'Compute it from locals, features or the environment.',
      range: this.rangeOf(name),
    });
  }
}

/** Whether this is the path of a disabled dependency, and fails. Such a block often looks for a unit that is not there. */
export const isUnusable = (section: Section, name: string): boolean =>
  name === 'config_path' &&
  ifValid(() => section.bool('enabled')) === false &&
  !ifValid(() => section.setting(name));

/** A wrong `expansion` is reported with the unit's edges. */
const instancesIfKnown = (block: Section): Pick<Instance, 'block'>[] =>
  block.declares('expansion') ? (ifValid(() => instancesOf(block)) ?? []) : [{ block }];

interface SettingPlace {
  readonly section: Section;
  readonly name: string;
  /** The enclosing blocks, as in `generate "provider"`. */
  readonly within: readonly string[];
}

/** Every attribute that affects a run, in the section and its blocks, without their values. May suspend. */
export function everySetting(
  section: Section,
  within: readonly string[] = [],
  found: SettingPlace[] = [],
): SettingPlace[] {
  const { attributes, blocks } = section.schema;
  for (const name in attributes) {
    if (section.declares(name) && !isUnusable(section, name)) found.push({ section, name, within });
  }
  for (const type in blocks) {
    if (blocks[type]?.rendered === 'never') continue;
    for (const declared of section.blocks(type)) {
      for (const { block } of instancesIfKnown(declared))
        everySetting(block, [...within, block.name ? `${type} "${block.name}"` : type], found);
    }
  }
  return found;
}
