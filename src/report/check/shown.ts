import path from 'node:path';
import type { Finding } from '../../check/finding.ts';
import type { Note } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { positionOf, type SourceFile, type SourceRange } from '../../support/source.ts';
import { reportPathShortener } from '../paths.ts';
import { affectsLine, printable, printableLines } from '../text.ts';

/** A finding whose files, units and text name no folder of this machine. */
export interface ShownFinding extends Finding {
  /** Where a code host can show it: its own place, or else the nearest one that is in the repository. */
  readonly anchor?: SourceRange;
}

/** Lines and columns count from 1, columns in UTF-16 units. The end is exclusive. */
interface Region {
  readonly startLine: number;
  readonly startColumn: number;
  readonly endLine: number;
  readonly endColumn: number;
}

/** Returns a function that makes a finding's paths relative to `base`. */
export function shownFrom(base: string, cacheDir: string | undefined): (finding: Finding) => ShownFinding {
  const shorten = reportPathShortener(base);
  const nameOf = (file: string): string => {
    if (!path.isAbsolute(file)) return file;
    return cacheDir && isWithin(cacheDir, file)
      ? `<fetched module>/${path.basename(file)}`
      : relativePath(base, file);
  };
  const files = new Map<SourceFile, SourceFile>();
  const renamed = (range: SourceRange | undefined): SourceRange | undefined =>
    range && {
      ...range,
      file: remember(files, range.file, () => ({
        path: nameOf(range.file.path),
        original: range.file.original,
        get text() {
          return range.file.text;
        },
      })),
    };
  return (finding) => {
    const { summary, detail, fix } = finding.problem;
    const range = renamed(finding.problem.range);
    const notes = (finding.problem.notes ?? []).map((note) => ({
      message: shorten(note.message),
      range: renamed(note.range),
    }));
    const places = [range, ...notes.map((note) => note.range)];
    return {
      ...finding,
      problem: {
        summary: shorten(summary),
        detail: detail && shorten(detail),
        fix: fix && shorten(fix),
        range,
        notes,
      },
      units: finding.units.map(nameOf),
      anchor:
        places.find(isInRepository) ?? renamed(configOf(finding.units.find((unit) => isWithin(base, unit)))),
    };
  };
}

function configOf(unit: string | undefined): SourceRange | undefined {
  if (unit === undefined) return undefined;
  const file = path.join(unit, 'terragrunt.hcl');
  return { file: { path: isFile(`${file}.json`) ? `${file}.json` : file, text: '' }, start: 0, end: 0 };
}

/** For a place in a shown finding, where a name in angle brackets is not a path. */
export const isInRepository = (range: SourceRange | undefined): range is SourceRange =>
  range !== undefined && !/^(<|\.\.\/)/.test(range.file.path);

export function regionOf(range: SourceRange): Region {
  const last = Math.max(range.start, range.end);
  const [start, end] = [positionOf(range), positionOf({ ...range, start: last })];
  return {
    startLine: start.line,
    startColumn: range.start - start.lineStart + 1,
    endLine: end.line,
    endColumn: last - end.lineStart + 1,
  };
}

export const noteText = ({ message, range }: Note): string =>
  range ? `${printable(range.file.path)}:${positionOf(range).line}: ${message}` : message;

/** All that follows a finding's summary, as plain lines. */
export function explanationOf({ problem: { detail, fix, notes = [] }, units }: ShownFinding): string[] {
  const affects = units.length > 0 && affectsLine(units);
  return [detail, ...notes.map(noteText), affects, fix && `Fix: ${fix}`].flatMap((text) =>
    text ? printableLines(text.trimEnd()) : [],
  );
}
