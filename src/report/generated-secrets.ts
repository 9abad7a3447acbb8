import { parseTolerantly } from '../hcl/syntax/parser.ts';
import { descendantsOf, expressionsIn, references } from '../hcl/syntax/walk.ts';
import { remember } from '../support/memo.ts';
import type { SourceFile } from '../support/source.ts';

const WRITTEN_BY_A_STACK = /(^|[\\/])terragrunt\.(values|autoinclude(\.stack)?)\.hcl$/;

const shown = new WeakMap<SourceFile, string>();

/** A file's text, with stars for the sensitive values that a stack has spelled out in it. Offsets stay true. */
export function textToShow(file: SourceFile): string {
  return WRITTEN_BY_A_STACK.test(file.path) ? remember(shown, file, () => withStars(file)) : file.text;
}

function withStars(file: SourceFile): string {
  return descendantsOf(expressionsIn(parseTolerantly(file).body))
    .flatMap((part) => (part.kind === 'call' && part.name === 'sensitive' ? part.args : []))
    .filter((argument) => references(argument).length === 0)
    .reduce(
      (text, { range: { start, end } }) =>
        text.slice(0, start) + text.slice(start, end).replace(/[^\r\n]/g, '*') + text.slice(end),
      file.text,
    );
}
