import path from 'node:path';
import { reverseGraph } from '../../graph/order.ts';
import type { Tree } from '../../graph/tree.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { Interrupted, type StopSignal } from '../../support/process/processes.ts';
import { systemProblem } from '../../support/system-errors.ts';
import { ProcessFailure } from '../calls/failures.ts';
import type { Emit, Origin, Outcome } from '../events/events.ts';
import { Journal } from '../history/journal.ts';
import type { PlanOptions } from '../plan/gates.ts';
import { excludedBy } from '../unit/execution.ts';
import { runUnit } from '../unit/run-unit.ts';
import type { Session } from '../unit/session.ts';
import { planInRun } from './plan-in-run.ts';
import { type PlannedOutputsOptions, PlannedUnits } from './planned-outputs.ts';
import { schedule, type ScheduleOptions } from './scheduler.ts';
import { neededBy } from './survey.ts';
import { commandInRun, type CommandOptions } from './unit-command.ts';

export interface RunAllOptions
  extends
    CommandOptions,
    PlanOptions,
    PlannedOutputsOptions,
    Pick<ScheduleOptions, 'parallelism' | 'failFast' | 'ignoreErrors' | 'ignoreOrder'> {
  readonly selected: readonly string[];
  /** Selected units that their config leaves out, each with the setting that does it. */
  readonly excluded: ReadonlyMap<string, string>;
  /** Dependents go first. */
  readonly reverse: boolean;
  readonly resume?: boolean;
  readonly origins?: ReadonlyMap<string, Origin>;
  /** Runs once the run has started. If it resolves to false, no unit does, and none is reported. */
  readonly first?: () => Promise<boolean>;
}

export async function runAll(
  session: Session,
  tree: Tree,
  options: RunAllOptions,
): Promise<ReadonlyMap<string, Outcome>> {
  const { processes } = session;
  const journal = openJournal(session, options);
  const emit: Emit = (event) => {
    journal?.take(event);
    session.emit(event);
  };
  const { command, selected, excluded, origins, failFast, ignoreErrors, ignoreOrder } = options;
  emit({ type: 'run-started', args: command.args, units: selected, graph: tree.graph, origins });
  try {
    if (options.first && !(await options.first())) return new Map();
    const configs = selected.flatMap((dir) => tree.units.get(dir)?.config ?? []);
    const isOrdered = !options.reverse && !ignoreOrder;
    const needed = neededBy(tree.graph, isOrdered ? selected.filter((dir) => !excluded.has(dir)) : []);
    const planned =
      isOrdered && command.name === 'plan'
        ? await PlannedUnits.start(session, tree.graph, configs, options)
        : undefined;

    const run = async (dir: string): Promise<Outcome> => {
      const setting = excluded.get(dir);
      if (setting) return excludedBy(setting);
      const node = tree.units.get(dir);
      if (!node) throw new Error(`${dir} is not in the tree`);
      // Its place in the order is not known, so it must not run even if it could now be evaluated.
      if (node.problems[0]) {
        emit({ type: 'secrets-found', unit: dir, secrets: () => [...node.config.secrets.texts] });
        throw new Diagnostic(node.problems[0]);
      }

      const name = path.relative(session.options.cwd, dir);
      const typed = commandInRun(options, name);
      const { gates, planDetail, confirm, jsonOutDir, approvesEach } = options;
      const jsonPlan = jsonOutDir && path.join(jsonOutDir, name, 'tfplan.json');
      const [finished, isNeededLater] = [journal?.finished(dir), needed.has(dir)];
      const own = { gates, planDetail, confirm, jsonPlan, finished, isNeededLater, inRun: true };
      const configPath = node.config.file.path;
      if (planned) return planInRun(session, configPath, typed, planned, own);
      return runUnit(
        session,
        session.openToRun(configPath, typed),
        approvesEach ? 'terminal' : 'events',
        own,
      );
    };
    return await schedule({
      selected,
      failFast,
      ignoreErrors,
      ignoreOrder,
      graph: options.reverse ? reverseGraph(tree.graph) : tree.graph,
      parallelism: options.approvesEach ? 1 : options.parallelism,
      expectedTime: journal?.expectedTime,
      stoppedBy: () => processes.stoppedBy,
      emit,
      runUnit: (dir) => run(dir).catch((error: unknown) => outcomeOf(error, processes.stoppedBy)),
    });
  } finally {
    emit({ type: 'run-ended' });
  }
}

export function outcomeOf(error: unknown, by: StopSignal | undefined): Outcome {
  if (by && (error instanceof Interrupted || error instanceof Diagnostic)) return { result: 'cancelled', by };
  const exitCode = error instanceof ProcessFailure ? error.ended.exitCode : 1;
  return { result: 'failed', exitCode, problem: systemProblem(error) ?? asFailure(error).problem };
}

/** Undefined for a command that cannot be resumed. */
export function journalOf(
  { options }: Session,
  command: RunAllOptions['command'],
  resumes: boolean,
): Journal | undefined {
  return command.is('resumable')
    ? new Journal(options.cwd, options.locations.downloadDir, command.name, resumes)
    : undefined;
}

function openJournal(session: Session, { command, resume = false }: RunAllOptions): Journal | undefined {
  const { emit, options } = session;
  const warn = (message: string): void => emit({ type: 'message', level: 'warn', message });
  const journal = journalOf(session, command, resume);
  if (resume && !journal) warn(`--resume has no effect on ${command.name}`);
  if (resume && journal?.isEmpty) warn(`There is no earlier ${command.name} to resume in this folder`);
  if (options.skipUnchanged && !command.is('skippable'))
    warn(`--skip-unchanged has no effect on ${command.name}`);
  return journal;
}
