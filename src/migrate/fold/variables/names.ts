import type { Expression } from '../../../hcl/syntax/ast.ts';
import { allDefined, allEqual, constantOf, freeName, stringIn } from '../../model/syntax.ts';

/** A request for a variable's name. */
export interface Claim {
  /** Stands for the variable in a proposal file, and is the same in every fold of the same code. */
  readonly key: string;
  /** The best first. */
  readonly candidates: readonly string[];
  /** The first candidate says what the value is, as `region` does, so no sibling contests it. */
  readonly isKnown: boolean;
  readonly name: string;
}

const VAGUE =
  /^(name|type|key|size|count|enabled|input|default|description|port|min|max|length|tags|policy|bucket|statement|resource|threshold|path|url|arn|values?|\w{1,2})$/;

export const isVague = (word: string): boolean => VAGUE.test(word.toLowerCase());

export function snake(...words: (string | undefined)[]): string {
  const text = words.join('_').replace(/([a-z\d])([A-Z])/g, '$1_$2');
  const distinct = new Set(text.toLowerCase().match(/[^\P{ID_Continue}_]+/gu));
  return [...distinct].join('_').replace(/^(?!\p{ID_Start})/u, 'value_');
}

/** Names for the value at a place, each of which says more of the place than the one before. */
export function namesFor([address = '', ...steps]: readonly string[]): string[] {
  const [label = '', kind = ''] = address.split('.').reverse();
  if (steps.length === 0) return [snake(label), snake(label, 'value')];
  const isAnonymous =
    /^(this|main|default|example|\w)$/.test(label) && !/^(module|output|terraform_data)$/.test(kind);
  const made = kind === 'module' ? '' : kind.replace(/^[^_]+_/, '');
  const owner = isAnonymous ? made : label;
  const path = steps.filter((step) => step !== 'input' && step !== 'value');
  if (path.join() === 'for_each')
    return [snake(isAnonymous ? '' : label, made, 'items'), snake(kind, label, 'items')];
  const [last, parent] = path.toReversed();
  const entry = /^\d+$/.test(parent ?? '') ? path.slice(-3) : path.slice(-2);
  // In subnets.east.cidr, "cidr" and "vpc_cidr" would both pass for the range of the whole network.
  const short =
    path.length > 2 ? [entry] : [...(last && !isVague(last) ? [[last]] : []), [owner, last], entry];
  const long = [
    [owner, ...path],
    [made, label, ...path],
    [kind, label, ...path],
  ];
  const isTelling = (words: readonly unknown[]): boolean => words !== entry || path.length > 1;
  return [...new Set([...short.filter(isTelling), ...long].map((words) => snake(...words)))];
}

/** By key, the first name of each that no other could go by. Those in `chosen` are settled. */
export function namesApart(
  claims: readonly Claim[],
  isTaken: (name: string) => boolean,
  chosen: ReadonlyMap<string, string>,
): Map<string, string> {
  const names = new Map(chosen);
  const used = new Set(chosen.values());
  const wanted = new Map<string, number>();
  for (const name of claims.flatMap(({ candidates }) => candidates))
    wanted.set(name, (wanted.get(name) ?? 0) + 1);
  for (const { key, candidates, isKnown } of claims.toSorted((a, b) => +b.isKnown - +a.isKnown)) {
    if (names.has(key)) continue;
    const own = candidates.filter((name) => isKnown || wanted.get(name) === 1);
    const name = freeName(own.length > 0 ? own : candidates, (each) => used.has(each) || isTaken(each));
    names.set(key, name);
    used.add(name);
  }
  return names;
}

const NAMING_KEYS = ['name', 'Name', 'sid', 'Sid', 'description'];

/** What tells one entry of a list, or one of several nested blocks, from the next: its name, or else its number. */
export function entryLabel(read: (key: string) => (Expression | undefined)[], index: number): string {
  for (const key of NAMING_KEYS) {
    const names = read(key).map((expression) => stringIn(constantOf(expression)));
    if (allDefined(names) && allEqual(names) && /^\p{L}[\p{L}\d _./-]{0,23}$/u.test(names[0] ?? ''))
      return snake(names[0]);
  }
  return String(index + 1);
}
