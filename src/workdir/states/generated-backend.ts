import path from 'node:path';
import { textOf } from '../../backends/common/settings.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import type { Block, Expression, TemplatePart } from '../../hcl/syntax/ast.ts';
import { parseTemplate } from '../../hcl/syntax/parser.ts';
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

/**
 * For contents that have no syntax tree until outputs are known. Only a template whose every block is spelled out, or
 * an object for a JSON file, can show that it has no backend.
 */
function mayHoldBackend(section: Section, unit: UnitConfig): boolean {
  const contents = section.setting('contents')?.layers[0].expression;
  const file = unit.file.files().find(({ body }) => body.range.file === contents?.range.file);
  if (!contents || !file) return true;
  const known = (expression: Expression): string | undefined =>
    textOf(ifValid(() => file.evaluate(expression)));
  const [argument] = contents.kind === 'call' ? contents.args : [];
  let template: Expression | undefined = contents;
  if (contents.kind === 'call' && contents.name === 'jsonencode' && argument?.kind === 'object')
    return argument.items.some(({ key }) => (known(key) ?? 'terraform') === 'terraform');
  if (contents.kind === 'call' && contents.name === 'templatefile' && argument) {
    const text = known({ ...contents, name: 'file', args: [argument] });
    template = text === undefined ? undefined : ifValid(() => parseTemplate({ path: '', text }));
  }
  const text =
    template?.kind === 'string'
      ? template.value
      : template?.kind === 'template'
        ? outlineOf(template.parts)
        : GAP;
  const blocks = ifValid(() => blocksOf({ path: section.string('path'), text }));
  return !blocks || backendIn(blocks) !== undefined;
}

/** Each branch and loop once, with a gap for each value. A gap in the place of a block does not parse. */
function outlineOf(parts: readonly TemplatePart[]): string {
  return parts
    .map((part) => {
      if (part.kind === 'text') return part.text;
      if (part.kind === 'interpolation') return GAP;
      return outlineOf(part.kind === 'for' ? part.body : [...part.whenTrue, ...part.whenFalse]);
    })
    .join('');
}
