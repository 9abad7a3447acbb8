import path from 'node:path';
import type { Attribute, Body } from '../../hcl/syntax/ast.ts';
import { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import { NULL, type Value } from '../../hcl/values/value.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { Memo, remember } from '../../support/memo.ts';
import type { ConfigFile } from './config-file.ts';

export function localsBlockOf({ blocks }: Body): Body | undefined {
  return blocks.find(({ type }) => type === 'locals')?.body;
}

const NO_LOCALS: ReadonlyMap<string, Attribute> = new Map();
const declarations = new WeakMap<Body, ReadonlyMap<string, Attribute>>();

/** Like the keys of any object, their names have their accents joined (Unicode NFC). */
function localsIn(body: Body): ReadonlyMap<string, Attribute> {
  const block = localsBlockOf(body);
  if (!block) return NO_LOCALS;
  return remember(
    declarations,
    block,
    () => new Map([...block.attributes].map(([name, local]) => [name.normalize(), local])),
  );
}

/** A file's locals, each evaluated when it is first read. */
export function localsOf(file: ConfigFile): LazyEntries {
  const declared = localsIn(file.body);
  let values: Map<string, Memo<Value>> | undefined;
  const read = (name: string): Value => {
    const local = declared.get(name);
    if (!local) return NULL;
    return remember((values ??= new Map<string, Memo<Value>>()), name, () => {
      const step = { name: `local.${name}`, range: local.nameRange };
      return new Memo(() => file.evaluate(local.expression), step);
    }).get();
  };
  return new LazyEntries(declared, read, (name) => explainForeignLocal(file, name));
}

/** People expect locals to pass between a unit and the files it includes. They do not. */
function explainForeignLocal(file: ConfigFile, name: string): Problem | undefined {
  const relatives = [
    ...file.includes().map((include) => include.file),
    ...(file.includer ? [file.includer] : []),
  ];
  const owner = relatives.find(({ body }) => localsIn(body).has(name));
  if (!owner) return undefined;
  return {
    summary: `local.${name} is not defined in ${path.basename(file.path)}`,
    detail:
      'Locals belong to the file that defines them. They do not pass through an include in either direction.',
    fix: owner === file.includer ? readFromSharedFile(name) : readFromInclude(file, owner, name),
    notes: [
      { message: `A local named ${name} is defined here`, range: localsIn(owner.body).get(name)?.nameRange },
    ],
  };
}

function readFromSharedFile(name: string): string {
  return [
    `Define ${name} in the locals of an env.hcl in a folder above the unit, and read it in this file:`,
    '',
    '  locals {',
    `    ${name} = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.${name}`,
    '  }',
  ].join('\n');
}

function readFromInclude(file: ConfigFile, owner: ConfigFile, name: string): string {
  const label = file.includes().find((include) => include.file === owner)?.name;
  const location = isWithin(path.dirname(owner.path), path.dirname(file.dir))
    ? `find_in_parent_folders(${JSON.stringify(path.basename(owner.path))})`
    : JSON.stringify(relativePath(file.dir, owner.path));
  return [
    `Set expose = true in the include block and write include.${label ? `${label}.` : ''}locals.${name}, or read the file:`,
    '',
    `  read_terragrunt_config(${location}).locals.${name}`,
  ].join('\n');
}
