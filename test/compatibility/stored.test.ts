// Each stored format, as each release wrote it. Most readers take what they cannot read for absent, so each test shows
// an effect that only the file's content can have. The formats of moves are in stored-moves.test.ts.
import { randomUUID } from 'node:crypto';
import { readdirSync, realpathSync, renameSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../../scripts/bundle.js';
import { isAbandoned } from '../../src/backends/common/lock-owner.ts';
import { Journal } from '../../src/run/history/journal.ts';
import { keyedDigester } from '../../src/run/history/key.ts';
import { readLastRun } from '../../src/run/history/unit-history.ts';
import { readInitRecord } from '../../src/workdir/init-record.ts';
import { readManifest } from '../../src/workdir/sync/copy.ts';
import { describeWith } from '../support/index.ts';
import { FORMATS, formatsInManual } from './formats.ts';
import { STORED, testStored, withoutChance } from './restore.ts';
import {
  generate,
  MIRRORED,
  PROVIDER,
  refusingBackend,
  registryWith,
  SOURCE,
  TREES,
} from './stored-trees.ts';

test('each released format is in the manual and has a fixture, and each tree was recorded', () => {
  const manual = formatsInManual(projectRoot).join('\n');
  const fixtures = JSON.stringify(STORED);
  for (const [format, sign] of Object.entries(FORMATS)) {
    expect(manual).toContain(format);
    expect(sign.test(fixtures), format).toBe(true);
  }
  expect(Object.keys(TREES).filter((name) => !STORED.some(([, stored]) => stored[name]))).toEqual([]);
});

test('releases share a test only if they differ in no more than UUIDs and times', () => {
  const [one, two] = [randomUUID(), randomUUID()];
  const stored = { version: 1, id: one, copy: one, at: '2020-01-02T03:04:05.678Z', code: '1234567890123456' };
  const isShared = (change) => withoutChance({ ...stored, ...change }) === withoutChance(stored);
  expect(isShared({ id: two, copy: two, at: new Date().toISOString() })).toBe(true);
  const changes = [
    { version: 2 },
    { copy: two },
    { at: Date.now() },
    { code: '6543210987654321' },
    { more: 1 },
  ];
  expect(changes.filter(isShared)).toEqual([]);
});

testStored(
  'history',
  'a journal is read whole, and its digests were made with the stored key from the stored last write',
  async (restore) => {
    const box = await restore();
    const [, good, bad] = box
      .read(box.find(/\.jsonl$/))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect([good.result, bad.result]).toEqual(['succeeded', 'failed']);
    const journal = new Journal(box.root, undefined, 'apply', true);
    expect(journal.finished(box.path('good'))).toEqual(good.madeFrom);
    expect(journal.finished(box.path('bad'))).toBeUndefined();
    expect(journal.expectedTime(box.path('good'))).toBe(good.milliseconds);

    const last = readLastRun({ unitDir: box.path('good') });
    expect(last).toEqual(box.json(box.find(/good\/.terragrunt-cache/)).content);
    expect(last.clean.code).toBe(good.madeFrom.code);
    expect(keyedDigester(box.env)(last.mark)).toBe(good.madeFrom['last write']);
  },
);

testStored('history', 'what the last init acted on is read whole', async (restore) => {
  const box = await restore();
  const { content } = box.json('good/.terraform/terrafold-init.json');
  expect(content.unit).toBe(box.path('good'));
  expect(readInitRecord(box.path('good'), {})).toEqual(content);
});

testStored('history', 'a summary is merged with nothing lost', async (restore) => {
  const box = await restore();
  const { stdout } = await box.run('report merge summary.json');
  const { totals, ...summary } = box.json('summary.json');
  expect(summary.units).toHaveLength(2);
  expect(JSON.parse(stdout)).toMatchObject({
    ...summary,
    totals: expect.stringContaining(totals.slice(0, 7)),
  });
});

testStored('stack', "a stack's list of files says which to remove", async (restore) => {
  const box = await restore();
  box.remove('unit/old.txt');
  box.write('live/.terragrunt-stack/one/mine.txt');
  await box.succeeds('stack generate', { cwd: 'live' });
  expect(readdirSync(box.path('live/.terragrunt-stack/one')).filter((name) => name.endsWith('.txt'))).toEqual(
    ['mine.txt'],
  );
});

testStored(
  'toolPlan',
  "a tool's saved plan is applied with the inputs that it was made with",
  async (restore) => {
    const box = await restore();
    await box.succeeds('apply saved', { env: { DAY: 'later' } });
    expect(box.json('applied.json')).toEqual({ day: 'planned' });
  },
);

testStored(
  'claim',
  'a claim keeps a run out, and names its holder, until it has gone silent',
  async (restore) => {
    const box = await restore();
    const held = box.find(/\.json$/);
    const claim = path.join('.terragrunt-cache', path.relative(box.path('held'), held));
    box.write(claim, box.read(held));
    box.remove('held');
    const { processes, since } = box.json(claim);
    const tomorrow = new Date(Date.now() + 86_400_000);
    utimesSync(box.path(claim), tomorrow, tomorrow);

    const refused = await box.run('apply -auto-approve --unit-lock-timeout 1');
    expect(refused.exitCode).toBe(1);
    expect(refused.stderr).toContain(
      `"terrafold apply" (pid ${processes[0].pid} on builder, since ${since})`,
    );
    utimesSync(box.path(claim), 0, 0);
    await box.succeeds('apply -auto-approve');
  },
);

testStored('migration', 'a migration is undone', async (restore) => {
  const box = await restore({ files: {} });
  await box.succeeds('migrate --undo');
  const left = readdirSync(box.root, { recursive: true }).sort();
  expect(left).toEqual(['dev', 'dev/main.tf', 'prod', 'prod/main.tf']);
  for (const [name, text] of Object.entries(TREES.migration.files)) expect(box.read(name)).toBe(text);
});

for (const system of ['github', 'gitlab', 'atlantis'])
  testStored(
    'pipelines',
    `a pipeline for ${system} is still current, and ours to rewrite`,
    async (restore) => {
      const box = await restore();
      await box.commit();
      await box.succeeds(`ci ${system} --check`);
      box.write('db/terragrunt.hcl', 'tool { apply = ["true"] }');
      await box.succeeds(`ci ${system} --write`);
      expect(await box.git(['diff'])).toMatch(/^\+.*\bdb\b/m);
    },
  );

testStored('stages', 'pipelines with stages are still current', async (restore) => {
  const box = await restore();
  await box.commit();
  for (const system of ['github', 'gitlab']) await box.succeeds(`ci ${system} --check`);
});

testStored('proposal', 'a proposal is followed', async (restore) => {
  const box = await restore();
  await box.succeeds('migrate --write --no-verify --proposal migration.yml');
  expect(readdirSync(box.path('modules'))).toEqual(['shop']);
});

testStored(
  'renamingMigration',
  'a migration is not undone once its renames were applied',
  async (restore) => {
    const box = await restore({ files: {} });
    const [{ file }] = box.json('.terrafold-migrate/journal.json').moving;
    const resource = { mode: 'managed', type: 'terraform_data', name: 'db', instances: [{ attributes: {} }] };
    box.write(file, JSON.stringify({ version: 4, serial: 1, lineage: 'l', resources: [resource] }));
    expect(await box.fails('migrate --undo')).toContain('terraform_data.dev_db is now terraform_data.db');
    box.remove(file);
    await box.succeeds('migrate --undo');
    for (const [name, text] of Object.entries(TREES.renamingMigration.files))
      expect(box.read(name)).toBe(text);
  },
);

testStored(
  'registry',
  'a fetched module is checked against, once the registry has lost it',
  async (restore) => {
    const box = await restore();
    const { stdout } = await box.run('check --format json', { cwd: 'exact', env: await registryWith() });
    expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'missing-variable' }]);
  },
);

testStored(
  'remoteLock',
  'a remote lock shows that its holder has died',
  async (restore) => {
    const box = await restore();
    expect(isAbandoned(box.read('default.tflock'))).toBe(true);
  },
  process.platform === 'linux',
);

describeWith(['tofu'], 'with an engine', () => {
  testStored(
    'reviewed',
    'a reviewed summary lets its own values be applied, and no others',
    async (restore) => {
      const box = await restore();
      const apply = 'run-all apply --reviewed plan.json';
      expect(await box.fails(apply, { env: { SIZE: 'large' } })).toContain('(with another input)');
      await box.succeeds(apply);
      expect(box.read('unit/terraform.tfstate')).toContain('"small"');
    },
  );

  testStored('registry', 'a working folder keeps its chosen version', async (restore) => {
    const box = await restore();
    const file = box.find(/newest.*version\.txt$/);
    box.remove(file);
    await box.succeeds('init', { cwd: 'newest', env: await registryWith('1.0.0', '2.0.0') });
    expect(box.read(file)).toBe('1.0.0');
  });

  testStored(
    'unsaved',
    'an unsaved state stops its unit, and a marker that was never used does not',
    async (restore) => {
      const box = await restore();
      const options = { cwd: 'unit', env: await refusingBackend() };
      const [state, marker] = [box.find(/\.tfstate$/), box.find(/\.reserve$/)];
      box.write('unit/.terragrunt-cache/');
      renameSync(marker, box.path('unit/.terragrunt-cache', path.basename(marker)));
      expect(await box.fails('plan', options)).toMatch(RegExp(`state push .*${path.basename(state)}`));
      box.remove(state);
      await box.succeeds('plan', options);
    },
  );

  testStored(
    'history',
    '--resume and --skip-unchanged compare a unit with what the release noted of it',
    async (restore) => {
      // A unit with no record runs without a word. One whose fingerprint is now made otherwise says so.
      const resumed = await (await restore()).run('run-all apply --resume');
      expect(resumed.stderr).toMatch(/\[good\] Changed since it last ran|done in the earlier run/);
      const skipping = await (
        await restore()
      ).succeeds('apply -auto-approve --skip-unchanged', {
        cwd: 'good',
      });
      expect(skipping.stderr).toMatch(/Changed since it last ran|nothing has changed/);
    },
  );

  testStored(
    'workdir',
    'the manifest and the list of generated files say which files to remove',
    async (restore) => {
      const box = await restore();
      const workdir = path.dirname(box.find(/old\.txt$/));
      expect([...readManifest(workdir).copies]).toEqual(box.json(`${workdir}.json`).copies);
      box.remove('module/old.txt');
      box.write({ 'unit/terragrunt.hcl': SOURCE + generate('stays'), [`${workdir}/mine.txt`]: '' });
      await box.succeeds('plan', { cwd: 'unit' });
      expect(
        readdirSync(workdir)
          .filter((name) => name.endsWith('.txt'))
          .sort(),
      ).toEqual(['mine.txt', 'stays.txt']);
    },
  );

  testStored(
    'plan',
    'a saved plan is applied while the outputs in its record hold, and refused after',
    async (restore) => {
      const box = await restore();
      expect((await box.succeeds('apply saved', { cwd: 'app' })).stdout).toContain('"first"');

      const stale = await restore();
      stale.write('net/terraform.tfstate', stale.read('net/terraform.tfstate').replace('first', 'second'));
      const refused = await stale.run('apply saved', { cwd: 'app' });
      expect(refused).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining('Refusing to apply a stale plan'),
      });
      expect(refused.stderr).toContain('"id" of');
    },
  );

  testStored('mockedPlan', 'a saved plan whose record names a mock is refused', async (restore) => {
    const { exitCode, stderr } = await (await restore()).run('apply saved', { cwd: 'app' });
    expect(exitCode).toBe(1);
    expect(stderr).toContain('input "id" came from the mocks of dependency "net"');
  });

  // The cached package is for this platform alone.
  const hasPackage = process.platform === 'linux' && process.arch === 'x64';
  const program = `../home/.cache/terrafold/providers/${PROVIDER}/terraform-provider-tiny_v1.0.0`;

  const withBrokenMirror = { files: { ...TREES.provider.files, [MIRRORED]: 'no archive' } };

  testStored(
    'provider',
    'a confirmed lock file entry spares the download',
    async (restore) => {
      await (await restore(withBrokenMirror)).succeeds('init');
      const unconfirmed = await restore(withBrokenMirror);
      unconfirmed.remove(unconfirmed.find(/\.known$/));
      await unconfirmed.fails('init');
    },
    hasPackage,
  );

  testStored(
    'acceptedProvider',
    'the package that an init accepted is linked for a plan, with no download',
    async (restore) => {
      // The plan itself fails, since this provider is an empty script.
      const box = await restore(withBrokenMirror);
      await box.run('run-all plan');
      expect(realpathSync(box.path('.terraform/providers', PROVIDER))).toBe(box.path(program, '..'));
      const unnoted = await restore(withBrokenMirror);
      unnoted.remove(unnoted.find(/\.link\.json$/));
      expect(await unnoted.fails('run-all plan')).toContain('Failed to install provider');
    },
    hasPackage,
  );

  testStored(
    'provider',
    "a provider's checksum shows that its copy is damaged, and is not another build",
    async (restore) => {
      const box = await restore();
      box.write(program, '#!/bin/damaged\n');
      await box.succeeds('init');
      expect(box.read(program)).toBe('#!/bin/sh\n');
    },
    hasPackage,
  );
});

describeWith(['terraform'], "an engine's version", () => {
  testStored(
    'engineVersion',
    "is believed: OpenTofu's, under the name for Terraform's file",
    async (restore) => {
      const box = await restore({ engine: 'terraform' });
      const { exitCode, stderr } = await box.run('init --tf-path terraform');
      expect(exitCode).toBe(1);
      expect(stderr).toContain(box.json(box.find(/engines/)).content.version);
    },
  );
});
