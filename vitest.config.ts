import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const BRIDGE = ['test/support/global-setup-bridge.ts'];

// Tests may run with sudo, and root's files in node_modules would break the user's next install.
const NO_CACHES = { cache: false, fsModuleCache: false } as const;

/** Projects do not inherit it, and the default on two cores is one. */
const WORKERS = 2;

function project(name: string, timeout: number, globalSetup: string[] = []): TestProjectInlineConfiguration {
  return {
    extends: false,
    test: {
      name,
      include: [`test/${name}/**/*.test.{ts,tsx}`],
      globalSetup,
      maxWorkers: WORKERS,
      ...NO_CACHES,
      testTimeout: timeout,
      hookTimeout: timeout,
      expect: { poll: { timeout: 30_000, interval: 20 } },
    },
  };
}

export default defineConfig({
  test: {
    maxWorkers: WORKERS,
    ...NO_CACHES,
    globalSetup: ['test/support/global-setup.ts'],
    projects: [project('unit', 60_000), project('engine', 60_000, BRIDGE), project('e2e', 120_000, BRIDGE)],
  },
});
