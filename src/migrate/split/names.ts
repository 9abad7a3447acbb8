import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../support/environment.ts';
import { remember } from '../../support/memo.ts';
import { textOf } from '../../support/source.ts';
import type { CopySet, EnvCopy } from '../model/env-copy.ts';
import { blockOf, isReservedName } from '../model/items.ts';
import { argumentOf, freeName, underscored } from '../model/syntax.ts';
import { settingsInFiles } from '../read/tfvars.ts';
import { REST } from './partition.ts';

export const unitDirFor = ({ dir, envDir }: EnvCopy, name: string): string =>
  dir === envDir ? path.join(dir, name) : `${dir}-${name}`;

export const labelOf = (name: string): string => underscored(name).replace(/^\d/, 'unit_$&');

/** A name for each group's folder and dependency label. A call keeps its own where it can. */
export function partNames({ copies }: CopySet, groups: readonly string[][]): Map<string[], string> {
  const names = new Map<string[], string>();
  // Some file systems ignore case.
  const keyOf = (name: string): string => labelOf(name).toLowerCase();
  const isTaken = (name: string): boolean =>
    [...names.values()].some((other) => keyOf(other) === keyOf(name)) ||
    copies.some((copy) => existsSync(unitDirFor(copy, name)));
  const rank = (nodes: readonly string[]): number => (nodes.includes(REST) ? Infinity : nodes.length);
  const own = copies
    .flatMap(({ dir, unitDir }) => (dir === unitDir ? [] : path.basename(unitDir)))
    .slice(0, 1);
  for (const nodes of groups.toSorted((a, b) => rank(a) - rank(b))) {
    const calls = nodes.map((node) => node.slice('module.'.length)).join('-');
    names.set(nodes, freeName(nodes.includes(REST) ? [...own, 'base'] : [calls, `${calls}-unit`], isTaken));
  }
  return names;
}

/** Names the output and the variable that carry an expression, alike in all copies and free in each. */
export function crossingNames({ copies }: CopySet, env: Environment): (expression: string) => string {
  const names = new Map<string, string>();
  const settings = copies.map(settingsInFiles);
  const spell = (words: readonly string[]): string => [...new Set(words.join('_').split(/[_-]/))].join('_');
  return (expression) =>
    remember(names, expression, () => {
      const isUsedIn = ({ items, tfvars }: EnvCopy, name: string): boolean => {
        const output = items.get(`output.${name}`);
        const value = argumentOf(blockOf(output)?.body, 'value');
        return (
          items.has(`var.${name}`) ||
          tfvars.some(({ inputs }) => inputs.has(name)) ||
          (output !== undefined && !(value && textOf(value.range) === expression))
        );
      };
      const isTaken = (name: string): boolean =>
        isReservedName(name) ||
        env[`TF_VAR_${name}`] !== undefined ||
        [...names.values()].includes(name) ||
        settings.some((sets) => sets(name)) ||
        copies.some((copy) => isUsedIn(copy, name));
      const words = expression.split('.');
      return freeName([spell(words.slice(1)), spell(words)], isTaken);
    });
}
