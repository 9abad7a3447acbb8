import { hclString } from '../../../hcl/syntax/write.ts';
import { toJson } from '../../../hcl/values/json.ts';
import { stringValue } from '../../../hcl/values/value.ts';
import { abridge } from '../../../report/text.ts';
import { remember } from '../../../support/memo.ts';
import type { Input } from '../../model/env-copy.ts';
import { isReservedName } from '../../model/items.ts';
import type { Meaning } from '../../model/meanings.ts';
import { allDefined, allEqual, freeName, stringIn } from '../../model/syntax.ts';
import { type Claim, namesApart, namesFor } from './names.ts';
import { areRelated, asksForAnotherPlace, namesThePlace } from './related.ts';
import type { TypeVisibilities, TypeVisibility } from '../types/visibility.ts';
import { travelsAsInput } from '../types/as-input.ts';
import { typeFor } from '../types/infer.ts';

/** Where a differing value stands. */
export interface ValuePosition {
  /** The block's address, then the nested blocks, the argument and the keys. */
  readonly trail: readonly string[];
  readonly visibility: TypeVisibility;
  /** Only words that are known or recognised may differ. */
  readonly wordsOnly?: boolean;
  /** A copy that has no value here relies on null. Otherwise such a copy never reads the place. */
  readonly needsNull?: boolean;
  /** The default for a new variable. */
  readonly usual?: Input;
}

/** What a switch turns on. */
interface SwitchedCode {
  /** The copies in which it is on. */
  readonly holders: readonly number[];
  /** Blocks and arguments, spelled as sites are. */
  readonly places: readonly string[];
  /** The variables that they read, which only some copies declare and which have no default. */
  readonly required: readonly string[];
}

interface NewVariable {
  readonly name: string;
  readonly type: string;
  readonly sites: string[];
  /** Where we know more of it than its positions. */
  readonly description?: string;
  /** One for each copy. Absent where the argument is not set. */
  readonly inputs: readonly (Input | undefined)[];
  readonly turnsOn?: SwitchedCode;
  /** Its default, which a copy with that value need not repeat. */
  usual?: Input;
}

/** A variable whose value is a plain word in each copy, and so can stand inside a longer string. */
export interface Word {
  readonly values: readonly string[];
  /** Whether the code means this variable at that place, and does not just agree with it. */
  readonly suits: (trail: readonly string[]) => boolean;
  readonly use: (trail: readonly string[]) => string;
}

export const PLAIN_WORD = /^[\w.-]+$/;

export const wordInput = (word: string): Input => ({ value: stringValue(word), code: `"${word}"` });

/** The variables that folding adds to a module. */
export class Variables {
  readonly added: NewVariable[] = [];
  readonly words: Word[] = [];
  /** The new variable for the environment's name, once something uses it. */
  envVariable: string | undefined;
  /** The copies' own variables that now stand where a literal stood, each with those places. */
  readonly borrowed = new Map<string, Set<string>>();
  readonly claims: Claim[] = [];
  readonly #byValues = new Map<string, { variable: NewVariable; suits: Word['suits'] }[]>();

  /** `existing` holds the copies' own variables whose values are certain, and `names` the settled names by key. */
  constructor(
    readonly envs: readonly string[],
    readonly visibilities: TypeVisibilities,
    private readonly taken: Set<string>,
    existing: ReadonlyMap<string, readonly string[]>,
    private readonly names: ReadonlyMap<string, string> = new Map(),
  ) {
    const suits: Word['suits'] = (trail) => !asksForAnotherPlace(trail);
    for (const [name, values] of existing) {
      const use: Word['use'] = (trail) => {
        remember(this.borrowed, name, () => new Set<string>()).add(trail.join('.'));
        return name;
      };
      if (namesThePlace(name) && !allEqual(values)) this.words.push({ values, suits, use });
    }
    const use = (): string => (this.envVariable ??= this.#claim(['env', 'env_name'], 'env', true));
    this.words = [...this.words, { values: envs, suits: () => true, use }].filter(({ values }) =>
      values.every((value) => PLAIN_WORD.test(value)),
    );
  }

  /** `inputs` holds the exceptions to the default. */
  addSwitch(
    names: readonly string[],
    description: string,
    inputs: NewVariable['inputs'],
    usual: Input,
    turnsOn: SwitchedCode,
  ): string {
    const name = this.#claim(names);
    this.added.push({ name, type: 'bool', sites: [], description, inputs, usual, turnsOn });
    return name;
  }

  /** Undefined when no variable can hold these values. The variable comes into being when the result is called. */
  offer(
    inputs: readonly (Input | undefined)[],
    position: ValuePosition,
    meaning?: Meaning,
  ): (() => string) | undefined {
    const values = inputs.flatMap((input) => input?.value ?? []);
    const type = values.every(travelsAsInput) ? typeFor(values, position.visibility) : undefined;
    if (!type) return undefined;
    return () => {
      const key = JSON.stringify([type, inputs.map((input) => input?.value && toJson(input.value))]);
      const equal = remember(this.#byValues, key, () => []);
      let variable = equal.find(({ suits }) => suits(position.trail))?.variable;
      if (!variable) {
        const names = namesFor(position.trail);
        // replica_region says more than region does.
        const isPlain = meaning !== undefined && !asksForAnotherPlace(position.trail);
        const withMeaning = (each: string): string => `${each}_${meaning?.name}`.replace(/(_\w+)\1$/, '$1');
        const name = isPlain
          ? this.#claim([meaning.name, ...names.map(withMeaning)], meaning.name, true)
          : this.#claim(names, position.trail.join('.'));
        const description =
          isPlain && this.claims.at(-1)?.key === meaning.name ? meaning.description : undefined;
        const sites: string[] = [];
        variable = {
          name,
          type,
          sites,
          description,
          inputs,
          usual: meaning ? undefined : (position.usual ?? usualOf(inputs)),
        };
        const texts = values
          .flatMap((value) => (value.kind === 'tuple' ? value.items : [value]))
          .flatMap((value) => stringIn(value) ?? []);
        const suits: Word['suits'] = (trail) =>
          (isPlain && !asksForAnotherPlace(trail)) || areRelated(position.trail, trail, texts);
        equal.push({ variable, suits });
        this.added.push(variable);
        const words = inputs.map((input) => stringIn(input?.value));
        if (allDefined(words) && words.every((word) => PLAIN_WORD.test(word) && /[a-z].{2}/i.test(word)))
          this.words.push({ values: words, suits, use: (trail) => (addSite(sites, trail), name) });
      }
      if (position.needsNull) variable.usual = undefined;
      addSite(variable.sites, position.trail);
      return variable.name;
    };
  }

  /** Whether the name belongs to the engine, or to something that was here before the fold. */
  isTaken(name: string): boolean {
    return this.taken.has(name) || isReservedName(name);
  }

  /** By key, the names to fold with, now that all variables are known. */
  finalNames(chosen: ReadonlyMap<string, string>): Map<string, string> {
    return namesApart(this.claims, (name) => this.isTaken(name), chosen);
  }

  #claim(candidates: readonly string[], place = candidates.at(-1) ?? '', isKnown = false): string {
    const key = freeName([place], (each) => this.claims.some((claim) => claim.key === each));
    const isUsed = (name: string): boolean => this.claims.some((claim) => claim.name === name);
    const name = this.names.get(key) ?? freeName(candidates, (each) => this.isTaken(each) || isUsed(each));
    this.claims.push({ key, candidates, isKnown, name });
    return name;
  }
}

/** Fewer copies than this may agree by chance. */
const FEWEST_FOR_DEFAULT = 4;

export const isSameInput = (a: Input | undefined, b: Input | undefined): boolean =>
  !!a?.value && !!b?.value && toJson(a.value) === toJson(b.value);

/** The value that most copies have. */
function usualOf(inputs: readonly (Input | undefined)[]): Input | undefined {
  const given = inputs.filter((input) => input !== undefined);
  return given.find((input) => {
    const { length } = given.filter((other) => isSameInput(input, other));
    return length >= FEWEST_FOR_DEFAULT && length * 2 > given.length;
  });
}

function addSite(sites: string[], trail: readonly string[]): void {
  if (!sites.includes(trail.join('.'))) sites.push(trail.join('.'));
}

/** The variables that are null where a switch is off, and set wherever it is on. */
function needsOf({ holders, places, required }: SwitchedCode, all: readonly NewVariable[]): string[] {
  const added = all
    .filter(({ usual, inputs }) => !usual && inputs.includes(undefined) && holders.every((at) => inputs[at]))
    .filter(({ sites }) => sites.some((site) => places.some((place) => `${site}.`.startsWith(`${place}.`))));
  return [...required, ...added.map(({ name }) => name)];
}

export function declarationOf(variable: NewVariable, all: readonly NewVariable[]): string {
  const { name, type, sites, inputs, description: known, usual, turnsOn } = variable;
  const needs = turnsOn ? needsOf(turnsOn, all) : [];
  const advice = needs.length > 0 ? `. To turn it on, also set ${needs.join(', ')}.` : '';
  const description = hclString((known ?? `Sets ${abridge(sites, 3)}`) + advice);
  const fallback = usual || inputs.includes(undefined) ? `default = ${usual?.code ?? 'null'}\n` : '';
  return `variable "${name}" {\ndescription = ${description}\ntype = ${type}\n${fallback}}`;
}
