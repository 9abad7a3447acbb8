import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { isDirectory, isFile, readText } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { RecordFormat } from '../../support/fs/record.ts';
import { LOCK_FILE } from '../../workdir/init-record.ts';
import type { Changes } from '../model/env-copy.ts';
import {
  contentAt,
  digestAt,
  makeFolder,
  makeFoldersLike,
  put,
  removeIfEmpty,
  statesInCacheOf,
} from './files.ts';
import type { MovingUnit } from './recorded-moves.ts';

export const BACKUP_FOLDER = '.terrafold-migrate';
const FORMAT = new RecordFormat<UndoJournal>({ version: 1, indented: true });

/** Paths are relative to the working folder. A file is a digest, a link is `-> target`, and nothing is null. */
interface UndoJournal {
  /** False until the migration has been written and verified, and again once an undo has begun. */
  finished: boolean;
  readonly files: { readonly path: string; readonly before: string | null; after: string | null }[];
  /** Folders that did not exist. */
  readonly created: readonly string[];
  /** The modes of the folders that did, some of which the migration empties and removes. */
  readonly modes: Readonly<Record<string, number>>;
  readonly units: readonly string[];
  /** Remote states that a split has written, or was about to. */
  readonly states: { readonly name: string; readonly fingerprint: string }[];
  /** Absent until the migration has finished, and in older journals. */
  moving?: readonly MovingUnit[];
}

/**
 * The journal and a copy of every old file are on disk before the first change, and each change is one rename.
 * So wherever the process dies, every path holds either its old content or its new.
 */
export class Backup {
  readonly #folder: string;

  private constructor(
    private readonly root: string,
    readonly journal: UndoJournal,
  ) {
    this.#folder = path.join(root, BACKUP_FOLDER);
  }

  static open(root: string): Backup | undefined {
    const fix = `Upgrade Terrafold, or restore the files by hand from ${BACKUP_FOLDER}/before.`;
    const journal = FORMAT.readOrRefuse(path.join(root, BACKUP_FOLDER, 'journal.json'), fix);
    return journal && new Backup(root, journal);
  }

  /** `expected` are files that do not exist yet, and whose coming is an edit: the state of a unit never applied. */
  static begin(root: string, changes: Changes, units: string[], expected: string[]): Backup {
    const name = (file: string): string => relativePath(root, file);
    const folders = new Set([...changes.keys()].flatMap((file) => ancestorsOf(path.dirname(file))));
    const created = [...folders].filter((folder) => !existsSync(folder)).map(name);
    const existing = [...folders].filter((each) => each !== root && isWithin(root, each) && existsSync(each));
    const modes = Object.fromEntries(existing.map((each) => [name(each), statSync(each).mode & 0o7777]));
    const journal = { finished: false, files: [], created, modes, units: units.map(name), states: [] };
    const backup = new Backup(root, journal);
    mkdirSync(backup.#folder, { mode: 0o700 });
    try {
      backup.#stage(changes, [...units.map((unit) => path.join(unit, LOCK_FILE)), ...expected]);
    } catch (error) {
      // Nothing has changed yet, so the next attempt needs no undo.
      rmSync(backup.#folder, { recursive: true });
      throw error;
    }
    return backup;
  }

  #stage(changes: Changes, watched: readonly string[]): void {
    writeFileSync(path.join(this.#folder, '.gitignore'), '*\n');
    for (const file of new Set([...changes.keys(), ...watched])) {
      const name = relativePath(this.root, file);
      const [old, staged] = [this.#at('before', name), this.#at('after', name)];
      const content = changes.has(file) ? changes.get(file) : contentAt(file);
      put(old, contentAt(file));
      put(staged, content);
      // An edited file keeps its mode, and state is for its owner alone.
      if (content && 'text' in content && isFile(old)) chmodSync(staged, lstatSync(old).mode & 0o666);
      else if (content && 'text' in content && file.endsWith('.tfstate')) chmodSync(staged, 0o600);
      this.journal.files.push({ path: name, before: digestAt(old), after: digestAt(staged) });
    }
    this.save();
  }

  save(): void {
    FORMAT.write(path.join(this.#folder, 'journal.json'), this.journal);
  }

  keep(name: string, text: string): void {
    put(this.#at('states', name), { text });
  }

  kept(name: string): string {
    return readText(this.#at('states', name));
  }

  write(changes: Changes): void {
    for (const [file, content] of changes)
      if (content && 'from' in content) makeFoldersLike(file, content.from);
    this.#switchTo('after');
    rmSync(path.join(this.#folder, 'after'), { recursive: true, force: true });
  }

  /** Verification may have completed the lock files, and what it made of them is ours. */
  finish(): void {
    this.#removeCaches();
    for (const file of this.journal.files.filter((each) => this.#isLockFile(each.path)))
      file.after = digestAt(this.#inRoot(file.path));
    this.journal.finished = true;
    this.save();
  }

  /** What has been changed, removed or added since, and would be lost. */
  edited(): string[] {
    const { files, created, finished } = this.journal;
    const changed = files.filter(({ path: name, before, after }) => {
      const now = digestAt(this.#inRoot(name));
      // Any init may write a lock file where there was none.
      if (this.#isLockFile(name) && (!finished || after === null)) return false;
      // A state that has left its new place may have been applied to since.
      if (finished && now === null && after !== null && name.endsWith('.tfstate')) return true;
      return now !== after && now !== before;
    });
    const known = new Set([...files.map((file) => file.path), ...created]);
    const added = created
      .filter((folder) => isDirectory(this.#inRoot(folder)))
      .flatMap((folder) => readdirSync(this.#inRoot(folder)).map((name) => `${folder}/${name}`))
      .filter((name) => !known.has(name) && !name.endsWith('/.terragrunt-cache'));
    const digests = new Set(files.flatMap(({ before, after }) => [before, after]));
    const cached = (finished ? this.journal.units : [])
      .flatMap((unit) => statesInCacheOf(this.#inRoot(unit)))
      .filter((file) => !digests.has(digestAt(file)))
      .map((file) => relativePath(this.root, file));
    return [...changed.map((file) => file.path), ...added, ...cached];
  }

  restore(): void {
    const { files } = this.journal;
    const damaged = files.find((file) => digestAt(this.#at('before', file.path)) !== file.before);
    if (damaged) refuse(`The backup of ${damaged.path} is damaged, so nothing was restored`);
    // The disk may be full, so an unfinished migration makes room before it writes anything.
    if (this.journal.finished) {
      this.journal.finished = false;
      this.save();
    }
    rmSync(path.join(this.#folder, 'after'), { recursive: true, force: true });
    this.#removeCaches();
    // Parents come first, as their names are shorter.
    for (const [name, mode] of Object.entries(this.journal.modes).sort(([a], [b]) => a.length - b.length))
      makeFolder(this.#inRoot(name), mode);
    this.#switchTo('before');
    for (const name of this.journal.created.toSorted().reverse()) removeIfEmpty(this.#inRoot(name));
    rmSync(path.join(this.#folder, 'journal.json'));
    rmSync(this.#folder, { recursive: true });
  }

  #switchTo(side: 'before' | 'after'): void {
    const pending = this.journal.files.filter((file) => digestAt(this.#inRoot(file.path)) !== file[side]);
    const transit = path.join(this.#folder, 'transit');
    // Nothing is removed until all is in place, so a moved state always exists outside the backup too.
    for (const { path: name } of pending.filter((file) => file[side] !== null)) {
      rmSync(transit, { force: true });
      put(transit, contentAt(this.#at(side, name)));
      mkdirSync(path.dirname(this.#inRoot(name)), { recursive: true });
      renameSync(transit, this.#inRoot(name));
    }
    for (const { path: name } of pending.filter((file) => file[side] === null)) {
      rmSync(this.#inRoot(name));
      const above = side === 'after' ? ancestorsOf(path.dirname(this.#inRoot(name))) : [];
      above.filter((folder) => folder !== this.root && isWithin(this.root, folder)).forEach(removeIfEmpty);
    }
  }

  #removeCaches(): void {
    for (const unit of this.journal.units)
      rmSync(path.join(this.root, unit, '.terragrunt-cache'), { recursive: true, force: true });
  }

  #inRoot(name: string): string {
    return path.join(this.root, name);
  }

  #isLockFile(name: string): boolean {
    return this.journal.units.some((unit) => name === `${unit}/${LOCK_FILE}`);
  }

  /** A local state may lie above the working folder, and its copy must not. */
  #at(side: string, name: string): string {
    // Under its own name, a copy would be a unit that `run --all` applies.
    const stored = path.basename(name) === 'terragrunt.hcl' ? `${name}.saved` : name;
    return path.join(this.#folder, side, stored.replace(/(?<=^|\/)\.\.(?=\/)/g, '_up'));
  }
}
