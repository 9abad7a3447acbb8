import { existsSync } from 'node:fs';
import path from 'node:path';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { abridge } from '../../report/text.ts';
import { orElse } from '../../support/diagnostic.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { wantedBy } from '../read/left-out.ts';
import { confirmIncludes, isIncluder, regroupUnits } from './chosen.ts';
import type { Choices } from '../model/choices.ts';
import type { Context, Request } from '../model/context.ts';
import { freeName, groupedBy, withUnixLines } from '../model/syntax.ts';
import { askGit } from '../read/git.ts';
import { type SharedPieces, choose, type UnitCopy } from './choose.ts';
import { findSets, type FoundUnit, type UnitSet } from './find.ts';
import { FOLDER, whyDone } from './done.ts';
import { formulasOf } from './formulas.ts';
import { piecesOf } from './pieces.ts';
import { differences, loaderWith, openUnit, rendered } from './render.ts';
import { withNamedInclude } from './rewrite.ts';
import { sharedText, unitText } from './texts.ts';

export interface SharedSet extends UnitSet {
  readonly file: string;
  readonly choice: SharedPieces;
  /** The shared file and each unit's. */
  readonly texts: ReadonlyMap<string, string>;
}

export interface Sharing {
  readonly sets: readonly SharedSet[];
  readonly leftOut: readonly { readonly files: readonly string[]; readonly why: string }[];
  /** Of every unit below the working folder. */
  readonly configs: readonly FoundUnit['config'][];
}

export const linesIn = (text: string): number => text.trimEnd().split('\n').length;
export const originalOf = ({ config }: FoundUnit): string => config.file.body.range.file.text;

/** Works out and proves, in memory, what copied `terragrunt.hcl` files can take from one included file. */
export async function shareUnits(context: Context, request: Request, choices?: Choices): Promise<Sharing> {
  const isWanted = wantedBy(context.root, request);
  const found = await findSets(context, choices ? (dir) => isIncluder(choices, dir) : isWanted);
  const leftOut = [...found.leftOut].map(([file, why]) => ({ files: [file], why }));
  const sets: SharedSet[] = [];
  for (const set of choices ? regroupUnits(context.root, found.sets, choices) : found.sets) {
    const reasons = new Map(set.units.map((unit) => [unit, whyDone(context.root, unit, set)]));
    for (const [why, done] of groupedBy(set.units, (unit) => reasons.get(unit)))
      if (why) leftOut.push({ files: done.map(({ file }) => file), why });
    const units = set.units.filter((unit) => !reasons.get(unit));
    if (units.length === 1)
      leftOut.push({ files: units.map(({ file }) => file), why: 'no copy of it is left' });
    if (units.length < 2) continue;
    const result = await share(context, { ...set, units }, found.all, sets);
    if (typeof result === 'string') leftOut.push({ files: units.map(({ file }) => file), why: result });
    else sets.push(result);
  }
  const configs = found.all.map(({ config }) => config);
  if (choices) confirmIncludes(context.root, choices, { sets, leftOut, configs });
  return { sets, leftOut, configs };
}

/** The proven result, or why there is none. */
async function share(
  context: Context,
  set: UnitSet,
  all: readonly FoundUnit[],
  earlier: readonly SharedSet[],
): Promise<SharedSet | string> {
  const file = placeFor(context.root, set, earlier);
  let failure = '';
  // A template may hold paths of its own, which only the proof finds. Then all paths stay where they are.
  for (const movesPaths of [true, false]) {
    const draft = draftOf(set, file, movesPaths);
    const saved = sum(set.units.map(originalOf)) - sum([...draft.texts.values()]);
    if (saved <= 0) return failure || 'a shared file would not make them shorter';
    const changed = await disprove(context, draft, all, earlier);
    if (changed) failure = changed;
    else if ((await askGit(context, [file])).ignored.has(file))
      return `git would ignore ${relativePath(context.root, file)}`;
    else return draft;
  }
  return failure;
}

const sum = (texts: readonly string[]): number => texts.reduce((total, text) => total + linesIn(text), 0);

/** Beside the file that the units already include, or else in the folder above them all. */
function placeFor(root: string, { name, units }: UnitSet, earlier: readonly SharedSet[]): string {
  const aboveEach = units.map(({ config }) => ancestorsOf(path.dirname(config.dir)));
  const common = (aboveEach[0] ?? []).filter(
    (folder) => isWithin(root, folder) && aboveEach.every((above) => above.includes(folder)),
  );
  const included = units.flatMap(({ config }) =>
    config.file.includes().map(({ file }) => path.dirname(file.path)),
  );
  const home = common.find((folder) => included.includes(folder)) ?? common[0] ?? root;
  const isTaken = (candidate: string): boolean =>
    aboveEach
      .flat()
      .map((folder) => path.join(folder, FOLDER, `${candidate}.hcl`))
      .some((file) => existsSync(file) || earlier.some((set) => set.file === file));
  return path.join(home, FOLDER, `${freeName([name], (each) => each === 'terragrunt' || isTaken(each))}.hcl`);
}

function draftOf(set: UnitSet, file: string, movesPaths: boolean): SharedSet {
  const folders = set.units.map(({ config }) => config.dir.split(path.sep));
  const copies = set.units.map((unit, at): UnitCopy => {
    const source = withUnixLines({ path: unit.file, text: originalOf(unit).replace(/^\uFEFF/, '') });
    const body = withNamedInclude(parseHcl(source));
    const own = folders[at]?.filter((name) => !folders.every((other) => other.includes(name))) ?? [];
    const inherited = unit.config.file
      .files()
      .filter((each) => each !== unit.config.file)
      .flatMap((each) => each.body.blocks.filter(({ labels }) => labels.length > 0))
      .map(({ type, labels }) => [type, ...labels].join('.'));
    const env = own.join('/') || path.basename(unit.config.dir);
    return { file: unit.file, env, body, pieces: piecesOf(body), inherited: new Set(inherited) };
  });
  const choice = choose(copies, movesPaths);
  const endedLike = (originals: readonly string[], text: string): string =>
    originals.some((each) => /(?<!\r)\n/.test(each)) ? text : text.replace(/\r?\n/g, '\r\n');
  const originals = set.units.map(originalOf);
  const texts = new Map([[file, endedLike(originals, sharedText(copies, choice, set.name))]]);
  const location = `${FOLDER}/${path.basename(file)}`;
  for (const [at, copy] of copies.entries())
    texts.set(copy.file, endedLike(originals.slice(at, at + 1), unitText(copy, choice, location)));
  return { ...set, file, choice, texts };
}

/** Names the settings that the draft would change, and never their values. Undefined if there are none. */
export async function disprove(
  context: Context,
  draft: SharedSet,
  all: readonly FoundUnit[],
  earlier: readonly SharedSet[],
): Promise<string | undefined> {
  const loader = loaderWith(context, new Map([...earlier, draft].flatMap(({ texts }) => [...texts])));
  // Another unit notices only if it looks for the new file, or lists the files around it.
  const mayNotice = ({ config }: FoundUnit): boolean =>
    config.globsRead.length > 0 || config.filesRead.has(draft.file);
  for (const unit of new Set([...draft.units, ...all.filter(mayNotice)])) {
    const after = openUnit(loader, unit.file);
    const changed = differences(unit.rendered, await rendered(after));
    if (changed.length === 0 && draft.units.includes(unit)) {
      const formulas = await orElse(new Map<string, string>(), formulasOf(after, draft.file));
      changed.push(...differences(await formulasOf(unit.config), formulas));
    }
    if (changed.length > 0)
      return `a shared file could change ${abridge(changed, 3)} in ${relativePath(context.root, unit.config.dir)}`;
  }
  return undefined;
}
