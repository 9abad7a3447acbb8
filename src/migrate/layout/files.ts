import { lstatSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { isCode } from '../../module/files.ts';
import { readBytes, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import {
  afterMove,
  type Content,
  type CopySet,
  type Drift,
  type EnvCopy,
  foldedBackendFiles,
  foldedVarFiles,
  sampledBy,
} from '../model/env-copy.ts';
import { allEqual } from '../model/syntax.ts';
import { holdsState } from '../read/state.ts';

export interface Placed {
  readonly target: string;
  readonly origin: string;
  readonly content: Content;
}

/** A file that is the same everywhere goes in the module, and any other in its unit, which is laid over the module. */
export function placeFiles(
  { copies, moduleDir }: CopySet,
  all: readonly EnvCopy[],
  isPrivate: (file: string) => boolean,
): { placed: Placed[]; drift: Drift[] } {
  const placed: Placed[] = [];
  const drift: Drift[] = [];
  const filesOf = new Map(copies.map((copy) => [copy, new Set(copy.files)]));
  const linked = all.flatMap(({ dir, files }) => files.flatMap((name) => linkIn(path.join(dir, name)) ?? []));
  for (const name of new Set(copies.flatMap(({ files }) => files))) {
    const isFolded = (copy: EnvCopy): boolean => foldedBackendFiles(copy).includes(path.join(copy.dir, name));
    const holders = copies.filter((copy) => filesOf.get(copy)?.has(name) && !isFolded(copy));
    if (holders.length === 0) continue;
    const isPersonal = ({ dir, state }: EnvCopy): boolean =>
      /(^|\/)\.|\.tfvars(\.json)?$/.test(name) ||
      sampledBy(name) !== undefined ||
      isCode(name) ||
      holdsState(state, path.join(dir, name)) ||
      isPrivate(path.join(dir, name)) ||
      linkIn(path.join(dir, name)) !== undefined ||
      linked.some((target) => isWithin(dir, target) && isWithin(target, path.join(dir, name)));
    const mayShare = !holders.some(isPersonal);
    const isShared =
      mayShare &&
      holders.length === copies.length &&
      allEqual(holders.map(({ dir }) => lstatSync(path.join(dir, name)).mode & 0o100)) &&
      allEqual(holders.map(({ dir }) => readBytes(path.join(dir, name)).toString('latin1')));
    for (const copy of isShared ? holders.slice(0, 1) : holders) {
      const origin = path.join(copy.dir, name);
      const target = path.join(isShared ? moduleDir : copy.unitDir, name);
      placed.push({ target, origin, content: contentOf(origin, target, copy, all) });
    }
    if (!mayShare || isShared) continue;
    const cells = copies.map((copy) => (holders.includes(copy) ? 'its own' : '-'));
    drift.push({ subject: name, cells, becomes: 'a file in the unit' });
  }
  return { placed, drift };
}

/** Where a link leads. Undefined for any other file. */
function linkIn(file: string): string | undefined {
  if (!lstatSync(file).isSymbolicLink()) return undefined;
  return path.resolve(path.dirname(file), readlinkSync(file));
}

/** A link stays a link, and follows what it leads to. A copy could put a private file into a commit. */
function contentOf(origin: string, target: string, copy: EnvCopy, all: readonly EnvCopy[]): Content {
  const renamed = copy.renamedOverrides?.find((file) => file.path === origin);
  if (renamed) return { text: renamed.text };
  const leadsTo = linkIn(origin);
  if (leadsTo === undefined) return { from: origin };
  const linkTo = (file: string): Content => ({ link: relativePath(path.dirname(target), file) });
  const holds = ({ dir, files }: EnvCopy): boolean =>
    leadsTo !== dir &&
    isWithin(dir, leadsTo) &&
    files.some((name) => isWithin(leadsTo, path.join(dir, name)));
  const owner = [copy, ...all].find(holds);
  if (owner) return linkTo(afterMove(owner, leadsTo));
  const isFolded = (each: EnvCopy): boolean =>
    each.sources.some((source) => source.path === leadsTo) || foldedVarFiles(each).includes(leadsTo);
  if (all.some(isFolded)) return { from: realPath(origin) };
  if (all.some(({ dir }) => dir === leadsTo)) {
    refuse(
      `${origin} is a link to ${leadsTo}, which the migration would change`,
      'Move what is read through it out of the environments, or replace the link with a copy.',
    );
  }
  return path.isAbsolute(readlinkSync(origin)) ? { link: leadsTo } : linkTo(leadsTo);
}
