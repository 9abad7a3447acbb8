import path from 'node:path';
import type { InputUse } from '../../check/variables/unused.ts';
import type { Edge } from '../../graph/graph.ts';
import { remember } from '../../support/memo.ts';
import type { LocatedUser } from '../../workdir/states/shared.ts';
import { type EdgeChange, widerOf } from './edge-text.ts';

/** What a unit's last check showed of its place in the tree. */
export interface UnitLinks {
  /** Its config files, and all else that it reads. */
  readonly files: ReadonlySet<string>;
  /** From `plainIncludesOf`. */
  readonly plainIncludes: readonly string[];
  /** From `pathsNamedIn`. */
  readonly named: readonly string[] | undefined;
  /** A dependency's path leads to no unit, which may change with a stack that it does not read. */
  readonly lacksDependency: boolean;
  /** Where its module's code and automatic var files are. */
  readonly folders: readonly string[];
  readonly edges: readonly Edge[];
  readonly stateUser?: LocatedUser;
  /** Only the inputs that it takes, as the others would keep its evaluation in memory. */
  readonly inputs: InputUse;
}

/** So many units are checked in a moment. An answer does not wait for more, if it can do without. */
export const FEW_UNITS = 10;

const ENGINE_FILE = /\.(tf|tofu|tfvars)(\.json)?$/;

/** What has happened to a unit since its entry was made. */
interface Staleness {
  /** The edited files that it reads. `undefined` stands for a change on disk. */
  readonly causes: Set<string | undefined>;
  /** Undefined once there is a cause other than a plain include. */
  changes: Map<string, EdgeChange> | undefined;
}

/**
 * The links of each unit, by config path. An edit only marks an entry as stale, since some questions can still be
 * answered from it, and need not wait for every unit that shares the file to be checked again.
 */
export class UnitIndex {
  readonly #links = new Map<string, UnitLinks>();
  readonly #stale = new Map<string, Staleness>();

  linksOf(configPath: string): UnitLinks | undefined {
    return this.#links.get(configPath);
  }

  record(configPath: string, links: UnitLinks): void {
    this.#links.set(configPath, links);
    this.#stale.delete(configPath);
  }

  /** Those of the units that were last seen to use the file. */
  usersOf(file: string, units: readonly string[]): string[] {
    const folder = ENGINE_FILE.test(file) ? path.dirname(file) : '';
    return units.filter((unit) => {
      const links = this.#links.get(unit);
      return links && (links.files.has(file) || links.folders.includes(folder));
    });
  }

  /** Those of the units that have no entry, or a stale one. */
  staleAmong(units: readonly string[]): string[] {
    return units.filter((unit) => this.#stale.has(unit) || !this.#links.has(unit));
  }

  /** Whether the unit's entry tells if it uses the file. An edit to a file does not change who uses that file. */
  knowsUseOf(file: string, unit: string): boolean {
    return (
      this.#links.has(unit) && [...(this.#stale.get(unit)?.causes ?? [])].every((cause) => cause === file)
    );
  }

  /** By plain include, all that may have moved the unit's edges since its entry. Undefined if anything may have. */
  edgeChangesOf(unit: string): ReadonlyMap<string, EdgeChange> | undefined {
    return this.#links.has(unit) && !this.#stale.has(unit) ? new Map() : this.#stale.get(unit)?.changes;
  }

  edited(file: string, change: EdgeChange | undefined): void {
    for (const unit of this.usersOf(file, [...this.#links.keys()])) {
      const staleness = remember(this.#stale, unit, (): Staleness => ({
        causes: new Set(),
        changes: new Map(),
      }));
      const links = this.#links.get(unit);
      // A module's code has no say in a unit's links.
      if (!links?.files.has(file)) continue;
      staleness.causes.add(file);
      if (!links.plainIncludes.includes(file)) staleness.changes = undefined;
      else if (change) staleness.changes?.set(file, widerOf(change, staleness.changes.get(file)));
    }
  }

  /** Any unit may have looked for a file that has come or gone. */
  markAllStale(): void {
    for (const unit of this.#links.keys()) this.#distrust(unit);
  }

  /** These are now the units of the tree. */
  listed(units: ReadonlySet<string>): void {
    for (const [unit, { lacksDependency }] of this.#links) {
      if (lacksDependency) this.#distrust(unit);
      if (units.has(unit)) continue;
      this.#links.delete(unit);
      this.#stale.delete(unit);
    }
  }

  #distrust(unit: string): void {
    this.#stale.set(unit, { causes: new Set([undefined]), changes: undefined });
  }
}
