import { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import { isMapping, NULL, objectValue, unknownValue, type Value } from '../../hcl/values/value.ts';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { memo, remember } from '../../support/memo.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { didYouMean } from '../../support/text/suggest.ts';
import type { UnitConfig } from '../load/unit.ts';
import type { Section } from '../schema/section.ts';
import { entriesOf } from '../schema/setting.ts';
import type { Member } from './dependency.ts';
import { allowsMocks, mocksAt, mocksOf, strategyOf } from './mock-outputs.ts';
import { notApplied, onlyMocks, outputsOfUnit } from './unit-outputs.ts';

/** The outputs of a stack's units, by their addresses. A unit is looked at only when an expression asks for it. */
export function outputsOfStack(
  unit: UnitConfig,
  block: Section,
  stack: string,
  members: readonly Member[],
): Value {
  const { command, readOnly, readOutputs, leavesUnknown } = unit.context;
  const mayMock = allowsMocks(block, command) || readOnly;
  const found = new Map<Member, Value | undefined>();
  const outputsOf = (member: Member): Value | undefined => {
    if (!found.has(member))
      found.set(
        member,
        unit.neverIgnoring(() => read(member)),
      );
    return found.get(member);
  };

  const read = (member: Member): Value | undefined => {
    const { configPath, dir, address } = member;
    const given = mocksAt(block, address);
    if (given && !isMapping(given) && given.kind !== 'unknown') throw misshapenMocks(block, address);
    if (configPath) {
      const outputs = outputsOfUnit(unit, block, { ...member, configPath });
      // That there are none is what the config has seen, and a saved plan goes stale once there are.
      if (!outputs) unit.outputsUsed.get(configPath)?.names.add(undefined);
      return outputs ?? (leavesUnknown ? unknownValue() : undefined);
    }
    if (!readOutputs) return unknownValue();
    // Its state may be there all the same, as in a fresh clone, so it must not pass for a unit with no outputs.
    const mocks = mayMock ? mocksOf(block, dir, address, 'not generated') : undefined;
    if (mocks) return onlyMocks(mocks, block, member);
    if (leavesUnknown) return unknownValue();
    throw new Diagnostic(notGenerated(stack, member));
  };

  const hasState = memo(() =>
    members.some((member) => {
      const used = outputsOf(member) && member.configPath && unit.outputsUsed.get(member.configPath);
      return used && used.outputs.size > 0;
    }),
  );

  const level = (address: readonly string[], within: readonly Member[]): LazyEntries => {
    const byName = groupedAt(address.length, within);
    const values = new Map<string, Value>();
    const valueOf = (name: string): Value | undefined => {
      const inner = byName.get(name);
      if (!inner) return spareMocks().get(name);
      const [first] = inner;
      if (first?.address.length === address.length + 1) return outputsOf(first);
      return remember(values, name, () => objectValue(level([...address, name], inner)));
    };
    /** Those for names that the stack does not declare, such as that of a disabled unit. */
    const spareMocks = memo(() => {
      const mocks = entriesOf(mayMock ? mocksOf(block, stack, address) : undefined);
      const spare = [...mocks].filter(([name]) => !byName.has(name));
      const counts = spare.length > 0 && (strategyOf(block, address) !== 'no_merge' || !hasState());
      return new Map(counts ? spare : []);
    });
    const has = (name: string): boolean => {
      if (valueOf(name)) return true;
      // As with one unit, try() must not hide that nothing has been applied.
      if (readOutputs && !leavesUnknown && members.length > 0 && !members.some(outputsOf))
        unit.failures.push(new Diagnostic(notApplied(block, stack, command)));
      return false;
    };
    const names = (): Set<string> => new Set([...byName.keys(), ...spareMocks().keys()].filter(has));
    const explain = (name: string): Problem => {
      const [member] = byName.get(name) ?? [];
      if (member) return notApplied(block, member.dir, command);
      return {
        summary: `The stack in ${stack} has no unit "${[...address, name].join('.')}"`,
        detail: 'Its outputs go by the labels of its blocks: dependency.NAME.outputs.UNIT.OUTPUT.',
        fix:
          didYouMean(name, byName.keys()) ?? `The names here are ${[...byName.keys()].join(', ') || 'none'}.`,
        notes: [{ message: 'The dependency is declared here', range: block.range }],
      };
    };
    const listed = {
      has,
      keys: () => names().keys(),
      get size() {
        return names().size;
      },
    };
    return new LazyEntries(listed, (name) => valueOf(name) ?? NULL, explain);
  };
  return objectValue(level([], members));
}

function groupedAt(depth: number, members: readonly Member[]): Map<string, Member[]> {
  const groups = new Map<string, Member[]>();
  for (const member of members) remember(groups, member.address[depth] ?? '', () => []).push(member);
  for (const [name, group] of groups) {
    const clash = group.length > 1 && group.find(({ address }) => address.length === depth + 1);
    if (clash) {
      throw new Diagnostic({
        summary: `This stack has both a unit and a stack named "${name}", so their outputs would collide`,
        fix: 'Give one of them another label, and keep its path.',
        range: clash.range,
      });
    }
  }
  return groups;
}

export function notGenerated(stack: string, { address, range }: Member): Problem & Pick<Member, 'range'> {
  return {
    summary: `"${address.join('.')}" of the stack in ${stack} is not generated`,
    detail: 'Its outputs cannot be read, and it orders nothing.',
    fix: `Run: ${suggestedStateCommand(['stack', 'generate'], stack)}`,
    range,
  };
}

function misshapenMocks(block: Section, address: readonly string[]): Diagnostic {
  return new Diagnostic({
    summary: `The mock for the unit "${address.join('.')}" must be an object`,
    fix: 'Mock a stack by unit: mock_outputs = { UNIT = { OUTPUT = value } }.',
    range: block.rangeOf('mock_outputs'),
  });
}
