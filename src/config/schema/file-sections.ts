import type { Attribute, Body, Expression } from '../../hcl/syntax/ast.ts';
import { convert } from '../../hcl/values/convert.ts';
import { describeType } from '../../hcl/values/type.ts';
import { composed, describeValue, type Entries, isMapping, type Value } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { Memo } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import type { AttributeSchema, BlockSchema } from './definitions.ts';
import { knownEntries, meaningOf, type Warn } from './leniency.ts';
import { Section } from './section.ts';
import { entriesOf, type Layer, type Setting } from './setting.ts';
import { checkRequired, repeated } from './structure.ts';

const NO_SECTIONS: readonly Section[] = [];

/** A section as one file spells it out. */
export class BodySection extends Section {
  #settings: Map<string, Memo<Setting | undefined>> | undefined;
  #blocks: Map<string, Memo<readonly Section[]>> | undefined;

  constructor(
    schema: BlockSchema,
    name: string,
    range: SourceRange,
    private readonly body: Body,
    private readonly evaluate: (expression: Expression, variables?: Entries) => Value,
    private readonly warn: Warn,
  ) {
    super(schema, name, range);
  }

  declares(name: string): boolean {
    if (this.body.attributes.has(name)) return true;
    for (const block of this.body.blocks) if (block.type === name) return true;
    return false;
  }

  setting(name: string): Setting | undefined {
    const attribute = this.body.attributes.get(name);
    if (!attribute) return undefined;
    // A literal is quicker to read again than to remember.
    const { kind } = attribute.expression;
    if (kind === 'string' || kind === 'bool') return this.#settingOf(attribute);
    return (this.#settings?.get(name) ?? this.#newSetting(attribute)).get();
  }

  blocks(type: string): readonly Section[] {
    const known = this.#blocks?.get(type);
    if (known) return known.get();
    const schema = this.schema.blocks[type];
    if (!schema) throw new Error(`The schema has no block ${type}`);
    return this.declares(type) ? this.#newBlocks(type, schema).get() : NO_SECTIONS;
  }

  override withVariables(variables: Entries): Section {
    return new BodySection(
      this.schema,
      this.name,
      this.range,
      this.body,
      (expression, inner) => this.evaluate(expression, inner ? new Map([...variables, ...inner]) : variables),
      this.warn,
    );
  }

  #newSetting(attribute: Attribute): Memo<Setting | undefined> {
    const setting = new Memo(() => this.#settingOf(attribute), attribute);
    (this.#settings ??= new Map()).set(attribute.name, setting);
    return setting;
  }

  #newBlocks(type: string, schema: BlockSchema): Memo<readonly Section[]> {
    const blocks = new Memo(() => this.#blocksOf(type, schema));
    (this.#blocks ??= new Map()).set(type, blocks);
    return blocks;
  }

  #settingOf({ name, expression }: Attribute): Setting | undefined {
    const layer = { value: this.evaluate(expression), range: expression.range, expression };
    return toSetting(name, this.attributeSchema(name), layer, this.warn);
  }

  #blocksOf(type: string, schema: BlockSchema): Section[] {
    const sections = this.#blocksFromAttribute(type, schema);
    for (const block of this.body.blocks.filter((each) => each.type === type)) {
      const { labels, headerRange: range, body } = block;
      const attribute = schema.label === 'none' && this.body.attributes.get(type);
      if (attribute) {
        if (sections.length === 0) throw repeated(block, attribute.nameRange);
        this.warn({
          summary: `This file has ${type} both as a block and as an argument`,
          detail: 'The argument counts, and this block is ignored.',
          fix: 'Remove one.',
          range,
        });
        continue;
      }
      sections.push(
        new BodySection(schema, composed(labels[0] ?? ''), range, body, this.evaluate, this.warn),
      );
    }
    return sections;
  }

  #blocksFromAttribute(type: string, schema: BlockSchema): Section[] {
    const expression = this.body.attributes.get(type)?.expression;
    if (!expression) return [];
    const value = this.evaluate(expression);
    if (value.kind === 'null') return [];
    const { range } = expression;
    if (schema.label === 'none') return [new ValueSection(schema, '', range, type, value, this.warn)];
    return [...entriesOf(asMapping(type, value, range))].map(
      ([name, entry]) => new ValueSection(schema, name, range, `${type}.${name}`, entry, this.warn),
    );
  }
}

/** A section given as an object, as in `generate = local.common.generate`. */
export class ValueSection extends Section {
  readonly #entries: ReadonlyMap<string, Value>;

  constructor(
    schema: BlockSchema,
    name: string,
    range: SourceRange,
    what: string,
    value: Value,
    private readonly warn: Warn = () => undefined,
  ) {
    super(schema, name, range);
    this.#entries = knownEntries(asMapping(what, value, range), schema, what, range, warn);
    checkRequired(schema, { has: (key) => this.declares(key) || this.#doesWithout(key, what) }, what, range);
  }

  declares(name: string): boolean {
    return this.#entries.has(name);
  }

  setting(name: string): Setting | undefined {
    const value = this.#entries.get(name);
    return value && toSetting(name, this.attributeSchema(name), { value, range: this.range }, this.warn);
  }

  blocks(): readonly Section[] {
    return [];
  }

  /** Terragrunt asks less of a `generate` entry than of a block. */
  #doesWithout(key: string, what: string): boolean {
    if (!['path', 'contents'].includes(key) || !this.schema.attributes.disable) return false;
    const disable = this.value('disable');
    if (disable?.kind === 'bool' && disable.value) return true;
    if (key === 'path') return false;
    this.warn({
      summary: `${what} has no contents`,
      detail: 'An empty file is generated.',
      fix: 'Add contents = ... to it.',
      range: this.range,
    });
    return true;
  }
}

function toSetting(name: string, schema: AttributeSchema, written: Layer, warn: Warn): Setting | undefined {
  if (written.value.kind === 'null') return undefined;
  const meant = schema.type === 'mapping' ? meaningOf(name, schema, written, warn) : written.value;
  if (!meant) return undefined;
  const layer = meant === written.value ? written : { ...written, value: meant };
  const value = typed(name, schema, layer);
  return { value, layers: [value === layer.value ? layer : { ...layer, value }] };
}

function typed(name: string, { type }: AttributeSchema, { value, range }: Layer): Value {
  if (type === 'mapping') return value.kind === 'unknown' ? value : asMapping(name, value, range);
  try {
    return convert(value, type);
  } catch (error) {
    if (!(error instanceof Diagnostic) || error.problem.range) throw error;
    throw new Diagnostic({
      summary: `${name} must be of type ${describeType(type)}`,
      detail: `${error.message}.`,
      range,
    });
  }
}

function asMapping(name: string, value: Value, range: SourceRange): Value {
  if (isMapping(value)) return value;
  throw new Diagnostic({
    summary: `${name} must be an object, but it is ${describeValue(value)}`,
    fix: `Write ${name} = { key = value }.`,
    range,
  });
}
