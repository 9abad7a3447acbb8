import path from 'node:path';
import type { Finding } from '../../check/finding.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { renderProblem } from '../problem.ts';
import { count, jsonText, paletteOf } from '../text.ts';
import { annotationOf } from './github.ts';
import { findingsJson } from './json.ts';
import { shownFrom, type ShownFinding } from './shown.ts';
import { sarifLog } from './sarif.ts';

export const FINDING_FORMATS = ['text', 'json', 'sarif', 'github'] as const;
export type FindingFormat = (typeof FINDING_FORMATS)[number];

interface FindingOptions {
  readonly cwd: string;
  readonly colors: boolean;
  /** How many units were checked. */
  readonly unitCount: number;
  /** The folder that holds the fetched modules. */
  readonly cacheDir?: string;
}

/** The whole report, which ends with a newline. */
export function renderFindings(
  findings: readonly Finding[],
  format: FindingFormat,
  { cwd, colors, unitCount, cacheDir }: FindingOptions,
): string {
  // A code host knows files by their path in the repository.
  const base = format === 'sarif' || format === 'github' ? (repositoryRoot(cwd) ?? cwd) : cwd;
  const shown = findings.map(shownFrom(base, cacheDir));
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const counts = { units: unitCount, errors, warnings: findings.length - errors };
  const closing = `Checked ${count(unitCount, 'unit')}: ${count(errors, 'error')}, ${count(counts.warnings, 'warning')}.`;
  const asText = ({ problem, severity, units }: ShownFinding): string =>
    renderProblem(
      problem,
      { cwd, colors, severity },
      units.map((unit) => path.resolve(cwd, unit)),
    );
  switch (format) {
    case 'text':
      return [...shown.map(asText), `${paletteOf(colors).bold(closing)}\n`].join('\n');
    case 'json':
      return jsonText(findingsJson(shown, counts));
    case 'sarif':
      return jsonText(sarifLog(shown));
    case 'github':
      return [...shown.map(annotationOf), closing, ''].join('\n');
  }
}
