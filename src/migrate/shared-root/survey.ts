import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { namesIn, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import type { Choices } from '../model/choices.ts';
import type { Context, Request } from '../model/context.ts';
import { type CopySet, isSharedRoot } from '../model/env-copy.ts';
import { type Refusal, Refused, refusalsIn } from '../model/refusals.ts';
import { freeName } from '../model/syntax.ts';
import { excludedBy, type LeftOut, REFUSED, STOPPED, wantedBy } from '../read/left-out.ts';
import { foldersBelow } from '../read/root-modules.ts';
import type { Survey } from '../read/survey.ts';
import { readSharedRoot } from './read.ts';

const SAYS_NOTHING = /^(\.|terraform|tofu|tf|src|infra(structure)?|deploy(ments)?)$/i;

const isForError = (reason: string): boolean => [REFUSED, STOPPED].includes(reason);

const linkTargetsBelow = (root: string): string[] =>
  foldersBelow(root).flatMap((folder) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => realPath(path.join(folder, name))),
  );

/** Adds the root modules that are no copy of another, but serve several environments by themselves. */
export async function withSharedRoots(
  context: Context,
  request: Request,
  found: Survey,
  choices?: Choices,
): Promise<Survey> {
  const { root } = context;
  const isWanted = wantedBy(root, request);
  const roots = [...found.leftOut, ...found.sets.flatMap(({ copies }) => copies)];
  const holdsCode = (name: string): boolean => roots.some(({ dir }) => isWithin(path.join(root, name), dir));
  const home = path.join(root, freeName(['envs', 'live'], holdsCode));
  const targets = found.leftOut.length > 0 ? linkTargetsBelow(root) : [];
  const isLinked = (file: string): boolean => targets.some((target) => isWithin(target, realPath(file)));

  const sets: CopySet[] = [...found.sets];
  const leftOut: LeftOut[] = [];
  const remarks: string[] = [];
  const refusals: Refusal[] = [];
  for (const { dir, reason } of found.leftOut) {
    const folder = relativePath(root, dir) || '.';
    const chosen = choices?.rootModules.find((each) => each.folder.value === dir);
    const own =
      chosen?.unit.value ??
      folder.split('/').findLast((part) => !SAYS_NOTHING.test(part)) ??
      request.name ??
      'app';
    const isTaken = (each: string): boolean => sets.some((set) => set.name === each);
    const name = freeName([own, ...(folder.includes('/') ? [folder.replaceAll('/', '-')] : [])], isTaken);
    const hasUnit = (env: string): boolean => existsSync(path.join(home, env, name, 'terragrunt.hcl'));
    if ((choices && !chosen) || !isWanted(dir) || isForError(reason)) leftOut.push({ dir, reason });
    else if (namesIn(home).some(hasUnit))
      leftOut.push({ dir, reason: `${relativePath(root, home)} has units named ${name} already` });
    else {
      const notes: string[] = [];
      const shown = dir === root ? 'this folder' : folder;
      const module = { dir, shown, names: found.filesOf(dir), name, home, isLinked };
      try {
        const set = await readSharedRoot(context, request, module, (note) => void notes.push(note));
        if (set) {
          sets.push(set);
          remarks.push(...notes);
        } else leftOut.push({ dir, reason: notes[0] ?? reason });
      } catch (error) {
        refusals.push(...refusalsIn(error, dir));
      }
    }
  }
  refusals.push(...refusalsOfNamed(root, request, leftOut));
  if (refusals.length > 0) throw new Refused(refusals);
  if (request.workspace?.length && !sets.some(isSharedRoot))
    refuse(
      '--workspace applies to no folder here',
      'It is for one root module that serves two or more environments. Name each of them.',
    );
  return { ...found, sets, leftOut, remarks };
}

/** A folder that the command names must not be left out without an error. */
function refusalsOfNamed(root: string, request: Request, leftOut: readonly LeftOut[]): Refusal[] {
  const isExcluded = excludedBy(root, request.exclude);
  const named = request.folders.map((folder) => path.resolve(root, folder));
  const fix =
    'Name two or more folders that are copies of each other, or one whose environments are tfvars files or --workspace names.';
  return leftOut
    .filter(
      ({ dir, reason }) => dir !== root && named.includes(dir) && !isExcluded(dir) && !isForError(reason),
    )
    .map(({ dir }) => ({
      dir,
      problem: { summary: `Found no copy of ${relativePath(root, dir)} among the folders named`, fix },
    }));
}
