import path from 'node:path';
import { LOCAL } from '../../backends/local/local.ts';
import { backendType } from '../../backends/registry.ts';
import type { Block } from '../../hcl/syntax/ast.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { isOverride, moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { readBytes, readSource } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import type { EnvCopy, Remark, State } from '../model/env-copy.ts';
import { itemsOf } from '../model/items.ts';
import { argumentOf, constantOf, keysOf, stringIn } from '../model/syntax.ts';
import { knownNames, knownText, namesKnownIn, UNKNOWN } from '../read/known-values.ts';
import { foldersBelow } from '../read/root-modules.ts';
import { localFileOf } from '../read/state.ts';

/** A `terraform_remote_state` block anywhere below the working folder. */
export interface StateReader {
  /** Its address and its file. */
  readonly name: string;
  readonly dir: string;
  /** False only where its settings rule the state out. */
  readonly mayRead: (state: State) => boolean;
}

const READER = 'terraform_remote_state';

/** `rootModules` are the folders in which a relative path starts. A module's or a unit's starts elsewhere. */
export function stateReaders(
  root: string,
  copies: readonly EnvCopy[],
  rootModules: readonly string[],
): StateReader[] {
  return foldersBelow(root).flatMap((dir) => {
    const files = moduleFilesIn(dir).filter((file) => readBytes(file).includes(READER));
    if (files.length === 0) return [];
    const copy = copies.find((each) => each.dir === dir);
    const names = copy ? namesKnownIn(copy) : localsIn(dir);
    const start = copy || rootModules.includes(dir) ? dir : undefined;
    return files.flatMap((file): StateReader[] => {
      const shown = relativePath(root, file);
      const blocks = ifValid(() => parseModuleFile(file).blocks);
      if (!blocks) return [{ name: `${shown}, which does not parse,`, dir, mayRead: () => true }];
      return blocks
        .flatMap((block) => (block.type === 'check' ? block.body.blocks : block))
        .filter(({ type, labels }) => type === 'data' && labels[0] === READER)
        .map((block) => ({
          name: `data.${block.labels.join('.')} in ${shown}`,
          dir,
          mayRead: (state) => mayRead(block, names, start, state),
        }));
    });
  });
}

/** A folder that stays would find nothing where a local state was. */
export function remarkOnReaders(
  root: string,
  readers: readonly StateReader[],
  units: readonly EnvCopy[],
  remark: Remark,
): void {
  for (const { name, mayRead } of readers.filter(({ dir }) => !units.some((unit) => unit.dir === dir))) {
    for (const { state, newState } of units.filter((unit) => !unit.addresses)) {
      const [from, to] = [localFileOf(state), localFileOf(newState)];
      if (from && to && from !== to && mayRead(state))
        remark(
          `${name} may read ${relativePath(root, from)}, which moves to ${relativePath(root, to)}. Change its path.`,
        );
    }
  }
}

/** We don't know what a folder that stays is run with, so its variables may hold anything. */
function localsIn(dir: string): Entries {
  const files = moduleFilesIn(dir);
  if (files.some((file) => isOverride(path.basename(file)))) return new Map();
  const items = ifValid(() =>
    itemsOf(files.filter((file) => !file.endsWith('.json')).map((file) => readSource(file))),
  );
  return knownNames(new Map([...(items ?? [])].filter(([address]) => address.startsWith('local.'))));
}

function mayRead({ body }: Block, names: Entries, start: string | undefined, state: State): boolean {
  const type = stringIn(constantOf(argumentOf(body, 'backend'), names));
  if (type !== undefined && type !== state.type) return false;
  const config = argumentOf(body, 'config');
  const written = config && keysOf(config);
  if (!written) return true;
  if (state.type !== LOCAL) {
    return (backendType(state.type).locationKeys ?? []).every((key) => {
      const [given, real] = [written.get(key), stringIn(state.settings.get(key))];
      if (!given || real === undefined) return true;
      const trimmed = knownText(given, names).replace(/^\/+|\/+$/g, '');
      return patternOf(trimmed, '^').test(real.replace(/^\/+|\/+$/g, ''));
    });
  }
  const [given, file = ''] = [written.get('path'), localFileOf(state)];
  if (!given) return true;
  const known = knownText(given, names);
  if (start && !known.includes(UNKNOWN)) return path.resolve(start, known) === file;
  // All that counts is what follows the last step up.
  return patternOf(known.replace(/^(.*\/)?\.\.?\//s, ''), '').test(file);
}

const patternOf = (text: string, anchor: string): RegExp =>
  new RegExp(`${anchor}${text.split(UNKNOWN).map(escapeRegExp).join('.*')}$`, 's');
