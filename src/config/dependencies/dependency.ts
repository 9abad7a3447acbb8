import path from 'node:path';
import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import { resolvePath } from '../../support/fs/paths.ts';
import type { SourceRange } from '../../support/source.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';
import type { Target } from '../load/unit.ts';
import { instancesOf } from '../schema/expansion.ts';
import type { Section } from '../schema/section.ts';
import { rangeOfItem } from '../schema/setting.ts';
import { isStackFile, STACK_NAME } from '../schema/stack-schema.ts';
import { type StackUnit, unitsOfStack } from './stack-units.ts';

/** The failure of a dependency whose path leads to no unit. */
interface MissingUnit extends Problem {
  readonly target: string;
}

export const isMissingUnit = (problem: Problem): problem is MissingUnit => 'target' in problem;

export function isEnabled(dependency: Section): boolean {
  return dependency.bool('enabled') ?? true;
}

/** A unit that a path leads to. Only one of a stack's may lack its file, or have an address. */
export type Member = StackUnit & Pick<Target, 'range'>;

/** What the path of a dependency names: one unit, or all those of a stack. */
export interface Destination {
  /** The stack's folder. */
  readonly stack?: string;
  readonly members: readonly Member[];
}

/** The units that are there to wait for. */
export const targetsIn = ({ members }: Destination): Target[] =>
  members.flatMap(({ configPath, range }) => (configPath ? { configPath, range } : []));

/** The `dependency` blocks, one for each instance of an `expansion`. May suspend. */
export const dependenciesIn = (settings: Section): Section[] =>
  settings.blocks('dependency').flatMap((block) => instancesOf(block).map((instance) => instance.block));

/** The instance that these steps into the `dependency` variable lead to, and the steps that are left. May suspend. */
export function dependencyAt<Step extends string | number>(
  blocks: readonly Section[],
  [label, ...steps]: readonly Step[],
): { readonly block: Section; readonly rest: Step[] } | undefined {
  const declared = blocks.findLast(({ name }) => name === String(label).normalize());
  const instance =
    declared && instancesOf(declared).find(({ key }) => key === undefined || key === String(steps[0]));
  return instance && { block: instance.block, rest: steps.slice(instance.key === undefined ? 0 : 1) };
}

/** The unit that these steps into `outputs` lead to, and the name of its output, if they go that far. */
export function memberAt(
  { members }: Destination,
  steps: readonly (string | number)[],
): (Member & { readonly output: string | undefined }) | undefined {
  const member = members.find(({ address }) => address.every((name, at) => name === String(steps[at])));
  return member && { ...member, output: steps[member.address.length]?.toString() };
}

export function destinationOf(file: ConfigFile, dependency: Section): Destination {
  const location = dependency.string('config_path');
  const range = dependency.rangeOf('config_path');
  if (location === '') {
    throw new Diagnostic({
      summary: `dependency "${dependency.name}" has no config_path`,
      fix: "Set config_path to the other unit's folder, or set enabled = false.",
      range,
    });
  }
  return resolveTarget(file, location, range);
}

/** One function for each entry of `dependencies.paths`, so that a bad entry does not hide the rest. */
export function orderingDestinations(file: ConfigFile, settings = file.merged()): (() => Destination)[] {
  const block = settings.block('dependencies');
  const paths = block?.setting('paths');
  if (!block || !paths) return [];
  return (block.strings('paths') ?? []).map(
    (location) => () => resolveTarget(file, location, rangeOfItem(paths, location)),
  );
}

function resolveTarget({ dir, unit }: ConfigFile, location: string, range: SourceRange): Destination {
  const { loader } = unit;
  const target = resolvePath(dir, location);
  const configPath = loader.configAt(target);
  if (configPath && !isStackFile(configPath))
    return { members: [{ configPath, dir: path.dirname(configPath), address: [], range }] };
  const stackFile = configPath ?? path.join(target, STACK_NAME);
  if (loader.kindOf(stackFile) === 'file') {
    const members = unitsOfStack(unit, stackFile).map((member) => ({ ...member, range }));
    return { stack: path.dirname(stackFile), members };
  }
  const missing = (problem: Problem): MissingUnit => ({ ...problem, target });
  if (loader.kindOf(target) === 'folder') {
    throw new Diagnostic(
      missing({
        summary: `The dependency ${target} is not a unit: it has no terragrunt.hcl`,
        fix: 'Point the path at the folder of a unit or a stack, or add a terragrunt.hcl to that one.',
        range,
      }),
    );
  }
  throw new Diagnostic(
    missing({
      summary: `The dependency ${target} does not exist`,
      fix:
        suggestPath(dir, target, (folder) => loader.namesIn(folder)) ??
        `Correct the path. A relative one starts from the unit's folder, ${dir}.`,
      range,
    }),
  );
}
