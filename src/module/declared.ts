import type { Block } from '../hcl/syntax/ast.ts';
import { readHcl } from '../hcl/syntax/read.ts';
import { ifValid } from '../support/diagnostic.ts';
import { type SourceFile, textOf } from '../support/source.ts';
import { blocksOf, moduleFilesIn } from './files.ts';

/** The addresses that a module's own files have a block for. */
export interface Declared {
  /** Its resources, data sources and module calls. */
  readonly blocks: ReadonlySet<string>;
  /** Those that a `moved` or a `removed` block takes over. */
  readonly former: ReadonlySet<string>;
}

/** The block in the root module that an address belongs to: `module.m` for `module.m[0].a.b`. */
export const rootBlockOf = (address: string): string =>
  /^(data\.)?[^.]+\.[^.[]+/.exec(address)?.[0] ?? address;

/** Undefined if a file does not parse. */
export function declaredIn(folder: string, generated: readonly SourceFile[] = []): Declared | undefined {
  const blocks = ifValid(() =>
    [...moduleFilesIn(folder).map(readHcl), ...generated].flatMap((file) => blocksOf(file)),
  );
  return (
    blocks && { blocks: new Set(blocks.flatMap(addressOf)), former: new Set(blocks.flatMap(formerAddressOf)) }
  );
}

function addressOf({ type, labels }: Block): string[] {
  if (type === 'resource') return [labels.join('.')];
  return type === 'data' || type === 'module' ? [[type, ...labels].join('.')] : [];
}

function formerAddressOf({ type, body }: Block): string[] {
  const from = ['moved', 'removed'].includes(type) ? body.attributes.get('from')?.expression : undefined;
  return from ? [rootBlockOf(from.kind === 'string' ? from.value : textOf(from.range))] : [];
}
