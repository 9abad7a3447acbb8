import { migrateState } from '../../../app/backend/migrate.ts';
import { findOrphans } from '../../../app/backend/orphans.ts';
import { bootstrapBackends, deleteStates } from '../../../app/backend/storage.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { projectRequest, unitsRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS, EACH_UNIT_FLAGS, RUN_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print, printJson } from '../../terminal/command.ts';

const FLAGS = { ...EACH_UNIT_FLAGS, failFast: RUN_FLAGS.failFast };

const force = flag.switch('Even from a bucket that keeps no versions');

export const backendBootstrap = defineCommand({
  summary: 'Create the bucket and the lock table that remote_state names',
  flags: FLAGS,
  examples: ['terrafold backend bootstrap', 'terrafold backend bootstrap --all'],
  run: (terminal, options) => bootstrapBackends(terminal, unitsRequest(options)),
});

export const backendDelete = defineCommand({
  summary: "Delete this unit's state from S3 or GCS, and leave its resources be",
  flags: { force, ...FLAGS },
  examples: ['terrafold backend delete', 'terrafold backend delete --all --non-interactive'],
  run: (terminal, options) => deleteStates(terminal, unitsRequest(options), options.force),
});

export const backendMigrate = defineCommand({
  summary: 'Move a state to the address of another unit, as after a rename',
  operands: '<old> <new>',
  flags: { force, ...CONFIG_FLAGS },
  examples: [
    'terrafold backend migrate dev/db dev/postgres',
    'terrafold backend migrate s3://state/dev/db/terraform.tfstate dev/postgres',
  ],
  run: async (terminal, options, [from, to, ...more]) => {
    if (!from || !to || more.length > 0) {
      throw new Diagnostic({
        summary: 'backend migrate takes two arguments: the old unit and the new one',
        fix: 'For example: terrafold backend migrate dev/db dev/postgres',
      });
    }
    await migrateState(terminal, projectRequest(options), { from, to, force: options.force });
  },
});

export const backendOrphans = defineCommand({
  summary: 'List the states that no unit below the current folder owns',
  flags: { json: flag.switch('Print JSON'), ...CONFIG_FLAGS },
  examples: ['terrafold backend orphans', 'terrafold backend orphans --json'],
  run: async (terminal, options) => {
    const orphans = await findOrphans(terminal, projectRequest(options));
    if (options.json) printJson(orphans);
    else for (const { address, holds } of orphans) print(`${address}\t${holds}\n`);
  },
});
