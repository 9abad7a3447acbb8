import path from 'node:path';
import { type Backend, backendOf } from '../../backends/backend.ts';
import type { StateAddress } from '../../backends/common/backend-type.ts';
import { LOCAL } from '../../backends/local/local.ts';
import { addressOf } from '../../backends/registry.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand, envVarsOf } from '../../engine/command/extra-arguments.ts';
import type { Block } from '../../hcl/syntax/ast.ts';
import { type Entries, isAbsentOrKnown, stringValue, type Value } from '../../hcl/values/value.ts';
import { moduleFilesIn } from '../../module/files.ts';
import { inspectModule } from '../../module/module.ts';
import { readVariables } from '../../module/tfvars.ts';
import { Cache } from '../../support/cache.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { isFile, realPath } from '../../support/fs/files.ts';
import type { SourceRange } from '../../support/source.ts';
import { selectedWorkspace } from '../init-record.ts';
import { type Location, locationOf, type LocationOptions, moduleFolderOf } from '../location.ts';
import { generatedBackend } from './generated-backend.ts';
import { backendInUse, type LocalState, localStateOf, OVERRIDE_FILE } from './local.ts';

const BACKEND_BLOCKS = new Cache<{ block?: Block; known: boolean }>('until-files-change');

export interface UnitState extends StateAddress {
  /** Where the backend is configured. */
  readonly range: SourceRange;
  readonly local?: LocalState;
}

/**
 * Where a unit keeps its state, from `remote_state`, a `generate` block or the module. Undefined when only
 * running would tell: the module is not fetched yet, the address uses outputs or variables, a hook selects
 * the workspace, or the backend is `cloud` or `remote`. Changes nothing and assumes no role. May suspend.
 * `code` is where the unit's code is, if it has moved away.
 */
export function stateAddressOf(
  unit: UnitConfig,
  options: LocationOptions,
  code?: Location,
): UnitState | undefined {
  // The auth provider is a command, and may choose the workspace or the endpoint.
  if (unit.skipsSlowCalls && unit.credentials.hasProvider) return undefined;
  const settings = unit.settings();
  if (isToolUnit(settings)) return undefined;
  const remoteState = settings.block('remote_state');
  const parts = ['backend', 'config', 'generate'].map((name) => remoteState?.value(name));
  if (!parts.every(isAbsentOrKnown) || hookMayRedirect(settings)) return undefined;

  const location = locationOf(unit, options);
  const declared = declaredBackend(unit, code ?? location);
  const env = stateEnvironment(unit);
  const given = env && settingsGivenToInit(unit, env, code ?? location);
  if (!declared || !given) return undefined;
  const { type, range } = declared;
  const merged = new Map([...declared.settings, ...given]);
  const local = localStateOf(location, { type, settings: merged });
  const address = local
    ? localAddress(local, location.workdir, env, merged)
    : addressOf(type, merged, selectedWorkspace(location.workdir, env), env);
  return address && { ...address, range, local };
}

/** The address of a local state in the workspace that is selected. */
export function localAddress(
  { file, workspaces }: LocalState,
  workdir: string,
  env: Environment,
  given: Entries = new Map(),
): StateAddress | undefined {
  const settings = new Map(given)
    .set('path', { kind: 'string', value: realPath(file) })
    .set('workspace_dir', { kind: 'string', value: realPath(workspaces) });
  return addressOf(LOCAL, settings, selectedWorkspace(workdir, env), env);
}

function declaredBackend(unit: UnitConfig, location: Location): Backend | undefined {
  const settings = unit.settings();
  const backend = backendOf(settings);
  if (backend?.file && backend.file.string('if_exists') !== 'skip') return backend;

  const inspect = (folder: string): { block?: Block; known: boolean } =>
    unit.loader.caches.get(BACKEND_BLOCKS, folder, () => {
      const { backend: block, broken } = inspectModule(folder, OVERRIDE_FILE, unit.loader.caches);
      return { block, known: !broken && moduleFilesIn(folder).length > 0 };
    });
  // A stack's unit that is not generated has its code in the template.
  const codeIn = (folder: string): string =>
    folder === unit.dir ? path.dirname(unit.loader.originalOf(unit.file.path)) : folder;
  const module = inspect(codeIn(moduleFolderOf(location)));
  const written = inspect(codeIn(location.unitDir)).block ?? module.block;
  const generated = generatedBackend(unit, written, (written ?? backend) !== undefined);
  if (generated === 'unknown') return undefined;
  const block = generated?.block ?? written;
  const inUse = (block ?? backend) || module.known ? backendInUse(block, backend) : undefined;
  const range = backend?.range ?? generated?.range ?? block?.headerRange ?? settings.range;
  return inUse && { type: inUse.type, settings: inUse.settings, range };
}

export function hookMayRedirect(settings: Section, sign = /workspace|backend-config/): boolean {
  return ['before_hook', 'after_hook']
    .flatMap((type) => settings.block('terraform')?.blocks(type) ?? [])
    .some((hook) => {
      const words = hook.value('execute');
      return isAbsentOrKnown(words) && hook.strings('execute')?.some((word) => sign.test(word));
    });
}

/** They choose the state, so the address waits for them. */
const DECIDING_VARIABLES = ['TF_WORKSPACE', 'TF_CLI_ARGS', 'TF_CLI_ARGS_init'];

/** That of the commands which reach the state. An `init` that runs by itself has the variables of its command. */
function stateEnvironment(unit: UnitConfig): Environment | undefined {
  const env = unit.credentials.settings();
  let added: Record<string, string> | undefined;
  for (const block of unit.settings().block('terraform')?.blocks('extra_arguments') ?? []) {
    if (!isAbsentOrKnown(block.value('commands'))) return undefined;
    const variables = entriesOf(block.value('env_vars'));
    if (!DECIDING_VARIABLES.every((name) => isAbsentOrKnown(variables.get(name)))) return undefined;
    if (block.strings('commands')?.some((command) => ['init', 'plan', 'apply'].includes(command)))
      Object.assign((added ??= {}), Object.fromEntries(envVarsOf(block)));
  }
  return added ? { ...env, ...added } : env;
}

/** What the `-backend-config` flags of the unit's `init` set. */
function settingsGivenToInit(unit: UnitConfig, env: Environment, location: Location): Entries | undefined {
  const init = ifValid(() => completeCommand(unit, EngineCommand.of(['init']), env));
  if (!init) return undefined;
  const given = new Map<string, Value>();
  for (const value of init.values('backend-config')) {
    const [, name, text = ''] = /^([^=]+)=(.*)$/s.exec(value) ?? [];
    const entries = name ? new Map([[name, stringValue(text)]]) : settingsFile(value, location);
    if (!entries) return undefined;
    for (const [key, setting] of entries) given.set(key, setting);
  }
  return given;
}

function settingsFile(name: string, location: Location): Entries | undefined {
  const file = [location.unitDir, moduleFolderOf(location)]
    .map((dir) => path.resolve(dir, name))
    .find(isFile);
  return file === undefined ? undefined : ifValid(() => readVariables(file));
}
