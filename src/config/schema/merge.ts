import { spend } from '../../hcl/eval/steps.ts';
import { asMergeOf, visibleMarks, withMarks } from '../../hcl/values/marks.ts';
import {
  type Entries,
  isMapping,
  isSequence,
  objectValue,
  tupleValue,
  unknownValue,
  type Value,
} from '../../hcl/values/value.ts';
import { remember } from '../../support/memo.ts';
import type { AttributeMerge } from './definitions.ts';
import { Section } from './section.ts';
import { entriesOf, type Setting } from './setting.ts';

/** An included section with the including one laid over it. */
export class MergedSection extends Section {
  #merged: Map<string, Setting> | undefined;

  constructor(
    private readonly base: Section,
    private readonly over: Section,
    private readonly strategy: 'shallow' | 'deep',
    /** Set where `base` is the unit's own, and `over` is its autoinclude file. */
    private readonly isAutoinclude = false,
  ) {
    super(over.schema, over.name, isAutoinclude ? base.range : over.range);
  }

  declares(name: string): boolean {
    return this.over.declares(name) || this.base.declares(name);
  }

  setting(name: string): Setting | undefined {
    const { [this.strategy]: rule, staysBehind } = this.attributeSchema(name);
    const over = this.over.setting(name);
    if (over && rule === 'replace') return over;
    if (rule === 'nonempty')
      return over && !isEmptyText(over.value) ? over : (this.base.setting(name) ?? over);
    const base = this.base.setting(name);
    if (!base || (!this.isAutoinclude && staysBehind?.(base.layers[0].range))) return over;
    if (!over) return base;
    return remember((this.#merged ??= new Map<string, Setting>()), name, () => ({
      value: mergeValues(base.value, over.value, rule),
      layers: [...over.layers, ...base.layers],
    }));
  }

  override withVariables(variables: Entries): Section {
    const [base, over] = [this.base.withVariables(variables), this.over.withVariables(variables)];
    return new MergedSection(base, over, this.strategy);
  }

  blocks(type: string): readonly Section[] {
    const over = this.over.blocks(type);
    const schema = this.schema.blocks[type];
    const replaces = schema?.[this.strategy] === 'replace';
    if (replaces && schema.label === 'none' && over.length > 0) return over;
    const base = this.base.blocks(type);
    if (base.length === 0 || over.length === 0) return base.length === 0 ? over : base;
    return mergeBlocks(base, over, replaces ? 'replace' : this.strategy);
  }
}

/** A block that overrides another takes its place, which keeps hooks in order. */
function mergeBlocks(
  base: readonly Section[],
  over: readonly Section[],
  strategy: 'shallow' | 'deep' | 'replace',
): Section[] {
  const overriding = new Map(over.map((block) => [block.name, block]));
  const inheritedNames = new Set(base.map(({ name }) => name));
  const merged = base.map((inherited) => {
    const own = overriding.get(inherited.name);
    if (!own) return inherited;
    return strategy === 'replace' ? own : new MergedSection(inherited, own, strategy);
  });
  return [...merged, ...over.filter(({ name }) => !inheritedNames.has(name))];
}

const isEmptyText = (value: Value): boolean => value.kind === 'string' && value.value === '';

/** `maps` is for a dependency's mocks: it merges at every level, but a list replaces a list. */
type Rule = Exclude<AttributeMerge, 'nonempty'> | 'maps';

export function mergeValues(base: Value, over: Value, rule: Rule): Value {
  if (rule === 'replace') return over;
  if (base.kind === 'unknown' && (isMapping(over) || isSequence(over)))
    return withMarks(unknownValue(), visibleMarks(over, new Set(base.marks)));
  if (isMapping(base) && isMapping(over)) {
    // Each layer of deep_merge() copies the keys of those before it.
    spend(base.entries.size / 3);
    const entries = new Map(entriesOf(base));
    for (const [name, value] of entriesOf(over)) {
      const inherited = entries.get(name);
      entries.set(name, inherited && rule !== 'keys' ? mergeEntries(inherited, value, rule) : value);
    }
    // An empty mapping has no entry to carry its marks.
    return entries.size > 0 ? objectValue(entries) : over;
  }
  if (rule === 'maps' || !isSequence(base) || !isSequence(over)) return over;
  spend(base.items.length / 16);
  const items = rule === 'prepend' ? [...over.items, ...base.items] : [...base.items, ...over.items];
  const joined = tupleValue(rule === 'prepend' || rule === 'union' ? withoutRepeats(items) : items);
  return withMarks(withMarks(joined, base.marks), over.marks);
}

/** The keys of a sensitive map are secret too, and only the map itself can say so. */
function mergeEntries(base: Value, over: Value, rule: Rule): Value {
  const merged = mergeValues(base, over, rule);
  return isMapping(base) && isMapping(over) ? asMergeOf([base, over], merged) : merged;
}

function withoutRepeats(items: readonly Value[]): Value[] {
  return [...new Map(items.map((item) => [item.kind === 'string' ? item.value : item, item])).values()];
}
