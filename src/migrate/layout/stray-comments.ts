import path from 'node:path';
import { readSource } from '../../support/fs/files.ts';
import { remember } from '../../support/memo.ts';
import { textOf } from '../../support/source.ts';
import { forAnyEnv } from '../fold/comments.ts';
import type { Fold } from '../share/set.ts';
import {
  type Changes,
  type Content,
  type EnvCopy,
  foldedBackendFiles,
  foldedVarFiles,
  originOf,
} from '../model/env-copy.ts';
import { commentParagraphsIn, commentsIn, fileOf } from '../model/syntax.ts';

const squeezed = (text: string): string => text.replace(/\s+/g, '');
const textIn = (content: Content | undefined): string => (content && 'text' in content ? content.text : '');

/**
 * Keeps the comments that belonged to nothing that remains, such as a backend or the end of a file. They end the
 * module's file if every copy has them there, `rootFile` if every folder has them, and otherwise their unit's file.
 */
export function keepStrayComments(
  changes: Changes,
  originals: readonly EnvCopy[],
  folds: readonly Fold[],
  rootFile: string,
): void {
  const isWritten = writtenIn([...changes.values()].map(textIn).join('\n'));
  const strays = new Map<string, { name: string; paragraph: string; dirs: Set<string> }>();
  for (const copy of originals) {
    const { env, items } = copy;
    const sources = copy.sharesDir ? [] : copy.sources;
    const backend = items.get('terraform.backend');
    const onBackend = commentsIn(backend ? textOf(backend.range) : '');
    const folded = [...foldedVarFiles(copy), ...foldedBackendFiles(copy)]
      .filter((file) => changes.has(file) && !changes.get(file) && !file.endsWith('.json'))
      .filter((file) => ![...changes.values()].some((each) => each && 'from' in each && each.from === file));
    for (const file of [...sources, ...folded.map((each) => readSource(each))]) {
      for (const comments of commentParagraphsIn(file.text)) {
        if (comments.every((comment) => isWritten(comment) || isWritten(forAnyEnv(comment, env)))) continue;
        const paragraph = comments.join('\n');
        const isOnBackend =
          file === backend?.range.file && comments.every((each) => onBackend.includes(each));
        const name = isOnBackend ? 'the backend block' : path.basename(file.path);
        const stray = { name, paragraph, dirs: new Set<string>() };
        remember(strays, `${name}\0${paragraph}`, () => stray).dirs.add(originOf(copy));
      }
    }
  }

  const append = (file: string, text: string): unknown =>
    changes.set(file, { text: fileOf(textIn(changes.get(file)), text) });
  for (const { name, paragraph, dirs } of strays.values()) {
    const isEverywhere = dirs.size === originals.length;
    for (const { set } of folds.toReversed()) {
      const file = path.join(set.moduleDir, name);
      if (!textIn(changes.get(file)) || !set.copies.every(({ dir }) => dirs.has(dir))) continue;
      append(file, paragraph);
      for (const { dir } of set.copies) dirs.delete(dir);
    }
    const heading = `# From ${name}:`;
    const units = folds.flatMap(({ set }) => set.copies);
    const configs = [...dirs].map((dir) =>
      path.join(units.findLast((copy) => originOf(copy) === dir)?.unitDir ?? dir, 'terragrunt.hcl'),
    );
    for (const file of isEverywhere && dirs.size > 0 ? [rootFile] : configs) {
      const headings = textIn(changes.get(file)).match(/^# From .*:$/gm);
      append(file, headings?.at(-1) === heading ? paragraph : `${heading}\n${paragraph}`);
    }
  }
}

/** It goes by lines and not by tokens, as the provider's comments are inside a heredoc by now. */
function writtenIn(text: string): (comment: string) => boolean {
  const tails = new Set<string>();
  for (const [, tail = ''] of text.matchAll(/(?:#|\/\/)(?=(.*))/g))
    tails.add(squeezed(tail)).add(squeezed(tail.replace(/^ \(.*?\) /, '')));
  const all = squeezed(text);
  return (comment) =>
    comment.startsWith('/*')
      ? all.includes(squeezed(comment))
      : tails.has(squeezed(comment.replace(/^(#|\/\/)/, '')));
}
