import { backendType } from '../../backends/registry.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { EngineCommand } from '../../engine/command/command.ts';
import { extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { type Entries, isWhollyKnown, unknownValue } from '../../hcl/values/value.ts';
import { earlyUseOf } from '../../module/early-use.ts';
import { givenVariables, varFolderAt, variableArguments } from '../../module/tfvars.ts';
import type { Environment } from '../../support/environment.ts';
import { memo } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import type { EngineCall } from '../calls/engine.ts';
import { InputTooEarly } from '../calls/failures.ts';
import type { Workdir } from '../setup/workdir.ts';
import { hookReading } from './hook-inputs.ts';

const refusal = (name: string, obstacle: string, range?: SourceRange): InputTooEarly =>
  new InputTooEarly({ summary: `input "${name}" is known only after apply, and ${obstacle}`, range }, name);

/** The variables whose values wait for another unit's apply. Throws where no preview can stand for them. */
export async function unknownVariables(
  unit: UnitConfig,
  prepared: Workdir,
  call: EngineCall,
): Promise<Entries> {
  const { module, workdir } = prepared;
  const inputs = await unit.resolve((settings) => entriesOf(settings.value('inputs')));
  const unknown = [...inputs].filter(([, value]) => !isWhollyKnown(value));
  if (unknown.length === 0) return new Map();
  const names = unknown.map(([name]) => name);
  const reader = await unit.resolve(() => hookReading(unit, call, names));
  if (reader) throw refusal(reader.input, `the hook "${reader.hook}" reads it`, reader.range);
  const takesInput = await inputFilter(unit, prepared, call);
  const variables: Entries = new Map(
    unknown
      .filter(([name]) => takesInput(name))
      // A variable with no type gets even a map as one string.
      .map(([name, value]) => [name, module.variables.get(name)?.parsed ? value : unknownValue()]),
  );
  const [first] = variables.keys();
  if (first === undefined) return variables;
  if (plansRemotely(prepared)) throw refusal(first, 'a remote backend takes no preview');
  if (call.command.value('generate-config-out')) throw refusal(first, 'a preview generates no config');
  const early = earlyUseOf(workdir, variables);
  if (early) throw refusal(early.variable, `${early.user} needs it`, early.range);
  return variables;
}

/** Tells whether the engine heeds an input: the module declares it, and nothing beats it. */
export async function inputFilter(
  unit: UnitConfig,
  { module }: Workdir,
  call: EngineCall,
): Promise<(name: string) => boolean> {
  const env = await unit.resolve(() => planEnvironment(unit));
  const beaten = memo(() => new Set(setElsewhere(call.command, env, call.cwd)));
  return (name) => (module.broken || module.variables.has(name)) && !beaten().has(name);
}

/** These backends may run the plan on their own machines, where it cannot be saved or previewed. */
export function plansRemotely({ module: { backend } }: Workdir): boolean {
  return backend !== undefined && backendType(backend.labels[0] ?? backend.type).isService === true;
}

/** Every other way to set a variable beats an input. */
export function setElsewhere(command: EngineCommand, env: Environment, cwd: string): string[] {
  return [...givenVariables(variableArguments(command.flags), env, varFolderAt(cwd)).keys()];
}

/** What a plan's engine finds in its environment, apart from the inputs. May suspend. */
export function planEnvironment(unit: UnitConfig): Environment {
  return { ...unit.env(), ...extraEnvironment(unit.settings(), 'plan') };
}
