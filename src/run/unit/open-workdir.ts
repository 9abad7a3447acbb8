import path from 'node:path';
import { entriesOf } from '../../config/schema/setting.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { toJson } from '../../hcl/values/json.ts';
import { isWhollyKnown, objectValue } from '../../hcl/values/value.ts';
import type { CleanupStack } from '../../support/cleanup.ts';
import type { Environment } from '../../support/environment.ts';
import { writePrivately } from '../../support/fs/secret-files.ts';
import { misspelledInputs } from '../../workdir/misspelled-inputs.ts';
import { checkVersionConstraints, warnOfOldEngine } from '../calls/engine-choice.ts';
import { noteSensitiveVariables } from '../events/secrets.ts';
import { provideInputs, type Workdir } from '../setup/workdir.ts';
import type { UnitParts } from './session.ts';

export interface OpenWorkdir {
  readonly prepared: Workdir;
  /** Carries the inputs. */
  readonly env: Environment;
}

/** Prepares the unit's working folder, and hands it the inputs. The caller holds its lock. */
export async function openWorkdir(
  { unit, events, hooks, engine, setup }: Pick<UnitParts, 'unit' | 'events' | 'hooks' | 'engine' | 'setup'>,
  inputsDebug: boolean | undefined,
  cleanup: CleanupStack,
): Promise<OpenWorkdir> {
  const { inputs, own, extra, program } = await unit.resolve((settings) => {
    checkVersionConstraints(unit, engine.options);
    warnOfOldEngine(unit, engine.options);
    return {
      // The others reach the engine through a preview.
      inputs: new Map([...entriesOf(settings.value('inputs'))].filter(([, value]) => isWhollyKnown(value))),
      own: unit.env(),
      extra: extraEnvironment(settings, unit.context.command),
      program: engine.path(),
    };
  });
  const env = { ...own, ...extra };
  await hooks.configRead(program);
  const prepared = await setup.prepare();
  const { module } = prepared;
  await unit.resolve(() => noteSensitiveVariables(unit, EngineCommand.of(unit.context.args), prepared, env));
  for (const warning of misspelledInputs(unit, module)) events.log('warn', warning);
  if (inputsDebug) {
    const declared = [...inputs].filter(
      ([name]) => module.variables.has(name) && own[`TF_VAR_${name}`] === undefined,
    );
    const json = toJson(objectValue(new Map(declared)));
    writePrivately(path.join(unit.dir, 'terragrunt-debug.tfvars.json'), `${json}\n`);
  }
  return { prepared, env: provideInputs(prepared, inputs, env, events.log, cleanup) };
}
