import path from 'node:path';
import { save } from '../save.ts';
import { jsonText } from '../text.ts';
import { type SummaryFormat, summaryFormatOf } from '../summary/options.ts';
import type { Summary } from '../summary/summary.ts';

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
      return jsonText(summary);
    case 'markdown':
      return (await import('./markdown.ts')).renderMarkdown(summary);
    case 'html':
      return (await import('./page.ts')).renderPage(summary);
  }
}
