// The stored formats of moves, as each release wrote them.
import { renameSync } from 'node:fs';
import { expect } from 'vitest';
import { idsIn } from '../moves/rig.ts';
import { describeWith } from '../support/index.ts';
import { AFTER, stateOf } from './move-trees.ts';
import { testStored } from './restore.ts';

function expectMoved(box, more = {}) {
  expect(box.read(stateOf('db'))).toContain('has moved to pg');
  expect(idsIn(box.read(stateOf('pg')))).toEqual({ db: 'db-id', ...more });
  expect(idsIn(box.read(stateOf('api')))).toEqual({ api: 'api-id', jobs: 'jobs-id' });
}

describeWith(['tofu'], 'moves', () => {
  testStored('recordedMoves', 'each kind of entry is carried out', async (restore) => {
    const first = async (box) => {
      await box.commit();
      for (const gone of ['db', 'cache']) box.remove(gone);
      box.write(AFTER);
    };
    const box = await restore({ first });
    await box.commit();
    await box.succeeds('run-all apply');
    expectMoved(box);
    expect(box.json(stateOf('cache')).resources[0].instances[0].attributes).toMatchObject({
      reason: 'has been removed (cache)',
      state: expect.stringContaining('cache-id'),
    });
  });

  testStored('doneMoves', 'tombstones show that nothing is pending, with no need of git', async (restore) => {
    const box = await restore({ files: AFTER });
    await box.succeeds('run-all plan -detailed-exitcode');
  });

  testStored('doneMoves', 'tombstones and notes refuse an old checkout', async (restore) => {
    const box = await restore();
    box.remove('.terrafold-moves.yml');
    const refusals = await box.fails('run-all plan');
    for (const words of ['has moved to pg', 'has been removed (cache)', 'terraform_data.jobs has moved here'])
      expect(refusals).toContain(words);
  });

  testStored(
    'halfMovedState',
    'an untouched copy gives way to what an old checkout has applied since',
    async (restore) => {
      const box = await restore({ files: AFTER });
      const original = box.json(stateOf('db'));
      original.serial += 2;
      original.resources[0].instances[0].attributes.id = 'replaced';
      box.write(stateOf('db'), JSON.stringify(original));
      await box.succeeds('apply -auto-approve', { cwd: 'api' });
      expectMoved(box, { db: 'replaced' });
    },
  );

  for (const tree of ['halfMovedState', 'halfMovedResource'])
    testStored(tree, `the next apply completes ${tree}`, async (restore) => {
      const box = await restore({ files: AFTER });
      await box.succeeds('apply -auto-approve', { cwd: 'api' });
      expectMoved(box);
    });

  testStored(
    'gitAnswer',
    "git's last answer is believed: it names a rename that git does not show",
    async (restore) => {
      const first = (box) => {
        renameSync(box.path('db'), box.path('pg'));
        return box.commit();
      };
      const box = await restore({ first });
      expect(await box.fails('plan', { cwd: 'pg' })).toContain(
        'Git shows that this unit was renamed from ../db',
      );
    },
  );
});
