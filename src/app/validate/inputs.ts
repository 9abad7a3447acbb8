import path from 'node:path';
import { UnitConfig } from '../../config/load/unit.ts';
import { everySetting, type Section } from '../../config/schema/section.ts';
import { entriesOf, rangeOfKey } from '../../config/schema/setting.ts';
import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { extraArguments, extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { readHcl } from '../../hcl/syntax/read.ts';
import { isAbsentOrKnown } from '../../hcl/values/value.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import {
  givenVariables,
  varFolderAt,
  type VariableArgument,
  variableArguments,
} from '../../module/tfvars.ts';
import { needsOutputs, refuseUnknownSettings } from '../../run/unit/missing-outputs.ts';
import type { Session } from '../../run/unit/session.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { didYouMean, shortlister } from '../../support/text/suggest.ts';

/** Holds what a unit sets against its module's variables. `args` may hold `-var` and `-var-file`. */
export async function compareInputs(
  session: Session,
  offline: UnitConfig,
  args: readonly string[],
): Promise<{ missing: Problem[]; unused: Problem[] }> {
  if (await offline.resolve(isToolUnit)) return { missing: [], unused: [] };
  // Only the names of inputs matter, so outputs are read only if more than their values depends on them.
  const readsOutputs = await offline.resolve((settings) =>
    [...everySetting(settings)].some(({ section, name }) =>
      name === 'inputs' ? section.value(name)?.kind === 'unknown' : !isAbsentOrKnown(section.value(name)),
    ),
  );
  const unit = readsOutputs
    ? session.open(offline.file.path, ['validate'], { readOnly: true, leavesUnknown: true })
    : offline;
  if (readsOutputs) await unit.resolve((settings) => refuseUnknownNames(unit, settings));
  const { setup } = session.partsOf(unit, 'silent');
  const { workdir, module } = await setup.locked(() => setup.prepare());
  if (module.broken) moduleFilesIn(workdir).forEach((file) => parseModuleFile(file));
  return unit.resolve((settings) => {
    const blocks = settings.block('terraform')?.blocks('extra_arguments') ?? [];
    const commands = [...new Set(blocks.flatMap((block) => block.strings('commands') ?? []))];
    const env = commands.reduce(
      (all, command) => ({ ...all, ...extraEnvironment(settings, command) }),
      session.loader.options.env,
    );
    const extra = commands.map((name) =>
      EngineCommand.of([name]).completed({}, extraArguments(settings, name)),
    );
    const words = [...extra.flatMap((command) => command.presentIn(workdir).args), ...args];
    // A var file that is missing is a mistake to report.
    const folder = { ...varFolderAt(workdir), read: (name: string) => readHcl(path.resolve(workdir, name)) };
    const inputs = settings.setting('inputs');
    const own = entriesOf(inputs?.value);
    const given = new Set([...own.keys(), ...givenVariables(argumentsIn(words), env, folder).keys()]);
    const unset = [...module.variables.keys()].filter((name) => !given.has(name));
    const near = shortlister(unset);
    const required = unset.filter((name) => module.variables.get(name)?.required);
    const unused = [...given].filter((name) => !module.variables.has(name));
    return {
      missing: required.map((name) => ({
        summary: `Nothing sets the required variable "${name}"`,
        fix: `Add ${name} to inputs, or give the variable a default.`,
        range: settings.rangeOf('inputs'),
      })),
      unused: unused.map((name) => ({
        summary: `No variable takes the input "${name}"`,
        fix: didYouMean(name, near(name)) ?? 'Remove it, or declare the variable.',
        range: inputs && own.has(name) ? rangeOfKey(inputs, name) : undefined,
      })),
    };
  });
}

/** Throws where the names of the inputs or of the variables wait for a dependency. May suspend. */
function refuseUnknownNames(unit: UnitConfig, settings: Section): void {
  refuseUnknownSettings(unit);
  if (settings.value('inputs')?.kind === 'unknown')
    throw needsOutputs(unit, 'inputs', settings.rangeOf('inputs'));
}

/** As in Terragrunt, a flag and its value may share a word, with a space between them and quotes. */
function argumentsIn(words: readonly string[]): VariableArgument[] {
  return variableArguments(
    words.map((word, at) => {
      const [, flag, value = words[at + 1]] = /^--?([\w-]+)(?:[= ](.*))?$/s.exec(word) ?? [];
      return { flag, value: value?.replace(/^(['"])(.*)\1$/s, '$2') };
    }),
  );
}
