import path from 'node:path';
import type { UnitProblem } from '../../report/problem.ts';
import { abridge } from '../../report/text.ts';
import { type VersionTable, versionTable } from '../../report/values/versions.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { warnIfNoUnits } from '../select/selection.ts';
import { chosenFolders, commonFolder, environmentsOf, type EnvironmentUnits } from './environments.ts';
import { type Survey, surveyVersions } from './survey.ts';

/** The environments with these names, or all, and the folders that the request's filters take. */
export async function openEnvironments(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  names: readonly string[],
): Promise<{ survey: Survey; environments: EnvironmentUnits[]; chosen: ReadonlySet<string> }> {
  const { cwd, log } = frontEnd;
  const folders = names.map((name) => path.resolve(cwd, name)).filter(isDirectory);
  const root = commonFolder(cwd, folders);
  const survey = await surveyVersions(frontEnd, request.project, root);
  const environments = await environmentsOf(survey, names);
  const missing = survey.unfetched.map((dir) => relativePath(cwd, dir));
  if (missing.length > 0)
    log(
      'warn',
      `The modules of these units are unknown: ${abridge(missing, 5)}. To generate them, run: ${suggestedStateCommand(['stack', 'generate'], root)}`,
    );
  return { survey, environments, chosen: await chosenFolders(survey, request.selection) };
}

/** Which version of each module each environment uses. */
export async function listVersions(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  names: readonly string[],
): Promise<{ table: VersionTable; problems: readonly UnitProblem[] }> {
  const { cwd, log } = frontEnd;
  const { survey, environments, chosen } = await openEnvironments(frontEnd, request, names);
  if (environments.length === 0)
    throw new Diagnostic({
      summary: 'There are no units below this folder',
      fix: 'Change to the folder that holds your environments, or name it with --working-dir.',
    });
  warnIfNoUnits(frontEnd, [...chosen]);
  const isShown = (dir: string): boolean =>
    chosen.has(dir) && environments.some(({ units }) => units.has(dir));
  const unstaged = [...chosen].filter((dir) => !isShown(dir)).map((dir) => relativePath(cwd, dir));
  if (names.length === 0 && unstaged.length > 0)
    log('warn', `Left out, as they are in no stage: ${abridge(unstaged, 5)}`);
  const table = versionTable(
    environments.map(({ name, units }) => ({
      name,
      uses: survey.pins
        .filter(({ dir }) => chosen.has(dir) && units.has(dir))
        .map((pin) => ({ ...pin, unit: relativePath(cwd, pin.dir) })),
    })),
  );
  return { table, problems: survey.problems.filter(({ unit }) => isShown(unit)) };
}
