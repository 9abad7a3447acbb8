import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { envNames, type Flag, flagName, type Flags, type OptionsOf, readSwitch } from './flag.ts';
import { OLD_FLAGS } from './old-spellings.ts';

/** One of our flags with its value, which is `true` for a bare switch. */
export interface GivenFlag {
  readonly name: string;
  readonly value: string;
  /** Terragrunt 0.67 took its flags on any command, so one that this command lacks is no mistake. */
  readonly old?: boolean;
}

/** Terragrunt takes its flags with one dash too. These are the engine's when they are written so. */
const ENGINE_FLAGS = /^-(config|filter|json|no-color|out|parallelism)$/;

/** Picks the flags of a table, and all old ones, out of the words before `--`. `rest` has all others, in order. */
export function sortWords(
  words: readonly string[],
  flags: Flags,
  forEngine = true,
): { given: GivenFlag[]; rest: string[] } {
  const given: GivenFlag[] = [];
  const rest: string[] = [];
  const queue = [...words];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === '--') return { given, rest: [...rest, word, ...queue] };
    if (!word.startsWith('-')) {
      rest.push(word);
      continue;
    }
    const [spelling = '', joined] = word.split(/=(.*)/s);
    const valueOf = (takesValue: boolean): string =>
      joined ?? (takesValue ? requireValue(spelling, queue.shift()) : 'true');
    const isEngines = forEngine && ENGINE_FLAGS.test(spelling);
    const [key, flag] =
      flagSpelled(flags, spelling) ?? (isEngines ? [] : flagSpelled(flags, `-${spelling}`)) ?? [];
    if (key) given.push({ name: flagName(key), value: valueOf(flag?.placeholder !== undefined) });
    else if (/^--?terragrunt-/.test(spelling)) given.push(...fromOldFlag(spelling, valueOf));
    else rest.push(word);
  }
  return { given, rest };
}

export function flagSpelled(flags: Flags, spelling: string): [key: string, flag: Flag<unknown>] | undefined {
  return Object.entries(flags).find(
    ([key, { short }]) => spelling === short || spelling === `--${flagName(key)}`,
  );
}

function fromOldFlag(spelling: string, valueOf: (takesValue: boolean) => string): GivenFlag[] {
  const old = OLD_FLAGS.get(spelling.replace(/^--?terragrunt-/, ''));
  if (old) return translate(old.now, valueOf(old.takesValue ?? false), spelling);
  const names = [...OLD_FLAGS.keys()].map((name) => `--terragrunt-${name}`);
  throw new Diagnostic({
    summary: `There is no flag ${spelling}`,
    fix: didYouMean(spelling, names) ?? 'See terrafold run --help.',
  });
}

/** What an old flag or variable, called `spelling`, means today. */
export function translate(now: string, value: string, spelling: string): GivenFlag[] {
  const [name = '', fixed] = now.split('=');
  if (fixed === undefined) return [{ name, value, old: true }];
  return readSwitch(value, spelling) ? [{ name, value: fixed, old: true }] : [];
}

function requireValue(spelling: string, value: string | undefined): string {
  if (value !== undefined && value !== '--') return value;
  throw new Diagnostic({ summary: `${spelling} needs a value`, fix: `Write ${spelling} VALUE.` });
}

/** The command line beats `TG_` variables, which beat the old `TERRAGRUNT_` ones. */
export function readOptions<Table extends Flags>(
  flags: Table,
  given: readonly GivenFlag[],
  env: Environment,
): OptionsOf<Table> {
  return Object.fromEntries(
    Object.entries(flags).map(([key, flag]) => {
      const name = flagName(key);
      const values = given.filter((entry) => entry.name === name).map(({ value }) => value);
      const variable = values.length > 0 ? undefined : variableFor(key, flag, env);
      if (!variable) return [key, flag.read(values, `--${name}`)];
      return [key, flag.read(flag.splitsEnv ? variable.value.split(',') : [variable.value], variable.name)];
    }),
  ) as OptionsOf<Table>;
}

function variableFor(
  key: string,
  flag: Flag<unknown>,
  env: Environment,
): { name: string; value: string } | undefined {
  for (const name of envNames(key, flag)) {
    if (env[name]) return { name, value: env[name] };
  }
  const current = flagName(key);
  for (const [oldName, old] of OLD_FLAGS) {
    if (!old.now.startsWith(current) || old.now.split('=')[0] !== current) continue;
    for (const name of old.env ?? [`TERRAGRUNT_${oldName.replaceAll('-', '_').toUpperCase()}`]) {
      const [meaning] = env[name] ? translate(old.now, env[name], name) : [];
      if (meaning) return { name, value: meaning.value };
    }
    if (old.negatedEnv && /^(false|0)$/i.test(env[old.negatedEnv] ?? ''))
      return { name: old.negatedEnv, value: 'true' };
  }
  return undefined;
}
