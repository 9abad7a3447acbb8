/** What we use of js-yaml. The published types leave out most of the parser's state. */
declare module 'js-yaml' {
  export interface State {
    readonly position: number;
    readonly kind: 'scalar' | 'sequence' | 'mapping' | null;
    readonly tag: string | null;
    readonly anchor: string | null;
    readonly anchorMap: Record<string, unknown>;
    /** The node that has just been read. The parser goes on with whatever a listener leaves here. */
    result: unknown;
  }

  export class Type {
    constructor(tag: string, options: { kind: NonNullable<State['kind']>; multi: true });
    readonly tag: string;
  }

  export class Schema {
    constructor(definition: { explicit: readonly Type[] });
    readonly explicit: readonly Type[];
  }

  export class YAMLException extends Error {
    readonly reason: string;
    readonly mark: { readonly position: number };
  }

  export function loadAll(
    text: string,
    options: {
      schema: Schema;
      /** Lets a key occur twice. */
      json: boolean;
      maxDepth: number;
      listener: (event: 'open' | 'close', state: State) => void;
    },
  ): unknown[];
}
