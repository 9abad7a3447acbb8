// What a move must leave as it was: the graph, whatever could be evaluated, and the way to each state.
import path from 'node:path';
import type { UnitConfig } from '../../config/load/unit.ts';
import { formerPlaces, type RecordedMove } from '../../graph/moves/moves.ts';
import { fingerprint } from '../../hcl/values/equals.ts';
import { ifValid, orElse, type Problem } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { positionOf, type SourceRange } from '../../support/source.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { locationOf } from '../../workdir/location.ts';
import { stateAddressOf } from '../../workdir/states/address.ts';
import { backendSettingsOf, formerUnit } from '../former.ts';
import type { Moved } from './rewrite.ts';
import { folderOf, type Scope, type Surveyed, surveyUnits } from './survey.ts';

/** Where a state is, as well as that can be told with no command and no cloud. */
interface Backend {
  readonly address?: string;
  readonly settings?: string;
  readonly range?: SourceRange;
}

export interface Facts extends Surveyed {
  /** In its present folder, and then in each former one. */
  readonly backends: readonly Backend[];
  readonly reads: readonly string[];
}

export async function factsOf(scope: Scope, moves: readonly RecordedMove[]): Promise<Map<string, Facts>> {
  const facts = new Map<string, Facts>();
  for (const [dir, unit] of await surveyUnits(scope)) {
    await admitSignals(true);
    const { config } = unit;
    const views = [config, ...formerPlaces(moves, dir).map((place) => formerUnit(config, place))];
    const backends = await Promise.all(views.map((view) => backendOf(scope, view, config)));
    facts.set(dir, {
      ...unit,
      backends,
      reads: [...config.filesRead].filter((file) => ifValid(() => isFile(file))),
    });
  }
  return facts;
}

async function backendOf({ locations }: Scope, view: UnitConfig, today: UnitConfig): Promise<Backend> {
  const address = await view.resolveIfValid(() =>
    stateAddressOf(view, locations, locationOf(today, locations)),
  );
  const block = await view.resolveIfValid((settings) => settings.block('remote_state'));
  const config = await view.resolveIfValid(() => block?.value('config'));
  const settings = block ? config && fingerprint(config) : await orElse(undefined, backendSettingsOf(view));
  return { address: address?.tidiedId, settings, range: address?.range ?? block?.range };
}

export interface Verdict {
  readonly faults: Problem[];
  readonly warnings: string[];
}

export function compare(
  { cwd }: Scope,
  before: ReadonlyMap<string, Facts>,
  after: ReadonlyMap<string, Facts>,
  moved: Moved,
): Verdict {
  const name = (place: string): string => relativePath(cwd, place);
  const { faults, warnings }: Verdict = { faults: [], warnings: [] };
  const unchecked: string[] = [];
  for (const [dir, old] of before) {
    const now = after.get(moved(dir));
    const unit = name(moved(dir));
    if (!now) {
      faults.push({ summary: `${unit} would no longer be found as a unit` });
      continue;
    }
    const known = new Set(old.problems.map((problem) => placeOf(problem, moved)));
    const broken = now.problems.filter((problem) => !known.has(placeOf(problem, (place) => place)));
    faults.push(...broken.map((problem) => ({ ...problem, summary: `For ${unit}: ${problem.summary}` })));
    if (broken.length > 0) continue;
    faults.push(...edgeFaults(old, now, moved, name));
    const backends = now.backends.slice(moved(dir) === dir ? 0 : 1);
    const lost = old.backends.find((backend, index) => !isSame(backend, backends[index]));
    // Before the move it may not have evaluated, if its paths had been mended by hand.
    const isUnreadable = now.backends[0]?.settings !== undefined && backends[0]?.settings === undefined;
    if (lost || isUnreadable)
      faults.push({
        summary: `The state of ${unit} would not be found after the move`,
        detail:
          'Its old address is what its config gives in the old folder, and that would not be the one it has now.',
        range: (lost ?? now.backends[0])?.range,
      });
    if (now.edgeProblems.length > 0 || (moved(dir) !== dir && !old.backends[0]?.settings))
      unchecked.push(unit);
    for (const file of old.reads.map(moved).filter((read) => !now.reads.includes(read))) {
      const other = now.reads.find((read) => path.basename(read) === path.basename(file));
      warnings.push(`${unit} no longer reads ${name(file)}${other ? `, but ${name(other)}` : ''}`);
    }
  }
  if (unchecked.length > 0)
    warnings.push(
      `These cannot be evaluated in full, so check their paths yourself: ${unchecked.join(', ')}`,
    );
  return { faults: [...faults, ...sharedAddresses(before, after, moved, name)], warnings };
}

/** An edit keeps the lines of a file. */
function placeOf({ range, summary }: Problem, moved: Moved): string {
  return range ? `${moved(range.file.path)}:${positionOf(range).line}` : summary;
}

function isSame(old: Backend, now: Backend | undefined): boolean {
  if (old.address && now?.address) return old.address === now.address;
  return old.settings === undefined || old.settings === now?.settings;
}

function edgeFaults(old: Facts, now: Facts, moved: Moved, name: (place: string) => string): Problem[] {
  const [wanted, found] = [old.targets.map(folderOf).map(moved), now.targets.map(folderOf)];
  const unit = name(now.config.dir);
  const lost = old.targets.filter((target) => !found.includes(moved(folderOf(target))));
  const gained =
    old.edgeProblems.length > 0 ? [] : now.targets.filter((target) => !wanted.includes(folderOf(target)));
  return [
    ...lost.map((target) => ({
      summary: `${unit} would no longer depend on ${name(moved(folderOf(target)))}`,
      range: target.range,
    })),
    ...gained.map((target) => ({
      summary: `${unit} would come to depend on ${name(folderOf(target))}`,
      range: target.range,
    })),
  ];
}

/** The new address of a unit must be neither another's, nor one that another has left. */
function sharedAddresses(
  before: ReadonlyMap<string, Facts>,
  after: ReadonlyMap<string, Facts>,
  moved: Moved,
  name: (place: string) => string,
): Problem[] {
  return [...before].flatMap(([dir, old]) => {
    const now = after.get(moved(dir));
    const { address, range } = now?.backends[0] ?? {};
    if (!now || !address || address === old.backends[0]?.address) return [];
    const owner = [...after.values()].find(
      (other) => other !== now && other.backends.some((backend) => backend.address === address),
    );
    return owner
      ? { summary: `${name(moved(dir))} would have the state of ${name(owner.config.dir)}`, range }
      : [];
  });
}
