import { readsState } from '../config/dependencies/dependency-outputs.ts';
import { dependenciesIn, destinationOf, type Member } from '../config/dependencies/dependency.ts';
import { allowedCommands, mocksAt, strategyOf } from '../config/dependencies/mock-outputs.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import type { Section } from '../config/schema/section.ts';
import { entriesOf, type Setting } from '../config/schema/setting.ts';
import { LazyEntries } from '../hcl/values/lazy-entries.ts';
import { deepMarks, SENSITIVE, withMarks } from '../hcl/values/marks.ts';
import { type Entries, type Mark, NULL, objectValue, unknownValue, type Value } from '../hcl/values/value.ts';
import type { ModuleInterface, Output } from '../module/interface.ts';
import { ifValid, type Problem } from '../support/diagnostic.ts';
import { didYouMean, shortlister } from '../support/text/suggest.ts';
import type { UnitFinding } from './finding.ts';
import { placeOfKey } from './places.ts';

const MOST_NAMES_LISTED = 12;

/** Follows a sensitive output to the variable that takes it. */
interface OutputMark extends Mark {
  readonly kind: 'output';
  readonly dependency: string;
  readonly output: Output;
}

/** The failure of an evaluation that read an output which is not declared. */
interface UndeclaredOutput extends Problem {
  readonly output: string;
}

export const isUndeclaredOutput = (problem: Problem): problem is UndeclaredOutput => 'output' in problem;

/**
 * A dependency's outputs with their names alone known. Reading another name fails as it would in a run, so `try`,
 * `can` and `lookup` guard it as they do there.
 */
export function declaredOutputs(module: ModuleInterface, block: Section, address: readonly string[]): Value {
  const lasting = [...appliedMocksOf(block, address, module).keys()];
  const names = lasting.length === 0 ? module.outputs : new Set([...module.outputs.keys(), ...lasting]);
  const read = (name: string): Value => {
    const output = module.outputs.get(name);
    if (!output?.sensitive) return unknownValue();
    const mark: OutputMark = { kind: 'output', dependency: block.name, output };
    return withMarks(unknownValue(), new Set([SENSITIVE, mark]));
  };
  const explain = (output: string): UndeclaredOutput => ({
    output,
    summary: `The module of dependency "${block.name}" declares no output "${output}"`,
    detail: outputsText(module),
    get fix() {
      return (
        didYouMean(output, module.outputs.keys()) ?? 'Add the output to that module, or stop reading it.'
      );
    },
    notes: [{ message: 'The dependency is declared here', range: block.range }],
  });
  return objectValue(new LazyEntries(names, read, explain));
}

/** The mocks that go on standing in once the dependency is applied, and that an apply may take. */
function appliedMocksOf(block: Section, address: readonly string[], { outputs }: ModuleInterface): Entries {
  const lasts =
    allowedCommands(block).includes('apply') &&
    (outputs.size === 0 || strategyOf(block, address) !== 'no_merge');
  return entriesOf(lasts ? mocksAt(block, address) : NULL);
}

function outputsText({ outputs }: ModuleInterface): string | undefined {
  if (outputs.size > MOST_NAMES_LISTED) return undefined;
  return outputs.size === 0
    ? 'It has no outputs.'
    : `Its outputs are ${[...outputs.keys()].sort().join(', ')}.`;
}

/** The mocks that let a plan pass where the apply would fail. May suspend. */
export function undeclaredMocks(
  unit: UnitConfig,
  moduleAt: (configPath: string) => ModuleInterface | undefined,
): UnitFinding[] {
  const findingsIn = (block: Section, mocks: Setting, { configPath, address }: Member): UnitFinding[] => {
    const own = mocksAt(block, address);
    const module = own && configPath && moduleAt(configPath);
    if (!module || own.marks?.has(SENSITIVE)) return [];
    const applied = appliedMocksOf(block, address, module);
    const near = shortlister([...module.outputs.keys()]);
    return [...entriesOf(own).keys()]
      .filter((name) => !module.outputs.has(name) && !applied.has(name))
      .map((name) => ({
        rule: 'undeclared-mock',
        problem: {
          summary: `The module of dependency "${block.name}" declares no output for the mock "${name}"`,
          detail: outputsText(module),
          fix: didYouMean(name, near(name)) ?? 'Remove the mock, or add the output to that module.',
          range: placeOfKey(unit.file, ['dependency', block.name, 'mock_outputs', ...address, name], mocks)
            .range,
        },
      }));
  };
  const ofBlock = (block: Section): UnitFinding[] => {
    const mocks = readsState(block) ? block.setting('mock_outputs') : undefined;
    if (!mocks) return [];
    return destinationOf(unit.file, block).members.flatMap((member) => findingsIn(block, mocks, member));
  };
  return dependenciesIn(unit.settings()).flatMap((block) => ifValid(() => ofBlock(block)) ?? []);
}

/** The sensitive outputs that a value is made from, unless `nonsensitive()` has cleared it. */
export function sensitiveOutputsIn(value: Value): OutputMark[] {
  const marks = deepMarks(value);
  return marks.has(SENSITIVE) ? [...marks].filter((mark): mark is OutputMark => mark.kind === 'output') : [];
}
