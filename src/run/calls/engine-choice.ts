import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import { hasOtherName, locateEngine } from '../../engine/locate.ts';
import { engineVersion, type EngineVersion, oldEngineWarning } from '../../engine/version.ts';
import { Cache } from '../../support/cache.ts';
import { Diagnostic, ifValid, locate } from '../../support/diagnostic.ts';
import { statOf } from '../../support/fs/files.ts';
import { ancestorsOf } from '../../support/fs/paths.ts';
import { Pending } from '../../support/suspend.ts';
import { satisfies } from '../../support/version-constraint.ts';
import { stampOf } from '../../workdir/sync/tree.ts';
import { rememberedVersion, versionFileOf } from './known-version.ts';

/** The releases of Terragrunt whose behaviour we match. */
const TERRAGRUNT_VERSIONS = ['1.2.1', '0.67.16'];
const VERSION_MANAGER_FILES = [
  '.terraform-version',
  '.opentofu-version',
  '.tool-versions',
  'mise.toml',
  '.mise.toml',
];

export interface EnginePlace {
  /** The folder that the command works in. */
  readonly cwd: string;
  readonly tfPath?: string;
}

const WARNED = new Cache<void>('command');
const VERSIONS = new Cache<Pending<EngineVersion>>('command');

/** The engine's absolute path. May suspend. */
export function engineOf(unit: UnitConfig, options: EnginePlace): string {
  const settings = unit.settings();
  const terraformBinary = options.tfPath ? '' : settings.string('terraform_binary');
  const env = unit.credentials.settings();
  const choice = { tfPath: options.tfPath, terraformBinary, unitDir: unit.dir, cwd: options.cwd, env };
  const find = (): string => locateEngine(choice);
  return terraformBinary ? locate(settings.rangeOf('terraform_binary'), find) : find();
}

/** An engine under another name may reach some other state than the config names. May suspend. */
export function mayBeWrapper(unit: UnitConfig, { tfPath }: EnginePlace): boolean {
  const terraformBinary = tfPath ? '' : unit.settings().string('terraform_binary');
  return hasOtherName({ tfPath, terraformBinary, env: unit.loader.options.env });
}

/** The files by which a version manager chooses the unit's engine. */
export function versionPinsOf({ dir, loader }: UnitConfig): string[] {
  return ancestorsOf(dir)
    .flatMap((folder) => VERSION_MANAGER_FILES.map((name) => path.join(folder, name)))
    .filter((file) => loader.kindOf(file));
}

/** Asks once for each engine's file and the version managers' files that may change the answer. May suspend. */
export function versionOf(unit: UnitConfig, place: EnginePlace): EngineVersion {
  const program = engineOf(unit, place);
  const pins = versionPinsOf(unit).map((file) => [file, ifValid(() => unit.loader.readText(file))]);
  const env = unit.credentials.settings();
  const { caches, options } = unit.loader;
  const ask = (): Promise<EngineVersion> => engineVersion(options.processes, { program, cwd: unit.dir, env });
  const stats = statOf(program);
  const key = JSON.stringify([program, stats && stampOf(stats), pins]);
  const learn = async (): Promise<EngineVersion> => {
    const version = await rememberedVersion(program, env, ask);
    const warning = oldEngineWarning(version);
    if (warning) options.log('warn', warning);
    return version;
  };
  return caches.get(VERSIONS, key, () => new Pending(learn())).get();
}

/** Undefined for a program named `tofu`, which is not started for this. May suspend. */
export function terraformVersionOf(unit: UnitConfig, place: EnginePlace): string | undefined {
  return path.parse(engineOf(unit, place)).name === 'tofu' ? undefined : versionOf(unit, place).version;
}

/** Learning the version is what warns. A wrapper is not started for this alone. May suspend. */
export function warnOfOldEngine(unit: UnitConfig, place: EnginePlace): void {
  if (versionFileOf(engineOf(unit, place), unit.credentials.settings()))
    ifValid(() => versionOf(unit, place));
}

/** May suspend. */
export function checkVersionConstraints(unit: UnitConfig, place: EnginePlace): void {
  const settings = unit.settings();
  const meets = (version: string, name: string): boolean =>
    locate(settings.rangeOf(name), () => satisfies(version, settings.string(name)));

  const constraint = settings.string('terraform_version_constraint');
  if (constraint && !meets(versionOf(unit, place).version, 'terraform_version_constraint')) {
    throw new Diagnostic({
      summary: `${engineOf(unit, place)} is version ${versionOf(unit, place).version}, but this unit needs ${constraint}`,
      fix: 'Choose a matching engine with --tf-path, or change the constraint.',
      range: settings.rangeOf('terraform_version_constraint'),
    });
  }

  // A pin to any release up to the newest that we match is met: we accept the spellings of all of them.
  const wanted = settings.string('terragrunt_version_constraint');
  const named = wanted.match(/\d+(\.\d+)*/g) ?? [];
  const nearby = named
    .flatMap((version) => [version, `${version}.0.1`])
    .filter((version) => satisfies(version, `<= ${TERRAGRUNT_VERSIONS[0]}`));
  if (
    ![...TERRAGRUNT_VERSIONS, ...nearby].some((version) => meets(version, 'terragrunt_version_constraint')) &&
    !satisfies('0.0.1', wanted)
  ) {
    const { caches, options } = unit.loader;
    const warning = `terragrunt_version_constraint asks for Terragrunt ${wanted}, and Terrafold follows it up to ${TERRAGRUNT_VERSIONS[0]}. Syntax that is newer is refused, but a default may differ.`;
    caches.get(WARNED, wanted, () => options.log('warn', warning));
  }
}
