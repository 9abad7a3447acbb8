import { expect, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { placeholdersIn } from './placeholders.ts';
import { recorded } from './releases.ts';
import { TREES } from './stored-trees.ts';

export const STORED = recorded('stored.json');

/** A tree as a release left it. `first` runs before the release's files are written. */
async function restore(name: string, kept, { files = TREES[name].files, engine = 'tofu', first } = {}) {
  const box = sandbox(files);
  await first?.(box);
  const rules = placeholdersIn(box, engine);
  const fill = (text: string) => text.replace(/<\w+>/g, (word) => rules[word]?.() ?? word);
  const written = Object.entries(kept).map(([file, content]) => {
    const place = box.path('..', fill(file));
    box.write(place, typeof content === 'string' ? fill(content) : Buffer.from(content.base64, 'base64'));
    return place;
  });
  const run = (command: string, options?) => box.run([...command.split(' '), '--non-interactive'], options);
  return {
    ...box,
    run,
    find: (pattern: RegExp) => written.find((file) => pattern.test(file)),
    json: (file: string) => JSON.parse(box.read(file)),
    succeeds: async (command: string, options?) => {
      const result = await run(command, options);
      expect(result.exitCode, result.stderr).toBe(0);
      return result;
    },
    /** Resolves to the error output. */
    fails: async (command: string, options?) => {
      const { exitCode, stderr } = await run(command, options);
      expect(exitCode, stderr).toBe(1);
      return stderr;
    },
  };
}

/** Makes a test for each release that was recorded with the tree. `body` gets a function that restores it. */
export function testStored(name: keyof typeof TREES, title: string, body, runs = true) {
  for (const [release, stored] of STORED)
    if (stored[name])
      test.runIf(runs)(`${release}: ${title}`, () => body((options) => restore(name, stored[name], options)));
}
