import { parse } from 'csv-parse/sync';
import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import { spend } from '../eval/steps.ts';
import { quote } from '../values/quote.ts';
import { STRING } from '../values/type.ts';
import { listValue, objectValue, stringValue, type Value } from '../values/value.ts';
import { occurrences, refuse } from './result.ts';

/** One object for each row, with the first row's names as keys. */
export function fromCsv(text: string): Value {
  spend(text.length / 4 + 14 * occurrences(text, '\n') + 3 * occurrences(text, ','));
  const rows = readRows(text);
  const header = rows.shift() ?? refuse('The CSV text has no header row');
  const names = header.map((name) => name.normalize());
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.has(name) || !seen.add(name));
  if (repeated !== undefined) refuse(`The CSV header names the column ${quote(repeated)} twice`);
  return listValue(
    { kind: 'object', attributes: new Map(names.map((name) => [name, STRING])) },
    rows.map((row) =>
      objectValue(new Map(names.map((name, index) => [name, stringValue(row[index] ?? '')]))),
    ),
  );
}

function readRows(text: string): string[][] {
  try {
    return parse(text.replace(/\r(?=\n|$)/g, ''), { record_delimiter: '\n', skip_empty_lines: true });
  } catch (error) {
    throw new Diagnostic({ summary: 'The text is not valid CSV', detail: messageOf(error) });
  }
}
