import { realpathSync, statSync } from 'node:fs';
import { backendCode } from '../../backends/backend.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import { extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { parseExpression } from '../../hcl/syntax/parser.ts';
import { fingerprint as valueText } from '../../hcl/values/equals.ts';
import { NULL, objectValue, type Value } from '../../hcl/values/value.ts';
import { readsOfModule } from '../../module/reads/code.ts';
import { readsOfCommand } from '../../module/reads/command.ts';
import { placesOf, ReadSet, stringsIn } from '../../module/reads/read-set.ts';
import {
  evaluateConstant,
  type GivenVariable,
  givenVariables,
  varFolderAt,
  variableArguments,
} from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { digestOfFile } from '../../support/fs/file-digest.ts';
import { realPath } from '../../support/fs/files.ts';
import { dataDirOf, selectedWorkspace } from '../../workdir/init-record.ts';
import { versionPinsOf } from '../calls/engine-choice.ts';
import type { EngineCall } from '../calls/engine.ts';
import { folderOfHook, hooksOfType, readsOfHook, type Stage } from '../calls/hooks.ts';
import type { Workdir } from '../setup/workdir.ts';
import { contentNamedBy, contentOf, downloadedModules, filesNamedBy } from './content.ts';

/** What a run is made from, each part under the name that messages and records use for it. */
export type Parts = Readonly<Record<string, unknown>>;

/** What is known before a unit's command starts. The name of the command is not among the parts. */
export interface Description {
  readonly parts: Parts;
  /** Why the parts may stay the same when the result would not, as a clause. */
  readonly reasonToRun?: string;
  /** Hooks surround the command. */
  readonly hasHooks: boolean;
}

/** They change how a run looks or waits, and not what it does. */
const MANNER =
  'auto-approve compact-warnings concise detailed-exitcode input lock lock-timeout no-color parallelism'.split(
    ' ',
  );
/** Not credentials, which are renewed all the time. */
const STEERING =
  /^(TF_(VAR_.*|CLI_ARGS.*)|AWS_(PROFILE|REGION|DEFAULT_REGION)|ARM_SUBSCRIPTION_ID|GOOGLE_(CLOUD_)?PROJECT|KUBECONFIG)$/;

/** May suspend. */
export function describeEngineRun(
  unit: UnitConfig,
  prepared: Workdir,
  call: EngineCall,
  isOpenTofu: () => boolean,
): Description {
  const { workdir, backend } = prepared;
  const { env } = call;
  const command = call.command.presentIn(workdir).without(MANNER);
  const args = variableArguments(command.flags);
  const dataDir = dataDirOf(workdir, env);
  const workspace = selectedWorkspace(workdir, env);
  const code = readsOfModule(
    { workdir, dataDir, workspace: workspace ?? 'default', env, args, isOpenTofu },
    unit.loader.caches,
  );

  // The state is a part of its own.
  const { flags, operands } = command.without(['state']);
  const named = [...flags.flatMap(({ value }) => value ?? []), ...operands];
  const given = [...givenVariables(args, unit.env(), varFolderAt(workdir)).values()].flatMap(textsOf);
  const common = describeUnit(unit, prepared, call, code, new ReadSet());
  return {
    ...common,
    parts: {
      ...common.parts,
      arguments: [command.args.slice(1), filesNamedBy(named, workdir), contentNamedBy(given, prepared)],
      backend: [backend && backendCode(backend), workspace],
      engine: engineIdentity(unit, call.engine),
    },
    reasonToRun: code.unknownPath ?? code.unseenProgram ?? common.reasonToRun,
  };
}

/** The same for a unit that runs a tool, in which `words` is the command that is due. May suspend. */
export function describeToolRun(
  unit: UnitConfig,
  prepared: Workdir,
  stage: Stage,
  words: readonly string[],
): Description {
  const { workdir } = prepared;
  const tool = readsOfCommand(words, realPath(workdir), stage.env);
  const common = describeUnit(unit, prepared, stage, new ReadSet(), tool);
  return {
    ...common,
    parts: {
      ...common.parts,
      arguments: filesNamedBy([stage.command.savedPlan ?? ''], workdir),
      tool: ['apply', 'destroy', 'env_vars'].map((name) =>
        withFiles(workdir, unit.settings().block('tool')?.value(name)),
      ),
    },
    // A tool computes paths to reach its own state, so those are no reason to run it.
    reasonToRun: tool.unseenProgram ? `its tool ${tool.unseenProgram}` : common.reasonToRun,
  };
}

/** What the hooks read is added to `commands`. */
function describeUnit(
  unit: UnitConfig,
  prepared: Workdir,
  stage: Stage,
  code: ReadSet,
  commands: ReadSet,
): Description {
  const settings = unit.settings();
  const { workdir, module, localState } = prepared;
  const hooks = hooksOf(unit);
  const due = hooks.filter((hook) => hook.strings('commands')?.includes(stage.command.name));

  // All hooks count, so that a plan and an apply have the same parts. Only those that are due can do harm unseen.
  let reasonToRun: string | undefined;
  for (const hook of hooks) {
    const reads = readsOfHook(hook, unit.dir, stage);
    commands.add(reads, 'a hook');
    const reason = reads.unseenProgram ?? reads.unknownPath;
    if (reason && due.includes(hook)) reasonToRun ??= `the hook "${hook.name}" ${reason}`;
  }

  // Other parts hold the state and the downloaded modules.
  const real = realPath(workdir);
  const apart = [
    ...(localState ? [realPath(localState.file)] : []),
    ...downloadedModules(real, dataDirOf(real, stage.env)),
  ];
  const named = hooks.flatMap((hook) =>
    placesOf(hook.strings('execute') ?? [], realPath(folderOfHook(hook, unit.dir, workdir))),
  );
  const beyond = [
    ...contentOf(prepared, [], commands, [...apart, ...named.filter((place) => digestOfFile(place))]),
    ...[...code.variables, ...commands.variables].sort(),
  ];
  const inputs = settings.value('inputs') ?? NULL;
  const parts = {
    code: contentOf(prepared, [workdir, ...module.localModules], code, apart),
    inputs: [valueText(inputs), contentNamedBy(stringsIn(inputs), prepared)],
    'generated files': prepared.generated.map((file) => [file.path, file.contents, file.policy]),
    'dependency outputs': [...unit.outputsUsed.values()]
      .map(({ outputs }) => valueText(objectValue(outputs)))
      .sort(),
    hooks: hooks.map((hook) =>
      ['commands', 'execute', 'working_dir'].map((name) =>
        withFiles(folderOfHook(hook, unit.dir, workdir), hook.value(name)),
      ),
    ),
    // Left out when empty, so that records from before this part existed still match.
    ...(beyond.length > 0 && { 'what commands read': beyond }),
    environment: [
      Object.entries(unit.env())
        .filter(([name]) => STEERING.test(name))
        .sort(),
      extraEnvironment(settings, stage.command.name),
      unit.credentials.roleIn(settings)?.arn,
    ],
  };
  return { parts, reasonToRun, hasHooks: due.length > 0 };
}

function withFiles(folder: string, value: Value = NULL): unknown {
  return [valueText(value), filesNamedBy(stringsIn(value), folder)];
}

/** The strings in a variable's value, also where its text spells out a list or a map. */
function textsOf({ kind, by, value }: GivenVariable): string[] {
  if (kind === 'file' || value.kind !== 'string' || !value.value.includes('"')) return stringsIn(value);
  return [
    value.value,
    ...stringsIn(ifValid(() => evaluateConstant(parseExpression({ path: by, text: value.value }))) ?? NULL),
  ];
}

function hooksOf(unit: UnitConfig): Section[] {
  return (['before_hook', 'after_hook'] as const)
    .flatMap((type) => hooksOfType(unit, type))
    .filter((hook) => hook.bool('if') !== false);
}

/** A version manager's shim stays the same whichever engine it starts. */
function engineIdentity(unit: UnitConfig, engine: string): unknown {
  const { size, mtimeMs } = statSync(engine);
  return [realpathSync.native(engine), size, mtimeMs, versionPinsOf(unit).map((file) => digestOfFile(file))];
}
