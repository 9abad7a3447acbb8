// `check`, against the nearest that Terragrunt has. That reads no module.
import { prints } from './commands.js';
import { wideEstate } from './estate.js';
import { layeredEstate } from './layered-estate.js';
import { scalingCase } from './scaling.js';

/** Terragrunt evaluates a unit's includes again for each of its dependents, which in the layered estate takes minutes. */
const PATIENCE = 60_000;

export const CHECK_CASES = [
  { name: '`check`, 1,000 units', runs: 3, prepare: againstValidate(wideEstate) },
  { name: '`check`, 1,000 layered units', runs: 3, prepare: againstValidate(layeredEstate, PATIENCE) },
  scalingCase('`check`, 10,000 units', 10_000, (rig, units, cwd) => checkOf(rig, wideEstate, units, cwd)),
];

function checkOf(rig, estate, units, cwd) {
  estate(cwd, units);
  return rig.ours(['check'], { cwd, isRight: prints(`Checked ${units} units: 0 errors`, 1) });
}

function againstValidate(estate, limit) {
  return (rig) => {
    const ours = checkOf(rig, estate, 1000, rig.at('ours'));
    // The released build has no `check`.
    if (rig.isAgainstBuild) return { ours };
    estate(rig.at('theirs'), 1000);
    return { ours, theirs: rig.theirs(['hcl', 'validate'], { limit }) };
  };
}
