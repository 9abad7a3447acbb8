import { existsSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../../hcl/functions/result.ts';
import { realPath } from '../../support/fs/files.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { type Fold, foldAndName, foldSet } from '../share/set.ts';
import { type Placed, placeFiles } from '../layout/files.ts';
import { keepGitRules } from '../layout/git-rules.ts';
import { layOut } from '../layout/layout.ts';
import type { Context } from '../model/context.ts';
import {
  type Changes,
  type CopySet,
  type EnvCopy,
  isSharedRoot,
  listed,
  originOf,
  type Remark,
} from '../model/env-copy.ts';
import { mapOrRefuse } from '../model/refusals.ts';
import { freeName, underscored } from '../model/syntax.ts';
import { leftOutLines } from '../read/left-out.ts';
import { relocate, stateReadsOf } from '../read/relocate.ts';
import { holdsState, identityOf } from '../read/state.ts';
import type { Survey } from '../read/survey.ts';
import { matchNames } from '../rename/match.ts';
import { MOVES_REMARK, movedFileOf, renameDrift } from '../rename/report.ts';
import { prepareForRuns } from '../runs/prepare.ts';
import { type Probes, splitSet } from '../split/parts.ts';
import { withoutCode } from '../shared-root/layout.ts';
import { gainsAnIndex, INDEX_REMARK } from '../share/share.ts';
import { remarkOnSharedRoot } from '../shared-root/remarks.ts';
import { remarkOnReaders, stateReaders } from '../split/readers.ts';
import { remarkOnEnvironment, remarkOnFolders } from './remarks.ts';

export interface Proposal {
  readonly originals: readonly EnvCopy[];
  /** The originals after their renames, and nothing else. */
  readonly renamed: readonly EnvCopy[];
  readonly folds: readonly Fold[];
  readonly changes: Changes;
  /** The new places of files that git ignores. */
  readonly uncommitted: ReadonlySet<string>;
  readonly remarks: readonly string[];
}

export const unitsOf = ({ folds }: Proposal): EnvCopy[] => folds.flatMap(({ set }) => set.copies);

/** The units that a folder is split into. None if it stays whole. */
export const partsOf = (proposal: Proposal, dir: string): EnvCopy[] =>
  unitsOf(proposal).filter((unit) => unit.dir === dir && unit.addresses);

const dirOf = ({ dir }: { dir: string }): string => dir;
const firstDirOf = ({ copies }: CopySet): string | undefined => copies[0]?.dir;

/** With `probes`, the sets are split. Before any plan has run they are empty, and mocks have no shape yet. */
export async function propose(context: Context, found: Survey, probes?: Probes): Promise<Proposal> {
  const { root } = context;
  const remarks = new Set(found.remarks);
  const remark: Remark = (message) => void remarks.add(message);
  await admitSignals(true);
  const prepared = await prepareForRuns(context, found.sets, remark);
  const originals = prepared.flatMap(({ copies }) => copies);
  const matched = prepared.map((set) => matchNames(set, found.isPrivate, remark));
  const renamed = matched.flatMap(({ copies }) => copies);
  if (renamed.some(movedFileOf)) remark(MOVES_REMARK);
  const moving = originals.filter(({ sharesDir }) => !sharesDir);
  // Each copy looks at what the others read, and must not be blamed for their faults.
  mapOrRefuse(originals, dirOf, stateReadsOf);
  const relocated = mapOrRefuse(matched, firstDirOf, (set): CopySet => {
    // The module's name is not settled yet, and a path that is right for one name is right for the next.
    const standIn = isSharedRoot(set) ? set.moduleDir : path.join(path.dirname(set.moduleDir), '\0');
    return {
      ...set,
      copies: mapOrRefuse(set.copies, dirOf, (copy) => relocate(copy, standIn, renamed, remark)),
    };
  });
  const readers = stateReaders(root, moving, [...originals, ...found.leftOut].map(dirOf));
  const sets = probes
    ? relocated.flatMap((set) =>
        isSharedRoot(set) || set.staysWhole
          ? set
          : splitSet(set, readers, probes, context.env, remark).map((part) => ({
              ...part,
              names: set.names,
            })),
      )
    : relocated;
  const copies = sets.flatMap((set) => set.copies);
  const oldStates = originals
    .filter(({ dir }) => copies.some((copy) => copy.dir === dir && copy.addresses))
    .flatMap(({ dir, files, state }) =>
      files.map((name) => path.join(dir, name)).filter((file) => holdsState(state, file)),
    );
  refuseSharedState(originals.map((copy) => [originOf(copy), identityOf(copy.state), copy.dir]));
  refuseSharedState(copies.map(({ unitDir, newState, dir }) => [unitDir, identityOf(newState), dir]));

  await admitSignals(true);
  const { folds, placed } = foldAll(context, sets, moving, found.isPrivate);
  for (const set of sets.filter(isSharedRoot)) {
    remarkOnSharedRoot(root, set, remark);
    if (probes) remark('--split leaves a root module whole if several environments share it.');
  }
  const changes = layOut(root, originals, folds, placed, new Set(oldStates));
  const uncommitted = await keepGitRules(context, changes, placed, copies, remark);

  remarkOnFolders(
    root,
    relocated.filter((set) => !isSharedRoot(set)),
    remark,
  );
  remarkOnEnvironment(context.env, originals, remark);
  if (folds.some(({ set }) => set.copies.some(gainsAnIndex))) remark(INDEX_REMARK);
  remarkOnReaders(root, readers, copies, remark);
  const others = leftOutLines(root, found.leftOut).join('\n');
  if (others) remark(`Not migrated. Mend any path there that leads into the migrated folders.\n${others}`);
  const code = moving.flatMap(({ sources }) => sources.map((source) => realPath(source.path)));
  const linked = listed(root, new Set(code.filter((file) => !changes.has(file))));
  if (linked) remark(`The module has taken over the linked ${linked}. Delete what nothing else uses.`);
  return { originals, renamed, folds, changes, uncommitted, remarks: [...remarks] };
}

/** Gives each set a module whose name is free, and folds its code and its other files into that. */
function foldAll(
  { env }: Context,
  sets: readonly CopySet[],
  moving: readonly EnvCopy[],
  isPrivate: (file: string) => boolean,
): { folds: Fold[]; placed: Placed[] } {
  // Such a variable would beat the input that replaces a literal.
  const presets = Object.keys(env).flatMap((name) => /^TF_VAR_(.+)/.exec(name)?.[1] ?? []);
  const modules = new Set<string>();
  const placed: Placed[] = [];
  const folds: Fold[] = [];
  const groups = new Set<string>();
  mapOrRefuse(sets, firstDirOf, (each) => {
    if (isSharedRoot(each)) {
      folds.push(withoutCode(foldSet(each, presets)));
      return;
    }
    const at = (name: string): string => path.join(path.dirname(each.moduleDir), name);
    const isTaken = (name: string): boolean => modules.has(name) || existsSync(at(name));
    const calls = each.copies[0]?.addresses;
    const kind = !calls ? 'stack' : calls.length > 0 ? 'root' : 'base';
    const name = freeName([each.name, `${each.name}-${kind}`], isTaken);
    modules.add(name);
    // In env.hcl, a-b and a_b are one name.
    const group = freeName([each.name], (wanted) => groups.has(underscored(wanted)));
    groups.add(underscored(group));
    const set = { ...each, name: group, moduleDir: at(name) };
    const files = placeFiles(set, moving, isPrivate);
    const fold = foldAndName(set, presets);
    placed.push(...files.placed);
    folds.push({ ...fold, drift: [...renameDrift(set), ...fold.drift, ...files.drift] });
  });
  return { folds, placed };
}

function refuseSharedState(
  states: readonly (readonly [shown: string, identity: string | undefined, dir: string])[],
): void {
  mapOrRefuse(
    states,
    ([, , dir]) => dir,
    ([, identity]) => {
      const sharing = states.filter((state) => state[1] === identity).map(([each]) => each);
      if (identity === undefined || sharing.length < 2) return;
      refuse(
        `${sharing.join(' and ')} name the same state, ${identity}`,
        'If init tells them apart, pass the same with --backend-config. If workspaces do, select the right one in each folder.',
      );
    },
  );
}
