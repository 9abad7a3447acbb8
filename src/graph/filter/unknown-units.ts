import path from 'node:path';
import { outputReadsOf } from '../../config/dependencies/output-reads.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { Tree } from '../tree.ts';
import type { Term } from './parse.ts';
import { outputMatcher } from './uses.ts';

/** An empty answer to `uses=` says that an output may go, so a misspelt unit must not give it in silence. */
export async function warnOfUnknownUnits(
  terms: readonly Term[],
  { units }: Tree,
  { loader, cwd }: { loader: ConfigLoader; cwd: string },
): Promise<void> {
  const values = terms.flatMap(({ test }) => (test.kind === 'uses' ? test.value : []));
  if (values.length === 0) return;
  const known: { label: string; configPath: string }[] = [];
  for (const { config } of units.values()) {
    const blocks = await config.resolveIfValid((settings) => settings.blocks('dependency'));
    const labels = [path.basename(config.dir), ...(blocks ?? []).map(({ name }) => name)];
    for (const label of labels) known.push({ label, configPath: config.file.path });
    const reads = (await config.resolveIfValid(() => outputReadsOf(config))) ?? [];
    known.push(...reads);
  }
  for (const value of values) {
    const matches = outputMatcher(value, cwd);
    if (known.some((unit) => matches(unit) !== 'no')) continue;
    const hint = didYouMean(value.replace(/\.[^./]*$/, ''), [...new Set(known.map(({ label }) => label))]);
    loader.options.log(
      'warn',
      `uses=${value} names no unit and no dependency block here. ${hint ?? ''}`.trim(),
    );
  }
}
