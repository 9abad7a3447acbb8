import path from 'node:path';
import { isMissingUnit } from '../../config/dependencies/dependency.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { isStackFile, STACK_NAME } from '../../config/schema/stack-schema.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { ancestorsOf, isWithin } from '../../support/fs/paths.ts';
import { type CheckedStacks, checkExpanded, type ExpandedStacks } from '../check/stacks.ts';
import { bodiesOf, isBroken, isHalfTyped } from './false-alarms.ts';
import { type ListedFolder, listFolder, overlaid } from './listed-folder.ts';

const liesIn = (folders: ReadonlySet<string>, target: string): boolean =>
  folders.size > 0 && ancestorsOf(target).some((folder) => folders.has(folder));

interface Listings {
  readonly whole: ListedFolder;
  /** The folders that were listed again since, after edits to their stacks. */
  readonly inner: readonly ListedFolder[];
}

interface Found extends Listings {
  readonly expanded: ExpandedStacks;
  readonly paths: readonly string[];
  readonly stacks: CheckedStacks;
  /** The stack that declares each generated folder. */
  readonly owners: ReadonlyMap<string, UnitConfig>;
  /** The generated folders whose files or values are not known: their source is remote, or their block half typed. */
  readonly unknownParts: ReadonlySet<string>;
  /** The folders of the stacks that may declare more than was found. */
  readonly brokenStacks: ReadonlySet<string>;
  /** The folders that look like units and are none, such as templates. */
  readonly dormant: ReadonlySet<string>;
}

/** The units below a folder, with those that its stacks declare. Most edits leave it true. */
export class UnitList {
  /** Their config paths, sorted. */
  readonly paths: readonly string[];
  readonly stacks: CheckedStacks;

  private constructor(
    private readonly loader: ConfigLoader,
    private readonly found: Found,
  ) {
    this.paths = found.paths;
    this.stacks = found.stacks;
  }

  static async find(
    loader: ConfigLoader,
    context: UnitContext,
    root: string,
    last?: UnitList,
  ): Promise<UnitList> {
    return UnitList.#of(loader, { whole: await listFolder(loader, context, root), inner: [] }, last);
  }

  /** The list after edits to these files. Only the folders of the stacks that may use them are listed again. */
  async afterEdits(files: ReadonlySet<string>, context: UnitContext): Promise<UnitList> {
    const { loader, found } = this;
    const { whole, expanded } = found;
    const edited = expanded.stacks.filter((stack) => this.#filesOf(stack).some((file) => files.has(file)));
    const dirs = [...edited.map(({ dir }) => dir), ...found.brokenStacks];
    const folders = new Set(dirs.map((dir) => this.#outermostConfigFolder(dir)));
    const readsFromOutside = ({ dir, filesRead }: UnitConfig): boolean =>
      !liesIn(folders, dir) && [...filesRead].some((file) => liesIn(folders, file));
    if (folders.has(whole.folder) || expanded.stacks.some(readsFromOutside))
      return UnitList.find(loader, context, whole.folder, this);
    const inner = found.inner.filter(({ folder }) => !liesIn(folders, folder));
    for (const folder of folders) inner.push(await listFolder(loader, context, folder));
    return UnitList.#of(loader, { whole, inner }, this);
  }

  /** A stack above may have generated this one, and a unit file above may be the root file of its units. */
  #outermostConfigFolder(dir: string): string {
    const { loader, found } = this;
    const holdsConfig = (folder: string): boolean =>
      isWithin(found.whole.folder, folder) &&
      [STACK_NAME, ...loader.unitNames].some((name) => loader.kindOf(path.join(folder, name)));
    return ancestorsOf(dir).findLast(holdsConfig) ?? found.whole.folder;
  }

  static async #of(loader: ConfigLoader, listings: Listings, last: UnitList | undefined): Promise<UnitList> {
    const { folder, expanded, unitFiles } = overlaid(listings.whole, listings.inner);
    const stacks = await checkExpanded({ cwd: folder, log: loader.options.log }, expanded);
    const brokenStacks = new Set(expanded.failures.keys());
    for (const stack of expanded.stacks) if (bodiesOf(stack).some(isBroken)) brokenStacks.add(stack.dir);
    const owners = new Map<string, UnitConfig>();
    const unknownParts = new Set<string>();
    for (const [{ source, dir, values, block }, { unit }] of expanded.parts) {
      owners.set(dir, unit);
      if (source.kind !== 'local' || values?.kind === 'unknown' || isHalfTyped(block.range, bodiesOf(unit)))
        unknownParts.add(dir);
    }
    // A stack file that is being typed has not given up its templates.
    const wasDormant = (dir: string): boolean =>
      brokenStacks.size > 0 && !owners.has(dir) && last?.found.dormant.has(dir) === true;
    const dormant = new Set<string>();
    const paths: string[] = [];
    for (const file of unitFiles) {
      const dir = path.dirname(file);
      if (!stacks.isLive(dir) || wasDormant(dir)) dormant.add(dir);
      else if (!liesIn(unknownParts, dir)) paths.push(file);
    }
    return new UnitList(loader, {
      ...listings,
      expanded,
      paths,
      stacks,
      owners,
      unknownParts,
      brokenStacks,
      dormant,
    });
  }

  /** Whether a problem is the lack of a unit that a stack may well generate. */
  mayBeGenerated(problem: Problem): boolean {
    return (
      isMissingUnit(problem) &&
      (liesIn(this.found.unknownParts, problem.target) || liesIn(this.found.brokenStacks, problem.target))
    );
  }

  /** Whether the tree may have units that are not listed. */
  get isPartial(): boolean {
    return this.found.unknownParts.size + this.found.brokenStacks.size > 0;
  }

  /** The files that decide the values of a unit in a stack. */
  stackFilesOf(dir: string): string[] {
    if (this.found.owners.size === 0) return [];
    return ancestorsOf(dir).flatMap((folder) => this.#filesOf(this.found.owners.get(folder)));
  }

  /** The paths of the stacks that come from this file, or read it. */
  stacksUsing(file: string): string[] {
    return this.found.expanded.stacks
      .filter((stack) => this.#filesOf(stack).includes(file))
      .map((stack) => stack.file.path);
  }

  /** Whether this file may be that of a unit or stack which the search did not meet. */
  lacks(file: string): boolean {
    if (this.found.dormant.has(path.dirname(file))) return false;
    if (isStackFile(file)) return this.stacksUsing(file).length === 0;
    return this.loader.unitNames.includes(path.basename(file)) && !this.paths.includes(file);
  }

  /** Whether other text in this file may give other units or values. */
  dependsOnTextOf(file: string): boolean {
    // What a failed stack has read is not known.
    const mayBeRead = this.found.brokenStacks.size > 0 && !this.paths.includes(file);
    return isStackFile(file) || mayBeRead || this.stacksUsing(file).length > 0;
  }

  /** The same for saving a file that is open. A stack copies only what its template has on disk. */
  dependsOnSaving(file: string): boolean {
    return !this.stacks.isLive(path.dirname(file));
  }

  /** The same for a file or folder that may have been created, written or deleted. */
  dependsOn(target: string): boolean {
    const kind = this.loader.kindOf(target);
    // A stack may have looked for any file.
    if (kind === 'folder' || this.found.owners.size > 0 || this.dependsOnTextOf(target)) return true;
    if (!kind) return this.paths.some((unit) => isWithin(target, unit));
    if (!this.loader.unitNames.includes(path.basename(target))) return false;
    // A unit that another includes from below is a root file.
    const isAbove = (unit: string): boolean => unit !== target && isWithin(path.dirname(unit), target);
    return !this.paths.includes(target) || this.paths.some(isAbove);
  }

  #filesOf(stack: UnitConfig | undefined): string[] {
    return stack ? [stack.file.path, ...stack.filesRead].map((file) => this.loader.originalOf(file)) : [];
  }
}
