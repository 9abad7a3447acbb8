import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import { deepMarks } from '../../hcl/values/marks.ts';
import { NULL } from '../../hcl/values/value.ts';
import { asFailure, Diagnostic, ifValid, type Problem } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { settle } from '../../support/suspend.ts';
import { mayHideOutputs, readCallsIn } from '../load/calls.ts';
import type { ConfigFile } from '../load/config-file.ts';
import type { Target, UnitConfig } from '../load/unit.ts';
import { instancesOf } from '../schema/expansion.ts';
import { everySetting, type Section } from '../schema/section.ts';
import { type Destination, destinationOf, isEnabled, orderingDestinations, targetsIn } from './dependency.ts';
import { notGenerated } from './stack-outputs.ts';

const readCalls = new WeakMap<Body, (Expression | string)[]>();

/**
 * The units that must be applied before this one, and the problems for which some may be missing. `unit` must be
 * evaluated without outputs.
 */
export function dependenciesOf(unit: UnitConfig): Promise<{ targets: Target[]; problems: Problem[] }> {
  const { file } = unit;
  return settle(() => {
    const problems: Problem[] = [];
    const attempt = <T>(read: () => readonly T[]): readonly T[] => {
      try {
        return read();
      } catch (error) {
        const { problem } = unit.explain(asFailure(error));
        if (!problems.some(({ summary }) => summary === problem.summary)) problems.push(problem);
        return [];
      }
    };
    const targetsOf = (destination: Destination): Target[] => {
      const absent = destination.members.find(({ configPath }) => !configPath);
      // An evaluation that only looks for mistakes has none here: generated folders are not committed.
      if (absent && !unit.skipsSlowCalls) unit.warn(notGenerated(destination.stack ?? '', absent));
      return targetsIn(destination);
    };
    // If an include fails, the unit's own file still names dependencies.
    const [settings] = [...attempt(() => [unit.settings()]), ...attempt(() => [file.own])];
    if (!settings) return { targets: [], problems };
    const targets = [
      ...attempt(() => withLabelsChecked(unit, settings.blocks('dependency')))
        .flatMap((declared) => attempt(() => instancesOf(declared)))
        .flatMap(({ block }) =>
          attempt(() => (isEnabled(block) ? targetsOf(destinationOf(file, block)) : [])),
        ),
      ...attempt(() => orderingDestinations(file, settings)).flatMap((find) =>
        attempt(() => targetsOf(find()).flatMap((target) => unlessItself(unit, target))),
      ),
      ...attempt(() => outputsReadElsewhere(unit)),
    ];
    return { targets, problems };
  });
}

/** Of two blocks with one label, Terragrunt gives the outputs of whichever it happens to read last. */
function withLabelsChecked(unit: UnitConfig, blocks: readonly Section[]): readonly Section[] {
  const seen = new Map<string, Section>();
  for (const block of blocks) {
    const first = seen.get(block.name);
    seen.set(block.name, block);
    if (!first) continue;
    const problem = {
      summary: `There is more than one dependency "${block.name}" block`,
      fix: 'Give each its own label.',
      range: block.range,
      notes: [{ message: 'The other is here', range: first.range }],
    };
    if (first.declares('expansion') || block.declares('expansion')) throw new Diagnostic(problem);
    unit.warn({ ...problem, detail: 'Both order the run, and the outputs are those of the last.' });
  }
  return blocks;
}

/** A shared file may order all its units after one of them. */
function unlessItself(unit: UnitConfig, target: Target): Target[] {
  if (target.configPath !== unit.file.path) return [target];
  unit.warn({
    summary: 'A unit is among its own dependencies',
    detail: 'That path orders nothing for it.',
    fix: 'Leave the path out for this unit.',
    range: target.range,
  });
  return [];
}

/** Opens every config file that the unit's open files may include or read, but for those of `skipped`. May suspend. */
export function openFilesReadBy(unit: UnitConfig, skipped: readonly ConfigFile[] = []): void {
  // Following a call opens more files, and the loop goes on to those.
  const follow = (file: ConfigFile): void => {
    if (skipped.includes(file)) return;
    for (const call of remember(readCalls, file.body, () => readCallsIn(file.body)))
      ifValid(() => (typeof call === 'string' ? file.locals.get(call) : file.evaluate(call)));
    ifValid(file.files);
  };
  follow(unit.file);
  for (const file of unit.opened.values()) ifValid(() => follow(file));
}

/**
 * A file that is read, or included without merging, may have dependency blocks of its own. Only those
 * whose outputs the unit uses are edges: a file that is read for its locals orders nothing.
 * Expressions are evaluated here out of their place, perhaps out of a `try()`, so errors are left to the run.
 */
function outputsReadElsewhere(unit: UnitConfig): Target[] {
  openFilesReadBy(unit);
  const merged = ifValid(unit.file.mergedFiles) ?? [];
  const declaring = [...unit.opened.values()].filter(
    (file) => !merged.includes(file) && ifValid(() => file.own.declares('dependency')),
  );
  if (declaring.length === 0) return [];

  // An unknown collection or key keeps what is behind it from being evaluated, so the text decides there.
  if ([unit.file, ...unit.opened.values()].some((file) => ifValid(() => mayHideOutputs(file.body)))) {
    for (const file of declaring) ifValid(() => deepMarks(file.dependencies()));
  }
  ifValid(() => unit.file.evaluateLocals());
  for (const { section, name } of ifValid(() => everySetting(unit.settings())) ?? []) {
    ifValid(() => deepMarks(section.value(name) ?? NULL));
  }
  return unit.outputsRead.filter(({ configPath }) => configPath !== unit.file.path);
}
