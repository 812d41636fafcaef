import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: join(import.meta.dirname, '../..'),
    include: ['test/installed/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    reporters: ['verbose'],
    maxWorkers: 2,
    // The tests may run with sudo, and root's files in node_modules would break the user's next install.
    cache: false,
    fsModuleCache: false,
    testTimeout: 1_200_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
