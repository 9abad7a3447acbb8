import type { UnitConfig } from '../config/load/unit.ts';
import type { Section } from '../config/schema/section.ts';
import type { Attribute, Body } from '../hcl/syntax/ast.ts';
import { blocksOf } from '../module/files.ts';
import { ifValid } from '../support/diagnostic.ts';
import { splice, wholeOf } from '../support/text/edits.ts';
import { textOf } from '../support/source.ts';

/** Stands for a part of a template that is not known. It parses as a name, and inside a string. */
export const GAP = 'terrafold_unknown';

/** Of any type and unknown to `validate`, and an error in an apply. */
const UNKNOWN = "jsondecode(timestamp()) /* waits for a dependency's outputs */";

/** What `init` acts on in a provider block. */
const NEEDED_EARLY = ['alias', 'version', 'for_each'];

/** The contents of a `generate` block that are written as a template, with a gap for each unknown part. */
export function contentsWithGaps(block: Section, unit: UnitConfig): string | undefined {
  const template = block.setting('contents')?.layers[0].expression;
  if (template?.kind !== 'template') return undefined;
  const file = unit.file.files().find(({ body }) => body.range.file === template.range.file);
  return (
    file &&
    template.parts
      .map((part) => {
        const text = ifValid(() => file.evaluate({ ...template, parts: [part] }));
        return text?.kind === 'string' ? text.value : GAP;
      })
      .join('')
  );
}

/**
 * Code that `init` and `validate` can take for contents that are not known yet, and that no apply can. Undefined
 * unless all the unknowns are values of providers' settings or of locals, which decide no backend and no download.
 */
export function draftOf(block: Section, unit: UnitConfig): string | undefined {
  const path = block.string('path');
  // With "skip", the real contents would never take its place.
  if (!/\.(tf|tofu)$/.test(path) || block.string('if_exists') === 'skip') return undefined;
  const text = contentsWithGaps(block, unit);
  if (text === undefined) return undefined;
  const edits = (ifValid(() => blocksOf({ path, text })) ?? [])
    .filter(({ type }) => type === 'provider' || type === 'locals')
    .flatMap(({ body }) => attributesIn(body))
    .filter(({ name, expression }) => !NEEDED_EARLY.includes(name) && textOf(expression.range).includes(GAP))
    .map(({ expression }) => ({ ...expression.range, text: UNKNOWN }));
  const draft = splice(wholeOf({ path, text }), edits);
  return draft.includes(GAP) ? undefined : draft;
}

const attributesIn = ({ attributes, blocks }: Body): Attribute[] => [
  ...attributes.values(),
  ...blocks.flatMap(({ body }) => attributesIn(body)),
];
