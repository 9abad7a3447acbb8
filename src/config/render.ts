import { constants } from 'node:buffer';
import { sizeOf } from '../hcl/eval/limits.ts';
import { formatValidHcl } from '../hcl/syntax/format.ts';
import { attributeLines, hclString, toHcl } from '../hcl/syntax/write.ts';
import { isMapping, isSequence, NULL, stringValue, tupleValue, type Value } from '../hcl/values/value.ts';
import { Diagnostic, locate } from '../support/diagnostic.ts';
import { requireMemory } from '../support/memory.ts';
import type { SourceRange } from '../support/source.ts';
import type { ConfigFile } from './load/config-file.ts';
import { configValue, objectOf } from './load/config-value.ts';
import { localsBlockOf } from './load/locals.ts';
import { instancesOf } from './schema/expansion.ts';
import { everySetting, isUnusable, type Section } from './schema/section.ts';
import { entriesOf, rangeOfItem, rangeOfKey } from './schema/setting.ts';

/** The parts of the text, the whole, and the whole once it is laid out. */
const COPIES = 3;

/** Values that share a large part take little memory until they are written out. May suspend. */
export function requireRoomToRender(file: ConfigFile): void {
  const locals = [...(localsBlockOf(file.body)?.attributes.values() ?? [])];
  const parts = [
    ...locals.map(({ name, nameRange }) => ({ value: file.locals.get(name.normalize()), range: nameRange })),
    ...everySetting(file.merged()).flatMap(({ section, name }) => section.setting(name)?.layers ?? []),
  ].map(({ value, range }) => ({ size: sizeOf(value ?? NULL), range }));
  const total = parts.reduce((sum, { size }) => sum + size, 0);
  const [largest] = parts.sort((a, b) => b.size - a.size);
  if (!largest) return;
  if (total > constants.MAX_STRING_LENGTH)
    throw new Diagnostic({
      summary: 'Together, the values are too large to write out',
      detail: 'This is the largest.',
      fix: 'Pass bulk data as a path.',
      range: largest.range,
    });
  locate(largest.range, () => requireMemory(COPIES * total));
}

/** A file's merged config as a `terragrunt.hcl` that needs no other file. */
export function renderHcl(file: ConfigFile): string {
  const locals = file.locals.size > 0 ? `locals {\n${attributeLines(file.locals, WRITING)}}\n` : '';
  const settings = file.merged();
  return formatValidHcl({ path: '<rendered>', text: locals + blocksOf(settings) + attributesOf(settings) });
}

/** No scope has this name, so a rendered file cannot be run with a stand-in. */
const WRITING = { unknownAs: 'known_after_apply' };

function settingsOf(section: Section): [string, Value][] {
  return Object.keys(section.schema.attributes).flatMap((name): [string, Value][] => {
    const setting = isUnusable(section, name) ? undefined : section.setting(name);
    return setting ? [[name, setting.value]] : [];
  });
}

function attributesOf(section: Section): string {
  return settingsOf(section)
    .map(([name, value]) => `${name} = ${toHcl(value, WRITING)}\n`)
    .join('');
}

/** A label cannot be repeated, so the settings of all the instances become the `for_each` of one block. */
function expandedBody(block: Section): string {
  const names = Object.keys(block.schema.attributes).filter((name) => block.declares(name));
  const instances = instancesOf(block).map(({ key = '', block: instance }) => {
    const set = new Map(settingsOf(instance));
    return [key, objectOf(names.map((name) => [name, set.get(name) ?? NULL]))] as const;
  });
  const lines = names.map((name) => `${name} = each.value.${name}\n`).join('');
  return `expansion {\nfor_each = ${toHcl(objectOf(instances), WRITING)}\n}\n${lines}`;
}

function blocksOf(section: Section): string {
  let text = '';
  for (const [type, { label, rendered }] of Object.entries(section.schema.blocks)) {
    for (const block of rendered === 'never' ? [] : section.blocks(type)) {
      const body = block.declares('expansion') ? expandedBody(block) : attributesOf(block) + blocksOf(block);
      text += `${type} ${label === 'none' ? '' : hclString(block.name)} {\n${body}}\n`;
    }
  }
  return text;
}

/** JSON has no way to say that a value is unknown. */
export function withNullsForUnknowns(value: Value): Value {
  if (isMapping(value))
    return objectOf([...value.entries].map(([name, entry]) => [name, withNullsForUnknowns(entry)]));
  if (isSequence(value)) return tupleValue(value.items.map(withNullsForUnknowns));
  return value.kind === 'unknown' ? NULL : value;
}

/** Terragrunt leaves these out of the config that it renders with metadata. */
const WITHOUT_METADATA = ['errors', 'exclude', 'feature', 'iam_web_identity_token'];

/** The rendered config, with each value paired with the file that sets it. */
export function withMetadata(file: ConfigFile): Value {
  const settings = file.merged();
  const eachEntry = (value: Value, rangeOf: (key: string) => SourceRange | undefined): Value | undefined => {
    const entries = [...entriesOf(value)];
    if (entries.length === 0) return undefined;
    return objectOf(entries.map(([key, entry]) => [key, located(entry, rangeOf(key))]));
  };
  const describe = (name: string, value: Value): Value | undefined => {
    if (WITHOUT_METADATA.includes(name)) return undefined;
    if (name === 'locals') return eachEntry(value, () => settings.range);
    if (name === 'dependency' || name === 'generate')
      return eachEntry(value, (key) => settings.blocks(name).findLast((block) => block.name === key)?.range);
    if (name === 'dependencies') {
      const paths = settings.block(name)?.setting('paths');
      if (!paths || !isSequence(paths.value)) return undefined;
      return tupleValue(
        paths.value.items.map((item) =>
          located(item, item.kind === 'string' ? rangeOfItem(paths, item.value) : undefined),
        ),
      );
    }
    if (name in settings.schema.blocks) return located(value, settings.block(name)?.range);
    const setting = settings.setting(name);
    return name === 'inputs'
      ? setting && eachEntry(value, (key) => rangeOfKey(setting, key))
      : located(value, setting?.layers[0].range);
  };
  return objectOf([...entriesOf(configValue(file))].map(([name, value]) => [name, describe(name, value)]));
}

function located(value: Value, range: SourceRange | undefined): Value {
  const metadata = range ? objectOf([['found_in_file', stringValue(range.file.path)]]) : NULL;
  return objectOf(Object.entries({ metadata, value }));
}
