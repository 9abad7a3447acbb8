import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf } from '../../check/code/unit-code.ts';
import type { Finding } from '../../check/finding.ts';
import { createLoader } from '../../config/create-loader.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { recoveredConfig, recoveredSyntax } from '../../config/recovery.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import type { ModuleInterface } from '../../module/interface.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { Processes } from '../../support/process/processes.ts';
import type { SourceFile } from '../../support/source.ts';
import { settle } from '../../support/suspend.ts';
import type { ProjectRequest } from '../request.ts';
import { edgeChange } from './edge-text.ts';
import { findingsIn } from './file-findings.ts';
import { type Offline, offline } from './offline.ts';
import { Revision } from './revision.ts';
import { FEW_UNITS, UnitIndex } from './unit-index.ts';
import { UnitList } from './unit-list.ts';

/**
 * A tree as an editor sees it, with unsaved text in place of the disk. Paths are absolute. A `UnitConfig` from here
 * holds until the next edit, and evaluates only what is asked of it: do that inside `unit.resolve`.
 */
export class EditorProject {
  readonly loader: ConfigLoader;
  readonly #offline: Offline;
  readonly #unsaved = new Map<string, SourceFile>();
  readonly #index = new UnitIndex();
  /** By file, what its last whole list said, and a unit's folder for each. An early list keeps them from flickering. */
  readonly #flagged = new Map<string, ReadonlyMap<string, string | undefined>>();
  #revision: Revision;
  /** Undefined while it has to be found again. */
  #list: UnitList | undefined;
  #lastList: UnitList | undefined;
  /** The files whose edits `#list` has yet to take in. */
  readonly #unlisted = new Set<string>();
  #listing: Promise<void> | undefined;

  constructor(
    readonly root: string,
    env: Environment,
    request: ProjectRequest = {},
  ) {
    const { config = {} } = request;
    this.#offline = offline(request);
    // Nothing here asks for a process, and one that has been stopped would start none.
    const processes = new Processes();
    processes.stop('SIGHUP');
    this.loader = createLoader({
      env,
      features: config.features ?? new Map(),
      sourceFlag: config.source ?? '',
      configName: config.file && path.basename(config.file),
      followsLinks: config.followsLinks,
      editor: { unsaved: this.#unsaved, parse: (source) => recoveredConfig(source).body },
      processes,
      log: () => undefined,
    });
    this.#revision = new Revision(root, this.loader, this.#index, this.#offline);
  }

  setText(file: string, text: string): void {
    const before = this.sourceOf(file);
    const isOpening = !this.#unsaved.has(file);
    this.#unsaved.set(file, before?.text === text ? before : { path: file, text });
    this.#startRevision();
    // Not every editor tells of the files that come on disk.
    if (!before || (isOpening && this.#list?.lacks(file))) this.#cameOrWent(file);
    else if (before.text !== text) this.#edited(file, before);
  }

  /** The file on disk counts again. */
  dropText(file: string): void {
    const before = this.#unsaved.get(file);
    this.#unsaved.delete(file);
    this.#flagged.delete(file);
    this.#startRevision();
    const saved = this.sourceOf(file);
    if (!saved) this.#cameOrWent(file);
    else if (saved.text !== before?.text) this.#edited(file, before);
  }

  /** These files or folders were written, created or deleted on disk. */
  filesChanged(paths: readonly string[]): void {
    this.#startRevision();
    for (const target of paths) {
      if (!this.#unsaved.has(target)) this.#cameOrWent(target);
      else if (this.#list?.dependsOnSaving(target)) this.#list = undefined;
    }
  }

  /** Undefined if the file cannot be read. */
  sourceOf(file: string): SourceFile | undefined {
    return ifValid(() => this.loader.readHcl(file));
  }

  /** As much of the file as parses. For a config file, these are the nodes that its units evaluate. */
  syntaxOf(file: string): Body | undefined {
    const source = this.sourceOf(file);
    return source && recoveredSyntax(source).body;
  }

  /** The unit with this config file, such as the target of a dependency. */
  unitAt(configPath: string): UnitConfig {
    return this.#revision.unitAt(configPath);
  }

  /** The file's own unit or stack, or each that includes it, reads it or has it in its module. */
  async unitsOf(file: string): Promise<UnitConfig[]> {
    const list = await this.#listed();
    if (list.paths.includes(file)) return [this.unitAt(file)];
    const stacks = list.stacksUsing(file);
    if (isStackFile(file)) return (stacks.length > 0 ? stacks : [file]).map((stack) => this.unitAt(stack));
    const units = await this.#unitsWhere(async (unit, revision) => {
      if (stacks.length > 0 && list.stackFilesOf(path.dirname(unit)).includes(file)) return true;
      if (/\.hcl(\.json)?$/.test(file)) return revision.usesConfig(unit, file);
      if (!this.#index.knowsUseOf(file, unit)) await revision.check([unit], list);
      return this.#index.usersOf(file, [unit]).length > 0;
    });
    return [...stacks.map((stack) => this.unitAt(stack)), ...units];
  }

  /** The units that depend on one of those with these config files. */
  dependentsOf(configPaths: readonly string[]): Promise<UnitConfig[]> {
    const folders = new Set(configPaths.map((file) => path.dirname(file)));
    return this.#unitsWhere((unit, revision) => revision.dependsOn(unit, folders));
  }

  /** Undefined if the unit's code is unknown, has a syntax error, or is remote and not yet fetched. */
  moduleOf(unit: UnitConfig): Promise<ModuleInterface | undefined> {
    return settle(() => codeOf(unit, this.#offline.code).known?.module);
  }

  /**
   * The findings that lie in a file. Each list replaces the one before: where many units are to be checked, an
   * early one comes first. An edit ends the series, so ask again for every open file after each.
   */
  async *findingsOf(file: string): AsyncGenerator<Finding[]> {
    const revision = this.#revision;
    const list = await this.#listed();
    const users = (): string[] =>
      list.paths.includes(file) ? [file] : this.#index.usersOf(file, list.paths);
    const flagged = this.#flagged.get(file);
    const known = users();
    const flaggedUnits = new Set([...(flagged?.values() ?? [])].slice(0, FEW_UNITS));
    const first = known.filter((unit) => flaggedUnits.has(path.dirname(unit)));
    const early = new Set([...first, ...known].slice(0, first.length + FEW_UNITS));
    // Steady typing must not keep the index from ever being whole.
    const unseen = list.paths.filter((unit) => !this.#index.linksOf(unit));
    const rest = new Set([...unseen, ...known, ...this.#index.staleAmong(list.paths)]);

    if (rest.size > early.size + FEW_UNITS) {
      const findings = await findingsIn(file, await revision.check(early, list), revision, list);
      if (revision.isOutdated) return;
      // A unit that is yet to be checked may take a new input of a shared file.
      const isSure = ({ rule, problem }: Finding): boolean =>
        rule !== 'unused-input' || known.length === early.size || flagged?.has(problem.summary) === true;
      yield findings.filter(isSure);
      await setImmediate();
    }
    await revision.check(rest, list);
    if (revision.isOutdated) return;
    const findings = await findingsIn(file, await revision.check(users(), list), revision, list);
    if (revision.isOutdated) return;
    this.#flagged.set(file, new Map(findings.map(({ problem, units }) => [problem.summary, units[0]])));
    yield findings;
  }

  /** Starts again if an edit comes before the end. */
  async #unitsWhere(
    test: (configPath: string, revision: Revision) => Promise<boolean>,
  ): Promise<UnitConfig[]> {
    const revision = this.#revision;
    const found: UnitConfig[] = [];
    for (const unit of (await this.#listed()).paths) {
      if (await test(unit, revision)) found.push(revision.unitAt(unit));
      if (revision.isOutdated) return this.#unitsWhere(test);
    }
    return found;
  }

  /** Syntax trees stay, and are checked against the disk when next used. */
  #startRevision(): void {
    this.#revision.isOutdated = true;
    this.#revision = new Revision(this.root, this.loader, this.#index, this.#offline);
    this.loader.caches.startOver();
  }

  #edited(file: string, before: SourceFile | undefined): void {
    const now = file.endsWith('.hcl') ? this.sourceOf(file) : undefined;
    this.#index.edited(file, before && now ? edgeChange(before, now) : 'reads');
    if (this.#list?.dependsOnTextOf(file)) this.#unlisted.add(file);
  }

  #cameOrWent(target: string): void {
    this.#index.markAllStale();
    if (this.#list?.dependsOn(target)) this.#list = undefined;
  }

  /** One search at a time, since it changes what the loader sees. */
  async #listed(): Promise<UnitList> {
    while (!this.#list || this.#unlisted.size > 0)
      await (this.#listing ??= this.#search().finally(() => (this.#listing = undefined)));
    return this.#list;
  }

  async #search(): Promise<void> {
    const revision = this.#revision;
    const { context } = this.#offline;
    this.#lastList = await (this.#list?.afterEdits(this.#unlisted, context) ??
      UnitList.find(this.loader, context, this.root, this.#lastList));
    if (revision.isOutdated) return;
    this.#list = this.#lastList;
    this.#unlisted.clear();
    this.#index.listed(new Set(this.#list.paths));
  }
}
