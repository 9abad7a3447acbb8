import { type Dirent, readdirSync } from 'node:fs';
import path from 'node:path';
import type { AwsContext } from '../../cloud/aws/client.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { readHcl } from '../../hcl/syntax/read.ts';
import { Cache, Caches } from '../../support/cache.ts';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { ignoreFsErrors, readBytes, readText, statOf } from '../../support/fs/files.ts';
import { isWithin, resolvePath } from '../../support/fs/paths.ts';
import { treePath } from '../../support/fs/tree-path.ts';
import type { Log } from '../../support/log.ts';
import type { Processes } from '../../support/process/processes.ts';
import type { SourceFile } from '../../support/source.ts';
import type { CredentialOptions } from '../credentials/credentials.ts';
import type { Section } from '../schema/section.ts';
import { AssumedFiles } from './assumed-files.ts';
import type { Bindings } from './config-file.ts';
import { parseConfig } from '../schema/parse-config.ts';

/** In order of preference, for a folder that has both. */
export const CONFIG_NAMES = ['terragrunt.hcl.json', 'terragrunt.hcl'];

export const AUTOINCLUDE_NAME = 'terragrunt.autoinclude.hcl';

/** What an editor puts in place of the disk and of the strict parser. */
export interface EditorFiles {
  /** The texts of its open files. */
  readonly unsaved: ReadonlyMap<string, SourceFile>;
  /** As much of a config file as can be evaluated. */
  readonly parse: (source: SourceFile) => Body;
}

export interface LoaderOptions {
  readonly env: Environment;
  /** From `--feature`. */
  readonly features: ReadonlyMap<string, string>;
  /** From `--source`, or empty. */
  readonly sourceFlag: string;
  /** Replaces `terragrunt.hcl` as the name of a unit's file. */
  readonly configName?: string;
  /** Whether the search for units goes through links to folders. */
  readonly followsLinks?: boolean;
  /** From `--no-cas`. */
  readonly noCas?: boolean;
  /** From `--no-hooks`. */
  readonly noHooks?: boolean;
  /** Whether the experiment is on that gives an `engine` block its effect. */
  readonly wantsEnginePlugins?: boolean;
  readonly credentials?: CredentialOptions;
  /** Whether the engine is sure to need the environment's AWS profile to reach this backend. */
  readonly usesAwsProfile?: (remoteState: Section) => boolean;
  /** Has evaluation see the tree as it was before some folders moved: gives the place of a path today. */
  readonly placeToday?: (former: string) => string;
  readonly editor?: EditorFiles;
  readonly processes: Processes;
  readonly log: Log;
  /** Gets each `UnitConfig.warn`, again for every evaluation. */
  readonly warn?: (problem: Problem) => void;
}

const KINDS = new Cache<'file' | 'folder' | undefined>('until-files-change');
const CONFIG_PATHS = new Cache<string | undefined>('until-files-change');
const LISTED_AUTOINCLUDES = new Cache<boolean>('until-files-change');
const LISTINGS = new Cache<Dirent[]>('until-files-change');
const NAMES = new Cache<string[]>('until-files-change');
const TREE_PATHS = new Cache<string>('command');
const BODIES = new Cache<Body>('same-file');
const TEXTS = new Cache<string>('same-file');
const SOURCES = new Cache<SourceFile>('same-file');
// In front of those, so that a graph checks the identity of a shared file once, and not for each unit.
const CHECKED_BODIES = new Cache<Body>('until-files-change');
const CHECKED_TEXTS = new Cache<string>('until-files-change');

/** What all the units of one command share: syntax trees, file lookups and slow results. */
export class ConfigLoader {
  readonly caches = new Caches();
  readonly aws: AwsContext;
  /** The names of the file that makes a folder a unit in a search. */
  readonly unitNames: readonly string[];
  /** The names that `get_env` has been asked for. */
  readonly variablesRead = new Set<string>();
  readonly assumed = new AssumedFiles();

  constructor(
    readonly options: LoaderOptions,
    readonly bindings: Bindings,
  ) {
    this.unitNames = options.configName ? [options.configName] : CONFIG_NAMES;
    this.aws = { caches: this.caches, log: options.log, stopped: options.processes.stopped };
  }

  kindOf(target: string): 'file' | 'folder' | undefined {
    return this.caches.get(KINDS, target, () => {
      if (this.assumed.isRemoved(target)) return undefined;
      if (this.#unsaved(target)) return 'file';
      const stats = statOf(this.options.placeToday?.(target) ?? target);
      if (stats) return stats.isDirectory() ? 'folder' : 'file';
      if (this.unsavedFiles().some((file) => isWithin(target, file))) return 'folder';
      return this.assumed.kindOf(target);
    });
  }

  /** The same for every way into the tree, but not for two links inside it, which may mean two states. */
  identityOf(unitPath: string): string {
    return this.caches.get(TREE_PATHS, unitPath, () => treePath(unitPath));
  }

  /** The config file that a path means: the path itself, or the unit's file in that folder. */
  configAt(target: string): string | undefined {
    return this.caches.get(CONFIG_PATHS, target, () => {
      if (this.kindOf(target) !== 'folder') return this.kindOf(target) && target;
      return [...this.unitNames, ...CONFIG_NAMES]
        .map((name) => path.join(target, name))
        .find((file) => this.kindOf(file) === 'file');
    });
  }

  /** Spares the lookups for a unit that a search has found. */
  noteUnit(folder: string, configPath: string, hasAutoinclude: boolean): void {
    this.caches.get(CONFIG_PATHS, folder, () => configPath);
    this.caches.get(LISTED_AUTOINCLUDES, folder, () => hasAutoinclude);
  }

  autoincludeIn(folder: string): string | undefined {
    const { editor, placeToday } = this.options;
    const seesOnlyDisk = !editor && !placeToday && !this.assumed.kindOf(folder);
    if (seesOnlyDisk && !this.caches.get(LISTED_AUTOINCLUDES, folder, () => true)) return undefined;
    const file = path.join(folder, AUTOINCLUDE_NAME);
    return this.kindOf(file) === 'file' ? file : undefined;
  }

  /** The file that holds the text of this one. */
  originalOf(file: string): string {
    return this.assumed.originalOf(file) ?? this.options.placeToday?.(file) ?? file;
  }

  /** Where a path leads that a file in `dir` names. In a file that has moved, it is written for the new folder. */
  resolve(dir: string, written: string): string {
    const { placeToday } = this.options;
    const target = resolvePath(dir, written);
    if (!placeToday) return target;
    // As in "${get_terragrunt_dir()}/../root.hcl".
    const fromDir = written.startsWith(`${dir}/../`) ? written.slice(dir.length + 1) : written;
    const today = resolvePath(placeToday(dir), fromDir);
    return placeToday(target) === today ? target : today;
  }

  /** A config file's syntax tree, checked against the schema. */
  parse(configPath: string): Body {
    const file = this.originalOf(configPath);
    const { editor } = this.options;
    if (this.assumed.textOf(configPath) !== undefined)
      return this.caches.get(CHECKED_BODIES, configPath, () =>
        (editor?.parse ?? parseConfig)(this.readHcl(configPath)),
      );
    const body = this.caches.get(CHECKED_BODIES, file, () =>
      editor
        ? editor.parse(this.#source(file))
        : this.caches.get(BODIES, file, () => parseConfig(readHcl(file))),
    );
    return this.assumed.edited(configPath, body);
  }

  /** A file of HCL or JSON: config, tfvars or a module's code. It is the same object until the file changes. */
  readHcl(named: string): SourceFile {
    return this.assumed.sourceOf(named) ?? this.#source(this.originalOf(named));
  }

  readText(named: string): string {
    const file = this.originalOf(named);
    return (
      this.#unsaved(file)?.text ??
      this.caches.get(CHECKED_TEXTS, file, () =>
        this.caches.get(TEXTS, file, () => readText(this.#readable(file))),
      )
    );
  }

  readBytes(named: string): Buffer {
    const file = this.originalOf(named);
    const unsaved = this.#unsaved(file);
    return unsaved ? Buffer.from(unsaved.text) : readBytes(this.#readable(file));
  }

  /** What is on disk in a folder. Throws the system's error. */
  readonly list = (folder: string): Dirent[] =>
    this.caches.get(LISTINGS, folder, () => readdirSync(folder, { withFileTypes: true }));

  /** The names of what a folder holds, sorted. */
  namesIn(folder: string): string[] {
    return this.caches.get(NAMES, folder, () => {
      const unsaved = this.unsavedFiles()
        .filter((file) => file.startsWith(folder) && path.dirname(file) === folder)
        .map((file) => path.basename(file));
      const onDisk = ignoreFsErrors(() => this.list(folder))?.map(({ name }) => name) ?? [];
      return [...new Set([...onDisk, ...unsaved, ...this.assumed.namesIn(folder)])].sort();
    });
  }

  /** The files that an editor has open. Some may not be on disk yet. */
  unsavedFiles(): string[] {
    return [...(this.options.editor?.unsaved.keys() ?? [])];
  }

  /** Those of them that a search of the disk below a folder would miss. */
  newFilesBelow(folder: string): string[] {
    return this.unsavedFiles().filter((file) => isWithin(folder, file) && !statOf(file));
  }

  #source(file: string): SourceFile {
    return this.#unsaved(file) ?? this.caches.get(SOURCES, file, () => readHcl(this.#readable(file)));
  }

  /** An editor must not wait for a pipe, or take its own messages from /dev/stdin. */
  #readable(file: string): string {
    const stats = this.options.editor && statOf(file);
    if (!stats || stats.isFile() || stats.isDirectory()) return file;
    throw new Diagnostic({
      summary: `${file} is a pipe or a device, which only a run reads`,
      undecided: true,
    });
  }

  #unsaved(file: string): SourceFile | undefined {
    return this.options.editor?.unsaved.get(file);
  }
}
