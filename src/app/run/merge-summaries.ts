import { readdirSync } from 'node:fs';
import path from 'node:path';
import { writeSummaryFiles } from '../../report/summary-files/files.ts';
import { summaryFormatOf } from '../../report/summary/options.ts';
import { mergeSummaries } from '../../report/summary/merge.ts';
import { readSummaries } from '../../report/summary/read.ts';
import type { Summary } from '../../report/summary/summary.ts';
import { isDirectory, isFile } from '../../support/fs/files.ts';
import type { FrontEnd } from '../front-end.ts';

/** Joins the JSON summaries in these files and folders, and writes the result to each of `targets`. */
export async function mergeSummaryFiles(
  { cwd, log }: FrontEnd,
  sources: readonly string[],
  targets: readonly string[],
): Promise<Summary> {
  targets.forEach(summaryFormatOf);
  const absolute = (file: string): string => path.resolve(cwd, file);
  const written = targets.map(absolute);
  const files = sources
    .map(absolute)
    // A folder may hold the result of an earlier merge.
    .flatMap((one) => (isDirectory(one) ? jsonFilesIn(one).filter((file) => !written.includes(file)) : one));
  const summary = mergeSummaries(await readSummaries(files), log);
  await writeSummaryFiles(summary, targets, cwd);
  return summary;
}

function jsonFilesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => path.join(folder, name))
    .filter((file) => /\.json$/i.test(file) && isFile(file))
    .sort();
}
