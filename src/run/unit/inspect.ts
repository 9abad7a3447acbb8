import type { UnitConfig } from '../../config/load/unit.ts';
import { isToolUnit } from '../../config/tool.ts';
import { Diagnostic, orElse } from '../../support/diagnostic.ts';
import type { Session, UnitParts } from './session.ts';

/**
 * Looks at a unit's config as a plan would evaluate it. Where a dependency has neither outputs nor mocks,
 * or `withOutputs` is off, outputs are unknown.
 */
export async function inspectUnit<T>(
  session: Session,
  configPath: string,
  withOutputs: boolean,
  look: (parts: UnitParts) => Promise<T>,
): Promise<T> {
  const unapplied = new Set<string>();
  for (;;) {
    const unit = session.open(configPath, ['plan'], {
      readOnly: true,
      readOutputs: (dependency) =>
        withOutputs && !unapplied.has(dependency) ? session.outputs.read(dependency) : undefined,
    });
    try {
      return await look(session.partsOf(unit, 'silent'));
    } catch (error) {
      const missing = [...unit.outputsUsed].findLast(([, { outputs }]) => outputs.size === 0)?.[0];
      if (!(error instanceof Diagnostic) || !missing) throw error;
      unapplied.add(missing);
    }
  }
}

/** How many resources a unit's state holds, found without its inputs. Undefined when that cannot be told. */
export async function resourcesOf(session: Session, unit: UnitConfig): Promise<number | undefined> {
  const inState = async (): Promise<number | undefined> => {
    const pending = await session.options.findPending?.(session, unit);
    const found = pending ?? (await session.partsOf(unit, 'silent').state.withoutWorkdir());
    return found && (found.state ? found.state.content?.resources : 0);
  };
  if (!(await unit.resolveIfValid(isToolUnit))) return orElse(undefined, inState());
  // A tool's state is its own. We know it to be empty only when it has nothing to destroy with, or shows no outputs.
  return unit.resolveIfValid((settings) => {
    const tool = settings.block('tool');
    const isEmpty = tool?.declares('outputs') && session.outputs.read(unit.file.path).size === 0;
    return isEmpty || !tool?.declares('destroy') ? 0 : undefined;
  });
}

/** Whether a unit that cannot be evaluated has no resources, and so nothing to destroy or to refresh. */
export async function hasEmptyState(session: Session, { file, context }: UnitConfig): Promise<boolean> {
  const unit = session.open(file.path, context.args, { readOutputs: undefined });
  return (await resourcesOf(session, unit)) === 0;
}
