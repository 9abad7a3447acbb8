import { readFileSync, statSync } from 'node:fs';
import { remember } from './memo.ts';

/** How long a cached value is true. */
type Lifetime =
  /** The value follows from its key, or is meant to be worked out only once. */
  | 'command'
  /** The value follows from what is on disk, and goes at `filesMayHaveChanged`. */
  | 'until-files-change'
  /** The key is a path, and the value follows from that file's content alone. Checked at every use. */
  | 'same-file';

/** Declares a cache, as a constant beside the code that fills it. Its values are in a command's `Caches`. */
export class Cache<T> {
  declare private readonly valueType: T;

  constructor(readonly lifetime: Lifetime) {}
}

interface FileEntry<T> {
  readonly value: T;
  readonly identity: string;
  /** Kept while a rewrite could still leave the identity as it is. */
  readonly content: Buffer | undefined;
}

/** The coarsest file times, those of FAT, step by two seconds. */
const TIMESTAMP_TICK_MILLISECONDS = 3000;

/** The cached values of one command. */
export class Caches {
  readonly #entries = new Map<Cache<unknown>, Map<string, unknown>>();

  /** Keeps nothing if `compute` throws. */
  get<T>(cache: Cache<T>, key: string, compute: () => NoInfer<T>): T {
    return cache.lifetime === 'same-file'
      ? rememberFile(this.#entriesOf<FileEntry<T>>(cache), key, compute)
      : remember(this.#entriesOf<T>(cache), key, compute);
  }

  /** Call after anything that may have written files: an engine, a hook, a command, or our own code. */
  filesMayHaveChanged(): void {
    for (const cache of this.#entries.keys()) {
      if (cache.lifetime === 'until-files-change') this.#entries.delete(cache);
    }
  }

  /** For a process that outlives a command. Only what is checked at every use stays. */
  startOver(): void {
    for (const cache of this.#entries.keys()) if (cache.lifetime !== 'same-file') this.#entries.delete(cache);
  }

  #entriesOf<Entry>(cache: Cache<unknown>): Map<string, Entry> {
    return remember(this.#entries, cache, noEntries) as Map<string, Entry>;
  }
}

const noEntries = (): Map<string, unknown> => new Map();

function rememberFile<T>(entries: Map<string, FileEntry<T>>, file: string, compute: () => T): T {
  const known = entries.get(file);
  const now = lookAt(file, known?.content !== undefined);
  const isSame = known?.content ? now.content?.equals(known.content) : known?.identity === now.identity;
  const value = known && isSame ? known.value : compute();
  entries.set(file, { value, identity: now.identity, content: now.isYoung ? now.content : undefined });
  return value;
}

/** Two writes within one tick get the same times, so a file that young is compared by content, as git does. */
function lookAt(file: string, wasYoung: boolean): { identity: string; isYoung: boolean; content?: Buffer } {
  try {
    const youngSince = Date.now() - TIMESTAMP_TICK_MILLISECONDS;
    const stats = statSync(file);
    const { dev, ino, size, mtimeMs, ctimeMs } = stats;
    // A pipe can be read only once.
    if (!stats.isFile()) return { identity: `${dev} ${ino}`, isYoung: false };
    const isYoung = mtimeMs > youngSince || ctimeMs > youngSince;
    const content = isYoung || wasYoung ? readFileSync(file) : undefined;
    return { identity: `${dev} ${ino} ${size} ${mtimeMs} ${ctimeMs}`, isYoung, content };
  } catch {
    // Whatever reads the file next says why it cannot be read.
    return { identity: 'unreadable', isYoung: false };
  }
}
