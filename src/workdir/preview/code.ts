import path from 'node:path';
import type { Block, Body } from '../../hcl/syntax/ast.ts';
import {
  descendantsOf,
  expressionsIn,
  type Reference,
  references,
  referencesIn,
} from '../../hcl/syntax/walk.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { type Entries, isMapping, isSequence, isWhollyKnown, type Value } from '../../hcl/values/value.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { asParsedText } from '../inputs.ts';

/**
 * No engine takes an unknown for a root variable, but a module's variable takes one. So those variables move to
 * a module that only hands them back, and the engine itself applies their types, defaults and sensitivity.
 */
export const RELAY = { name: 'terrafold_preview', folder: '.terrafold/relay' };

/** Unknown in a plan, of any type, and an error in an apply. */
const UNKNOWN = 'jsondecode(timestamp())';
const REAL_FOLDER = 'local.terrafold_preview_folder';

/** The code of a preview of the module in `folder`, by path. Lines keep their numbers, for the engine's messages. */
export function previewCode(folder: string, variables: Entries): Map<string, string> {
  const files = new Map<string, string>();
  const ephemeral = new Map<string, string>();
  for (const file of moduleFilesIn(folder)) {
    const isJson = file.endsWith('.json');
    const { attributes, blocks, range } = parseModuleFile(file);
    const moved = blocks.filter(
      ({ type, labels: [name = ''] }) => type === 'variable' && variables.has(name),
    );
    const staying = { attributes, blocks: blocks.filter((block) => !moved.includes(block)) };
    const absolute = startsOfAbsolutePaths(staying);
    const edits = [
      ...moved.map((block) => emptied(block, isJson)),
      ...referencesIn(staying).flatMap((reference) => redirected(reference, variables, absolute) ?? []),
    ];
    // The same names keep override files, and .tofu files that hide .tf files, working as they do.
    const name = path.basename(file);
    files.set(name, splice(wholeOf(range.file), edits));
    const declarations = moved.map((block) => declaration(block, isJson));
    files.set(`${RELAY.folder}/${name}`, isJson ? `{${declarations.join()}}` : declarations.join('\n'));
    for (const { labels, body } of moved) {
      const setting = body.attributes.get('ephemeral');
      if (setting) ephemeral.set(labels[0] ?? '', `ephemeral = ${textOf(setting.expression.range)}`);
    }
  }

  const each = (line: (name: string, value: Value) => string): string =>
    [...variables].map(([name, value]) => `${line(name, value)}\n`).join('');
  files.set(
    `${RELAY.folder}/${RELAY.name}.tf`,
    each((name) => `output "${name}" {\nvalue = var.${name}\n${ephemeral.get(name) ?? ''}\n}`),
  );
  // The values stand apart from the call, which is the line that an error would quote.
  files.set(
    `${RELAY.name}.tf`,
    `locals {\n${RELAY.name}_folder = ${hclString(folder)}\n` +
      `${RELAY.name} = {\n${each((name, value) => `"${name}" = ${expressionOf(value)}`)}}\n}\n` +
      `module "${RELAY.name}" {\nsource = "./${RELAY.folder}"\n` +
      `${each((name) => `${name} = local.${RELAY.name}.${name}`)}}\n`,
  );
  return files;
}

function expressionOf(value: Value): string {
  if (isWhollyKnown(value)) return asParsedText(value);
  if (isSequence(value)) return `[${value.items.map(expressionOf).join()}]`;
  if (!isMapping(value)) return UNKNOWN;
  return `{${[...value.entries].map(([key, item]) => `${hclString(key)}=${expressionOf(item)}`).join()}}`;
}

function redirected(
  { root, path: [name = ''], range: { start, end } }: Reference,
  variables: Entries,
  absolute: ReadonlySet<number>,
): Edit | undefined {
  if (root === 'var' && variables.has(name))
    return { start, end: start + root.length, text: `module.${RELAY.name}` };
  return root === 'path' && (name === 'cwd' || absolute.has(start))
    ? { start, end, text: REAL_FOLDER }
    : undefined;
}

/** Where the expression begins that gives the first part of each `abspath()`'s argument. */
function startsOfAbsolutePaths(body: Pick<Body, 'attributes' | 'blocks'>): Set<number> {
  const starts = new Set<number>();
  for (const call of descendantsOf(expressionsIn(body))) {
    const argument = call.kind === 'call' && call.name === 'abspath' ? call.args[0] : undefined;
    const part = argument?.kind === 'template' ? argument.parts[0] : undefined;
    const first = part?.kind === 'interpolation' ? part.expression : argument;
    if (first) starts.add(first.range.start);
  }
  return starts;
}

function emptied({ labels: [name], body, range }: Block, isJson: boolean): Edit {
  const replaced = isJson ? body.range : range;
  const text = isJson ? '{"default":null}' : `variable "${name}" { default = null }`;
  return { ...replaced, text: text + textOf(replaced).replace(/[^\n]/g, '') };
}

/** Without the validations that look beyond the variable, at what the relay does not have. */
function declaration({ labels: [name], body, range }: Block, isJson: boolean): string {
  const looksBeyond = (uses: readonly Reference[]): boolean =>
    uses.some(({ root, path: [first] }) => root !== 'var' || first !== name);
  if (!isJson) {
    const dropped = body.blocks.filter((block) => looksBeyond(referencesIn(block.body)));
    const removals = dropped.map((block) => ({ ...block.range, text: '' }));
    return `${splice(range, removals)}\n`;
  }
  const rules = body.attributes.get('validation')?.expression;
  const edits = rules && looksBeyond(references(rules)) ? [{ ...rules.range, text: '[]' }] : [];
  return `"variable":{"${name}":${splice(body.range, edits)}}`;
}
