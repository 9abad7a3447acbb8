import path from 'node:path';
import type { ConfigLoader } from '../../config/load/loader.ts';
import type { UnitContext } from '../../config/load/context.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import { isFile, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { reachableFrom } from '../order.ts';
import { type ConfigReads, configReadsOf } from '../reads.ts';
import type { Tree } from '../tree.ts';
import { searchedFolders } from './boundary.ts';
import { Changes } from './changes.ts';
import { evaluateQueries } from './evaluate.ts';
import { changedFiles } from './git.ts';
import type { Component } from './match.ts';
import { movedBy, withoutMoved } from './moved.ts';
import type { GitTest, Query, Term } from './parse.ts';
import { warnOfUnknownUnits } from './unknown-units.ts';

/** How the output of the stacks differs between two commits. */
export interface GeneratedChanges {
  /** Real paths. */
  readonly files: readonly string[];
  /** The folders of the units that only the first commit declares. */
  readonly removed: readonly string[];
  /** The folders that were only templates at the first commit, so that nothing is lost with them. */
  readonly templates: readonly string[];
}

interface Search {
  readonly loader: ConfigLoader;
  readonly context: UnitContext;
  /** Paths in filters are read from here. */
  readonly cwd: string;
  /** The units below this folder are the candidates. */
  readonly root: string;
  readonly stacks: readonly string[];
  /** The folders of recorded removals. */
  readonly recorded: readonly string[];
  readonly withExternal: boolean;
  readonly boundary?: string;
  readonly discover: (roots: readonly string[]) => Promise<Tree>;
  readonly generatedChanges: (range: GitTest) => Promise<GeneratedChanges | undefined>;
}

export interface Choice {
  /** Keeps the units that were not chosen, because they still order the others. */
  readonly tree: Tree;
  readonly components: readonly Component[];
  /** For each component that a git filter chose, that filter's commits. */
  readonly ranges: ReadonlyMap<Component, GitTest>;
}

/** Finds the units, applies the queries, and logs why each was chosen. */
export async function choose(queries: readonly Query[], search: Search): Promise<Choice> {
  const { loader, cwd } = search;
  const terms = queries.flat();
  const diffs: { term: Term; tracked: string[]; generated?: GeneratedChanges }[] = [];
  for (const term of terms) {
    if (term.test.kind !== 'git') continue;
    const tracked = await changedFiles(loader.options, cwd, term.test, term.range);
    diffs.push({ term, tracked, generated: await search.generatedChanges(term.test) });
  }
  const tree = await treeFor(search, terms);
  const templates = new Set(diffs.flatMap(({ generated }) => generated?.templates ?? []));
  const changed = diffs.flatMap(({ tracked }) => tracked);
  const all = [
    ...[...tree.units].map(([dir, { config, external }]): Component => ({
      type: 'unit',
      dir,
      config,
      external,
    })),
    ...search.stacks.map((dir): Component => ({ type: 'stack', dir })),
    ...removedAmong(changed, search).filter(({ dir }) => !templates.has(dir)),
    ...search.recorded.map((dir): Component => ({ type: 'unit', dir, removed: true, recorded: true })),
    ...[...new Set(diffs.flatMap(({ generated }) => generated?.removed ?? []))]
      .filter((dir) => isWithin(search.root, dir))
      .map((dir): Component => ({ type: 'unit', dir, removed: true })),
  ];
  const components = await withoutMoved(all, loader, cwd);
  const owners = all.map(({ dir }) => dir);
  const changes = new Map<Term, Changes>();
  for (const { term, tracked, generated } of diffs)
    changes.set(
      term,
      new Changes(
        [...tracked, ...(generated?.files ?? [])],
        owners,
        cwd,
        generated !== undefined,
        await movedBy(term, tracked, loader),
      ),
    );
  const reads = new Map<UnitConfig, Promise<ConfigReads>>();
  const chosen = await evaluateQueries(queries, {
    loader,
    context: search.context,
    cwd,
    components,
    changes,
    graph: tree.graph,
    withExternal: search.withExternal,
    boundary: search.boundary,
    readsOf: (unit) => remember(reads, unit, () => configReadsOf(unit)),
  });
  await warnOfUnknownUnits(terms, tree, search);
  const ranges = new Map<Component, GitTest>();
  for (const [component, reason] of chosen) if (reason?.range) ranges.set(component, reason.range);
  for (const [{ dir, removed }, reason] of chosen) {
    if (!reason || removed) continue;
    const name = relativePath(cwd, dir);
    if (reason.kind === 'uncertain')
      loader.options.log('warn', `Chose ${name}, as we cannot tell whether it matches: ${reason.text}`);
    else loader.options.log(reason.kind === 'plain' ? 'debug' : 'info', `Chose ${name}: ${reason.text}`);
  }
  // The rest of the repository was only searched, and a cycle there must not stop this run.
  const kept = reachableFrom(
    tree.graph,
    components.filter((unit) => !unit.external || chosen.has(unit)).map(({ dir }) => dir),
  );
  const only = <T>(map: ReadonlyMap<string, T>): Map<string, T> =>
    new Map([...map].filter(([dir]) => kept.has(dir)));
  return {
    tree: { units: only(tree.units), graph: only(tree.graph) },
    components: [...chosen.keys()],
    ranges,
  };
}

async function treeFor({ loader, discover, root, cwd }: Search, terms: readonly Term[]): Promise<Tree> {
  const withDependents = terms.some(({ dependents, negated }) => dependents && !negated);
  const tree = await discover(searchedFolders(terms, root));
  const units = new Map(
    [...tree.units].map(([dir, unit]) => [dir, { ...unit, external: unit.external || !isWithin(root, dir) }]),
  );
  for (const [dir, { problems }] of withDependents ? units : []) {
    const name = relativePath(cwd, dir);
    if (problems[0])
      loader.options.log(
        'warn',
        `${name} may be a dependent, but cannot be evaluated: ${problems[0].summary}`,
      );
  }
  return { units, graph: tree.graph };
}

function removedAmong(files: readonly string[], { loader, root }: Search): Component[] {
  const realRoot = realPath(root);
  return [...new Set(files)].flatMap((file): Component[] => {
    const isStack = path.basename(file) === STACK_NAME;
    const names = isStack ? [STACK_NAME] : loader.unitNames;
    if (!names.includes(path.basename(file)) || !isWithin(realRoot, file)) return [];
    const dir = path.join(root, path.relative(realRoot, path.dirname(file)));
    return names.some((name) => isFile(path.join(dir, name)))
      ? []
      : [{ type: isStack ? 'stack' : 'unit', dir, removed: true }];
  });
}
