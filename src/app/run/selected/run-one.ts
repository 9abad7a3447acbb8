import path from 'node:path';
import { UnitConfig } from '../../../config/load/unit.ts';
import type { EngineCommand } from '../../../engine/command/command.ts';
import { locateEngine } from '../../../engine/locate.ts';
import { findUnits, linkUnits, setsSource } from '../../../graph/tree.ts';
import { moduleFilesIn } from '../../../module/files.ts';
import { surveyUnit } from '../../../run/all/survey.ts';
import type { Emit } from '../../../run/events/events.ts';
import { runUnit } from '../../../run/unit/run-unit.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { checkedStdout } from '../../../support/process/processes.ts';
import { suggestedStateCommand } from '../../../support/shell/suggested-command.ts';
import { ownConfigPath, type Project, refuseCycles } from '../../project.ts';
import type { RunRequest } from '../../request.ts';
import { noteStaleFolder } from '../../select/discover.ts';
import { withRunSession } from '../../session.ts';
import { planOptionsOf } from '../gates/plan-options.ts';
import { checkSafeguards } from './safeguards.ts';

/** Runs an engine command in the unit of the working folder, and resolves to the engine's exit code. `note` is told how it ended. */
export async function runOne(project: Project, request: RunRequest, note: Emit): Promise<number> {
  const { command } = request;
  const { loader, log } = project;
  if (command.name === 'version' || command.isSet('help')) return askEngine(project, command);
  if (request.history?.resume) log('warn', '--resume has no effect without run-all');
  const configPath = ownConfigPath(project);
  const unit = new UnitConfig(loader, configPath, project.context);
  if (!setsSource(unit)) await refuseRootFile(project, configPath, command);
  await noteStaleFolder(project);
  await refuseCycles(project, await linkUnits([unit]));

  const planOptions = {
    ...(await planOptionsOf(project, request)),
    wantsChanges: request.failOn?.includes('destroy'),
  };
  return withRunSession(project, request, async (session) => {
    const destroys = (await surveyUnit(session, unit, command)) && command.is('appliesPlan');
    const guarded = { command, units: [unit], doomed: destroys ? [unit.dir] : [] };
    const verdict = await checkSafeguards(project, session, request.safeguards, guarded);
    if (verdict === 'refused') return 1;
    if (verdict === 'needed') await project.approval.confirm?.('Destroy this unit all the same?');
    const mode = request.wrapsOutput ? 'events' : 'terminal';
    note({ type: 'run-started', args: command.args, units: [unit.dir] });
    const outcome = await runUnit(session, session.openToRun(configPath, command), mode, planOptions);
    note({ type: 'unit-ended', unit: unit.dir, outcome });
    const reason = outcome.result === 'skipped' ? outcome.reason : undefined;
    if (reason?.kind === 'unchanged')
      log(
        'info',
        'Skipped, as nothing has changed since its last clean plan or apply. Drift was not checked.',
      );
    if (reason?.kind === 'excluded') log('info', `This unit is left out by its ${reason.setting} setting`);
    return outcome.result === 'succeeded' ? outcome.exitCode : 0;
  });
}

/** What the engine says of itself needs no unit, though one may name the engine. */
async function askEngine(project: Project, { args }: EngineCommand): Promise<number> {
  const { cwd, env, processes, loader, context, sessionRequest } = project;
  const here = loader.configAt(cwd);
  const terraformBinary =
    here &&
    (await new UnitConfig(loader, here, context).resolve((settings) => settings.string('terraform_binary')));
  const tfPath = sessionRequest.engine?.tfPath;
  const program = locateEngine({ tfPath, terraformBinary, unitDir: cwd, cwd, env });
  return processes.run({ program, args, cwd, env }, checkedStdout(), 'inherit');
}

async function refuseRootFile(
  { loader, context }: Project,
  configPath: string,
  command: EngineCommand,
): Promise<void> {
  const folder = path.dirname(configPath);
  if (moduleFilesIn(folder).length > 0) return;
  const units = await findUnits(loader, context, folder);
  if (units.length === 0 || units.some(({ dir }) => dir === folder)) return;
  throw new Diagnostic({
    summary: `The ${path.basename(configPath)} in this folder is a root file that units include, not a unit`,
    fix: `To run every unit below it, use: ${suggestedStateCommand(['run-all', ...command.args], folder)}`,
  });
}
