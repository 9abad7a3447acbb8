import { callDefault } from '../model/called-modules.ts';
import type { ValuePosition, Variables, Word } from './variables/variables.ts';
import { wordInput } from './variables/variables.ts';
import type { Input } from '../model/env-copy.ts';
import { blockOf, type BodyMember } from '../model/items.ts';
import type { Meaning } from '../model/meanings.ts';
import { allEqual, argumentOf } from '../model/syntax.ts';
import type { ItemGraph } from '../model/graph.ts';
import { isValidWhenOff } from './when-off.ts';
import type { Switches } from './variables/switches.ts';

interface Whole {
  readonly moduleDir: string;
  readonly variables: Variables;
  readonly switches: Switches;
  readonly graph: ItemGraph;
  readonly isDeclaredInAll: (address: string) => boolean;
}

/** The module's variables as some of the copies see them. A new one is null in the others. */
export class Scope {
  readonly envs: readonly string[];
  readonly visibilities: Variables['visibilities'];

  constructor(
    private readonly whole: Whole,
    private readonly copies: readonly number[] = [...whole.variables.envs.keys()],
  ) {
    this.envs = this.#own(whole.variables.envs);
    this.visibilities = whole.variables.visibilities;
  }

  among(some: readonly number[]): Scope {
    return new Scope(this.whole, this.#inWhole(some));
  }

  get words(): Word[] {
    return this.whole.variables.words
      .map((word) => ({ ...word, values: this.#own(word.values) }))
      .filter(({ values }) => !allEqual(values));
  }

  wordFor(meaning: Meaning, position: ValuePosition): Word | undefined {
    const { values } = meaning;
    const use = this.offer(values.map(wordInput), position, meaning);
    return use && { values, suits: () => true, use };
  }

  offer(
    inputs: readonly (Input | undefined)[],
    position: ValuePosition,
    meaning?: Meaning,
  ): (() => string) | undefined {
    const { variables } = this.whole;
    const forAll = variables.envs.map((_, at) => inputs[this.copies.indexOf(at)]);
    return variables.offer(forAll, { ...position, needsNull: inputs.includes(undefined) }, meaning);
  }

  /** For each copy, what its call at `address` gets if it leaves the argument out. */
  callDefaults(address: string, name: string): (Input | undefined)[] {
    const { graph, moduleDir } = this.whole;
    return this.copies
      .map((at) => graph.copies[at])
      .map((copy) => copy && callDefault(copy, moduleDir, address, name));
  }

  /** A switch that is on in `some`. It comes into being when the result is called. */
  switchFor(
    verb: string,
    trail: readonly string[],
    some: readonly number[],
    member: BodyMember,
  ): () => string {
    const { switches, graph } = this.whole;
    return () => switches.forMember(verb, trail, this.#inWhole(some), graph.targetsIn(member));
  }

  /** Whether code of some copies can stand in the block for all: valid there, closing no cycle, marking nothing sensitive. */
  suitsAll(member: BodyMember, address: string): boolean {
    const { graph, isDeclaredInAll } = this.whole;
    if ('body' in member.node && !isValidWhenOff(member, graph)) return false;
    const targets = graph.targetsIn(member);
    const isSensitive = (each: string): boolean =>
      graph.itemsAt(each).some((item) => argumentOf(blockOf(item)?.body, 'sensitive'));
    const reach = graph.reachOf(targets);
    return targets.every(isDeclaredInAll) && !reach.has(address) && ![...reach].some(isSensitive);
  }

  #inWhole(some: readonly number[]): number[] {
    return some.flatMap((at) => this.copies[at] ?? []);
  }

  #own(values: readonly string[]): string[] {
    return this.copies.map((at) => values[at] ?? '');
  }
}
