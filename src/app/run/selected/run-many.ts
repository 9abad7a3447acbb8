import { availableParallelism, totalmem } from 'node:os';
import path from 'node:path';
import type { EngineCommand } from '../../../engine/command/command.ts';
import { levels, reverseGraph } from '../../../graph/order.ts';
import { configsOf, edgeProblems } from '../../../graph/tree.ts';
import { count } from '../../../report/text.ts';
import { journalOf, runAll, type RunAllOptions } from '../../../run/all/run-all.ts';
import { surveyRun } from '../../../run/all/survey.ts';
import { exitCodeOf } from '../../../run/events/events.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import type { FrontEnd } from '../../front-end.ts';
import { type Project, reportCycles } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { noteExternalUnits, type Selection } from '../../select/selection.ts';
import { sharesDataDir, withRunSession } from '../../session.ts';
import { planOptionsOf } from '../gates/plan-options.ts';
import { checkSafeguards } from './safeguards.ts';

/** An engine with a large provider. */
const BYTES_PER_ENGINE = 1024 ** 3;

/** Runs an engine command in the selected units, in dependency order. */
export async function runMany(
  project: Project,
  request: RunRequest,
  selection: Selection,
  /** Paths in the request start here. */
  home = project.cwd,
  first?: RunAllOptions['first'],
): Promise<number> {
  const { log } = project;
  const { command, schedule, history, plans, gates, safeguards } = request;
  const { tree, selected } = selection;
  if (command.is('oneUnitOnly')) {
    throw new Diagnostic({
      summary: `${command.name} works on one unit at a time`,
      fix: 'Leave out run-all or --all, and name the unit with --working-dir.',
    });
  }
  if (await reportCycles(project, tree)) return 1;
  if (!request.selection?.ignoreExternal) noteExternalUnits(project, selection);
  if (selected.length === 0 && !selection.removed?.length && !selection.removals?.length)
    log('warn', 'There are no units to run');
  const applies = command.is('appliesPlan');
  const absolute = (folder: string | undefined): string | undefined => folder && path.resolve(home, folder);
  const perUnit = {
    ...(await planOptionsOf(project, request, home)),
    command,
    ignoreOrder: schedule?.ignoreOrder,
    approvesEach: applies && gates?.approvesEach === true,
    outDir: absolute(plans?.outDir),
    jsonOutDir: absolute(plans?.jsonOutDir),
  };

  return withRunSession(project, request, async (session) => {
    const { destroying, reverse, excluded, problems } = await surveyRun(session, tree, selected, perUnit);
    if (!(await orderIsKnown(project, selection, reverse && applies))) return 1;
    if (problems.length > 0) {
      await project.report(problems);
      log('error', 'Nothing was run.');
      return 1;
    }
    const running = selected.filter((dir) => !excluded.has(dir));
    const units = configsOf(tree, running);
    const doomed = applies ? running.filter((dir) => reverse || destroying.has(dir)) : [];
    const verdict = await checkSafeguards(project, session, safeguards, { command, units, doomed });
    if (verdict === 'refused') return 1;
    const order = (): string[][] => levels(reverse ? reverseGraph(tree.graph) : tree.graph, running);
    const journal = history?.resume ? journalOf(session, command, true) : undefined;
    const finished = new Set(running.filter((dir) => journal?.finished(dir)));
    if (running.length > 0 && !gates?.approved)
      await approveRun(project, command, { order, reverse, finished }, gates?.review);

    return exitCodeOf(
      await runAll(session, tree, {
        ...perUnit,
        selected,
        excluded,
        origins: new Map([...(selection.refs ?? [])].map(([unit, ref]) => [unit, { ref }])),
        reverse,
        first,
        parallelism: mustRunInTurn(project, running) ? 1 : (schedule?.parallelism ?? defaultParallelism()),
        resume: history?.resume,
        dependencyOutputs: plans?.dependencyOutputs,
        foretellsApply: plans?.foretellsApply,
        plannedElsewhere: plans?.plannedElsewhere,
        failFast: schedule?.failFast,
        ignoreErrors: schedule?.ignoreErrors,
      }),
    );
  });
}

interface Agenda {
  readonly order: () => string[][];
  readonly reverse: boolean;
  /** What `--resume` skips. Whether one has changed since is known only at its turn. */
  readonly finished: ReadonlySet<string>;
}

async function approveRun(
  { cwd, approval: { confirm, showOrder } }: FrontEnd,
  command: EngineCommand,
  { order, reverse, finished }: Agenda,
  reviewed = false,
): Promise<void> {
  const applies = command.is('appliesPlan');
  if (applies && reviewed) {
    // The reviewed summary stands in for the order.
    const names = [...finished].map((dir) => `  ${relativePath(cwd, dir)}`);
    const heading = 'These finished in the earlier run, and are skipped unless they have changed:';
    return confirm?.('Apply the plans above?', names.length > 0 ? [heading, ...names] : []);
  }
  if (!applies && !(command.name === 'state' && command.is('writesState'))) return;
  const verb = reverse && applies ? 'destroy' : command.name;
  await showOrder?.(order(), verb, finished);
  const skipping = finished.size > 0 ? `, skipping ${count(finished.size, 'finished unit')}` : '';
  await confirm?.(`Run ${verb} in these units${skipping}?`);
}

/** A unit whose dependencies are not all known fails at its turn. In a destroy that is too late to protect them. */
async function orderIsKnown(
  { cwd, log, report }: FrontEnd,
  { tree, selected }: Selection,
  destroying: boolean,
): Promise<boolean> {
  const chosen = new Set(selected);
  const broken = edgeProblems(tree, tree.units.keys());
  const own = broken.filter(({ unit }) => chosen.has(unit));
  if (destroying && own.length > 0) {
    await report(own);
    log('error', 'Nothing was destroyed: a unit that cannot be evaluated may still need the others.');
    return false;
  }
  for (const { unit, problem } of broken.filter((one) => !chosen.has(one.unit)))
    log('warn', `${relativePath(cwd, unit)} is not in this run, and cannot be evaluated: ${problem.summary}`);
  return true;
}

function mustRunInTurn({ env, log }: FrontEnd, units: readonly string[]): boolean {
  const shared = units.length > 1 && sharesDataDir(env);
  if (shared)
    log('warn', 'TF_DATA_DIR is one folder for all units, so they run one at a time. Make it relative.');
  return shared;
}

/** Engines mostly wait on a cloud, so memory limits them more than processors do. */
function defaultParallelism(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.max(2, Math.min(8 * availableParallelism(), Math.floor(memory / BYTES_PER_ENGINE)));
}
