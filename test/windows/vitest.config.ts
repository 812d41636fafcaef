import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: join(import.meta.dirname, '../..'),
    include: ['test/windows/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts', 'test/windows/wine.ts'],
    setupFiles: ['test/support/each-file.ts'],
    cache: false,
    fsModuleCache: false,
    maxWorkers: 1,
    testTimeout: 120_000,
    hookTimeout: 480_000,
  },
});
