import { boolValue } from '../../../hcl/values/value.ts';
import { abridge } from '../../../report/text.ts';
import { remember } from '../../../support/memo.ts';
import type { Variables } from './variables.ts';
import type { Drift } from '../../model/env-copy.ts';
import { blockOf } from '../../model/items.ts';
import { argumentOf, groupedBy, underscored } from '../../model/syntax.ts';
import type { ItemGraph } from '../../model/graph.ts';

const ANONYMOUS = /^(this|main|default|example|current|\w)$/;

/** What a person would call the block. */
function subjectOf(address: string): string {
  const [label = '', kind = ''] = address.split('.').reverse();
  const isAnonymous = ANONYMOUS.test(label) && kind.includes('_') && kind !== 'terraform_data';
  return underscored(isAnonymous ? kind.replace(/^[^_]+_/, '') : label).toLowerCase();
}

/** The variables that turn blocks and arguments on in the copies that have them. */
export class Switches {
  /** The switch of each item that needs one. */
  readonly ofItem = new Map<string, string>();
  /** A row for each argument and nested block that has a switch. */
  readonly drift: Drift[] = [];
  readonly #ofMember = new Map<string, string>();

  constructor(
    private readonly variables: Variables,
    private readonly graph: ItemGraph,
  ) {}

  /** Items that the same copies have share a switch. */
  addFor(addresses: readonly string[]): void {
    for (const group of groupedBy(addresses, (address) => this.graph.holdersOf(address).join()).values()) {
      const holders = this.graph.holdersOf(group[0] ?? '');
      const typed = (types: RegExp): string[] =>
        group.filter((address) => types.test(blockOf(this.graph.itemsAt(address)[0])?.type ?? ''));
      const main = [typed(/^(resource|module)$/), typed(/^data$/)].find(({ length }) => length > 0) ?? group;
      const description = `Whether this environment has ${abridge(main, 5)}`;
      const name = this.#add([`enable_${this.#themeOf(main, holders)}`], description, holders, group, group);
      for (const address of group) this.ofItem.set(address, name);
    }
  }

  /** For an argument or a nested block. One that reads a switched block follows that block's switch. */
  forMember(
    verb: string,
    trail: readonly string[],
    holders: readonly number[],
    targets: readonly string[],
  ): string {
    const follows = targets.find(
      (each) => this.ofItem.has(each) && this.graph.holdersOf(each).join() === holders.join(),
    );
    const [address = '', last = ''] = [trail[0], trail.at(-1)];
    const name = underscored(`${verb}_${subjectOf(address)}_${last}`);
    const description = `Whether this environment has ${verb === 'enable' ? '' : 'its own '}${trail.join('.')}`;
    return remember(this.#ofMember, `${trail.join()} ${holders.join()}`, () => {
      const chosen =
        this.ofItem.get(follows ?? '') ?? this.#add([name], description, holders, [trail.join('.')], targets);
      const [on, off] = verb === 'enable' ? ['present', '-'] : ['its own', 'the usual'];
      const cells = this.variables.envs.map((_, at) => (holders.includes(at) ? on : off));
      this.drift.push({ subject: trail.join('.'), cells, becomes: `var.${chosen}` });
      return chosen;
    });
  }

  /** A word that all names hold, the block that the others hang on, or else the environments that stand out. */
  #themeOf(addresses: readonly string[], holders: readonly number[]): string {
    const subjects = [...new Set(addresses.map(subjectOf))];
    const common = subjects
      .map((subject) => subject.split('_'))
      .reduce((words, others) => words.filter((word) => others.includes(word)));
    if (common.length > 0) return common.join('_');
    const root = addresses.find((one) => addresses.every((other) => this.graph.reachOf([other]).has(one)));
    if (root) return subjectOf(root);
    if (subjects.length === 2) return subjects.join('_and_');
    const { envs } = this.variables;
    const lacking = envs.filter((_, at) => !holders.includes(at));
    if (lacking.length < holders.length && lacking.length === 1) return 'full_stack';
    return holders.length === 2
      ? underscored(`${holders.map((at) => envs[at]).join('_')}_extras`)
      : `${subjects[0]}_and_others`;
  }

  /** The usual setting is the default, so that only the exceptions are written down. */
  #add(
    names: readonly string[],
    description: string,
    holders: readonly number[],
    places: readonly string[],
    targets: readonly string[],
  ): string {
    const { graph } = this;
    const required = [...graph.reachOf(targets)]
      .filter((address) => address.startsWith('var.') && !graph.isInAll(address))
      .filter((address) => graph.itemsAt(address).some((item) => !argumentOf(blockOf(item)?.body, 'default')))
      .map((address) => address.slice('var.'.length));
    const { envs } = this.variables;
    const usual = holders.length * 2 > envs.length;
    const exception = { value: boolValue(!usual), code: String(!usual) };
    const inputs = envs.map((_, at) => (holders.includes(at) === usual ? undefined : exception));
    const fallback = { value: boolValue(usual), code: String(usual) };
    return this.variables.addSwitch(names, description, inputs, fallback, { holders, places, required });
  }
}
