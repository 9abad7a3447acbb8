import { lstatSync } from 'node:fs';
import path from 'node:path';
import { refuseUnsaved } from '../../run/state/unsaved.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import { findFiles } from '../../graph/discovery.ts';
import { type MovesFile, placeAfter, type RecordedMove } from '../../graph/moves/moves.ts';
import { moduleFilesIn } from '../../module/files.ts';
import { Draft } from '../../moves/edit/draft.ts';
import { compare, factsOf } from '../../moves/edit/proof.ts';
import { movesFileOf, record } from '../../moves/edit/record.ts';
import { linksToMend, rewritePaths } from '../../moves/edit/rewrite.ts';
import { freshLoader, type Scope, stackConfigs } from '../../moves/edit/survey.ts';
import { usesIn } from '../../moves/edit/uses.ts';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { isDirectory, statOf } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { gitAnswer } from '../../support/process/git.ts';
import { positionOf } from '../../support/source.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { discoverUnits, stacksBelow } from '../select/discover.ts';
import { noteStaleFiles, openScope, refuseGenerated, requireInside } from './scope.ts';

type FolderMove = Extract<RecordedMove, { kind: 'folder' }>;

/** Moves a folder, rewrites the paths that name it or lead out of it, and records that. All of it, or nothing. */
export async function moveFolder(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  given: { readonly from: string; readonly to: string },
): Promise<void> {
  const { cwd, log } = frontEnd;
  const name = (place: string): string => relativePath(cwd, place);
  const from = path.resolve(cwd, given.from);
  const scope = openScope(frontEnd, request, from);
  const { to, isDone } = await destination(scope, from, given.to);
  const move: FolderMove = { kind: 'folder', from, to };
  const moved = (place: string): string => placeAfter([move], place);
  const homes = unitFoldersIn(scope, isDone ? to : from);
  const file = await movesFileOf(scope, [from, to, ...homes]);
  if (isDone && file.moves.some((old) => old.kind === 'folder' && old.from === from && old.to === to))
    return log('info', `${name(file.path)} records this move already`);
  if (!isDone) homes.forEach(refuseUnsaved);
  const newHomes = homes.map(moved);
  refuseReuse(scope, file, move, newHomes);

  const { files, warnings, isRecorded } = await Draft.make(async (draft) => {
    // What its paths meant shows only where it was.
    if (isDone) draft.rename(to, from);
    const isRecorded = homes.length > 0 && !(await holdsOnlyTemplates(frontEnd, request, scope, from));
    const before = await factsOf(scope, file.moves);
    const configs = [...before.values()].map(({ config }) => config);
    const uses = await usesIn(scope, [...configs, ...stackConfigs(scope)], from);
    const links = linksToMend(scope, moved);
    draft.rename(from, to);
    for (const { link, target } of links) draft.relink(link, target);
    const { files: edited, unkept } = await rewritePaths(scope, uses, moved, draft);
    const verdict = compare(scope, before, await factsOf(scope, [...file.moves, move]), moved);
    const [fault] = [...unkept.filter(({ breaks }) => breaks), ...verdict.faults];
    if (fault) throw refusal(fault, move, isDone);
    if (isRecorded) record(draft, file.path, move);
    const strayed = unkept.map(({ summary, range }) =>
      range ? `${name(moved(range.file.path))}:${positionOf(range).line}: ${summary}` : summary,
    );
    return {
      isRecorded,
      files: [...edited, ...links.map(({ link }) => link)],
      warnings: [...strayed, ...verdict.warnings],
    };
  });

  if (!isDone) log('info', `Moved ${name(from)} to ${name(to)}`);
  for (const edited of files.sort()) log('info', `Rewrote paths in ${name(edited)}`);
  for (const warning of warnings) log('warn', warning);
  if (homes.length === 0) return;
  if (isRecorded)
    log('info', `Recorded the move in ${name(file.path)}. Commit it too: the next apply moves the state.`);
  noteStaleFiles(frontEnd, scope, from);
}

/** A template has no state. Its copies have, and they stay where they are. */
async function holdsOnlyTemplates(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  scope: Scope,
  folder: string,
): Promise<boolean> {
  const project = openProject({ ...frontEnd, log: () => undefined }, request, ['plan'], true);
  const survey = await stacksBelow(project, scope.top);
  const homes = unitFoldersIn(scope, folder);
  if (!survey || !homes.every((dir) => survey.templates.has(dir))) return false;
  // One that a unit depends on is a unit too.
  const { units } = await discoverUnits(project, scope.top);
  return !homes.some((dir) => units.has(dir));
}

function unitFoldersIn(scope: Scope, folder: string): string[] {
  const { unitNames } = freshLoader(scope);
  const isConfig = (name: string): boolean => unitNames.includes(name) || isStackFile(name);
  return findFiles(folder, isConfig, scope.options).map((file) => path.dirname(file));
}

/** As with `mv`, a folder that exists takes the other in. `isDone` says that it is there already. */
async function destination(
  scope: Scope,
  from: string,
  written: string,
): Promise<{ to: string; isDone: boolean }> {
  const name = (place: string): string => relativePath(scope.cwd, place);
  const refuse = (summary: string, fix: string): never => {
    throw new Diagnostic({ summary, fix });
  };
  const target = path.resolve(scope.cwd, written);
  const inside = path.join(target, path.basename(from));
  const isDone = !statOf(from);
  const isUnit = moduleFilesIn(target).length > 0 || isLoneUnit(scope, target);
  const takesIn = isDone ? isDirectory(inside) && !isUnit : isDirectory(target) || written.endsWith('/');
  const to = takesIn ? inside : target;
  for (const folder of [from, to]) {
    requireInside(scope, folder);
    refuseGenerated(scope, folder);
  }
  if (isDone && !(isDirectory(to) && (await mayHaveExisted(scope, from))))
    refuse(`There is no folder ${name(from)}`, suggestPath(scope.cwd, from) ?? 'Name the folder to move.');
  if (isWithin(from, to) || isWithin(to, from))
    refuse(
      `Cannot move ${name(from)} to ${name(to)}, as one is or holds the other`,
      'Move it in two steps, by way of another name.',
    );
  if (isDone) return { to, isDone };
  if (!lstatSync(from).isDirectory())
    refuse(
      `${name(from)} is a file or a link, and not a folder`,
      'Name the folder of a unit, or one that holds units.',
    );
  if (
    takesIn &&
    isDirectory(target) &&
    unitFoldersIn(scope, target).length > 0 &&
    unitFoldersIn(scope, from).length === 0
  )
    refuse(
      `${name(from)} is still there, and holds no unit`,
      `If it has been moved to ${name(target)}, move or delete what is left, and run this again. To put it inside, name ${name(inside)}.`,
    );
  if (takesIn && isUnit)
    refuse(
      `${name(target)} is taken`,
      `Choose another name. To put one folder inside the other, name ${name(inside)}.`,
    );
  if (statOf(to)) refuse(`${name(to)} exists already`, 'Choose another name.');
  return { to, isDone };
}

const isLoneUnit = (scope: Scope, folder: string): boolean =>
  isDirectory(folder) && unitFoldersIn(scope, folder).join() === folder;

/** Tells a folder that has been moved from a misspelt one, where git has the whole history. */
async function mayHaveExisted({ options, top }: Scope, folder: string): Promise<boolean> {
  const ask = (...args: string[]): Promise<string | undefined> =>
    gitAnswer(options, top, '--literal-pathspecs', ...args);
  if ((await ask('rev-parse', '--is-shallow-repository')) !== 'false') return true;
  return (await ask('rev-list', '-1', 'HEAD', '--', relativePath(top, folder))) !== '';
}

/** The address that goes with such a folder holds another unit's state, or its tombstone. */
function refuseReuse({ cwd }: Scope, file: MovesFile, { to }: FolderMove, homes: readonly string[]): void {
  for (const old of file.moves) {
    const isLeft = (dir: string): boolean =>
      old.kind === 'removal'
        ? dir === old.from
        : old.kind === 'folder' && isWithin(old.from, dir) && !isWithin(old.to, dir);
    const taken = homes.find(isLeft);
    if (taken)
      throw new Diagnostic({
        summary: `Cannot move to ${relativePath(cwd, to)}: an entry of ${file.path} still names ${relativePath(cwd, old.from)}`,
        detail: `The state of the unit that was in ${relativePath(cwd, taken)} may still be at its address.`,
        fix: 'Choose another name, or apply that entry and then remove it. To take back a move that was never applied, revert its change.',
      });
  }
}

/** The user finds the files as they were before the command. */
function refusal(fault: Problem, { from, to }: FolderMove, isDone: boolean): Diagnostic {
  const back: FolderMove = isDone ? { kind: 'folder', from, to } : { kind: 'folder', from: to, to: from };
  const { summary, detail, range } = fault;
  return new Diagnostic({
    summary,
    detail,
    range: range && { ...range, file: { ...range.file, path: placeAfter([back], range.file.path) } },
    fix: `Nothing was changed. Write this so that it holds ${isDone ? 'after the move' : 'in both places, for example from get_repo_root() or find_in_parent_folders()'}, and run the command again.${isDone ? '' : ' Or move the folder yourself, correct this, and then run it.'}`,
  });
}
