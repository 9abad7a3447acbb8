import path from 'node:path';
import { declaredTargets } from '../../config/dependencies/dependency-outputs.ts';
import type { ChangeMark } from '../../config/dependencies/planned-outputs.ts';
import { exclusionOf } from '../../config/exclusion.ts';
import type { PlannedOutputs } from '../../config/load/context.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Section } from '../../config/schema/section.ts';
import type { Graph } from '../../graph/graph.ts';
import { reachableFrom, targetsOf } from '../../graph/order.ts';
import { isWhollyKnown } from '../../hcl/values/value.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { settle } from '../../support/suspend.ts';
import type { Cause } from '../events/unit-plan.ts';
import type { InexactReason } from '../plan/accuracy.ts';
import type { Session } from '../unit/session.ts';
import { type ChangedOutputs, filledFromState } from './output-changes.ts';
import { type ForeignOutputs, outputsAfter } from './planned-elsewhere.ts';

/** What a unit's plan says of its outputs. */
interface PlannedUnit {
  readonly unit: string;
  /** Absent when they stay as they are in state. `unsure` when they may change, and we cannot tell how. */
  readonly outputs?: ChangedOutputs | 'unsure';
  readonly exact: boolean;
}

/** The ways to see a dependency's outputs. */
export type OutputsView =
  /** As its plan leaves them. */
  | 'planned'
  /** The same, with no mock to cover for one that is missing. */
  | 'unmocked'
  /** With state in place of what is known only after apply, as far as state has it. */
  | 'filled'
  /** The same, without those that are still unknown. */
  | 'known'
  /** As Terragrunt sees them. */
  | 'state';

export interface PlannedOutputsOptions {
  readonly dependencyOutputs?: 'planned' | 'state';
  /** The plans are reviewed for an apply, so mocks count only where that would take them too. */
  readonly foretellsApply?: boolean;
  /** Units that another run plans, and that are applied before these. Undefined where its plan is not at hand. */
  readonly plannedElsewhere?: ReadonlyMap<string, ForeignOutputs | undefined>;
}

/** What the plans of one run have said so far of their outputs. */
export class PlannedUnits {
  readonly #byUnit = new Map<string, PlannedUnit>();

  private constructor(
    private readonly session: Session,
    private readonly graph: Graph,
    private readonly options: PlannedOutputsOptions,
    private readonly read: ReadonlySet<string>,
  ) {}

  /** `units` are those of the run, evaluated without outputs. */
  static async start(
    session: Session,
    graph: Graph,
    units: readonly UnitConfig[],
    options: PlannedOutputsOptions,
  ): Promise<PlannedUnits> {
    const flowing = options.dependencyOutputs === 'state' ? [] : units;
    const read = await Promise.all(flowing.map(unitsReadBy));
    const planned = new PlannedUnits(session, graph, options, new Set(read.flat()));
    for (const [unit, plan] of options.plannedElsewhere ?? [])
      planned.set(await planned.#foreign(unit, plan));
    for (const unit of flowing)
      if (await unit.resolveIfValid(isAppliedUnplanned))
        planned.set({ unit: unit.dir, outputs: 'unsure', exact: false });
    return planned;
  }

  async #foreign(unit: string, plan: ForeignOutputs | undefined): Promise<PlannedUnit> {
    if (plan?.changes.length === 0) return { unit, exact: plan.exact };
    const { loader, outputs } = this.session;
    // This run's credentials need not reach a state that none of its units reads.
    const configPath = this.isWanted(unit) && loader.configAt(unit);
    const prior = plan && configPath && (await settle(() => ifValid(() => outputs.read(configPath))));
    if (!prior) return { unit, outputs: 'unsure', exact: false };
    return { unit, outputs: outputsAfter(unit, prior, plan), exact: plan.exact };
  }

  get usesState(): boolean {
    return this.options.dependencyOutputs === 'state';
  }

  /** Whether a unit of the run reads this one's outputs. */
  isWanted(unitDir: string): boolean {
    return this.read.has(this.session.loader.identityOf(unitDir));
  }

  set(plan: PlannedUnit): void {
    this.#byUnit.set(this.session.loader.identityOf(plan.unit), plan);
  }

  #of(configPath: string): PlannedUnit | undefined {
    return this.#byUnit.get(this.session.loader.identityOf(path.dirname(configPath)));
  }

  /** A plan is no surer than the outputs that went into it. Units are named from `cwd`. */
  inheritedReasons({ outputsUsed }: UnitConfig, cwd: string): InexactReason[] {
    return [...outputsUsed].flatMap(([configPath, { names }]) => {
      const plan = this.#of(configPath);
      if (!plan || names.size === 0) return [];
      const name = relativePath(cwd, plan.unit);
      const waitsFor = [plan.unit];
      if (plan.outputs === 'unsure') return { reason: `the outputs of ${name} may yet change`, waitsFor };
      return plan.exact ? [] : { reason: `it uses outputs of ${name}, whose plan is approximate`, waitsFor };
    });
  }

  /** For a unit with a `terraform_remote_state`, which reads what is in state today, whatever we pass as inputs. */
  remoteStateReasons(unitDir: string, isCertain: boolean): InexactReason[] {
    const waitsFor = [...reachableFrom(this.graph, targetsOf(this.graph, unitDir))].filter((other) => {
      const plan = this.#byUnit.get(this.session.loader.identityOf(other));
      return plan && (plan.outputs !== undefined || !plan.exact);
    });
    const reason = `a data source ${isCertain ? 'reads' : 'may read'} outputs from state, and those may change`;
    return waitsFor.length > 0 ? [{ reason, waitsFor }] : [];
  }

  /** The dependencies to apply before these causes are known. */
  awaitedBy({ outputsUsed }: UnitConfig, causes: readonly Cause[]): string[] {
    const changing = [...outputsUsed.keys()].flatMap((configPath) => {
      const plan = this.#of(configPath);
      return plan?.outputs ? plan : [];
    });
    const culprits = changing.filter(
      ({ unit, outputs }) => outputs === 'unsure' || causes.some((cause) => cause.unit === unit),
    );
    return (culprits.length > 0 ? culprits : changing).map(({ unit }) => unit);
  }

  /** Undefined where the outputs in state are to be used. Where state fills in, it gives all of the `reverted`. May suspend. */
  outputsOf(
    configPath: string,
    view: OutputsView,
    reverted: Iterable<ChangeMark> = [],
  ): PlannedOutputs | undefined {
    const { unit, outputs } = this.#of(configPath) ?? {};
    if (!outputs || view === 'state') return undefined;
    if (outputs === 'unsure')
      return view !== 'known' && !this.#hasOutputs(configPath) ? { before: new Map() } : undefined;
    const { before, after } = outputs;
    if (view === 'unmocked') return { before, after, distrustsMocks: true };
    const names = [...reverted].filter((mark) => mark.unit === unit).map(({ output }) => output);
    const seen = view === 'planned' ? after : filledFromState(outputs, names);
    if (view === 'known')
      return { before, after: new Map([...seen].filter(([, value]) => isWhollyKnown(value))) };
    // By the time of the apply, state has every planned output, and no mock takes the place of one.
    return { before: this.options.foretellsApply ? new Map([...before, ...seen]) : before, after: seen };
  }

  #hasOutputs(configPath: string): boolean {
    // A unit that could not be planned often cannot be evaluated far enough to find its state.
    return ifValid(() => this.session.outputs.read(configPath).size > 0) ?? false;
  }
}

const isAppliedUnplanned = (settings: Section): boolean =>
  exclusionOf(settings, 'plan') !== undefined && exclusionOf(settings, 'apply') === undefined;

/** A unit that cannot be evaluated reports that at its turn. */
async function unitsReadBy(unit: UnitConfig): Promise<string[]> {
  const declared = await unit.resolveIfValid(() => declaredTargets(unit));
  return [...(declared ?? []), ...unit.outputsRead].map(({ configPath }) =>
    unit.loader.identityOf(path.dirname(configPath)),
  );
}
