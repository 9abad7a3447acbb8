import { hclString } from '../../hcl/syntax/write.ts';
import { objectInJson, parseJson } from '../../hcl/values/json.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { decodeOutputs } from './outputs.ts';

export interface State {
  readonly text: string;
  /** Shared by every version of one state. */
  readonly lineage: string;
  /** Grows with each write. */
  readonly serial: number;
  /** Undefined when the state is encrypted or in a format that only an engine can read. */
  readonly content?: { readonly outputs: Entries; readonly resources: number };
}

/** Damaged text is an error, never an empty state. */
export function parseState(text: string, shown: string): State {
  const { lineage, serial, version, resources, outputs } = fieldsOf(text, shown);
  return {
    text,
    lineage: typeof lineage === 'string' ? lineage : '',
    serial: typeof serial === 'number' ? serial : 0,
    content:
      version === 4
        ? { outputs: decodeOutputs(outputs), resources: Array.isArray(resources) ? resources.length : 0 }
        : undefined,
  };
}

/** As an engine leaves it after `init` or `destroy`. */
export function isBlank({ content }: State): boolean {
  return content?.resources === 0 && content.outputs.size === 0;
}

/** Whether anything was ever applied to it. An engine may write an empty first version by itself. */
export const wasApplied = (state: State | undefined): state is State =>
  state !== undefined && !(isBlank(state) && state.serial <= 1);

export function describeState({ content }: State): string {
  return content ? `${content.resources} resource${content.resources === 1 ? '' : 's'}` : 'encrypted';
}

/** A state is mostly resources, and only its outputs need exact numbers. */
function fieldsOf(text: string, shown: string): Record<string, unknown> & { outputs?: Value } {
  try {
    return { ...(parseJson(text) as object), outputs: objectInJson(text, 'outputs') };
  } catch (error) {
    if (!(error instanceof Diagnostic)) throw error;
    throw new Diagnostic({
      summary: `The state file ${shown} is damaged`,
      detail: `${error.message}.`,
      fix: 'Restore it from an earlier version, from the .backup file beside it, or from your own backup.',
    });
  }
}

/** One object of a resource in a state. */
export interface Instance {
  readonly address: string;
  readonly type: string;
  readonly isManaged: boolean;
  readonly isTainted: boolean;
  /** The key of an object that waits to be destroyed, since its replacement was created first. */
  readonly deposed?: string;
  readonly attributes: unknown;
}

interface StoredResource {
  readonly module?: string;
  readonly mode: string;
  readonly type: string;
  readonly name: string;
  readonly instances?: readonly {
    readonly index_key?: string | number;
    readonly status?: string;
    readonly deposed?: string;
    readonly attributes?: unknown;
    readonly sensitive_attributes?: unknown;
  }[];
}

/** For a state that has `content`. */
export const instancesOf = (state: State): Instance[] =>
  markedInstancesOf(state).map(([instance]) => instance);

/** The same, each with the paths that the state marks as sensitive. */
export function markedInstancesOf({ text }: State): [Instance, sensitivePaths: unknown][] {
  const { resources } = JSON.parse(text) as { resources?: readonly StoredResource[] };
  return (resources ?? []).flatMap(({ module, mode, type, name, instances = [] }) => {
    const isManaged = mode === 'managed';
    const resource = [module, !isManaged && mode, type, name].filter(Boolean).join('.');
    return instances.map(
      ({ index_key: key, status, deposed, attributes, sensitive_attributes: paths }): [Instance, unknown] => [
        {
          address:
            key === undefined ? resource : `${resource}[${typeof key === 'string' ? hclString(key) : key}]`,
          type,
          isManaged,
          isTainted: status === 'tainted',
          deposed,
          attributes,
        },
        paths,
      ],
    );
  });
}

/** The objects at an address, each named by what follows that address. */
export function objectsAt(state: State | undefined, address: string): Omit<Instance, 'type'>[] {
  return (state?.content ? instancesOf(state) : [])
    .filter(
      (object) =>
        object.address.startsWith(address) && /^($|[.[])/.test(object.address.slice(address.length)),
    )
    .map((object) => ({ ...object, address: object.address.slice(address.length) }));
}

export const holds = (state: State | undefined, address: string): boolean =>
  objectsAt(state, address).length > 0;
