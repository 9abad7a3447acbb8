import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { type Backend, backendCode } from '../../backends/backend.ts';
import { LOCAL, type LocalPaths, localPathsOf } from '../../backends/local/local.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import { parseArguments } from '../../engine/command/arguments.ts';
import type { Block } from '../../hcl/syntax/ast.ts';
import { type Entries, stringValue, type Value } from '../../hcl/values/value.ts';
import { inspectModule, type Module } from '../../module/module.ts';
import { evaluateConstant } from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { ignoreFsErrors, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath, resolvePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { Log } from '../../support/log.ts';
import { formatted } from '../generate.ts';
import type { Location } from '../location.ts';
import { adoptStrandedState } from './stranded.ts';

/** Engines read override files in the order of their names, and the last backend wins. */
export const OVERRIDE_FILE = 'zz_terrafold_override.tf';

/** Where the local backend keeps state. */
export interface LocalState extends LocalPaths {
  readonly configured: LocalPaths;
}

type BackendInUse = Pick<Backend, 'type' | 'settings'>;

/** What the engine makes of the code's backend block and of `remote_state`. Undefined if the block uses variables. */
export function backendInUse(
  block: Block | undefined,
  backend: Backend | undefined,
): BackendInUse | undefined {
  if (!block) return backend ?? { type: LOCAL, settings: new Map() };
  const inCode = constantsIn(block);
  const givenToInit = backend && !backend.file ? backend.settings : [];
  return inCode && { type: block.labels[0] ?? block.type, settings: new Map([...inCode, ...givenToInit]) };
}

/** Undefined unless the backend is local, or absent, and its paths are known before `init`. */
export function localStateOf(location: Location, backend: BackendInUse | undefined): LocalState | undefined {
  if (backend?.type !== LOCAL) return undefined;
  const configured = localPathsOf(backend.settings);
  return {
    configured,
    file: outsideCache(configured.file, location),
    workspaces: outsideCache(configured.workspaces, location),
  };
}

/** A relative path that would end in the cache starts from the unit's folder instead. One that climbs out is left be. */
function outsideCache(configured: string, { unitDir, workdir, downloadDir, source }: Location): string {
  const natural = resolvePath(workdir, configured);
  if (!source) return natural;
  if (isWithin(workdir, natural)) return resolvePath(unitDir, relativePath(workdir, natural));
  const cached = isWithin(downloadDir, natural) && !isWithin(downloadDir, unitDir);
  return cached ? path.resolve(unitDir, configured.replace(/^(\.\.?\/)+/, '')) : natural;
}

/** Relative, so that the checkout may move. */
function fromWorkdir(target: string, workdir: string): string {
  return relativePath(realPath(workdir), realPath(target));
}

/** Leads the local backend's paths among the arguments of `init` out of the cache. They beat any override file. */
export function keepingStateOutOfCache(args: readonly string[], location: Location): string[] {
  return parseArguments(args).flatMap(({ flag, value = '', words }) => {
    const [, name, configured] =
      (flag === 'backend-config' && /^(path|workspace_dir)=(.+)$/s.exec(value)) || [];
    const target = configured && outsideCache(configured, location);
    if (!target || target === path.resolve(location.workdir, configured)) return words;
    mkdirSync(path.dirname(target), { recursive: true });
    return `-backend-config=${name}=${fromWorkdir(target, location.workdir)}`;
  });
}

/** Reads the working folder's code as it now is. If that keeps a local state, points the engine out of the cache. */
export function settleLocalState(
  location: Location,
  backend: Backend | undefined,
  loader: ConfigLoader,
  log: Log,
): { module: Module; localState: LocalState | undefined } {
  const module = inspectModule(location.workdir, OVERRIDE_FILE, loader.caches);
  // Where we cannot read the code, an override from an earlier run is the best guard that state has.
  if (module.broken) return { module, localState: undefined };
  const localState = localStateOf(location, backendInUse(module.backend, backend));
  if (localState) adoptStrandedState(localState, location, log);
  if (location.source) {
    const code = localState && overrideCode(localState, location);
    const file = path.join(location.workdir, OVERRIDE_FILE);
    if (!code) rmSync(file, { force: true });
    else if (ignoreFsErrors(() => readFileSync(file, 'utf8')) !== code) writeFileSync(file, code);
  }
  return { module, localState };
}

/** Undefined when the engine would find the state anyway. */
function overrideCode(
  { configured, file, workspaces }: LocalState,
  { unitDir, workdir }: Location,
): string | undefined {
  const leadsTo = (written: string, target: string): boolean => path.resolve(workdir, written) === target;
  if (leadsTo(configured.file, file) && leadsTo(configured.workspaces, workspaces)) return undefined;
  mkdirSync(path.dirname(file), { recursive: true });
  // A saved plan holds these paths, and must find the state after the checkout has moved, with it or without it.
  const spelling = (written: string, target: string): Value => {
    const staysPut =
      path.normalize(written) === target && !isWithin(repositoryRoot(unitDir) ?? unitDir, target);
    return stringValue(staysPut ? target : fromWorkdir(target, workdir));
  };
  const settings = new Map([
    ['path', spelling(configured.file, file)],
    ['workspace_dir', spelling(configured.workspaces, workspaces)],
  ]);
  const code = backendCode({ type: LOCAL, settings });
  return formatted(`# Written by Terrafold, to keep state out of the cache.\n${code}`);
}

/** Whether the code names the local backend, be its paths known or not. */
export const declaresLocalBackend = ({ backend }: Module): boolean => backend?.labels[0] === LOCAL;

export function constantsIn({ body }: Block): Entries | undefined {
  return ifValid(
    () => new Map([...body.attributes].map(([name, { expression }]) => [name, evaluateConstant(expression)])),
  );
}
