import path from 'node:path';
import { dependenciesIn, destinationOf, orderingDestinations } from '../../config/dependencies/dependency.ts';
import type { ConfigFile } from '../../config/load/config-file.ts';
import { UnitConfig } from '../../config/load/unit.ts';
import { everySetting, type Section } from '../../config/schema/section.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import type { FunctionCall } from '../../hcl/eval/scope.ts';
import { deepMarks, SENSITIVE } from '../../hcl/values/marks.ts';
import { isWhollyKnown } from '../../hcl/values/value.ts';
import { asFailure, ifValid } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import type { SourceRange } from '../../support/source.ts';
import { notPortable, type Obstacle, releasesMeeting, since } from './releases.ts';
import { experiment, syntaxOf } from './syntax.ts';

/** In the files that a unit or a stack has evaluated. May suspend. */
export function obstaclesInFiles(unit: UnitConfig): Obstacle[] {
  // What a stack would generate is named in the stack file.
  const files = [unit.file, ...unit.opened.values()].filter((file) =>
    ifValid(() => isFile(file.body.range.file.path)),
  );
  return files.flatMap((file) => [...syntaxOf(file.body).obstacles, ...inOrigin(file)]);
}

function inOrigin(file: ConfigFile): Obstacle[] {
  const { origin } = file;
  if (!origin) return [];
  const { kind, by, range } = origin;
  if (kind === 'read') return unreadMistakes(file);
  if (kind === 'autoinclude')
    return [{ what: path.basename(file.path), range: file.own.range, releases: since('1.1') }];
  if (isStackFile(by.path)) return [{ what: 'An include in a stack file', range, releases: since('1.1') }];
  if (by.origin?.kind !== 'include') return [];
  return [
    notPortable({
      summary: 'Terragrunt does not let an included file include another',
      fix: 'Include both files in each unit.',
      range,
    }),
  ];
}

/** We evaluate of a file that is read only what its reader asks for. Terragrunt evaluates all of it. */
function unreadMistakes(file: ConfigFile): Obstacle[] {
  const { origin } = file;
  if (!origin || !isUnguarded(origin.by, origin.range)) return [];
  try {
    file.evaluateLocals();
    for (const { section, name } of everySetting(file.merged())) section.value(name);
    return [];
  } catch (error) {
    const { summary, range, undecided } = asFailure(error).problem;
    if (undecided) return [];
    return [
      notPortable({
        summary: `Terragrunt evaluates all of a file that is read, and fails here: ${summary}`,
        fix: 'Correct the setting, or move what is shared to a file of its own.',
        range,
        notes: [{ message: 'The file is read here', range: origin.range }],
      }),
    ];
  }
}

/** Whether a failure at this place in a file would be one of the whole config. */
const isUnguarded = ({ body }: ConfigFile, place: SourceRange): boolean =>
  !syntaxOf(body).guarded.some(({ start, end }) => start <= place.start && place.end <= end);

/** In what a unit's settings come to. May suspend. */
export function obstaclesInSettings(unit: UnitConfig): Obstacle[] {
  const settings = unit.settings();
  const name = 'terragrunt_version_constraint';
  const constraint = ifValid(() => settings.string(name));
  const releases = constraint && ifValid(() => releasesMeeting(constraint));
  if (releases && releases.length === 0)
    return [notPortable({ summary: `No version meets this ${name}`, range: settings.rangeOf(name) })];
  const edges = [
    ...(ifValid(() => dependenciesIn(settings)) ?? []).map((block) => () => destinationOf(unit.file, block)),
    ...(ifValid(() => orderingDestinations(unit.file)) ?? []),
  ];
  const onStacks = edges.flatMap((find) => {
    const { stack, members = [] } = ifValid(find) ?? {};
    const range = stack && members[0]?.range;
    return range ? { what: 'A dependency on a stack', range, releases: since('1.1') } : [];
  });
  return [
    ...(releases
      ? [{ what: name, range: settings.rangeOf(name), releases, isConstraint: true as const }]
      : []),
    ...onStacks,
    ...experimentalPolicies(settings),
  ];
}

function experimentalPolicies(settings: Section): Obstacle[] {
  const policy = 'overwrite_terragrunt_or_skip';
  const asksForIt = (section: Section, name: string): boolean => {
    const value = name === 'generate' ? entriesOf(section.value(name)).get('if_exists') : section.value(name);
    return value?.kind === 'string' && value.value === policy;
  };
  return everySetting(settings)
    .filter(({ name }) => name === 'if_exists' || name === 'generate')
    .filter(({ section, name }) => ifValid(() => asksForIt(section, name)))
    .flatMap(({ section, name }) => experiment(`if_exists = "${policy}"`, section.rangeOf(name)));
}

/** Calls that work here and fail in Terragrunt, by the argument that they get. */
export async function obstaclesInCalls({ loader, file, context }: UnitConfig): Promise<Obstacle[]> {
  const unit = new UnitConfig(loader, file.path, context);
  const failing: { call: FunctionCall; summary: string }[] = [];
  unit.marksOfCall = (call) => {
    const summary = failureOf(call);
    if (summary) failing.push({ call, summary });
    return undefined;
  };
  await unit.resolveIfValid((settings) => {
    ifValid(() => unit.file.evaluateLocals());
    for (const { section, name } of everySetting(settings)) ifValid(() => section.value(name));
  });
  const files = [unit.file, ...unit.opened.values()];
  return failing.flatMap(({ call: { range, name }, summary }) => {
    const holder = files.find((each) => ifValid(() => each.body.range.file.path === range.file.path));
    const isExposed = holder && isUnguarded(holder, range);
    const fix = name === 'nonsensitive' ? 'Remove the call.' : 'Save the file without one.';
    return isExposed ? notPortable({ summary, fix, range }) : [];
  });
}

function failureOf({ name, args }: FunctionCall): string | undefined {
  const value = ['nonsensitive', 'jsondecode'].includes(name) ? args[0]?.value() : undefined;
  if (!value || !isWhollyKnown(value)) return undefined;
  if (name === 'nonsensitive' && !deepMarks(value).has(SENSITIVE))
    return 'Under Terragrunt, nonsensitive() fails for a value that is not sensitive';
  if (name === 'jsondecode' && value.kind === 'string' && value.value.startsWith('\uFEFF'))
    return 'Under Terragrunt, jsondecode() fails for text that starts with a byte order mark';
  return undefined;
}
