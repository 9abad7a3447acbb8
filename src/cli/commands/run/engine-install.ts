import { installEngine } from '../../../engine/install.ts';
import { PINNED_VERSION } from '../../../engine/locate.ts';
import { flag } from '../../flags/flag.ts';
import { defineCommand, print } from '../../terminal/command.ts';

export const engineInstall = defineCommand({
  summary: `Fetch OpenTofu ${PINNED_VERSION} for this user, and check its SHA-256`,
  flags: {
    mirror: flag.text('url', 'Fetch from this mirror of the official releases', {
      env: ['TERRAFOLD_ENGINE_MIRROR'],
    }),
  },
  examples: ['terrafold engine install'],
  run: async ({ env, log, processes }, options) => {
    print(`${await installEngine({ env, log, baseUrl: options.mirror, signal: processes.stopped })}\n`);
  },
});
