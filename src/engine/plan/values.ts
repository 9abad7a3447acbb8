import { isDeepStrictEqual } from 'node:util';
import { memberOf } from '../../support/member-of.ts';
import { type DocumentChange, holdsTrue, type PlanDocument, resourceChange } from './json.ts';

/** A value after the apply. `unchanged` stands for what was in the same place before. */
export type PlannedValue =
  | string
  | number
  | boolean
  | null
  | readonly PlannedValue[]
  | { readonly members: PlannedMembers }
  | { readonly is: 'unknown' | 'sensitive' | 'unchanged' };

export type PlannedMembers = Readonly<Record<string, PlannedValue>>;

export interface ResourceValues {
  readonly address: string;
  readonly attributes: PlannedMembers;
  /** The id that it is imported by, or the address that it moves from. */
  readonly source?: PlannedValue;
}

/** What a plan sets. The lists follow those of its changes. */
export interface PlanValues {
  readonly resources: readonly ResourceValues[];
  readonly outputs: PlannedMembers;
  /** For a unit that runs a tool. */
  readonly tool?: PlannedMembers;
}

export const SENSITIVE_VALUE: PlannedValue = { is: 'sensitive' };

/** `shown` leaves out what an engine does not print either: what is sensitive, and what stays as it is. */
export function valuesIn(document: PlanDocument, extent: 'all' | 'shown'): PlanValues {
  const shown = extent === 'shown';
  const valueOf = (change: Sides): PlannedValue => plannedValue(change, shown);
  const resources = (document.resource_changes ?? []).flatMap((resource) => {
    const { address } = resourceChange(resource) ?? {};
    if (address === undefined) return [];
    const { change, previous_address } = resource;
    const attributes = keysOf(change)
      .map((name) => [name, member(change, name)] as const)
      .filter(([, sides]) => !shown || !isUnchanged(sides))
      .map(([name, sides]) => [name, valueOf(sides)] as const);
    const id = memberOf(change.importing, 'id');
    const source = previous_address ?? (typeof id === 'string' ? id : undefined);
    return { address, attributes: Object.fromEntries(attributes), source };
  });
  const outputs = Object.entries(document.output_changes ?? {})
    .filter(([, { actions }]) => !actions.includes('no-op'))
    .map(([name, change]) => [name, valueOf(change)] as const);
  const { tool } = document;
  // Nothing tells which of a tool's arguments and inputs are secret.
  const ofTool = (after: unknown): PlannedValue => (shown ? SENSITIVE_VALUE : valueOf({ after }));
  return {
    resources,
    outputs: Object.fromEntries(outputs),
    tool: tool && { action: tool.action, command: ofTool(tool.command), inputs: ofTool(tool.inputs) },
  };
}

/** Plain data, of which all is known. */
export const knownValue = (after: unknown): PlannedValue => plannedValue({ after }, false);

type Sides = Omit<DocumentChange, 'actions'>;

const keysOf = ({ after, after_unknown }: Sides): string[] => [
  ...new Set(
    [after, after_unknown].flatMap((side) => (typeof side === 'object' ? Object.keys(side ?? {}) : [])),
  ),
];

function member(sides: Sides, key: string): Sides {
  const ofMask = (mask: unknown): unknown => mask === true || memberOf(mask, key);
  return {
    before: memberOf(sides.before, key),
    after: memberOf(sides.after, key),
    after_unknown: ofMask(sides.after_unknown),
    before_sensitive: ofMask(sides.before_sensitive),
    after_sensitive: ofMask(sides.after_sensitive),
  };
}

const isUnchanged = ({ before, after, after_unknown }: Sides): boolean =>
  !holdsTrue(after_unknown) && isDeepStrictEqual(before ?? null, after ?? null);

function plannedValue(sides: Sides, shown: boolean): PlannedValue {
  const { after = null } = sides;
  if (sides.after_unknown === true) return { is: 'unknown' };
  if (shown && after !== null && isUnchanged(sides)) return { is: 'unchanged' };
  if (shown && (sides.before_sensitive === true || sides.after_sensitive === true)) return SENSITIVE_VALUE;
  if (typeof after !== 'object' || after === null) return after as PlannedValue;
  const members = keysOf(sides).map((key) => [key, plannedValue(member(sides, key), shown)] as const);
  return Array.isArray(after) ? members.map(([, value]) => value) : { members: Object.fromEntries(members) };
}

export const isList = (value: PlannedValue): value is readonly PlannedValue[] => Array.isArray(value);

export const membersOf = (value: PlannedValue): PlannedMembers | undefined =>
  memberOf(value, 'members') as PlannedMembers | undefined;
