import path from 'node:path';
import { save } from '../run/report-file.ts';
import { type SummaryFormat, summaryFormatOf } from './options.ts';
import type { Summary } from './summary.ts';

export async function writeSummaryFiles(
  summary: Summary,
  files: readonly string[],
  cwd: string,
): Promise<void> {
  for (const file of files)
    await save(path.resolve(cwd, file), await renderSummary(summary, summaryFormatOf(file)));
}

export async function renderSummary(summary: Summary, format: SummaryFormat): Promise<string> {
  switch (format) {
    case 'json':
      return `${JSON.stringify(summary, undefined, 2)}\n`;
    case 'markdown':
      return (await import('./markdown.ts')).renderMarkdown(summary);
    case 'html':
      return (await import('./page.ts')).renderPage(summary);
  }
}
