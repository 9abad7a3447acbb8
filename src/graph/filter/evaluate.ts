import path from 'node:path';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { memo, remember } from '../../support/memo.ts';
import type { Graph } from '../graph.ts';
import { reverseGraph, targetsOf } from '../order.ts';
import { type Component, type MatchContext, matcherFor, type Reason } from './match.ts';
import { subtracts, type Query, type Term } from './parse.ts';

type Chosen = Map<Component, Reason | undefined>;

interface FilterContext extends MatchContext {
  readonly components: readonly Component[];
  readonly graph: Graph;
  /** Also takes the dependencies outside the working folder. */
  readonly withExternal: boolean;
  /** But none outside this folder. */
  readonly boundary?: string;
}

/** The union of the queries, or everything if none adds, less what the purely negative ones name. */
export async function evaluateQueries(queries: readonly Query[], context: FilterContext): Promise<Chosen> {
  const start = (withRemoved: boolean, components = context.components): Chosen => {
    const inside = components.filter(
      ({ external, removed, recorded }) => !external && (withRemoved || recorded || !removed),
    );
    return new Map(inside.map((component) => [component, undefined]));
  };
  const namedBy = folderLookup(context);
  const adding = queries.filter((query) => !subtracts(query));
  let chosen: Chosen = adding.length > 0 ? new Map<Component, Reason>() : start(false);
  for (const query of adding) {
    const [range] = query.flatMap(({ test, negated }) => (test.kind === 'git' && !negated ? test : []));
    let result = start(range !== undefined, namedBy(query));
    for (const term of query) result = await narrow(result, term, context);
    for (const [component, reason] of result) {
      if (!chosen.has(component) || chosen.get(component)?.kind === 'uncertain')
        chosen.set(component, reason && { ...reason, range });
    }
  }
  if (context.withExternal) {
    for (const [component, reason] of follow(chosen, 'dependencies', Infinity, context.boundary, context))
      if (component.external && !chosen.has(component)) chosen.set(component, { ...reason, kind: 'plain' });
  }
  for (const term of queries.filter(subtracts).flat()) chosen = await narrow(chosen, term, context);
  return chosen;
}

/** A script may name thousands of folders, each in a query of its own. Undefined for any other kind of query. */
function folderLookup({ components, cwd }: FilterContext): (query: Query) => Component[] | undefined {
  const byFolder = memo(() => {
    const found = new Map<string, Component[]>();
    for (const each of components) remember(found, relativePath(cwd, each.dir), () => []).push(each);
    return found;
  });
  return ([first]) =>
    first?.test.kind === 'path' && !first.negated && !first.ofStacks && !/[*?[{}\\]/.test(first.test.value)
      ? (byFolder().get(relativePath(cwd, path.resolve(cwd, first.test.value))) ?? [])
      : undefined;
}

async function narrow(candidates: Chosen, term: Term, context: FilterContext): Promise<Chosen> {
  const { negated, dependencies = 0, dependents = 0 } = term;
  const match = matcherFor(term, context);
  const limit = term.test.kind === 'git' && dependents > 0 ? term.dependentsWithin : undefined;
  const targets: Chosen = new Map();
  const kept = new Map(candidates);
  for (const component of negated && dependencies + dependents > 0 ? context.components : candidates.keys()) {
    if (limit && !isWithin(limit, component.dir)) continue;
    const reason = await match(component);
    if (!reason) continue;
    const earlier = candidates.get(component);
    // An uncertain match never takes a unit out.
    if (!negated || reason.kind !== 'uncertain')
      targets.set(component, reason.kind === 'plain' ? (earlier ?? reason) : reason);
    else if (kept.has(component)) kept.set(component, { ...reason, range: earlier?.range });
  }
  const matched: Chosen = new Map([
    ...follow(targets, 'dependencies', dependencies, term.dependenciesWithin, context),
    ...follow(targets, 'dependents', dependents, term.dependentsWithin, context),
    ...(term.withoutTarget ? [] : targets),
  ]);
  return negated ? new Map([...kept].filter(([component]) => !matched.has(component))) : matched;
}

/** The units that are from one to `depth` edges away from any of `starts`, on paths inside the boundary. */
function follow(
  starts: Chosen,
  direction: 'dependencies' | 'dependents',
  depth: number,
  boundary: string | undefined,
  context: FilterContext,
): Map<Component, Reason> {
  if (depth === 0) return new Map();
  const [graph, relation] =
    direction === 'dependencies'
      ? [context.graph, 'is a dependency of']
      : [reverseGraph(context.graph), 'depends on'];
  const units = new Map(context.components.filter(({ config }) => config).map((unit) => [unit.dir, unit]));
  const reached = new Map<Component, Reason>();
  let front = [...starts.keys()].filter(({ config }) => config);
  for (let step = 0; step < depth && front.length > 0; step++) {
    front = front.flatMap(({ dir }) =>
      targetsOf(graph, dir).flatMap((target) => {
        const unit = units.get(target);
        if (!unit || reached.has(unit) || (boundary && !isWithin(boundary, target))) return [];
        reached.set(unit, { text: `it ${relation} ${relativePath(context.cwd, dir)}`, kind: 'found' });
        return [unit];
      }),
    );
  }
  return reached;
}
