import path from 'node:path';
import type { ConfigFile } from '../../config/load/config-file.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { isStackFile, STACK_FOLDER, STACK_NAME } from '../../config/schema/stack-schema.ts';
import { type StackPart, stackPartsOf } from '../../config/stacks/stack.ts';
import { findFiles } from '../../graph/discovery.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin } from '../../support/fs/paths.ts';
import { readRecord } from '../../support/fs/record.ts';
import type { SourceFetcher } from '../sources/fetcher.ts';
import { filesAddedTo } from './added-files.ts';
import { type Contents, STACK_RECORD, type StackRecord } from './copy.ts';
import { generatePart } from './part.ts';

const MAX_DEPTH = 32;

export interface StackSearch {
  readonly loader: ConfigLoader;
  readonly context: UnitContext;
  readonly root: string;
  /** Without one, stacks are read as they were last generated. */
  readonly fetcher?: Pick<SourceFetcher, 'fetch'>;
  /** Writes nothing. The loader sees the files as if generated, until the fetcher is disposed of. */
  readonly inMemory?: boolean;
  readonly noStackValidate?: boolean;
  /** Stacks in other folders are neither evaluated nor generated. */
  readonly takes?: (dir: string) => boolean;
  /** Is shown each stack file that could be evaluated. */
  readonly onStack?: (stack: UnitConfig) => void;
  /** Is shown each `unit` and `stack` block, with the file that has it. */
  readonly onPart?: (part: StackPart, stack: ConfigFile) => void;
  /** Is told of each stack file that cannot be expanded. With it, the search goes on to the others. */
  readonly onFailure?: (dir: string, failure: Diagnostic) => void;
}

export interface Stacks {
  /** The folder of each declared unit, with the names of its stacks and then its own. */
  readonly units: ReadonlyMap<string, readonly string[]>;
  /** Whether a folder was generated for a block that is gone. */
  readonly isOrphan: (dir: string) => boolean;
}

/** Evaluates the stack files below a folder, and generates what they declare, to any depth. */
export async function expandStacks(search: StackSearch): Promise<Stacks> {
  const { loader, context, root, fetcher } = search;
  const found = findFiles(
    root,
    (name) => name === STACK_NAME || name === STACK_RECORD,
    loader.options,
    loader.list,
  );
  found.push(...loader.newFilesBelow(root).filter(isStackFile));
  const recorded = new Set(
    found.filter((file) => !isStackFile(file) && isOwnedBelow(root, file)).map((file) => path.dirname(file)),
  );
  const declared = new Set<string>();
  const units = new Map<string, readonly string[]>();
  const expanded = new Set<string>();
  const passedOver: string[] = [];
  /** The stack files that came with a source, at its top or in a subfolder. */
  const brought: { file: string; depth: number }[] = [];
  const templates = new Set<string>();

  const expand = async (file: string, names: readonly string[], depth = 0): Promise<void> => {
    expanded.add(file);
    if (search.takes?.(path.dirname(file)) === false) return void passedOver.push(path.dirname(file));
    const config = new UnitConfig(loader, file, context);
    const parts = await config.resolve(() => stackPartsOf(config.file));
    const added = new Map<StackPart, Contents>();
    const allowsUnknown = Boolean(search.inMemory && context.skipsSlowCalls);
    for (const part of fetcher ? parts : [])
      added.set(part, await config.resolve(() => filesAddedTo(part, config.file, allowsUnknown)));
    search.onStack?.(config);
    for (const part of parts) {
      declared.add(part.dir);
      if (part.source.kind === 'local') templates.add(path.join(part.source.root, part.source.subdir));
      search.onPart?.(part, config.file);
      if (part.kind === 'unit') units.set(part.dir, [...names, ...part.address]);
      if (depth < MAX_DEPTH + Number(part.kind === 'unit')) continue;
      brought.length = 0;
      throw tooDeep(part);
    }
    if (fetcher) {
      await Promise.allSettled(parts.map(({ source }) => fetcher.fetch(source, loader.options)));
      for (const [part, files] of added) {
        const written = await generatePart(part, files, file, fetcher, search).catch((error: unknown) => {
          // The other parts do not need one whose source is not at hand.
          if (asFailure(error).problem.undecided) return [];
          throw asFailure(error).at(part.block.rangeOf('source'));
        });
        brought.push(...written.filter(isStackFile).map((inner) => ({ file: inner, depth: depth + 1 })));
      }
      loader.caches.filesMayHaveChanged();
    }
    for (const { dir, address } of parts) {
      const nested = path.join(dir, STACK_NAME);
      if (loader.kindOf(nested) === 'file') await expand(nested, [...names, ...address], depth + 1);
    }
  };
  const isOrphan = (dir: string): boolean => {
    if (recorded.size === 0 && !dir.includes(STACK_FOLDER)) return false;
    if (passedOver.some((stack) => isWithin(stack, dir))) return false;
    const boundary = ancestorsOf(dir).find(
      (above) =>
        above === root || declared.has(above) || recorded.has(above) || path.basename(above) === STACK_FOLDER,
    );
    return boundary !== undefined && boundary !== root && !declared.has(boundary) && isWithin(root, dir);
  };
  const start = (file: string, depth = 0): Promise<void> =>
    expand(file, [], depth).catch((error: unknown) => {
      if (!search.onFailure) throw error;
      search.onFailure(path.dirname(file), asFailure(error));
    });
  // A stack comes before those that it may have generated.
  for (const file of found.filter(isStackFile).sort((a, b) => a.length - b.length)) {
    if (
      expanded.has(file) ||
      isOrphan(path.dirname(file)) ||
      (!isFile(file) && !loader.unsavedFiles().includes(file))
    )
      continue;
    await start(file);
    for (let next = brought.pop(); next; next = brought.pop())
      if (!expanded.has(next.file) && !templates.has(path.dirname(next.file)))
        await start(next.file, next.depth);
  }
  return { units, isOrphan };
}

/** The folder of the outermost stack file that has generated this folder, or else the folder itself. */
export function stackHomeOf(dir: string): string {
  const homes = ancestorsOf(dir).flatMap((above) => {
    if (path.basename(above) === STACK_FOLDER) return path.dirname(above);
    const owner = readRecord<StackRecord>(path.join(above, STACK_RECORD))?.owner;
    return owner === undefined ? [] : path.dirname(path.resolve(above, owner));
  });
  return homes.at(-1) ?? dir;
}

function isOwnedBelow(root: string, record: string): boolean {
  const owner = readRecord<StackRecord>(record)?.owner;
  return owner !== undefined && isWithin(root, path.resolve(path.dirname(record), owner));
}

function tooDeep({ block }: StackPart): Diagnostic {
  return new Diagnostic({
    summary: `Stacks are nested more than ${MAX_DEPTH} deep`,
    fix: 'Check whether this stack has itself as a source, directly or through others.',
    range: block.rangeOf('source'),
  });
}
