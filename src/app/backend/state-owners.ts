import path from 'node:path';
import { requireDirect } from '../../backends/access.ts';
import type { Requester, StateOwner } from '../../backends/common/backend-type.ts';
import { backendType } from '../../backends/registry.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { isToolUnit, remoteStateOf } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { foreseenCommand } from '../../engine/command/extra-arguments.ts';
import { formerPlaces, movesFileFor } from '../../graph/moves/moves.ts';
import { reachableFrom } from '../../graph/order.ts';
import { findUnits, linkUnits } from '../../graph/tree.ts';
import { realAddress } from '../../moves/ends.ts';
import { formerEnd } from '../../moves/former.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { mayBeWrapper } from '../../run/calls/engine-choice.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { asFailure, Diagnostic, orElse } from '../../support/diagnostic.ts';
import { isFile, realPath } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { expandStacks } from '../../workdir/stacks/generate.ts';
import { writtenStateFile } from '../../workdir/states/named.ts';
import { type Project, refuseCycles } from '../project.ts';
import { withSession } from '../session.ts';
import { fixedPartOf, marksOfChoice } from './chosen-address.ts';

/** A unit that may own any state, or any in a backend of this type. */
export interface Unplaced {
  readonly dir: string;
  readonly type?: string;
  /** Only one whose address holds this. */
  readonly fixedPart?: string;
}

export interface Survey {
  readonly owners: StateOwner[];
  readonly unplaced: Unplaced[];
  readonly problems: UnitProblem[];
  /** The top of the repository, or the highest folder with a file that the units include. */
  readonly top: string;
}

/** Finds where the units below `root` keep their states, and calls `use` while those can be reached. */
export async function survey<T>(
  project: Project,
  root: string,
  fetcher: SourceFetcher,
  use: (found: Survey) => Promise<T>,
): Promise<T> {
  const { loader } = project;
  const units = await unitsWithStacks(project, root, fetcher);
  const tree = await linkUnits(units);
  await refuseCycles(project, tree);
  const templates = new Set(
    units
      .map(({ file }) => file.path)
      .flatMap((file) => {
        const original = loader.originalOf(file);
        return original === file ? [] : original;
      }),
  );
  // A template that a unit depends on is a unit too, so it may have a state.
  const copies = [...tree.units].filter(([, { config }]) => !templates.has(config.file.path));
  const needed = reachableFrom(
    tree.graph,
    copies.map(([dir]) => dir),
  );
  return withSession(project, {}, async (session) => {
    const owners: StateOwner[] = [];
    const problems: UnitProblem[] = [];
    const unplaced: Unplaced[] = [];
    let top = repositoryRoot(root) ?? root;
    for (const [unit, { config }] of tree.units) {
      const parts = session.partsOf(session.open(config.file.path, ['state']), 'silent');
      const place = await placeOf(parts).catch(asFailure);
      // What a stack copies need not work where it lies.
      const isTemplate = templates.has(config.file.path) && !needed.has(unit);
      if (place instanceof Diagnostic) {
        if (!isTemplate) problems.push({ unit, problem: place.problem });
        continue;
      }
      if (place.unplaced && !isTemplate) unplaced.push(place.unplaced);
      if (!place.owner) continue;
      owners.push(place.owner);
      const former = await orElse(undefined, formerOwners(session, parts, place.owner));
      if (former) owners.push(...former);
      else unplaced.push({ dir: config.dir, type: place.owner.address.type });
      for (const file of await parts.unit.resolve(parts.unit.file.files))
        if (isWithin(path.dirname(file.path), top)) top = path.dirname(file.path);
    }
    return use({ owners, unplaced, problems, top });
  });
}

/** Until a recorded move is applied, a unit's state is at an old address. */
async function formerOwners(
  session: Session,
  parts: UnitParts,
  { dir, address }: StateOwner,
): Promise<StateOwner[]> {
  const owners: StateOwner[] = [];
  for (const place of formerPlaces((await movesFileFor(session.loader, dir))?.moves ?? [], dir)) {
    const end = await formerEnd(session, { kind: 'unit', parts, address }, place);
    if (end?.address)
      owners.push({
        dir: place.dir,
        address: end.address,
        requester: () => end.parts.state.access(end.address),
      });
  }
  return owners;
}

/** The units that are there, and those that stacks declare. Nothing is generated. */
async function unitsWithStacks(
  { loader, context }: Project,
  root: string,
  fetcher: SourceFetcher,
): Promise<UnitConfig[]> {
  await expandStacks({ loader, context, root, fetcher, inMemory: true });
  return findUnits(loader, context, root);
}

/** Empty for a unit that has no state in any backend. */
async function placeOf({
  unit,
  state,
  engine,
}: UnitParts): Promise<{ owner?: StateOwner; unplaced?: Unplaced }> {
  unit.marksOfChoice = marksOfChoice;
  const address = await realAddress(state);
  const { isTool, type, isWrapper } = await unit.resolve((settings) => ({
    isTool: isToolUnit(settings),
    type: remoteStateOf(settings)?.string('backend'),
    isWrapper: mayBeWrapper(unit, engine.options),
  }));
  if (!address && type && !backendType(type).direct) return { unplaced: { dir: unit.dir, type } };
  // Where a unit is not generated, a pattern finds none of its files.
  const needsFiles = unit.globsRead.some(({ folder }) => isWithin(unit.dir, folder));
  if (!address || (needsFiles && !isFile(unit.file.path)))
    return isTool ? {} : { unplaced: { dir: unit.dir, type: isWrapper ? undefined : type } };
  const requester = async (): Promise<Requester> => {
    const access = await state.access(address);
    requireDirect('storage', address, access, `list the states beside ${address.shown}`);
    return access;
  };
  const owner = { dir: unit.dir, address, requester };
  // A wrapper around the engine may choose another backend.
  if (isWrapper && !isTool) return { owner, unplaced: { dir: unit.dir } };
  const named =
    address.local && writtenStateFile(await foreseenCommand(unit, EngineCommand.of(['apply'])), unit.dir);
  const fixedPart = await unit.resolve((settings) => fixedPartOf(settings, address));
  // A state in the unit's own folder is never listed.
  const isElsewhere = (file: string): boolean => realPath(path.dirname(file)) !== realPath(unit.dir);
  const unplaced = { dir: unit.dir, type: address.type };
  if (named && isElsewhere(named)) return { owner, unplaced };
  const isChosen = fixedPart !== undefined && isElsewhere(address.shown);
  return { owner, unplaced: isChosen ? { ...unplaced, fixedPart } : undefined };
}
