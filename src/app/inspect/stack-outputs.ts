import { exclusionOf } from '../../config/exclusion.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isSequence, objectValue, type Value } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { settle } from '../../support/suspend.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, refuseCyclesFrom } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { openChosenStacks } from '../select/stacks.ts';
import { withSession } from '../session.ts';

/**
 * The outputs of the stacks' units at a key such as `vpc.id`, or with an empty one all. `nested` is that value
 * below the key's own names.
 */
export async function stackOutputs(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  key: string,
): Promise<{ value: Value; nested: Value }> {
  const project = openProject(frontEnd, request.project, ['output'], true);
  const { units } = await openChosenStacks(project, request);
  // A key in brackets and quotes may hold dots.
  const steps = [...key.matchAll(/\["([^"]*)"\]|[^.[\]"]+/g)].map(([step, quoted]) => quoted ?? step);
  const wanted = [...units].filter(([, names]) => names.every((name, at) => name === (steps[at] ?? name)));
  const known = [...units.values()].map((names) => names.join('.'));
  if (key && wanted.length === 0) throw missing(key, known);
  let all: Value = objectValue(new Map());
  await withSession(project, {}, async (session) => {
    for (const [dir, names] of wanted) {
      const configPath = project.loader.configAt(dir);
      if (!configPath) {
        project.log('warn', `${names.join('.')} has no terragrunt.hcl in ${dir}, so it has no outputs`);
        continue;
      }
      const unit = new UnitConfig(project.loader, configPath, project.context);
      if (await unit.resolveIfValid((settings) => exclusionOf(settings, 'output'))) {
        project.log('info', `${names.join('.')} is left out, as its config excludes it from output`);
        continue;
      }
      await refuseCyclesFrom(project, configPath);
      all = insert(all, names, objectValue(await settle(() => session.outputs.read(configPath))));
    }
  });
  const value = steps.reduce<Value>(descend, all);
  return { value, nested: steps.length > 0 ? insert(objectValue(new Map()), steps, value) : all };
}

function insert(into: Value | undefined, [name, ...rest]: readonly string[], value: Value): Value {
  if (name === undefined) {
    if (!into) return value;
    throw new Diagnostic({
      summary: 'Two units in the stacks below this folder have the same name',
      fix: "Run this in one stack's folder, or rename one of them.",
    });
  }
  const entries = new Map(entriesOf(into));
  return objectValue(entries.set(name, insert(entries.get(name), rest, value)));
}

function descend(value: Value, step: string): Value {
  const inner = isSequence(value) ? value.items[Number(step)] : entriesOf(value).get(step);
  if (inner) return inner;
  throw missing(step, [...entriesOf(value).keys()]);
}

function missing(key: string, known: readonly string[]): Diagnostic {
  return new Diagnostic({
    summary: `The stack's outputs have no "${key}"`,
    fix:
      didYouMean(key, known) ??
      'Check that the unit is applied. Without a key, stack output shows all there is.',
  });
}
