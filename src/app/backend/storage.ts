import { obstacleTo, requireDirect } from '../../backends/access.ts';
import { throwWithUnlockCommand } from '../../backends/common/lock-errors.ts';
import { BACKEND_TYPES, backendType } from '../../backends/registry.ts';
import { remoteStateOf } from '../../config/tool.ts';
import { realAddress } from '../../moves/ends.ts';
import { forgetLastRun } from '../../run/history/unit-history.ts';
import { bootstrapUnit } from '../../run/setup/bootstrap.ts';
import type { Session, UnitParts } from '../../run/unit/session.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { forEachUnit } from '../select/each-unit.ts';

/** Creates the storage that each unit's `remote_state` names. Resolves to the exit code. */
export function bootstrapBackends(frontEnd: FrontEnd, request: UnitsRequest): Promise<number> {
  const bootstrap = async ({ unit, events: { log } }: UnitParts, { options }: Session): Promise<void> => {
    const { type, manualSteps } = await bootstrapUnit(unit, options.bootstrap, log);
    if (!type) return log('info', 'Nothing to bootstrap: there is no remote_state, or it sets disable_init');
    if (manualSteps) throw new Diagnostic({ summary: 'Nothing was created', detail: manualSteps });
    const hasStorage = backendType(type).bootstrap !== undefined;
    log('info', hasStorage ? 'The backend is ready' : `The ${type} backend has nothing to bootstrap`);
  };
  return forEachUnit(frontEnd, request, 'bootstrap', bootstrap, { mode: 'events' });
}

/** Deletes each unit's state, once approved. With `force`, even where that cannot be undone. Resolves to the exit code. */
export function deleteStates(frontEnd: FrontEnd, request: UnitsRequest, force: boolean): Promise<number> {
  const deleteState = async ({ unit, state, setup, events: { log } }: UnitParts): Promise<void> => {
    const type = await unit.resolve((settings) => remoteStateOf(settings)?.string('backend'));
    const { direct, locationKeys = [] } = backendType(type ?? '');
    if (!direct?.delete) {
      const able = [...BACKEND_TYPES].flatMap(([name, one]) => (one.direct?.delete ? name : []));
      return log(
        'warn',
        `Nothing was deleted: backend delete is only for the ${able.join(' or ')} backend in remote_state.`,
      );
    }
    const address = await realAddress(state);
    const unplaced = !address || address.type !== type;
    if (direct.warnsOfObstacles) {
      const cause = unplaced
        ? 'a config that does not tell where the state is'
        : obstacleTo('name', address, await state.access(address));
      if (cause)
        return log('warn', `Nothing was deleted, because of ${cause}. Use the storage service's own tools.`);
    }
    if (unplaced) {
      throw new Diagnostic({
        summary: "Cannot tell from the config alone where this unit's state is",
        fix: `Give remote_state a ${locationKeys.join(' and a ')}. If a hook selects the workspace, delete the object yourself.`,
      });
    }
    const access = await state.access(address);
    requireDirect('name', address, access, `delete ${address.shown}`);
    if (!force) await (await direct.open(address, access)).requireVersions?.();
    await frontEnd.approval.confirm?.(
      `Delete the state ${address.shown}? Whatever it tracks will go on existing, unmanaged.`,
    );
    await forgetLastRun(unit, setup);
    const done = await direct
      .delete(address, access)
      .catch((error: unknown) =>
        throwWithUnlockCommand(error, () => ({ unitDir: unit.dir, workspace: address.workspace })),
      );
    log('info', done);
  };
  return forEachUnit(frontEnd, request, 'delete', deleteState, { mode: 'events' });
}
