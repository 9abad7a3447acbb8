import { cachedSource } from '../../check/code/source-cache.ts';
import type { CodeOptions } from '../../check/code/unit-code.ts';
import type { UnitContext } from '../../config/load/context.ts';
import { locationOf } from '../../workdir/location.ts';
import type { ProjectRequest } from '../request.ts';

/** How an editor evaluates units: with no command, network call or output. */
export interface Offline {
  readonly context: UnitContext;
  /** A remote module counts only once `terrafold check` has fetched it. */
  readonly code: CodeOptions;
}

export function offline({ config = {}, session }: ProjectRequest): Offline {
  const locations = { source: config.source, sourceMap: config.sourceMap, all: true };
  return {
    context: {
      command: 'plan',
      args: ['plan'],
      skipsSlowCalls: true,
      workdirOf: (unit) => locationOf(unit, locations).workdir,
    },
    code: {
      locations,
      tfPath: session?.engine?.tfPath,
      findSource: (address, options) => cachedSource(address, options)?.root,
    },
  };
}
