import path from 'node:path';
import { LOCAL, LOCAL_DEFAULTS, readStateFile } from '../../backends/local/local.ts';
import { isBlank } from '../../engine/state/state.ts';
import { refuse } from '../../hcl/functions/result.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { backendIn } from '../../module/module.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { namesIn } from '../../support/fs/files.ts';
import { selectedWorkspace } from '../../workdir/init-record.ts';
import type { Request } from '../model/context.ts';
import { argumentOf, constantOf, stringIn } from '../model/syntax.ts';
import { readsWorkspace } from '../read/workspaces.ts';
import type { RootModule } from './read.ts';
import { backendFilesIn, varFilesIn } from '../find/settings-files.ts';

/** How the engine was run for one environment. Paths start in the root module. */
export interface EnvArguments {
  readonly env: string;
  readonly varFiles: readonly string[];
  readonly backendConfig: readonly string[];
  readonly workspace?: string;
}

interface Workspaces {
  /** Those that a local backend holds. Undefined where only the backend could tell. */
  readonly known?: readonly string[];
  readonly areUsed: boolean;
  readonly hasBackend: boolean;
}

function workspacesOf(dir: string): Workspaces {
  const blocks = moduleFilesIn(dir).flatMap((file) => ifValid(() => parseModuleFile(file).blocks) ?? []);
  const backend = backendIn(blocks);
  const hasBackend = backend !== undefined;
  if (backend && backend.labels[0] !== LOCAL) {
    const isRead = blocks.some((node) => readsWorkspace({ node }));
    const hasPrefix = backend.body.attributes.has('workspace_key_prefix');
    return { hasBackend, areUsed: isRead || hasPrefix || selectedWorkspace(dir, {}) !== undefined };
  }
  const setting = (name: keyof typeof LOCAL_DEFAULTS): string =>
    path.resolve(dir, stringIn(constantOf(argumentOf(backend?.body, name))) ?? LOCAL_DEFAULTS[name]);
  const named = namesIn(setting('workspace_dir')).filter((name) => !name.startsWith('.'));
  const usual = named.length > 0 ? readStateFile(setting('path')) : undefined;
  const known = [...(usual && !isBlank(usual) ? ['default'] : []), ...named.sort()];
  return { hasBackend, known, areUsed: named.length > 0 };
}

/** `--workspace` takes `ENV=NAME`, a pattern for all such as `shop-{env}`, or a name that is both. */
function givenWorkspaces(words: readonly string[]): { pairs: Map<string, string>; pattern?: string } {
  const pairs = words
    .filter((word) => !word.includes('{env}'))
    .map((word): [string, string] => [word.replace(/=.*/s, ''), word.replace(/^[^=]*=/, '')]);
  if (pairs.flat().some((name) => !/^[^/\\.][^/\\]*$/.test(name)))
    refuse('--workspace needs a name', 'Write it as prod, as prod=production, or as shop-{env}.');
  return { pairs: new Map(pairs), pattern: words.findLast((word) => word.includes('{env}')) };
}

/**
 * The environments of one root module, or none if it has fewer than two. Files and workspaces are paired by name
 * alone, and a name with no partner is refused: a wrong guess would apply one environment to another's state.
 */
export function environmentsOf(
  { dir, shown, names }: RootModule,
  request: Request,
  remark: (message: string) => void,
): EnvArguments[] {
  const { known, areUsed, hasBackend } = workspacesOf(dir);
  const { pairs, pattern } = givenWorkspaces(request.workspace ?? []);
  const vars = varFilesIn(dir, names, request.varFile);
  const backends = backendFilesIn(dir, hasBackend ? names : [], request.backendConfig);
  const withFiles = [...new Set([...vars.envs, ...backends.envs])];
  const found = withFiles.length > 0 || pairs.size > 0 ? withFiles : (known ?? []);
  const envs = [...new Set([...found, ...pairs.keys()])].sort();
  if (envs.length < 2) {
    if (areUsed && !known)
      remark('it uses workspaces, which get units if you name them, as in --workspace dev --workspace prod');
    return [];
  }

  const stateless = envs.filter((env) => !backends.envs.includes(env));
  if (backends.envs.length > 0 && stateless.length > 0)
    refuse(
      `Cannot tell which state ${stateless.join(', ')} of ${shown} uses: only ${backends.envs.join(', ')} has a backend file`,
      "Give each environment's files one name, or say which they are, as in --var-file envs/{env}.tfvars --backend-config backends/{env}.hcl.",
    );
  const bare = envs.filter((env) => !vars.envs.includes(env) && !pairs.has(env));
  if (vars.envs.length > 0 && bare.length > 0)
    refuse(
      `Cannot tell which values ${bare.join(', ')} of ${shown} takes: only ${vars.envs.join(', ')} has a tfvars file`,
      'If that file is private, get a copy. If the defaults serve, add an empty one. Or say which they are, as in --var-file envs/{env}.tfvars.',
    );
  const hasOwnBackend = backends.envs.length > 0 || request.backendConfig.join().includes('{env}');
  const isTold = pairs.size > 0 || pattern !== undefined;
  if (hasOwnBackend && areUsed && !isTold)
    refuse(
      `Cannot tell which workspace each environment of ${shown} uses, as each has its own backend too`,
      'Pass --workspace {env}, or --workspace ENV=NAME for each. NAME may be default.',
    );
  if (!hasOwnBackend && !areUsed && !isTold)
    refuse(
      `Cannot tell which state each of ${envs.join(', ')} uses in ${shown}`,
      'Pass what tells them apart, such as --backend-config key={env}/terraform.tfstate or --workspace {env}.',
    );

  const workspaceOf = (env: string): string | undefined =>
    pairs.get(env) ?? pattern?.replaceAll('{env}', env) ?? (areUsed || !hasOwnBackend ? env : undefined);
  const used = envs.map(workspaceOf);
  const absent = used.filter((name) => name && name !== 'default' && known?.includes(name) === false);
  if (absent.length > 0 && !hasOwnBackend)
    refuse(
      `There is no workspace ${absent.join(' or ')} in ${shown}${known?.length ? `, only ${known.join(', ')}` : ''}`,
      'Pair them with --workspace ENV=NAME, or create the workspace of an environment that was never applied.',
    );
  const spare = known?.filter((name) => !used.includes(name)) ?? [];
  if (spare.length > 0)
    remark(
      `No tfvars file is named after the workspace ${spare.join(' or ')} of ${shown}, so it gets no unit. Add one with --workspace NAME.`,
    );
  if (!known && !hasOwnBackend && !isTold)
    remark(
      `The workspaces of ${shown} are taken to be ${envs.join(', ')}. If not, pass --workspace ENV=NAME.`,
    );
  return envs.map((env) => ({
    env,
    varFiles: vars.of(env),
    backendConfig: backends.of(env),
    workspace: workspaceOf(env),
  }));
}
