import type { SourceFile, SourceRange } from '../source.ts';

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The text of the range with the edits that lie in it, which must not overlap. */
export function splice({ file, start, end }: SourceRange, edits: readonly Edit[]): string {
  let text = '';
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < start || edit.end > end) continue;
    text += file.text.slice(start, edit.start) + edit.text;
    start = edit.end;
  }
  return text + file.text.slice(start, end);
}

export const wholeOf = (file: SourceFile): SourceRange => ({ file, start: 0, end: file.text.length });
