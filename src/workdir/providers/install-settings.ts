import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../support/environment.ts';
import { ignoreFsErrors } from '../../support/fs/files.ts';
import { cliConfigFiles } from '../cli-config.ts';

/** What the user has told the engine about installing providers. */
export interface InstallSettings {
  /** The text of the CLI configuration, which may hold tokens. */
  readonly text: string;
  readonly cacheDir?: string;
  /** The engine may take a provider from the cache with no lock file to check it against. */
  readonly trustsCache: boolean;
  /** It names a mirror by a path that starts at the working folder. */
  readonly hasRelativeMirror: boolean;
  /** It may have a `dev_overrides` block. */
  readonly overridesProviders: boolean;
}

export function installSettingsOf(engine: string, cwd: string, env: Environment): InstallSettings {
  const text = cliConfigFiles(path.basename(engine).startsWith('terraform') ? 'terraform' : 'opentofu', env)
    .map((file) => ignoreFsErrors(() => readFileSync(path.resolve(cwd, file), 'utf8')))
    .join('\n');
  // These files are in HCL's first version or in JSON, which our parser does not read.
  const code = text.replace(/("(?:[^"\\\n]|\\.)*")|\/\*[^]*?\*\/|(?:#|\/\/).*/g, '$1');
  const configured = /\bplugin_cache_dir"?\s*[=:]\s*"([^"]*)"/
    .exec(code)?.[1]
    ?.replace(/\$\{?(\w+)\}?/g, (_, name: string) => env[name] ?? '');
  const cacheDir = env.TF_PLUGIN_CACHE_DIR || configured;
  const mirrors = [...code.matchAll(/\bpath"?\s*[=:]\s*"([^"]*)"/g)];
  return {
    text,
    cacheDir: cacheDir ? path.resolve(cwd, cacheDir) : undefined,
    trustsCache:
      !['', '0'].includes(env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE ?? '') ||
      /\bplugin_cache_may_break_dependency_lock_file"?\s*[=:]\s*"?true/.test(code),
    hasRelativeMirror: mirrors.some(([, folder = '']) => !path.isAbsolute(folder)),
    overridesProviders: code.includes('dev_overrides'),
  };
}
