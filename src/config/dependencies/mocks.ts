import { deepMarks } from '../../hcl/values/marks.ts';
import type { Value } from '../../hcl/values/value.ts';
import type { Problem } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { everySetting, type Section } from '../schema/section.ts';
import { entriesOf, rangeOfKey } from '../schema/setting.ts';
import { isBarredFrom, isMockMark, type MockMark } from './mock-outputs.ts';

/** A mock that has reached something the engine or a hook will see. */
export interface MockUse {
  readonly mock: MockMark;
  /** As in `input "vpc_id"`. */
  readonly place: string;
  readonly range: SourceRange;
}

export interface PlacedValue {
  readonly value: Value;
  readonly place: string;
  readonly range: () => SourceRange;
  readonly section: Section;
  /** Its name, if it is one entry of `inputs`. */
  readonly input?: string;
}

/** Evaluates every setting that the engine or a hook will see. */
export function* placedValues(settings: Section): Generator<PlacedValue> {
  for (const { section, name, within } of everySetting(settings)) {
    const setting = section.setting(name);
    if (!setting || within[0]?.startsWith('dependency ')) continue;
    if (name === 'inputs' && setting.value.kind !== 'unknown') {
      // A value that decides that there are no inputs has no entry to show in.
      for (const { value, range } of setting.layers)
        if (entriesOf(value).size === 0) yield { value, place: name, range: () => range, section };
      for (const [key, value] of entriesOf(setting.value))
        yield { value, place: `input "${key}"`, range: () => rangeOfKey(setting, key), section, input: key };
    } else {
      const place = [name, ...within.toReversed()].join(' of ');
      yield { value: setting.value, place, range: () => section.rangeOf(name), section };
    }
  }
}

export function mockUsesIn(settings: Section): MockUse[] {
  return [...placedValues(settings)].flatMap(({ value, place, range }) =>
    [...deepMarks(value)].filter(isMockMark).map((mock) => ({ mock, place, range: range() })),
  );
}

/** Why a command that writes state may not take these mocks, unless their blocks allow it. */
export function refusalToApply(uses: readonly MockUse[], command = 'apply'): Problem | undefined {
  const refused = uses.filter(({ mock }) => isBarredFrom(mock, command));
  const [first] = refused;
  if (!first) return undefined;
  const { block, unit, unread } = first.mock;
  const places = refused.filter(({ mock }) => mock.block === block).map(({ place }) => place);
  if (unread) {
    return {
      summary: `Refusing to ${command}: ${places.join(', ')} would be set without the outputs of dependency "${block.name}"`,
      detail: `The outputs of ${unit ?? ''} are not read, so a default or a made-up value would be written to state.`,
      fix: unread === 'skipped' ? 'Leave out --no-dependency-outputs.' : 'Generate its stack first.',
      range: first.range,
    };
  }
  const optIn = `add "${command}" to mock_outputs_allowed_terraform_commands`;
  return {
    summary: `Refusing to apply a mock: ${places.join(', ')} would come from the mock_outputs of dependency "${block.name}"`,
    detail: unit
      ? `${unit} has not been applied with these outputs, so a made-up value would be written to state.`
      : 'The dependency is disabled, so a made-up value would be written to state.',
    fix: unit
      ? `Apply ${unit} first. If the mock is meant to be applied, ${optIn}.`
      : `If the mock is meant to be applied, set skip_outputs = true or ${optIn}.`,
    range: first.range,
    notes: [{ message: 'The mocks are declared here', range: block.rangeOf('mock_outputs') }],
  };
}
