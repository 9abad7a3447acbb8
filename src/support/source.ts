export interface SourceFile {
  /** Absolute, or a label such as `<filter>` for text that came from no file. */
  readonly path: string;
  readonly text: string;
  /** For a text with stars in place of a secret: the file as it is, which has the same lines. */
  readonly original?: SourceFile;
}

/** Offsets are UTF-16 indexes into the file's text; `end` is exclusive. */
export interface SourceRange {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

interface SourcePosition {
  /** Counted from 1. */
  readonly line: number;
  /** The offset at which that line starts. */
  readonly lineStart: number;
}

/** One file may have thousands of places to report. */
const lineStarts = new WeakMap<SourceFile, number[]>();

export function positionOf({ file: shown, start }: SourceRange): SourcePosition {
  const file = shown.original ?? shown;
  let starts = lineStarts.get(file);
  if (!starts) {
    starts = [0, ...Array.from(file.text.matchAll(/\n/g), ({ index }) => index + 1)];
    lineStarts.set(file, starts);
  }
  let [low, high] = [0, starts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= start) low = middle;
    else high = middle;
  }
  return { line: low + 1, lineStart: starts[low] ?? 0 };
}

export function textOf({ file, start, end }: SourceRange): string {
  return file.text.slice(start, end);
}

/** The line, counted from 1, that holds an offset. */
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;
