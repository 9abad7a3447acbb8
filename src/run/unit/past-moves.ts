// Where a unit learns of moves of its resources that its own checkout may have no entry for.
import { basename } from 'node:path';
import { directStore, type StateAccess } from '../../backends/access.ts';
import type { StateAddress } from '../../backends/common/backend-type.ts';
import { type MoveNote, notesIn, type NoteStore, noteStoreOf } from '../../backends/move-notes.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { holds, type State, wasApplied } from '../../engine/state/state.ts';
import { MovesHistory } from '../../graph/moves/history.ts';
import { MOVES_FILE, type ResourceMove } from '../../graph/moves/moves.ts';
import { type Declared, declaredIn, rootBlockOf } from '../../module/declared.ts';
import { isCode } from '../../module/files.ts';
import { asFailure, orElse } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import type { SourceFile } from '../../support/source.ts';
import { generatedFilesOf } from '../../workdir/generate.ts';
import { locationOf, moduleFolderOf } from '../../workdir/location.ts';
import type { Session } from './session.ts';

export interface PastMoves {
  readonly notes: readonly MoveNote[];
  /** For notes that do not prove an apply. It is asked once the unit's own state looks as the move would leave it. */
  readonly wasMade?: (note: MoveNote, own: State | undefined) => Promise<boolean>;
  /** How to be rid of the notes, as a command in words. */
  readonly remedy: string;
}

/** Undefined if the notes cannot be fetched: credentials that reach only the state itself must still do for a plan. */
export async function movesBesideState(
  address: StateAddress,
  access: StateAccess,
  log: Log,
): Promise<PastMoves | undefined> {
  const read = async (): Promise<{ store: NoteStore; text?: string } | undefined> => {
    const store = noteStoreOf(await directStore('bytes', address, access));
    return store && { store, text: await store.read() };
  };
  const found = await read().catch((error: unknown) => {
    access.loader.options.processes.stopped.throwIfAborted();
    log('debug', `Going on without the notes of moves. ${asFailure(error).message}`);
    return undefined;
  });
  return found && { notes: notesIn(found.text, found.store), remedy: `delete ${found.store.shown}` };
}

/** An engine keeps nothing but the state, so for its backends the clone's other branches stand in for the notes. */
export async function movesInGit(session: Session, unit: UnitConfig): Promise<PastMoves> {
  const moves = (await MovesHistory.of(unit.loader, unit.dir)?.laterResourceMoves()) ?? [];
  const own = realPath(unit.dir);
  const byNote = new Map<MoveNote, ResourceMove>();
  for (const move of moves) {
    const { from, to, address, newAddress } = move;
    if (from !== own && to !== own) continue;
    const [went, other] = from === own ? (['out', to] as const) : (['in', from] as const);
    byNote.set({ went, address, newAddress, other: [relativePath(own, other)], committed: true }, move);
  }
  return {
    notes: [...byNote.keys()],
    // The branch may never have been applied, and the resource have come or gone for another reason, as by a destroy.
    wasMade: async (note, state) =>
      note.went === 'in'
        ? mayBeDeclaredAtSource(session, byNote.get(note))
        : wasApplied(state) && mayHaveArrived(session, byNote.get(note), moves),
    remedy: `delete the branches that record the move. "git log --all --source -- '*${MOVES_FILE}'" names them`,
  };
}

/** False only if this checkout has left the old place too, so that it deletes the resource and undoes no move. */
async function mayBeDeclaredAtSource(session: Session, move: ResourceMove | undefined): Promise<boolean> {
  if (!move) return false;
  const configPath = session.loader.configAt(move.from);
  if (!configPath) return true;
  // Its dependencies may be running, so their outputs stay unknown.
  const source = session.open(configPath, ['state'], { readOutputs: undefined });
  const files = await source.resolveIfValid((settings) => generatedFilesOf(settings, undefined));
  const generated = files?.flatMap(({ path, contents: text }) =>
    text && isCode(basename(path)) ? { path, text } : [],
  );
  const code = generated && (await declaredBy(session, source, generated));
  return code?.blocks.has(rootBlockOf(move.address)) ?? true;
}

/** False only if the states show that it is neither where the move leads, nor where a later one does. */
async function mayHaveArrived(
  session: Session,
  move: ResourceMove | undefined,
  moves: readonly ResourceMove[],
): Promise<boolean> {
  if (!move) return false;
  const configPath = session.loader.configAt(move.to);
  if (!configPath) return true;
  const { state } = session.partsOf(session.open(configPath, ['state']), 'silent');
  const found = await orElse(undefined, state.withoutWorkdir());
  if (!found || holds(found.state, move.newAddress)) return true;
  const later = moves.slice(moves.indexOf(move) + 1);
  const next = later.find(({ from, address }) => from === move.to && address === move.newAddress);
  return mayHaveArrived(session, next, later);
}

/** Undefined for code that has to be fetched. The other unit may be running, so its working folder is left alone. */
export async function declaredBy(
  session: Session,
  other: UnitConfig,
  generated?: readonly SourceFile[],
): Promise<Declared | undefined> {
  const location = await other.resolveIfValid(() => locationOf(other, session.options.locations));
  if (!location || (location.source && location.source.address.kind !== 'local')) return undefined;
  const [own, module] = [declaredIn(other.dir, generated), declaredIn(moduleFolderOf(location))];
  return own && module && { ...module, blocks: new Set([...own.blocks, ...module.blocks]) };
}
