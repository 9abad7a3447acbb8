import path from 'node:path';
import type { ConfigLoader } from '../config/load/loader.ts';
import { UnitConfig } from '../config/load/unit.ts';
import { everySetting, type Section } from '../config/schema/section.ts';
import { parseSource, type SourceAddress } from '../config/sources/address.ts';
import { parseArguments } from '../engine/command/arguments.ts';
import { deepMarks } from '../hcl/values/marks.ts';
import { isSequence, NULL } from '../hcl/values/value.ts';
import { blocksOf, isCode } from '../module/files.ts';
import { inspectModule, localSourceOf } from '../module/module.ts';
import { Cache } from '../support/cache.ts';
import { asFailure, ifValid, type Problem } from '../support/diagnostic.ts';
import { isDirectory } from '../support/fs/files.ts';
import { pathMatcher } from '../support/fs/glob.ts';
import { findFiles } from './discovery.ts';

/**
 * What a unit's config reads or names outside its own folder. Paths are absolute. What the module's code reads
 * is known only in a prepared working folder: see module/reads/.
 */
export interface ConfigReads {
  /** With those that it looks for and does not find. */
  readonly files: readonly string[];
  readonly globs: UnitConfig['globsRead'];
  /** The folders of its local source and of the local modules that are called, at any depth. */
  readonly modules: readonly string[];
  /** Set where these lists may lack something. */
  readonly whyIncomplete?: string;
  /** The errors in evaluating the unit. */
  readonly problems: readonly Problem[];
}

const LOCAL_MODULES = new Cache<readonly string[]>('until-files-change');
const FILES_BELOW = new Cache<string[]>('until-files-change');

const READS_A_FILE = /^(file.*|templatefile|read_.*|mark_(glob_)?as_read|sops_decrypt_file)$/;

/** Evaluates all of a unit's config, with no outputs, commands or cloud calls. */
export async function configReadsOf(original: UnitConfig): Promise<ConfigReads> {
  // A copy, so that the unknown results of skipped commands are not remembered for the run.
  const unit = new UnitConfig(original.loader, original.file.path, {
    ...original.context,
    skipsSlowCalls: true,
  });
  let whyIncomplete: string | undefined;
  const problems: Problem[] = [];
  unit.onUnknownCall = ({ name, args }, dir) => {
    if (!READS_A_FILE.test(name)) return;
    const location = args[0]?.value();
    if (location?.kind !== 'string' || name === 'fileset' || name === 'mark_glob_as_read')
      whyIncomplete ??= `the path given to ${name}() comes from a command, a cloud call or an output`;
    // Unknown variables keep a template from being opened.
    else if (name === 'templatefile') unit.filesRead.add(path.resolve(dir, location.value));
  };
  const attempt = <T>(read: (settings: Section) => T): Promise<T | undefined> =>
    unit.resolve(read).catch((error: unknown) => {
      const { message, problem } = asFailure(error);
      whyIncomplete ??= message;
      problems.push(problem);
      return undefined;
    });
  for (const file of (await attempt(unit.file.files)) ?? []) await attempt(() => file.evaluateLocals());
  for (const { section, name } of (await attempt((settings) => everySetting(settings))) ?? [])
    await attempt(() => deepMarks(section.value(name) ?? NULL));

  const source = await attempt((settings) => sourceOf(settings, unit.dir));
  if (source?.kind === 'file') unit.filesRead.add(source.file);
  const homes = source?.kind === 'local' ? [unit.dir, path.join(source.root, source.subdir)] : [unit.dir];
  const localModules = (folder: string): readonly string[] =>
    unit.loader.caches.get(LOCAL_MODULES, folder, () => inspectModule(folder).localModules);
  const calledFrom = (home: string): string[] => [
    ...localModules(home),
    ...calledInMemory(unit.loader, home).flatMap((folder) => [folder, ...localModules(folder)]),
  ];
  const called = (await attempt(() => homes.flatMap(calledFrom))) ?? [];
  const varFiles = ((await attempt(varFilesOf)) ?? []).flatMap((file) =>
    homes.map((home) => path.resolve(home, file)),
  );
  return {
    files: [...new Set([...unit.filesRead, ...varFiles])],
    globs: unit.globsRead,
    modules: [...new Set([...homes.slice(1), ...called])],
    whyIncomplete,
    problems,
  };
}

/** The files behind these reads. Of a module's files, it gives those that pass `inModule`. */
export function filesOf(
  { files, globs, modules }: ConfigReads,
  loader: ConfigLoader,
  inModule: (file: string) => boolean = () => true,
): string[] {
  const filesIn = (folder: string): string[] =>
    loader.caches.get(FILES_BELOW, folder, () => [
      ...(isDirectory(folder) ? findFiles(folder, () => true, { env: loader.options.env }) : []),
      ...loader.assumed.filesAt(folder),
    ]);
  // What `mark_glob_as_read` matches is among the files already.
  const listed = globs.flatMap(({ folder, pattern, matches }) =>
    matches ? [] : filesIn(folder).filter(pathMatcher(pattern, folder)),
  );
  return [...new Set([...files, ...listed, ...modules.flatMap(filesIn).filter(inModule)])];
}

/** The local modules that are called by code that a stack has generated only in memory. */
function calledInMemory(loader: ConfigLoader, folder: string): string[] {
  const code = loader.assumed.filesAt(folder).filter((file) => isCode(path.basename(file)));
  return code.flatMap((file) =>
    (ifValid(() => blocksOf(loader.readHcl(file), loader.caches)) ?? [])
      .flatMap((block) => localSourceOf(block) ?? [])
      .map((source) => path.resolve(path.dirname(file), source)),
  );
}

function sourceOf(settings: Section, dir: string): SourceAddress | undefined {
  const text = settings.block('terraform')?.string('source');
  return text ? parseSource(text, dir) : undefined;
}

function varFilesOf(settings: Section): string[] {
  return (settings.block('terraform')?.blocks('extra_arguments') ?? []).flatMap((block) => {
    const written = block.value('arguments');
    // An argument may well come from an output, which is unknown here.
    const items = written && isSequence(written) ? written.items : [];
    const flags = parseArguments(items.map((item) => (item.kind === 'string' ? item.value : '')));
    return [
      ...(block.strings('required_var_files') ?? []),
      ...(block.strings('optional_var_files') ?? []),
      ...flags.flatMap(({ flag, value }) => (flag === 'var-file' && value ? value : [])),
    ];
  });
}
