// Adds a folder to released/, from a built checkout of a release. Run it once for a release, and never to mend a test:
//   RELEASE=/path/to/checkout npx vitest run --config test/compatibility/vitest.config.js
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import { isUtf8 } from 'node:buffer';
import fastGlob from 'fast-glob';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { outsideEnv, sandbox } from '../support/index.ts';
import { commandLineOf, distinct, libraryOf, variablesOf } from './interface.ts';
import { printedJsonOf } from './printed-json.ts';
import { FORMATS, formatsInManual } from './formats.ts';
import { placeholdersIn } from './placeholders.ts';
import { RELEASED } from './releases.ts';
import { type Tree, TREES } from './stored-trees.ts';

const checkout = path.resolve(outsideEnv.RELEASE);
const dist = path.join(checkout, 'dist');
const commit = execFileSync('git', ['rev-parse', '--short=7', 'HEAD'], {
  cwd: checkout,
  encoding: 'utf8',
}).trim();

async function save(name: string, data: unknown) {
  const filepath = path.join(RELEASED, commit, name);
  mkdirSync(path.dirname(filepath), { recursive: true });
  writeFileSync(
    filepath,
    await format(JSON.stringify(data, undefined, 2), { ...(await resolveConfig(filepath)), filepath }),
  );
}

/** Most flags belong to many commands, and are listed once for them all. */
function grouped(commands: Record<string, string[]>) {
  const groups = new Map();
  for (const flag of distinct(Object.values(commands).flat())) {
    const names = Object.keys(commands).filter((command) => commands[command].includes(flag));
    if (!groups.has(names.join())) groups.set(names.join(), { commands: names, take: [] });
    groups.get(names.join()).take.push(flag);
  }
  return [...groups.values()];
}

test('the interface', async () => {
  const require = createRequire(path.join(dist, 'cli.js'));
  const { commands, old } = await commandLineOf(checkout);
  const { bin, exports } = require('../package.json');
  await save('interface.json', {
    commandLine: grouped(commands),
    oldSpellings: old,
    variables: variablesOf(checkout),
    package: { bin, exports },
    exports: Object.keys(require('./index.mjs')),
    types: libraryOf(dist),
    json: await printedJsonOf(checkout),
  });
});

/** The files that the release leaves in a tree, by name, with nothing of this machine in them. */
async function storedIn(name: string, { files, commands, keep, placeholders = [] }: Tree) {
  const box = sandbox(files);
  let said = '';
  const run = async (command: string, env?) => {
    const args = [path.join(dist, 'cli.js'), ...command.split(' '), '--non-interactive'];
    said += (await box.exec(process.execPath, args, { env })).stderr;
  };
  for (const step of commands) await (typeof step === 'string' ? run(step) : step(box, run));

  const rules = placeholdersIn(box);
  const portable = (text: string) =>
    ['<base>', ...placeholders]
      .reduce((result, word) => result.replaceAll(rules[word](), word), text)
      .replace(`"host":"${hostname()}"`, '"host":"builder"')
      .replace(`@${hostname()}"`, '@builder"')
      .replace(/"space":"[^"<]*"/, '"space":"another machine"');
  const kept = {};
  for (const pattern of keep) {
    const filled = pattern.replace(/<\w+>/, (word) => rules[word]());
    const found = fastGlob.sync(filled, { cwd: box.path('..'), dot: true }).sort();
    expect(found, `${name}: ${pattern}\n${said}`).not.toEqual([]);
    for (const file of found) {
      const bytes = readFileSync(box.path('..', file));
      kept[portable(file)] = isUtf8(bytes)
        ? portable(bytes.toString())
        : { base64: bytes.toString('base64') };
    }
  }
  for (const word of placeholders) expect(JSON.stringify(kept), name).toContain(word);
  return kept;
}

test('the stored formats', async () => {
  const stored = {};
  for (const [name, tree] of Object.entries(TREES)) stored[name] = await storedIn(name, tree);
  const text = JSON.stringify(stored);
  const isShown = (entry: string) =>
    Object.entries(FORMATS).some(([words, sign]) => entry.includes(words) && sign.test(text));
  expect(formatsInManual(checkout).filter((entry) => !isShown(entry))).toEqual([]);
  for (const place of [tmpdir(), checkout]) expect(text).not.toContain(`${place}/`);
  await save('stored.json', stored);
});
