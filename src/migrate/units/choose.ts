import path from 'node:path';
import type { Body } from '../../hcl/syntax/ast.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { references } from '../../hcl/syntax/walk.ts';
import type { Edit } from '../../support/text/edits.ts';
import { ancestorsOf } from '../../support/fs/paths.ts';
import {
  allDefined,
  allEqual,
  canonical,
  constantOf,
  groupedBy,
  keyCode,
  stringIn,
} from '../model/syntax.ts';
import { leavesOf, type ConfigPiece } from './pieces.ts';
import { ORDERED_BLOCKS } from './render.ts';
import { editsToMove } from './rewrite.ts';

export interface UnitCopy {
  readonly file: string;
  /** The part of its path that tells it from the others. */
  readonly env: string;
  readonly body: Body;
  readonly pieces: readonly ConfigPiece[];
  /** The addresses of the blocks in the files that it includes. */
  readonly inherited: ReadonlySet<string>;
}

/** A piece as one unit has it. */
export interface Occurrence {
  readonly copy: UnitCopy;
  readonly piece: ConfigPiece;
  readonly edits: readonly Edit[];
}

export interface SharedPieces {
  /** By address: the pieces that the shared file holds, with the units that take each from there. */
  readonly shared: Map<string, Occurrence[]>;
  /** Shared locals that a unit's own code still reads, so that it keeps them too. */
  readonly kept: Set<ConfigPiece>;
  /** By address: why a piece that is alike in all the units stays in them. */
  readonly staying: Map<string, string>;
  /** The locals that now come from the name of a folder. */
  readonly derived: string[];
}

/** These say whether and how the unit itself runs, or are not inherited by every Terragrunt. */
const OWN_TO_A_UNIT = /^(include|feature|exclude|skip|catalog|engine)(\.|$)/;

/** A value that this many units share, and two thirds of them, is a default that the others override. */
const UNITS_FOR_A_DEFAULT = 3;

const isLocal = (address: string): boolean => address.startsWith('locals.');

/** `locals.` stands for all of them. */
const localsReadBy = ({ expressions }: ConfigPiece): string[] =>
  expressions
    .flatMap(references)
    .flatMap(({ root, path: [name = ''] }) => (root === 'local' ? `locals.${name}` : []));

export function choose(copies: readonly UnitCopy[], movesPaths: boolean): SharedPieces {
  const choice: SharedPieces = { shared: new Map(), kept: new Set(), staying: new Map(), derived: [] };
  const { shared, staying } = choice;
  const all = copies.flatMap((copy) => leavesOf(copy.pieces).map((piece) => ({ copy, piece, edits: [] })));
  for (const [address, found] of groupedBy(all, ({ piece }) => piece.address)) {
    const isInEachOnce = found.length === copies.length && found.every(({ copy }, at) => copy === copies[at]);
    if (!isInEachOnce || OWN_TO_A_UNIT.test(address)) continue;
    if (allEqual(found.map(({ piece }) => canonical(piece.syntax)))) {
      const moved = move(found, movesPaths);
      if (typeof moved === 'string') staying.set(address, moved);
      else shared.set(address, moved);
    } else {
      const some = isLocal(address) ? namedAfterFolder(found) : address.startsWith('inputs.') && usual(found);
      if (some) shared.set(address, some);
      if (some && isLocal(address)) choice.derived.push(address);
    }
  }
  while (dropBlocked(choice, copies));
  placeLocals(choice, copies);
  return { ...choice, derived: choice.derived.filter((address) => shared.has(address)) };
}

/** The occurrences as the shared file would have them, or why it cannot. */
function move(found: readonly Occurrence[], movesPaths: boolean): Occurrence[] | string {
  const roots = found.flatMap(({ piece }) => piece.expressions.flatMap(references)).map(({ root }) => root);
  const foreign = roots.find((root) => root === 'include' || root === 'feature');
  if (foreign) return `it reads the unit's ${foreign} blocks`;
  if (found.some(({ copy, piece }) => copy.inherited.has(piece.address)))
    return 'it overrides a block of an included file';
  const moved = found.map((each) => {
    const edits = editsToMove(each.piece, each.copy.body, movesPaths);
    return edits && { ...each, edits };
  });
  return allDefined(moved) &&
    allEqual(
      moved.map(({ edits }) =>
        edits
          .map(({ text }) => text)
          .sort()
          .join(),
      ),
    )
    ? moved
    : 'a function in it may give something else in another file';
}

function usual(found: readonly Occurrence[]): Occurrence[] | undefined {
  const constants = found.filter(({ piece }) => constantOf(piece.expressions[0]));
  return [...groupedBy(constants, ({ piece }) => canonical(piece.syntax)).values()].find(
    ({ length }) => length >= UNITS_FOR_A_DEFAULT && length * 3 >= found.length * 2,
  );
}

/**
 * An included file cannot read the unit's `env = "dev"`, but it can see that the unit lies in `dev`. It lists the
 * names, so that renaming a folder is an error and does not rename what the unit manages.
 */
function namedAfterFolder(found: readonly Occurrence[]): Occurrence[] | undefined {
  const names = found.map(({ piece }) => stringIn(constantOf(piece.expressions[0])));
  if (!allDefined(names)) return undefined;
  const levels = found.map(({ copy }, at) =>
    ancestorsOf(path.dirname(copy.file)).findIndex((folder) => path.basename(folder) === names[at]),
  );
  const [level = -1] = levels;
  if (level < 0 || !allEqual(levels)) return undefined;
  const entries = [...new Set(names)].map((name) => `${keyCode(name)} = ${hclString(name)}`);
  const folder = `basename(${'dirname('.repeat(level)}get_terragrunt_dir()${')'.repeat(level)})`;
  const text = `{ ${entries.join(', ')} }[${folder}]`;
  return found.map((each) => ({
    ...each,
    edits: each.piece.expressions.map(({ range }) => ({ ...range, text })),
  }));
}

/** Leaves in the units what needs, or must come after, a piece that stays there. Says whether there was any. */
function dropBlocked({ shared, staying }: SharedPieces, copies: readonly UnitCopy[]): boolean {
  const { size } = shared;
  for (const [address, [first]] of shared) {
    if (!first) continue;
    const { type } = first.piece;
    const missing = localsReadBy(first.piece).find((local) => !shared.has(local));
    const before = copies.map(({ pieces }) => {
      const list = leavesOf(pieces).filter((each) => each.address.startsWith(`terraform.${type}.`));
      return list
        .slice(
          0,
          list.findIndex((each) => each.address === address),
        )
        .map((each) => each.address);
    });
    // Those of an included file come first.
    const keepsOrder = allEqual(before.map(String)) && before.flat().every((each) => shared.has(each));
    if (missing)
      staying.set(
        address,
        `it reads ${missing.replace('locals.', 'local.').replace(/\.$/, '')}, which stays`,
      );
    else if (ORDERED_BLOCKS.includes(type) && !keepsOrder)
      staying.set(address, 'it comes after one that stays');
    else continue;
    shared.delete(address);
  }
  return shared.size < size;
}

/** Locals do not pass through an include, so each goes to every file that reads it. */
function placeLocals({ shared, kept, derived }: SharedPieces, copies: readonly UnitCopy[]): void {
  const withTheirLocals = (pieces: readonly ConfigPiece[], copy: UnitCopy): Set<ConfigPiece> => {
    const locals = leavesOf(copy.pieces).filter(({ address }) => isLocal(address));
    const reached = new Set(pieces);
    for (const piece of reached)
      for (const read of localsReadBy(piece))
        for (const local of locals) if (read === 'locals.' || read === local.address) reached.add(local);
    return reached;
  };
  const moving = new Set([...shared.values()].flat().map(({ piece }) => piece));
  const needed = new Set<string>();
  const ownCode = new Set<ConfigPiece>();
  for (const copy of copies) {
    const leaves = leavesOf(copy.pieces);
    const own = withTheirLocals(
      leaves.filter((piece) => !moving.has(piece)),
      copy,
    );
    for (const piece of own) ownCode.add(piece);
    // A local that nothing reads may still be a check or a command, so it moves and is not dropped.
    const leaving = leaves.filter((piece) => !own.has(piece) && !derived.includes(piece.address));
    for (const { address } of withTheirLocals(leaving, copy)) needed.add(address);
  }
  for (const address of shared.keys()) if (!needed.has(address)) shared.delete(address);
  for (const piece of ownCode) if (moving.has(piece)) kept.add(piece);
}
