import {
  type ChangeCounts,
  NO_CHANGES,
  type PlanChanges,
  type ResourceChange,
} from '../../engine/plan/changes.ts';
import type { PlanValues } from '../../engine/plan/values.ts';

/** An output that another unit's plan changes, and that this unit uses. */
export interface Cause {
  /** That unit's folder. */
  readonly unit: string;
  readonly output: string;
  /** No part that this unit takes waits for the apply. */
  readonly known: boolean;
  /** Where it arrives, as in `input "vpc_id"`. */
  readonly places: readonly string[];
}

/** Why a unit's plan fails on the outputs that its dependencies will have. */
export interface Break {
  readonly cause: string;
  /** As in `api/main.tf:4`. */
  readonly place?: string;
}

export const describeBreak = ({ cause, place }: Break): string => (place ? `${cause} (${place})` : cause);

/** What the engine's own plan lacks for having fallen back. */
export interface Unseen {
  /** Replaced or destroyed by a failed attempt with the planned outputs. They are among the plan's changes too. */
  readonly resources: readonly ResourceChange[];
  /** The inputs that may lose the value which they were planned with. Whatever that forces may be missing. */
  readonly inputs: readonly string[];
}

/** How far a plan can be trusted. */
export interface PlanAccuracy {
  /** An apply may do more than an approximate plan shows. A deferred unit has no plan at all. */
  readonly accuracy: 'exact' | 'approximate' | 'deferred';
  /** Its plan is then an approximate one, made with the outputs in state or with mocks. */
  readonly broken?: Break;
  readonly unseen?: Unseen;
  /** Why it is not exact, as a clause with no full stop. */
  readonly reason?: string;
  /** The folders of the units to apply before it can be exact, or be saved. */
  readonly waitsFor: readonly string[];
  readonly causes: readonly Cause[];
}

/** A unit's whole state, or a part of one, that an apply moves first. Units are named by their folders. */
export interface PlannedMove {
  readonly from: string;
  readonly to: string;
  /** Of a resource or a module. Absent for a whole state. */
  readonly address?: string;
  readonly newAddress?: string;
}

/** What a unit's plan, apply or destroy sets out to do. */
export interface UnitPlan extends PlanChanges, PlanAccuracy {
  /** It was made with inputs that are known only after apply, and can never be applied. */
  readonly preview: boolean;
  /** Its values were read. Otherwise no resource lists the attributes that change. */
  readonly detailed: boolean;
  readonly moves: readonly PlannedMove[];
  /** Only for a summary file. Like the plan's text, they may hold secrets that the engine does not know of. */
  readonly values?: PlanValues;
}

export const EMPTY_PLAN: UnitPlan = {
  ...NO_CHANGES,
  accuracy: 'exact',
  waitsFor: [],
  causes: [],
  preview: false,
  detailed: false,
  moves: [],
};

/** What an apply or a destroy did, however it ended. */
export interface Applied {
  /** Undefined where they are not known. */
  readonly counts?: ChangeCounts;
  /** What the state shows, where the counts come from there and not from a plan. */
  readonly inState?: readonly ResourceChange[];
}

/** As `terrafold mv` takes them. */
export function endsOf(
  { from, to, address, newAddress }: PlannedMove,
  nameOf: (unit: string) => string,
): [string, string] {
  return address ? [`${nameOf(from)}:${address}`, `${nameOf(to)}:${newAddress}`] : [nameOf(from), nameOf(to)];
}
