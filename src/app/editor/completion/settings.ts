import path from 'node:path';
import { VALUES_NAME } from '../../../config/load/values-file.ts';
import { type BlockSchema, schemaEntry } from '../../../config/schema/definitions.ts';
import { CONFIG } from '../../../config/schema/schema.ts';
import { hasStackSyntax, STACK } from '../../../config/schema/stack-schema.ts';
import { describeType } from '../../../hcl/values/type.ts';
import type { Context } from './context.ts';
import type { Completion } from './item.ts';

type SettingContext = Extract<Context, { kind: 'setting' }>;

/** The attributes and blocks that the schema allows here. */
export function settingsFor(file: string, context: SettingContext): Completion[] {
  if (path.basename(file) === VALUES_NAME || file.endsWith('.lock.hcl')) return [];
  let schema: BlockSchema | undefined = hasStackSyntax(file) ? STACK : CONFIG;
  for (const { type } of context.blocks) schema &&= schemaEntry(schema.blocks, type);
  if (!schema) return [];
  const blocks = Object.entries(schema.blocks)
    // An engine block is in the schema only to be refused.
    .filter(([type, { label }]) => type !== 'engine' && (label !== 'none' || !context.taken.has(type)))
    .map(([type, block]): Completion => ({
      label: type,
      kind: 'block',
      ...(context.isFollowed ? {} : { snippet: snippetOf(type, block) }),
    }));
  return [...attributesFor(schema, context), ...blocks];
}

/** Those that are not set yet, the required ones first. */
export function attributesFor(
  { attributes }: BlockSchema,
  { taken, isFollowed }: Pick<SettingContext, 'taken' | 'isFollowed'>,
): Completion[] {
  return Object.entries(attributes)
    .filter(([name]) => !taken.has(name))
    .map(([name, { type, required = false }]): Completion => ({
      label: name,
      kind: 'attribute',
      detail: `${type === 'mapping' ? 'object' : describeType(type)}${required ? ', required' : ''}`,
      text: isFollowed ? name : `${name} = `,
      required,
    }))
    .sort((a, b) => Number(b.required) - Number(a.required));
}

function snippetOf(type: string, { label, attributes }: BlockSchema): string {
  const needed = Object.entries(attributes).filter(
    ([name, { required }]) => required ?? name === 'config_path',
  );
  const lines = needed.map(([name], at) => `\t${name} = $${at + 2}\n`).join('');
  return `${type} ${label === 'none' ? '' : '"${1:name}" '}{\n${lines || '\t$0\n'}}`;
}
