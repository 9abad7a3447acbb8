import { readdirSync } from 'node:fs';
import path from 'node:path';
import { CONFIG_NAMES } from '../../config/load/loader.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import { MOVES_FILE, placeAfter, removalsIn } from '../../graph/moves/moves.ts';
import { readMovesFile } from '../../graph/moves/read.ts';
import { code, renderMarkdown } from '../../report/summary-files/markdown.ts';
import { mergeSummaries } from '../../report/summary/merge.ts';
import { readSummaries } from '../../report/summary/read.ts';
import type { Summary } from '../../report/summary/summary.ts';
import { abridge } from '../../report/text.ts';
import type { ForeignOutputs } from '../../run/all/planned-elsewhere.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isDirectory, isFile } from '../../support/fs/files.ts';
import { ancestorsOf, relativePath } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import type { Host } from '../hosts/host.ts';
import { checksFirst, type CiSetup, SUMMARY_FOLDER } from '../pipeline.ts';
import type { Git } from './history.ts';

interface Report {
  /** Absent when no shard left one. */
  readonly summary?: Summary;
  readonly markdown: string;
  /** Every shard has reported, and every unit has passed. */
  readonly passed: boolean;
}

function planFiles(root: string): string[] {
  const folder = path.join(root, SUMMARY_FOLDER);
  return (isDirectory(folder) ? readdirSync(folder) : [])
    .filter((name) => /^plan-\d+-of-\d+\.json$/.test(name))
    .sort()
    .map((name) => path.join(folder, name));
}

/** What the plan jobs that came before this one say of these units' outputs. */
export async function earlierPlans(
  { root }: CiSetup,
  units: readonly string[],
): Promise<Map<string, ForeignOutputs | undefined>> {
  const plans = new Map<string, ForeignOutputs | undefined>(units.map((unit) => [unit, undefined]));
  if (units.length === 0) return plans;
  for (const summary of (await readSummaries(planFiles(root))).values())
    for (const { path: name, result, plan } of summary.units) {
      const dir = path.resolve(root, summary.folder, name);
      if (!plans.has(dir) || result !== 'succeeded' || !plan || plan.accuracy === 'deferred') continue;
      plans.set(dir, {
        exact: plan.accuracy === 'exact',
        changes: plan.outputs,
        values: plan.values?.outputs,
      });
    }
  return plans;
}

/** Joins the summaries of a pull request's plan. `base` is the commit that it starts from. */
export async function planReport(setup: CiSetup, git: Git, base: string, log: Log): Promise<Report> {
  const { root, cwd } = setup;
  const files = planFiles(root);
  const summary = files.length > 0 ? mergeSummaries(await readSummaries(files), log) : undefined;
  const complete = files.length === Number(/(\d+)\.json$/.exec(files[0] ?? '')?.[1]);

  const onlyDeleted = ['--name-only', '--no-renames', '--diff-filter=D', '-z'];
  const deleted = await git('diff', ...onlyDeleted, base, 'HEAD', '--', cwd);
  const removed = (deleted ?? '')
    .split('\0')
    .filter((file) => [...CONFIG_NAMES, STACK_NAME].includes(path.basename(file)))
    .map((file) => path.join(root, path.dirname(file)))
    .filter((dir) => !isRecorded(dir))
    .map((dir) => relativePath(cwd, dir));

  const cause =
    files.length === 0 && checksFirst(setup)
      ? 'The check job failed, or a plan job ended without a summary.'
      : 'A plan job ended without a summary.';
  const parts = [
    !complete && `> **This plan is incomplete.** ${cause} See that job's log.\n`,
    removed.length > 0 &&
      // Short, since the summary may fill all but a few hundred characters of a comment.
      `> **Removed, but not destroyed:** ${code(abridge(removed, 5).slice(0, 200))}. The merge leaves their resources standing.\n`,
    summary && renderMarkdown(summary),
    `Planned at ${await git('rev-parse', 'HEAD')}.\n`,
  ];
  const failed =
    summary?.runsNotStarted || summary?.units.some(({ result }) => ['failed', 'cancelled'].includes(result));
  return { summary, markdown: parts.filter(Boolean).join('\n'), passed: complete && !failed };
}

/** Whether the moves file says where a folder has gone, or what becomes of its resources. */
function isRecorded(dir: string): boolean {
  const file = ancestorsOf(dir)
    .map((above) => path.join(above, MOVES_FILE))
    .find(isFile);
  const read = file === undefined ? undefined : ifValid(() => readMovesFile(file));
  return placeAfter(read?.moves ?? [], dir) !== dir || removalsIn(read).some((one) => one.dir === dir);
}

/** Keeps one comment for each pipeline on a pull request. False when a later run has already written it. */
export async function postReport(host: Host, pipeline: string, markdown: string): Promise<boolean> {
  const mark = `<!-- terrafold ${pipeline} run `;
  const earlier = (await host.ownComments()).find(({ body }) => body.startsWith(mark));
  if (earlier && parseInt(earlier.body.slice(mark.length)) > host.runId()) return false;
  await host.post(`${mark}${host.runId()} -->\n\n${markdown}`, earlier?.id);
  return true;
}
