import { Diagnostic, type Problem } from './diagnostic.ts';

export const OUT_OF_MEMORY: Problem = {
  summary: 'The config and its values need more memory than Node may use',
  fix: 'Pass bulk data as a path, or allow more megabytes with NODE_OPTIONS=--max-old-space-size=N.',
  unsupported: 'limit',
};

/** The rest is for what is built before the next look. */
const MOST_IN_USE = 0.78;
/** Lower, since Node also gives up after a few collections that each free little. */
const MOST_AFTER_COLLECTING = 0.71;

/** Node cannot recover from a full heap, and values that are each within the limits may add up to one. */
export function requireMemory(bytes = 0): void {
  // Most commands never get here, and need not load it.
  const v8 = process.getBuiltinModule('node:v8');
  const share = (): number => {
    const { used_heap_size: used, heap_size_limit: limit } = v8.getHeapStatistics();
    return (used + bytes) / limit;
  };
  if (share() <= MOST_IN_USE) return;
  v8.setFlagsFromString('--expose-gc');
  process.getBuiltinModule('node:vm').runInNewContext('gc()');
  if (share() > MOST_AFTER_COLLECTING) throw new Diagnostic(OUT_OF_MEMORY);
}
