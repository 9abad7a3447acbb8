import { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import { withMarks } from '../../hcl/values/marks.ts';
import { type Entries, NULL, objectValue, unknownValue, type Value } from '../../hcl/values/value.ts';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { UnitConfig } from '../load/unit.ts';
import type { Section } from '../schema/section.ts';
import { entriesOf } from '../schema/setting.ts';
import type { Member } from './dependency.ts';
import { allowedCommands, allowsMocks, mocksOf, strategyOf } from './mock-outputs.ts';
import { besideMocks } from './planned-outputs.ts';

type Generated = Member & { readonly configPath: string };
type Names = Set<string | undefined>;

/** The outputs of one unit that a block leads to, beside its mocks. Undefined if it has neither. May suspend. */
export function outputsOfUnit(unit: UnitConfig, block: Section, member: Generated): Value | undefined {
  const { configPath, dir, address } = member;
  const { command, readOnly } = unit.context;
  const planned = unit.context.plannedOutputs?.(configPath);
  const real = planned?.before ?? inState(unit, configPath);
  if (!real) return unit.context.declaredOutputs?.(configPath, block, address) ?? unknownValue();
  // They may be passed on as a whole, so that no expression ever gives one of them by itself.
  for (const output of [...real.values(), ...(planned?.after?.values() ?? [])]) unit.secrets.note(output);

  const namesUsed = (outputs: Entries): Names =>
    remember(unit.outputsUsed, configPath, () => ({ outputs, names: new Set<undefined>() })).names;
  const mocks = planned?.distrustsMocks ? lastingMocks(block, member, real) : mocksOf(block, dir, address);
  const usable = allowsMocks(block, command);
  if (!planned?.after) {
    const names = namesUsed(real);
    if (planned && !(mocks && usable)) return unknownValue();
    if (real.size === 0)
      return mocks && (usable || readOnly) ? onlyMocks(mocks, block, member, names) : undefined;
  }
  // Terragrunt has no strategy "deep", which people write, but minds only when it has something to merge.
  const merges =
    mocks && usable && (real.size > 0 || block.string('mock_outputs_merge_strategy_with_state') !== 'deep');
  const outputs = besideMocks(
    real,
    planned?.after ?? real,
    usable ? mocks : undefined,
    merges ? strategyOf(block, address) : 'no_merge',
  );
  const names = namesUsed(outputs.real);
  // A stack leaves out a unit that has no outputs, and so must its plan.
  if (address.length > 0 && outputs.all.size === 0) return undefined;
  return explained(outputs.all, block, member, true, names);
}

/** Undefined where they are unknown. To find its state, a unit may need the outputs of one that is not applied. */
function inState({ context }: UnitConfig, configPath: string): Entries | undefined {
  try {
    return context.readOutputs?.(configPath);
  } catch (error) {
    if (context.leavesUnknown && error instanceof Diagnostic && 'unapplied' in error.problem)
      return undefined;
    throw error;
  }
}

export function onlyMocks(mocks: Value, block: Section, member: Member, used: Names = new Set()): Value {
  return withMarks(explained(entriesOf(mocks), block, member, false, used), mocks.marks);
}

/** The mocks that are meant to be applied, and that hide no output which was there. */
function lastingMocks(block: Section, { dir, address }: Member, before: Entries): Value | undefined {
  if (!allowedCommands(block).includes('apply')) return undefined;
  const mocks = [...entriesOf(mocksOf(block, dir, address))];
  return objectValue(new Map(mocks.filter(([name]) => !before.has(name))));
}

function explained(
  outputs: Entries,
  block: Section,
  { dir, address }: Member,
  applied: boolean,
  used: Names,
): Value {
  const explain = (name: string): Problem => ({
    summary: applied
      ? `The dependency ${dir} has no output named "${name}"`
      : `The dependency ${dir} has not been applied, and its mock_outputs have no "${name}"`,
    get detail() {
      if (outputs.size === 0) return undefined;
      const names = [...outputs.keys()].sort().join(', ');
      return applied
        ? `Its outputs are ${names}. The engine keeps no output whose value is null: read such a one with try(..., null).`
        : `Its mocks are ${names}.`;
    },
    get fix() {
      return (
        didYouMean(name, outputs.keys()) ??
        (applied
          ? `Add the output to its module and apply it. To plan before that, add ${name} to mock_outputs and set mock_outputs_merge_strategy_with_state = "${address.length > 0 ? 'deep_map_only' : 'shallow'}".`
          : `Add ${name} to mock_outputs, or apply the dependency first.`)
      );
    },
    notes: [{ message: 'The dependency is declared here', range: block.range }],
  });
  const watched = {
    size: outputs.size,
    has: (name: string) => used.add(name) && outputs.has(name),
    keys: () => used.add(undefined) && outputs.keys(),
  };
  return objectValue(new LazyEntries(watched, (name) => outputs.get(name) ?? NULL, explain));
}

export function notApplied(
  block: Section,
  folder: string,
  command: string,
): Problem & { readonly unapplied: true } {
  const areBarred = block.value('mock_outputs') !== undefined && !allowsMocks(block, command);
  return {
    unapplied: true,
    summary: `The dependency ${folder} has no outputs`,
    detail: `It has not been applied yet, or its module declares none that is not null.${areBarred ? ` Its mock_outputs are not allowed for ${command}.` : ''}`,
    fix: areBarred
      ? `Apply it first, or add "${command}" to mock_outputs_allowed_terraform_commands.`
      : 'Apply it first. To plan before that, give the dependency block mock_outputs.',
    range: block.range,
  };
}
