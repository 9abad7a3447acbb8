import type { ConfigFile } from '../config/load/config-file.ts';
import { configLeads, type Lead } from '../config/origins/origin-leads.ts';
import { follow, isOrigin, type Origin } from '../config/origins/origins.ts';
import type { ValuePath } from '../config/origins/value-path.ts';
import { rangeOfKey, type Setting } from '../config/schema/setting.ts';
import type { Expression } from '../hcl/syntax/ast.ts';
import { fingerprint } from '../hcl/values/equals.ts';
import { isWhollyKnown } from '../hcl/values/value.ts';
import { ifValid } from '../support/diagnostic.ts';
import type { SourceRange } from '../support/source.ts';
import { placeInData } from './data-places.ts';

/** The places that pass one value of the config on unchanged, from the setting to where it is spelled out. */
function chainFrom(leads: () => readonly Lead[]): Origin[] {
  const chain = (ifValid(() => leads().flatMap(follow)) ?? []).slice(0, 1).filter(isOrigin);
  for (const origin of chain) {
    const [next] = ifValid(origin.behind) ?? [];
    if (isOrigin(next) && isSame(origin, next) && chain.every(({ range }) => range !== next.range))
      chain.push(next);
  }
  const { computed, value } = chain.at(-1) ?? {};
  const range = computed && ifValid(() => placeInData(computed));
  if (range) chain.push({ name: computed.path, range, value, behind: () => [] });
  return chain;
}

const chainAt = (file: ConfigFile, path: ValuePath): Origin[] => chainFrom(() => configLeads(file, path));

/** Where a part of an expression's value is spelled out. May suspend. */
export function placeInValue(file: ConfigFile, expression: Expression, path: ValuePath): SourceRange {
  return chainFrom(() => [{ file, name: [], expression, path }]).at(-1)?.range ?? expression.range;
}

function isSame({ value }: Origin, { value: other }: Origin): boolean {
  if (!value || !other) return false;
  const [known, otherKnown] = [isWhollyKnown(value), isWhollyKnown(other)];
  return known && otherKnown ? fingerprint(value) === fingerprint(other) : known === otherKnown;
}

/**
 * Where a part of an input is written, and then where the input takes it from there, if that is elsewhere. A part
 * that only the engine sees, as one inside JSON text, is placed at what holds it. May suspend.
 */
export function placesOfValue(file: ConfigFile, name: string, inner: ValuePath): SourceRange[] {
  for (let depth = inner.length; depth >= 0; depth--) {
    const chain = chainAt(file, ['inputs', name, ...inner.slice(0, depth)]);
    if (chain.length > 0)
      return [...new Set([chain.at(-1), chain[0]])].flatMap((origin) => origin?.range ?? []);
  }
  return [];
}

/** Where the last key of the path is written, and the files that it passes through. May suspend. */
export function placeOfKey(
  file: ConfigFile,
  path: ValuePath,
  setting: Setting,
): { range: SourceRange; files: string[] } {
  const name = String(path.at(-1));
  const chain = chainAt(file, path);
  const own = chain.findIndex((origin) => origin.name.at(-1) === name);
  const passed = own < 0 ? chain : chain.slice(0, own + 1);
  const written = rangeOfKey(setting, name);
  const found = passed.at(-1)?.range ?? written;
  const range = found.file === written.file && found.end === written.end ? written : found;
  return { range, files: [range, ...passed.map((origin) => origin.range)].map((each) => each.file.path) };
}

/** The part of a constant, such as a value in a tfvars file, that the path leads to. */
export function partAt(expression: Expression, [step, ...rest]: ValuePath): Expression {
  if (step === undefined) return expression;
  let part: Expression | undefined;
  if (expression.kind === 'tuple') part = expression.items[Number(step)];
  if (expression.kind === 'object')
    part = expression.items.findLast(({ key }) => key.kind === 'string' && key.value === step)?.value;
  return part ? partAt(part, rest) : expression;
}

/** The same place in a text that has stars there, so that an excerpt shows no secret. */
export function concealed({ file, start, end }: SourceRange): SourceRange {
  const hidden = file.text.slice(start, end).replace(/[^\r\n]/g, '*');
  const starred = {
    path: file.path,
    original: file.original ?? file,
    // Not kept, or each finding would hold a copy of its file.
    get text() {
      return file.text.slice(0, start) + hidden + file.text.slice(end);
    },
  };
  return { file: starred, start, end };
}
