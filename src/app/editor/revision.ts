import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { dependenciesOf } from '../../config/dependencies/edges.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { settle } from '../../support/suspend.ts';
import { type CheckedUnit, checkHalfTyped } from './checked-unit.ts';
import type { EdgeChange } from './edge-text.ts';
import type { Offline } from './offline.ts';
import { type IncludedPart, includedPart, mayLeadTo } from './shared-includes.ts';
import type { UnitIndex } from './unit-index.ts';
import type { UnitList } from './unit-list.ts';

/** What has been evaluated between two edits. All of it goes with the next. */
export class Revision {
  isOutdated = false;
  readonly #units = new Map<string, UnitConfig>();
  readonly #checks = new Map<string, Promise<CheckedUnit>>();

  constructor(
    readonly root: string,
    readonly loader: ConfigLoader,
    readonly index: UnitIndex,
    private readonly offline: Offline,
  ) {}

  unitAt(configPath: string): UnitConfig {
    return remember(
      this.#units,
      configPath,
      () => new UnitConfig(this.loader, configPath, this.offline.context),
    );
  }

  /** Checks units and renews their entries in the index, until an edit comes. Requests get in after each. */
  async check(paths: Iterable<string>, list: UnitList): Promise<Map<string, CheckedUnit>> {
    const checked = new Map<string, CheckedUnit>();
    for (const configPath of paths) {
      if (checked.size > 0 && !this.#checks.has(configPath)) await setImmediate();
      if (this.isOutdated) break;
      checked.set(configPath, await remember(this.#checks, configPath, () => this.#check(configPath, list)));
    }
    return checked;
  }

  /** Whether a unit depends on one in these folders. It evaluates no more of the unit than the edits may have changed. */
  async dependsOn(configPath: string, folders: ReadonlySet<string>): Promise<boolean> {
    const links = this.index.linksOf(configPath);
    const changes = this.index.edgeChangesOf(configPath);
    if (links && changes?.size === 0)
      return links.edges.some(({ to }) => to !== path.dirname(configPath) && folders.has(to));
    const leadsThere = (named: string): boolean => [...folders].some((folder) => mayLeadTo(named, folder));
    if (changes && links?.named?.some(leadsThere) === false) {
      const part = await this.#includedPart(configPath, changes);
      if (part && !part.named.some(leadsThere)) return false;
    }
    const { targets } = await dependenciesOf(this.unitAt(configPath));
    return targets.some(
      (target) => target.configPath !== configPath && folders.has(path.dirname(target.configPath)),
    );
  }

  /** The same for whether it uses a config file. */
  async usesConfig(configPath: string, file: string): Promise<boolean> {
    const links = this.index.linksOf(configPath);
    const changes = this.index.edgeChangesOf(configPath);
    const used = links?.files.has(file) ?? false;
    if (this.index.knowsUseOf(file, configPath) || changes?.size === 0) return used;
    if (changes && links?.named) {
      if ([...changes.values()].every((change) => change === 'dependencies')) return used;
      const part = await this.#includedPart(configPath, changes);
      if (part?.opened.includes(file)) return true;
      if (part && !used) return false;
    }
    const unit = this.unitAt(configPath);
    // Looking for dependencies opens every config file that the unit reads.
    await dependenciesOf(unit);
    return [configPath, ...unit.filesRead].some((read) => this.loader.originalOf(read) === file);
  }

  #includedPart(
    configPath: string,
    changes: ReadonlyMap<string, EdgeChange>,
  ): Promise<IncludedPart | undefined> {
    const unit = new UnitConfig(this.loader, configPath, this.offline.context);
    return settle(() => ifValid(() => includedPart(unit, changes)));
  }

  async #check(configPath: string, list: UnitList): Promise<CheckedUnit> {
    const checked = await checkHalfTyped(this.unitAt(configPath), list, this.offline.code);
    if (!this.isOutdated) this.index.record(configPath, checked.links);
    return checked;
  }
}
