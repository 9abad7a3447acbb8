/** Environment variables and feature flags may give a unit another state in the same storage at its next run. */
import path from 'node:path';
import { backendType } from '../../backends/registry.ts';
import type { Section } from '../../config/schema/section.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { remoteStateOf } from '../../config/tool.ts';
import { deepMarks } from '../../hcl/values/marks.ts';
import type { Mark, Marks, Value } from '../../hcl/values/value.ts';
import type { UnitState } from '../../workdir/states/address.ts';

class Choice implements Mark {
  readonly kind = 'chosen by the run';

  constructor(readonly value: Value) {}
}

export const marksOfChoice = (value: Value): Marks => new Set([new Choice(value)]);

const choicesIn = (value: Value | undefined): Choice[] =>
  value ? [...deepMarks(value)].filter((mark) => mark instanceof Choice) : [];

/** A text that the address holds whatever a run chooses, which may be empty. Undefined if no run has a choice. */
export function fixedPartOf(settings: Section, { type, range }: UnitState): string | undefined {
  const { locationKeys = [], workspaceKeys = [] } = backendType(type);
  const config = entriesOf(remoteStateOf(settings)?.value('config'));
  const generated = settings.blocks('generate').find((block) => block.range === range);
  const extras = (settings.block('terraform')?.blocks('extra_arguments') ?? [])
    .filter((block) => block.strings('commands')?.includes('init'))
    .flatMap((block) => [
      block.value('arguments'),
      entriesOf(block.value('env_vars')).get('TF_CLI_ARGS_init'),
    ]);
  const others = [...workspaceKeys.map((name) => config.get(name)), generated?.value('contents'), ...extras];
  if (others.flatMap(choicesIn).length > 0) return '';
  const key = config.get(locationKeys.at(-1) ?? '');
  const choices = choicesIn(key);
  return key?.kind === 'string' && choices.length > 0 ? textAfter(choices, key.value) : undefined;
}

/** A choice that the key does not spell out, as in a condition, may decide all of it. */
function textAfter(choices: readonly Choice[], key: string): string {
  const ends = choices.map(({ value }) =>
    value.kind === 'string' && key.includes(value.value)
      ? key.lastIndexOf(value.value) + value.value.length
      : key.length,
  );
  return path.posix.join('/', key.slice(Math.max(...ends))).slice(1);
}
