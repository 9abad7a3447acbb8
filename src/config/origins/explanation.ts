import { parseExpression } from '../../hcl/syntax/parser.ts';
import { references } from '../../hcl/syntax/walk.ts';
import { SENSITIVE } from '../../hcl/values/marks.ts';
import { isMapping, isSequence, type Value } from '../../hcl/values/value.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { closestName, didYouMean } from '../../support/text/suggest.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { configValue } from '../load/config-value.ts';
import { entriesOf } from '../schema/setting.ts';
import { configLeads, type Outside } from './origin-leads.ts';
import { follow, isOrigin, type Origin } from './origins.ts';
import { leavesOf, pathText, valueAt, type ValuePath } from './value-path.ts';

/** One leaf of the merged config, and how it came to be. */
export interface Explanation {
  readonly path: ValuePath;
  /** Undefined for a key that was lost when the map that held it was replaced. */
  readonly value: Value | undefined;
  /** What gives the value: several, when lists were joined. For a lost key, what replaced its map. */
  readonly origins: readonly (Origin | Outside)[];
  readonly overridden: readonly Origin[];
}

/** Reads what a user typed, such as `inputs.tags["Team"]`. */
export function parsePath(text: string): ValuePath {
  const expression = ifValid(() => parseExpression({ path: '<path>', text }));
  const [reference] = expression ? references(expression) : [];
  if (reference && reference.range === expression?.range)
    return [reference.root === 'local' ? 'locals' : reference.root, ...reference.path];
  throw new Diagnostic({
    summary: `"${text}" does not name a value of the config`,
    fix: 'Write it as in inputs.tags, inputs.tags["Cost centre"], local.region or terraform.source.',
  });
}

/** Explains each leaf at or below the path. A wrong path may be meant for one of `variables`. May suspend. */
export function explainPath(
  file: ConfigFile,
  typed: ValuePath,
  variables: readonly string[] = [],
): Explanation[] {
  const config = configValue(file, true);
  const { path, value } = find(config, typed, variables);
  const leaves = leavesOf(value, path);
  const holders = new Map(
    leaves
      .flatMap((leaf) => leaf.path.map((_, at) => leaf.path.slice(0, at + 1)).slice(path.length - 1))
      .map((at) => [pathText(at), at]),
  );
  return [
    ...leaves
      .map((leaf) => explainLeaf(file, leaf.path, leaf.value))
      // The schema's other settings are null, and nobody set them.
      .filter((leaf) => leaf.path === path || leaf.origins.length > 0 || leaf.value?.kind !== 'null'),
    ...[...holders.values()].flatMap((at) => lostKeys(file, at, valueAt(config, at))),
  ];
}

function find(
  config: Value,
  typed: ValuePath,
  variables: readonly string[],
): { path: ValuePath; value: Value } {
  const path: (string | number)[] = [];
  let value = config;
  for (const key of typed) {
    const child = valueAt(value, [key]);
    if (!child) {
      const names = value.marks?.has(SENSITIVE) ? [] : [...entriesOf(value).keys()].sort();
      throw new Diagnostic({
        summary: `This unit has no ${pathText([...path, key])}`,
        detail: names.length > 0 ? `${pathText(path) || 'The config'} has ${names.join(', ')}.` : undefined,
        fix: didYouMean(String(key), names) ?? variableMeant(typed, path, variables),
      });
    }
    path.push(isSequence(value) ? Number(key) : key);
    value = child;
  }
  return { path, value };
}

/** For a variable's name that is misspelled, or lacks `inputs.` before it. `found` is the part that exists. */
function variableMeant(typed: ValuePath, found: ValuePath, variables: readonly string[]): string | undefined {
  const at = typed[0] === 'inputs' ? 1 : 0;
  if (found.length > at || typed[at] === undefined) return undefined;
  const written = String(typed[at]);
  const name = variables.includes(written) ? written : closestName(written, variables);
  return name && `Did you mean ${pathText(['inputs', name])}?`;
}

/** By the file of the merged config that they start in. */
function candidates(file: ConfigFile, path: ValuePath): (Origin | Outside)[][] {
  return configLeads(file, path).map(follow);
}

const originsIn = (byFile: (Origin | Outside)[][]): Origin[] => byFile.flat().filter(isOrigin);

function explainLeaf(file: ConfigFile, path: ValuePath, value: Value): Explanation {
  const byFile = candidates(file, path);
  const firsts = byFile.flatMap((origins) => origins.slice(0, 1));
  const top = firsts.find(isOrigin)?.value;
  const joined = isSequence(value) && top && isSequence(top) && top.items.length < value.items.length;
  const origins = joined ? firsts : firsts.slice(0, 1);
  return {
    path,
    value,
    origins,
    overridden: originsIn(byFile).filter((origin) => !origins.includes(origin)),
  };
}

/** The usual surprise: a unit sets `tags`, and the root's tags are gone. */
function lostKeys(file: ConfigFile, path: ValuePath, value: Value | undefined): Explanation[] {
  if (!value || !isMapping(value) || value.marks?.has(SENSITIVE)) return [];
  const [winner, ...losers] = originsIn(candidates(file, path));
  const keys = losers.flatMap((loser) =>
    loser.value?.marks?.has(SENSITIVE) ? [] : [...entriesOf(loser.value).keys()],
  );
  return [...new Set(keys)]
    .filter((key) => !value.entries.has(key))
    .map((key) => ({
      path: [...path, key],
      value: undefined,
      origins: winner ? [{ ...winner, behind: () => [] }] : [],
      overridden: originsIn(candidates(file, [...path, key])),
    }));
}
