import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const BRIDGE = ['test/support/global-setup-bridge.ts'];

// Tests may run with sudo, and root's files in node_modules would break the user's next install.
const NO_CACHES = { cache: false, fsModuleCache: false } as const;

/** No core is free for V8's background work, and a worker ends before optimised WebAssembly would pay off. */
const FRUGAL_V8 = ['--liftoff-only', '--single-threaded-gc', '--min-semi-space-size=32'];

/** Twice the cores that the suite is sized for, since many tests wait. Projects do not inherit it. */
const WORKERS = 4;

/** The files of test/slow mostly wait. Spread among the others, they leave no core idle and hold up no end. */
class SpreadSlowFiles extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const sorted = await super.sort(files);
    const slow = sorted.filter((file) => file.project.name === 'slow');
    const order = sorted.filter((file) => !slow.includes(file));
    const gap = Math.floor(order.length / (slow.length + 1));
    for (const [index, file] of slow.entries()) order.splice(index * gap, 0, file);
    return order;
  }
}

function project(
  name: string,
  timeout: number,
  more: TestProjectInlineConfiguration['test'] = {},
): TestProjectInlineConfiguration {
  return {
    extends: false,
    test: {
      name,
      include: [`test/${name}/**/*.test.{ts,tsx}`],
      setupFiles: ['test/support/each-file.ts'],
      maxWorkers: WORKERS,
      execArgv: FRUGAL_V8,
      ...NO_CACHES,
      testTimeout: timeout,
      hookTimeout: timeout,
      expect: { poll: { timeout: 30_000, interval: 20 } },
      ...more,
    },
  };
}

export default defineConfig({
  test: {
    maxWorkers: WORKERS,
    ...NO_CACHES,
    globalSetup: ['test/support/global-setup.ts'],
    sequence: { sequencer: SpreadSlowFiles },
    projects: [
      project('core', 10_000, { isolate: false }),
      project('unit', 60_000, { isolate: false }),
      project('programs', 120_000),
      // Loading and warming up the engine takes seconds, so its files share their workers.
      project('features', 120_000, { globalSetup: BRIDGE, isolate: false }),
      project('e2e', 120_000, { globalSetup: BRIDGE }),
      project('slow', 120_000, { globalSetup: BRIDGE }),
    ],
  },
});
