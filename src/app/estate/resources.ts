import { addressFolder } from '../../backends/access.ts';
import { stateIn } from '../../backends/common/backend-type.ts';
import { engineStore, pullState } from '../../backends/engine/commands.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { inventoryOf, type ListedResource } from '../../engine/state/inventory.ts';
import type { State } from '../../engine/state/state.ts';
import { tombstoneReason } from '../../engine/state/tombstone.ts';
import { realAddress } from '../../moves/ends.ts';
import { ProcessFailure } from '../../run/calls/failures.ts';
import { allowsShortcuts } from '../../run/outputs/read.ts';
import { checkWorkdir, inputsForInit, provideInputs } from '../../run/setup/workdir.ts';
import { isInUse, staleCheckout } from '../../run/state/reader.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { withCleanup } from '../../support/cleanup.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { adoptSelectedWorkspace } from '../../workdir/states/stranded.ts';
import type { FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { type Answer, askEachState } from './each-state.ts';

/** A state that is absent is an answer too. */
interface Found {
  readonly state: State | undefined;
}

const SHOWN = 'that the backend holds';
const PULL = ['state', 'pull'];

/** The resources whose address or id holds `text`, in any case. `unsearched` counts others, whose id is sensitive. */
export async function findResources(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  text = '',
): Promise<Answer<ListedResource> & { unsearched: number }> {
  const all = await askEachState(frontEnd, request, resourcesOfUnit);
  const sought = text.toLowerCase();
  const matches = ({ address, id }: ListedResource): boolean =>
    [address, id].some((field) => field?.toLowerCase().includes(sought));
  const unsearched = all.rows.filter((row) => row.sensitive && !matches(row)).length;
  return { ...all, rows: all.rows.filter(matches), unsearched };
}

async function resourcesOfUnit(parts: UnitParts, session: Session): Promise<ListedResource[]> {
  const { unit } = parts;
  const { state } =
    (await session.options.findPending?.(session, unit)) ??
    (await withoutModule(parts)) ??
    (await inWorkingFolder(parts));
  if (!state) return [];
  const reason = tombstoneReason(state);
  if (reason) throw staleCheckout(unit.dir, 'Its state', reason);
  if (!state.content)
    throw new Diagnostic({ summary: 'The state is encrypted, or in a format that is not known' });
  return inventoryOf(state, unit.secrets.texts);
}

/** Fetches no source and no provider. Undefined when only the working folder can tell. */
async function withoutModule({ unit, state, setup, events }: UnitParts): Promise<Found | undefined> {
  const location = await unit.resolve(() => setup.location());
  adoptSelectedWorkspace(location, events.log);
  const address = (await unit.resolve(() => allowsShortcuts(unit, 'state'))) && (await realAddress(state));
  if (!address) return undefined;
  const access = await state.access(address);
  const found = await state.directly(address, location.workdir, access.env);
  // A local state that is not in its place may still be in a cache, from where preparing the folder brings it.
  if (address.local) return found?.state || !isFile(unit.file.path) ? found : undefined;
  if (found || !isInUse(address, location.workdir, access.env)) return found;
  try {
    return { state: await stateIn(engineStore(address.shown, addressFolder(address, access))) };
  } catch (error) {
    // The module may hold what is missing, such as an encryption key. If not, the long way fails with the same cause.
    if (error instanceof ProcessFailure) return undefined;
    throw error;
  }
}

function inWorkingFolder({ unit, state, setup, init, engine, hooks, events }: UnitParts): Promise<Found> {
  if (!isFile(unit.file.path)) {
    throw new Diagnostic({
      summary: 'Cannot read the state of a unit that is not generated',
      fix: `Run: ${suggestedStateCommand(['stack', 'generate'])}`,
    });
  }
  return setup.locked(async () => {
    const prepared = await setup.prepare();
    checkWorkdir(prepared);
    const { workdir: cwd } = prepared;
    const address = await state.preparedAddress();
    const { env, run } = await state.access(address);
    const isPlain = await unit.resolve(() => allowsShortcuts(unit, 'state'));
    const found = isPlain && address && (await state.directly(address, cwd, env));
    if (found) return found;
    const inputs = await inputsForInit(unit, prepared);
    return withCleanup(async (cleanup) => {
      const withVariables = provideInputs(prepared, inputs, env, events.log, cleanup);
      await init.ifNeeded(EngineCommand.of(PULL), prepared, withVariables);
      const call = await engine.call(PULL, cwd, withVariables);
      const read = (): Promise<string | undefined> => pullState({ run, cwd, env: call.env });
      return { state: await hooks.around(call, () => stateIn({ shown: SHOWN, read })) };
    });
  });
}
