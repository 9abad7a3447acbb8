import { closeSync, openSync, readdirSync, readSync, rmdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { readStateFile } from '../../backends/local/local.ts';
import { STACK_FOLDER } from '../../config/schema/stack-schema.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { UNSAVED_FILE } from '../states/unsaved.ts';

/** A local backend may give its state any name, so the start of the file counts too. */
export function isStateFile(file: string): boolean {
  // This one only notes which backend is in use.
  if (file.endsWith(path.join(`${path.sep}.terraform`, 'terraform.tfstate'))) return false;
  if (/\.tfstate(\.backup)?$/.test(file)) return true;
  const head = Buffer.alloc(512);
  const descriptor = openSync(file, 'r');
  try {
    readSync(descriptor, head);
  } finally {
    closeSync(descriptor);
  }
  return /^\s*\{.*"lineage"\s*:/s.test(head.toString());
}

/** State that we cannot read may hold resources. A backup counts for as long as its state does. */
export function mustKeep(file: string): boolean {
  if (path.basename(file) === UNSAVED_FILE) return true;
  if (!isStateFile(file)) return false;
  const original = file.replace(/\.backup$/, '');
  const holdsResources = ifValid(() => {
    const state = (isFile(original) ? readStateFile(original) : undefined) ?? readStateFile(file);
    return state !== undefined && state.content?.resources !== 0;
  });
  return holdsResources ?? true;
}

/** Removes the `.terragrunt-stack` folders below `folder`. Returns the state files that it left in them. */
export function cleanStacks(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== '.git')
    .flatMap(({ name }) =>
      name === STACK_FOLDER
        ? removeAllBut(path.join(folder, name), mustKeep)
        : cleanStacks(path.join(folder, name)),
    );
}

/** Returns the files that it kept. Folders go once they are empty. */
export function removeAllBut(folder: string, stays: (file: string) => boolean): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const place = path.join(folder, entry.name);
    return { place, isFolder: entry.isDirectory(), keep: entry.isFile() && stays(place) };
  });
  const kept = entries.flatMap(({ place, isFolder, keep }) => {
    if (isFolder) return removeAllBut(place, stays);
    if (keep) return [place];
    rmSync(place);
    return [];
  });
  if (kept.length === 0) rmdirSync(folder);
  return kept;
}
