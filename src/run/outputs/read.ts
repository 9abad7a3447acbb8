import { type Backend, backendCode, backendOf } from '../../backends/backend.ts';
import type { StateAddress } from '../../backends/common/backend-type.ts';
import { withBackendAlone } from '../../backends/engine/commands.ts';
import { LOCAL } from '../../backends/local/local.ts';
import { backendType } from '../../backends/registry.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { extraArguments, extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { decodeOutputs, documentIn } from '../../engine/state/outputs.ts';
import { fromJson } from '../../hcl/values/json.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { withCleanup } from '../../support/cleanup.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { digest } from '../../support/digest.ts';
import type { Environment } from '../../support/environment.ts';
import { readInitRecord, selectedWorkspace } from '../../workdir/init-record.ts';
import { localAddress } from '../../workdir/states/address.ts';
import { adoptSelectedWorkspace, adoptStrandedState } from '../../workdir/states/stranded.ts';
import type { Engine, EngineCall } from '../calls/engine.ts';
import type { ErrorRules } from '../calls/error-rules.ts';
import { ProcessFailure } from '../calls/failures.ts';
import { type Hooks, hooksFor } from '../calls/hooks.ts';
import type { UnitEvents } from '../events/unit-events.ts';
import type { Initializer } from '../setup/init.ts';
import { checkWorkdir, inputsForInit, provideInputs, type WorkdirSetup } from '../setup/workdir.ts';
import type { StateReader } from '../state/reader.ts';

interface OutputsNeeds {
  readonly unit: UnitConfig;
  readonly events: UnitEvents;
  readonly state: StateReader;
  readonly setup: WorkdirSetup;
  readonly init: Initializer;
  readonly engine: Engine;
  readonly hooks: Hooks;
  readonly rules: ErrorRules;
}

const OUTPUT = ['output', '-json'];

/** A unit's outputs, by the cheapest way that is sure to give what `output -json` would. `seen` is from its plan. */
export async function readOutputs(needs: OutputsNeeds, seen?: Entries): Promise<Entries> {
  const { unit, events, state, setup, rules, init, engine, hooks } = needs;
  const { location, backend, plain, yieldsToModule, env } = await unit.resolve((settings) => ({
    location: setup.location(),
    backend: backendOf(settings),
    plain: allowsShortcuts(unit, 'output'),
    yieldsToModule: backendOf(settings)?.file?.string('if_exists') === 'skip',
    env: { ...unit.env(), ...extraEnvironment(settings, 'output') },
  }));
  const { workdir } = location;
  const directly = async (address: StateAddress | undefined): Promise<Entries | undefined> => {
    const found = address && (await state.directly(address, workdir, env));
    return found && (found.state?.content?.outputs ?? new Map());
  };
  adoptSelectedWorkspace(location, events.log);
  if (plain && seen) return seen;

  // With `remote_state` or a remote backend, there is no need for the unit's source, providers or generated files.
  const address = plain && !yieldsToModule ? await state.address() : undefined;
  if (address && (backend ?? !address.local)) {
    if (address.local) adoptStrandedState(address.local, location, events.log);
    const outputs = await directly(address);
    if (outputs) return outputs;
  }
  if (plain && !yieldsToModule && backend) {
    const outputs = await fromBackendAlone(engine, backend, address, workdir, env);
    if (outputs) return outputs;
  }

  const prepared = await setup.prepare();
  checkWorkdir(prepared);
  const { localState } = prepared;
  let outputs: Entries | undefined;
  if (plain && localState) outputs = await directly(localAddress(localState, workdir, env));
  else if (plain && yieldsToModule) outputs = await directly(await state.preparedAddress());
  if (outputs) return outputs;

  const inputs = await inputsForInit(unit, prepared);
  await rules.recover(() =>
    withCleanup(async (cleanup) => {
      const withVariables = provideInputs(prepared, inputs, env, events.log, cleanup);
      await init.ifNeeded(EngineCommand.of(OUTPUT), prepared, withVariables);
      const call = await engine.call(OUTPUT, workdir, withVariables);
      outputs = await hooks.around(call, () => fromEngine(engine, call));
    }),
  );
  if (outputs) return outputs;
  throw new Diagnostic({ summary: 'The engine failed, with an error that the unit ignores' });
}

/** For a stack's unit that is only in memory, whose folder must not be made. Undefined if only a working folder would tell. */
export async function readWithoutWorkdir({ unit, state }: OutputsNeeds): Promise<Entries | undefined> {
  const found = (await unit.resolve(() => allowsShortcuts(unit, 'output'))) && (await state.withoutWorkdir());
  return found ? (found.state?.content?.outputs ?? new Map()) : undefined;
}

/** Nothing in the config may change which state the engine reads. */
export function allowsShortcuts(unit: UnitConfig, reading: string): boolean {
  const settings = unit.settings();
  if (settings.block('remote_state')?.bool('disable_dependency_optimization')) return false;
  return ['init', reading].every((command) => {
    const extra = EngineCommand.of([command]).completed({}, extraArguments(settings, command));
    const hooks = [...hooksFor(unit, 'before_hook', command), ...hooksFor(unit, 'after_hook', command)];
    return hooks.length === 0 && ['backend-config', 'state'].every((flag) => extra.value(flag) === undefined);
  });
}

/** Asks the engine where it needs no module: in a working folder that has this backend, or in a scratch folder. */
async function fromBackendAlone(
  engine: Engine,
  backend: Backend,
  address: StateAddress | undefined,
  workdir: string,
  env: Environment,
): Promise<Entries | undefined> {
  if (backend.type === LOCAL || backendType(backend.type).isService) return undefined;
  try {
    if (readInitRecord(workdir, env)?.backend === digest(backendCode(backend)))
      return await fromEngine(engine, await engine.call(OUTPUT, workdir, env));
    // Without `generate`, the module's own block may hold part of the address.
    if (!address) return undefined;
    return await withBackendAlone(
      { code: backendCode({ ...address, encryption: backend.encryption }) },
      {
        run: (...call) => engine.capture(...call),
        env: { ...env, TF_WORKSPACE: selectedWorkspace(workdir, env) ?? 'default' },
      },
      async (folder) =>
        fromEngine(engine, { ...(await engine.call(OUTPUT, folder.cwd, env)), env: folder.env }),
    );
  } catch (error) {
    // The module may hold what is missing, such as an encryption key. If not, the long way fails with the same cause.
    if (error instanceof ProcessFailure) return undefined;
    throw error;
  }
}

async function fromEngine(engine: Engine, call: EngineCall): Promise<Entries> {
  const lines: string[] = [];
  await engine.run(call, { stdout: 'hidden', onLine: (line) => lines.push(line) });
  const document = documentIn(lines);
  if (!document) throw new Diagnostic({ summary: `${call.engine} output -json printed no JSON` });
  return decodeOutputs(fromJson(document));
}
