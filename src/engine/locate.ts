import path from 'node:path';
import which from 'which';
import { Diagnostic, ifValid } from '../support/diagnostic.ts';
import type { Environment } from '../support/environment.ts';
import { isFile } from '../support/fs/files.ts';
import { homeFolder } from '../support/fs/home.ts';

/** The OpenTofu release that `terrafold engine install` fetches. */
export const PINNED_VERSION = '1.11.5';

export const ENGINES = {
  opentofu: { name: 'OpenTofu', program: 'tofu' },
  terraform: { name: 'Terraform', program: 'terraform' },
};
export type EngineKind = keyof typeof ENGINES;

export interface Release {
  readonly kind: EngineKind;
  readonly version: string;
}
export const PINNED: Release = { kind: 'opentofu', version: PINNED_VERSION };

export interface EngineChoice {
  /** From `--tf-path`. */
  readonly tfPath?: string;
  /** From the unit's `terraform_binary`. */
  readonly terraformBinary?: string;
  readonly unitDir: string;
  /** The folder that the command works in, after `--working-dir`. */
  readonly cwd: string;
  readonly env: Environment;
}

/** The absolute path of the engine that a unit runs. */
export function locateEngine({ tfPath, terraformBinary, unitDir, cwd, env }: EngineChoice): string {
  // Terragrunt 1.0 looks for a relative --tf-path in the working folder, and 0.67 in each unit.
  if (tfPath) return locateNamed(tfPath, '--tf-path', [cwd, unitDir], env);
  const usual = namedByVariable(terraformBinary, env);
  if (usual) return locateNamed(usual, 'TERRAFOLD_ENGINE', [cwd], env);
  if (terraformBinary) return locateNamed(terraformBinary, 'terraform_binary', [unitDir], env);
  const found = onPath('tofu', env) ?? onPath('terraform', env) ?? installedEngine(env);
  if (found) return found;
  throw new Diagnostic({
    summary: 'Found neither OpenTofu nor Terraform',
    detail: 'There is no "tofu" or "terraform" on PATH.',
    fix: `Run "terrafold engine install" to fetch OpenTofu ${PINNED_VERSION}, or name an engine with --tf-path.`,
  });
}

/** A terraform_binary of "terraform" says which engine, and the variable may say which release, as in terraform1.9.8. */
function namedByVariable(terraformBinary: string | undefined, env: Environment): string | undefined {
  const usual = env.TERRAFOLD_ENGINE;
  return usual && (!terraformBinary || terraformBinary === /^[a-z]*/.exec(path.basename(usual))?.[0])
    ? usual
    : undefined;
}

/** Whether the chosen program has another name than an engine, so that it may be a wrapper. */
export function hasOtherName({
  tfPath,
  terraformBinary,
  env,
}: Pick<EngineChoice, 'tfPath' | 'terraformBinary' | 'env'>): boolean {
  const usual = tfPath ? undefined : namedByVariable(terraformBinary, env);
  const name = path.basename(usual?.replace(/\d[\d.]*$/, '') ?? (tfPath || terraformBinary || 'tofu'));
  return !/^(tofu|terraform)(\.exe)?$/.test(name);
}

/** Told from the program's name, for a command that starts no engine. `named` is from a flag or the config. */
export function engineKindNamed(named: string | undefined, folder: string, env: Environment): EngineKind {
  const program = named || ifValid(() => locateEngine({ unitDir: folder, cwd: folder, env }));
  return path.basename(program ?? '').startsWith('terraform') ? 'terraform' : 'opentofu';
}

/** Where `terrafold engine install` puts the program, whether or not it is there yet. */
export function installedEnginePath(env: Environment, release = PINNED): string {
  const file = placeOfInstalled(env, release);
  if (file) return file;
  throw new Diagnostic({
    summary: 'There is no home folder to install the engine in',
    fix: 'Set HOME or XDG_DATA_HOME.',
  });
}

function placeOfInstalled(env: Environment, { kind, version } = PINNED): string | undefined {
  const windows = process.platform === 'win32';
  const home = homeFolder(env);
  const data =
    (windows ? env.LOCALAPPDATA : env.XDG_DATA_HOME) || (home && path.join(home, '.local', 'share'));
  return (
    data && path.resolve(data, 'terrafold', kind, version, ENGINES[kind].program + (windows ? '.exe' : ''))
  );
}

function installedEngine(env: Environment): string | undefined {
  const file = placeOfInstalled(env);
  return file && executable(file);
}

function locateNamed(name: string, setting: string, folders: readonly string[], env: Environment): string {
  if (path.basename(name) === name) {
    const found = onPath(name, env) ?? (name === 'tofu' ? installedEngine(env) : undefined);
    if (found) return found;
    throw new Diagnostic({
      summary: `The engine "${name}" from ${setting} is not on PATH`,
      fix: `Install it, or give its path in ${setting}.`,
    });
  }
  const candidates = [...new Set(folders.map((folder) => path.resolve(folder, name)))];
  const found = candidates.map(executable).find(Boolean);
  if (found) return found;
  const file = candidates.find(isFile);
  if (file) {
    throw new Diagnostic({
      summary: `The engine ${file} from ${setting} is not executable`,
      fix: 'Make the file executable.',
    });
  }
  throw new Diagnostic({
    summary: `The engine "${name}" from ${setting} was not found`,
    detail: `There is no file at ${candidates.join(' or ')}.`,
    fix: `Give the path of the tofu or terraform program in ${setting}.`,
  });
}

export function onPath(name: string, env: Environment): string | undefined {
  // Windows spells it Path. A relative entry is left out, so that a repository cannot supply the engine.
  const folders = (env.PATH ?? env.Path ?? '').split(path.delimiter);
  for (const folder of folders) {
    const found = path.isAbsolute(folder) && executable(path.join(folder, name));
    if (found) return found;
  }
  return undefined;
}

function executable(file: string): string | undefined {
  return which.sync(file, { nothrow: true }) ?? undefined;
}
