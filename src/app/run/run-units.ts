import path from 'node:path';
import type { EngineCommand } from '../../engine/command/command.ts';
import { typedCommand } from '../../engine/command/typed.ts';
import { documentIn } from '../../engine/state/outputs.ts';
import { reachableFrom, reverseGraph } from '../../graph/order.ts';
import type { Emit } from '../../run/events/events.ts';
import type { PlanGate } from '../../run/plan/gates.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { remember } from '../../support/memo.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, ownConfigPath, type Project } from '../project.ts';
import type { RunRequest, SelectionRequest } from '../request.ts';
import { type Selection, selectUnits } from '../select/selection.ts';
import { stacksTakenBy, withStacks } from '../select/stacks.ts';
import { withFailOn } from './gates/fail-on.ts';
import { runMany } from './selected/run-many.ts';
import { runOne } from './selected/run-one.ts';

/** Runs an engine command in the units that the request is for, and resolves to the exit code. */
export function runUnits(frontEnd: FrontEnd, request: RunRequest): Promise<number> {
  return withFailOn(frontEnd, request, (watched, note) => selectAndRun(watched, request, note));
}

async function selectAndRun(frontEnd: FrontEnd, request: RunRequest, note: Emit): Promise<number> {
  const { command, selection: wanted, dependents } = request;
  const project = openProject(frontEnd, request.project, command.args, wanted !== undefined);
  if (!wanted) return runOne(project, request, note);
  const destroysRemoved =
    wanted.destroysRemoved &&
    !dependents &&
    command.is('hasPlan') &&
    !command.completed(frontEnd.env).isSet('refresh-only');
  const units = { ...wanted, destroysRemoved };
  if (dependents) return runMany(project, request, await selectDependents(project, units, dependents.root));

  const stacks = { ...request.stacks, takes: stacksTakenBy(project.cwd, units) };
  const selection = await withStacks(project, stacks, () => selectUnits(project, units));
  if (!selection.removed?.length && !selection.removals?.length) return runMany(project, request, selection);
  const { runWithRemoved } = await import('./removals/run-removed.ts');
  return runWithRemoved(project, request, selection, destroysRemoved);
}

/** The unit in the working folder and all below `top` that depend on it, as far as the request chooses them. */
function selectDependents(project: Project, request: SelectionRequest, top?: string): Promise<Selection> {
  ownConfigPath(project);
  const root = top ? path.resolve(project.cwd, top) : repositoryRoot(project.cwd);
  if (!root)
    throw new Diagnostic({
      summary: '--graph does not know where to look for dependents, as this is no git repository',
      fix: 'Name the top folder with --graph-root.',
    });
  const select = async (): Promise<Selection> => {
    const { tree, selected } = await selectUnits(project, request, root);
    const dependents = reachableFrom(reverseGraph(tree.graph), [project.cwd]);
    return { tree, selected: selected.filter((dir) => dependents.has(dir)) };
  };
  return withStacks(project, { noGenerate: true }, select, root);
}

export const driftCommand = (words: readonly string[]): EngineCommand =>
  typedCommand(['plan', '-refresh-only', ...words]);

/** Runs a request whose command is `driftCommand`. Resolves to 2 if anything changed outside the code. */
export async function checkDrift(frontEnd: FrontEnd, request: RunRequest, run = runUnits): Promise<number> {
  let drifted = false;
  // As a gate it sees every plan's JSON, and a unit whose plan cannot be read fails.
  const gate: PlanGate = ({ plan }) => {
    drifted ||= plan.drift.length > 0;
    return Promise.resolve();
  };
  const exitCode = await run(frontEnd, {
    ...request,
    gates: { extra: () => gate },
    plans: { ...request.plans, dependencyOutputs: 'state' },
    // Nothing changes, so no unit need wait for another, or be kept from its check by another's failure.
    schedule: { ...request.schedule, ignoreOrder: true, ignoreErrors: true },
  });
  // The engine's own 2, under -detailed-exitcode, also covers outputs that the code has changed.
  if (exitCode !== 0 && exitCode !== 2) return exitCode;
  return drifted ? 2 : 0;
}

/** Runs `output -json` in many units, and joins what those that succeed give into one JSON object, keyed by unit. */
export async function mergeOutputs(
  frontEnd: FrontEnd,
  request: RunRequest,
): Promise<{ json: string; exitCode: number }> {
  const command = request.command.completed(frontEnd.env);
  if (
    !request.selection ||
    command.name !== 'output' ||
    !command.isSet('json') ||
    command.operands.length > 0
  ) {
    throw new Diagnostic({
      summary: '--merge is for all the outputs of many units, as JSON',
      fix: `Write: ${suggestedStateCommand(['run-all', 'output', '-json', '--merge'])}`,
    });
  }
  const printed = new Map<string, string[]>();
  const succeeded: string[] = [];
  const emit: Emit = (event) => {
    if (event.type === 'unit-ended' && event.outcome.result === 'succeeded') succeeded.push(event.unit);
    if (event.type !== 'output') frontEnd.emit(event);
    else if (event.raw) remember(printed, event.unit, () => []).push(event.line);
    // What a hook prints would spoil the document.
    else frontEnd.emit({ ...event, stream: 'stderr' });
  };
  const exitCode = await runUnits({ ...frontEnd, emit }, request);

  // Joined as text, so that large numbers keep their digits.
  const members = succeeded.sort().flatMap((unit) => {
    const name = JSON.stringify(relativePath(frontEnd.cwd, unit));
    const document = documentIn(printed.get(unit) ?? []);
    if (document) return `\n${name}: ${document}`.replaceAll('\n', '\n  ');
    const message = 'It printed no outputs, and is left out.';
    frontEnd.emit({ type: 'message', unit, level: 'warn', message });
    return [];
  });
  return { json: `{${members.join(',')}\n}\n`, exitCode };
}
