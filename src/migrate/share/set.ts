import type { CopySet, Drift, EnvCopy } from '../model/env-copy.ts';
import { blockOf, type Item, type Piece, typeOf, variablesIn } from '../model/items.ts';
import { allDefined, argumentOf, constantOf, stringIn } from '../model/syntax.ts';
import { loadedInputs, settingsInFiles } from '../read/tfvars.ts';
import { shareItems } from './share.ts';
import { arrivesIntact } from '../fold/types/as-input.ts';
import { foldVariable } from '../fold/declared.ts';
import { valueDrift, variableDrift } from '../fold/drift.ts';
import type { Unit } from '../model/unit.ts';
import { TypeVisibilities } from '../fold/types/visibility.ts';
import { isSameInput, Variables } from '../fold/variables/variables.ts';

export interface Fold {
  readonly set: CopySet;
  readonly shared: readonly Piece[];
  readonly variables: Variables;
  readonly units: readonly Unit[];
  readonly drift: readonly Drift[];
}

/** A good name depends on the siblings that come later, so a first fold finds them all and a second uses the names. */
export function foldAndName(set: CopySet, reserved: readonly string[]): Fold {
  const draft = foldSet({ ...set, names: undefined }, reserved);
  const names = draft.variables.finalNames(set.names ?? new Map());
  const isSettled = draft.variables.claims.every(({ key, name }) => names.get(key) === name);
  return isSettled ? draft : foldSet({ ...set, names }, reserved);
}

/** No new variable gets one of the `reserved` names. */
export function foldSet(set: CopySet, reserved: readonly string[]): Fold {
  const { copies } = set;
  const units = copies.map((copy): Unit => ({
    copy,
    isSetInFile: settingsInFiles(copy),
    inputs: new Map(copy.tfvars.filter(({ kept }) => !kept).flatMap(({ inputs }) => [...inputs])),
    tfvars: new Map(),
    own: [],
    replacements: [],
    overrides: [],
  }));
  const variables = new Variables(
    copies.map(({ env }) => env),
    new TypeVisibilities(set),
    new Set([...reserved, ...copies.flatMap(namesInUse)]),
    certainValues(units),
    set.names,
  );

  const types = new Map<string, string | undefined>();
  const { shared, drift, moves } = shareItems(set, units, variables, types);

  for (const { copy, inputs, tfvars } of units) {
    for (const [name, input] of inputs) {
      const declared = blockOf(copy.items.get(`var.${name}`));
      const type = types.has(name) ? types.get(name) : typeOf(declared);
      if (declared && input.value && arrivesIntact(input.value, type)) continue;
      tfvars.set(name, input);
      inputs.delete(name);
    }
  }
  drift.unshift(...valueDrift(units), ...variableDrift(variables));
  for (const { name, inputs, usual } of variables.added)
    for (const [index, input] of inputs.entries())
      if (input && !isSameInput(input, usual)) units[index]?.inputs.set(name, input);
  const moved = units.map(({ copy, ...unit }, at) => ({
    ...unit,
    copy: { ...copy, moves: [...(copy.moves ?? []), ...(moves[at] ?? [])] },
  }));
  return { set: { ...set, copies: moved.map(({ copy }) => copy) }, shared, variables, units: moved, drift };
}

/** A new variable must not pick up a value that some tfvars file happens to hold. */
const namesInUse = (copy: EnvCopy): string[] => [
  ...variablesIn(copy.items),
  ...loadedInputs(copy).map(([name]) => name),
];

/** The copies' own variables that hold a string which no remaining file sets, with that string in each. */
function certainValues(units: readonly Unit[]): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (const name of variablesIn(units[0]?.copy.items ?? new Map<string, Item>())) {
    const blocks = units.map(({ copy }) => blockOf(copy.items.get(`var.${name}`)));
    const values = units.map(({ inputs, isSetInFile }, at) => {
      const body = blocks[at]?.body;
      if (isSetInFile(name) || argumentOf(body, 'sensitive') || (typeOf(blocks[at]) ?? 'string') !== 'string')
        return undefined;
      return stringIn(inputs.get(name)?.value ?? constantOf(argumentOf(body, 'default')));
    });
    if (allDefined(blocks) && allDefined(values) && foldVariable(blocks, [])) found.set(name, values);
  }
  return found;
}
