import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { applyJobs } from '../../src/pipelines/apply-jobs.ts';
import { renderGithub } from '../../src/pipelines/github.ts';
import { renderGitlab } from '../../src/pipelines/gitlab/gitlab.ts';
import { readSettings } from '../../src/pipelines/settings.ts';
import { ancestors, anyAcyclicGraph, chain, graphOf } from '../graph/build-graph.ts';
import { describeWith, sandbox } from '../support/index.ts';
import { lint, wouldStart } from './rig.ts';

const jobsOf = (graph, limit, units = [...graph.keys()]) => applyJobs(graph, units, limit, (unit) => unit);
const graphOfJobs = (jobs) => graphOf(jobs.map(({ id, needs }) => [id, needs]));
const range = (length) => Array.from({ length }, (_, index) => index);

function expectOrdered(graph, units, jobs, limit, dependenciesOf = (unit) => ancestors(graph, unit)) {
  expect(jobs.length).toBeLessThanOrEqual(limit);
  expect(jobs.flatMap((job) => job.units).sort()).toEqual(units.toSorted());
  const ids = jobs.map(({ id }) => id);
  expect(new Set(ids).size).toBe(jobs.length);
  const jobOf = new Map(jobs.flatMap((job) => job.units.map((unit) => [unit, job.id])));
  for (const [at, job] of jobs.entries()) {
    expect(job.needs.filter((id) => !ids.slice(0, at).includes(id))).toEqual([]);
    const before = ancestors(graphOfJobs(jobs), job.id).add(job.id);
    const needed = job.units.flatMap((unit) => [...dependenciesOf(unit)]).filter((unit) => jobOf.has(unit));
    expect(needed.filter((unit) => !before.has(jobOf.get(unit)))).toEqual([]);
  }
}

function pipelineOf(jobs) {
  const root = process.cwd();
  return { root, cwd: root, settings: readSettings(root), jobs, shards: 8, stages: [] };
}

test('every unit has one job, which comes after those of all that it depends on', () => {
  fc.assert(
    fc.property(anyAcyclicGraph, fc.nat(511), fc.integer({ min: 1, max: 10 }), (graph, mask, limit) => {
      const units = [...graph.keys()].filter((_, at) => at === 0 || !(mask & (mask >> 1) & (1 << at)));
      const jobs = jobsOf(graph, limit, units);
      expectOrdered(graph, units, jobs, limit);
      if (units.length <= limit) expect(jobs).toHaveLength(units.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('on GitHub a job runs exactly when it has work and nothing before it failed or was cancelled', () => {
  const ends = fc.array(fc.constantFrom('success', 'success', 'failure', 'cancelled'), { minLength: 9 });
  fc.assert(
    fc.property(anyAcyclicGraph, fc.nat(511), ends, (graph, mask, endings) => {
      const jobs = jobsOf(graph, 9);
      const workflow = parse(renderGithub(pipelineOf(jobs)));
      const before = (id) => [...ancestors(graphOfJobs(jobs), id)];
      const changed = jobs.filter((_, at) => mask & (1 << at)).map(({ id }) => id);
      const named = jobs
        .map(({ id }) => id)
        .filter((id) => [id, ...before(id)].some((one) => changed.includes(one)));
      const idle = JSON.stringify(jobs.map(({ id }) => id).filter((id) => !named.includes(id)));
      const results = { start: 'success' };
      for (const [at, { id }] of jobs.entries()) {
        const starts = wouldStart(workflow.jobs[id], results, idle);
        const clear = before(id).every((other) => !named.includes(other) || results[other] === 'success');
        expect(starts).toBe(named.includes(id) && clear);
        expect(wouldStart(workflow.jobs[id], { ...results, start: 'failure' }, idle)).toBe(false);
        results[id] = starts ? endings[at] : 'skipped';
      }
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('on GitHub every job runs, in order, when the output of start is dropped as a secret', () => {
  const { jobs } = parse(
    renderGithub(
      pipelineOf(
        jobsOf(
          graphOf([
            ['a', []],
            ['b', ['a']],
          ]),
          9,
        ),
      ),
    ),
  );
  expect(wouldStart(jobs['apply-a'], { start: 'success' }, '')).toBe(true);
  expect(wouldStart(jobs['apply-b'], { start: 'success', 'apply-a': 'success' }, '')).toBe(true);
  expect(wouldStart(jobs['apply-b'], { start: 'success', 'apply-a': 'failure' }, '')).toBe(false);
});

test("GitHub's required checks have the pipeline's name, and no pull request skips them", () => {
  const { on, jobs } = parse(renderGithub(pipelineOf([])));
  expect([jobs.check.name, jobs.report.name]).toEqual(['terrafold check', 'terrafold report']);
  expect(jobs.report.if).toContain('always()');
  expect(on).toHaveProperty('merge_group');
});

test("GitLab's lock is taken only after a job has begun that a newer merge cannot cancel", () => {
  const jobs = parse(renderGitlab(pipelineOf([])));
  const trigger = jobs['terrafold:apply'];
  const first = jobs[trigger.needs[0]];
  expect(first.rules).toEqual(trigger.rules);
  expect(jobs[first.extends].interruptible).toBe(false);
  // So it waits for the earlier stages of a file that includes this one.
  expect(first).not.toHaveProperty('needs');
});

test('names that differ only in punctuation, case or script get jobs of their own', () => {
  const names = [
    'a/b',
    'a-b',
    'A b',
    '网络',
    '数据',
    `x/${'long/'.repeat(60)}z`,
    `y/${'long/'.repeat(60)}z`,
    '.',
  ];
  const ids = jobsOf(graphOf(names.map((name) => [name, []])), 50).map(({ id }) => id);
  expect(new Set(ids).size).toBe(names.length);
  for (const id of ids) expect(id).toMatch(/^apply-[a-z0-9-]{1,57}$/);
});

const environments = range(111).flatMap((env) =>
  range(9).map((at) => [`env${env}/u${at}`, [at === 0 ? 'account' : `env${env}/u${(at - 1) >> 1}`]]),
);
const THOUSAND = {
  'environments below one account': [['account', []], ...environments],
  'a chain': chain(1000),
  'one unit that needs all others': [
    ...range(999).map((at) => [`u${at}`, []]),
    ['all', range(999).map((at) => `u${at}`)],
  ],
  'a mesh': range(1000).map((at) => [
    `u${at}`,
    at < 100 ? [] : [1, 7, 31].map((step) => `u${at - (at % 100) - 100 + ((at + step) % 100)}`),
  ]),
};

test.each(Object.entries(THOUSAND))('1,000 units stay within the limits: %s', (_, units) => {
  const graph = graphOf(units);
  const jobs = jobsOf(graph, 50);
  expectOrdered(graph, [...graph.keys()], jobs, 50, (unit) => graph.get(unit).map(({ to }) => to));
  for (const job of Object.values(parse(renderGitlab(pipelineOf(jobs)))))
    expect(job.needs?.length ?? 0).toBeLessThanOrEqual(50);
  for (const job of Object.values(parse(renderGithub(pipelineOf(jobs))).jobs))
    expect(job.if.length).toBeLessThan(21_000);
});

test('environments that share only an account do not wait for each other', () => {
  const [first, ...others] = jobsOf(graphOf(THOUSAND['environments below one account']), 30);
  expect(first.units).toEqual(['account']);
  expect(others.map(({ needs }) => needs)).toEqual(Array(29).fill([first.id]));
});

describeWith(['actionlint', 'shellcheck'], 'actionlint', () => {
  test('accepts the workflow for 1,000 units, and would refuse a broken one', async () => {
    const text = renderGithub(pipelineOf(jobsOf(graphOf(THOUSAND['a mesh']), 30)));
    const box = sandbox({ 'good.yml': text, 'bad.yml': text.replace('  start:', '  begin:') });
    expect(await lint(box, 'good.yml')).toMatchObject({ exitCode: 0, stdout: '' });
    expect((await lint(box, 'bad.yml')).stdout).toContain('needs job "start" which does not exist');
  });
});
