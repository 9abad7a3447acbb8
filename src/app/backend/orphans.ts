import path from 'node:path';
import { stateIn, type StateOwner } from '../../backends/common/backend-type.ts';
import { LOCAL, LOCAL_DEFAULTS } from '../../backends/local/local.ts';
import { BACKEND_TYPES, backendType } from '../../backends/registry.ts';
import { describeState } from '../../engine/state/state.ts';
import { isLive } from '../../engine/state/tombstone.ts';
import { MOVES_FILE } from '../../graph/moves/moves.ts';
import { moduleFilesIn } from '../../module/files.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import { readBytes, realPath } from '../../support/fs/files.ts';
import { ancestorsOf, forwardSlashes, relativePath } from '../../support/fs/paths.ts';
import { isSigned } from '../../workdir/generate.ts';
import { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { UNSAVED_FILE } from '../../workdir/states/unsaved.ts';
import { AlreadyReported, type FrontEnd } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { withRemovedOwners } from './removed-owners.ts';
import { survey, type Survey, type Unplaced } from './state-owners.ts';

interface Orphan {
  /** As `backend migrate` takes it. */
  readonly address: string;
  readonly holds: string;
}

interface Candidate extends Orphan {
  readonly type: string;
}

/** Says, once, that a place is not searched. */
type WarnOfGap = (gap: string, ...more: (string | undefined)[]) => void;

/** The states that belong with the units below the folder, and that no unit has. Empty ones are left out. */
export async function findOrphans(frontEnd: FrontEnd, request: ProjectRequest): Promise<Orphan[]> {
  const { processes, log } = frontEnd;
  const gaps = new Set<string>();
  const warnOfGap: WarnOfGap = (gap, ...more) => {
    processes.stopped.throwIfAborted();
    if (!gaps.has(gap)) log('warn', [gap, ...more].filter(Boolean).join(' '));
    gaps.add(gap);
  };
  const fetcher = new SourceFetcher(processes);
  const { candidates, unplaced, owners } = await search(frontEnd, request, fetcher, warnOfGap).finally(() =>
    fetcher.dispose(),
  );
  if (candidates.length === 0 && gaps.size === 0) log('info', 'Found no state without a unit.');
  const unitDirs = new Set(owners.map(({ dir }) => realPath(dir)));
  const inUse = candidates.filter(
    (state) => state.type === LOCAL && mayBeInUse(frontEnd.cwd, state, unitDirs),
  );
  if (inUse.length > 0)
    log(
      'warn',
      `These are not listed, since they lie with a unit or a module, or a run could not save them: ${inUse.map(({ address }) => address).join(', ')}`,
    );
  return certain(
    frontEnd,
    candidates.filter((state) => !inUse.includes(state)),
    unplaced,
  );
}

/** A flag, a variable or an engine that runs by itself may choose such a file. */
function mayBeInUse(cwd: string, { address }: Candidate, unitDirs: ReadonlySet<string>): boolean {
  const file = path.resolve(realPath(cwd), address);
  const folder = path.dirname(
    ancestorsOf(file).find((above) => path.basename(above) === LOCAL_DEFAULTS.workspace_dir) ?? file,
  );
  // Generated files outlast a unit that git has deleted.
  const hasCode = moduleFilesIn(folder).some((code) => !isSigned(readBytes(code).toString()));
  return hasCode || unitDirs.has(folder) || path.basename(file) === UNSAVED_FILE;
}

async function search(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  fetcher: SourceFetcher,
  warnOfGap: WarnOfGap,
): Promise<{ candidates: Candidate[]; unplaced: Unplaced[]; owners: StateOwner[] }> {
  const { cwd, log } = frontEnd;
  const open = (): Project => openProject(frontEnd, request, ['state'], true);
  const [project, home] = [open(), stackHomeOf(cwd)];
  const near = await survey(project, home, fetcher, async (found) => {
    // The state of a unit that cannot be evaluated would pass for an orphan.
    await project.report(found.problems);
    if (found.problems.length > 0) throw new AlreadyReported();
    for (const gap of gapsIn(found, cwd)) warnOfGap(gap);
    const all = await withRemovedOwners(project, fetcher, found);
    const candidates = await candidatesAmong(cwd, all.owners, warnOfGap);
    return { ...all, candidates, owners: found.owners };
  });
  if (near.candidates.length === 0 || near.top === home) return near;

  // Units elsewhere may keep their states among ours. One that is broken fails no command in this folder.
  return survey(open(), near.top, fetcher, async ({ owners, unplaced, problems }) => {
    const still = new Set((await candidatesAmong(cwd, owners, warnOfGap)).map(({ address }) => address));
    return {
      ...near,
      candidates: near.candidates.filter(({ address }) => still.has(address)),
      unplaced: [...near.unplaced, ...unplaced, ...problems.map(({ unit }) => ({ dir: unit ?? near.top }))],
    };
  }).catch((error: unknown) => {
    if (!(error instanceof AlreadyReported)) log('warn', asFailure(error).message);
    return { ...near, unplaced: [{ dir: near.top }] };
  });
}

/** Leaves out, with a warning, the states that an unplaced unit may own. */
function certain(
  { cwd, log }: FrontEnd,
  candidates: readonly Candidate[],
  unplaced: readonly Unplaced[],
): Orphan[] {
  const mayOwn = ({ type, fixedPart = '' }: Unplaced, state: Candidate): boolean => {
    const address = state.type === LOCAL ? forwardSlashes(path.resolve(cwd, state.address)) : state.address;
    return (type ?? state.type) === state.type && address.includes(fixedPart);
  };
  const uncertain = candidates.filter((state) => unplaced.some((unit) => mayOwn(unit, state)));
  const dirs = new Set(
    unplaced
      .filter((unit) => uncertain.some((state) => mayOwn(unit, state)))
      .map(({ dir }) => relativePath(cwd, dir)),
  );
  if (uncertain.length > 0)
    log(
      'warn',
      [
        `Cannot tell which states have no unit, since the config alone does not tell where the state is for: ${[...dirs].join(', ')}`,
        `These may be theirs, and are not listed: ${uncertain.map(({ address }) => address).join(', ')}`,
        `Mend those units, generate the stacks and run init, or give each a remote_state with an address that no variable or feature chooses. For a unit that is gone, fetch the git history or delete its applied entry from ${MOVES_FILE}.`,
      ].join('\n'),
    );
  return candidates
    .filter((state) => !uncertain.includes(state))
    .map(({ address, holds }) => ({ address, holds }));
}

function gapsIn({ owners, unplaced }: Survey, cwd: string): string[] {
  const unlisted = (type: string | undefined): string | undefined =>
    type && !backendType(type).direct
      ? `Terrafold cannot list the states in the ${type} backend.`
      : undefined;
  const unknown = (dir: string): string =>
    `The config of ${relativePath(cwd, dir)} does not tell where its state is, so that place may not be searched.`;
  return [
    ...unplaced.map(({ dir, type }) => unlisted(type) ?? unknown(dir)),
    ...owners.flatMap(({ address }) => unlisted(address.type) ?? []),
  ];
}

async function candidatesAmong(
  root: string,
  owners: readonly StateOwner[],
  warnOfGap: WarnOfGap,
): Promise<Candidate[]> {
  const passOver = ({ problem: { summary, detail, fix } }: Diagnostic): void =>
    warnOfGap(`${summary}. That place is not searched.`, detail, fix);
  const orphans: Candidate[] = [];
  for (const [type, { direct }] of BACKEND_TYPES) {
    for (const [shown, read] of (await direct?.unowned(root, owners, passOver)) ?? []) {
      const state = await stateIn({ shown, read }).catch(asFailure);
      if (state instanceof Diagnostic) orphans.push({ type, address: shown, holds: 'unreadable' });
      else if (isLive(state)) orphans.push({ type, address: shown, holds: describeState(state) });
    }
  }
  return orphans.sort((a, b) => (a.address < b.address ? -1 : 1));
}
