import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import { isToolUnit } from '../../config/tool.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { ENGINE_COMMANDS } from '../../engine/command/table.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import { engineOf, mayBeWrapper } from '../calls/engine-choice.ts';
import { refuseUnknownFlags } from '../tool/command.ts';
import type { SessionOptions } from '../unit/session.ts';

export interface SurveyedUnit {
  /** Evaluated without outputs. */
  readonly unit: UnitConfig;
  readonly typed: EngineCommand;
  readonly command: EngineCommand;
}

/** Throws on a flag that we do not know, unless the engine's help lists it, as that of a later release may. */
export async function refuseUnknownEngineFlags(
  units: readonly SurveyedUnit[],
  { cwd, engine }: SessionOptions,
): Promise<void> {
  const choice = { cwd, tfPath: engine.tfPath };
  const helps = new Map<string, Promise<string>>();
  for (const { unit, typed, command } of units) {
    if (command.unknownFlags.length === 0 || !ENGINE_COMMANDS.includes(command.name)) continue;
    if (await unit.resolveIfValid(isToolUnit)) {
      if (typed.is('hasPlan')) refuseUnknownFlags(typed);
      continue;
    }
    // A wrapper may have flags of its own.
    const program = await unit.resolveIfValid(() => !mayBeWrapper(unit, choice) && engineOf(unit, choice));
    if (!program) continue;
    // The help of `apply` and `destroy` only points to that of `plan`.
    const topics = [...new Set(command.is('hasPlan') ? ['plan', 'apply'] : [command.title])];
    const texts = await Promise.all(
      topics.map((topic) => remember(helps, `${program} ${topic}`, () => helpOf(unit, program, topic))),
    );
    const listed = texts.flatMap((text) => text.match(/(?<=^ +)-[\w-]+/gm) ?? []);
    const flag = command.unknownFlags.find((name) => !listed.includes(`-${name}`));
    if (flag === undefined) continue;
    const name = `${path.basename(program)} ${command.title}`;
    throw new Diagnostic({
      summary: `${name} has no flag -${flag}`,
      detail: typed.unknownFlags.includes(flag)
        ? undefined
        : `${unit.dir} gets it from extra_arguments or from TF_CLI_ARGS.`,
      fix: didYouMean(`-${flag}`, listed) ?? `See ${name} -help. The flags of Terrafold itself go before --.`,
    });
  }
}

async function helpOf({ dir, loader }: UnitConfig, program: string, topic: string): Promise<string> {
  const { args, environment } = EngineCommand.of([...topic.split(' '), '-help']);
  const env = { ...loader.options.env, ...environment };
  const { stdout, stderr } = await loader.options.processes.capture({ program, args, cwd: dir, env });
  return `${stdout}\n${stderr}`;
}
