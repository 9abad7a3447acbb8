import schema from '../../../docs/summary.schema.json';
import { Diagnostic } from '../../support/diagnostic.ts';
import { readText } from '../../support/fs/files.ts';
import { jsonIfValid, RecordFormat } from '../../support/fs/record.ts';
import { memberOf } from '../../support/member-of.ts';
import type { Summary } from './summary.ts';

const FORMAT = new RecordFormat<Summary>({ version: schema.properties.version.const });

export async function readSummaries(
  files: readonly string[],
  purpose = 'can be merged',
): Promise<Map<string, Summary>> {
  const texts = new Map(files.map((file) => [file, readText(file)]));
  return parseSummaries(texts, purpose, 'Name only files that --summary-file wrote as .json.');
}

/** Takes texts by their names. The formats trust what the schema promises, so nothing is read without it. */
export async function parseSummaries(
  texts: ReadonlyMap<string, string>,
  purpose: string,
  usualFix: string,
): Promise<Map<string, Summary>> {
  const { default: Ajv } = await import('ajv');
  const fitsSchema = new Ajv().compile<Summary>(schema);
  const read = (file: string, text: string): Summary => {
    const refusal = (detail: string, fix = usualFix): Diagnostic =>
      new Diagnostic({ summary: `${file} is not a summary that ${purpose}`, detail, fix });
    const data = jsonIfValid(text.replace(/^\uFEFF/, ''));
    if (data === undefined) throw refusal('It is not JSON, or it was cut short.');
    if (FORMAT.isFromLaterRelease(data) && memberOf(data, 'units'))
      throw refusal('A later release wrote it.', 'Use the same release of Terrafold on every machine.');
    if (fitsSchema(data)) return data;
    const [error] = fitsSchema.errors ?? [];
    throw refusal(`${error?.instancePath || 'It'} ${error?.message}.`);
  };
  return new Map([...texts].map(([file, text]) => [file, read(file, text)]));
}
