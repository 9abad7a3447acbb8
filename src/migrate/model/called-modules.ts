import path from 'node:path';
import type { Block } from '../../hcl/syntax/ast.ts';
import { toHcl } from '../../hcl/syntax/write.ts';
import { installedModules, moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { localSourceOf } from '../../module/module.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { EnvCopy, Input } from './env-copy.ts';
import { blockOf } from './items.ts';
import { argumentOf, constantOf } from './syntax.ts';

/** Undefined if a file does not parse. */
export const blocksIn = (folder: string | undefined): Block[] | undefined =>
  ifValid(() => (folder ? moduleFilesIn(folder) : []).flatMap((file) => parseModuleFile(file).blocks));

/** Where the last `init` of the copy has put a module, by the names of the calls that lead to it. */
export const installedFolder = ({ dir }: EnvCopy, key: string): string | undefined =>
  ifValid(() => installedModules(dir, path.join(dir, '.terraform')).get(key));

/** The code that a call of the copy runs, if it is at hand. A source that leaves the copy starts in `moduleDir` by now. */
export function calledFolder(call: Block, copy: EnvCopy, moduleDir: string): string | undefined {
  const source = localSourceOf(call);
  if (!source) return installedFolder(copy, call.labels[0] ?? '');
  return path.resolve(source.startsWith('../') ? moduleDir : copy.dir, source);
}

/**
 * What a module call gets for an argument that it leaves out. Only for a local module, as a remote one's default may
 * change with its version, and only a string, number or bool, whose type a variable cannot change.
 */
export function callDefault(
  copy: EnvCopy,
  moduleDir: string,
  address: string,
  name: string,
): Input | undefined {
  const call = blockOf(copy.items.get(address));
  if (!call || !localSourceOf(call)) return undefined;
  const blocks = blocksIn(calledFolder(call, copy, moduleDir)) ?? [];
  const [declared, ...overrides] = blocks.filter(
    ({ type, labels }) => type === 'variable' && labels[0] === name,
  );
  const value = overrides.length === 0 ? constantOf(argumentOf(declared?.body, 'default')) : undefined;
  return value && /^(string|number|bool)$/.test(value.kind) ? { value, code: toHcl(value) } : undefined;
}
