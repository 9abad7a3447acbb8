import path from 'node:path';
import { leavesOf, pathText, valueAt, type ValuePath } from '../../config/origins/value-path.ts';
import { fingerprint } from '../../hcl/values/equals.ts';
import {
  type Entries,
  isMapping,
  isSequence,
  objectValue,
  stringValue,
  type Value,
} from '../../hcl/values/value.ts';
import type { ModuleVariables } from '../../module/tfvars.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import { HIDDEN } from '../../support/secrets/secrets.ts';
import { aligned } from '../columns.ts';
import { paletteOf } from '../text.ts';
import { concealerOf, isMock, isSensitive, markedInputs, valueText, withoutCredentials } from './text.ts';

/** What one unit gives its engine. */
export interface Resolved {
  readonly source: string | undefined;
  /** That of the `terraform` block. */
  readonly version?: string;
  readonly inputs: Entries;
  readonly variables: ModuleVariables;
}

/** A side is null where it lacks the setting. With no setting, the row is about the unit itself. */
export interface Difference {
  readonly unit: string;
  readonly setting: string | null;
  readonly left: string | null;
  readonly right: string | null;
}

const isSource = (setting: string | null): boolean => setting === 'source' || setting === 'version';

export function differencesOf(
  unit: string,
  left: Resolved | undefined,
  right: Resolved | undefined,
): Difference[] {
  if (!left || !right)
    return [{ unit, setting: null, left: left ? 'present' : null, right: right ? 'present' : null }];
  const [a, b] = [effective(left), effective(right)];
  const conceal = concealerOf([a, b]);
  return differingPaths(a, b).map((at) => {
    const secret = isSensitive(valueAt(a, at)) || isSensitive(valueAt(b, at));
    const cell = (config: Value, { variables }: Resolved): string | null => {
      const value = valueAt(config, at);
      if (!value) return null;
      const by = at[0] === 'inputs' ? variables.given.get(String(at[1]))?.by : undefined;
      if (by && value.kind === 'unknown') return `(from ${by})`;
      const note = by ? ` (from ${path.basename(by)})` : isMock(value) ? ' (mock)' : '';
      return (secret ? HIDDEN : withoutCredentials(conceal(valueText(value)))) + note;
    };
    return { unit, setting: conceal(pathText(at)), left: cell(a, left), right: cell(b, right) };
  });
}

/** The source, and the inputs with what beats them in their place. */
function effective({ source, version, inputs, variables }: Resolved): Value {
  const all = new Map(inputs);
  for (const [name, { value }] of variables.given) {
    if (inputs.has(name) || variables.declared?.has(name)) all.set(name, value);
  }
  const config = new Map<string, Value>([['inputs', objectValue(markedInputs(all, variables))]]);
  if (version) config.set('version', stringValue(version));
  return objectValue(source === undefined ? config : config.set('source', stringValue(source)));
}

/** The leaves of either side that differ. A leaf of one side covers all that the other has below it. */
function differingPaths(a: Value, b: Value): ValuePath[] {
  const isEmpty = (value: Value): boolean => isMapping(value) && value.entries.size === 0 && !value.marks;
  const hasParts = (value: Value | undefined): boolean => !!value && (isMapping(value) || isSequence(value));
  const leaves = [a, b]
    .flatMap((side) => leavesOf(side, []))
    .filter(
      ({ path: at, value }) => !(isEmpty(value) && hasParts(valueAt(a, at)) && hasParts(valueAt(b, at))),
    );
  const byName = new Map(leaves.map(({ path: at }) => [pathText(at), at]));
  const printOf = (side: Value, at: ValuePath): string | undefined => {
    const value = valueAt(side, at);
    return value && fingerprint(value);
  };
  return [...byName]
    .filter(
      ([, at]) =>
        !at.some((_, depth) => byName.has(pathText(at.slice(0, depth)))) && printOf(a, at) !== printOf(b, at),
    )
    .sort(
      ([x], [y]) => Number(isSource(y)) - Number(isSource(x)) || x.localeCompare(y, 'en', { numeric: true }),
    )
    .map(([, at]) => at);
}

/** The rows at or below these paths. `source` covers the version too, and a unit that one side lacks always counts. */
export function onlyAt(differences: readonly Difference[], paths: readonly ValuePath[]): Difference[] {
  const names = paths.map(pathText);
  const holds = (outer: string, inner: string): boolean =>
    inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
  return differences.filter(
    ({ setting }) =>
      setting === null ||
      names.some(
        (name) => holds(name, setting) || holds(setting, name) || (name === 'source' && isSource(setting)),
      ),
  );
}

/** Whether the sides differ only where each has a name that its folder has, and the other's lacks. */
export function differsByName({ setting, left, right }: Difference, folders: readonly string[]): boolean {
  if (left === null || right === null || left === right || isSource(setting)) return false;
  const [a = [], b = []] = folders.map((folder) => folder.split(path.sep));
  const blanked = (text: string, own: readonly string[], other: readonly string[]): string => {
    // A number that equals a folder's name does so by chance.
    const names = own.filter((name) => !other.includes(name) && /\p{L}/u.test(name));
    const choices = names
      .sort((x, y) => y.length - x.length)
      .map(escapeRegExp)
      .join('|');
    return choices ? text.replace(new RegExp(`(?<![a-z\\d])(?:${choices})(?![a-z\\d])`, 'gi'), '\0') : text;
  };
  return blanked(left, a, b) === blanked(right, b, a);
}

const WIDEST_COLUMN = 60;

export function renderDifferences(
  differences: readonly Difference[],
  sides: readonly string[],
  colors: boolean,
): string {
  const sorted = differences.toSorted((a, b) => Number(isSource(b.setting)) - Number(isSource(a.setting)));
  const rows = [
    ['Unit', 'Setting', ...sides],
    ...sorted.map(({ unit, setting, left, right }, row) => [
      sorted[row - 1]?.unit === unit ? '' : unit,
      setting ?? '(the unit)',
      left ?? '-',
      right ?? '-',
    ]),
  ].map((cells) => cells.map((text) => ({ text })));
  const [header = '', ...lines] = aligned(rows, WIDEST_COLUMN);
  return [paletteOf(colors).bold(header), ...lines, ''].join('\n');
}
