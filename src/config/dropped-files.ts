import path from 'node:path';
import { ifValid } from '../support/diagnostic.ts';
import type { Section } from './schema/section.ts';
import type { ConfigFile } from './load/config-file.ts';
import type { UnitConfig } from './load/unit.ts';

/**
 * Warns where a `generate` block loses to one with the same name and another path. A file that overrides what it
 * includes does so on purpose, but two includes know nothing of each other. May suspend.
 */
export function warnOfDroppedFiles(unit: UnitConfig): void {
  const files = unit.file.mergedFiles();
  const winners = new Map<string, { file: ConfigFile; block: Section }>();
  for (const file of files.toReversed()) {
    for (const block of ifValid(() => file.own.blocks('generate')) ?? []) {
      const winner = winners.get(block.name);
      if (!winner) winners.set(block.name, { file, block });
      if (!winner || winner.file.origin?.kind !== 'include' || winner.file.files().includes(file)) continue;
      const [dropped, kept] = [block, winner.block].map(pathOf);
      if (!dropped || !kept || dropped === kept || ifValid(() => block.bool('disable'))) continue;
      unit.warn({
        summary: `Two included files have a generate "${block.name}", so ${dropped} is not generated`,
        detail: `The block in ${winner.file.path}, for ${kept}, takes its place.`,
        fix: 'Give each block its own name.',
        range: block.range,
        notes: [{ message: 'The other is here', range: winner.block.range }],
      });
    }
  }
}

const pathOf = (block: Section): string | undefined =>
  ifValid(() => path.posix.normalize(block.string('path')));
