import type { Scope } from '../../hcl/eval/scope.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import type { Section } from '../schema/section.ts';
import type { UnitConfig } from './unit.ts';

/** The outputs of a unit whose plan changes some. */
export interface PlannedOutputs {
  readonly before: Entries;
  /** May hold unknowns. Absent when not even their names are known. */
  readonly after?: Entries;
  /** Only a mock that may be applied stands in, and never for an output that is in `before`. */
  readonly distrustsMocks?: boolean;
}

/** What a unit's config is evaluated for. Its functions may suspend. */
export interface UnitContext {
  /** The engine command or our own, such as `plan` or `render`. */
  readonly command: string;
  /** The command with its arguments. */
  readonly args: readonly string[];
  /** Another unit's outputs, none if it is not applied. Without this function, all outputs are unknown. */
  readonly readOutputs?: (configPath: string) => Entries | undefined;
  /** Stands in for a dependency's outputs where none are read. Undefined leaves them unknown. */
  readonly declaredOutputs?: (
    configPath: string,
    dependency: Section,
    address: readonly string[],
  ) => Value | undefined;
  readonly inPlaceOfFailure?: Scope['inPlaceOfFailure'];
  /** Another unit's outputs once its plan is applied. Undefined where those in state are to be used. */
  readonly plannedOutputs?: (configPath: string) => PlannedOutputs | undefined;
  /** Changes the inputs that the engine of the unit in `dir` gets. */
  readonly revisedInputs?: { readonly dir: string; readonly revise: (inputs: Value) => Value };
  /** Nothing will be changed, so mocks stand in for missing outputs whatever commands they are allowed for. */
  readonly readOnly?: boolean;
  /** A dependency with neither outputs nor mocks gives unknown, and no error. */
  readonly leavesUnknown?: boolean;
  /** `--no-dependency-outputs`: no state is read, and what is not mocked is unknown. */
  readonly skipsOutputs?: boolean;
  /** What `UnitConfig.skipsSlowCalls` starts as. */
  readonly skipsSlowCalls?: boolean;
  readonly workdirOf: (unit: UnitConfig) => string;
}
