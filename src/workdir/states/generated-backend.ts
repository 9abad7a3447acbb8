import path from 'node:path';
import { textOf } from '../../backends/common/settings.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import type { Block } from '../../hcl/syntax/ast.ts';
import { staticSteps } from '../../hcl/syntax/walk.ts';
import { isAbsentOrKnown } from '../../hcl/values/value.ts';
import { blocksOf } from '../../module/files.ts';
import { backendIn } from '../../module/module.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { type SourceRange, textOf as sourceText } from '../../support/source.ts';
import { contentsWithGaps, GAP } from '../draft.ts';

/** `isDeclared` says that the unit has a backend elsewhere, beside which the engine would refuse another. */
export function generatedBackend(
  unit: UnitConfig,
  written: Block | undefined,
  isDeclared: boolean,
): { block: Block; range: SourceRange } | 'unknown' | undefined {
  const writtenIn = path.basename(written?.headerRange.file.path ?? '');
  for (const section of unit.settings().blocks('generate').toReversed()) {
    const [file, disable] = [section.value('path'), section.value('disable')];
    if (!isAbsentOrKnown(file) || !isAbsentOrKnown(disable)) return 'unknown';
    const name = section.string('path');
    if (!/^(\.\/)?[^/]+\.(tf|tofu)(\.json)?$/.test(name) || section.bool('disable')) continue;
    if (name === writtenIn && section.string('if_exists') === 'skip') continue;
    const whole = textOf(section.value('contents'));
    const text = whole ?? contentsWithGaps(section, unit);
    const blocks =
      text === undefined ? undefined : ifValid(() => blocksOf({ path: name, text }, unit.loader.caches));
    if (whole === undefined && !blocks) {
      const couldCount = !isDeclared || /override\./.test(name);
      if (name === writtenIn || (couldCount && mayHoldBackend(section, unit))) return 'unknown';
    }
    const block = blocks && backendIn(blocks);
    if (block) return sourceText(block.range).includes(GAP) ? 'unknown' : { block, range: section.range };
  }
  return undefined;
}

/** The start of a `backend` or `cloud` block: as code, as code in a string, or as an object for a JSON file. */
const BACKEND_START = /\bbackend\s+(\\?"|[\w$%]\S*\s*\{)|\bcloud\s*\{|\b(backend|cloud)\\?"?\s*[=:]\s*\{/;

/**
 * For contents that have no syntax tree until outputs are known, as from `templatefile`. Unless the code is itself
 * an output, its blocks are spelled out in some file that the unit has read.
 */
function mayHoldBackend(section: Section, unit: UnitConfig): boolean {
  const contents = section.setting('contents')?.layers[0].expression;
  const first = contents?.kind === 'template' ? contents.parts[0] : contents;
  const start = first && staticSteps(first.kind === 'interpolation' ? first.expression : first).root;
  if (start?.kind === 'variable' && start.name === 'dependency') return true;
  if (contents && /\b(backend|cloud)\b/.test(sourceText(contents.range))) return true;
  return [unit.file.path, ...unit.filesRead].some((file) =>
    BACKEND_START.test(ifValid(() => unit.loader.readHcl(file))?.text ?? ''),
  );
}
