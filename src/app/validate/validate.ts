import path from 'node:path';
import { identityOf } from '../../check/finding.ts';
import { isKnown, mistakesIn } from '../../check/mistakes.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { everySetting, type Section } from '../../config/schema/section.ts';
import { entriesOf, rangeOfKey } from '../../config/schema/setting.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import { evaluateStack } from '../../config/stacks/autoinclude.ts';
import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { extraArguments, extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { cycleProblems } from '../../graph/cycles.ts';
import { findFiles } from '../../graph/discovery.ts';
import { configsOf } from '../../graph/tree.ts';
import { readHcl } from '../../hcl/syntax/read.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import {
  givenVariables,
  varFolderAt,
  type VariableArgument,
  variableArguments,
} from '../../module/tfvars.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { needsOutputs, refuseUnknownSettings } from '../../run/unit/missing-outputs.ts';
import type { Session } from '../../run/unit/session.ts';
import { asFailure, type Problem } from '../../support/diagnostic.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { didYouMean, shortlister } from '../../support/suggest.ts';
import { sharedStates } from '../../workdir/states/shared.ts';
import type { FrontEnd } from '../front-end.ts';
import { openProject, type Project } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import { noteStaleFolder, stacksBelow, viewingStacks } from '../select/discover.ts';
import { selectOwnOr, warnIfNoUnits } from '../select/selection.ts';
import { withSession } from '../session.ts';

export function distinctProblems(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [identityOf(problem), problem])).values()];
}

const asProblems = (error: unknown): Problem[] => [asFailure(error).problem];

/** Holds each unit's inputs against its module's variables. */
interface InputCheck {
  /** `-var` and `-var-file` arguments. */
  readonly args: readonly string[];
  /** An input that no variable takes is a problem, and not only worth a warning. */
  readonly strict: boolean;
}

/** The mistakes in the units' config, and with a selection in the stack files too. */
export async function findProblems(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  inputs: InputCheck | undefined,
): Promise<UnitProblem[]> {
  const project = openProject(frontEnd, request.project, ['validate'], request.selection !== undefined);
  const look = (ofStacks: readonly UnitProblem[]): Promise<UnitProblem[]> =>
    problemsIn(project, request, inputs, ofStacks);
  const needsFolders = inputs !== undefined;
  await noteStaleFolder(project);
  const survey = request.selection && (await stacksBelow(project));
  if (!survey) return look([]);
  // Sources are fetched only where the copies will not do.
  const { hasStaleStack, warnOfStale } = await import('../select/stale-stacks.ts');
  const afresh = await hasStaleStack(project, survey.isLive);
  if (afresh && needsFolders && survey.ungenerated().length === 0)
    warnOfStale(project, 'the stack files now generate', project.cwd);
  return viewingStacks(project, request, look, { afresh, needsFolders });
}

async function problemsIn(
  project: Project,
  request: UnitsRequest,
  inputs: InputCheck | undefined,
  ofStacks: readonly UnitProblem[],
): Promise<UnitProblem[]> {
  const { loader, context, cwd, log } = project;
  const { tree, selected } = await selectOwnOr(project, request.selection);
  const cycles = cycleProblems(tree.graph, cwd);
  const found = [...cycles.map((problem) => ({ unit: cwd, problem })), ...ofStacks];
  const add = (unit: string, problems: readonly Problem[]): void => {
    for (const problem of distinctProblems(problems)) found.push({ unit, problem });
  };
  const survey = request.selection && (await stacksBelow(project));
  for (const file of survey ? findFiles(cwd, isStackFile, loader.options) : []) {
    const dir = path.dirname(file);
    if (!survey?.isLive(dir) || ofStacks.some(({ unit }) => unit === dir)) continue;
    const stack = new UnitConfig(loader, file, context);
    add(dir, await stack.resolve(() => evaluateStack(stack.file)).then(() => [], asProblems));
  }
  if (!survey) warnIfNoUnits(project, selected);
  const configs = configsOf(tree, selected);
  found.push(...(await sharedStates(configs, [], project.locations)));
  await withSession(project, {}, async (session) => {
    for (const { config, problems } of selected.flatMap((dir) => tree.units.get(dir) ?? [])) {
      const mistakes = [...problems, ...(await mistakesIn(config, project.locations))];
      add(config.dir, mistakes);
      if (!inputs || mistakes.length > 0 || cycles.length > 0) continue;
      const misfits = await compareInputs(session, config, inputs.args).then(({ missing, unused }) => {
        if (inputs.strict) return [...missing, ...unused];
        for (const { summary, fix } of unused)
          log('warn', `${relativePath(cwd, config.file.path)}: ${summary}. ${fix}`);
        return missing;
      }, asProblems);
      add(config.dir, misfits);
    }
  });
  return found;
}

/** Holds what a unit sets against its module's variables. `args` may hold `-var` and `-var-file`. */
async function compareInputs(
  session: Session,
  offline: UnitConfig,
  args: readonly string[],
): Promise<{ missing: Problem[]; unused: Problem[] }> {
  if (await offline.resolve(isToolUnit)) return { missing: [], unused: [] };
  // Only the names of inputs matter, so outputs are read only if more than their values depends on them.
  const readsOutputs = await offline.resolve((settings) =>
    [...everySetting(settings)].some(({ section, name }) =>
      name === 'inputs' ? section.value(name)?.kind === 'unknown' : !isKnown(section.value(name)),
    ),
  );
  const unit = readsOutputs
    ? session.open(offline.file.path, ['validate'], { readOnly: true, leavesUnknown: true })
    : offline;
  if (readsOutputs) await unit.resolve((settings) => refuseUnknownNames(unit, settings));
  const { setup } = session.partsOf(unit, 'silent');
  const { workdir, module } = await setup.locked(() => setup.prepare());
  if (module.broken) moduleFilesIn(workdir).forEach((file) => parseModuleFile(file));
  return unit.resolve((settings) => {
    const blocks = settings.block('terraform')?.blocks('extra_arguments') ?? [];
    const commands = [...new Set(blocks.flatMap((block) => block.strings('commands') ?? []))];
    const env = commands.reduce(
      (all, command) => ({ ...all, ...extraEnvironment(settings, command) }),
      session.loader.options.env,
    );
    const extra = commands.map((name) =>
      EngineCommand.of([name]).completed({}, extraArguments(settings, name)),
    );
    const words = [...extra.flatMap((command) => command.presentIn(workdir).args), ...args];
    // A var file that is missing is a mistake to report.
    const folder = { ...varFolderAt(workdir), read: (name: string) => readHcl(path.resolve(workdir, name)) };
    const inputs = settings.setting('inputs');
    const own = entriesOf(inputs?.value);
    const given = new Set([...own.keys(), ...givenVariables(argumentsIn(words), env, folder).keys()]);
    const unset = [...module.variables.keys()].filter((name) => !given.has(name));
    const near = shortlister(unset);
    const required = unset.filter((name) => module.variables.get(name)?.required);
    const unused = [...given].filter((name) => !module.variables.has(name));
    return {
      missing: required.map((name) => ({
        summary: `Nothing sets the required variable "${name}"`,
        fix: `Add ${name} to inputs, or give the variable a default.`,
        range: settings.rangeOf('inputs'),
      })),
      unused: unused.map((name) => ({
        summary: `No variable takes the input "${name}"`,
        fix: didYouMean(name, near(name)) ?? 'Remove it, or declare the variable.',
        range: inputs && own.has(name) ? rangeOfKey(inputs, name) : undefined,
      })),
    };
  });
}

/** Throws where the names of the inputs or of the variables wait for a dependency. May suspend. */
function refuseUnknownNames(unit: UnitConfig, settings: Section): void {
  refuseUnknownSettings(unit);
  if (settings.value('inputs')?.kind === 'unknown')
    throw needsOutputs(unit, 'inputs', settings.rangeOf('inputs'));
}

/** As in Terragrunt, a flag and its value may share a word, with a space between them and quotes. */
function argumentsIn(words: readonly string[]): VariableArgument[] {
  return variableArguments(
    words.map((word, at) => {
      const [, flag, value = words[at + 1]] = /^--?([\w-]+)(?:[= ](.*))?$/s.exec(word) ?? [];
      return { flag, value: value?.replace(/^(['"])(.*)\1$/s, '$2') };
    }),
  );
}
