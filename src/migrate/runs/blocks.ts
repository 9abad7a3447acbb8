import path from 'node:path';
import type { Block } from '../../hcl/syntax/ast.ts';
import { type Entries, objectValue, stringValue } from '../../hcl/values/value.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isFile, readBytes, realPath } from '../../support/fs/files.ts';
import { textOf } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { blockOf } from '../model/items.ts';
import { argumentOf, constantOf, stringIn } from '../model/syntax.ts';
import { knownNames, knownText, UNKNOWN } from '../read/known-values.ts';
import { loadedInputs } from '../read/tfvars.ts';

/** A block that a run of the folder evaluates: its own, or one of a local module that it calls. */
export interface RunBlock {
  readonly block: Block;
  /** The folder of its module. */
  readonly home: string;
  /** The values that its expressions can be told from. `path.*` is absolute. */
  readonly names: Entries;
}

export function blocksRunBy(copy: EnvCopy): RunBlock[] {
  const { dir, items } = copy;
  const at = (home: string): Entries =>
    new Map(Object.entries({ module: home, root: dir, cwd: dir }).map(([k, v]) => [k, stringValue(v)]));
  const own = new Map([...knownNames(items, loadedInputs(copy)), ['path', objectValue(at(dir))]]);
  const blocks = [...items.values()].flatMap((item): RunBlock[] => {
    const block = blockOf(item);
    return block ? [{ block, home: dir, names: own }] : [];
  });
  const seen = new Set([realPath(dir)]);
  for (const { block, home: caller } of blocks) {
    const source = block.type === 'module' && stringIn(constantOf(argumentOf(block.body, 'source')));
    if (!source || !/^\.\.?\//.test(source)) continue;
    const home = path.resolve(caller, source);
    if (seen.has(realPath(home))) continue;
    seen.add(realPath(home));
    const names = new Map([['path', objectValue(at(home))]]);
    // The engine reports a called module that does not parse.
    for (const file of moduleFilesIn(home))
      blocks.push(
        ...(ifValid(() => parseModuleFile(file))?.blocks ?? []).map((each) => ({ block: each, home, names })),
      );
  }
  return blocks;
}

export interface Command {
  readonly of: RunBlock;
  /** Where it starts. */
  readonly cwd: string;
  /** With the text of the scripts that it names. */
  readonly text: string;
}

/** By the type of a data source. */
const PROGRAM_ARGUMENTS = new Map([
  ['external', ['program']],
  ['local_command', ['command', 'arguments']],
]);
const SCRIPT = /\.(sh|bash|py|ps1|rb|js|mjs)$/;

export const wordsOf = (text: string): string[] => text.split(/[\s"'`=;&|<>(),]+/).filter(Boolean);

/** What the blocks run on this machine: `local-exec`, and the data sources that start a program. */
export function commandsIn(dir: string, blocks: readonly RunBlock[]): Command[] {
  return blocks.flatMap((of) => {
    const { block, names } = of;
    const [type = '', name] = block.labels;
    const program = name === undefined ? undefined : PROGRAM_ARGUMENTS.get(type);
    const bodies = program
      ? [block.body]
      : block.body.blocks
          .filter((inner) => inner.type === 'provisioner' && inner.labels[0] === 'local-exec')
          .map(({ body }) => body);
    return bodies.map((body) => {
      const textAt = (argument: string): string => knownText(argumentOf(body, argument), names);
      const cwd = path.resolve(dir, textAt('working_dir') || textAt('working_directory'));
      const line = (program ?? ['command']).map(textAt).join(' ');
      const scripts = wordsOf(line)
        .map((word) => path.resolve(cwd, word))
        .filter((file) => SCRIPT.test(file) && !file.includes(UNKNOWN) && isFile(file));
      return { of, cwd, text: [line, ...scripts.map((file) => readBytes(file).toString())].join('\n') };
    });
  });
}

export const codeIn = (blocks: readonly RunBlock[]): string =>
  blocks.map(({ block }) => textOf(block.range)).join('\n');
