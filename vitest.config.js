import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import fastGlob from 'fast-glob';
import { defineConfig } from 'vitest/config';
import { GLIBC_TUNABLES } from './test/support/allocator.js';

const forRun = {
  globalSetup: 'test/support/global-setup.ts',
  // Workers mostly wait for an engine or a server, and the default leaves one of two cores idle.
  maxWorkers: availableParallelism() + 1,
};

const forFiles = {
  setupFiles: 'test/support/file-setup.ts',
  // Optimising costs a worker more than it gains, above all for WebAssembly. The flags differ by release.
  execArgv: process.version.startsWith('v20.') ? ['--liftoff-only', '--interrupt-budget=1000000'] : [],
  env: { GLIBC_TUNABLES },
  // These only end a hang. No test may reach them on a slow, busy machine.
  testTimeout: 600_000,
  hookTimeout: 600_000,
  expect: { poll: { timeout: 500_000 } },
};

/** For the runs that have a configuration of their own. */
export const settings = { ...forRun, ...forFiles };

// `npm run test:aws` runs that one, with a provider of over a gigabyte.
const files = fastGlob.sync('test/**/*.test.ts', {
  cwd: import.meta.dirname,
  ignore: ['test/examples/aws.test.ts'],
});

/** Mocks, fake clocks and the handling of signals belong to a whole process. The other files share their workers. */
const changesProcess = (file) =>
  /\b(vi\.|controlStops|noteGivenFlags)/.test(readFileSync(new URL(file, import.meta.url), 'utf8'));
const isolated = files.filter(changesProcess);

export default defineConfig({
  test: {
    ...forRun,
    projects: [
      { test: { ...forFiles, name: 'alone', include: isolated } },
      { test: { ...forFiles, name: 'shared', include: files, exclude: isolated, isolate: false } },
    ],
  },
});
