import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { createProtocolConnection } from 'vscode-languageserver/node';
import { ENVIRONMENT, writerIn } from './estate.js';
import { layeredEstate } from './layered-estate.js';
import { median } from './measure.js';

const EDITS = 21;
const UNIT = 'account-5/us-east-1/qa/gateway/terragrunt.hcl';
const ROOT = 'root.hcl';
const STACK = 'stacks/env-0/terragrunt.stack.hcl';

/** Only the unit reads outputs, so that is where references are asked for. */
const OUTPUT_READ = 'dependency.api.outputs.i';

/** Each kind of edit has two texts that take turns at the end of the file, so that every edit changes the graph. */
const SHARED_UNITS = ['audit', 'billing'];
const dependency = (name) =>
  `dependency "extra" { config_path = "\${dirname(find_in_parent_folders("root.hcl"))}/shared/${name}" }\n`;
const GRAPH_EDITS = {
  'a dependency': (turn) => ({ end: dependency(SHARED_UNITS[turn]) }),
  'a local in a path': (turn) => ({
    local: `target = "${SHARED_UNITS[turn]}"`,
    end: dependency('${local.target}'),
  }),
  'a config read': (turn) => ({
    local: `extra = read_terragrunt_config(find_in_parent_folders("${['env', 'region'][turn]}.hcl"))`,
  }),
  'an include': (turn) => ({
    end: `include "extra" { path = find_in_parent_folders("_common/needs-${SHARED_UNITS[turn]}.hcl") }\n`,
  }),
};
const stackUnit = (name) =>
  `unit "${name}" {\n  source = "../../template"\n  path   = "${name}"\n  values = { name = "${name}" }\n}\n`;

const EDITED = [
  { work: 'an edit to a unit', file: UNIT },
  { work: 'an edit to the root file', file: ROOT },
  ...Object.entries(GRAPH_EDITS).flatMap(([kind, change]) => [
    { work: `an edit to ${kind} of a unit`, file: UNIT, change },
    { work: `an edit to ${kind} of the root file`, file: ROOT, change },
  ]),
  { work: 'an edit to a stack file', file: STACK, change: (turn) => ({ end: stackUnit(`extra-${turn}`) }) },
];

/** The files are open, and each edit follows the last answer at once, so the server is never idle. */
export const EDITOR_CASES = EDITED.flatMap((edited) =>
  [findings, hover, definition, references, completion].map((question) => ({
    name: `Editor, 1,000 layered units: ${question.name} after ${edited.work}`,
    runs: 1,
    prepare(rig) {
      writeTree(rig.at('ours'), edited.file === STACK);
      return { ours: { measure: () => session(rig.ours(['lsp']), edited, question) } };
    },
  })),
);

/** With stacks, 400 of the units come from 40 of those. */
function writeTree(root, withStacks) {
  layeredEstate(root, withStacks ? 600 : 1000);
  const write = writerIn(root);
  for (const name of SHARED_UNITS) {
    write(`shared/${name}/terragrunt.hcl`, '');
    write(`shared/${name}/main.tf`, 'output "id" { value = 1 }\n');
    write(`_common/needs-${name}.hcl`, dependency(name));
  }
  if (!withStacks) return;
  write('template/main.tf', 'variable "name" { type = string }\n');
  write('template/terragrunt.hcl', 'inputs = { name = values.name }\n');
  const units = Object.keys(ENVIRONMENT).map(stackUnit).join('');
  for (let index = 0; index < 40; index++)
    write(`stacks/env-${index}/terragrunt.stack.hcl`, `locals {\n}\n${units}`);
}

async function findings({ edit, published }, name) {
  const lists = on(published, 'list');
  const { uri, version } = await edit(`local.${name}`);
  for await (const [list] of lists) {
    if (list.uri !== uri || list.version !== version) continue;
    if (list.diagnostics.some(({ message }) => message.includes(name))) return;
    throw new Error(`The findings lack ${name}: ${JSON.stringify(list)}`);
  }
}

async function hover({ edit, connection }, name) {
  const { uri, position } = await edit(`"${name}"`);
  const answer = JSON.stringify(
    await connection.sendRequest('textDocument/hover', { textDocument: { uri }, position }),
  );
  if (!answer.includes(name)) throw new Error(`The hover lacks ${name}: ${answer}`);
}

async function definition({ edit, connection }, name) {
  const { uri, position } = await edit(`"${name}"`);
  const answer = await connection.sendRequest('textDocument/definition', { textDocument: { uri }, position });
  if (answer?.[0]?.range.start.line !== position.line + 1)
    throw new Error(`The definition is wrong: ${JSON.stringify(answer)}`);
}

async function references({ edit, connection, unit }, name) {
  await edit(`"${name}"`);
  const lines = unit.text.split('\n');
  const line = lines.findIndex((each) => each.includes(OUTPUT_READ));
  const answer = await connection.sendRequest('textDocument/references', {
    textDocument: { uri: unit.uri },
    position: { line, character: lines[line].indexOf(OUTPUT_READ) + OUTPUT_READ.length },
    context: { includeDeclaration: false },
  });
  if (answer?.length !== 2) throw new Error(`Two units read the output: ${JSON.stringify(answer)}`);
}

async function completion({ edit, connection }, name) {
  const { uri, position } = await edit(`1\n  ${name} = 1`);
  const answer = await connection.sendRequest('textDocument/completion', { textDocument: { uri }, position });
  if (!answer?.some(({ label }) => label === name))
    throw new Error(`The completion lacks ${name}: ${JSON.stringify(answer)}`);
}

/** The time is the median of one server's edits. */
async function session({ program, args, cwd, env }, { file, change }, editAndWait) {
  const server = spawn(program, args, { cwd, env, stdio: ['pipe', 'pipe', 'inherit', 'pipe'] });
  const memory = text(server.stdio[3]);
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const published = new EventEmitter();
  connection.onNotification('textDocument/publishDiagnostics', (list) => published.emit('list', list));
  connection.listen();
  try {
    await connection.sendRequest('initialize', { rootUri: pathToFileURL(cwd).href, capabilities: {} });
    const editors = new Map();
    for (const name of new Set([UNIT, ROOT, file]))
      editors.set(name, await open(connection, path.join(cwd, name), name === file ? change : undefined));
    const client = { edit: editors.get(file).edit, unit: editors.get(UNIT), connection, published };
    await untilAllAreChecked(editors.get(ROOT), published);
    const times = [];
    for (let count = 0; count < EDITS; count++) {
      const start = performance.now();
      await editAndWait(client, `edit_${count}`);
      times.push(performance.now() - start);
    }
    await connection.sendRequest('shutdown');
    await Promise.all([once(server, 'close'), connection.sendNotification('exit')]);
    return { time: median(times), memory: Number(await memory), processes: 0, copies: 0 };
  } finally {
    connection.dispose();
    server.kill();
  }
}

/** After an edit, the root file gets an early list of findings, and then the whole one. */
async function untilAllAreChecked(root, published) {
  const lists = on(published, 'list');
  const { uri, version } = await root.edit('1');
  let count = 0;
  for await (const [list] of lists) if (list.uri === uri && list.version === version && ++count === 2) return;
}

/** Opens a file. Its `edit` sets one more local in it and says where that local is used. `change` gives more. */
async function open(connection, file, change) {
  const uri = pathToFileURL(file).href;
  const saved = readFileSync(file, 'utf8');
  let version = 0;
  await connection.sendNotification('textDocument/didOpen', {
    textDocument: { uri, languageId: 'hcl', version, text: saved },
  });
  const use = '  use = local.edited';
  const position = { line: saved.split('\n').indexOf('locals {') + 1, character: use.length - 1 };
  const edit = async (value) => {
    const { local = '', end = '' } = change?.(version % 2) ?? {};
    const locals = [use, `  edited = ${value}`, `  ${local}`];
    document.text = saved.replace('locals {\n', `locals {\n${locals.join('\n')}\n`) + end;
    await connection.sendNotification('textDocument/didChange', {
      textDocument: { uri, version: ++version },
      contentChanges: [{ text: document.text }],
    });
    return { uri, version, position };
  };
  const document = { uri, text: saved, edit };
  return document;
}
