import path from 'node:path';
import type { ConfigLoader } from '../../config/load/loader.ts';
import { Cache } from '../../support/cache.ts';
import { orElse } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { gitAnswer } from '../../support/process/git.ts';
import { rememberedGitAnswer } from '../../support/process/git-memory.ts';
import { MOVES_FILE, placeAfter, type ResourceMove } from './moves.ts';

const ANSWERS = new Cache<Promise<string | undefined>>('command');
const RAW = ['--raw', '--no-abbrev', '--no-renames', '-z', '--format=', '--no-show-signature'];
const EVERY_COMMIT = ['--root', '-m', '--full-history'];
/** A line of `--raw -z` that leaves a file with content. */
const VERSION = /:\d+ \d+ \w+ (\w+) [AM]\0([^\0]*)\0/g;

/** What git's history says of the moves files of one repository. */
export class MovesHistory {
  private constructor(
    private readonly loader: ConfigLoader,
    readonly top: string,
  ) {}

  /** Undefined outside a repository. */
  static of(loader: ConfigLoader, folder: string): MovesHistory | undefined {
    const top = repositoryRoot(folder, (place) => loader.kindOf(place));
    return top ? new MovesHistory(loader, top) : undefined;
  }

  /** Whether a commit of this branch has the entry. Undefined where git cannot tell, as in a shallow clone. */
  async has({
    address,
    newAddress,
  }: Pick<ResourceMove, 'address' | 'newAddress'>): Promise<boolean | undefined> {
    const versions = await this.#versions('HEAD');
    for (const { blob } of versions ?? [])
      for (const entry of await this.#entries(blob))
        if (entry.address === address && (entry.new_address ?? address) === newAddress) return true;
    return versions && !(await this.isShallow()) ? false : undefined;
  }

  async isShallow(): Promise<boolean> {
    return (await this.#ask('rev-parse', '--is-shallow-repository')) === 'true';
  }

  /** Where a real path has gone by the moves in commits that the clone has, and this checkout lacks. */
  async laterPlacesOf(place: string): Promise<string[]> {
    const places = new Set([place]);
    const versions = (await this.#versions('--all', '--reflog', '--not', 'HEAD')) ?? [];
    for (const { blob, file } of versions.reverse())
      for (const { from, to, address } of await this.#entries(blob)) {
        if (typeof from !== 'string' || typeof to !== 'string' || address) continue;
        const home = path.join(realPath(this.top), path.dirname(file));
        const move = { kind: 'folder', from: path.resolve(home, from), to: path.resolve(home, to) } as const;
        for (const known of [...places]) places.add(placeAfter([move], known));
      }
    return [...places].slice(1);
  }

  /** The moves of resources in branches that the clone has, and this checkout lacks. The oldest first, by real paths. */
  async laterResourceMoves(): Promise<ResourceMove[]> {
    const moves = new Map<string, ResourceMove>();
    for (const { blob, file } of ((await this.#versions('--all', '--not', 'HEAD')) ?? []).reverse())
      for (const { from, to, address, new_address: newAddress = address } of await this.#entries(blob)) {
        if (typeof from !== 'string' || typeof to !== 'string') continue;
        if (typeof address !== 'string' || typeof newAddress !== 'string') continue;
        const home = path.join(realPath(this.top), path.dirname(file));
        const move = { from: path.resolve(home, from), to: path.resolve(home, to), address, newAddress };
        moves.set(JSON.stringify(move), { kind: 'resource', ...move });
      }
    return [...moves.values()];
  }

  /** The latest first. */
  async #versions(...commits: string[]): Promise<{ blob: string; file: string }[] | undefined> {
    const log = await this.#ask('log', ...RAW, ...EVERY_COMMIT, ...commits, '--', `:(glob)**/${MOVES_FILE}`);
    return log === undefined
      ? undefined
      : [...log.matchAll(VERSION)].map(([, blob = '', file = '']) => ({ blob, file }));
  }

  async #entries(blob: string): Promise<Record<string, unknown>[]> {
    const { entriesIn } = await import('./added.ts');
    return entriesIn((await this.#ask('cat-file', 'blob', blob)) ?? '');
  }

  #ask(...args: string[]): Promise<string | undefined> {
    const { caches, options } = this.loader;
    // A fetch changes the other branches, and leaves no trace in what an answer is remembered by.
    const ask = args.includes('--all') ? gitAnswer : rememberedGitAnswer;
    return caches.get(ANSWERS, [this.top, ...args].join('\0'), () =>
      orElse(undefined, ask(options, this.top, ...args)),
    );
  }
}
