import { posix } from 'node:path';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Log } from '../../support/log.ts';
import { abridge } from '../text.ts';
import type { ShardSummary, Summary, UnitSummary } from './summary.ts';
import { withTotals } from './totals.ts';

/** Joins summaries, given by their files, as if one run in the folder above them all had made them. */
export function mergeSummaries(byFile: ReadonlyMap<string, Summary>, log: Log): Summary {
  const summaries = [...byFile.values()];
  const [first] = summaries;
  if (!first)
    throw new Diagnostic({
      summary: 'There are no summaries to merge',
      fix: 'Name the JSON files that --summary-file wrote, or a folder that holds them.',
    });
  const commands = new Map([...byFile].map(([file, { command }]) => [command, file]));
  if (commands.size > 1) {
    throw new Diagnostic({
      summary: 'These summaries are of different commands',
      detail: [...commands].map(([command, file]) => `${command}: ${file}`).join('\n'),
      fix: "Merge each command's summaries by themselves.",
    });
  }

  const folder = commonFolder(summaries.map((summary) => summary.folder));
  const units = new Map<string, UnitSummary>();
  const repeated = new Set<string>();
  for (const summary of summaries.toSorted((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt))) {
    for (const unit of unitsFrom(folder, summary)) {
      const earlier = units.get(unit.path);
      if (earlier?.startedAt && unit.startedAt) repeated.add(unit.path);
      // A run that passed a unit over has nothing to add to one that ran it.
      if (unit.startedAt || !earlier?.startedAt) units.set(unit.path, unit);
    }
  }
  if (repeated.size > 0)
    log('warn', `These units ran more than once, and their last run counts: ${abridge([...repeated], 10)}`);

  const removed = new Map(
    summaries.flatMap(({ folder: own, removed: gone = [] }) =>
      gone.map(({ path, resources }) => [nameFrom(folder, own, path), resources] as const),
    ),
  );
  const shards = summaries.flatMap((summary) => summary.shards ?? []);

  const times = summaries.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt]).sort();
  return withTotals({
    version: 1,
    command: first.command,
    args: first.args.filter((arg) => summaries.every(({ args }) => args.includes(arg))),
    folder,
    ...(shards.length > 0 && { shards, missingShards: missingAmong(shards) }),
    ...(removed.size > 0 && { removed: [...removed].map(([path, resources]) => ({ path, resources })) }),
    runsNotStarted: summaries.reduce((sum, { runsNotStarted }) => sum + runsNotStarted, 0),
    startedAt: times[0] ?? first.startedAt,
    endedAt: times.at(-1) ?? first.endedAt,
    units: [...units.values()].sort((a, b) => (a.path < b.path ? -1 : 1)),
  });
}

function missingAmong(shards: readonly ShardSummary[]): ShardSummary[] {
  const keyOf = ({ folder, index, count }: ShardSummary): string => `${index}/${count} ${folder}`;
  const expected = new Map(
    shards.flatMap((shard) =>
      Array.from({ length: shard.count }, (_, at) => ({ ...shard, index: at + 1 })).map(
        (sibling) => [keyOf(sibling), sibling] as const,
      ),
    ),
  );
  for (const shard of shards) expected.delete(keyOf(shard));
  return [...expected.values()];
}

function commonFolder(folders: readonly string[]): string {
  const [first = [], ...others] = folders.map((folder) => folder.split('/'));
  const end = first.findIndex((name, at) => others.some((other) => other[at] !== name));
  return first.slice(0, end < 0 ? undefined : end).join('/') || '.';
}

/** The name from `folder` of a unit that a summary has named from its `own` folder. */
const nameFrom = (folder: string, own: string, unit: string): string =>
  posix.relative(folder, posix.join(own, unit)) || '.';

function unitsFrom(folder: string, summary: Summary): readonly UnitSummary[] {
  if (summary.folder === folder) return summary.units;
  const rename = (unit: string): string => nameFrom(folder, summary.folder, unit);
  return summary.units.map(({ plan, error, ...unit }) => ({
    ...unit,
    path: rename(unit.path),
    dependencies: unit.dependencies.map(rename),
    plan: plan && {
      ...plan,
      waitsFor: plan.waitsFor.map(rename),
      moves: plan.moves?.map((move) => ({ ...move, from: rename(move.from), to: rename(move.to) })),
      causes: plan.causes.map((cause) => ({ ...cause, unit: rename(cause.unit) })),
    },
    error: error && { ...error, place: error.place && rename(error.place) },
  }));
}
