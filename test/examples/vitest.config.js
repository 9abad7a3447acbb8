import { defineConfig } from 'vitest/config';
import { settings } from '../../vitest.config.js';

export default defineConfig({
  test: {
    ...settings,
    include: ['test/examples/aws.test.ts'],
    globalSetup: [settings.globalSetup, 'test/examples/provider-setup.ts'],
  },
});
