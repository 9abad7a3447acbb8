import { dependenciesOf } from '../../config/dependencies/edges.ts';
import { exclusionOf } from '../../config/exclusion.ts';
import { warnOfDroppedFiles } from '../../config/dropped-files.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { SKIPPED } from '../../config/schema/skipped.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import { unknownValue } from '../../hcl/values/value.ts';
import type { ModuleInterface } from '../../module/interface.ts';
import { Cache } from '../../support/cache.ts';
import { asFailure, ifValid, type Problem } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { settle } from '../../support/suspend.ts';
import { codeOf, type CodeOptions, type UnitCode } from '../code/unit-code.ts';
import { type Finding, findingIn, mergeFindings, type UnitFinding } from '../finding.ts';
import { mistakesIn } from '../mistakes.ts';
import { declaredOutputs, isUndeclaredOutput, undeclaredMocks } from '../outputs.ts';
import { givenTo } from '../variables/given.ts';
import { type InputUse, inputUseOf } from '../variables/unused.ts';
import { variableFindings } from '../variables/variables.ts';

export interface UnitCheck {
  readonly findings: readonly Finding[];
  /** For `UnusedInputs`, since whether an input is unused depends on other units too. */
  readonly inputs: InputUse;
  /** The evaluation that was checked, which knows the files that it has read. */
  readonly config: UnitConfig;
}

/** A unit's code without its folder, which would keep its whole evaluation in memory. */
interface ModuleReading {
  readonly module: ModuleInterface | undefined;
  readonly problems: readonly Problem[];
}

const MODULES = new Cache<ModuleReading>('until-files-change');

/** Each evaluation gets past the mistakes that the one before it has found. */
const MOST_EVALUATIONS = 50;
const AFTER_MISTAKE = withMarks(unknownValue(), new Set([SKIPPED]));

/**
 * All that is sure to be wrong with one unit, with outputs, commands and cloud calls unknown. It is evaluated afresh,
 * with `unit`'s loader and context. A caller that has found its edges, and has no more use for that evaluation, passes
 * `edgeProblems`, and the check goes on from there.
 */
export async function checkUnit(
  unit: UnitConfig,
  options: CodeOptions,
  edgeProblems?: readonly Problem[],
): Promise<UnitCheck> {
  unit.skipsSlowCalls = true;
  const plain: UnitContext = { ...unit.context, skipsSlowCalls: true };
  const found: UnitFinding[] = [];
  const unreadable = (problems: readonly Problem[]): void => {
    for (const problem of problems) found.push({ rule: 'unreadable-module', problem });
  };
  const moduleAt = (configPath: string): ModuleInterface | undefined => {
    const { module, problems } = unit.loader.caches.get(MODULES, configPath, () =>
      readingOf(codeOf(new UnitConfig(unit.loader, configPath, plain), options)),
    );
    unreadable(problems);
    return module;
  };
  const declared: UnitContext['declaredOutputs'] = (configPath, block, address) => {
    const module = moduleAt(configPath);
    return module && ifValid(() => declaredOutputs(module, block, address));
  };
  const first = edgeProblems ? unit : new UnitConfig(unit.loader, unit.file.path, plain);
  const { config, problems } = await evaluatePastMistakes(first.withDeclaredOutputs(declared), options);
  const ofEdges = edgeProblems ?? (await dependenciesOf(unit)).problems;
  for (const problem of [...ofEdges.filter(({ undecided }) => !undecided), ...problems])
    found.push({ rule: isUndeclaredOutput(problem) ? 'undeclared-output' : 'invalid-config', problem });
  const code = await settle(() => codeOf(config, options));
  if (problems.length === 0) unit.loader.caches.get(MODULES, unit.file.path, () => readingOf(code));
  const isRun = await settle(() => ifValid(() => runs(config)));
  const known = isRun ? code.known : undefined;
  unreadable(code.problems);
  const { contracts, inputs } = await settle(() => ({
    contracts: [
      ...(ifValid(() => undeclaredMocks(config, moduleAt)) ?? []),
      ...(known ? againstModule(config, known) : []),
    ],
    inputs: inputUseOf(config, known?.module),
  }));
  // A unit that is switched off has no contracts to keep.
  const findings = [...found, ...contracts].filter(
    ({ rule }) => isRun !== false || rule === 'invalid-config',
  );
  await settle(() => ifValid(() => warnOfDroppedFiles(config)));
  for (const problem of [...unit.warnings, ...config.warnings])
    findings.push({ rule: 'doubtful-config', problem });
  return {
    findings: mergeFindings(findings.map((each) => findingIn([unit.dir], each))),
    inputs,
    config,
  };
}

const readingOf = ({ known, problems }: UnitCode): ModuleReading => ({ module: known?.module, problems });

const runs = (unit: UnitConfig): boolean =>
  ['plan', 'apply'].some((command) => !exclusionOf(unit.settings(), command));

/** The mistakes in a config, and an evaluation in which each part that has one is unknown. */
async function evaluatePastMistakes(
  first: UnitConfig,
  { locations }: CodeOptions,
): Promise<{ config: UnitConfig; problems: Problem[] }> {
  const placeOf = (range: SourceRange): string => `${range.file.path}\0${range.start}\0${range.end}`;
  const problems: Problem[] = [];
  const failed = new Set<string>();
  for (let round = 1; ; round++) {
    const known = new Set(failed);
    const inPlaceOfFailure: UnitContext['inPlaceOfFailure'] = (range) =>
      known.has(placeOf(range)) ? AFTER_MISTAKE : undefined;
    const config =
      round === 1
        ? first
        : new UnitConfig(first.loader, first.file.path, { ...first.context, inPlaceOfFailure });
    const met = await mistakesIn(config, locations, () => ifValid(() => runs(config)) !== false);
    for (const problem of met) {
      if (!problem.undecided && !(problem.range && known.has(placeOf(problem.range)))) problems.push(problem);
      if (problem.range && problem.unsupported !== 'limit') failed.add(placeOf(problem.range));
    }
    if (failed.size === known.size || round === MOST_EVALUATIONS) return { config, problems };
  }
}

function againstModule(unit: UnitConfig, { module, folder }: NonNullable<UnitCode['known']>): UnitFinding[] {
  try {
    const given = givenTo(unit, folder);
    return given ? variableFindings(unit, module, given) : [];
  } catch (error) {
    const { problem } = asFailure(error);
    return problem.undecided ? [] : [{ rule: 'invalid-config', problem }];
  }
}
