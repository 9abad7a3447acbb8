import { isEngineFlag, parseArguments } from '../engine/command/arguments.ts';
import { ENGINE_COMMANDS } from '../engine/command/table.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import { redactUrl } from '../support/secrets/secrets.ts';
import { shellCommand } from '../support/shell/suggested-command.ts';
import { didYouMean } from '../support/text/suggest.ts';
import { COMMANDS, UNSUPPORTED } from './commands.ts';
import { flagName } from './flags/flag.ts';
import { OLD_COMMANDS } from './flags/old-spellings.ts';
import { flagSpelled, type GivenFlag, readOptions, sortWords } from './flags/options.ts';
import {
  CONFIG_FLAGS,
  GLOBAL_FLAGS,
  type GlobalOptions,
  RUN_COMMAND_FLAGS,
  RUN_FLAGS,
  SELECTION_FLAGS,
} from './flags/tables.ts';
import type { Command } from './terminal/command.ts';

const HELP = ['--help', '-h'];
/** These may stand before the command, where we must know them to tell their values from its name. */
const SHARED_FLAGS = { ...GLOBAL_FLAGS, ...CONFIG_FLAGS, ...SELECTION_FLAGS, ...RUN_FLAGS };

/** Terragrunt lets these take the flags of `run`, so that a script can pass one set to all. */
const TAKE_RUN_FLAGS = ['render', 'info print', 'dag graph', 'stack generate', 'stack output'];

const RUN_ENGINE = ['run', 'run-all', 'stack run'];

const ONLY_EVALUATE = ['dag graph', 'graph-dependencies', 'find', 'list', 'check'];

/** Runs a command line, and resolves to the exit code. */
export async function dispatch(argv: readonly string[]): Promise<number> {
  const early = sortWords(argv, SHARED_FLAGS);
  const { name, words } = chooseCommand(withCurrentCommand(early.rest), early.given);
  const load = COMMANDS.get(name);
  if (!load) return printed(await (await import('./help.ts')).overview(name));

  const command = await load();
  // Any earlier, and V8 would reject the cached code of Node's own modules, which is tied to its flags.
  if (ONLY_EVALUATE.includes(name)) tuneV8(FOR_SHORT_WORK);
  if (RUN_ENGINE.includes(name)) tuneV8(BESIDE_ENGINES);
  let late = sortWords(words, command.flags, command.passesThrough === true && name !== 'hcl validate');
  if (TAKE_RUN_FLAGS.includes(name))
    late = { given: late.given, rest: sortWords(late.rest, RUN_COMMAND_FLAGS).rest };
  const end = late.rest.includes('--') ? late.rest.indexOf('--') : late.rest.length;
  const loose = late.rest.slice(0, end);
  const operands = [...loose, ...late.rest.slice(end + 1)];
  if (loose.some((word) => HELP.includes(word)))
    return printed((await import('./help.ts')).commandHelp(name, command));

  // What the user wrote comes last, and so beats what an old command stands for.
  const given = [...late.given, ...early.given];
  if (RUN_ENGINE.includes(name)) checkEngineCommand(name, given, loose);
  checkWords(name, command, TAKE_RUN_FLAGS.includes(name) ? [] : given, loose, operands);
  const own = given.filter((entry) => flagSpelled(command.flags, `--${entry.name}`));
  const options = readOptions({ ...command.variables, ...command.flags }, own, process.env);
  return command.start(options as GlobalOptions, operands);
}

function printed(help: string): number {
  process.stdout.write(help);
  return 0;
}

/** These commands end before inlining, collecting garbage in steps or a small young heap can pay. */
const FOR_SHORT_WORK = '--no-turbo-inlining --no-incremental-marking --semi-space-growth-factor=16';
/** Optimising takes processor time from the engines, so only the hottest code gets it. */
const BESIDE_ENGINES = '--interrupt-budget=1000000';

/** The flags differ by release. */
function tuneV8(flags: string): void {
  if (process.version.startsWith('v20.')) process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}

/** Replaces an old command with today's words for it. */
function withCurrentCommand(words: readonly string[]): readonly string[] {
  const at = words.findIndex((word) => !word.startsWith('-') || word === '--');
  if (at < 0 || words[at] === '--') return words;
  const before = words.slice(0, at);
  const [first = '', ...after] = words.slice(at);
  // Alone, `graph` is the engine's command.
  if (first === 'graph' && after.some((word) => ENGINE_COMMANDS.includes(word)))
    return ['run', '--graph', ...before, ...after];
  const [second = ''] = after;
  const own = OLD_COMMANDS.get(second) ?? (second === 'terragrunt-info' ? [second] : undefined);
  if (first === 'run-all' && own) return [...own, '--all', ...before, ...after.slice(1)];
  return [...(OLD_COMMANDS.get(first) ?? [first]), ...after.slice(0, 1), ...before, ...after.slice(1)];
}

/** An empty name, or that of a group such as `hcl`, asks for a list of commands. */
function chooseCommand(
  words: readonly string[],
  given: readonly GivenFlag[],
): { name: string; words: readonly string[] } {
  const [first = '', second = ''] = words;
  for (const name of [`${first} ${second}`, first]) {
    if (COMMANDS.has(name)) return { name, words: words.slice(name.split(' ').length) };
    const instead = UNSUPPORTED.get(name);
    if (instead) throw new Diagnostic({ summary: `Terrafold has no ${name} command`, fix: instead });
  }
  if (first === '' || first === 'help' || [...HELP, '-help'].includes(first)) {
    return first === 'help' && second
      ? chooseCommand([...words.slice(1), '--help'], given)
      : { name: '', words: [] };
  }

  const names = [...COMMANDS.keys()];
  const inGroup = names.filter((name) => name.startsWith(`${first} `));
  if (inGroup.length > 0 && (second === '' || HELP.includes(second))) return { name: first, words: [] };
  const suggestion = ENGINE_COMMANDS.includes(first)
    ? undefined
    : didYouMean(first, [...ENGINE_COMMANDS, ...names, ...OLD_COMMANDS.keys()]);
  if (inGroup.length === 0 && !suggestion) return { name: 'run', words };
  const name = inGroup.length > 0 ? `${first} ${second}` : first;
  const fix =
    inGroup.length > 0
      ? (didYouMean(name, inGroup) ?? `Use ${inGroup.join(' or ')}.`)
      : `${suggestion} ${passingOn('run', given, words)}`;
  throw new Diagnostic({ summary: `There is no command "${name}"`, fix });
}

/** The engine would say so too, but only after each unit has been prepared and initialised. */
function checkEngineCommand(name: string, given: readonly GivenFlag[], words: readonly string[]): void {
  const [first = ''] = words;
  if (first.startsWith('-') || ENGINE_COMMANDS.includes(first)) return;
  const suggestion = didYouMean(first, ENGINE_COMMANDS);
  if (!suggestion) return;
  throw new Diagnostic({
    summary: `There is no engine command "${first}"`,
    fix: `${suggestion} ${passingOn(name, given, words)}`,
  });
}

/** Repeats the user's command, less its secrets, with our flags before a `--` and the engine's words after it. */
function passingOn(name: string, given: readonly GivenFlag[], words: readonly string[]): string {
  const late = sortWords(words, RUN_COMMAND_FLAGS);
  const flags = [...late.given, ...given]
    .filter((flag) => !flag.name.endsWith('-token'))
    .map((flag) => `--${flag.name}=${redactUrl(flag.value)}`);
  const command = shellCommand('terrafold', ...name.split(' '), ...flags, '--', ...late.rest);
  return `To pass it to the engine anyway, write: ${command}`;
}

/** A flag that is neither ours nor an engine's, and that has our two dashes or stands before the `--`. */
function strayFlag(words: readonly string[], hasMore: boolean): string | undefined {
  return parseArguments(words).find(
    ({ flag, words: [word = ''] }) =>
      flag !== undefined && !isEngineFlag(flag) && (hasMore || word.startsWith('--')),
  )?.words[0];
}

function checkWords(
  name: string,
  command: Command,
  given: readonly GivenFlag[],
  loose: readonly string[],
  operands: readonly string[],
): void {
  const spellings = Object.keys(command.flags).map((key) => `--${flagName(key)}`);
  const foreign = given
    .filter((entry) => !entry.old)
    .map((entry) => `--${entry.name}`)
    .find((spelling) => !spellings.includes(spelling));
  const unknown = command.passesThrough
    ? strayFlag(loose, operands.length > loose.length)
    : loose.find((word) => /^-./.test(word));
  const wrong = foreign ?? unknown?.replace(/=.*/s, '');
  if (wrong) {
    throw new Diagnostic({
      summary: `${name} has no flag ${wrong}`,
      fix: didYouMean(wrong, spellings) ?? `See terrafold ${name} --help.`,
    });
  }
  if (!command.operands && operands.length > 0) {
    throw new Diagnostic({
      summary: `${name} takes no arguments, but was given "${operands[0]}"`,
      fix: 'To work in another folder, use --working-dir.',
    });
  }
}
