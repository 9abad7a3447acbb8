import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Expression } from '../../hcl/syntax/ast.ts';
import { childExpressions } from '../../hcl/syntax/walk.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { readsFile } from '../../module/reads/paths.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Edit } from '../../support/text/edits.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { type SourceRange, textOf } from '../../support/source.ts';
import type { Remark } from '../model/env-copy.ts';
import { attributesOf, blockOf, type Item } from '../model/items.ts';
import { argumentOf } from '../model/syntax.ts';

/** A quoted path that starts in the module's folder, up to its first computed part. */
const WHOLE_STRING = /(?<=^"(\$\{path\.(?:module|root|cwd)\}\/|(?=\.\.?[/"])))(?:[^"\\$%]|[$%](?!\{))*/;
/** A path among other words, as in a command. */
const ANCHORED_WORD = /(?<=(?<!\$)(\$\{path\.(?:module|root|cwd)\}\/))\.\.[^\s"'`\\$%;&|<>(),]*/g;
const BARE_WORD = /(?<=[\s"'=@]())\.\.\/[^\s"'`\\$%;&|<>(),]*/g;
const FOLDER_NAME = /^basename\((path\.cwd|abspath\((path\.(module|root|cwd)|"\.")\))\)$/;

interface Relocation {
  readonly dir: string;
  readonly moduleDir: string;
  /** Collects what the code reads outside its folder. */
  readonly reach: string[];
  readonly remark: Remark;
}

/** What a string is to the engine. It keeps no `unstored` one in a state, so respelling that changes nothing. */
type Role = 'file' | 'command' | 'unstored' | 'text';

/** Edits that make each path that leaves the folder lead to the same place from the new module. */
export function relocatePaths(item: Item, move: Relocation, except?: Expression): Edit[] {
  // By position, as a template's text holds that of the strings inside it.
  const edits = new Map<number, Edit>();
  const pending = rolesIn(item);
  for (const { expression, role } of pending) {
    if (expression === except) continue;
    const { range } = expression;
    if (expression.kind === 'call' && FOLDER_NAME.test(textOf(range))) {
      edits.set(range.start, folderNameAt(range, move.dir));
      continue;
    }
    const reads = expression.kind === 'call' && readsFile(expression.name);
    const inner = role === 'file' ? 'unstored' : role;
    for (const [index, child] of childExpressions(expression).entries())
      pending.push({ expression: child, role: reads && index === 0 ? 'file' : inner });
    if (expression.kind === 'call' ? expression.name === 'abspath' : textOf(range) === 'path.cwd')
      move.remark(`${item.address} uses an absolute path, which is now one inside the unit's cache.`);
    if (expression.kind !== 'string' && expression.kind !== 'template') continue;
    for (const found of pathsIn(range, role, move.dir)) {
      const edit = edits.has(found.start) ? undefined : respell(found, role, item, move);
      if (edit) edits.set(edit.start, edit);
    }
  }
  return [...edits.values()];
}

function rolesIn(item: Item): { expression: Expression; role: Role }[] {
  const block = blockOf(item);
  const roles = new Map<Expression | undefined, Role>();
  if (block?.type === 'module') roles.set(argumentOf(block.body, 'source'), 'file');
  for (const { body } of block?.body.blocks.filter(({ type }) => type === 'provisioner') ?? []) {
    for (const name of ['source', 'script', 'scripts', 'working_dir'])
      roles.set(argumentOf(body, name), 'unstored');
    if (!body.attributes.has('working_dir')) roles.set(argumentOf(body, 'command'), 'command');
  }
  const usual = /^(data|ephemeral|provider)$/.test(block?.type ?? '') ? 'unstored' : 'text';
  return attributesOf(item).map(({ expression }) => ({ expression, role: roles.get(expression) ?? usual }));
}

/** `basename(path.cwd)` would now name the module, so it becomes the name that it gave. */
function folderNameAt({ file, start, end }: SourceRange, dir: string): Edit {
  const name = path.basename(dir);
  const isInText = file.text.startsWith('${', start - 2) && file.text[end] === '}' && /^[\w.-]+$/.test(name);
  return isInText ? { start: start - 2, end: end + 1, text: name } : { start, end, text: hclString(name) };
}

interface Found extends SourceRange {
  /** It follows `${path.module}/`. */
  readonly isAnchored: boolean;
}

function pathsIn(range: SourceRange, role: Role, dir: string): Found[] {
  const text = textOf(range);
  const whole = WHOLE_STRING.exec(text);
  const words = [...text.matchAll(ANCHORED_WORD), ...(role === 'command' ? text.matchAll(BARE_WORD) : [])];
  // A space ends the path and starts an argument, unless it is part of a name.
  const isWhole =
    whole && (role === 'file' || !whole[0].includes(' ') || existsSync(path.resolve(dir, `./${whole[0]}`)));
  return [...(isWhole ? [whole] : []), ...words.filter(({ index }) => !isWhole || index !== whole.index)].map(
    ({ 0: written, 1: anchor, index }) => {
      const goesOn = /^[$%]\{/.test(text.slice(index + written.length));
      const start = range.start + index;
      const length = goesOn ? written.lastIndexOf('/') + 1 : written.length;
      return { file: range.file, start, end: start + length, isAnchored: Boolean(anchor) };
    },
  );
}

function respell(found: Found, role: Role, item: Item, move: Relocation): Edit | undefined {
  const { dir, moduleDir, reach, remark } = move;
  const known = textOf(found);
  const target = path.resolve(dir, `./${known}`);
  const inside = isWithin(dir, target);
  if (inside && !known.startsWith('../')) return undefined;
  const isCertain = role === 'file' || found.isAnchored;
  if (!isCertain && !existsSync(target)) return undefined;
  const moved = relativePath(inside ? dir : moduleDir, target) + (known.endsWith('/') ? '/' : '');
  if (!inside) reach.push(target);
  if (moved === known) return undefined;
  if (role === 'text' && !isCertain) {
    throw new Diagnostic({
      summary: `${item.address} has a relative path that would lead elsewhere from the new module`,
      detail: 'It may be a file name or plain text, and a resource may keep it in its state.',
      fix: 'If it names a file, start it with ${path.module}/, apply that, and migrate again.',
      range: found,
    });
  }
  if (role !== 'file' && role !== 'command')
    remark(
      `${item.address} now spells the path ${known} as ${moved}. A resource that stores it will change.`,
    );
  const spelled = found.isAnchored || moved.startsWith('../') ? moved : `./${moved}`;
  return { start: found.start, end: found.end, text: hclString(spelled).slice(1, -1) };
}
