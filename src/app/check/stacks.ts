import { type Finding, findingIn } from '../../check/finding.ts';
import { StackValues } from '../../check/stack-values.ts';
import type { ConfigFile } from '../../config/load/config-file.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { StackPart } from '../../config/stacks/stack.ts';
import type { Problem } from '../../support/diagnostic.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import type { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { expandStacks, type StackSearch } from '../../workdir/stacks/generate.ts';
import type { Project } from '../project.ts';
import { Templates } from '../select/templates.ts';

export interface CheckedStacks {
  readonly findings: readonly Finding[];
  readonly values: StackValues;
  readonly isOrphan: (dir: string) => boolean;
  /** Not for a folder below a stack that failed, which may yet declare it. */
  readonly isSurelyOrphan: (dir: string) => boolean;
  /** False for a template, which is checked as its copies, and for a copy whose block is gone. */
  readonly isLive: (dir: string) => boolean;
  /** Whether the problem is only that this is a template, and no stack here gives it values. */
  readonly excuses: (dir: string, problem: Problem) => boolean;
}

/** What the stack files below a folder declare. */
export interface ExpandedStacks {
  readonly stacks: readonly UnitConfig[];
  readonly parts: readonly (readonly [StackPart, ConfigFile])[];
  /** By the folder of the stack file. */
  readonly failures: ReadonlyMap<string, Problem>;
  readonly isOrphan: (dir: string) => boolean;
}

type StackProject = Pick<Project, 'loader' | 'context' | 'cwd' | 'log'>;
type Watchers = Pick<StackSearch, 'onStack' | 'onPart' | 'onFailure'>;

export async function checkStacks(
  project: StackProject,
  fetcher: Pick<SourceFetcher, 'fetch'>,
  watchers?: Watchers,
): Promise<CheckedStacks> {
  return checkExpanded(project, await expandInMemory(project, fetcher, watchers));
}

/** Expands the stacks below the current folder. */
export async function expandInMemory(
  { loader, context, cwd }: Omit<StackProject, 'log'>,
  fetcher: Pick<SourceFetcher, 'fetch'>,
  { onStack, onPart, onFailure }: Watchers = {},
): Promise<ExpandedStacks> {
  const stacks: UnitConfig[] = [];
  const parts: [StackPart, ConfigFile][] = [];
  const failures = new Map<string, Problem>();
  const { isOrphan } = await expandStacks({
    loader,
    context,
    fetcher,
    root: cwd,
    inMemory: true,
    onStack(stack) {
      onStack?.(stack);
      stacks.push(stack);
    },
    onPart(part, stack) {
      onPart?.(part, stack);
      parts.push([part, stack]);
    },
    onFailure(dir, failure) {
      onFailure?.(dir, failure);
      failures.set(dir, failure.problem);
    },
  });
  return { stacks, parts, failures, isOrphan };
}

export async function checkExpanded(
  { cwd, log }: Pick<Project, 'cwd' | 'log'>,
  { stacks, parts, failures, isOrphan }: ExpandedStacks,
): Promise<CheckedStacks> {
  const values = new StackValues();
  const templates = new Templates();
  for (const [part, stack] of parts) {
    values.add(part, stack);
    templates.add(part);
  }
  for (const stack of stacks) await templates.addSourcesOf(stack);
  const isLive = (dir: string): boolean => !isOrphan(dir) && !templates.has(dir);
  const excuses = (dir: string, problem: Problem): boolean => templates.isUnused(dir, problem);
  const findings = stacks
    .filter(({ dir }) => isLive(dir))
    .flatMap(({ dir, warnings }) =>
      warnings.map((problem) => findingIn([dir], { rule: 'doubtful-config', problem })),
    );
  for (const [dir, problem] of failures) {
    if (!isLive(dir) || excuses(dir, problem)) continue;
    if (problem.undecided)
      log('warn', `The stack in ${relativePath(cwd, dir)} is not checked: ${problem.summary}`);
    else findings.push(findingIn([dir], { rule: 'invalid-config', problem }));
  }
  const isSurelyOrphan = (dir: string): boolean =>
    isOrphan(dir) && ![...failures.keys()].some((stack) => isWithin(stack, dir));
  return { findings, values, isOrphan, isSurelyOrphan, isLive, excuses };
}
