import { defineConfig } from 'vitest/config';
import { settings } from '../../vitest.config.js';

process.env.FAULT_RUNS ??= '300';

export default defineConfig({ test: { ...settings, include: ['test/faults/*.test.ts'] } });
