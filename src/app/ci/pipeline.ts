import path from 'node:path';
import { excludedUnits } from '../../graph/exclusions.ts';
import { movesFileFor } from '../../graph/moves/moves.ts';
import { reachableFrom, reverseGraph } from '../../graph/order.ts';
import { type ConfigReads, configReadsOf } from '../../graph/reads.ts';
import { configsOf, edgeProblems } from '../../graph/tree.ts';
import { applyJobs, stagedJobs, withMovesInTurn, withRemovals } from '../../pipelines/apply-jobs.ts';
import { renderAtlantis } from '../../pipelines/atlantis.ts';
import { isJobCheckout, trustingCheckout } from '../../pipelines/checkout.ts';
import { asCommitted, checkFile, earlierFormatNotice, writeFile } from '../../pipelines/committed-file.ts';
import { renderGithub } from '../../pipelines/github.ts';
import { renderGitlab } from '../../pipelines/gitlab/gitlab.ts';
import { type CiSetup, fileOf, type Pipeline, type System } from '../../pipelines/pipeline.ts';
import { MOST_JOBS, readSettings } from '../../pipelines/settings.ts';
import { isApprovedInItsJob } from '../../pipelines/stages.ts';
import { stateInCheckout } from '../../pipelines/state-in-checkout.ts';
import { count } from '../../report/text.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { statOf } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project, reportCycles } from '../project.ts';
import type { RunRequest } from '../request.ts';
import { type Selection, selectUnits } from '../select/selection.ts';
import { withStacks } from '../select/stacks.ts';
import { checkEngines } from './engine.ts';
import { stagesOf } from './stages.ts';

export const RENDERERS = { github: renderGithub, gitlab: renderGitlab };
const UNITS_PER_SHARD = 25;
const MOST_SHARDS = 8;

export function readSetup(cwd: string): CiSetup {
  return { root: repositoryRoot(cwd) ?? cwd, cwd, settings: readSettings(cwd) };
}

/** The settings alone choose the units, so that every machine agrees. Their policies come before any others. */
export function pipelineRequest({ settings }: CiSetup, request: RunRequest): RunRequest {
  const { policy = [], policyCommand = [], approvesEach } = request.gates ?? {};
  return {
    ...request,
    selection: { filters: settings.filters },
    dependents: undefined,
    // Every job writes a summary.
    plans: { ...request.plans, detailed: true },
    gates: {
      policy: [...settings.policies, ...policy],
      policyCommand: [...settings.policy_commands, ...policyCommand],
      approvesEach,
    },
  };
}

/** All the units of a pipeline. A file written from a graph with missing edges would apply in the wrong order. */
export async function pipelineUnits(
  frontEnd: FrontEnd,
  request: RunRequest,
): Promise<{ project: Project; selection: Selection }> {
  const project = openProject(frontEnd, request.project, request.command.args, true);
  const selection = await withStacks(project, request.stacks ?? {}, () =>
    selectUnits(project, request.selection),
  );
  const { tree, selected } = selection;
  const problems = edgeProblems(tree, reachableFrom(tree.graph, selected));
  if (await reportCycles(project, tree, problems))
    throw new Diagnostic({ summary: 'The order of the units is not known', fix: 'Mend the errors above.' });
  if (selected.length > 0) return { project, selection };
  throw new Diagnostic({
    summary: 'There are no units for a pipeline',
    fix: 'Name their folder with --working-dir, and check the filters in .terrafold-ci.yml.',
  });
}

export async function pipelineOf(
  project: Project,
  system: keyof typeof RENDERERS,
  setup: CiSetup,
  selection: Selection,
): Promise<Pipeline> {
  const { settings } = setup;
  const { tree, selected } = selection;
  const nameOf = (unit: string): string => relativePath(setup.cwd, unit);
  const shardsFor = (units: number): number =>
    settings.shards ?? Math.min(MOST_SHARDS, Math.ceil(units / UNITS_PER_SHARD));
  const stages = await stagesOf(project, setup, selection);
  const scopes = stages.length > 0 ? stages.map(({ units }) => units) : [selected];
  const graph = withMovesInTurn(tree.graph, scopes, await movesFileFor(project.loader, setup.cwd));
  if (stages.length === 0)
    return {
      ...setup,
      stages,
      jobs: withRemovals(applyJobs(graph, selected, settings.max_jobs, nameOf), () => selection.removals),
      shards: shardsFor(selected.length),
    };

  const share = (whole: number): number => Math.max(1, Math.floor(whole / stages.length));
  const limited = stages.map((stage) => ({
    ...stage,
    limit: system === 'github' && isApprovedInItsJob(settings, stage) ? 1 : share(settings.max_jobs),
  }));
  const shards = Math.min(share(MOST_JOBS), shardsFor(Math.max(...stages.map(({ units }) => units.length))));
  const jobs = withRemovals(
    stagedJobs(graph, limited, nameOf),
    (own) => stages.find(({ name }) => name === own)?.removals,
  );
  return { ...setup, stages, jobs, shards };
}

/** The selected units that differ from any of these commits, and all that depend on those, and what git alone shows as removed. */
export async function affectedUnits(
  project: Project,
  { tree, selected }: Selection,
  commits: readonly string[],
): Promise<Pick<Selection, 'selected' | 'removed'>> {
  const filters = commits.map((commit) => `[${commit}...HEAD]`);
  const changed = await selectUnits(project, { filters, noFiltersFile: true });
  const affected = reachableFrom(reverseGraph(tree.graph), changed.selected);
  return { selected: selected.filter((unit) => affected.has(unit)), removed: changed.removed };
}

/** Makes the text of a CI system's file. It is also written, or held against the committed file, where `mode` says so. */
export async function pipelineFile(
  frontEnd: FrontEnd,
  system: System,
  given: CiSetup,
  request: RunRequest,
  mode: 'check' | 'write' | undefined,
): Promise<string> {
  const committed = mode ? asCommitted(system, given) : given;
  const setup = mode === 'check' ? committed : given;
  const env = isJobCheckout(frontEnd.env, setup.root)
    ? trustingCheckout(frontEnd.env, setup.root)
    : frontEnd.env;
  const { project, selection } = await pipelineUnits({ ...frontEnd, env }, pipelineRequest(setup, request));
  let text: string;
  if (system === 'atlantis') text = await atlantisFile(project, setup, selection);
  else {
    const pipeline = await pipelineOf(project, system, setup, selection);
    await checkEngines(project, pipeline, selection);
    text = RENDERERS[system](pipeline);
  }

  const file = fileOf(system, setup.settings);
  const units = count(selection.selected.length, 'unit');
  if (mode === 'check') {
    checkFile(system, setup, text);
    project.log('info', `${file} is up to date, with ${units}`);
    if (setup.format) project.log('warn', earlierFormatNotice(system, setup));
    return text;
  }
  await warnOfSetUp(project, setup, selection);
  if (mode === 'write') {
    await writeFile(system, setup, text);
    const branch = system === 'atlantis' ? '' : `, which it applies on merges to ${setup.settings.branch}`;
    project.log('info', `Wrote ${file} for ${units}${branch}`);
  }
  return text;
}

async function atlantisFile(
  project: Project,
  setup: CiSetup,
  { tree, selected }: Selection,
): Promise<string> {
  const warn = (unit: string, what: string): void =>
    project.log('warn', `${relativePath(setup.cwd, unit)} ${what}`);
  if (setup.settings.policies.length + setup.settings.policy_commands.length > 0)
    project.log('warn', "Atlantis checks the policy sets of its server, and not these settings' policies");
  if (setup.settings.stages)
    project.log('warn', 'Atlantis has no stages, and orders projects by their dependencies alone');
  if (setup.settings.engine)
    project.log('warn', "Atlantis names the engine itself, so these settings' engine has no effect");
  const needed = reachableFrom(tree.graph, selected);
  const reads = new Map<string, ConfigReads>();
  for (const [unit, { config }] of tree.units) {
    if (!needed.has(unit)) continue;
    const read = await configReadsOf(config);
    if (read.whyIncomplete)
      warn(unit, `watches every file, as we cannot tell which it reads: ${read.whyIncomplete}`);
    if (unit.includes('.terragrunt-stack'))
      warn(unit, 'comes from a stack, so Atlantis finds it only if it is committed');
    reads.set(unit, read);
  }
  // Atlantis would wait for a plan that never comes.
  const excluded = await excludedUnits(tree, 'plan', false);
  const planned = selected.filter((unit) => !excluded.has(unit));
  return renderAtlantis(setup, tree.graph, planned, reads);
}

async function warnOfSetUp(
  { log, locations }: Project,
  setup: CiSetup,
  { tree, selected }: Selection,
): Promise<void> {
  if (!statOf(path.join(setup.root, '.git')))
    log('warn', 'This is no git repository, so paths start at the current folder');
  const units = configsOf(tree, selected);
  // Writing a file should need no credentials.
  for (const unit of units) unit.skipsSlowCalls = true;
  const problem = await stateInCheckout(setup, units, locations);
  if (problem) log('warn', `${problem.summary}. ${problem.fix}`);
}
