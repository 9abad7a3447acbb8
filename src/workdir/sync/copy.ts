import fs from 'node:fs';
import path from 'node:path';
import { unlessCode } from '../../support/fs/files.ts';
import { RecordFormat } from '../../support/fs/record.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { FOLDER_STAMP, stampOf, type Tree, type TreeEntry } from './tree.ts';

/** By path in a working folder, with forward slashes. */
export type Stamps = ReadonlyMap<string, string>;

/** What we put in a working folder. */
interface Manifest {
  /** Identifies the source's content. Undefined until a sync has finished. */
  readonly source?: string;
  /** Of a remote source, so that a warm run can plan without fetching. */
  readonly remote: Stamps;
  /** The stamps of each original and of our copy, when we made it. */
  readonly copies: ReadonlyMap<string, readonly [original: string, copy: string]>;
}

type Stored = Pick<Manifest, 'source'> & {
  remote: [string, string][];
  copies: [string, readonly [string, string]][];
};

export interface Destination {
  readonly folder: string;
  readonly manifest: Manifest;
  /** Whether a copy that was changed or removed in the folder may stay that way. */
  readonly mayDiffer: (relative: string, exists: boolean) => boolean;
}

/** Whether the folder's copy of a path is still that of an original with this stamp. */
export function isCurrent(
  { folder, manifest, mayDiffer }: Destination,
  relative: string,
  stamp: string,
): boolean {
  const [original, copy] = manifest.copies.get(relative) ?? [];
  if (original !== stamp) return false;
  const stats = lstatOf(folder + path.sep + relative);
  return (stats && stampOf(stats) === copy) || mayDiffer(relative, stats !== undefined);
}

/** Brings `wanted` up to date, and removes what we copied earlier unless it is there or in `kept`. Touches nothing else. */
export async function applyChanges(
  destination: Destination,
  wanted: Tree,
  kept: Stamps,
  { source, remote }: Omit<Manifest, 'copies'>,
): Promise<void> {
  const { folder, manifest } = destination;
  const changes = new Map(
    [...wanted].filter(([relative, { stamp }]) => !isCurrent(destination, relative, stamp)),
  );
  const gone = [...manifest.copies.keys()].filter((relative) => !wanted.has(relative) && !kept.has(relative));
  fs.mkdirSync(folder, { recursive: true });
  if (changes.size === 0 && gone.length === 0 && source === manifest.source) return;

  // Each path is claimed before it is written, so that the run after a kill knows it for ours.
  const copies = new Map(manifest.copies);
  for (const relative of changes.keys()) copies.set(relative, ['', '']);
  writeManifest(folder, { ...manifest, source: source === manifest.source ? source : undefined, copies });

  for (const relative of gone.sort().reverse()) {
    remove(folder, relative);
    copies.delete(relative);
  }
  for (const [relative, entry] of changes) {
    await admitSignals(true);
    copies.set(relative, [entry.stamp, write(path.join(folder, relative), entry)]);
  }
  writeManifest(folder, { source, remote, copies });
}

function write(target: string, entry: TreeEntry): string {
  const existing = lstatOf(target);
  if (existing?.isDirectory()) {
    if (entry.kind === 'folder') return FOLDER_STAMP;
    fs.rmdirSync(target);
  } else if (existing) {
    // It may be read-only, or a link that a copy would write through.
    fs.unlinkSync(target);
  }
  if (entry.kind === 'folder') fs.mkdirSync(target, entry.mode | 0o700);
  else if (entry.kind === 'link') fs.symlinkSync(entry.target, target);
  else fs.copyFileSync(entry.from, target, fs.constants.COPYFILE_FICLONE);
  return stampOf(fs.lstatSync(target));
}

function remove(folder: string, relative: string): void {
  const target = path.join(folder, relative);
  const existing = lstatOf(target);
  // A hook may have put a link where our folder was. What lies behind it is not ours.
  const parent = path.join(fs.realpathSync.native(folder), path.dirname(relative));
  if (!existing || fs.realpathSync.native(path.dirname(target)) !== parent) return;
  if (!existing.isDirectory()) fs.unlinkSync(target);
  else if (fs.readdirSync(target).length === 0) fs.rmdirSync(target);
}

const FORMAT = new RecordFormat<Stored>({
  version: 1,
  isWhole: ({ remote, copies }) =>
    [remote, copies].every((pairs) => Array.isArray(pairs) && pairs.every(Array.isArray)),
});

/** Refuses a damaged one, as starting afresh would leave behind files that the source no longer has. */
export function readManifest(folder: string): Manifest {
  const fix = `Delete it and the folder ${folder}, after saving any plan that you keep there.`;
  const stored = FORMAT.readOrRefuse(manifestFile(folder), fix);
  return { source: stored?.source, remote: new Map(stored?.remote), copies: new Map(stored?.copies) };
}

function writeManifest(folder: string, { source, remote, copies }: Manifest): void {
  FORMAT.write(manifestFile(folder), { source, remote: [...remote], copies: [...copies] });
}

/** Beside the folder, where a module's fileset() does not see it. */
const manifestFile = (folder: string): string => `${folder}.json`;

function lstatOf(target: string): fs.Stats | undefined {
  return unlessCode(['ENOTDIR'], () => fs.lstatSync(target, { throwIfNoEntry: false }));
}
