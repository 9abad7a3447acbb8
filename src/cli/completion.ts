import { ENGINE_COMMANDS } from '../engine/command/table.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import { COMMANDS } from './commands.ts';
import { flag, type Flag, flagName, type Flags } from './flags/flag.ts';
import { flagSpelled } from './flags/options.ts';
import { type Command, defineCommand } from './terminal/command.ts';

// Each script asks us at every Tab, so an installed one never goes stale. The answer is `files`, or else
// `words` and then a line for each word, with its description after a tab.
const SCRIPTS = new Map([
  [
    'bash',
    `_terrafold() {
  local kind word description
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word description; do COMPREPLY+=("$word"); done
  } < <(terrafold completion --suggest -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  # The bash of macOS has no compopt, and offers files whenever there is no word.
  if [[ $kind != files ]]; then compopt +o default 2>/dev/null || true; fi
}
complete -o default -F _terrafold terrafold
`,
  ],
  [
    'zsh',
    `#compdef terrafold
_terrafold() {
  local -a answer described
  answer=("\${(@f)$(terrafold completion --suggest -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $answer[1] == files ]]; then
    compset -P '--*='
    _files
  else
    described=("\${(@)answer[2,-1]/$'\\t'/:}")
    _describe terrafold described
  fi
}
if [[ $funcstack[1] == _terrafold ]]; then _terrafold; else compdef _terrafold terrafold; fi
`,
  ],
  [
    'fish',
    `function __terrafold
    set -l word (commandline --current-token --cut-at-cursor)
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -e before[1]
    set -l answer (terrafold completion --suggest -- $before "$word" 2>/dev/null)
    if test "$answer[1]" = files
        complete --do-complete "__terrafold_files $word"
    else
        string join -- \\n $answer[2..]
    end
end
complete --command terrafold --no-files --arguments '(__terrafold)'
`,
  ],
]);

export const completion = defineCommand({
  summary: 'Print the script that makes a shell complete our commands and flags',
  operands: `<${[...SCRIPTS.keys()].join(' | ')}>`,
  flags: { suggest: flag.switch(undefined, { env: [] }) },
  examples: [
    'eval "$(terrafold completion bash)"',
    'terrafold completion zsh > "${fpath[1]}/_terrafold"',
    'terrafold completion fish > ~/.config/fish/completions/terrafold.fish',
  ],
  start: async (options, operands) => {
    if (options.suggest) {
      const found = await suggest(operands);
      const lines = found === 'files' ? [found] : ['words', ...found.map((pair) => pair.join('\t'))];
      process.stdout.write(`${lines.join('\n')}\n`);
      return 0;
    }
    const script = SCRIPTS.get(operands.join(' '));
    if (!script)
      throw new Diagnostic({
        summary:
          operands.length > 0
            ? `There is no completion for "${operands.join(' ')}"`
            : 'completion needs a shell',
        fix: `Name one of ${[...SCRIPTS.keys()].join(', ')}.`,
      });
    process.stdout.write(script);
    return 0;
  },
});

type Suggestion = readonly [word: string, description?: string];
type Suggestions = readonly Suggestion[] | 'files';

/** What may stand in place of the last of these words, which follow `terrafold` on a command line. */
export async function suggest(words: readonly string[]): Promise<Suggestions> {
  // Bash makes three words of `--flag=value`.
  const typed = words.at(-1) === '=' ? '' : (words.at(-1) ?? '');
  const before = words.slice(0, -1).filter((word) => word !== '=');
  const found = await candidates(before, typed);
  return found === 'files' ? found : found.filter(([word]) => word.startsWith(typed));
}

async function candidates(before: readonly string[], typed: string): Promise<Suggestions> {
  // Whatever is no command of ours goes to the engine, with the flags of `run`.
  const { run } = await import('./commands/run/run.ts');
  const leading = operandsIn(before, run.flags);
  const name = [leading.slice(0, 2).join(' '), leading[0] ?? ''].find((words) => COMMANDS.has(words));
  const command = (await COMMANDS.get(name ?? '')?.()) ?? run;

  if (!before.includes('--')) {
    const awaited = valueFlag(command.flags, before.at(-1));
    if (awaited) return valuesOf(awaited, '');
    const [, spelling] = /^(--[^=]+)=/.exec(typed) ?? [];
    const joined = valueFlag(command.flags, spelling);
    if (joined) return valuesOf(joined, `${spelling}=`);
    if (typed.startsWith('-')) return flagsOf(command);
  }
  if (name) return operandsOf(command, operandsIn(before, command.flags).length - name.split(' ').length);
  if (leading.length === 0) return [...(await commandsIn('')), ...engineCommands()];
  const inGroup = await commandsIn(`${leading.join(' ')} `);
  return inGroup.length > 0 ? inGroup : 'files';
}

function operandsIn(words: readonly string[], flags: Flags): string[] {
  return words.filter((word, at) => !word.startsWith('-') && !valueFlag(flags, words[at - 1]));
}

function valueFlag(flags: Flags, spelling = ''): Flag<unknown> | undefined {
  const [, found] = flagSpelled(flags, spelling) ?? [];
  return found?.placeholder ? found : undefined;
}

function valuesOf({ choices, placeholder = '' }: Flag<unknown>, prefix: string): Suggestions {
  if (choices) return choices.map((choice) => [prefix + choice]);
  return /path|file|folder|glob|program|address|command|query/.test(placeholder) ? 'files' : [];
}

function flagsOf({ flags }: Command): Suggestion[] {
  const advertised = Object.entries(flags).filter(([, { description }]) => description);
  return [
    ...advertised.map(([key, { description }]): Suggestion => [`--${flagName(key)}`, description]),
    ['--help', 'Show the flags and examples'],
  ];
}

/** Read from the usage line, where `<a | b>` lists the choices. */
function operandsOf({ operands }: Command, given: number): Suggestions {
  if (!operands) return [];
  if (operands.includes('<engine command>') && given === 0) return engineCommands();
  const [, choices] = /^[<[](\w+(?: \| \w+)+)[>\]]$/.exec(operands) ?? [];
  if (!choices) return 'files';
  return given === 0 ? choices.split(' | ').map((choice) => [choice]) : [];
}

function engineCommands(): Suggestion[] {
  return ENGINE_COMMANDS.map((name) => [name, `Run the engine's ${name}`]);
}

/** The next word of each command that starts with `prefix`. */
async function commandsIn(prefix: string): Promise<Suggestion[]> {
  const found = new Map<string, string>();
  for (const [name, load] of COMMANDS) {
    if (!name.startsWith(prefix)) continue;
    const [word = '', member] = name.slice(prefix.length).split(' ');
    found.set(word, member ? [found.get(word) ?? [], member].flat().join(', ') : (await load()).summary);
  }
  return [...found];
}
