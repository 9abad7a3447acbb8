// Engines give their errors no codes. So what is read here words a message or picks the next attempt at a plan, and
// only an exit code says whether a plan has failed.
import { stripVTControlCharacters } from 'node:util';
import { jsonIfValid } from '../support/fs/record.ts';

/** One error that an engine has reported. */
export interface EngineError {
  readonly title: string;
  /** On one line, without the quoted code and its values. */
  readonly detail: string;
  /** Of the resource or data source that it is about. */
  readonly address?: string;
  /** From the folder that the engine ran in. */
  readonly file?: string;
  readonly line?: number;
  readonly code?: string;
}

interface JsonDiagnostic {
  readonly severity?: string;
  readonly summary?: string;
  readonly detail?: string;
  readonly address?: string;
  readonly range?: { readonly filename?: string; readonly start?: { readonly line?: number } };
  readonly snippet?: { readonly code?: string };
}

/** What an engine printed, without its colours and the frame that it draws around a diagnostic. */
export const withoutFrame = (text: string): string =>
  stripVTControlCharacters(text).replace(/^│ ?|^[╷╵]$/gm, '');

/** The errors in what an engine printed: its diagnostics under `-json`, and otherwise their fixed layout. */
export function engineErrorsIn(lines: readonly string[]): EngineError[] {
  const text = withoutFrame(lines.join('\n'));
  const printed = text.split(/^(?=Error: |Warning: )/m).filter((part) => part.startsWith('Error: '));
  return [...lines.flatMap(fromJson), ...printed.map(fromText)];
}

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

function fromJson(line: string): EngineError[] {
  const message = line.startsWith('{')
    ? (jsonIfValid(line) as { diagnostic?: JsonDiagnostic } | undefined)
    : {};
  const { severity, summary = '', detail = '', address, range, snippet } = message?.diagnostic ?? {};
  if (severity !== 'error') return [];
  const place = { file: range?.filename, line: range?.start?.line, code: snippet?.code };
  return [{ title: summary, detail: oneLine(detail), address, ...place }];
}

function fromText(text: string): EngineError {
  const [heading = '', ...paragraphs] = text.split(/\n\n/);
  // The place, the code and its values are indented, and the detail is not.
  const start = paragraphs.findIndex((paragraph) => /^\S/.test(paragraph));
  const context = (start < 0 ? paragraphs : paragraphs.slice(0, start)).join('\n');
  const [, file, line] = /^ {2}on (.+?) line (\d+)[,:]/m.exec(context) ?? [];
  return {
    title: oneLine(heading.slice('Error: '.length)),
    detail: start < 0 ? '' : oneLine(paragraphs.slice(start).join(' ')),
    address: /^ {2}with (.+),$/m.exec(context)?.[1],
    file,
    line: line === undefined ? undefined : Number(line),
    code: /^ *\d+: (.*)$/m.exec(context)?.[1],
  };
}
