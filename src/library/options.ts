import type { ProjectRequest } from '../app/request.ts';
import { flagName } from '../cli/flags/flag.ts';
import { GLOBAL_FLAGS, RUN_COMMAND_FLAGS } from '../cli/flags/tables.ts';
import type { Problem } from '../support/diagnostic.ts';
import { didYouMean } from '../support/text/suggest.ts';
import type * as Api from './api.d.ts';

const isText = (value: unknown): boolean => typeof value === 'string';
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isTable = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(Symbol.iterator in value);

const OPTIONS: Record<keyof Api.RunOptions, readonly [wants: string, accepts: (value: unknown) => boolean]> =
  {
    env: ['an object', isTable],
    engine: ['a string', isText],
    features: ['an object of strings', (value) => isTable(value) && isTexts(Object.values(value))],
    filters: ['an array of strings', isTexts],
    parallelism: ['a number', (value) => typeof value === 'number'],
    signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
    onEvent: ['a function', (value) => typeof value === 'function'],
  };

const OWN_FLAGS = [GLOBAL_FLAGS, RUN_COMMAND_FLAGS].flatMap(Object.keys).map((key) => `--${flagName(key)}`);
const isOwnFlag = (word: string): boolean =>
  word.startsWith('--terragrunt-') || OWN_FLAGS.includes(word.split('=')[0] ?? '');

/** Plain JavaScript has no types to stop it, and a misspelt `filters` or an empty folder would apply every unit. */
export function mistakeIn(
  folder: string,
  args: readonly string[],
  options: Api.RunOptions,
): Problem | undefined {
  if (!isText(folder) || !folder)
    return { summary: 'The folder must be a path', fix: "For the current one, write '.'." };
  if (!isTexts(args)) return { summary: 'The arguments must be an array of strings', fix: "Write ['plan']." };
  const ours = args.find(isOwnFlag);
  if (ours)
    return {
      summary: `The arguments are for the engine, and ${ours.split('=')[0]} is a flag of Terrafold`,
      fix: 'Use an option, or run the CLI.',
    };
  if (!isTable(options)) return { summary: 'The options must be an object' };
  const names = Object.keys(OPTIONS);
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name))
      return {
        summary: `There is no option "${name}"`,
        fix: didYouMean(name, names) ?? `Use ${names.join(', ')}.`,
      };
    const [wants, accepts] = OPTIONS[name as keyof Api.RunOptions];
    if (value !== undefined && !accepts(value)) return { summary: `${name} must be ${wants}` };
  }
  const { parallelism = 1, features = {} } = options;
  if (!Number.isSafeInteger(parallelism) || parallelism < 1)
    return { summary: `--parallelism cannot be "${parallelism}"`, fix: 'Use a whole number of at least 1.' };
  if ('' in features)
    return { summary: `--feature cannot be "=${features['']}"`, fix: 'Write it as name=value.' };
  return undefined;
}

export function projectRequestOf({ engine, features = {} }: Api.Options): ProjectRequest {
  return {
    config: { features: new Map(Object.entries(features)) },
    session: { engine: { tfPath: engine || undefined, noColor: true } },
  };
}
