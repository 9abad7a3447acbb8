import { NULL } from '../../hcl/values/value.ts';
import { type Diagnostic, orElse } from '../../support/diagnostic.ts';
import { TooEarly } from '../calls/failures.ts';
import { type Break, describeBreak, type Unseen } from '../events/unit-plan.ts';
import type { MadePlan } from '../plan/made-plan.ts';
import { UnfinishedPlans } from '../plan/unfinished.ts';
import type { UnitParts } from '../unit/session.ts';
import { BlockedInputs } from './blocked-inputs.ts';
import { type Obstacle, obstacleOf, obstaclesIn, type VariablePath } from './obstacles.ts';
import type { OutputsView } from './planned-outputs.ts';
import type { SpeculativePlan } from './speculative-plan.ts';

/** A failure that no apply of a dependency will mend. */
interface Fault {
  readonly broken: Break;
  readonly failure: Diagnostic;
  readonly attempt?: SpeculativePlan;
}

const MOST_REASONS = 5;

/** What one unit's failed attempts at a plan have shown, and what to try next. */
export class Fallback {
  blocked = new BlockedInputs(NULL);
  fault: Fault | undefined;
  readonly unfinished = new UnfinishedPlans();
  /** One for each cause, as the instances of a module all fail alike. */
  readonly #reasons = new Set<string>();

  constructor(private readonly cwd: string) {}

  /** Why the plan is not exact, once an attempt has failed. */
  get reason(): string | undefined {
    if (this.fault) return `it fails with the planned outputs: ${describeBreak(this.fault.broken)}`;
    return [...this.#reasons].slice(0, MOST_REASONS).join('; ') || undefined;
  }

  /** What the plan that passed in the end may hide. */
  async unseenIn(
    { unseen: resources = this.unfinished.destroys, startsEmpty, takesInput }: MadePlan,
    { unit }: UnitParts,
  ): Promise<Unseen | undefined> {
    if (!this.reason || startsEmpty?.()) return undefined;
    const used = await unit.resolveIfValid((settings) => settings.value('inputs'));
    const inputs = this.blocked.outdatedIn(used).filter(takesInput);
    return resources.length + inputs.length > 0 ? { resources, inputs } : undefined;
  }

  noteFault(
    failure: Diagnostic,
    { cause, place }: Break = obstacleOf(failure, this.cwd),
    attempt?: SpeculativePlan,
  ): void {
    this.fault ??= { broken: { cause, place }, failure, attempt };
  }

  /** Takes in an attempt that failed, and resolves to the view for the next. Each one blocks more, so they end. */
  async after(
    view: OutputsView,
    parts: UnitParts,
    attempt: SpeculativePlan,
    failure: Diagnostic,
    hadUnknowns: boolean,
  ): Promise<OutputsView> {
    const isFirst = view === 'planned';
    const inputs = isFirst && (await parts.unit.resolveIfValid((settings) => settings.value('inputs')));
    if (inputs) this.blocked = new BlockedInputs(inputs);
    const { blocked, cwd } = this;
    const errors = failure instanceof TooEarly ? [] : attempt.errors();
    const context = {
      planned: blocked.planned,
      hadUnknowns,
      cwd,
      isBlocked: (input: VariablePath) => blocked.covers(input),
    };
    const traced = errors.length > 0 ? await orElse([], obstaclesIn(errors, parts, context)) : [];
    const obstacles = traced.length > 0 ? traced : [obstacleOf(failure, cwd)];

    // Old values beside new ones may fail where the new ones alone would not.
    const isOwnFault = ({ inputs: from }: Obstacle): boolean =>
      from.length > 0 && !from.some((input) => blocked.touches(input) || blocked.isUnknown(input));
    for (const obstacle of obstacles) {
      if (obstacle.kind === 'fault') {
        if (isFirst || isOwnFault(obstacle)) this.noteFault(failure, obstacle, attempt);
      } else if (obstacle.place ?? !obstacles.some(({ place }) => place))
        this.#reasons.add(describeBreak(obstacle));
    }

    const blocksMore = blocked.add(obstacles);
    // A setting that needs an unknown gets it from state in any later view, so it has no input to block.
    const mayPass = blocksMore || (isFirst && failure instanceof TooEarly);
    if (view === 'known')
      return blocksMore && obstacles.some(({ kind }) => kind !== 'unknown') ? 'known' : 'state';
    if (mayPass && blocked.keepsUnknowns) return 'filled';
    return hadUnknowns || blocksMore ? 'known' : 'state';
  }
}
