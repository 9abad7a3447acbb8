import path from 'node:path';
import { AUTOINCLUDE_NAME } from '../config/load/loader.ts';
import { VALUES_NAME } from '../config/load/values-file.ts';
import { isSecretFile } from '../config/secret-sources.ts';
import { numberToText } from '../hcl/values/number.ts';
import { childrenOf, isMapping, type Value } from '../hcl/values/value.ts';
import { isCode } from '../module/files.ts';
import { remember } from '../support/memo.ts';
import type { Conceal } from '../support/secrets/secrets.ts';
import { type SourceFile, type SourceRange, textOf } from '../support/source.ts';
import type { Finding } from './finding.ts';
import { concealed } from './places.ts';

/** A module's `secrets.tf` only declares them. */
const holdsSecrets = (file: string): boolean => isSecretFile(file) && !isCode(path.basename(file));

/** Whether an excerpt of this place shows all of a value anyway. A stack computes what its values and autoinclude files hold. */
export function spellsOut(range: SourceRange, value: Value): boolean {
  const file = range.file.path;
  if (holdsSecrets(file) || [VALUES_NAME, AUTOINCLUDE_NAME].includes(path.basename(file))) return false;
  const written = textOf(range);
  return textsIn(value).every((text) => written.includes(text));
}

function textsIn(value: Value): string[] {
  if (value.kind === 'string') return [value.value];
  if (value.kind === 'number') return [numberToText(value.value)];
  return [...(isMapping(value) ? value.entries.keys() : []), ...[...childrenOf(value)].flatMap(textsIn)];
}

const starred = new WeakMap<SourceFile, SourceFile>();

const allStars = (file: SourceFile): SourceFile =>
  remember(starred, file, () => concealed({ file, start: 0, end: file.text.length }).file);

/** A finding that is fit for a CI log. One line of a file of secrets may hold several, so all of it is hidden. */
export function withoutSecrets(finding: Finding, conceal: Conceal): Finding {
  const { summary, detail, fix, range, notes } = finding.problem;
  const file = range?.file;
  const problem = {
    ...finding.problem,
    summary: conceal(summary),
    detail: detail && conceal(detail),
    fix: fix && conceal(fix),
    notes: notes?.map((note) => ({ ...note, message: conceal(note.message) })),
    range:
      range && file && holdsSecrets(file.path) ? { ...range, file: allStars(file.original ?? file) } : range,
  };
  return { ...finding, problem };
}
