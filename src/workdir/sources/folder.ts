import { readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { SourceAddress } from '../../config/sources/address.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory, isFile } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { redactUrl } from '../../support/secrets/secrets.ts';
import { didYouMean } from '../../support/text/suggest.ts';

export function requireSourceFolder(folder: string): void {
  if (isDirectory(folder)) return;
  throw new Diagnostic({
    summary: `The source folder ${folder} ${isFile(folder) ? 'is a file' : 'does not exist'}`,
    fix: suggestFolder(folder) ?? "Check the path. A relative one starts at the unit's folder.",
  });
}

/** `shownAs` names the source to the user. */
export function requireSubdir(root: string, subdir: string, shownAs: string): void {
  if (isDirectory(path.join(root, subdir))) return;
  throw new Diagnostic({
    summary: `The source ${shownAs} has no folder "${subdir}"`,
    fix: suggestFolder(path.join(root, subdir)) ?? 'Check the path after "//".',
  });
}

/** The folder that a server means by `subdir`. Registries write `*` for an archive's only top folder. */
export function expandSubdir(root: string, subdir: string, shownAs: string): string {
  const top = readdirSync(root).filter((name) => isDirectory(path.join(root, name)));
  const expanded = top.length === 1 ? subdir.replace(/^\*(?=\/|$)/, () => top.join('')) : subdir;
  requireSubdir(root, expanded, shownAs);
  const folder = path.join(root, expanded);
  if (isWithin(realpathSync(root), realpathSync(folder))) return folder;
  throw new Diagnostic({ summary: `The folder "${expanded}" of ${shownAs} is a link that leads out of it` });
}

/** Suggests a name for the first part of the path that is missing. */
function suggestFolder(missing: string): string | undefined {
  const parent = path.dirname(missing);
  if (!isDirectory(parent)) return parent === missing ? undefined : suggestFolder(parent);
  const folders = readdirSync(parent, { withFileTypes: true }).filter((entry) => !entry.isFile());
  return didYouMean(
    path.basename(missing),
    folders.map(({ name }) => name),
  );
}

/** The source's root, safe to show. */
export function describeSource(address: SourceAddress): string {
  switch (address.kind) {
    case 'local':
      return address.root;
    case 'file':
      return address.file;
    case 'git':
      return redactUrl(address.url) + (address.ref ? `?ref=${address.ref}` : '');
    case 'registry':
      return `tfr://${address.host ?? ''}/${address.module}${address.version ? `?version=${address.version}` : ''}`;
    case 'http':
      return redactUrl(address.url);
    case 's3':
      return `s3://${address.bucket}/${address.key}`;
  }
}
