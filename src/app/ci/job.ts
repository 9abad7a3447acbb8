import { appendFileSync } from 'node:fs';
import path from 'node:path';
import type { Shard } from '../../graph/shards.ts';
import type { Host } from '../../pipelines/hosts/host.ts';
import type { Git } from '../../pipelines/jobs/history.ts';
import { type CiSetup, SUMMARY_FOLDER, summaryName } from '../../pipelines/pipeline.ts';
import type { Environment } from '../../support/environment.ts';
import { isFile, readText } from '../../support/fs/files.ts';
import { git } from '../../support/process/git.ts';
import type { FrontEnd } from '../front-end.ts';
import type { RunRequest } from '../request.ts';
import { shardOfPipeline } from './stages.ts';

export type JobSystem = 'github' | 'gitlab';

export interface PipelineJob {
  readonly system: JobSystem;
  readonly task: string;
  /** Of a plan or a search for drift, whose shards divide that stage alone. */
  readonly stage?: string;
  readonly shard: Shard;
  readonly setup: CiSetup;
  readonly host: Host;
  /** With the command that `jobCommand` gives. */
  readonly request: RunRequest;
  /** Whether to apply every unit, and not only those that changed. */
  readonly appliesAll: () => boolean;
  /** Its summary files, without an extension. */
  readonly summary: string;
}

/** Where a job leaves its summary. `part` is its shard among those of all stages, if it plans. */
export function summaryOfJob(
  { root, settings }: CiSetup,
  task: string,
  stage: string | undefined,
  shard: Shard,
): { part?: Shard; summary: string } {
  const part = task === 'plan' || task === 'drift' ? shardOfPipeline(settings, stage, shard) : undefined;
  const name = part ? summaryName(task, part.index, part.count) : task;
  return { part, summary: path.join(root, SUMMARY_FOLDER, name) };
}

/** Shows a job's summary on its page in GitHub Actions. */
export function addToJobPage({ GITHUB_STEP_SUMMARY: page }: Environment, summary: string): void {
  if (page && isFile(`${summary}.md`)) appendFileSync(page, readText(`${summary}.md`));
}

export function gitIn({ root }: CiSetup, frontEnd: FrontEnd): Git {
  return async (...args) => {
    const { exitCode, stdout, stderr } = await git(frontEnd, root, '--literal-pathspecs', ...args);
    if (exitCode === 0) return stdout.replace(/\n$/, '');
    if (stderr) frontEnd.log('warn', `Git says: ${stderr.trim()}`);
    return undefined;
  };
}
