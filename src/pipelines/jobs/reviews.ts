import { parseSummaries } from '../../report/summary/read.ts';
import type { Summary } from '../../report/summary/summary.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Log } from '../../support/log.ts';
import type { Host, MergedRequest } from '../hosts/host.ts';
import { KEPT_SUMMARY, SUMMARY_FOLDER } from '../pipeline.ts';
import type { Git } from './history.ts';

export const AFTER_A_STOP =
  'Read the plan in this log. To apply it, start the pipeline by hand, on GitLab with TERRAFOLD_APPLY_ALL=true: ' +
  'that applies every unit with no review. Or merge a pull request that changes this unit, and so shows its plan.';

/**
 * The summaries of the pull requests that were merged after the commit `since`, or else with the latest commit.
 * They come from the artifacts of the pipeline's own runs, since more people can write or edit a comment.
 */
export async function mergedSummaries(
  host: Host,
  git: Git,
  since: string | undefined,
  log: Log,
): Promise<Map<string, Summary>> {
  const commits = await git('rev-list', '--first-parent', ...(since ? [`${since}..HEAD`] : ['-1', 'HEAD']));
  if (commits === undefined)
    throw new Diagnostic({
      summary: 'Git cannot list the merged commits',
      fix: 'Let the job fetch them all.',
    });
  const requests = new Map<string, MergedRequest>();
  for (const commit of commits.split('\n').filter(Boolean).reverse()) {
    const found = await host.mergedWith(commit);
    if (found.length === 0)
      log('warn', `Commit ${commit.slice(0, 10)} came with no pull request, so nothing of it was reviewed.`);
    for (const request of found) requests.set(request.name, request);
  }
  const texts = new Map<string, string>();
  for (const { name, lastCommit, report } of requests.values()) {
    const archive = await report();
    const text = archive && (await summaryIn(archive, name));
    const at = `its last commit, ${lastCommit.slice(0, 10)}`;
    if (text === undefined)
      log('warn', `${name} has no summary of ${at}. Its plan did not finish, ran in a fork, or has expired.`);
    else {
      log('info', `Holding the apply to the plan of ${name} at ${at}`);
      texts.set(`The report of ${name}`, text);
    }
  }
  return parseSummaries(texts, 'can be applied', AFTER_A_STOP);
}

async function summaryIn(archive: Buffer, request: string): Promise<string | undefined> {
  const { default: AdmZip } = await import('adm-zip');
  try {
    const zip = new AdmZip(archive);
    // GitLab keeps a file's folder, and GitHub does not.
    const entry = zip.getEntry(KEPT_SUMMARY) ?? zip.getEntry(`${SUMMARY_FOLDER}/${KEPT_SUMMARY}`);
    return entry?.getData().toString();
  } catch {
    throw new Diagnostic({
      summary: `The report of ${request} is not a whole zip file`,
      fix: 'Run the job again.',
    });
  }
}
