import { isDeepStrictEqual } from 'node:util';
import { objectAddress } from '../../module/address.ts';
import { memberOf } from '../../support/member-of.ts';
import type { Action, OutputChange, PlanChanges, ResourceChange } from './changes.ts';

/** The parts of `show -json` that we read. They hold values: keep them out of events. */
export interface PlanDocument {
  /** Ours, for a unit that runs a tool. */
  readonly tool?: { readonly action: string; readonly command: unknown; readonly inputs: unknown };
  readonly resource_changes?: readonly DocumentResource[];
  readonly resource_drift?: readonly DocumentResource[];
  readonly output_changes?: Readonly<Record<string, DocumentChange>>;
  readonly action_invocations?: readonly { readonly address: string }[];
  readonly planned_values?: { readonly outputs?: Readonly<Record<string, DocumentOutput>> };
  readonly prior_state?: { readonly values?: { readonly root_module?: DocumentModule } };
  readonly configuration?: { readonly root_module?: { readonly outputs?: unknown } };
}

/** An output as plans and states hold it. */
export interface DocumentOutput {
  readonly value: unknown;
  /** `"string"`, `["list", "string"]`, `["object", { id: "string" }]`. */
  readonly type: unknown;
  readonly sensitive?: boolean;
}

interface DocumentModule {
  readonly resources?: readonly { readonly address: string }[];
  readonly child_modules?: readonly DocumentModule[];
}

export interface DocumentResource {
  readonly address: string;
  readonly previous_address?: string;
  readonly deposed?: string;
  readonly action_reason?: string;
  readonly change: DocumentChange;
}

export interface DocumentChange {
  readonly actions: readonly string[];
  readonly before?: unknown;
  readonly after?: unknown;
  /** The shape of `after`, with `true` where it is known only after apply. */
  readonly after_unknown?: unknown;
  readonly before_sensitive?: unknown;
  readonly after_sensitive?: unknown;
  readonly replace_paths?: readonly (readonly (string | number)[])[];
  readonly importing?: unknown;
}

export function changesIn(document: PlanDocument): PlanChanges {
  return {
    resources: (document.resource_changes ?? []).flatMap((resource) => resourceChange(resource) ?? []),
    drift: (document.resource_drift ?? [])
      .filter(({ change: { before, after } }) => !after || valuesDiffer(before, after))
      .flatMap((resource) => resourceChange(resource) ?? []),
    outputs: Object.entries(document.output_changes ?? {}).flatMap(([name, change]) => {
      const action = outputActionIn(change.actions);
      const sensitive = holdsTrue([change.before_sensitive, change.after_sensitive]);
      return action ? { name, action, known: !holdsTrue(change.after_unknown), sensitive } : [];
    }),
    invocations: (document.action_invocations ?? []).map(({ address }) => address),
  };
}

export const outputActionIn = (actions: readonly unknown[]): OutputChange['action'] | undefined =>
  (['create', 'update', 'delete'] as const).find((one) => actions.includes(one));

/** The addresses in the refreshed state that a plan starts from. */
export function priorAddressesIn({ prior_state }: PlanDocument): string[] {
  const within = ({ resources = [], child_modules = [] }: DocumentModule): string[] => [
    ...resources.map(({ address }) => address),
    ...child_modules.flatMap(within),
  ];
  return within(prior_state?.values?.root_module ?? {});
}

/**
 * Whether `plan -destroy` made it, which the JSON does not say outright. Any other plan gives a reason for each
 * resource that it deletes, and keeps the outputs that the module declares. Undefined when nothing tells.
 */
export function showsDestroyMode(document: PlanDocument): boolean | undefined {
  const { resources, outputs } = changesIn(document);
  if ([...resources, ...outputs].some(({ action }) => action !== 'delete' && action !== 'forget'))
    return false;
  const deleted = (document.resource_changes ?? []).filter(
    (resource) => !resource.deposed && actionsOf(resource)[0] === 'delete',
  );
  if (deleted.length > 0) return deleted.some(({ action_reason }) => !action_reason);
  const declared = document.configuration?.root_module?.outputs;
  return outputs.some(({ name }) => memberOf(declared, name)) || undefined;
}

/** Providers fill in empty values where state has null, which the engine counts as a change. */
export function valuesDiffer(a: unknown, b: unknown): boolean {
  if (typeof (a ?? {}) !== 'object' || typeof (b ?? {}) !== 'object') return (a ?? '') !== (b ?? '');
  return Object.keys({ ...(a as object), ...(b as object) }).some((key) =>
    valuesDiffer(memberOf(a, key), memberOf(b, key)),
  );
}

/** Undefined for a resource that the plan leaves alone. */
export function resourceChange(resource: DocumentResource): ResourceChange | undefined {
  const { address, deposed, change } = resource;
  const [action, ...also] = actionsOf(resource);
  if (!action) return undefined;
  return {
    address: objectAddress(address, deposed),
    action,
    ...(also.length > 0 && { also }),
    reason: resource.action_reason,
    // A deeper step may be a key of a sensitive map.
    forcedBy: [...new Set(change.replace_paths?.map(([attribute]) => String(attribute)))],
    attributes: action === 'update' || action === 'replace' ? changedAttributes(change) : [],
  };
}

/** The one that matters most comes first. */
function actionsOf({ change: { actions, importing }, previous_address }: DocumentResource): Action[] {
  const plain = (['create', 'update', 'delete', 'read', 'forget'] as const).filter((one) =>
    actions.includes(one),
  );
  const all: Action[] = plain.includes('create') && plain.includes('delete') ? ['replace'] : plain;
  if (importing) all.push('import');
  if (previous_address) all.push('move');
  return all;
}

function changedAttributes({ before, after, after_unknown }: DocumentChange): string[] {
  const names = new Set([before, after, after_unknown].flatMap((side) => Object.keys(side ?? {})));
  const differs = (name: string): boolean =>
    holdsTrue(memberOf(after_unknown, name)) ||
    !isDeepStrictEqual(memberOf(before, name) ?? null, memberOf(after, name) ?? null);
  return [...names].filter(differs).sort();
}

/** Whether a mask such as `after_unknown` flags any part of its value. */
export function holdsTrue(mask: unknown): boolean {
  return typeof mask === 'object' && mask !== null ? Object.values(mask).some(holdsTrue) : mask === true;
}
