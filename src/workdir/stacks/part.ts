import { rmSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_NAMES, type ConfigLoader } from '../../config/load/loader.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import type { SourceAddress } from '../../config/sources/address.ts';
import { refuseCatalogSource } from '../../config/sources/catalog.ts';
import type { StackPart } from '../../config/stacks/stack.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { positionOf } from '../../support/source.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { describeSource, requireSubdir } from '../sources/folder.ts';
import { staleFilesOf } from './added-files.ts';
import { redirectCatalogSources, type StackFetcher } from './catalog.ts';
import { type Contents, readContents, sourceMarkOf, writeContents } from './copy.ts';
import type { StackSearch } from './generate.ts';

/** Copies the source of one `unit` or `stack` block of the stack file `owner`, with the `added` files. Gives all their paths. */
export async function generatePart(
  part: StackPart,
  added: Contents,
  owner: string,
  fetcher: StackFetcher,
  search: StackSearch,
): Promise<string[]> {
  const { kind, block, dir } = part;
  const source = search.inMemory ? sourceOnDisk(part.source, owner, search.loader) : part.source;
  const { options } = search.loader;
  const root = await fetcher.fetch(source, options);
  requireSubdir(root, source.subdir, describeSource(source));
  const from = path.join(root, source.subdir);
  if (isWithin(realPath(dir), realPath(from)))
    throw new Diagnostic({
      summary: `"${block.name}" would be generated over its own source`,
      fix: 'Give it another path.',
    });
  const contents = readContents(from, dir, source.kind === 'local' ? undefined : root);
  const expected = kind === 'unit' ? CONFIG_NAMES : [STACK_NAME];
  const validates = part.validates && !search.noStackValidate && !block.bool('no_dot_terragrunt_stack');
  if (validates && !expected.some((name) => contents.has(name))) {
    throw new Diagnostic({
      summary: `The source of ${kind} "${block.name}" has no ${expected.at(-1)}`,
      fix: `Name the folder that holds the ${kind}, or set no_validation = true.`,
    });
  }
  if (options.noCas) refuseCatalogSource(block);
  await redirectCatalogSources(part, { source, from, contents }, fetcher, search).catch((error: unknown) => {
    throw source.kind === 'local' ? error : inFetchedCatalog(asFailure(error), root, source);
  });
  for (const [name, file] of added) contents.set(name, file);
  const stale = staleFilesOf(part, contents);
  if (search.inMemory) {
    for (const file of stale) search.loader.assumed.remove(file);
    for (const [name, { bytes }] of contents) {
      search.loader.assumed.add(
        path.join(dir, name),
        added.has(name) ? { text: bytes.toString() } : { original: path.join(from, name) },
      );
    }
  } else {
    // A stop leaves no part half written.
    await admitSignals(true);
    options.log('debug', `Generating ${kind} ${block.name} in ${relativePath(search.root, dir)}`);
    for (const file of stale) rmSync(file);
    writeContents(dir, contents, owner, sourceMarkOf(part));
  }
  return [...contents.keys()].map((name) => path.join(dir, name));
}

/** The fetched copy is gone by the time that the user reads this, so the file is named as the catalog has it. */
function inFetchedCatalog(failure: Diagnostic, root: string, source: SourceAddress): Diagnostic {
  const { range, ...problem } = failure.problem;
  if (!range || !isWithin(root, range.file.path)) return failure;
  const place = `${relativePath(root, range.file.path)}:${positionOf(range).line}`;
  const where = `See ${place} in ${describeSource(source)}.`;
  return new Diagnostic({ ...problem, detail: [problem.detail, where].filter(Boolean).join(' ') });
}

/** A stack that is generated only in memory still has the folders that it brings along in its template. */
function sourceOnDisk(source: SourceAddress, owner: string, loader: ConfigLoader): SourceAddress {
  const copy = path.dirname(owner);
  if (source.kind !== 'local' || !isWithin(copy, source.root)) return source;
  const template = path.dirname(loader.originalOf(owner));
  return { ...source, root: path.join(template, relativePath(copy, source.root)) };
}
