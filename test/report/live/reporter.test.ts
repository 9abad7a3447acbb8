import { describe, expect, test } from 'vitest';
import { OK, reporterWith } from '../harness.ts';
import { PLAN, replace } from '../summary/run.ts';

const TERMINAL = { isTTY: true, columns: 80, rows: 24 };
const BOTH = { stdout: TERMINAL, stderr: TERMINAL };
const PROD = 'production/us-east-1/prod';
const [API, VPC] = [`${PROD}/api`, `${PROD}/vpc`];
const NONE = { add: 0, change: 0, destroy: 0 };
const FAILED = { result: 'failed', exitCode: 1, problem: { summary: 'It broke' } };

function started(units, options = {}, terminal = {}) {
  const run = reporterWith({ progress: false, ...options }, terminal);
  run.begin(units);
  units.forEach(run.start);
  return run;
}

const planned = (run, name, plan = {}) =>
  run.emit({ type: 'unit-planned', unit: run.folder(name), plan: { ...PLAN, ...plan } });

describe('on a terminal', () => {
  test.each([
    [[API, VPC], {}, BOTH, '[api] x\n'],
    [[API], {}, BOTH, '[api] x\n'],
    [[API, PROD], {}, BOTH, '[prod/api] x\n'],
    [[API, 'production/us-east-10/api'], {}, BOTH, '[us-east-1/prod/api] x\n'],
    [[API, '../other'], {}, BOTH, `[${API}] x\n`],
    [[API, VPC], {}, { stderr: TERMINAL }, `[${API}] x\n`],
    [[API, VPC], { showAbsPaths: true }, BOTH, `[/srv/live/${API}] x\n`],
    [[API, VPC], { logCustomFormat: '%prefix(path=short-relative)' }, BOTH, `${API}\n`],
  ])('drops only the folder that %j share, with %j (%#)', (units, options, terminal, expected) => {
    const run = started(units, options, terminal);
    run.print(API, 'x');
    expect(run.stdout).toBe(expected);
  });

  test.each([
    ['list', {}, BOTH, '[api] a.b\n'],
    ['list', {}, { stderr: TERMINAL }, 'a.b\n'],
    ['list', { logFormat: 'json' }, BOTH, 'a.b\n'],
    ['list', { forwardStdout: true }, BOTH, 'a.b\n'],
    ['pull', {}, BOTH, 'a.b\n'],
  ])('names the unit only in a state list that a person reads (%#)', (verb, options, terminal, expected) => {
    const run = started([API, VPC], options, terminal);
    run.print(API, 'a.b', { raw: true, args: ['state', verb] });
    expect(run.stdout).toBe(expected);
  });

  test('the summary fits the window, and names a unit once in a list', async () => {
    const run = started([API, VPC, 'staging/api'], { logLevel: 'error' }, BOTH);
    const resources = ['aws_db_instance.primary', 'aws_elasticache_replication_group.sessions'].map(replace);
    planned(run, 'staging/api', { resources });
    run.end('staging/api', { ...OK, changes: { add: 2, change: 0, destroy: 2 } });
    const command = `Run: terrafold force-unlock ${'1'.repeat(36)} --working-dir ${VPC}`;
    run.end(VPC, { ...FAILED, problem: { summary: 'very '.repeat(20) + 'wrong', fix: command } });
    run.end(API, { result: 'skipped', reason: { kind: 'blocked', by: run.folder(VPC) } });
    await run.close();
    expect(run.stderr.split('\n').filter((line) => line.length > 80)).toEqual([`  Fix: ${command}`]);
    expect(run.stderr).toContain(`
  staging/api
    replace aws_db_instance.primary (forced by cidr_block)
    replace aws_elasticache_replication_group.sessions (forced by cidr_block)

Unit   Result     Add  Change  Destroy  Time
${PROD}/
  api  skipped
    (${VPC} failed)
  vpc  failed                           0.0s
staging/
  api  succeeded    2       0        2  0.0s
`);
  });
});

describe('--changes-only', () => {
  test('prints whole blocks, and of the other units only warnings', async () => {
    const run = started(['a', 'b', 'quiet'], { changesOnly: true });
    for (const line of ['1', '2']) for (const name of ['a', 'b', 'quiet']) run.print(name, line);
    run.say('warn', 'Mind this', 'quiet');
    run.end('quiet', { ...OK, changes: NONE });
    run.end('b', FAILED);
    run.end('a', { ...OK, changes: { ...NONE, add: 1 } });
    await run.close();
    expect(run.stdout).toBe('[b] 1\n[b] 2\n[a] 1\n[a] 2\n');
    expect(run.stderr.match(/.*quiet.*/g)).toEqual(['[quiet] Warning: Mind this']);
    expect(run.stderr).toContain('3 units in');
  });

  test.each([
    [{}, NONE, {}, false],
    [{}, undefined, {}, true],
    [{}, { ...NONE, outputs: 1 }, {}, true],
    [{ accuracy: 'approximate' }, NONE, {}, true],
    [{ moves: [{ from: '/x', to: '/y' }] }, NONE, {}, true],
    [{ drift: [replace('a.b')] }, NONE, {}, false],
    [{ drift: [replace('a.b')] }, NONE, { onlyRefreshes: true }, true],
  ])('with the plan %j, the counts %j and %j, shows the unit: %s', (plan, changes, options, shown) => {
    const run = started(['a'], { changesOnly: true, ...options });
    run.print('a', 'x');
    planned(run, 'a', plan);
    run.end('a', { ...OK, changes });
    expect(run.stdout).toBe(shown ? '[a] x\n' : '');
  });
});

describe.each([{ changesOnly: true }, { followsReview: true }])('with %j', (options) => {
  test.each([
    [['╷', '\x1b[33m│\x1b[0m \x1b[1mWarning: Check failed', '│ Expired', '╵'], ['Done']],
    [['Warning: Check failed', 'Expired'], []],
    [['Warnings:', '- Check failed'], []],
    [['{"@level":"warn","@message":"Warning: Check failed"}'], []],
  ])("the engine's warning %j is printed without its plan", (warning, after) => {
    const run = started(['a'], options);
    for (const line of ['No changes.', ...warning, ...after]) run.print('a', line, { precedesApply: true });
    run.end('a', { ...OK, changes: NONE });
    expect(run.stdout).toContain('Check failed');
    expect(run.stdout).not.toMatch(/No changes|Done/);
    expect(run.stdout.trimEnd().split('\n')).toHaveLength(warning.length);
  });
});

test('after a review, a plan is printed again only if it stops its unit or raises a question', () => {
  const units = ['same', 'refused', 'asked'];
  const run = started(units, { followsReview: true });
  for (const name of units) run.print(name, 'plan', { precedesApply: true });
  run.print('same', 'applying');
  run.end('same');
  run.end('refused', FAILED);
  run.emit({ type: 'question', unit: run.folder('asked'), open: true });
  expect(run.stdout).toBe('[same] applying\n[refused] plan\n[asked] plan\n');
});

test.each([
  [{ ...OK, fingerprint: {} }, FAILED, true],
  [{ ...OK, fingerprint: {} }, OK, false],
  [FAILED, FAILED, false],
])('mentions --resume only where it would skip something (%#)', async (first, second, mentioned) => {
  const run = started(['a', 'b'], { offersResume: true });
  run.end('a', first);
  run.end('b', second);
  await run.close();
  expect(run.stderr.includes('--resume')).toBe(mentioned);
});
