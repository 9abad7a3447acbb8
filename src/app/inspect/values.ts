import { explainPath, type Explanation } from '../../config/origins/explanation.ts';
import type { ValuePath } from '../../config/origins/value-path.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import type { ModuleVariables } from '../../module/tfvars.ts';
import type { UnsetInput } from '../../report/values/unset-input.ts';
import { inspectUnit } from '../../run/unit/inspect.ts';
import type { FrontEnd } from '../front-end.ts';
import { openUnit } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { noteStaleFolder } from '../select/discover.ts';
import { withSession } from '../session.ts';
import { moduleVariablesOf } from './module-variables.ts';

/** Finds where values of the unit's config come from. `show` is called during evaluation, as it may suspend. */
export async function explainValues<T>(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  { paths, withOutputs }: { readonly paths: readonly ValuePath[]; readonly withOutputs: boolean },
  show: (leaves: readonly (Explanation | UnsetInput)[], inputs: Entries, variables: ModuleVariables) => T,
): Promise<T> {
  const { project, configPath } = await openUnit(frontEnd, request, 'plan');
  await noteStaleFolder(project);
  return withSession(project, { showsConfigOnly: true }, (session) =>
    inspectUnit(session, configPath, withOutputs, async (parts) => {
      const variables = await moduleVariablesOf(parts, project);
      return parts.unit.resolve((settings) => {
        const inputs = settings.value('inputs');
        const leaves = paths.flatMap((path) => {
          const unset = unsetInputsAt(path, inputs, variables);
          return path.length > 1 && unset.length > 0
            ? unset
            : [...explainPath(parts.unit.file, path, [...(variables.declared?.keys() ?? [])]), ...unset];
        });
        return show(leaves, entriesOf(inputs), variables);
      });
    }),
  );
}

/** The variables at or below the path that the inputs leave unset. */
function unsetInputsAt(
  path: ValuePath,
  inputs: Value | undefined,
  { declared }: ModuleVariables,
): UnsetInput[] {
  const [root, name] = path;
  if (root !== 'inputs' || inputs?.kind === 'unknown') return [];
  const set = entriesOf(inputs);
  return [...(declared?.values() ?? [])]
    .filter((variable) => !set.has(variable.name) && (name ?? variable.name) === variable.name)
    .map((variable) => ({ path: name === undefined ? [root, variable.name] : path, variable }));
}
