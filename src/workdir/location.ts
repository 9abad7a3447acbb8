import { lstatSync } from 'node:fs';
import path from 'node:path';
import type { UnitConfig } from '../config/load/unit.ts';
import { parseSource, type SourceAddress } from '../config/sources/address.ts';
import { refuseCatalogSource } from '../config/sources/catalog.ts';
import { overrideSource, type SourceOverrides } from '../config/sources/override.ts';
import { withConstraint } from '../config/sources/version.ts';
import { Cache } from '../support/cache.ts';
import { locate } from '../support/diagnostic.ts';
import { digest } from '../support/digest.ts';
import { ignoreFsErrors, realPath } from '../support/fs/files.ts';
import { relativePath, resolvePath } from '../support/fs/paths.ts';
import type { UnitPlace } from '../support/shell/suggested-command.ts';
import type { SourceRange } from '../support/source.ts';

export interface LocationOptions extends SourceOverrides {
  /** From `--download-dir`. Absolute. */
  readonly downloadDir?: string;
  /** From `--config`. Without a source, that file's module is in the command's folder, wherever the file is. */
  readonly named?: { readonly configPath: string; readonly folder: string };
}

export interface Location extends UnitPlace {
  readonly downloadDir: string;
  /** Where the engine runs. */
  readonly workdir: string;
  /** Absent for a unit that runs in its own folder. */
  readonly source?: {
    readonly address: SourceAddress;
    readonly range: SourceRange;
    /** Where its copy goes. */
    readonly root: string;
  };
}

const ADDRESSES = new Cache<SourceAddress>('command');
const WORKDIRS = new Cache<Record<'root' | 'workdir', string>>('until-files-change');

/** Where a unit runs. Touches nothing, and may suspend. */
export function locationOf(unit: UnitConfig, options: LocationOptions): Location {
  const settings = unit.settings();
  const source = sourceOf(unit, options);
  const unitDir = !source && options.named?.configPath === unit.file.path ? options.named.folder : unit.dir;
  const downloadDir = resolvePath(
    unitDir,
    options.downloadDir ?? (settings.string('download_dir') || '.terragrunt-cache'),
  );
  if (!source) return { unitDir, downloadDir, workdir: unitDir };
  const { address, range, text } = source;
  const { root, workdir } = unit.loader.caches.get(WORKDIRS, `${unitDir}\0${downloadDir}\0${text}`, () =>
    locateWorkdir({ unitDir, downloadDir, source: address }),
  );
  const overridden = options.source ? { sourceFlag: text } : {};
  return { unitDir, downloadDir, workdir, source: { address, range, root }, ...overridden };
}

/** A unit's source, for a caller that does not need its working folder. May suspend. */
export function sourceOf(
  unit: UnitConfig,
  overrides: SourceOverrides,
): { address: SourceAddress; range: SourceRange; text: string } | undefined {
  const settings = unit.settings();
  const terraform = settings.block('terraform');
  if (unit.loader.options.noCas) refuseCatalogSource(terraform);
  const configured = terraform?.string('source');
  const text = overrideSource(configured, overrides) ?? '';
  const range = terraform?.rangeOf('source') ?? settings.range;
  const parse = (): SourceAddress => locate(range, () => parseSource(text, unit.dir));
  const written = text ? unit.loader.caches.get(ADDRESSES, `${unit.dir}\0${text}`, parse) : undefined;
  const address = withConstraint(written, terraform, text !== configured);
  return address && { address, range, text };
}

/** Where a unit's module can be read without fetching it: a local source, or else the working folder. */
export function moduleFolderOf({ source, workdir }: Location): string {
  return source?.address.kind === 'local' ? resolvePath(source.address.root, source.address.subdir) : workdir;
}

export interface WorkdirOptions {
  readonly unitDir: string;
  /** Defaults to the unit's `.terragrunt-cache`. */
  readonly downloadDir?: string;
  readonly source: SourceAddress;
}

/**
 * Where a unit's copy of its source's root goes, and the folder in it where the engine runs. The copy lies
 * two levels down, as Terragrunt's does, because configurations climb out of it with `../`.
 */
export function locateWorkdir({
  unitDir,
  downloadDir,
  source,
}: WorkdirOptions): Record<'root' | 'workdir', string> {
  const cache = resolvePath(unitDir, downloadDir ?? '.terragrunt-cache');
  const root = resolvePath(
    cache,
    `${nameInCache(cache, unitDir)}/${digest(withoutVersion(source, unitDir))}`,
  );
  return { root, workdir: resolvePath(root, source.subdir) };
}

/** A folder's name among others in a cache. It is relative, so that a saved plan is found after CI moves the checkout. */
export function nameInCache(cache: string, folder: string): string {
  const isChild =
    path.dirname(cache) === folder &&
    ignoreFsErrors(() => !lstatSync(cache, { throwIfNoEntry: false })?.isSymbolicLink());
  return `terrafold-${digest(isChild ? '..' : relativePath(realPath(cache), realPath(folder)))}`;
}

function withoutVersion(source: SourceAddress, unitDir: string): string {
  switch (source.kind) {
    case 'local':
      return relativePath(unitDir, source.root);
    case 'file':
      return relativePath(unitDir, source.file);
    case 'git':
    case 'http':
      return source.url.replace(/\?.*/, '').replace(/\/\/[^/]*@/, '//');
    case 'registry':
      return `tfr://${source.host ?? ''}/${source.module}`;
    case 's3':
      return `s3://${source.bucket}/${source.key}`;
  }
}
