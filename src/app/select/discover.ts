import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import { VALUES_NAME } from '../../config/load/values-file.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import { findStacks, findUnits, linkUnits, type Tree } from '../../graph/tree.ts';
import type { UnitProblem } from '../../report/problem.ts';
import { Cache } from '../../support/cache.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { ancestorsOf, relativePath } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import type { Project } from '../project.ts';
import type { UnitsRequest } from '../request.ts';
import type { StackSurvey, Templates } from './templates.ts';

const SURVEYS = new Cache<Promise<StackSurvey>>('command');
const NOTED = new Cache<void>('command');
const MOST_NAMED = 5;

/** Undefined for a tree with no stack file, which pays nothing for the question. */
export async function stacksBelow(project: Project, root = project.cwd): Promise<StackSurvey | undefined> {
  if (findStacks(project.loader, root).length === 0) return undefined;
  const { surveyStacks } = await import('./templates.ts');
  return project.loader.caches.get(SURVEYS, root, () => surveyStacks(project, root));
}

/** The units below a folder and all that they depend on, without the folders that only serve as templates. */
export async function discoverUnits(project: Project, ...roots: string[]): Promise<Tree> {
  const found: UnitConfig[] = [];
  const [used, unused] = [new Set<string>(), new Set<string>()];
  for (const root of roots) {
    const units = await findUnits(project.loader, project.context, root);
    const survey = await stacksBelow(project, root);
    for (const unit of units) {
      found.push(unit);
      if (survey?.templates.has(unit.dir)) used.add(unit.dir);
      else if (survey && (await isUnusedTemplate(unit, survey.templates))) unused.add(unit.dir);
    }
    for (const dir of survey?.unused ?? []) unused.add(dir);
  }
  const isTemplate = (dir: string): boolean => used.has(dir) || unused.has(dir);
  const tree = await link(found.filter(({ dir }) => !isTemplate(dir)));
  if (used.size + unused.size === 0) return tree;

  const leftOut = (dirs: Set<string>): string[] => [...dirs].filter((dir) => !tree.units.has(dir));
  note(project, 'info', 'Left out as templates of stacks', leftOut(used));
  noteUnused(project, leftOut(unused));
  // A template that a unit depends on is a unit too, and no external one.
  const units = [...tree.units].map(
    ([dir, unit]) => [dir, isTemplate(dir) ? { ...unit, external: false } : unit] as const,
  );
  return { graph: tree.graph, units: new Map(units) };
}

async function link(units: readonly UnitConfig[]): Promise<Tree> {
  const tree = await linkUnits(units);
  if ([...tree.units.values()].every(({ problems }) => problems.length === 0)) return tree;
  const { withRecoveredEdges } = await import('../../graph/recovered-edges.ts');
  return withRecoveredEdges(tree);
}

async function isUnusedTemplate(unit: UnitConfig, templates: Templates): Promise<boolean> {
  const { loader, dir, file } = unit;
  if (!templates.mayBeUnused(dir) || loader.namesIn(dir).includes(VALUES_NAME)) return false;
  // Only spares the evaluation, which decides.
  if (!ifValid(() => file.body.range.file.text.includes('values'))) return false;
  const { configReadsOf } = await import('../../graph/reads.ts');
  return (await configReadsOf(unit)).problems.some((problem) => templates.isUnused(dir, problem));
}

export function noteUnused(project: Project, dirs: readonly string[]): void {
  note(project, 'warn', 'Left out as templates, since they read values and no stack here uses them', dirs);
}

/** For a command that takes stacks as they are on disk. */
export async function noteUngenerated(
  project: Project,
  takes?: (dir: string) => boolean,
  root = project.cwd,
): Promise<void> {
  const dirs = (await stacksBelow(project, root))?.ungenerated().filter((dir) => takes?.(dir) ?? true) ?? [];
  const fix = `. To generate them, run: ${suggestedStateCommand(['stack', 'generate'], root)}`;
  note(project, 'warn', 'Units of these stacks are missing', dirs, fix);
}

/** For a command that may start in a generated folder. Any other pays only for a look at the folders above. */
export async function noteStaleFolder(project: Project): Promise<void> {
  const hasStack = (dir: string): boolean => project.loader.kindOf(path.join(dir, STACK_NAME)) === 'file';
  if (!ancestorsOf(path.dirname(project.cwd)).some(hasStack)) return;
  await (await import('./stale-stacks.ts')).warnOfStaleFolder(project);
}

function note(
  { cwd, log, loader }: Project,
  level: 'info' | 'warn',
  text: string,
  dirs: readonly string[],
  ending = '',
): void {
  if (dirs.length === 0) return;
  const names = dirs.map((dir) => relativePath(cwd, dir)).sort();
  const more = names.splice(MOST_NAMED);
  const message = `${text}: ${names.join(', ')}${more.length > 0 ? ` and ${more.length} more, which --log-level debug names` : ''}${ending}`;
  // A pipeline selects several times.
  loader.caches.get(NOTED, message, () => {
    log(level, message);
    if (more.length > 0) log('debug', `The others are ${more.join(', ')}`);
  });
}

interface StackView {
  /** Which stacks are generated in memory: all, or only where a copy is missing, or where one is missing or stale. */
  readonly renews?: 'always' | 'missing' | 'stale';
  /** `look` sees only what is on disk, after a warning. */
  readonly needsFolders?: boolean;
}

/** Has `look` see the units of stacks that are not generated, and writes nothing. It gets the stacks' problems. */
export async function viewingStacks<T>(
  project: Project,
  request: UnitsRequest,
  look: (problems: readonly UnitProblem[]) => Promise<T>,
  { renews = 'missing', needsFolders = false }: StackView = {},
): Promise<T> {
  const survey = request.selection && (await stacksBelow(project));
  if (!survey) return look([]);
  const { withStacksInMemory } = await import('./stacks.ts');
  const isMissing = survey.ungenerated().length > 0;
  if (!needsFolders && (isMissing || renews === 'always')) return withStacksInMemory(project, request, look);

  const { hasStaleStack, warnOfStale } = await import('./stale-stacks.ts');
  if (isMissing) await noteUngenerated(project);
  else if (await hasStaleStack(project, survey.isLive)) {
    if (!needsFolders && renews === 'stale') return withStacksInMemory(project, request, look);
    warnOfStale(project, 'the stack files now generate', project.cwd);
  }
  return look([]);
}
