import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: join(import.meta.dirname, '../..'),
    include: ['test/clients/*.test.ts'],
    // In this order: npm needs the real home folder for its settings, and nothing after it may see that.
    globalSetup: ['test/clients/install.ts', 'test/support/global-setup.ts'],
    setupFiles: ['test/support/each-file.ts'],
    cache: false,
    fsModuleCache: false,
    maxWorkers: 2,
    testTimeout: 240_000,
    hookTimeout: 240_000,
    expect: { poll: { timeout: 90_000, interval: 200 } },
  },
});
