// What any release offered stays.
import { createRequire } from 'node:module';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { projectRoot } from '../../scripts/bundle.js';
import { cliPath, describeWith } from '../support/index.ts';
import { commandLineOf, libraryOf, variablesOf } from './interface.ts';
import { printedJsonOf } from './printed-json.ts';
import { recorded } from './releases.ts';

const RELEASES = recorded('interface.json');

const gone = (before: string[], now: string[] = []) => before.filter((statement) => !now.includes(statement));

let dist: string;
beforeAll(async () => {
  dist = path.dirname(await cliPath());
});

test('every command keeps its flags, their choices and their variables', async () => {
  const { commands, old } = await commandLineOf(projectRoot);
  for (const [release, { commandLine, oldSpellings }] of RELEASES) {
    const lost = commandLine.flatMap((group) =>
      group.commands.flatMap((command) =>
        gone(group.take, commands[command]).map((flag) => `${command}: ${flag}`),
      ),
    );
    expect(lost, release).toEqual([]);
    expect(gone(oldSpellings, old), release).toEqual([]);
  }
});

test('the code still names every other environment variable', () => {
  // The engine's own, which general rules cover: the command's arguments, and the AWS variables that we do not know.
  const byRule = /^(TF_CLI_ARGS_.*|AWS_SSE_CUSTOMER_KEY)$/;
  const now = variablesOf(projectRoot);
  for (const [release, { variables }] of RELEASES) {
    const named = variables.filter((name) => !byRule.test(name));
    expect(gone(named, now), release).toEqual([]);
  }
});

test.each(RELEASES)('the package keeps the entry points, the exports and the types of %s', (_, released) => {
  const require = createRequire(path.join(dist, 'cli.js'));
  expect(require('../package.json')).toMatchObject(released.package);
  expect(gone(released.exports, Object.keys(require('./index.mjs')))).toEqual([]);
  expect(gone(released.types, libraryOf(dist))).toEqual([]);
});

describeWith(['tofu'], 'output for programs', () => {
  test('keeps every key, with its type', async () => {
    const now = await printedJsonOf(projectRoot);
    for (const [release, { json }] of RELEASES) {
      const lost = Object.entries(json).flatMap(([source, keys]) =>
        gone(keys, now[source]).map((key) => `${source}: ${key}`),
      );
      expect(lost, release).toEqual([]);
    }
  });
});
