import path from 'node:path';
import fastGlob from 'fast-glob';
import type { Expression } from '../../hcl/syntax/ast.ts';
import { childExpressions, descendantsOf } from '../../hcl/syntax/walk.ts';
import { isReadingCall } from '../../module/reads/paths.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { forwardSlashes, isWithin, relativePath } from '../../support/fs/paths.ts';
import type { Context } from '../model/context.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { attributesOf } from '../model/items.ts';
import { argumentOf } from '../model/syntax.ts';
import { askGit } from '../read/git.ts';
import { knownText, UNKNOWN } from '../read/known-values.ts';
import { holdsState } from '../read/state.ts';
import { commandsIn, type RunBlock, wordsOf } from './blocks.ts';

const OUTPUT_ARGUMENT: Readonly<Record<string, string>> = {
  'data.archive_file': 'output_path',
  'resource.archive_file': 'output_path',
  'resource.local_file': 'filename',
  'resource.local_sensitive_file': 'filename',
};
const ARCHIVE = /\.(zip|tar|tgz|gz|jar|war|whl)$/;
const REDIRECTION = /(?:>|\btee(?: -a)? )\s*["']?([^\s"'`;&|<>()]+)/g;

/**
 * The files that a run of the folder writes. Each run copies its sources afresh, so an old one among them would
 * replace what the plan built before the apply uses it.
 */
export async function productsOf(
  context: Context,
  { dir, state }: EnvCopy,
  blocks: readonly RunBlock[],
): Promise<string[]> {
  const declared = blocks.flatMap(({ block, names }) => {
    const argument = OUTPUT_ARGUMENT[`${block.type}.${block.labels[0]}`];
    const written = argument && knownText(argumentOf(block.body, argument), names);
    return written && !written.startsWith(UNKNOWN) ? path.resolve(dir, written) : [];
  });
  const commanded = commandsIn(dir, blocks).flatMap(({ cwd, text }) =>
    [
      ...wordsOf(text).filter((word) => ARCHIVE.test(word)),
      ...[...text.matchAll(REDIRECTION)].map(([, to = '']) => to),
    ]
      .filter((word) => !word.startsWith(UNKNOWN))
      .map((word) => path.resolve(cwd, word)),
  );
  const certain = declared.filter((file) => !file.includes(UNKNOWN) && isWithin(context.root, file));
  // Any other is taken for a product only if git ignores it.
  const likely = [...declared.filter((file) => ARCHIVE.test(file)), ...commanded]
    .filter((file) => isWithin(context.root, file))
    .flatMap(filesAt);
  const { ignored } = likely.length > 0 ? await askGit(context, likely) : { ignored: [] };

  const reads = new Map(blocks.flatMap((each) => readsIn(dir, each)));
  for (const file of certain.filter(isFile)) {
    const range = reads.get(file)?.range;
    if (!range) continue;
    throw new Diagnostic({
      summary: `${relativePath(context.root, file)} is written by a run, but read before that run writes it`,
      detail: 'The code reads what the last run left. A unit runs in a cache, which starts without it.',
      fix: 'Refer to the block that writes it, as in data.archive_file.NAME.output_base64sha256, and migrate again.',
      range,
    });
  }
  // What a function reads has to be there before the run, so something else builds it.
  return [...new Set([...certain, ...ignored])].filter(
    (file) => !reads.has(file) && !holdsState(state, file),
  );
}

function filesAt(file: string): string[] {
  if (!file.includes(UNKNOWN)) return isFile(file) ? [file] : [];
  const pattern = forwardSlashes(file)
    .split(UNKNOWN)
    .map((part) => part && fastGlob.posix.escapePath(part))
    .join('*');
  return fastGlob
    .sync(pattern.replace(/\*+/g, '*'), { suppressErrors: true })
    .map((each) => path.resolve(each));
}

/** The files that functions read, each with its call. */
function readsIn(dir: string, { block, names }: RunBlock): [string, Expression][] {
  return attributesOf({ node: block })
    .flatMap(({ expression }) => descendantsOf([expression]))
    .filter(isReadingCall)
    .map((call) => [path.resolve(dir, knownText(childExpressions(call)[0], names)), call]);
}
