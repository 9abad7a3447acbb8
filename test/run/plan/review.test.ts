import { describe, expect, test } from 'vitest';
import { Review } from '../../../src/run/review/review.ts';
import { describeWith, sandbox } from '../../support/index.ts';
import { COUNTS_X, dependent, HOLDS_X, runner, standings, upstream } from './rig.ts';

describe('a real plan', () => {
  const planOf = (actions, after, after_unknown = {}, v = 0) =>
    JSON.stringify({
      resource_changes: [
        { address: 'r.a', change: { actions: actions.split(','), before: { v }, after, after_unknown } },
      ],
    });
  const unknown = planOf('update', {}, { v: true });
  const partly = planOf('update', { v: ['k', null] }, { v: [false, true] });
  const other = ['update r.a (with another v)'];

  test.each([
    ['fills in an unknown', unknown, planOf('update', { v: 1 }), []],
    ['does nothing', unknown, planOf('no-op', { v: 0 }), []],
    ['only updates', planOf('delete,create', { v: 1 }), planOf('update', { v: 1 }), []],
    ['finishes a replacement', planOf('delete,create', { v: 1 }), planOf('create', { v: 1 }), []],
    [
      'undoes a later change',
      planOf('update', { v: 0, w: 1 }),
      planOf('update', { v: 0, w: 1 }, {}, 5),
      other,
    ],
    ['reorders a set', partly, planOf('update', { v: ['a', 'k'] }), []],
    ['drops a known member', partly, planOf('update', { v: ['a', 'b'] }), other],
    ['has another value', planOf('update', { v: 1 }), planOf('update', { v: 2 }), other],
    ['knows less', planOf('update', { v: 1 }), unknown, other],
    ['replaces', unknown, planOf('delete,create', { v: 1 }), ['replace r.a (reviewed as update)']],
    ['was not foreseen', '{}', planOf('delete', null), ['delete r.a']],
  ])('that %s', async (_, reviewed, real, surprises) => {
    const review = new Review();
    await review.remember({ dir: 'u', plan: { moves: [] }, json: reviewed } as never);
    expect(review.surprisesIn('u', real)).toEqual(surprises);
  });
});

for (const engine of ['tofu', 'terraform'] as const) {
  describeWith([engine], `--review on ${engine}`, () => {
    const run = runner(engine);

    test('applies what was reviewed, and stops a unit that would do more', async () => {
      const box = sandbox({
        ...upstream('1'),
        ...dependent(
          'down',
          'terraform {\nextra_arguments "v" {\ncommands = ["plan", "apply", "destroy"]\narguments = ["-var", "y=1"]\n}\n}\ninputs = { x = UP.id }',
          `${HOLDS_X}variable "y" {}`,
          { block: 'mock_outputs = { id = "mock" }' },
        ),
        ...dependent(
          'late',
          'errors {\nignore "all" { ignorable_errors = [".*"] }\n}\ninputs = { x = UP.id }',
          COUNTS_X,
        ),
      });
      const first = await run(box, 'apply', '--review');
      expect(first.stderr).toMatch(/^late .*deferred[^]*^late +failed/m);
      expect(standings(first)).toEqual({ up: 'exact', down: 'exact', late: 'failed' });
      expect(first.stderr).toMatch(/not reviewed[^]*create terraform_data\.it\[/);
      expect([first.exitCode, box.exists('late/terraform.tfstate')]).toEqual([1, false]);

      expect((await run(box, 'apply', '--review')).exitCode).toBe(0);
      const { stdout } = await run(box, 'destroy', '--review');
      expect(stdout.match(/1 destroyed/g)).toHaveLength(3);
      expect(stdout.match(/1 to destroy/g)).toHaveLength(3);
    });
  });
}

describeWith(['tofu'], '--review', () => {
  test('shows a destroy when the environment makes the apply one', async () => {
    const box = sandbox({ 'u/terragrunt.hcl': '', 'u/main.tf': 'resource "terraform_data" "it" {}' });
    const apply = ['run-all', 'apply', '--non-interactive', '--no-color'];
    await box.run(apply);
    const reviewed = await box.run([...apply, '--review'], { env: { TF_CLI_ARGS_apply: '-destroy' } });
    expect(reviewed.exitCode).toBe(0);
    expect(reviewed.stderr.match(/0 add, 0 change, 1 destroy/g)).toHaveLength(2);
  });

  test('applies nothing without approval, or when a plan fails', async () => {
    const box = sandbox(upstream('1'));
    const unapproved = await box.run(['run-all', 'apply', '--review']);
    expect(unapproved.stderr).toMatch(/1 succeeded[^]*needs your approval/);
    box.write(dependent('bad', 'inputs = { x = UP.absent }', HOLDS_X));
    const failed = await runner('tofu')(box, 'apply', '--review');
    expect([unapproved.exitCode, failed.exitCode, box.exists('up/terraform.tfstate')]).toEqual([1, 1, false]);
  });

  test.each([
    [['run-all', 'plan'], 'is for run-all apply'],
    [['run-all', 'apply', '--out-dir', 'plans'], 'cannot be combined with saved plans'],
  ])('refuses %j', async (args, message) => {
    const { exitCode, stderr } = await sandbox().run([...args, '--review']);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(message)]);
  });

  test('refuses a saved plan that the environment names', async () => {
    const env = { TF_CLI_ARGS_apply: 'tfplan' };
    const { exitCode, stderr } = await sandbox().run(['run-all', 'apply', '--review'], { env });
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('cannot be combined with saved plans')]);
  });
});
