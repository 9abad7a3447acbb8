import { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import {
  NULL,
  objectValue,
  type ObjectValue,
  stringValue,
  tupleValue,
  type Value,
} from '../../hcl/values/value.ts';
import type { BlockSchema } from '../schema/definitions.ts';
import { type Instance, instancesOf } from '../schema/expansion.ts';
import { isUnusable, type Section } from '../schema/section.ts';
import { entriesOf } from '../schema/setting.ts';
import type { ConfigFile } from './config-file.ts';

type Fields = Map<string, () => Value>;

/**
 * A file's merged config as one object, in Terragrunt's shape: what `render` prints, `include` exposes and
 * `read_terragrunt_config` returns. Only the last of these shows the outputs of dependencies.
 */
export function configValue(file: ConfigFile, withOutputs = false): Value {
  const settings = file.merged();
  const fields = fieldsOf(settings);
  if (settings.declares('inputs'))
    fields.set('inputs', () => settings.value('inputs') ?? objectValue(new Map()));
  fields.set('locals', () => (file.locals.size > 0 ? objectValue(file.locals) : NULL));
  fields.set('dependency', () => {
    const instanceValue = ({ key, block }: Instance): Value => {
      const steps = [block.name, ...(key === undefined ? [] : [key]), 'outputs'];
      const outputs = (): Value =>
        steps.reduce((value, step) => entriesOf(value).get(step) ?? NULL, file.dependencies());
      return lazyObject(
        namedFields(block)
          .set('inputs', () => NULL)
          .set('outputs', withOutputs ? outputs : () => NULL),
      );
    };
    const blockValue = (block: Section): Value => {
      const instances = instancesOf(block);
      const [only] = instances;
      if (only && only.key === undefined) return instanceValue(only);
      return lazyObject(new Map(instances.map((each) => [each.key ?? '', () => instanceValue(each)])));
    };
    return lazyObject(
      new Map(settings.blocks('dependency').map((block) => [block.name, () => blockValue(block)])),
    );
  });
  return lazyObject(fields);
}

function fieldsOf(section: Section): Fields {
  const fields: Fields = new Map();
  for (const [name, { hidesUnset, renderedAs }] of Object.entries(section.schema.attributes)) {
    if (!hidesUnset || section.declares(name))
      fields.set(renderedAs ?? name, () =>
        isUnusable(section, name) ? NULL : (section.value(name) ?? NULL),
      );
  }
  for (const [type, schema] of Object.entries(section.schema.blocks)) {
    if (schema.rendered !== 'never' && (!schema.hidesUnset || section.declares(type))) {
      fields.set(type, () => blocksValue(section.blocks(type), schema));
    }
  }
  return fields;
}

function namedFields(block: Section): Fields {
  return fieldsOf(block).set('name', () => stringValue(block.name));
}

function blocksValue(blocks: readonly Section[], { label, rendered }: BlockSchema): Value {
  if (label === 'none') return blocks[0] ? lazyObject(fieldsOf(blocks[0])) : NULL;
  if (rendered === 'list')
    return blocks.length > 0 ? tupleValue(blocks.map((block) => lazyObject(namedFields(block)))) : NULL;
  return byName(blocks, rendered === 'nameless' ? fieldsOf : namedFields);
}

function byName(blocks: readonly Section[], fields: (block: Section) => Fields): Value {
  return lazyObject(new Map(blocks.map((block) => [block.name, () => lazyObject(fields(block))])));
}

export function lazyObject(fields: Fields, explainMissing?: LazyEntries['explainMissing']): Value {
  return objectValue(new LazyEntries(fields, (name) => fields.get(name)?.() ?? NULL, explainMissing));
}

/** An object of the fields that have a value. */
export function objectOf(fields: readonly (readonly [string, Value | undefined])[]): ObjectValue {
  return objectValue(new Map(fields.flatMap(([name, value]) => (value ? [[name, value]] : []))));
}
