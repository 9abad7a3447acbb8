import path from 'node:path';
import type { Block } from '../../hcl/syntax/ast.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { readHcl } from '../../hcl/syntax/read.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { isSequence } from '../../hcl/values/value.ts';
import { evaluateConstant } from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { splice, wholeOf } from '../../support/text/edits.ts';
import { writeWhole } from '../../support/fs/record.ts';
import { LOCK_FILE } from '../init-record.ts';

export interface LockedProvider {
  /** `HOST/NAMESPACE/TYPE/VERSION`. */
  readonly release: string;
  readonly hashes: readonly string[];
}

/** Sorted. None if the file is missing or broken, which is for the engine to say. */
export function lockedProviders(workdir: string): LockedProvider[] {
  return (ifValid(() => parseHcl(readHcl(path.join(workdir, LOCK_FILE))).blocks.map(providerIn)) ?? [])
    .filter(({ release }) => /^(\w[\w.:+-]*\/){3}\w[\w.+-]*$/.test(release))
    .sort((a, b) => (a.release < b.release ? -1 : 1));
}

/**
 * For a package from its cache, an engine records that package's checksum alone. This adds the rest that its download
 * brought, which other platforms need, in the engine's own layout.
 */
export function completeLockFile(workdir: string, downloaded: readonly LockedProvider[]): void {
  const file = path.join(workdir, LOCK_FILE);
  const body = ifValid(() => parseHcl(readHcl(file)));
  if (!body) return;
  const edits = body.blocks.flatMap((block) => {
    const own = ifValid(() => providerIn(block));
    const range = block.body.attributes.get('hashes')?.expression.range;
    const complete = downloaded.find(({ release }) => release === own?.release)?.hashes;
    if (!range || !complete || !own?.hashes.every((hash) => complete.includes(hash))) return [];
    const lines = complete.map((hash) => `    ${hclString(hash)},\n`);
    return { ...range, text: `[\n${lines.join('')}  ]` };
  });
  const text = splice(wholeOf(body.range.file), edits);
  if (text !== body.range.file.text) writeWhole(file, text);
}

function providerIn({ labels: [address], body }: Block): LockedProvider {
  const texts = (name: string): string[] => {
    const expression = body.attributes.get(name)?.expression;
    const value = expression && evaluateConstant(expression);
    const items = value && isSequence(value) ? value.items : [value];
    return items.flatMap((item) => (item?.kind === 'string' ? item.value : []));
  };
  return { release: `${address}/${texts('version').join()}`, hashes: texts('hashes').sort() };
}
