import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { digest } from '../../support/digest.ts';
import { ignoreFsError, ignoreFsErrors, namesIn, realPath } from '../../support/fs/files.ts';
import { readRecord, writeRecord } from '../../support/fs/record.ts';
import { type LockOptions, withLock } from '../../support/lock/lock.ts';
import { remember } from '../../support/memo.ts';
import { checksumOf, stampOfPackage } from './packages.ts';

interface Note {
  readonly stamp: string;
  readonly checksum: string;
}

/** A package, and the real path that a working folder links to: in the store, or in an unpacked mirror. */
export interface LinkedPackage {
  readonly name: string;
  readonly folder: string;
}

/** The checksums that are being computed, by folder and stamp. Units start together, and a provider may have a gigabyte. */
const HASHING = new Map<string, Promise<string>>();

/**
 * A provider cache in the engines' own layout, to which no engine of ours writes. A package arrives whole, by
 * a rename, and is never written again, so anyone may run it at any time.
 */
export class ProviderStore {
  constructor(
    readonly root: string,
    private readonly locking: Omit<LockOptions, 'onBusy'>,
  ) {}

  /** Whether the package is here, can be run from here, and has one of these checksums. */
  async has(name: string, hashes: readonly string[]): Promise<boolean> {
    const checksum = await this.#checksum(name).catch(ignoreFsError);
    return checksum !== undefined && hashes.includes(checksum);
  }

  /** Copies a package in, if it has one of these checksums. Resolves to whether the store then has it. */
  add(name: string, from: string, hashes: readonly string[]): Promise<boolean> {
    const target = path.join(this.root, name);
    const staged = this.#own(name, 'new');
    return this.inTurn(
      name,
      () => false,
      async () => {
        if (await this.has(name, hashes)) return true;
        const checksum = await checksumOf(from);
        // Other units may run a different build under this name. Only a damaged copy of this one is replaced.
        const taken =
          namesIn(target).length > 0 && readRecord<Note>(this.#own(name, 'json'))?.checksum !== checksum;
        if (taken || !hashes.includes(checksum)) return false;
        try {
          await rm(staged, { recursive: true, force: true });
          await cp(from, staged, { recursive: true, mode: constants.COPYFILE_FICLONE });
          requireRunnable(staged);
          writeRecord<Note>(this.#own(name, 'json'), { stamp: stampOfPackage(staged), checksum });
          await mkdir(path.dirname(target), { recursive: true });
          await rm(target, { recursive: true, force: true });
          await rename(staged, target);
        } finally {
          await rm(staged, { recursive: true, force: true });
        }
        return true;
      },
    );
  }

  inTurn<T>(key: string, onBusy: LockOptions['onBusy'], action: () => Promise<T>): Promise<T> {
    return withLock(this.#own(key, 'lock'), { ...this.locking, onBusy }, action);
  }

  knows(fact: string): boolean {
    return existsSync(this.#own(fact, 'known'));
  }

  learn(fact: string): void {
    ignoreFsErrors(() => {
      mkdirSync(path.dirname(this.#own(fact, 'known')), { recursive: true });
      writeFileSync(this.#own(fact, 'known'), '');
    });
  }

  /** What an engine has installed for a lock file's entry, unless that is gone, or is ours and damaged. */
  async accepted(entry: string, hashes: readonly string[]): Promise<LinkedPackage | undefined> {
    const noted = readRecord<LinkedPackage>(this.#own(entry, 'link.json'));
    if (!noted || !existsSync(noted.folder)) return undefined;
    const isOurs = noted.folder === realPath(path.join(this.root, noted.name));
    return !isOurs || (await this.has(noted.name, hashes)) ? noted : undefined;
  }

  noteAccepted(entry: string, linked: LinkedPackage): void {
    ignoreFsErrors(() => writeRecord(this.#own(entry, 'link.json'), linked));
  }

  async #checksum(name: string): Promise<string> {
    const folder = path.join(this.root, name);
    requireRunnable(folder);
    const stamp = stampOfPackage(folder);
    const note = readRecord<Note>(this.#own(name, 'json'));
    if (note?.stamp === stamp) return note.checksum;
    const key = folder + stamp;
    const checksum = await remember(HASHING, key, () =>
      checksumOf(folder).finally(() => HASHING.delete(key)),
    );
    // A note that disagrees stays, as the evidence of damage.
    if (!note || note.checksum === checksum)
      ignoreFsErrors(() => writeRecord<Note>(this.#own(name, 'json'), { stamp, checksum }));
    return checksum;
  }

  #own(key: string, extension: string): string {
    return path.join(this.root, '.terrafold', `${digest(key)}.${extension}`);
  }
}

/** Throws on a volume that is mounted `noexec`, as home folders sometimes are. */
function requireRunnable(folder: string): void {
  const program = namesIn(folder).find((name) => name.startsWith('terraform-provider-'));
  accessSync(path.join(folder, program ?? 'terraform-provider'), constants.X_OK);
}
