import type { Action, OutputChange, PlanChanges, ResourceChange } from '../../engine/plan/changes.ts';
import { changesIn, type PlanDocument, resourceChange } from '../../engine/plan/json.ts';
import {
  type PlannedMembers,
  type PlannedValue,
  type PlanValues,
  valuesIn,
} from '../../engine/plan/values.ts';
import { memberOf } from '../../support/member-of.ts';
import { remember } from '../../support/memo.ts';
import { endsOf, type PlannedMove } from '../events/unit-plan.ts';
import { agree, restored } from './agreement.ts';
import type { PlanGate } from '../plan/gates.ts';
import { fitsAddress, type Step, stepMatcher, withoutDeposed } from './steps.ts';

/** A unit's plan as it was shown. */
export interface ReviewedPlan extends Omit<PlanChanges, 'drift'> {
  readonly moves: readonly PlannedMove[];
  /** Without them, only names and actions are compared. */
  readonly values?: PlanValues;
}

/** The plans that the user has seen. A unit may have several, and may do what any of them showed. */
export class Review {
  readonly #byUnit = new Map<string, ReviewedPlan[]>();

  /** `checkout` is the top of the repository, and `nameOf` names a unit for people. */
  constructor(
    private readonly checkout = '',
    private readonly nameOf = (unit: string): string => unit,
  ) {}

  add(unitDir: string, plan: ReviewedPlan): void {
    remember(this.#byUnit, unitDir, () => []).push(plan);
  }

  /** Takes in a plan of this process. Its sensitive values are compared too, and stay in memory. */
  readonly remember: PlanGate = ({ dir, plan, json }) => {
    const document = JSON.parse(json) as PlanDocument;
    const values = valuesIn(document, 'all');
    this.#byUnit.set(dir, [{ ...changesIn(document), moves: plan.moves, values }]);
    return Promise.resolve();
  };

  /** What a unit's real plan does that its reviewed ones did not, a line each, without values. */
  surprisesIn(unitDir: string, json: string, moves: readonly PlannedMove[] = []): string[] {
    const seen = this.#byUnit.get(unitDir) ?? [];
    const document = JSON.parse(json) as PlanDocument;
    const real = { ...changesIn(document), values: valuesIn(document, 'all') };
    const befores = (document.resource_changes ?? []).flatMap((resource) =>
      resourceChange(resource) ? [resource.change.before] : [],
    );
    const inStep = stepMatcher(seen.flatMap(stepsOf), (candidates, step) => this.#inStep(candidates, step));
    const seenMoves = seen.flatMap((plan) => plan.moves).map((move) => this.#describe(move));
    const invocations = seen.flatMap((plan) => plan.invocations);
    return [
      ...moves.map((move) => this.#describe(move)).filter((move) => !seenMoves.includes(move)),
      ...stepsOf(real).flatMap((step, at) =>
        step.action === 'read' ? [] : inStep({ ...step, before: befores[at] }),
      ),
      ...real.outputs.flatMap((output) =>
        this.#inOutput(seen, output, real.values.outputs, document.output_changes?.[output.name]?.before),
      ),
      ...real.invocations.flatMap((address) => {
        const at = invocations.findIndex((one) => fitsAddress(one, address));
        if (at >= 0) invocations.splice(at, 1);
        return at < 0 ? `invoke ${address}` : [];
      }),
      ...(real.values.tool ? inTool(seen, real.values.tool) : []),
    ];
  }

  #describe(move: PlannedMove): string {
    return `move ${endsOf(move, this.nameOf).join(' to ')}`;
  }

  #inStep(candidates: readonly Step[], step: Step): string[] {
    const what = `${actionsOf(step).join(' and ')} ${step.address}`;
    const [any] = candidates;
    if (!any) return [what];
    const covering = candidates.filter((seen) => actionsOf(step).every((one) => allows(seen, one, step)));
    if (covering.length === 0) return [`${what} (reviewed as ${actionsOf(any).join(' and ')})`];
    const names = step.action === 'create' ? Object.keys(step.values?.attributes ?? {}) : step.attributes;
    const differing = names.filter((name) => !covering.some((seen) => this.#shows(seen, step, name)));
    const source = step.values?.source;
    const hasSource = ({ values }: Step): boolean =>
      !source || values?.source === undefined || agree(values.source, source, false);
    if (!covering.some(hasSource)) differing.push('source');
    return differing.length > 0 ? [`${what} (with another ${differing.join(', ')})`] : [];
  }

  #shows(seen: Step, step: Step, name: string): boolean {
    const isNew = step.action === 'create';
    const value = memberOf(seen.values?.attributes, name) as PlannedValue | undefined;
    // It would undo a change that someone has made since the review.
    const isUnlisted = !isNew && !seen.attributes.includes(name);
    if (isUnlisted && (seen.action === 'update' || value === undefined)) return false;
    if (!seen.values || (value === undefined && isNew && seen.action === 'replace')) return true;
    const real = step.values?.attributes[name] ?? null;
    const expected = restored(value ?? null, real, memberOf(step.before, name), this.checkout);
    return agree(expected, real, isNew && seen.action === 'replace');
  }

  #inOutput(
    seen: readonly ReviewedPlan[],
    { name, action }: OutputChange,
    real: PlannedMembers,
    before: unknown,
  ): string[] {
    const what = `${action} output ${name}`;
    const showing = seen.filter(({ outputs }) =>
      outputs.some((one) => one.name === name && (one.action === 'delete') === (action === 'delete')),
    );
    if (showing.length === 0) return [what];
    const value = real[name] ?? null;
    const shows = ({ values }: ReviewedPlan): boolean =>
      !values || agree(restored(values.outputs[name] ?? null, value, before, this.checkout), value, false);
    return action === 'delete' || showing.some(shows) ? [] : [`${what} (with another value)`];
  }
}

const stepsOf = ({ resources, values }: Pick<ReviewedPlan, 'resources' | 'values'>): Step[] =>
  resources.map((change, at) => ({ ...change, values: values?.resources[at] }));

const actionsOf = ({ action, also = [] }: ResourceChange): Action[] => [action, ...also];

function allows(seen: Step, action: Action, step: Step): boolean {
  if (actionsOf(seen).includes(action)) return true;
  // An unknown forces a replacement that the real value may not, and a retry may find one half done.
  const isDeposed = withoutDeposed(step.address) !== step.address;
  return (
    seen.action === 'replace' && (isDeposed ? action === 'delete' : ['update', 'create'].includes(action))
  );
}

function inTool(seen: readonly ReviewedPlan[], real: PlannedMembers): string[] {
  const showing = seen.filter(({ values }) => !values || values.tool);
  if (showing.length === 0) return ['run the tool'];
  const differing = Object.entries(real).flatMap(([name, value]) =>
    showing.some(({ values }) => !values || agree(values.tool?.[name] ?? null, value, false)) ? [] : name,
  );
  return differing.length > 0 ? [`run the tool (with another ${differing.join(', ')})`] : [];
}
