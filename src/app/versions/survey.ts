import path from 'node:path';
import { createLoader } from '../../config/create-loader.ts';
import type { ConfigFile } from '../../config/load/config-file.ts';
import { parseConfig } from '../../config/schema/parse-config.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { StackPart } from '../../config/stacks/stack.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { asFailure, Diagnostic } from '../../support/diagnostic.ts';
import type { SourceFile } from '../../support/source.ts';
import { filesAddedTo } from '../../workdir/stacks/added-files.ts';
import { checkStacks } from '../check/stacks.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { ProjectRequest } from '../request.ts';
import { discoverUnits } from '../select/discover.ts';
import { LOCAL_SOURCES } from '../select/templates.ts';
import { type Pin, pinOfPart, pinOfUnit } from './pins.ts';

export interface Survey {
  readonly project: Project;
  readonly root: string;
  readonly units: readonly UnitConfig[];
  readonly stacks: readonly UnitConfig[];
  /** What stacks declare, by the folder in which each is generated. */
  readonly parts: ReadonlyMap<string, { readonly part: StackPart; readonly stack: ConfigFile }>;
  /** The folders of parts whose source is remote, and which have not been generated. */
  readonly unfetched: readonly string[];
  readonly pins: readonly Pin[];
  /** Of the units and stacks whose sources cannot be told. */
  readonly problems: readonly (UnitProblem & { readonly unit: string })[];
}

/** Evaluates the sources below `root`, as if the `edited` files were saved. Fetches, runs and writes nothing. */
export async function surveyVersions(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  root: string,
  edited?: ReadonlyMap<string, SourceFile>,
): Promise<Survey> {
  const opened = openProject(frontEnd, request, ['plan'], true, { logsWarnings: false });
  const editor = edited && { unsaved: edited, parse: parseConfig };
  const loader = createLoader({ ...opened.loader.options, editor });
  const project = { ...opened, loader, context: { ...opened.context, skipsSlowCalls: true } };
  const parts = new Map<string, { part: StackPart; stack: ConfigFile }>();
  const stacks: UnitConfig[] = [];
  const unfetched: string[] = [];
  const failures: Survey['problems'][number][] = [];
  const { isLive, excuses } = await checkStacks(
    { ...project, cwd: root, log: () => undefined },
    LOCAL_SOURCES,
    {
      onStack: (stack) => stacks.push(stack),
      onFailure: (unit, { problem }) => failures.push({ unit, problem }),
      onPart(part, stack) {
        parts.set(part.dir, { part, stack });
        if (part.source.kind === 'local') return;
        if (loader.kindOf(part.dir) !== 'folder') return void unfetched.push(part.dir);
        // The copy on disk stands in for the source, but takes today's values.
        for (const [name, { bytes }] of filesAddedTo(part, stack, true))
          loader.assumed.add(path.join(part.dir, name), { text: bytes.toString() });
      },
    },
  );
  const problems = failures.filter(({ unit, problem }) => isLive(unit) && !excuses(unit, problem));
  const pins = [...parts.values()]
    .filter(({ part, stack }) => part.source.kind !== 'local' && isLive(stack.dir))
    .map(({ part, stack }) => pinOfPart(part, stack, project.cwd));
  const tree = await discoverUnits({ ...project, log: () => undefined }, root);
  const units = [...tree.units.values()]
    .filter(({ external, config }) => !external && isLive(config.dir))
    .map(({ config }) => config);
  for (const unit of units) {
    const pin = await unit.resolve(() => pinOfUnit(unit, project.cwd)).catch(asFailure);
    if (pin instanceof Diagnostic) problems.push({ unit: unit.dir, problem: pin.problem });
    else if (pin) pins.push(pin);
  }
  return { project, root, units, stacks, parts, unfetched, pins, problems };
}

/** Every folder that has, or would have, a source. */
export const foldersOf = ({ units, pins, problems }: Survey): string[] =>
  [...new Set([...[...units, ...pins].map(({ dir }) => dir), ...problems.map(({ unit }) => unit)])].sort();
