import type { TypeVisibility } from '../fold/types/visibility.ts';
import { allEqual, keyCode, objectCode } from '../model/syntax.ts';
import { hclString } from '../../hcl/syntax/write.ts';

/** An input arrives as JSON, in which lists, sets and maps are all tuples and objects. */
export interface Crossing {
  readonly type: string;
  /** Code that gives the value its old type back, where no constraint can without dropping keys added later. */
  readonly restored?: string;
}

/** `type` is as a plan's JSON spells it, and `variable` the code that reads the input. */
export function crossingOf(type: unknown, variable: string, visibility: TypeVisibility): Crossing {
  const constraint = constraintFor(type);
  if (constraint) return { type: constraint };
  const matters = visibility !== 'nothing' || holds(type, /^set$/);
  return { type: 'any', restored: matters ? restore(type, variable, 0) : undefined };
}

/** For tuples that hold nothing but one plain type, as `aws_subnet.a[*].id` does. */
export function listCode(types: readonly unknown[]): string | undefined {
  const elements = types.flatMap((type) => (kindOf(type) === 'tuple' ? innerTypes(type) : [undefined]));
  const element = allEqual(elements) ? constraintFor(elements[0]) : undefined;
  return element && element !== 'any' ? `list(${element})` : undefined;
}

const kindOf = (type: unknown): string => String(Array.isArray(type) ? type[0] : type);

function innerTypes(type: unknown): unknown[] {
  if (!Array.isArray(type)) return [];
  return /^(object|tuple)$/.test(kindOf(type)) ? Object.values(type[1] as object) : [type[1]];
}

const holds = (type: unknown, kinds: RegExp): boolean =>
  kinds.test(kindOf(type)) || innerTypes(type).some((each) => holds(each, kinds));

const survivesJson = (type: unknown): boolean => !holds(type, /^(list|set|map)$/);

/** Undefined where only `object(…)` or `tuple(…)` would do, which fix the keys and the length. */
function constraintFor(type: unknown): string | undefined {
  const kind = kindOf(type);
  if (/^(string|number|bool)$/.test(kind)) return kind;
  if (survivesJson(type)) return 'any';
  const inner = /^(list|set|map)$/.test(kind) && constraintFor(innerTypes(type)[0]);
  return inner ? `${kind}(${inner})` : undefined;
}

function restore(type: unknown, code: string, depth: number): string {
  if (survivesJson(type)) return code;
  const [kind, inner] = [kindOf(type), innerTypes(type)];
  const [key, value] = ['key', 'value'].map((name) => (depth > 0 ? `${name}_${depth + 1}` : name)) as [
    string,
    string,
  ];
  // A null, or a later value of another shape, passes as it is.
  const inside = (each: unknown, read: string): string =>
    survivesJson(each) ? read : `try(${restore(each, read, depth + 1)}, ${read})`;
  const isUniform = allEqual(inner.map((each) => JSON.stringify(each)));
  if (!isUniform && kind === 'tuple') {
    const items = inner.map((each, at) => inside(each, `${code}[${at}]`));
    return `concat([${items.join(', ')}], slice(${code}, ${items.length}, length(${code})))`;
  }
  if (!isUniform) {
    const fields = Object.entries((type as [string, object])[1]).filter(([, each]) => !survivesJson(each));
    const read = (name: string): string =>
      keyCode(name) === name ? `${code}.${name}` : `${code}[${hclString(name)}]`;
    return `merge(${code}, ${objectCode(fields.map(([name, each]) => `${keyCode(name)} = ${inside(each, read(name))}`))})`;
  }
  const element = inside(inner[0], value);
  const loop = /^(object|map)$/.test(kind)
    ? `{ for ${key}, ${value} in ${code} : ${key} => ${element} }`
    : `[for ${value} in ${code} : ${element}]`;
  return /^(object|tuple)$/.test(kind) ? loop : `to${kind}(${element === value ? code : loop})`;
}
