import { hclString } from '../../hcl/syntax/write.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { commentsIn, fileOf, freeName } from '../model/syntax.ts';
import type { SharedPieces, UnitCopy, Occurrence } from './choose.ts';
import type { ConfigPiece } from './pieces.ts';
import { includesIn } from './rewrite.ts';

const aboveOf = ({ extent, code }: ConfigPiece): string => textOf({ ...extent, end: code.start });
const besideOf = ({ extent, code }: ConfigPiece): string => textOf({ ...extent, start: code.end });

/** Each comment once, on lines of its own. One that only some units have says which. */
function commentLines(found: readonly Occurrence[], commentsOf: (piece: ConfigPiece) => string[]): string {
  const lists = found.map(({ piece }) => commentsOf(piece));
  const [first = [], ...others] = lists;
  const later = new Set(others.flat().filter((comment) => !first.includes(comment)));
  const lines = [...first, ...later].map((comment) => {
    const envs = found.filter((_, at) => lists[at]?.includes(comment)).map(({ copy }) => copy.env);
    if (envs.length === found.length) return comment;
    return comment.replace(/^(#+|\/\/+|\/\*+) ?/, (opening) => `${opening.trim()} (${envs.join(', ')}) `);
  });
  return lines.map((line) => `${line}\n`).join('');
}

function pieceText(found: readonly Occurrence[]): string {
  const inner = ({ code }: ConfigPiece): string[] => commentsIn(textOf(code));
  const beside = (piece: ConfigPiece): string[] => commentsIn(besideOf(piece));
  const [model] = found.toSorted((a, b) => inner(a.piece).length - inner(b.piece).length);
  if (!model) return '';
  const common = beside(model.piece).filter((each) =>
    found.every(({ piece }) => beside(piece).includes(each)),
  );
  const inPlace = [...inner(model.piece), ...common];
  const above = commentLines(found, (piece) => [
    ...commentsIn(aboveOf(piece)),
    ...[...inner(piece), ...beside(piece)].filter((each) => !inPlace.includes(each)),
  ]);
  const gap = /^[ \t]*\n/.test(aboveOf(model.piece)) ? '\n' : '';
  return gap + above + [splice(model.piece.code, model.edits).trimEnd(), ...common].join(' ');
}

/** The shared file, in the order of the first unit. */
export function sharedText(copies: readonly UnitCopy[], { shared }: SharedPieces, name: string): string {
  const textAt = ({ address }: ConfigPiece): string => pieceText(shared.get(address) ?? []);
  const sections = (copies[0]?.pieces ?? []).map((top) => {
    if (!top.parts) return textAt(top);
    const inside = top.parts.map(textAt).filter(Boolean).join('\n').trim();
    const wholes = copies.flatMap((copy) =>
      copy.pieces
        .filter(({ address }) => address === top.address)
        .map((piece) => ({ copy, piece, edits: [] })),
    );
    const comments = commentLines(wholes, (piece) => commentsIn(aboveOf(piece)));
    return inside && `${comments}${top.type}${top.type === 'inputs' ? ' =' : ''} {\n${inside}\n}`;
  });
  const head = `# What the ${name} units share. A value in a unit's own terragrunt.hcl wins.\n# Paths such as source and config_path start from the unit's folder.`;
  return fileOf(head, ...sections);
}

/** The unit without what it now takes from the shared file. That is its last include, and so beats the others. */
export function unitText(
  { body, pieces }: UnitCopy,
  { shared, kept }: SharedPieces,
  location: string,
): string {
  const moved = new Set([...shared.values()].flat().map(({ piece }) => piece));
  const leaves = (piece: ConfigPiece): boolean => moved.has(piece) && !kept.has(piece);
  const removal = ({ extent }: ConfigPiece): Edit => ({ ...extent, text: '' });
  const edits = pieces.flatMap((top): Edit[] => {
    if (!top.parts) return leaves(top) ? [removal(top)] : [];
    const removals = top.parts.filter(leaves).map(removal);
    const hasComments = commentsIn(splice({ ...top.extent, start: top.code.start }, removals)).length > 0;
    if (removals.length > 0 && removals.length === top.parts.length && !hasComments) return [removal(top)];
    const opener = top.parts.find((part) => !leaves(part));
    if (!opener || opener === top.parts[0]) return removals;
    const { start } = opener.extent;
    return [...removals, { start, end: start + (/^\s*/.exec(aboveOf(opener))?.[0].length ?? 0), text: '' }];
  });
  const label = freeName(['envcommon'], (each) => includesIn(body).some(({ labels }) => labels[0] === each));
  const block = `include "${label}" {\npath = find_in_parent_folders(${hclString(location)})\n}\n`;
  const last = pieces.findLast(({ type }) => type === 'include');
  const at = last?.extent.end ?? pieces[0]?.extent.start ?? 0;
  const { file } = body.range;
  const [head, tail] = [
    { file, start: 0, end: at },
    { ...wholeOf(file), start: at },
  ];
  return fileOf(splice(head, edits), block, splice(tail, edits));
}
