import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isSequence } from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import type { EngineCommand, ExtraArguments } from './command.ts';

/** Takes the place of a word that is not known yet. It means nothing, whether as a flag or as a flag's value. */
const UNKNOWN_WORD = '-var=';

export function extraBlocksFor(settings: Section, command: string): Section[] {
  const blocks = settings.block('terraform')?.blocks('extra_arguments') ?? [];
  return blocks.filter((block) => block.strings('commands')?.includes(command));
}

/** What the `extra_arguments` blocks add to a command. May suspend. */
export function extraArguments(settings: Section, command: string): ExtraArguments[] {
  return extraBlocksFor(settings, command).map((block) => ({
    words: [
      ...(block.strings('arguments') ?? []),
      ...lastOfEach(block.strings('required_var_files')).map((file) => `-var-file=${file}`),
    ],
    optionalVarFiles: lastOfEach(block.strings('optional_var_files')),
  }));
}

/** Their `env_vars`. May suspend. */
export function extraEnvironment(settings: Section, command: string): Record<string, string> {
  return Object.fromEntries(extraBlocksFor(settings, command).flatMap(envVarsOf));
}

/** May suspend. */
export function envVarsOf(block: Section): [name: string, value: string][] {
  return [...entriesOf(block.value('env_vars'))].flatMap(([name, value]) =>
    value.kind === 'string' ? [[name, value.value]] : [],
  );
}

/** The environment in which the engine would reach the backend. May suspend. */
export function backendEnvironment(unit: UnitConfig): Environment {
  return { ...unit.env(), ...extraEnvironment(unit.settings(), 'init') };
}

/** The whole of what a unit's engine is asked to do. May suspend. */
export function completeCommand(
  unit: UnitConfig,
  typed: EngineCommand,
  env = unit.credentials.settings(),
): EngineCommand {
  const settings = unit.settings();
  if (extraBlocksFor(settings, typed.name).length === 0) return typed.completed(env);
  const own = { ...env, ...extraEnvironment(settings, typed.name) };
  return typed.completed(own, extraArguments(settings, typed.name));
}

/** As much of that as can be told now, when some of it may need outputs or commands. Only for guards to read. */
export async function foreseenCommand(unit: UnitConfig, typed: EngineCommand): Promise<EngineCommand> {
  const knownWords = (block: Section): ExtraArguments => {
    const list = ifValid(() => block.value('arguments'));
    const items = list && isSequence(list) ? list.items : [];
    const words = items.map((item) => (item.kind === 'string' ? item.value : UNKNOWN_WORD));
    return { words, optionalVarFiles: [] };
  };
  const blocks = await unit.resolveIfValid((settings) =>
    extraBlocksFor(settings, typed.name).map(knownWords),
  );
  const env = await unit.resolveIfValid((settings) => extraEnvironment(settings, typed.name));
  return typed.completed({ ...unit.loader.options.env, ...env }, blocks);
}

function lastOfEach(files: readonly string[] = []): string[] {
  return files.filter((file, index) => files.lastIndexOf(file) === index);
}
