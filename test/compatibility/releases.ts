// What was recorded from each release is in a folder of released/, and is never edited.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

export const RELEASED = path.join(import.meta.dirname, 'released');

/** The name of each release, with the content of one of its files. */
export const recorded = (file: 'interface.json' | 'stored.json') =>
  readdirSync(RELEASED).map((release) => [
    release,
    JSON.parse(readFileSync(path.join(RELEASED, release, file), 'utf8')),
  ]);
