import { type CheckRequest, checkUnits } from '../../../app/check/check.ts';
import { sourceCacheOf } from '../../../check/code/source-cache.ts';
import { FINDING_FORMATS, type FindingFormat, renderFindings } from '../../../report/check/findings.ts';
import { portabilityLine } from '../../../report/check/portability.ts';
import { flag } from '../../flags/flag.ts';
import { unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, RUN_FLAGS, SELECTION_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';
import type { Terminal } from '../../terminal/terminal.ts';

export const check = defineCommand({
  summary: "Hold the units below this folder against their modules and each other's outputs",
  flags: {
    format: { ...flag.choice(FINDING_FORMATS, 'The form of the findings'), env: [] },
    strict: flag.switch('Fail on warnings too', { env: [] }),
    portable: flag.switch('Also report what Terragrunt could not run', { env: [] }),
    allowSharedState: {
      ...RUN_FLAGS.allowSharedState,
      description: 'Do not report units that seem to share a state',
    },
    ...SELECTION_FLAGS,
    ...CONFIG_FLAGS,
  },
  examples: ['terrafold check', 'terrafold check --strict --format sarif'],
  run: (terminal, options) => {
    const { allowSharedState, portable } = options;
    const request = { ...unitsRequest(options, true), allowSharedState, portable };
    return runCheck(terminal, request, options);
  },
});

/** Prints the findings, and resolves to the exit code. */
export async function runCheck(
  terminal: Terminal,
  request: CheckRequest,
  { format = 'text', strict }: { readonly format?: FindingFormat; readonly strict?: boolean },
): Promise<number> {
  const { cwd, env, stdoutColors: colors } = terminal;
  const { findings, unitCount, portability } = await checkUnits(terminal, request);
  print(renderFindings(findings, format, { cwd, colors, unitCount, cacheDir: sourceCacheOf(env) }));
  if (portability && !findings.some(({ severity }) => severity === 'error'))
    terminal.log('info', portabilityLine(portability, cwd));
  return findings.some(({ severity }) => strict || severity === 'error') ? 1 : 0;
}
