import { readdirSync } from 'node:fs';
import path from 'node:path';
import { AUTOINCLUDE_NAME, type ConfigLoader, CONFIG_NAMES } from '../../config/load/loader.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import { expressionsIn, references } from '../../hcl/syntax/walk.ts';
import { ifValid, orElse } from '../../support/diagnostic.ts';
import { isFile, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { settle } from '../../support/suspend.ts';
import type { Context } from '../model/context.ts';
import { REGION } from '../model/meanings.ts';
import { argumentOf, groupedBy, stringIn } from '../model/syntax.ts';
import { privateAmong } from '../read/git.ts';
import { FAILS, loaderWith, type Digests, openUnit, rendered } from './render.ts';

export interface FoundUnit {
  readonly file: string;
  readonly config: UnitConfig;
  readonly rendered: Digests;
}

export interface UnitSet {
  readonly name: string;
  readonly units: readonly FoundUnit[];
}

interface Found {
  /** Every unit below the working folder, in a set or not. */
  readonly all: readonly FoundUnit[];
  readonly sets: readonly UnitSet[];
  /** By file: why a copy is not touched. */
  readonly leftOut: ReadonlyMap<string, string>;
}

/** Whole names only, so that `devices` and `products` are components. */
const ENVIRONMENT =
  /^(dev(elop(ment)?)?|sandbox|test(ing)?|qa|uat|sta?g(e|ing)?|(pre|non)-?prod|pro?d|production|live|env(ironment)?s?)([-_]?\d+)?$/i;

function configsBelow(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const each = path.join(folder, entry.name);
    if (entry.isDirectory()) return /^\.|^node_modules$/.test(entry.name) ? [] : configsBelow(each);
    return [...CONFIG_NAMES, STACK_NAME].includes(entry.name) ? each : [];
  });
}

/** Units are copies when they run the same module, and have the same name once environments and regions are left out. */
export async function findSets(context: Context, isWanted: (dir: string) => boolean): Promise<Found> {
  const { root } = context;
  const files = configsBelow(root);
  const loader = loaderWith(context);
  const all: FoundUnit[] = [];
  const ofStacks: string[] = [];
  for (const file of files) {
    if (path.basename(file) === STACK_NAME) ofStacks.push(...(await foldersOfStack(loader, file)));
    else {
      const config = openUnit(loader, file);
      all.push({ file, config, rendered: await rendered(config) });
    }
  }
  const candidates = all.filter(
    ({ config: { dir } }) => dir !== root && isWanted(dir) && !ofStacks.some((each) => isWithin(each, dir)),
  );
  const named = [...groupedBy(candidates, ({ config }) => nameOf(root, config.dir))].filter(
    ([, units]) => units.length > 1,
  );
  const copies = named.flatMap(([, units]) => units.map(({ file }) => file));
  const privateFiles = copies.length > 0 ? await privateAmong(context, copies) : new Set<string>();
  const readers = new Map<string, string>();
  for (const { file, config } of all) {
    for (const read of config.filesRead) readers.set(realPath(read), file);
    if (realPath(file) !== file) readers.set(realPath(file), file);
  }

  const leftOut = new Map<string, string>();
  const sets: UnitSet[] = [];
  for (const [name, units] of named) {
    const modules = new Map<FoundUnit, string>();
    for (const unit of units) {
      const reader = readers.get(unit.file);
      const why = reader
        ? `${relativePath(root, reader)} includes, reads or links to it`
        : privateFiles.has(unit.file)
          ? 'it is private, and must not be copied into another file'
          : obstacleIn(unit);
      if (why) leftOut.set(unit.file, why);
      else modules.set(unit, await moduleOf(unit.config));
    }
    for (const [module, alike] of groupedBy(modules.keys(), (unit) => modules.get(unit) ?? ''))
      if (alike.length > 1) sets.push({ name: name || path.basename(module, '.git') || 'app', units: alike });
  }
  return { all, sets, leftOut };
}

const nameOf = (root: string, dir: string): string =>
  relativePath(root, dir)
    .split('/')
    .findLast((name) => !ENVIRONMENT.test(name) && !REGION.test(name)) ?? '';

/** The source without its version. Empty for a unit that has none, or none that can be worked out. */
async function moduleOf(config: UnitConfig): Promise<string> {
  const source = await config.resolveIfValid((settings) => settings.block('terraform')?.string('source'));
  const [address = ''] = (source ?? '').split('?');
  return /^[./]/.test(address) ? path.resolve(config.dir, address) : address;
}

function obstacleIn({ file, config, rendered }: FoundUnit): string | undefined {
  if (file.endsWith('.json')) return 'it is JSON';
  if (realPath(file) !== file) return 'it is a link';
  if (isFile(path.join(config.dir, AUTOINCLUDE_NAME))) return `it has a ${AUTOINCLUDE_NAME}`;
  const body = ifValid(() => config.file.body);
  if (
    body &&
    expressionsIn(body)
      .flatMap(references)
      .some(({ root }) => root === 'values')
  )
    return 'it takes its values from a stack';
  const [failing] = [...rendered].find(([, digest]) => digest === FAILS) ?? [];
  if (failing) return `${failing} cannot be evaluated, and "terrafold check" says why`;
  if (body?.range.file.text.includes('\uFFFD')) return 'a comment in it is not UTF-8';
  return undefined;
}

/** What a stack copies, and where it puts the copies that are not in a hidden folder. */
function foldersOfStack(loader: ConfigLoader, file: string): Promise<string[]> {
  const { dir, file: stack } = openUnit(loader, file);
  const folders = (): string[] =>
    stack.body.blocks
      .filter(({ type }) => type === 'unit' || type === 'stack')
      .flatMap(({ body }) => [
        argumentOf(body, 'source'),
        body.attributes.has('no_dot_terragrunt_stack') && argumentOf(body, 'path'),
      ])
      .flatMap((each) => (each ? path.resolve(dir, stringIn(stack.evaluate(each)) ?? '.') : []));
  return orElse([dir], settle(folders));
}
