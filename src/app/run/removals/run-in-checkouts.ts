import { appendFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { typedCommand } from '../../../engine/command/typed.ts';
import { keepOrPrintState } from '../../../run/calls/unsaved-watch.ts';
import { type Emit, type Fate, isSuccess, type Outcome } from '../../../run/events/events.ts';
import type { PlanGate } from '../../../run/plan/gates.ts';
import { refuseUnsaved } from '../../../run/state/unsaved.ts';
import { ignoreFsErrors, isFile, readText } from '../../../support/fs/files.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import { holdsWholeState, UNSAVED_FILE } from '../../../workdir/states/unsaved.ts';
import type { FrontEnd } from '../../front-end.ts';
import type { Project } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { type Checkout, originalPlan, withOriginals } from '../../select/checkout.ts';
import type { Selection } from '../../select/selection.ts';
import { runMany } from '../selected/run-many.ts';
import type { RemovalRun } from './run-removals.ts';

/** Removed units that run in one checkout of an old commit. */
export interface Batch {
  readonly checkout: Checkout;
  readonly ref: string;
  /** By the units' twins. */
  readonly fates: ReadonlyMap<string, Fate>;
  readonly run: (run: RemovalRun) => Promise<number>;
}

/** Runs the selected units and each batch. The runs are reported as one, with removed units under their old paths. */
export async function runInCheckouts(
  project: Project,
  request: RunRequest,
  selection: Selection,
  batches: readonly Batch[],
): Promise<number> {
  const { command } = request;
  const flagged = (command.destroys ? command : command.without(['destroy']).after('-destroy')).args;
  // A saved plan is applied, and says by itself that it destroys.
  const destroy = command.name === 'apply' && request.plans?.outDir ? command : typedCommand(flagged);
  const gone = batches.flatMap(({ checkout, fates, ref }) =>
    [...fates].map(([twin, fate]) => ({ unit: checkout.originalOf(twin), fate, ref })),
  );
  for (const { unit } of gone) refuseUnsaved(unit);
  // A destroy takes away the outputs that the removed units need.
  const goFirst = command.completed(project.env).destroys;
  await approveRemovals(
    request.gates?.approved ? { ...project, approval: {} } : project,
    { applies: command.is('appliesPlan'), goFirst },
    gone,
  );

  const waiting = new Set(gone.map(({ unit }) => unit));
  const deletedOutputs = new Map<string, Set<string>>();
  let outcomeOfRest: Outcome = {
    result: 'failed',
    exitCode: 1,
    problem: { summary: 'The removed units were not destroyed, for the reason above' },
  };
  const emit: Emit = (event) => {
    if (event.type === 'unit-planned') {
      const deleted = event.plan.outputs.filter(({ action }) => action === 'delete');
      deletedOutputs.set(event.unit, new Set(deleted.map(({ name }) => name)));
    }
    if (event.type === 'unit-ended') {
      const { unit, outcome } = event;
      waiting.delete(unit);
      if (outcome.result === 'cancelled' && outcomeOfRest.result === 'failed') outcomeOfRest = outcome;
      if (outcome.result === 'failed')
        outcomeOfRest = { result: 'skipped', reason: { kind: 'blocked', by: unit } };
    }
    if (event.type === 'run-ended') return;
    if (event.type !== 'run-started') return project.emit(event);
    if (goFirst) for (const unit of event.units) waiting.add(unit);
    project.emit({
      ...event,
      units: [...new Set([...event.units, ...waiting])],
      origins: new Map([
        ...(event.origins ?? []),
        ...gone.map(({ unit, ref }) => [unit, { ref, args: flagged }] as const),
      ]),
      removed: new Map(gone.map(({ unit, fate }) => [unit, fate])),
    });
  };

  const exitCodes: number[] = [];
  const passed = (): boolean => exitCodes.every(isSuccess);
  const runBatches = async (): Promise<boolean> => {
    for (const { checkout, fates, run } of batches) {
      if (!passed()) break;
      const extra = request.gates?.extra;
      // Approval has been given, and the old commit's dependents have just been brought up to date.
      const approval = { confirmForEngine: project.approval.confirmForEngine };
      const removal: RunRequest = {
        ...request,
        command: destroy,
        selection: { ignoreExternal: true },
        history: undefined,
        gates: { ...request.gates, extra: extra && (() => underOriginals(extra(project), checkout)) },
        safeguards: { ...request.safeguards, ignoreDependents: true },
      };
      const context = { ...checkout.project.context, command: destroy.name, args: destroy.args };
      const old = { ...checkout.project, context, approval, emit: withOriginals(emit, checkout) };
      const running = run({ old, request: removal, deletedOutputs });
      exitCodes.push(await running.finally(() => rescueUnsavedStates(project, checkout, [...fates.keys()])));
    }
    return passed();
  };
  const first = goFirst ? runBatches : undefined;
  exitCodes.push(await runMany({ ...project, emit }, request, selection, project.cwd, first));
  if (!first) await runBatches();
  for (const unit of waiting) project.emit({ type: 'unit-ended', unit, outcome: outcomeOfRest });
  return exitCodes.find((code) => !isSuccess(code)) ?? Math.max(...exitCodes);
}

async function approveRemovals(
  { cwd, log, approval }: FrontEnd,
  { applies, goFirst }: { readonly applies: boolean; readonly goFirst: boolean },
  gone: readonly { readonly unit: string; readonly fate: Fate }[],
): Promise<void> {
  const namesOf = (wanted: Fate): string =>
    gone.flatMap(({ unit, fate }) => (fate === wanted ? relativePath(cwd, unit) : [])).join(', ');
  const [destroyed, forgotten] = [namesOf('destroy'), namesOf('forget')];
  if (destroyed)
    log(
      'warn',
      `Removed in git, and so ${applies ? 'destroyed' : 'planned for destruction'} ${goFirst ? 'before' : 'after'} the other units: ${destroyed}`,
    );
  if (forgotten)
    log('warn', `Removed in git, and to be forgotten, with their resources left standing: ${forgotten}`);
  if (applies) await approval.confirm?.(forgotten ? 'Remove them?' : 'Destroy them?');
}

/** A review knows a unit by its folder, and each run has another checkout. */
function underOriginals(gate: PlanGate, { originalOf }: Checkout): PlanGate {
  const renamed: PlanGate = (submitted) =>
    gate({ ...submitted, dir: originalOf(submitted.dir), plan: originalPlan(submitted.plan, originalOf) });
  return Object.assign(renamed, gate);
}

/** An engine that cannot reach its backend leaves the only copy of the new state in the checkout. */
function rescueUnsavedStates({ log }: FrontEnd, { originalOf }: Checkout, twins: readonly string[]): void {
  for (const twin of twins) {
    const file = path.join(twin, UNSAVED_FILE);
    if (!isFile(file)) continue;
    const unitDir = originalOf(twin);
    ignoreFsErrors(() => mkdirSync(unitDir, { recursive: true }));
    if (!holdsWholeState(file)) {
      // It only marks a state that is kept elsewhere, or was printed, and must stop the unit if that comes back.
      ignoreFsErrors(() => appendFileSync(originalOf(file), ''));
      continue;
    }
    const kept = keepOrPrintState(unitDir, readText(file));
    log(
      'warn',
      `The state that the engine could not save is now ${kept ? `in ${kept}` : 'on standard error alone'}`,
    );
  }
}
