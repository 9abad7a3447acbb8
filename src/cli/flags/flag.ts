import type { Shard } from '../../graph/shards.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { didYouMean } from '../../support/text/suggest.ts';

/** A flag is named after its key in a table: `tfPath` is `--tf-path`, and also `TG_TF_PATH`. */
export interface Flag<T> {
  /** Absent for a switch. */
  readonly placeholder?: string;
  /** Absent for a flag that is accepted but not advertised. */
  readonly description?: string;
  readonly short?: string;
  readonly choices?: readonly string[];
  /** Its environment variables, where they are not the usual one. */
  readonly env?: readonly string[];
  /** Its environment variable holds several values, between commas. */
  readonly splitsEnv?: boolean;
  /** Turns every value that was given into the option. */
  readonly read: (given: readonly string[], name: string) => T;
}

export type Flags = Readonly<Record<string, Flag<unknown>>>;
export type OptionsOf<Table extends Flags> = {
  readonly [Key in keyof Table]: ReturnType<Table[Key]['read']>;
};

type More = Pick<Flag<unknown>, 'short' | 'env' | 'splitsEnv'>;

export const flagName = (key: string): string =>
  key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export function envNames(key: string, flag: Flag<unknown>): readonly string[] {
  return flag.env ?? [`TG_${flagName(key).replaceAll('-', '_').toUpperCase()}`];
}

export function readSwitch(text: string, name: string): boolean {
  if (/^(true|t|1|false|f|0)$/i.test(text)) return /^[t1]/i.test(text);
  throw invalid(name, text, 'Use true or false.');
}

function last<T>(read: (text: string, name: string) => T): Flag<T | undefined>['read'] {
  return (given, name) => given.map((text) => read(text, name)).at(-1);
}

function invalid(name: string, text: string, fix: string): Diagnostic {
  return new Diagnostic({ summary: `${name} cannot be "${text}"`, fix });
}

function readChoice<T extends string>(choices: readonly T[], text: string, name: string): T {
  const chosen = choices.find((choice) => choice === text.toLowerCase());
  if (chosen) return chosen;
  throw invalid(name, text, didYouMean(text, choices) ?? `Use one of ${choices.join(', ')}.`);
}

export const flag = {
  switch: (description?: string, more?: More): Flag<boolean> => ({
    description,
    ...more,
    read: (given, name) => last(readSwitch)(given, name) ?? false,
  }),
  text: (placeholder: string, description?: string, more?: More): Flag<string | undefined> => ({
    placeholder,
    description,
    ...more,
    read: (given) => given.at(-1) || undefined,
  }),
  list: (placeholder: string, description?: string, more?: More): Flag<readonly string[]> => ({
    placeholder,
    description,
    splitsEnv: true,
    ...more,
    read: (given) => given,
  }),
  count: (placeholder: string, description?: string, more?: More): Flag<number | undefined> => ({
    placeholder,
    description,
    ...more,
    read: last((text, name) => {
      if (/^[1-9]\d*$/.test(text)) return Number(text);
      throw invalid(name, text, 'Use a whole number of at least 1.');
    }),
  }),
  shard: (description: string): Flag<Shard | undefined> => ({
    placeholder: 'i/n',
    description,
    read: last((text, name) => {
      const [index = 0, count = 0] = /^(\d{1,9})\/(\d{1,9})$/.exec(text)?.slice(1).map(Number) ?? [];
      if (index >= 1 && index <= count) return { index, count };
      throw invalid(name, text, 'Write it as I/N, with I from 1 to N, as in 2/4.');
    }),
  }),
  choice: <const T extends string>(
    choices: readonly T[],
    description: string,
    more?: More,
  ): Flag<T | undefined> => ({
    placeholder: 'name',
    choices,
    description: `${description}: ${choices.join(', ')}`,
    ...more,
    read: last((text, name) => readChoice(choices, text, name)),
  }),
  /** Repeated, or between commas. */
  choices: <const T extends string>(choices: readonly T[], description: string): Flag<readonly T[]> => ({
    placeholder: 'names',
    choices,
    description: `${description}: ${choices.join(', ')}`,
    read: (given, name) =>
      given.flatMap((text) => text.split(',')).map((text) => readChoice(choices, text.trim(), name)),
  }),
  /** `split` finds the `=` that ends the name. */
  pairs: (placeholder: string, description: string, split = /=/): Flag<ReadonlyMap<string, string>> => ({
    placeholder,
    description,
    splitsEnv: true,
    read: (given, name) =>
      new Map(
        given.map((text) => {
          const at = text.search(split);
          if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
          throw invalid(name, text, `Write it as ${placeholder}.`);
        }),
      ),
  }),
};
