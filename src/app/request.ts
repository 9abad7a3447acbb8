import type { CredentialOptions } from '../config/credentials/credentials.ts';
import type { EngineCommand } from '../engine/command/command.ts';
import type { Shard } from '../graph/shards.ts';
import type { FailCondition } from '../report/summary/options.ts';
import type { PlannedOutputsOptions } from '../run/all/planned-outputs.ts';
import type { ScheduleOptions } from '../run/all/scheduler.ts';
import type { PlanGate } from '../run/plan/gates.ts';
import type { PolicyOptions } from '../run/policy/gate.ts';
import type { SessionOptions } from '../run/unit/session.ts';
import type { LocationOptions } from '../workdir/location.ts';
import type { FrontEnd } from './front-end.ts';

// What a front end asks for, in groups. Paths start at its folder, and what is left out is off or has its default.

export interface ProjectRequest {
  readonly config?: ConfigRequest;
  /** How working folders are prepared, and engines are called. */
  readonly session?: Partial<
    Pick<SessionOptions, 'engine' | 'providers' | 'bootstrap' | 'workdirs' | 'noDependencyOutputs'>
  >;
}

/** How config is found and evaluated. */
interface ConfigRequest extends Pick<LocationOptions, 'source' | 'sourceMap' | 'downloadDir'> {
  /** A unit's file, in place of terragrunt.hcl. */
  readonly file?: string;
  readonly features?: ReadonlyMap<string, string>;
  readonly followsLinks?: boolean;
  readonly noCas?: boolean;
  readonly noHooks?: boolean;
  readonly wantsEnginePlugins?: boolean;
  readonly credentials?: CredentialOptions;
}

/** Which of the units below the folder to take. By default, all. */
export interface SelectionRequest {
  readonly filters?: readonly string[];
  readonly filtersFile?: string;
  readonly noFiltersFile?: boolean;
  /** Those that changes since the default branch affect. */
  readonly affected?: boolean;
  readonly includeDirs?: readonly string[];
  readonly excludeDirs?: readonly string[];
  readonly excludesFile?: string;
  /** Those that read one of these files. */
  readonly reading?: readonly string[];
  /** Also takes dependencies outside the folder. */
  readonly withExternal?: boolean;
  /** Does not name those that are left out. */
  readonly ignoreExternal?: boolean;
  /** Filters follow no edge out of this folder, and no stack outside it is generated. */
  readonly boundary?: string;
  readonly shard?: Shard;
  /** The caller destroys the units that a git filter shows as removed, so they need no warning. */
  readonly destroysRemoved?: boolean;
  /** The rules of Terragrunt 0.67, under which a unit must match both lists. */
  readonly old?: {
    readonly includeDirs: readonly string[];
    readonly includersOf: readonly string[];
    readonly withDependencies: boolean;
    /** Takes only what is included, even when nothing is. */
    readonly onlyIncluded: boolean;
  };
}

export interface StackRequest {
  /** Uses stacks as they were last generated. */
  readonly noGenerate?: boolean;
  readonly noValidate?: boolean;
}

/** For the unit in the folder, or with a selection for the units below it. */
export interface UnitsRequest {
  readonly project: ProjectRequest;
  readonly selection?: SelectionRequest;
  readonly stacks?: StackRequest;
  readonly schedule?: Partial<
    Pick<ScheduleOptions, 'parallelism' | 'failFast' | 'ignoreErrors' | 'ignoreOrder'>
  >;
}

export interface RunRequest extends UnitsRequest {
  readonly command: EngineCommand;
  /** Narrows the selection to this unit and its dependents below `root`, by default the git repository. */
  readonly dependents?: { readonly root?: string };
  /** A single unit's output comes as events, as that of many does, and not on the terminal. */
  readonly wrapsOutput?: boolean;
  readonly history?: { readonly resume?: boolean; readonly skipUnchanged?: boolean };
  /** A plan that meets one of these fails. With `destroy`, an apply stops such a unit before it applies. */
  readonly failOn?: readonly FailCondition[];
  readonly plans?: PlanRequest;
  readonly gates?: GateRequest;
  readonly safeguards?: { readonly allowSharedState?: boolean; readonly ignoreDependents?: boolean };
}

interface PlanRequest extends PlannedOutputsOptions {
  readonly outDir?: string;
  readonly jsonOutDir?: string;
  /** The events carry each plan in full, and the secrets that a summary must hide. */
  readonly detailed?: boolean;
}

/** What a plan must pass before it is applied. */
interface GateRequest extends Partial<PolicyOptions> {
  /** Each unit's engine asks for approval itself. */
  readonly approvesEach?: boolean;
  /** The run is one of a review's two. */
  readonly review?: boolean;
  /** Its plans were reviewed earlier, so it starts without a question. */
  readonly approved?: boolean;
  /** A use case's own look at each plan, after the policies. */
  readonly extra?: (frontEnd: FrontEnd) => PlanGate;
}
