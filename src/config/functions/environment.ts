import { defineFunction } from '../../hcl/eval/function.ts';
import { param } from '../../hcl/eval/param.ts';
import { stringList } from '../../hcl/functions/result.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import { BOOL, listOf, STRING } from '../../hcl/values/type.ts';
import { boolValue, stringValue } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { satisfies } from '../../support/version-constraint.ts';
import { DEFAULT_RETRYABLE_ERRORS } from '../schema/retryable-errors.ts';
import { textGetter } from './paths.ts';
import type { Caller, TerragruntFunction } from './table.ts';
import { SKIPPED_CALL } from '../schema/skipped.ts';

const COMMANDS_WITH_VARS = ['apply', 'console', 'destroy', 'import', 'plan', 'push', 'refresh'];
const COMMANDS_WITH_LOCKING = ['apply', 'destroy', 'import', 'plan', 'refresh', 'taint', 'untaint'];
export const COMMANDS_WITH_INPUT = ['apply', 'import', 'init', 'plan', 'refresh'];

const listGetter =
  (texts: (caller: Caller) => readonly string[]): TerragruntFunction =>
  (caller) =>
    defineFunction({ params: [], returns: listOf(STRING), run: () => stringList(texts(caller)) });

/** Functions that tell of the command line, the environment and the machine. */
export const ENVIRONMENT_FUNCTIONS: Readonly<Record<string, TerragruntFunction>> = {
  get_env: ({ file }) =>
    defineFunction({
      params: [param.string('name'), param.optional(param.string('default'))],
      returns: STRING,
      run: (name, fallback) => {
        const { credentials, loader, skipsSlowCalls } = file.unit;
        loader.variablesRead.add(name);
        if (skipsSlowCalls && (credentials.hasProvider || credentials.withheld.includes(name)))
          return SKIPPED_CALL;
        const text = credentials.variable(name) ?? fallback;
        if (text !== undefined)
          return withMarks(stringValue(text), file.unit.marksOfChoice?.(stringValue(text)));
        throw new Diagnostic({
          summary: `The environment variable ${name} is not set`,
          fix: `Set it, or give a default: get_env(${JSON.stringify(name)}, "").`,
        });
      },
    }),
  get_platform: textGetter(() => (process.platform === 'win32' ? 'windows' : process.platform)),
  get_terraform_command: textGetter(({ file }) => file.unit.context.command),
  get_terraform_cli_args: listGetter(({ file }) => file.unit.context.args),
  get_terragrunt_source_cli_flag: textGetter(({ file }) => file.unit.loader.options.sourceFlag),
  get_terraform_commands_that_need_vars: listGetter(() => COMMANDS_WITH_VARS),
  get_terraform_commands_that_need_locking: listGetter(() => COMMANDS_WITH_LOCKING),
  get_terraform_commands_that_need_input: listGetter(() => COMMANDS_WITH_INPUT),
  get_terraform_commands_that_need_parallelism: listGetter(() => ['apply', 'plan', 'destroy']),
  get_default_retryable_errors: listGetter(() => DEFAULT_RETRYABLE_ERRORS),
  constraint_check: () =>
    defineFunction({
      params: [param.string('version'), param.string('constraint')],
      returns: BOOL,
      run: (version, constraint) => boolValue(satisfies(version, constraint)),
    }),
};
