// Writes docs/cli.md from the table of commands.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { chunksOf, dependencies, projectRoot, writeChunks } from './bundle.js';

export const referenceFile = path.join(projectRoot, 'docs', 'cli.md');

const INTRODUCTION = `# Commands

<!-- Made from src/cli by \`npm run docs\`. Edit the commands, not this page. -->

Any other command goes to the engine, so \`terrafold plan\` is \`terrafold run -- plan\`. A flag beats its variable.
Terragrunt's old spellings work too: see [compatibility.md](compatibility.md).`;

/** The page, as it should be. */
export async function cliReference() {
  const cli = await loadCli();
  const groups = {
    'Flags of a run': cli.RUN_FLAGS,
    'Flags that select units': cli.SELECTION_FLAGS,
    'Flags that evaluate config': cli.CONFIG_FLAGS,
    'Flags of every command': cli.GLOBAL_FLAGS,
  };
  const commands = [];
  for (const [name, load] of cli.COMMANDS) commands.push({ name, ...(await load()) });

  const page = [
    INTRODUCTION,
    table(
      ['Command', 'What it does'],
      commands.map(({ name, summary }) => [link(code(name), name), escape(summary)]),
    ),
    ...commands.flatMap((command) => commandSection(cli, command, groups)),
    ...Object.entries(groups).flatMap(([title, flags]) => [
      `## ${title}`,
      flagTable(cli, Object.entries(flags)),
    ]),
  ];
  return format(page.join('\n\n'), { ...(await resolveConfig(referenceFile)), filepath: referenceFile });
}

function commandSection(cli, { name, summary, operands = '', flags, examples }, groups) {
  const taken = Object.entries(groups).filter(([, group]) =>
    Object.entries(group).every(([key, flag]) => flags[key] === flag),
  );
  const own = Object.entries(flags).filter(([key]) => !taken.some(([, group]) => key in group));
  const links = taken.map(([title]) => link(title.toLowerCase(), title));
  return [
    `## ${code(name)}`,
    `${escape(summary)}.`,
    ['```sh', `# terrafold ${name} [flags] ${operands}`.trim(), ...examples, '```'].join('\n'),
    flagTable(cli, own),
    `It takes the ${new Intl.ListFormat('en-GB').format(links)}.`,
  ];
}

function flagTable({ flagName, envNames }, flags) {
  const rows = flags
    .filter(([, { description }]) => description)
    .map(([key, flag]) => [
      [flag.short, `--${flagName(key)}${flag.placeholder ? ` <${flag.placeholder}>` : ''}`]
        .filter(Boolean)
        .map(code)
        .join(', '),
      envNames(key, flag).slice(0, 1).map(code).join(),
      escape(flag.description),
    ]);
  return rows.length > 0 ? table(['Flag', 'Variable', 'Meaning'], rows) : '';
}

function table(header, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

const code = (text) => `\`${text}\``;
const escape = (text) => text.replace(/[\\`*_<[]/g, '\\$&');
const link = (text, heading) => `[${text}](#${heading.toLowerCase().replaceAll(' ', '-')})`;

/** Node.js 20 cannot import TypeScript. The bundle goes where it finds our packages. */
async function loadCli() {
  const folder = path.join(projectRoot, 'node_modules', '.cache', 'cli-reference');
  const input = ['commands', 'flags/flag', 'flags/tables'].map((name) => `src/cli/${name}.ts`);
  const output = { format: 'esm', entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' };
  const chunks = await chunksOf({ input, external: Object.keys(dependencies) }, output);
  await writeChunks(chunks, folder);
  const entries = chunks.filter(({ isEntry }) => isEntry).map(({ fileName }) => path.join(folder, fileName));
  return Object.assign({}, ...(await Promise.all(entries.map((file) => import(pathToFileURL(file).href)))));
}

if (process.argv[1] === import.meta.filename) await writeFile(referenceFile, await cliReference());
