import path from 'node:path';
import { createLoader } from '../config/create-loader.ts';
import type { ConfigLoader } from '../config/load/loader.ts';
import type { UnitContext } from '../config/load/context.ts';
import { UnitConfig } from '../config/load/unit.ts';
import type { Section } from '../config/schema/section.ts';
import { entriesOf } from '../config/schema/setting.ts';
import { cycleProblems } from '../graph/cycles.ts';
import { findFiles } from '../graph/discovery.ts';
import { linkUnits, type Tree } from '../graph/tree.ts';
import type { UnitProblem } from '../report/problem.ts';
import { warningLogger } from '../report/warnings.ts';
import type { SessionOptions } from '../run/unit/session.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import { isFile } from '../support/fs/files.ts';
import { onDemand } from '../support/suspend.ts';
import { locationOf, type LocationOptions } from '../workdir/location.ts';
import { AlreadyReported, type FrontEnd } from './front-end.ts';
import type { ProjectRequest } from './request.ts';

/** The config that a use case works on. */
export interface Project extends FrontEnd {
  readonly loader: ConfigLoader;
  readonly locations: LocationOptions;
  /** For evaluating units without reading any outputs. */
  readonly context: UnitContext;
  /** Absolute. The file that the request names in place of the folder's terragrunt.hcl. */
  readonly configFile?: string;
  readonly sessionRequest: NonNullable<ProjectRequest['session']> &
    Pick<SessionOptions, 'findPending' | 'outputsElsewhere'>;
}

const backends = onDemand(() => import('../backends/registry.ts'));

/** May suspend. */
function usesAwsProfile(remoteState: Section): boolean {
  const type = backends().backendType(remoteState.string('backend'));
  return type.usesAwsProfile?.(entriesOf(remoteState.value('config'))) ?? false;
}

/** `many` says whether the command covers the units below the folder, and not the one in it. */
export function openProject(
  frontEnd: FrontEnd,
  { config = {}, session = {} }: ProjectRequest,
  args: readonly string[],
  many: boolean,
  { logsWarnings = true } = {},
): Project {
  const { cwd, env, processes, log } = frontEnd;
  const configFile = config.file && path.resolve(cwd, config.file);
  const loader = createLoader({
    env: { ...env },
    features: config.features ?? new Map(),
    sourceFlag: config.source ?? '',
    configName: config.file && path.basename(config.file),
    followsLinks: config.followsLinks,
    noCas: config.noCas,
    noHooks: config.noHooks,
    wantsEnginePlugins: config.wantsEnginePlugins,
    credentials: config.credentials ?? {},
    usesAwsProfile,
    processes,
    log,
    warn: logsWarnings ? warningLogger(log, cwd) : undefined,
  });
  const locations = {
    source: config.source,
    sourceMap: config.sourceMap,
    downloadDir: config.downloadDir && path.resolve(cwd, config.downloadDir),
    all: many,
    named: configFile && !many ? { configPath: configFile, folder: cwd } : undefined,
  };
  const context: UnitContext = {
    command: args[0] ?? '',
    args,
    workdirOf: (unit) => locationOf(unit, locations).workdir,
  };
  return { ...frontEnd, loader, locations, context, configFile, sessionRequest: session };
}

/** The config file of the one unit that a command is for. */
export function ownConfigPath({ cwd, loader, configFile: named }: Project): string {
  if (named) {
    if (isFile(named)) return named;
    throw new Diagnostic({
      summary: `There is no config file at ${named}`,
      fix: 'Check --config and TG_CONFIG.',
    });
  }
  const found = loader.configAt(cwd);
  if (found) return found;
  const below = findFiles(cwd, (name) => name.startsWith('terragrunt.'), loader.options).length > 0;
  throw new Diagnostic({
    summary: 'There is no terragrunt.hcl in this folder',
    fix: below
      ? 'Name a unit below it with --working-dir. To run an engine command in all of them, use run-all.'
      : "Change to a unit's folder, or name it with --working-dir.",
  });
}

/** Reports the problems of `edges` and every cycle, and resolves to whether there is any. */
export async function reportCycles(
  { cwd, report }: FrontEnd,
  { graph }: Tree,
  edges: readonly UnitProblem[] = [],
): Promise<boolean> {
  const cycles = cycleProblems(graph, cwd);
  await report(edges);
  await report(cycles.map((problem) => ({ problem })));
  return edges.length + cycles.length > 0;
}

export async function refuseCycles(
  frontEnd: FrontEnd,
  tree: Tree,
  edges?: readonly UnitProblem[],
): Promise<void> {
  if (await reportCycles(frontEnd, tree, edges)) throw new AlreadyReported();
}

/** One unit reads its dependencies' outputs, and they may read theirs, so a cycle must be ruled out first. */
export async function refuseCyclesFrom(project: Project, configPath: string): Promise<void> {
  await refuseCycles(project, await linkUnits([new UnitConfig(project.loader, configPath, project.context)]));
}

/** The project of the unit in the folder, whose dependencies form no cycle. */
export async function openUnit(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  command: string,
): Promise<{ project: Project; configPath: string }> {
  const project = openProject(frontEnd, request, [command], false);
  const configPath = ownConfigPath(project);
  await refuseCyclesFrom(project, configPath);
  return { project, configPath };
}
