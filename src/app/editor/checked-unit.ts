import path from 'node:path';
import { checkUnit } from '../../check/unit/check-unit.ts';
import type { CodeOptions } from '../../check/code/unit-code.ts';
import type { Finding } from '../../check/finding.ts';
import type { InputUse } from '../../check/variables/unused.ts';
import { isMissingUnit } from '../../config/dependencies/dependency.ts';
import { dependenciesOf } from '../../config/dependencies/edges.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { edgesTo } from '../../graph/tree.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { settle } from '../../support/suspend.ts';
import { locationOf, moduleFolderOf } from '../../workdir/location.ts';
import { userOf } from '../../workdir/states/shared.ts';
import { bodiesOf, lostSetting, mayBeFalseAlarm } from './false-alarms.ts';
import { pathsNamedIn, plainIncludesOf } from './shared-includes.ts';
import type { UnitLinks } from './unit-index.ts';
import type { UnitList } from './unit-list.ts';

export interface CheckedUnit {
  readonly findings: readonly Finding[];
  readonly inputs: InputUse;
  /** Its config files, as far as they could be read. */
  readonly bodies: readonly Body[];
  readonly links: UnitLinks;
}

/** Checks a unit as `terrafold check` does, and leaves out what may only follow from a syntax error. */
export async function checkHalfTyped(
  unit: UnitConfig,
  list: UnitList,
  code: CodeOptions,
): Promise<CheckedUnit> {
  const { loader, dir } = unit;
  const { findings, inputs, config } = await checkUnit(unit, code);
  const bodies = bodiesOf(config);
  const own = loader.originalOf(config.file.path);
  // This also opens the files that only a branch not taken reads.
  const { targets, problems } = await dependenciesOf(config);
  const read = [...config.filesRead].map((file) => loader.originalOf(file));
  const module = await config.resolveIfValid(() => moduleFolderOf(locationOf(config, code.locations)));
  const isUnusedTemplate = findings.some(({ problem }) => list.stacks.excuses(dir, problem));
  // The text that is lost may name another module or another state.
  const isWhole = !bodies.some(lostSetting) && !isUnusedTemplate;
  const use = isWhole ? inputs : { handed: [], bodies: inputs.bodies, unknownIn: ['', own, ...read] };
  const stateUser = isWhole ? await userOf(config, true, code.locations) : undefined;

  const isBrokenTarget = ({ configPath }: (typeof targets)[number]): boolean =>
    bodiesOf(config.sibling(configPath)).some(lostSetting);
  const isAboutOutputs = ({ rule }: Finding): boolean =>
    rule === 'undeclared-output' || rule === 'undeclared-mock';
  const isUnsure = (finding: Finding): boolean =>
    mayBeFalseAlarm(finding, bodies) ||
    list.mayBeGenerated(finding.problem) ||
    (isAboutOutputs(finding) && targets.some(isBrokenTarget));
  return {
    findings: isUnusedTemplate ? [] : findings.filter((finding) => !isUnsure(finding)),
    inputs: use,
    bodies,
    links: {
      files: new Set([own, ...read, ...list.stackFilesOf(dir)]),
      plainIncludes: await settle(() => plainIncludesOf(config)),
      named: await settle(() => ifValid(() => pathsNamedIn(config.file.files()))),
      lacksDependency: problems.some(isMissingUnit),
      folders: [path.dirname(own), module ?? dir],
      edges: edgesTo(targets, config, (target) => path.dirname(target)),
      stateUser,
      inputs: { ...use, handed: use.handed.filter(({ unused }) => !unused) },
    },
  };
}
