import { toJson } from '../../hcl/values/json.ts';
import { textOf } from '../../support/source.ts';
import type { Drift } from '../model/env-copy.ts';
import { blockOf, declaredFor, type Item } from '../model/items.ts';
import { allDefined, allEqual, argumentOf } from '../model/syntax.ts';
import type { Unit } from '../model/unit.ts';
import type { Variables } from './variables/variables.ts';

export function valueDrift(units: readonly Unit[]): Drift[] {
  const names = new Set(units.flatMap(({ inputs, tfvars }) => [...inputs.keys(), ...tfvars.keys()]));
  return [...names].flatMap((name) => {
    const given = units.map(({ inputs, tfvars }) => inputs.get(name) ?? tfvars.get(name));
    if (allEqual(given.map((input) => input?.value && toJson(input.value)))) return [];
    const isSensitive = units.some(({ copy }) => declaredFor(copy.items, name, 'sensitive'));
    return {
      subject: `var.${name}`,
      cells: given.map((input) => (input ? (isSensitive ? '(sensitive)' : input.code) : '-')),
      becomes: units.some(({ tfvars }) => tfvars.has(name)) ? 'terraform.tfvars' : 'an input',
    };
  });
}

export function variableDrift({ added, envVariable, envs }: Variables): Drift[] {
  const env = { subject: 'the name of the environment', cells: envs, becomes: `var.${envVariable}` };
  return [
    ...(envVariable ? [env] : []),
    ...added
      .filter(({ turnsOn }) => !turnsOn)
      .map(({ name, sites, inputs, description }) => ({
        subject: description?.toLowerCase() ?? sites[0] ?? name,
        cells: inputs.map((input) => input?.code ?? '-'),
        becomes: `var.${name}`,
      })),
  ];
}

/** An item that stays in the units. Where all have it, a cell holds the lines that not all have. */
export function itemDrift(address: string, items: readonly (Item | undefined)[]): Drift {
  const row = { subject: address.replace(/ .*/s, ''), becomes: 'a file in the unit' };
  if (!allDefined(items)) return { ...row, cells: items.map((item) => (item ? 'present' : '-')) };
  const isSensitive = items.some((item) => argumentOf(blockOf(item)?.body, 'sensitive'));
  const texts = items.map(({ node }) => textOf(node.range));
  return { ...row, cells: isSensitive ? texts.map(() => '(sensitive)') : ownLines(texts) };
}

/** An argument or nested block that an override adds. */
export function overrideDrift(subject: string, texts: readonly string[]): Drift {
  const bare = texts.map((text) => withoutComments(text).replace(/^[\w-]+\s*=?\s*/, ''));
  const cells = bare.every((text) => text.includes('\n')) ? ownLines(bare) : bare.map((text) => text || '-');
  return { subject, cells, becomes: 'an override in the unit' };
}

const withoutComments = (text: string): string => text.replace(/^\s*(#|\/\/).*$/gm, '').trim();

function ownLines(texts: readonly string[]): string[] {
  const squeezed = (line: string): string => line.trim().replace(/\s+/g, ' ');
  const rows = texts.map((text) => withoutComments(text).split('\n').map(squeezed));
  const isOwn = (line: string): boolean => !rows.every((row) => row.includes(line));
  return rows.map((row) => row.filter(isOwn).join(' ') || '(no more)');
}
