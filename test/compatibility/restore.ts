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

/** What differs between two runs of one release: UUIDs and times. A digest may follow a new rule, so it always counts. */
const BY_CHANCE = [
  /\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g,
  /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g,
  /\b\d{13}(\.\d+)?\b/g,
];

/** Equal for recordings that differ only by chance. Values are numbered, so it still shows which of them are equal. */
export function withoutChance(kept): string {
  return BY_CHANCE.reduce((text, pattern, kind) => {
    const values = [...new Set(text.match(pattern))];
    return text.replace(pattern, (value) => `<${kind}.${values.indexOf(value)}>`);
  }, JSON.stringify(kept));
}

/** Makes a test for each way in which a release stored the tree. `body` gets a function that restores it. */
export function testStored(name: keyof typeof TREES, title: string, body, runs = true) {
  const ways = new Map();
  for (const [release, { [name]: kept }] of STORED) {
    if (!kept) continue;
    const way = withoutChance(kept);
    ways.set(way, { kept, releases: [...(ways.get(way)?.releases ?? []), release] });
  }
  for (const { kept, releases } of ways.values())
    test.runIf(runs)(`${releases.join(', ')}: ${title}`, () =>
      body((options) => restore(name, kept, options)),
    );
}
