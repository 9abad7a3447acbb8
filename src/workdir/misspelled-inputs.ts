import { AUTOINCLUDE_NAME } from '../config/load/loader.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import { entriesOf, rangeOfKey } from '../config/schema/setting.ts';
import type { Module } from '../module/module.ts';
import { positionOf } from '../support/source.ts';
import { closestName, shortlister } from '../support/text/suggest.ts';

/** Warnings for the unit's own inputs that seem meant for a variable. Shared inputs are often unused, and rightly. */
export function misspelledInputs(unit: UnitConfig, module: Module): string[] {
  const [own, over] = [unit.file, unit.file.autoinclude()].map((file) => file?.own.setting('inputs'));
  if (!(own ?? over) || module.broken) return [];
  const given = new Map(
    [own, over].flatMap((inputs) =>
      inputs ? [...entriesOf(inputs.value).keys()].map((name) => [name, inputs] as const) : [],
    ),
  );
  const unset = [...module.variables.keys()].filter((name) => !given.has(name));
  const near = shortlister(unset);
  return [...given].flatMap(([name, inputs]) => {
    const meant = module.variables.has(name) ? undefined : closestName(name, near(name));
    if (!meant) return [];
    const { line } = positionOf(rangeOfKey(inputs, name));
    const place = inputs === over ? `line ${line} of ${AUTOINCLUDE_NAME}` : `line ${line}`;
    return `The input "${name}" on ${place} matches no variable of the module. Did you mean "${meant}"?`;
  });
}
