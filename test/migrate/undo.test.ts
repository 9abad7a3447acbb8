import {
  chmodSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { Backup } from '../../src/migrate/apply/backup.ts';
import { exclusively } from '../../src/migrate/migrate.ts';
import { Processes } from '../../src/support/process/processes.ts';
import { canMount, smallDisk } from '../faults/small-disk.ts';
import { cliPath, temporaryFolder } from '../support/index.ts';
import { both, repository, STATE, thing } from './rig.ts';

const files = both((env) => ({
  'main.tf': `\uFEFF${thing(`input  =  "${env}"`)}\r\n`,
  'terraform.tfstate': `{"serial":"${env}"}`,
  'scripts/run.sh': '#!/bin/sh\n',
}));

test('undo restores every byte and mode', async () => {
  const box = repository({ ...files, '.gitignore': 'x', 'modules/': '' });
  chmodSync(box.path('dev/scripts'), 0o700);
  const before = box.snapshot();
  expect(await box.fold()).toContain('It remains unproven');
  expect(box.read('prod/app/terraform.tfstate')).toBe('{"serial":"prod"}');
  expect(statSync(box.path('modules/app/scripts')).mode & 0o777).toBe(0o700);
  await box.undo();
  expect(box.snapshot()).toEqual(before);
  await expect(box.undo()).rejects.toThrow('no migration to undo');
});

test.each(['dev/env.hcl', 'dev/app/terraform.tfstate', 'modules/app/new.tf', 'dev/main.tf'])(
  'undo stops once %s was written',
  async (name) => {
    const box = repository(files);
    await box.fold();
    box.write(name, '# edited');
    const edited = box.snapshot();
    await expect(box.undo()).rejects.toMatchObject({ problem: { detail: name } });
    expect(box.snapshot()).toEqual(edited);
  },
);

test('undo stops at a state that has moved on, or that lies only in a cache', async () => {
  const box = repository(files);
  await box.fold();
  const cache = 'prod/app/.terragrunt-cache/a/b';
  box.write(`${cache}/.terraform/terraform.tfstate`, '{}');
  box.write(`${cache}/terraform.tfstate`, box.read('prod/app/terraform.tfstate'));
  box.write(`${cache}/errored.tfstate`, STATE);
  renameSync(box.path('dev/app'), box.path('dev/web'));
  await expect(box.undo()).rejects.toMatchObject({
    problem: { detail: `dev/app/terraform.tfstate\n${cache}/errored.tfstate` },
  });
});

test('undo is refused while a migration runs', async () => {
  const box = repository(files);
  await box.fold();
  await exclusively({ root: box.root, processes: new Processes(), env: box.env, log() {} }, async () => {
    expect((await box.run(['migrate', '--undo'])).stderr).toContain('A migration is running here');
  });
  expect(box.exists('root.hcl')).toBe(true);
});

/** Kills the process just before its nth rename or removal in the repository. */
const KILLER = `
const fs = require('node:fs');
let left = Number(process.env.KILL_AT);
for (const name of ['renameSync', 'rmSync']) {
  const real = fs[name];
  fs[name] = (file, ...rest) => {
    const counts = String(file).startsWith(process.cwd()) && !String(file).includes('-migrate.lock');
    if (counts && --left === 0) process.kill(process.pid, 'SIGKILL');
    return real(file, ...rest);
  };
}
require('node:module').syncBuiltinESMExports();
`;

test.each([
  [1, 'before the journal exists'],
  [9, 'among the new files'],
  [25, 'among the removals'],
])('a kill at step %i, %s, is undone', async (step) => {
  const box = repository(files);
  box.write('../killer.cjs', KILLER);
  const before = box.snapshot();
  const args = ['--require', box.path('../killer.cjs'), await cliPath(), 'migrate', '--write', '--no-verify'];
  await expect(box.exec(process.execPath, args, { env: { KILL_AT: String(step) } })).rejects.toMatchObject({
    signal: 'SIGKILL',
  });
  expect(box.exists('dev/terraform.tfstate') || box.exists('dev/app/terraform.tfstate')).toBe(true);
  if (step === 25)
    expect([box.exists('dev/main.tf'), box.exists('prod/terraform.tfstate')]).toEqual([false, true]);
  await expect(box.fold()).rejects.toThrow('did not finish');
  expect(await box.run(['migrate', '--undo'])).toMatchObject({ exitCode: 0 });
  expect(box.snapshot()).toEqual(before);
});

test.runIf(canMount)(
  'a migration that fills the disk, at any step, is rolled back on the full disk',
  async () => {
    const { fromOutside: root, fill } = await smallDisk(temporaryFolder());
    const changes = new Map(['old', 'a', 'b'].map((name) => [`${root}/${name}`, { text: 'new' }]));
    const failures = new Set();
    writeFileSync(`${root}/old`, 'old');
    fill();
    for (;;) {
      truncateSync(`${root}/.filler`, statSync(`${root}/.filler`).size - 4096);
      let backup;
      try {
        backup = Backup.begin(root, changes, [], []);
        backup.write(changes);
        break;
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
        failures.add(backup ? 'writing' : 'backing up');
        backup?.restore();
      }
      expect([readdirSync(root).sort(), readFileSync(`${root}/old`, 'utf8')]).toEqual([
        ['.filler', 'old'],
        'old',
      ]);
    }
    expect([...failures]).toEqual(['backing up', 'writing']);
  },
);
