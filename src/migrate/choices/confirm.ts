import path from 'node:path';
import { Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { Fold } from '../share/set.ts';
import { refuseEntry } from '../model/entry.ts';
import type { Proposal } from '../proposal/propose.ts';
import type { Choices, ChosenSet } from '../model/choices.ts';
import { chosenFor } from '../read/regroup.ts';

/** Throws unless every choice has had its effect. Only the folded code can tell. */
export function confirmChoices(root: string, choices: Choices | undefined, proposal: Proposal): void {
  for (const chosen of choices?.sets ?? []) {
    const folds = proposal.folds.filter(({ set }) => chosenFor(choices, set.copies[0]?.dir) === chosen);
    const { module } = chosen;
    for (const { set } of folds) {
      const wanted = path.join(path.dirname(set.moduleDir), module.value);
      const isPart = set.copies.some(({ addresses }) => addresses);
      if (!isPart && set.name === module.value && set.moduleDir !== wanted)
        refuseEntry(module, `${relativePath(root, wanted)} is taken`, 'Choose another name.');
    }
    const renames = proposal.renamed
      .filter(({ dir }) => chosenFor(choices, dir) === chosen)
      .flatMap((copy) => copy.renames ?? []);
    for (const [usual, entry] of chosen.blocks)
      if (!renames.some(({ to }) => to === entry.value))
        refuseEntry(
          entry,
          `No block is renamed to ${usual}`,
          'The code or the folders of the set may have changed. Remove this line.',
        );
    confirmVariables(chosen, folds);
  }
}

function confirmVariables({ variables: chosen }: ChosenSet, folds: readonly Fold[]): void {
  const keys = folds.flatMap(({ variables }) => variables.claims.map(({ key }) => key));
  const [stale, ...more] = [...chosen].filter(([key]) => !keys.includes(key));
  if (stale) {
    const unlisted = keys.filter((key) => !chosen.has(key));
    throw new Diagnostic({
      summary: `No new variable stands for ${stale[0]}`,
      detail:
        stale[0] === 'env'
          ? 'The code does not spell the environments as their labels do. Restore the labels, or its own spellings will go in other variables.'
          : 'The code or the folders of the set may have changed since the proposal was saved.',
      fix: didYouMean(stale[0], unlisted) ?? 'Remove this line.',
      range: stale[1].range,
      notes: more.map(([key, { range }]) => ({ message: `Nor for ${key}`, range })),
    });
  }
  for (const { variables } of folds) {
    for (const { key, name } of variables.claims) {
      const entry = chosen.get(key);
      if (!entry) continue;
      if (variables.isTaken(name))
        refuseEntry(
          entry,
          `A new variable cannot be called ${name}`,
          'Choose another name. This one belongs to the engine, to your code, to a tfvars file or to a TF_VAR_ variable.',
        );
      const first = variables.claims.find((claim) => claim.name === name);
      if (first && first.key !== key)
        refuseEntry(entry, `${first.key} and ${key} would both be called ${name}`, 'Give each its own name.');
    }
  }
}
