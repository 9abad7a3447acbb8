import { split } from 'shlex';
import { Diagnostic, messageOf } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';

/** The engines' flags that may take their value from the next word. */
const WITH_VALUE = [
  'backend-config backup backup-out chdir cloud-run config deprecation exclude exclude-file filter from-module',
  'fs-mirror generate-config-out id invoke json-into junit-xml lock-timeout lockfile module module-depth',
  'net-mirror out parallelism plan platform plugin-dir provider replace state state-out target target-file',
  'test-directory type var var-file',
].flatMap((line) => line.split(' '));

const SWITCHES = [
  'allow-deferral allow-missing allow-missing-config auto-approve backend check check-variables compact-warnings',
  'concise consolidate-errors consolidate-warnings destroy detailed-exitcode diff draw-cycles dry-run',
  'enable-plugin-cache force force-copy get get-plugins h help ignore-remote-version input json list lock',
  'lock-file migrate-state no-color no-tests or-create query raw reconfigure recursive refresh refresh-only',
  'show-sensitive suppress-forget-errors update upgrade v verbose verify-plugins version write',
].flatMap((line) => line.split(' '));

/** These take a value in other commands. */
const SWITCHES_OF = new Map([
  ['console', ['plan']],
  ['show', ['config', 'state']],
]);

export interface Argument {
  /** Without its dashes. Undefined for an operand. */
  readonly flag?: string;
  /** Undefined for a bare switch, and for the `--` that ends the flags. */
  readonly value?: string;
  /** As written: one word, or a flag and its value. */
  readonly words: readonly string[];
}

export const isEngineFlag = (flag: string): boolean => WITH_VALUE.includes(flag) || SWITCHES.includes(flag);

/** Groups the words that follow `command` into flags and operands. */
export function parseArguments(words: readonly string[], command = ''): Argument[] {
  const parsed: Argument[] = [];
  const rest = [...words];
  const operand = (word: string): Argument => ({ value: word, words: [word] });
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...parsed, { words: [word] }, ...rest.map(operand)];
    const [, flag, joined] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    // The id of a resource may start with a dash.
    const mayBeId = command === 'import' && parsed.filter((one) => !one.flag).length === 1;
    if (flag === undefined || (mayBeId && !isEngineFlag(flag))) {
      parsed.push(operand(word));
      continue;
    }
    const takesNext =
      joined === undefined && WITH_VALUE.includes(flag) && !SWITCHES_OF.get(command)?.includes(flag);
    const next = takesNext ? rest.splice(0, 1) : [];
    parsed.push({ flag, value: joined ?? next[0], words: [word, ...next] });
  }
  return parsed;
}

/** In the order that an engine puts their words before its own arguments. `command` includes any subcommand. */
export function argumentVariablesOf(command: string): string[] {
  return [`TF_CLI_ARGS_${command.replace(/[ -]/g, '_')}`, 'TF_CLI_ARGS'];
}

/** For a call of our own in a scratch folder, which the user's `TF_CLI_ARGS*` and workspace are not meant for. */
export function scratchEnvironment(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith('TF_CLI_ARGS'));
  return { ...Object.fromEntries(kept), TF_DATA_DIR: undefined, TF_WORKSPACE: 'default' };
}

/** As a shell would, without running one. `source` names the text for messages. */
export function splitArguments(text: string, source: string): string[] {
  try {
    return split(text);
  } catch (error) {
    throw new Diagnostic({ summary: `${source} cannot be split into arguments`, detail: messageOf(error) });
  }
}

/** The words that an engine takes from its environment. */
export function addedArguments(command: string, env: Environment): string[] {
  return argumentVariablesOf(command).flatMap((name) => (env[name] ? splitArguments(env[name], name) : []));
}
